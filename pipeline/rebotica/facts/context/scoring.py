"""Running the context network over a note's passages, in batches of similar length."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rebotica.facts.context import features
from rebotica.runtime import OnnxScorer

# A call costs as much as this many tokens do, so a batch takes on shorter passages until it has as much padding.
_PADDING_OF_A_CALL = 60
_MOST_TOKENS = 2000


class Question(NamedTuple):
    """A passage's table, and for each mention that is asked about: its first token, its last token and its kind."""

    table: np.ndarray
    mentions: Sequence[tuple[int, int, int]]


class ContextScorer:
    """Padding is masked and the arithmetic is not quantized, so a passage's scores do not depend on its batch."""

    def __init__(self, path: Path, vectors: np.ndarray) -> None:
        self._network, self._vectors = OnnxScorer(path), vectors

    def __call__(self, questions: Sequence[Question]) -> list[np.ndarray]:
        """For each question, a row for each of its mentions. A row's scores by token may run on into the padding."""
        answers: dict[int, np.ndarray] = {}
        for numbers in _batches([len(question.table) for question in questions]):
            batch = [questions[number] for number in numbers]
            rows = self._network(batch_of(batch, self._vectors))
            bounds = pairwise(accumulate((len(question.mentions) for question in batch), initial=0))
            answers |= {number: rows[first:stop] for number, (first, stop) in zip(numbers, bounds, strict=True)}
        return [answers[number] for number in range(len(questions))]


def _batches(lengths: Sequence[int]) -> Iterator[list[int]]:
    """The numbers of the passages, the longest first."""
    batch: list[int] = []
    padding = 0
    for number in sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True):
        width = lengths[batch[0] if batch else number]
        padding += width - lengths[number]
        if batch and (padding > _PADDING_OF_A_CALL or len(batch) * width > _MOST_TOKENS):
            yield batch
            batch, padding = [], 0
        batch.append(number)
    if batch:
        yield batch


def batch_of(questions: Sequence[Question], vectors: np.ndarray) -> dict[str, np.ndarray]:
    """The network's inputs. The longest passage comes first."""
    lengths = [len(question.table) for question in questions]
    table = np.zeros((len(questions), lengths[0], features.COLUMN_COUNT), np.int64)
    for row, question in enumerate(questions):
        table[row, : lengths[row]] = question.table
    mentions = [(row, *mention) for row, question in enumerate(questions) for mention in question.mentions]
    return {
        "table": np.ascontiguousarray(table[..., features.WORD :]),
        "vectors": vectors[table[..., features.VECTOR]],
        "mentions": np.array(mentions, np.int64),
        "lengths": np.array(lengths, np.int64),
    }
