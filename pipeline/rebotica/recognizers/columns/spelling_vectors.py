"""Running the spelling network, once for each spelling."""

import threading
from collections.abc import Sequence

import numpy as np

from rebotica.recognizers.columns import layout
from rebotica.recognizers.columns.spellings import WordTables
from rebotica.runtime import OnnxScorer

CACHED_SPELLINGS = 1 << 16
_SPELLINGS_AT_ONCE = 128
_LONGEST_CACHED = 64
_FORMS_AT_ONCE = 2048


class SpellingVectors:
    """The spelling network's output for the forms met lately: a vector, and how strongly each hints at a mention."""

    def __init__(self, tables: WordTables, network: OnnxScorer) -> None:
        self._tables, self._network = tables, network
        self._rows: dict[str, int] = {}
        self.vector_size = self._compute([""]).shape[1] - 1
        self._outputs = np.empty((CACHED_SPELLINGS, self.vector_size + 1), np.int8)
        self._lock = threading.Lock()

    def __call__(self, forms: Sequence[str]) -> np.ndarray:
        """A row of whole numbers for each form: its vector, and then its hint."""
        pieces = [forms[first : first + _FORMS_AT_ONCE] for first in range(0, len(forms), _FORMS_AT_ONCE)]
        with self._lock:
            return np.concatenate([self._look_up(piece) for piece in pieces])

    def _look_up(self, forms: Sequence[str]) -> np.ndarray:
        if max(map(len, forms)) > _LONGEST_CACHED:
            forms = [form[:_LONGEST_CACHED] for form in forms]
        if len(self._rows) + len(forms) > len(self._outputs):
            self._rows.clear()
        new = list(set(forms).difference(self._rows))
        for first in range(0, len(new), _SPELLINGS_AT_ONCE):
            some, row = new[first : first + _SPELLINGS_AT_ONCE], len(self._rows)
            self._outputs[row : row + len(some)] = self._compute(some)
            self._rows.update(zip(some, range(row, row + len(some)), strict=True))
        return self._outputs[list(map(self._rows.__getitem__, forms))]

    def _compute(self, forms: Sequence[str]) -> np.ndarray:
        # The empty form is added because the matrix library rounds a lone row differently from a row among others.
        outputs = self._network(self._tables.features([*forms, ""]))[:-1]
        outputs[:, :-1] /= layout.VECTOR_STEP
        outputs[:, -1] /= layout.HINT_STEP
        return np.rint(outputs).clip(-127, 127).astype(np.int8)
