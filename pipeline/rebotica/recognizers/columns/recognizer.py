"""Running a column tagger. It reads each sentence by itself, so the rest of a note and its batch change nothing."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from rebotica.document import Document, Mention, Sentence, Token
from rebotica.parts import Part
from rebotica.recognizers.columns import layout
from rebotica.recognizers.columns.decoding import SentenceDecoder
from rebotica.recognizers.columns.spelling_vectors import SpellingVectors
from rebotica.recognizers.columns.spellings import WordTables
from rebotica.recognizers.spans import Span, to_mentions
from rebotica.recognizers.tags import OUTSIDE
from rebotica.runtime import OnnxScorer

CACHED_SENTENCES = 1 << 13
_SENTENCES_AT_ONCE = 64
# A longer stretch is read in rows of this many tokens, each with a margin of context on both sides.
_ROW, _MARGIN = 512, 16
# A word is a hint of a mention if it has this share of the chance that makes a sentence worth reading.
_HINT_SHARE = 0.25
_SURELY_OUTSIDE = 30.0
_FORM, _GLUED = attrgetter("form"), attrgetter("glued")


class _Wording(NamedTuple):
    """All that the networks see of a sentence: its forms, a line each, and what stands before each."""

    forms: str
    gaps: bytes

    @classmethod
    def of(cls, tokens: Sequence[Token]) -> "_Wording":
        gaps = bytes([layout.SENTENCE_START, *map(_GLUED, tokens[1:]), layout.GLUED])
        return cls("\n".join([*map(_FORM, tokens), layout.FULL_STOP]), gaps)


class ColumnRecognizer:
    """Archives repeat sentences, so it keeps the spans of those that it has met lately."""

    def __init__(self, part: Part) -> None:
        self.layout = part.settings(layout.ColumnLayout)
        tables = WordTables.read(part.folder / layout.WORD_TABLES)
        self._spellings = SpellingVectors(tables, OnnxScorer(part.folder / layout.SPELLING_NETWORK))
        self._context = OnnxScorer(part.folder / layout.CONTEXT_NETWORK)
        self._decode = SentenceDecoder(self.layout)
        self._known: dict[_Wording, tuple[Span, ...]] = {}
        self._outside = np.zeros_like(self._read(self._spellings([layout.FULL_STOP]), np.zeros(1, np.int64))[0])
        self._outside[:, OUTSIDE] = _SURELY_OUTSIDE

    def __call__(self, documents: Sequence[Document]) -> list[tuple[Mention, ...]]:
        return [to_mentions(document, self._spans(document)) for document in documents]

    def scores(self, forms: Sequence[str], gaps: np.ndarray) -> np.ndarray:
        """Tokens by columns by tags, for sentences that stand one after another, each with its full stop."""
        outputs = self._spellings(forms)
        scores = np.tile(self._outside, (len(forms), 1, 1))
        for first, stop in self._worth_reading(outputs[:, -1], gaps):
            for row in range(first, stop, _ROW):
                start, end = max(row - _MARGIN, first), min(row + _ROW + _MARGIN, stop)
                scores[row:end] = self._read(outputs[start:end], gaps[start:end])[row - start :]
        return scores

    def _spans(self, document: Document) -> Iterator[Span]:
        tokens = document.tokens
        for done in range(0, len(document.sentences), _SENTENCES_AT_ONCE):
            some = document.sentences[done : done + _SENTENCES_AT_ONCE]
            trimmed = (layout.without_outer_punctuation(tokens, sentence) for sentence in some)
            wordings = {first: _Wording.of(tokens[first:stop]) for first, stop in trimmed if first < stop}
            found = self._spans_by_wording(set(wordings.values()))
            yield from (span.shifted(first) for first, wording in wordings.items() for span in found[wording])

    def _spans_by_wording(self, wordings: set[_Wording]) -> dict[_Wording, tuple[Span, ...]]:
        found = {wording: spans for wording in wordings if (spans := self._known.get(wording)) is not None}
        if new := list(wordings.difference(found)):
            forms = "\n".join(wording.forms for wording in new).split("\n")
            gaps = np.frombuffer(b"".join(wording.gaps for wording in new), np.uint8).astype(np.int64)
            edges = list(accumulate((len(wording.gaps) for wording in new), initial=0))
            found.update(zip(new, self._decode(self.scores(forms, gaps), edges), strict=True))
            if len(self._known) > CACHED_SENTENCES:
                self._known.clear()
            self._known.update((wording, found[wording]) for wording in new if len(wording.gaps) <= _ROW)
        return found

    def _worth_reading(self, hints: np.ndarray, gaps: np.ndarray) -> list[Sentence]:
        """The sentences whose words, one by one, make a mention likely enough; or their parts near such words."""
        firsts = np.flatnonzero(gaps == layout.SENTENCE_START)
        stops = np.append(firsts[1:], len(gaps))
        expected = np.logaddexp(0, hints * layout.HINT_STEP)
        is_read = -np.expm1(-np.add.reduceat(expected, firsts)) >= self.layout.skip_below
        sentences = list(map(Sentence, firsts[is_read].tolist(), stops[is_read].tolist()))
        if not self.layout.reach:
            return sentences
        is_hint = expected >= self.layout.skip_below * _HINT_SHARE
        return [part for sentence in sentences for part in _near_hints(sentence, is_hint, self.layout.reach)]

    def _read(self, outputs: np.ndarray, gaps: np.ndarray) -> np.ndarray:
        """One row at a time, since the network's int8 scales depend on all that it is given."""
        vectors = outputs[None, :, :-1] * np.float32(layout.VECTOR_STEP)
        return self._context({"vectors": vectors, "gaps": gaps[None]})[0]


def _near_hints(sentence: Sentence, is_hint: np.ndarray, reach: int) -> list[Sentence]:
    """The stretches of a sentence that lie within `reach` tokens of a hint."""
    parts: list[Sentence] = []
    for place in (is_hint[sentence.first : sentence.stop].nonzero()[0] + sentence.first).tolist():
        first, stop = max(place - reach, sentence.first), min(place + reach + 1, sentence.stop)
        if parts and first <= parts[-1].stop + reach:
            first = parts.pop().first
        parts.append(Sentence(first, stop))
    return parts
