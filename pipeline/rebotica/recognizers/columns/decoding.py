"""The best spans for the scores of one column."""

import numpy as np

from rebotica.recognizers.spans import Span
from rebotica.recognizers.tags import OUTSIDE, TagSet, Viterbi


class ColumnDecoder:
    """Exact. Pairs of tags have no scores, so a sentence whose best tags fit together needs no search."""

    def __init__(self, tags: TagSet) -> None:
        self.tags = tags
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
        return self.tags.decode(ids)
