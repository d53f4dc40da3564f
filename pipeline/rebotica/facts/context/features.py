"""A passage as the network's input. Training and annotation share this code."""

from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from rebotica.facts.context.passages import Passage
from rebotica.facts.context.words import (
    AFFIX_BUCKETS,
    EMBEDDED_WORDS,
    SHAPES,
    ClassedPhrase,
    ContextVocabulary,
    WordClasses,
)


class NameMark(IntEnum):
    """What is known of a substance apart from its sentence."""

    UNKNOWN = 1
    CODED = 2
    MEDICINE = 3


# The columns of a passage's table, which has a row for each token.
VECTOR, WORD, PREFIX, SHORT_SUFFIX, LONG_SUFFIX, SHAPE, CLASS, NAME, PLACE, SECTION = range(10)
COLUMN_COUNT = SECTION + 1
_LEAD_IN, _CLAUSE, _NEXT_CLAUSE = range(1, 4)


class Encoded(NamedTuple):
    table: np.ndarray
    words: Sequence[str]  # folded
    phrases: Sequence[ClassedPhrase]


class PassageEncoder:
    """In every column, 0 means that there is nothing to tell."""

    def __init__(self, vocabulary: ContextVocabulary, classes: WordClasses, section_kinds: Iterable[str]) -> None:
        self.vocabulary, self.classes = vocabulary, classes
        self._sections: dict[str | None, int] = {kind: number for number, kind in enumerate(section_kinds, 1)}

    def column_sizes(self) -> list[int]:
        """How many values each column after the first may take."""
        marks, places = 2 * len(NameMark) + 1, _NEXT_CLAUSE + 1
        return [
            EMBEDDED_WORDS,
            *[AFFIX_BUCKETS] * 3,
            SHAPES,
            len(self.classes.names),
            marks,
            places,
            len(self._sections) + 1,
        ]

    def encode(self, passage: Passage) -> Encoded:
        words, numbers = zip(*[self.vocabulary.spelling(token.form) for token in passage.tokens], strict=True)
        table = np.zeros((len(words), COLUMN_COUNT), np.int64)
        table[:, :CLASS] = np.frombuffer(b"".join(numbers), np.int64).reshape(-1, CLASS)
        phrases = self.classes.find(words)
        classes = [0] * len(words)
        for first, stop, number, _ in phrases:
            classes[first:stop] = [number] * (stop - first)
        table[:, CLASS] = classes
        own = passage.own
        table[:, PLACE] = [_LEAD_IN] * own.start + [_CLAUSE] * len(own) + [_NEXT_CLAUSE] * (len(words) - own.stop)
        table[:, SECTION] = self._sections.get(passage.section, 0)
        return Encoded(table, words, phrases)


def without_next_clause(table: np.ndarray, own: range) -> np.ndarray:
    """The table in which other mentions than substances are read."""
    return table[[*range(own.stop), -1]] if own.stop + 1 < len(table) else table


def with_names(table: np.ndarray, names: Iterable[tuple[range, NameMark]]) -> np.ndarray:
    """The table in which substances are read. Only they see one another, so that no layer changes another's facts."""
    marked = table.copy()
    for positions, mark in names:
        marked[positions.start : positions.stop, NAME] = mark + len(NameMark)
        marked[positions.start, NAME] = mark
    return marked
