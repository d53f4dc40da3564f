"""The best spans for the scores of one column."""

import numpy as np

from rebotica.recognizers.spans import Span
from rebotica.recognizers.tags import OUTSIDE, TagSet, Viterbi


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
