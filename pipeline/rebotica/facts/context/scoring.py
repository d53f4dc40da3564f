"""Running the context network over passages, in batches of one width."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rebotica.facts.context import features
from rebotica.runtime import OnnxScorer

_MOST_TOKENS = 512  # a larger batch is no faster, and takes more memory
_SHORT_PASSAGE, _STEP_OF_WIDTH = 48, 8


class Question(NamedTuple):
    """A passage's table, and for each mention that is asked about: its first token, its last token and its kind."""

    table: np.ndarray
    mentions: Sequence[tuple[int, int, int]]


class ContextScorer:
    """A passage's scores do not depend on its batch, even in the last digit, since its own length sets its padding."""

    def __init__(self, path: Path, vectors: np.ndarray) -> None:
        self._network, self._vectors = OnnxScorer(path), vectors

    def __call__(self, questions: Sequence[Question]) -> list[np.ndarray]:
        """For each question, a row for each of its mentions. A row's scores by token run on into the padding."""
        answers: dict[int, np.ndarray] = {}
        for numbers in _batches([len(question.table) for question in questions]):
            rows, first = self._network(batch_of([questions[number] for number in numbers], self._vectors)), 0
            for number in numbers:
                answers[number] = rows[first : first + len(questions[number].mentions)]
                first += len(answers[number])
        return [answers[number] for number in range(len(questions))]


def _width(length: int) -> int:
    return length + -length % (_STEP_OF_WIDTH if length <= _SHORT_PASSAGE else 2 * _STEP_OF_WIDTH)


def _batches(lengths: Sequence[int]) -> Iterator[list[int]]:
    """The numbers of the passages, the longest first."""
    in_order = sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True)
    for width, group in groupby(in_order, lambda number: _width(lengths[number])):
        alike, size = list(group), max(_MOST_TOKENS // width, 1)
        yield from (alike[first : first + size] for first in range(0, len(alike), size))


def batch_of(questions: Sequence[Question], vectors: np.ndarray) -> dict[str, np.ndarray]:
    """The network's inputs. The longest passage comes first."""
    lengths = [len(question.table) for question in questions]
    table = np.zeros((len(questions), _width(lengths[0]), features.COLUMN_COUNT), np.uint16)
    for row, question in enumerate(questions):
        table[row, : lengths[row]] = question.table
    mentions = [(row, *mention) for row, question in enumerate(questions) for mention in question.mentions]
    return {
        "table": table[..., features.WORD :].astype(np.int64),
        "vectors": vectors.take(table[..., features.VECTOR], axis=0),
        # A lone row would be multiplied by another routine, which rounds differently.
        "mentions": np.array(mentions if len(mentions) > 1 else mentions * 2, np.int64),
        "lengths": np.array(lengths, np.int64),
    }
