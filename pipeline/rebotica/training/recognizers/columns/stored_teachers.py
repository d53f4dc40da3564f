"""Stored column taggers as teachers: the mean of their chances, after a review."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from rebotica.formats.files import replacing
from rebotica.parts import Part
from rebotica.progress import track
from rebotica.recognizers.columns.recognizer import ColumnRecognizer
from rebotica.training.recognizers.columns.data import ColumnData
from rebotica.training.recognizers.columns.stream import CERTAIN, Stream
from rebotica.training.recognizers.data import workplace

_SENTENCES_AT_ONCE = 500


class StoredTeachers:
    """They must have the student's columns. `review` corrects their chances in place."""

    def __init__(
        self, parts: Sequence[Part], data: ColumnData, review: Callable[[Stream, np.ndarray], None], work: Path
    ) -> None:
        self._parts, self._data, self._review, self._work = parts, data, review, work
        self.identity: object = [part.record.files for part in parts]

    def lesson(self, with_dev: bool) -> Path:
        stream, path = self._data.stream, self._work / "reviewed-lesson.npz"
        total = sum(np.load(self._reading(part)).astype(np.uint16) for part in self._parts)
        chances = np.rint(total / len(self._parts)).astype(np.uint8)
        self._review(stream, chances)
        with replacing(path) as partial, partial.open("wb") as file:
            np.savez(file, allow_pickle=False, chances=chances)
        return path

    def release_network(self) -> None:
        """None is kept."""

    def _reading(self, part: Part) -> Path:
        path = workplace(self._work, "reading", part.record.files, self._data.text_identity) / "chances.npy"
        if not path.exists():
            with replacing(path) as partial, partial.open("wb") as file:
                np.save(file, _chances(ColumnRecognizer(part), self._data.stream))
        return path


def _chances(teacher: ColumnRecognizer, stream: Stream) -> np.ndarray:
    """Only the sentences that lack some of their tags are read."""
    chances = np.zeros((stream.text_length, *stream.shape), np.uint8)
    sentences = np.flatnonzero(~stream.targets[stream.firsts].any(axis=2).all(axis=1))
    starts = range(0, len(sentences), _SENTENCES_AT_ONCE)
    for start in track(starts, "A teacher reads", len(starts)):
        tokens = stream.tokens_of(sentences[start : start + _SENTENCES_AT_ONCE])
        scores = teacher.scores([stream.spellings[form] for form in stream.forms[tokens]], stream.gaps[tokens])
        odds = np.exp(scores - scores.max(axis=2, keepdims=True))
        chances[tokens] = np.rint(CERTAIN * odds / odds.sum(axis=2, keepdims=True))
    return chances
