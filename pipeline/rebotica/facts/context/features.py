"""A passage as the network's input. Training and annotation share this code."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import lru_cache
from itertools import compress, count
from operator import attrgetter
from struct import Struct

import numpy as np

from rebotica.facts.context.passages import Passage
from rebotica.facts.context.words import (
    AFFIX_BUCKETS,
    EMBEDDED_WORDS,
    SHAPES,
    ContextVocabulary,
    WordClasses,
)
from rebotica.text.folding import CACHED_WORDS, fold


class NameMark(IntEnum):
    """What is known of a substance apart from its sentence."""

    UNKNOWN = 1
    CODED = 2
    MEDICINE = 3


# The columns of a passage's table, which has a row for each token.
VECTOR, WORD, *AFFIXES, SHAPE, CLASS, NAME, PLACE, SECTION = range(10)
COLUMN_COUNT = SECTION + 1
_LEAD_IN, _CLAUSE, _NEXT_CLAUSE = range(1, 4)
_ROW = Struct(f"{COLUMN_COUNT}H")
_FORM = attrgetter("form")


@dataclass(slots=True)
class Encoded:
    """`stops` has, by its first word, the stop of each phrase of several words."""

    table: np.ndarray
    words: Sequence[str]  # folded
    classes: Sequence[int]
    stops: Mapping[int, int]
    tells: Sequence[frozenset[str]]  # by class
    _telling: dict[str, list[range]] = field(default_factory=dict)

    def telling(self, fact: str) -> list[range]:
        """The phrases that may be the evidence for a role, a status or a qualifier."""
        if fact not in self._telling:
            phrases: list[range] = []
            wanted = {number for number in set(self.classes) if fact in self.tells[number]}
            for first in compress(count(), map(wanted.__contains__, self.classes)) if wanted else ():
                if not phrases or first >= phrases[-1].stop:
                    phrases.append(range(first, self.stops.get(first, first + 1)))
            self._telling[fact] = phrases
        return self._telling[fact]


class PassageEncoder:
    """In every column, 0 means that there is nothing to tell."""

    def __init__(self, vocabulary: ContextVocabulary, classes: WordClasses, section_kinds: Iterable[str]) -> None:
        self.vocabulary, self.classes = vocabulary, classes
        self._sections: dict[str | None, int] = {kind: number for number, kind in enumerate(section_kinds, 1)}
        self._word = lru_cache(CACHED_WORDS)(self._word_of)

    def column_sizes(self) -> list[int]:
        """How many values each column after the first may take."""
        marks, places = 2 * len(NameMark) + 1, _NEXT_CLAUSE + 1
        return [
            EMBEDDED_WORDS,
            *[AFFIX_BUCKETS] * len(AFFIXES),
            SHAPES,
            len(self.classes.names),
            marks,
            places,
            len(self._sections) + 1,
        ]

    def encode(self, passage: Passage) -> Encoded:
        words, rows, lone_classes, *flags = zip(*map(self._word, map(_FORM, passage.tokens)), strict=True)
        table = np.frombuffer(bytearray().join(rows), np.uint16).reshape(-1, COLUMN_COUNT)
        classes, stops = list(lone_classes), {}
        for first, stop, number in self.classes.longer_phrases(words, *flags):
            classes[first:stop], stops[first] = [number] * (stop - first), stop
            table[first:stop, CLASS] = number
        table[: passage.own.start, PLACE], table[passage.own.stop :, PLACE] = _LEAD_IN, _NEXT_CLAUSE
        if passage.section:
            table[:, SECTION] = self._sections.get(passage.section, 0)
        return Encoded(table, words, classes, stops, self.classes.tells)

    def _word_of(self, form: str) -> tuple[str, bytes, int, bool, bool]:
        """The folded word, the row that it has by itself in a clause, and what `WordClasses.of_word` says of it."""
        word = fold(form)
        classed = self.classes.of_word(word)
        row = _ROW.pack(*self.vocabulary.numbers_of(form), classed[0], 0, _CLAUSE, 0)
        return form if word == form else word, row, *classed


def without_next_clause(table: np.ndarray, own: range) -> np.ndarray:
    """The table in which other mentions than substances are read."""
    return np.concatenate([table[: own.stop], table[-1:]]) if own.stop + 1 < len(table) else table


def with_names(table: np.ndarray, names: Iterable[tuple[range, NameMark]]) -> np.ndarray:
    """The table in which substances are read. Only they see one another, so that no layer changes another's facts."""
    marked = table.copy()
    for positions, mark in names:
        marked[positions.start : positions.stop, NAME] = mark + len(NameMark)
        marked[positions.start, NAME] = mark
    return marked
