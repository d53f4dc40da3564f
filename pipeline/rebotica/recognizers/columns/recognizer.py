"""Running a column tagger. It reads each sentence by itself, so the rest of a note and its batch change nothing."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, islice
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from rebotica.document import Document, Mention, Token
from rebotica.parts import Part
from rebotica.recognizers.columns import layout
from rebotica.recognizers.columns.context import StretchScorer
from rebotica.recognizers.columns.decoding import SentenceDecoder
from rebotica.recognizers.columns.spelling_vectors import SpellingVectors
from rebotica.recognizers.columns.spellings import WordTables
from rebotica.recognizers.spans import Span, to_mentions
from rebotica.runtime import OnnxScorer

CACHED_SENTENCES = 1 << 13
_LONGEST_CACHED = 128  # in tokens
_PIECES_AT_ONCE = 512
# A longer sentence is read in pieces of this many tokens, each with a margin of context on both sides.
_PIECE, _MARGIN = 256, 32
# A word is a hint of a mention if it has this share of the chance that makes a sentence worth reading.
_HINT_SHARE = 0.25
_FORM, _GLUED = attrgetter("form"), attrgetter("glued")


class _Wording(NamedTuple):
    """All that the networks see of a sentence: its forms, a line each, and what stands before each."""

    forms: str
    gaps: bytes

    @classmethod
    def of(cls, tokens: Sequence[Token]) -> "_Wording":
        gaps = bytes([layout.SENTENCE_START, *map(_GLUED, tokens[1:]), layout.GLUED])
        return cls("\n".join([*map(_FORM, tokens), layout.FULL_STOP]), gaps)


class _Piece(NamedTuple):
    """A sentence, or part of a long one, from the token `first`. It gives the spans that start in `own`."""

    document: int
    first: int
    own: range
    wording: _Wording


class ColumnRecognizer:
    """Archives repeat sentences, so it keeps the spans of those that it has met lately."""

    def __init__(self, part: Part) -> None:
        self.layout = part.settings(layout.ColumnLayout)
        tables = WordTables.read(part.folder / layout.WORD_TABLES)
        self._spellings = SpellingVectors(tables, OnnxScorer(part.folder / layout.SPELLING_NETWORK))
        self._context = StretchScorer(OnnxScorer(part.folder / layout.CONTEXT_NETWORK), self._spellings.vector_size)
        self._decode = SentenceDecoder(self.layout)
        self._known: dict[_Wording, tuple[Span, ...]] = {}

    def __call__(self, documents: Sequence[Document]) -> list[tuple[Mention, ...]]:
        spans: list[list[Span]] = [[] for _ in documents]
        pieces = _pieces(documents)
        while some := list(islice(pieces, _PIECES_AT_ONCE)):
            found = self._spans_by_wording({piece.wording for piece in some})
            for piece in some:
                new = [span.shifted(piece.first) for span in found[piece.wording]]
                if piece.first < piece.own.start:
                    new = self._without_overlaps(new, spans[piece.document][-_PIECE:])
                spans[piece.document] += [span for span in new if span.first in piece.own]
        return list(map(to_mentions, documents, spans))

    def scores(self, forms: Sequence[str], gaps: np.ndarray) -> np.ndarray:
        """Tokens by columns by tags, for sentences that stand one after another, each with its full stop."""
        outputs = self._spellings(forms)
        return self._context(outputs[:, :-1], gaps, *self._worth_reading(outputs[:, -1], gaps))

    def _without_overlaps(self, new: list[Span], earlier: list[Span]) -> list[Span]:
        """A mention may run on from the piece before, which then decides."""
        for labels in self.layout.columns:
            reached = max((span.stop for span in earlier if span.label in labels), default=0)
            new = [span for span in new if span.label not in labels or span.first >= reached]
        return new

    def _spans_by_wording(self, wordings: set[_Wording]) -> dict[_Wording, tuple[Span, ...]]:
        found = {wording: spans for wording in wordings if (spans := self._known.get(wording)) is not None}
        if new := list(wordings.difference(found)):
            forms = "\n".join(wording.forms for wording in new).split("\n")
            gaps = np.frombuffer(b"".join(wording.gaps for wording in new), np.uint8).astype(np.int64)
            edges = list(accumulate((len(wording.gaps) for wording in new), initial=0))
            found.update(zip(new, self._decode(self.scores(forms, gaps), edges), strict=True))
            if len(self._known) > CACHED_SENTENCES:
                self._known.clear()
            self._known.update((wording, found[wording]) for wording in new if len(wording.gaps) <= _LONGEST_CACHED)
        return found

    def _worth_reading(self, hints: np.ndarray, gaps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The sentences whose words, one by one, make a mention likely enough; or their parts near such words."""
        firsts = np.flatnonzero(gaps == layout.SENTENCE_START)
        stops = np.append(firsts[1:], len(gaps))
        expected = np.logaddexp(0, hints * layout.HINT_STEP)
        is_read = -np.expm1(-np.add.reduceat(expected, firsts)) >= self.layout.skip_below
        if not self.layout.reach:
            return firsts[is_read], stops[is_read]
        is_hint = np.repeat(is_read, stops - firsts) & (expected >= self.layout.skip_below * _HINT_SHARE)
        return _near(np.flatnonzero(is_hint), firsts, stops, self.layout.reach)


def _pieces(documents: Sequence[Document]) -> Iterator[_Piece]:
    for number, document in enumerate(documents):
        for sentence in document.sentences:
            first, stop = layout.without_outer_punctuation(document.tokens, sentence)
            for own in range(first, stop, _PIECE):
                start, end = max(own - _MARGIN, first), min(own + _PIECE + _MARGIN, stop)
                yield _Piece(number, start, range(own, own + _PIECE), _Wording.of(document.tokens[start:end]))


def _near(hints: np.ndarray, firsts: np.ndarray, stops: np.ndarray, reach: int) -> tuple[np.ndarray, np.ndarray]:
    """The stretches of the sentences that lie within `reach` tokens of a hint. Those that nearly touch are joined."""
    sentences = firsts.searchsorted(hints, side="right") - 1
    starts, ends = np.maximum(hints - reach, firsts[sentences]), np.minimum(hints + reach + 1, stops[sentences])
    opens = np.ones(len(hints), bool)
    opens[1:] = (sentences[1:] != sentences[:-1]) | (starts[1:] > ends[:-1] + reach)
    return starts[opens], ends[np.roll(opens, -1)]
