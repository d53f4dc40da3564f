"""Running a column tagger: each spelling is read once, and then each document in context."""

import math
import threading
from collections.abc import Sequence
from operator import attrgetter

import numpy as np

from rebotica.document import Document, Mention
from rebotica.parts import Part
from rebotica.recognizers.columns import layout
from rebotica.recognizers.columns.decoding import ColumnDecoder
from rebotica.recognizers.columns.spellings import WordTables
from rebotica.recognizers.spans import Span, to_mentions
from rebotica.runtime import OnnxScorer

CACHED_SPELLINGS = 1 << 16
_SPELLINGS_AT_ONCE = 128
_LONGEST_CACHED = 64
_TOKENS_AT_ONCE = 2048
_ROW, _MARGIN, _ROWS_AT_ONCE = 64, 8, 32


class SpellingVectors:
    """The spelling network's output for the forms met lately: a vector, and how strongly each hints at a mention."""

    def __init__(self, tables: WordTables, network: OnnxScorer) -> None:
        self._tables, self._network = tables, network
        self._rows: dict[str, int] = {}
        self._outputs = np.empty((CACHED_SPELLINGS, self._compute([""]).shape[1]), np.int8)
        self._lock = threading.Lock()

    def __call__(self, forms: Sequence[str]) -> np.ndarray:
        """A row of whole numbers for each form: its vector, and then its hint."""
        pieces = [forms[first : first + _TOKENS_AT_ONCE] for first in range(0, len(forms), _TOKENS_AT_ONCE)]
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
        # A lone row would take another way through the matrix library, and round otherwise than among others.
        outputs = self._network(self._tables.features([*forms, ""]))[:-1]
        outputs[:, :-1] /= layout.VECTOR_STEP
        outputs[:, -1] /= layout.HINT_STEP
        return np.rint(outputs).clip(-127, 127).astype(np.int8)


class ColumnRecognizer:
    """The context network never sees two documents at once: its int8 scales depend on its input."""

    def __init__(self, part: Part) -> None:
        self.layout = part.settings(layout.ColumnLayout)
        tables = WordTables.read(part.folder / layout.WORD_TABLES)
        self._spellings = SpellingVectors(tables, OnnxScorer(part.folder / layout.SPELLING_NETWORK))
        self._context = OnnxScorer(part.folder / layout.CONTEXT_NETWORK)
        self._decoders = [ColumnDecoder(tags, self.layout.least_chance) for tags in self.layout.tag_sets()]

    def __call__(self, documents: Sequence[Document]) -> list[tuple[Mention, ...]]:
        return [to_mentions(document, self._spans(document)) if document.sentences else () for document in documents]

    def _spans(self, document: Document) -> list[Span]:
        outputs = self._spellings(list(map(attrgetter("form"), document.tokens)))
        firsts, stops = self._worth_reading(document, outputs[:, -1]).T
        if not len(firsts):
            return []
        read = layout.ranges(firsts, stops)
        scores = self._score(outputs[read, :-1], layout.gaps_of(document)[read])
        edges = np.concatenate([[0], (stops - firsts).cumsum()])
        found = [span for column, decode in enumerate(self._decoders) for span in decode(scores[:, column], edges)]
        return [span.shifted(int(read[span.first]) - span.first) for span in found]

    def _worth_reading(self, document: Document, hints: np.ndarray) -> np.ndarray:
        """The bounds of the sentences whose words, taken one by one, leave a mention likely enough."""
        bounds = np.array(document.sentences)
        if not self.layout.skip_below:
            return bounds
        expected = np.concatenate([[0], np.logaddexp(0, hints * layout.HINT_STEP).cumsum()])
        chances = -np.expm1(expected[bounds[:, 0]] - expected[bounds[:, 1]])
        return bounds[chances >= self.layout.skip_below]

    def _score(self, vectors: np.ndarray, gaps: np.ndarray) -> np.ndarray:
        """Tokens by columns by tags. They are read in rows that overlap: a BiLSTM is faster on many rows at once."""
        places = np.arange(len(gaps))
        count = math.ceil(len(places) / _ROW)
        step = math.ceil(len(places) / count)
        length = min(len(places), step + 2 * _MARGIN)
        firsts = (np.arange(count) * step - _MARGIN).clip(0, len(places) - length)
        scores = []
        for first in range(0, count, _ROWS_AT_ONCE):
            rows = firsts[first : first + _ROWS_AT_ONCE, None] + np.arange(length)
            batch = {"vectors": vectors[rows] * np.float32(layout.VECTOR_STEP), "gaps": gaps[rows]}
            kept = places[first * step : (first + _ROWS_AT_ONCE) * step]
            row = kept // step
            scores.append(self._context(batch)[row - first, kept - firsts[row]])
        return np.concatenate(scores)
