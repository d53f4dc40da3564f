"""The spans that a column tagger's scores stand for."""

from bisect import bisect_right
from collections.abc import Sequence

import numpy as np

from rebotica.recognizers.columns.layout import ColumnLayout
from rebotica.recognizers.spans import Span
from rebotica.recognizers.tags import OUTSIDE, TagSet, Viterbi

_FORBIDDEN = -1e4


class SentenceDecoder:
    """All the columns' spans in each of several sentences, counted from its first token."""

    def __init__(self, layout: ColumnLayout) -> None:
        self._columns = [ColumnDecoder(tags, layout.least_chance) for tags in layout.tag_sets()]

    def __call__(self, scores: np.ndarray, edges: Sequence[int]) -> list[tuple[Span, ...]]:
        bounds = np.array(edges)
        scores[bounds[1:] - 1, :, OUTSIDE + 1 :] = _FORBIDDEN  # the closing full stop may not be in the text
        found: list[list[Span]] = [[] for _ in edges[1:]]
        for column, decode in enumerate(self._columns):
            for span in decode(scores[:, column], bounds):
                sentence = bisect_right(edges, span.first) - 1
                found[sentence].append(span.shifted(-edges[sentence]))
        return list(map(tuple, found))


class ColumnDecoder:
    """Exact. Pairs of tags have no scores, so a sentence whose best tags fit together needs no search."""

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
