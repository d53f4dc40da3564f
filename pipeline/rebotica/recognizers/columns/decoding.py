"""The spans that a column tagger's scores stand for."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence

import numpy as np

from rebotica.recognizers.columns.layout import ColumnLayout
from rebotica.recognizers.spans import Span
from rebotica.recognizers.tags import OUTSIDE, TagSet, Viterbi

_FORBIDDEN = -1e4
_BEGIN, _INSIDE, _END, _SINGLE = range(4)


class SentenceDecoder:
    """All the columns' spans in each of several sentences, counted from its first token."""

    def __init__(self, layout: ColumnLayout) -> None:
        self._columns: list[ColumnDecoder | LikelySpans] = [
            LikelySpans(tags, layout.span_chance) if layout.span_chance else ColumnDecoder(tags, layout.least_chance)
            for tags in layout.tag_sets()
        ]

    def __call__(self, scores: np.ndarray, edges: Sequence[int]) -> list[tuple[Span, ...]]:
        bounds = np.array(edges)
        scores[bounds[1:] - 1, :, OUTSIDE + 1 :] = _FORBIDDEN  # the closing full stop may not be in the text
        found: list[list[Span]] = [[] for _ in edges[1:]]
        for column, decode in enumerate(self._columns):
            for span in decode(scores[:, column], bounds):
                sentence = bisect_right(edges, span.first) - 1
                found[sentence].append(span.shifted(-edges[sentence]))
        return list(map(tuple, found))


class LikelySpans:
    """Every span whose tags' chances multiply to at least `least`. Of two that overlap, the likelier stays.

    So a mention is kept even if its likeliest tags, taken one by one, do not fit together.
    """

    def __init__(self, tags: TagSet, least: float) -> None:
        self._size, self._least = len(tags), least
        self._labels = [label for position, label in tags.tags if position == "B"]

    def __call__(self, scores: np.ndarray, edges: np.ndarray) -> list[Span]:
        """No span leaves its sentence, because a closing full stop has no chance of being in one."""
        odds = np.exp(scores[:, : self._size] - scores[:, : self._size].max(axis=1, keepdims=True))
        chances = (odds[:, OUTSIDE + 1 :] / odds.sum(axis=1, keepdims=True)).reshape(len(odds), len(self._labels), -1)
        taken: set[int] = set()
        spans = []
        for _, span in sorted(self._candidates(chances), reverse=True):
            if taken.isdisjoint(covered := range(span.first, span.stop)):
                taken.update(covered)
                spans.append(span)
        return spans

    def _candidates(self, chances: np.ndarray) -> Iterator[tuple[float, Span]]:
        """`chances` gives tokens by labels by positions."""
        for first, label in np.argwhere(chances[:, :, _SINGLE] >= self._least).tolist():
            yield chances.item(first, label, _SINGLE), Span(first, first + 1, self._labels[label])
        for first, label in np.argwhere(chances[:, :, _BEGIN] >= self._least).tolist():
            so_far, last = chances.item(first, label, _BEGIN), first + 1
            while so_far >= self._least:
                if (chance := so_far * chances.item(last, label, _END)) >= self._least:
                    yield chance, Span(first, last + 1, self._labels[label])
                so_far, last = so_far * chances.item(last, label, _INSIDE), last + 1


class ColumnDecoder:
    """The best valid tags. Pairs of tags have no scores, so a sentence whose best tags fit together needs no search."""

    def __init__(self, tags: TagSet, least_chance: float = 0.0) -> None:
        self.tags, self._least_chance = tags, least_chance
        self._viterbi = Viterbi(tags, np.zeros((len(tags), len(tags))))
        self._is_ruled_out = tags.constraints() < 0

    def __call__(self, scores: np.ndarray, edges: np.ndarray) -> list[Span]:
        """`edges` holds each sentence's first token, and then the number of tokens."""
        scores = scores[:, : len(self.tags)]
        ids = scores.argmax(axis=1)
        if not ids.any():
            return []
        before = np.concatenate([[OUTSIDE], ids[:-1]])
        before[edges[:-1]] = OUTSIDE
        is_broken = np.logical_or.reduceat(self._is_ruled_out[before, ids], edges[:-1])
        is_broken |= self._is_ruled_out[ids[edges[1:] - 1], OUTSIDE]
        broken = [slice(edges[index], edges[index + 1]) for index in np.flatnonzero(is_broken)]
        for sentence, best in zip(broken, self._viterbi.search_all([scores[part] for part in broken]), strict=True):
            ids[sentence] = best
        spans = self.tags.decode(ids)
        return self._likely(spans, scores, ids) if self._least_chance else spans

    def _likely(self, spans: list[Span], scores: np.ndarray, ids: np.ndarray) -> list[Span]:
        """A span is as likely as the least likely of its tags."""
        inside = np.flatnonzero(ids)
        logs = scores[inside, ids[inside]] - np.logaddexp.reduce(scores[inside], axis=1)
        doubtful = set(inside[np.exp(logs) < self._least_chance].tolist())
        return [span for span in spans if doubtful.isdisjoint(range(span.first, span.stop))]
