"""The names that a linker knows, and what it has learnt of their senses."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Indel

from rebotica.linking.clinical.name_table import KINDS, NameTable, SenseFacts
from rebotica.linking.clinical.senses import spelling_of
from rebotica.linking.clinical.stored import Name, SenseTables, StoredConcepts
from rebotica.text.folding import CACHED_WORDS

USUAL_NEED = 0.6
_UNSEEN_RARITY = 9.0
# Sizes and doses are too many to have been seen, and say little.
_WEIGHT_OF_NUMBER = 1.0
_SHORTEST_MISSPELT = 5
_LEAST_LIKENESS = 0.82
_MOST_LIKE = 4
_KIND_NUMBERS = {kind: number for number, kind in enumerate(KINDS)}
_OPPOSITE_STARTS = ("hipehipo", "hipohipe")


class Inventory:
    def __init__(self, stored: StoredConcepts, tables: SenseTables) -> None:
        self.stored, self._tables = stored, tables
        self.facts = lru_cache(CACHED_WORDS)(self._facts_afresh)
        self.like = lru_cache(CACHED_WORDS)(self._like_afresh)
        self.table = NameTable(stored.names, self._facts_afresh)
        self.further_codes = frozenset(stored.further_codes)
        self.is_further = np.array([code in self.further_codes for code in self.table.concept_numbers], bool)
        self._spellings = stored.spellings or [""] * len(stored.names)

    @cached_property
    def by_code(self) -> dict[str, list[Name]]:
        by_code = defaultdict(list)
        for name in self.stored.names:
            by_code[name.code].append(name)
        return dict(by_code)

    def spellings(self, places: Sequence[int]) -> list[str]:
        """Of the names at these places. A model of release 2 has not stored them."""
        if not self.stored.spellings:
            for place in places:
                self._spellings[place] = self._spellings[place] or spelling_of(self.stored.names[place].text)
        return list(map(self._spellings.__getitem__, places))

    def _facts_afresh(self, sense: str) -> SenseFacts:
        """A sense that no name has says most about which concept is meant."""
        stored = self.stored
        if sense in stored.rarity:
            weight = stored.rarity[sense] * stored.need.get(sense, USUAL_NEED)
        else:
            weight = _WEIGHT_OF_NUMBER if sense.isdecimal() else _UNSEEN_RARITY * USUAL_NEED
        return SenseFacts(weight, _KIND_NUMBERS[self._tables.kinds.get(sense, "")], stored.lead.get(sense, 0))

    def _like_afresh(self, sense: str) -> dict[str, float]:
        """The senses that may stand for this one: itself, those learnt, and those spelt nearly alike."""
        like = dict(self.stored.related.get(sense, ()))
        is_stored = self.stored.near_spellings is not None and sense in self.table.sense_numbers
        near = (self.stored.near_spellings or {}).get(sense, {}) if is_stored else self.spelt_nearly_as(sense)
        for other, likeness in near.items():
            like[other] = max(like.get(other, 0), likeness)
        return like | {sense: 1.0}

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
