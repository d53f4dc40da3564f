"""The names that a linker knows, and what it has learnt of their senses."""

import json
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Indel

from rebotica.formats.packed import PackedStrings, PackedTable
from rebotica.linking.clinical.name_table import KINDS, NameTable, SenseFacts, columns_of, integers, numbered
from rebotica.linking.clinical.senses import spelling_of
from rebotica.linking.clinical.stored import LearntConcepts, Name, SenseTables, StoredConcepts
from rebotica.text.folding import RECENT_WORDS

USUAL_NEED = 0.6
_UNSEEN_RARITY = 9.0
# Sizes and doses are too many to have been seen, and say little.
_WEIGHT_OF_NUMBER = 1.0
_SHORTEST_MISSPELT = 5
_LEAST_LIKENESS = 0.82
_MOST_LIKE = 4
_KIND_NUMBERS = {kind: number for number, kind in enumerate(KINDS)}
_OPPOSITE_STARTS = ("hipehipo", "hipohipe")


class KnownSense(NamedTuple):
    """A sense of a wording. The first three fields are those of `SenseFacts`."""

    weight: float
    kind: int
    lead: float
    is_unseen: bool  # no name has it, or any sense like it
    like: dict[str, float]  # the senses that may stand for it: itself, those learnt, and those spelt nearly alike


class Inventory:
    def __init__(self, stored: StoredConcepts, tables: SenseTables) -> None:
        self.stored, self._tables = stored, tables
        self.sense = lru_cache(RECENT_WORDS)(self._sense_afresh)
        kinds = integers(_KIND_NUMBERS[tables.kinds.get(sense, "")] for sense in stored.columns.senses)
        self.table = NameTable(stored.columns, np.array(stored.weights), kinds, np.array(stored.leads))
        self.is_further = stored.is_further > 0

    def name(self, place: int) -> Name:
        stored, columns, starts = self.stored, self.stored.columns, self.table.of_names.starts
        key = " ".join([columns.senses[sense] for sense in columns.keys[starts[place] : starts[place + 1]].tolist()])
        code, source = stored.codes[columns.concept.item(place)], columns.sources[columns.source.item(place)]
        return Name(code, stored.texts[place], key, columns.own.item(place), columns.other.item(place), source)

    @cached_property
    def names(self) -> list[Name]:
        """Linking needs them all only beside a user's terminology."""
        return list(map(self.name, range(len(self.table))))

    @cached_property
    def by_code(self) -> dict[str, list[Name]]:
        by_code = defaultdict(list)
        for name in self.names:
            by_code[name.code].append(name)
        return dict(by_code)

    @cached_property
    def further_codes(self) -> frozenset[str]:
        return frozenset(
            code for code, is_further in zip(self.stored.codes, self.is_further, strict=True) if is_further
        )

    def spellings(self, places: Sequence[int]) -> list[str]:
        return list(map(self.stored.spellings.__getitem__, places))

    def facts(self, sense: str) -> SenseFacts:
        stored, kind = self.stored, _KIND_NUMBERS[self._tables.kinds.get(sense, "")]
        if (number := self.table.sense_numbers.get(sense)) is not None:
            return SenseFacts(stored.weights[number], kind, stored.leads[number])
        return SenseFacts(stored.other_weights.get(sense) or _unseen_weight(sense), kind, 0)

    def _sense_afresh(self, sense: str) -> KnownSense:
        stored, is_named = self.stored, sense in self.table.sense_numbers
        if is_named and stored.near_spellings is not None:
            near = json.loads(listed) if (listed := stored.near_spellings.get(sense)) else {}
        else:
            near = self.spelt_nearly_as(sense)
        like = dict(stored.related.get(sense, ()))
        for other, likeness in near.items():
            like[other] = max(like.get(other, 0), likeness)
        is_unseen = not (like or is_named or sense in stored.other_weights)
        like[sense] = 1.0
        return KnownSense(*self.facts(sense), is_unseen, like)

    def spelt_nearly_as(self, sense: str) -> dict[str, float]:
        if len(sense) < _SHORTEST_MISSPELT or not sense.isalpha() or sense in self._tables.words:
            return {}
        roots = self._roots_by_initial.get(sense[0], [])
        close = process.extract(
            sense, roots, scorer=Indel.normalized_similarity, score_cutoff=_LEAST_LIKENESS, limit=_MOST_LIKE
        )
        near: dict[str, float] = {}
        for spelling, likeness, _ in close:
            other = self._tables.roots.get(spelling, spelling)
            if other and other != sense and " " not in other and other[:4] + sense[:4] not in _OPPOSITE_STARTS:
                near.setdefault(other, likeness**2)
        return near

    @cached_property
    def _roots_by_initial(self) -> dict[str, list[str]]:
        by_initial = defaultdict(list)
        for spelling in sorted({*self._tables.roots, *(self.table.sense_numbers.keys() - self._tables.words.keys())}):
            by_initial[spelling[0]].append(spelling)
        return by_initial


def _unseen_weight(sense: str) -> float:
    """A sense that no name has says most about which concept is meant."""
    return _WEIGHT_OF_NUMBER if sense.isdecimal() else _UNSEEN_RARITY * USUAL_NEED


def as_stored(learnt: LearntConcepts) -> StoredConcepts:
    columns, further = columns_of(learnt.names), set(learnt.further_codes)
    codes = numbered(name.code for name in learnt.names)
    weights = {sense: rarity * learnt.need.get(sense, USUAL_NEED) for sense, rarity in learnt.rarity.items()}
    of_names = [weights.pop(sense, _unseen_weight(sense)) for sense in columns.senses]
    return StoredConcepts(
        columns=columns,
        texts=PackedStrings.of(name.text for name in learnt.names),
        spellings=[spelling_of(name.text) for name in learnt.names],
        codes=PackedStrings.of(codes),
        is_further=integers(code in further for code in codes),
        terms=PackedTable.of(learnt.terms),
        displays=PackedTable.of(learnt.displays),
        without_concept=learnt.without_concept,
        weights=of_names,
        leads=[learnt.lead.get(sense, 0) for sense in columns.senses],
        other_weights=weights,
        related=learnt.related,
    )
