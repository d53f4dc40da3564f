"""The names that a linker knows, searched by their senses."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Indel

from rebotica.linking.clinical.stored import Name, SenseTables, StoredConcepts
from rebotica.text.folding import CACHED_WORDS

USUAL_NEED = 0.6
_UNSEEN_RARITY = 9.0
_SHORTEST_MISSPELT = 5
_LEAST_LIKENESS = 0.82
_MOST_LIKE = 4
_CORE_SENSES = 6
_CACHED_CONCEPTS = 1 << 13
# A name that shares less than this part of what the best one shares is not worth sorting.
_WORTH_SORTING = 0.35
# Names whose coefficient is under this part of the best one hold the answer for one mention in a hundred.
_WORTH_RANKING = 0.6


class Profile(NamedTuple):
    """What all the names of a concept have in common."""

    own: int
    other: int
    names: int
    length: float  # the mean count of senses in a name
    shares: Mapping[str, float]  # by sense: the part of the concept's names that have it
    core: Sequence[tuple[str, float]]  # the commonest of those
    listed: tuple[str, ...]  # the senses of its term in a list


def profile_of(names: Sequence[Name]) -> Profile:
    counts = Counter(sense for name in names for sense in name.key.split())
    listed = next((name.key for name in names if name.source), "")
    return Profile(
        sum(name.own for name in names),
        sum(name.other for name in names),
        len(names),
        counts.total() / len(names),
        {sense: count / len(names) for sense, count in counts.items()},
        [(sense, count / len(names)) for sense, count in counts.most_common(_CORE_SENSES)],
        tuple(listed.split()),
    )


class Weights(dict[str, float]):
    """How much a sense says about which concept is meant. One that no name has says most."""

    def __init__(self, stored: StoredConcepts) -> None:
        need = stored.need
        super().__init__((sense, rarity * need.get(sense, USUAL_NEED)) for sense, rarity in stored.rarity.items())

    def __missing__(self, sense: str) -> float:
        # Sizes and doses are too many to have been seen, and say little.
        return 1.0 if sense.isdecimal() else _UNSEEN_RARITY * USUAL_NEED


class Inventory:
    def __init__(self, stored: StoredConcepts, tables: SenseTables) -> None:
        self.stored, self._tables, self.kinds = stored, tables, tables.kinds
        self.weights = Weights(stored)
        self.further_codes = frozenset(stored.further_codes)
        self.by_code: dict[str, list[Name]] = defaultdict(list)
        holders: dict[str, list[int]] = defaultdict(list)
        name_weights = []
        for position, name in enumerate(stored.names):
            self.by_code[name.code].append(name)
            senses = name.key.split()
            name_weights.append(sum(map(self.weights.__getitem__, senses)))
            for sense in senses:
                holders[sense].append(position)
        self._holders = {sense: np.array(positions, np.intp) for sense, positions in holders.items()}
        self._name_weights = np.array(name_weights, np.float32)
        self.like = lru_cache(CACHED_WORDS)(self._like_afresh)
        self.profile = lru_cache(_CACHED_CONCEPTS)(self._profile_afresh)

    def nearest(self, senses: Sequence[str], count: int) -> list[Name]:
        """The names that share most weight with these senses, by Dice's coefficient."""
        shared = np.zeros(len(self._name_weights), np.float32)
        for sense in senses:
            for other, likeness in self.like(sense).items():
                if other in self._holders and (other == sense or other not in senses):
                    shared[self._holders[other]] += likeness * min(self.weights[sense], self.weights[other])
        if not len(shared) or not (most := shared.max()):
            return []
        positions = (shared >= _WORTH_SORTING * most).nonzero()[0]
        dice = shared[positions] / (self._name_weights[positions] + sum(map(self.weights.__getitem__, senses)))
        close = dice >= _WORTH_RANKING * dice.max()
        positions, dice = positions[close], dice[close]
        best = positions[(-dice).argsort(kind="stable")[:count]]
        return [self.stored.names[position] for position in best.tolist()]

    def _profile_afresh(self, code: str) -> Profile | None:
        return profile_of(self.by_code[code]) if code in self.by_code else None

    def _like_afresh(self, sense: str) -> dict[str, float]:
        """The senses that may stand for this one: itself, those learnt, and those spelt nearly alike."""
        like = dict(self.stored.related.get(sense, {}))
        if len(sense) >= _SHORTEST_MISSPELT and sense.isalpha() and sense not in self._tables.words:
            spellings = self._spellings.get(sense[0], [])
            close = process.extract(
                sense, spellings, scorer=Indel.normalized_similarity, score_cutoff=_LEAST_LIKENESS, limit=_MOST_LIKE
            )
            for spelling, likeness, _ in close:
                other = self._tables.roots.get(spelling, spelling)
                if other and " " not in other and other[:4] + sense[:4] not in ("hipehipo", "hipohipe"):
                    like[other] = max(like.get(other, 0), likeness**2)
        return like | {sense: 1.0}

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        """By initial: the roots that a misspelt word may be meant for."""
        by_initial = defaultdict(list)
        for spelling in sorted({*self._tables.roots, *(self._holders.keys() - self._tables.words.keys())}):
            by_initial[spelling[0]].append(spelling)
        return by_initial
