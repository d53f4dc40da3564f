"""Running the context network over stretches of tokens, several of like length at once."""

from collections.abc import Iterator

import numpy as np

from rebotica.recognizers.columns import layout
from rebotica.recognizers.tags import OUTSIDE
from rebotica.runtime import OnnxScorer

# Four rows together take little over half the time of each alone. More gain little, and padding costs time too.
_TOKENS_AT_ONCE, _MOST_PADDING = 800, 0.12
_SURELY_OUTSIDE = 30.0


class StretchScorer:
    def __init__(self, network: OnnxScorer, vector_size: int) -> None:
        self._network = network
        # Release 2's networks are in int8, whose scales depend on all that is read at once. So each row goes alone.
        self._tokens_at_once = _TOKENS_AT_ONCE if layout.LENGTHS in network.inputs else 0
        lone_token = np.zeros((1, 1, vector_size), np.int8), np.zeros((1, 1), np.int64), np.ones(1, np.int32)
        self._outside = np.zeros_like(self._read(*lone_token)[0, 0])
        self._outside[:, OUTSIDE] = _SURELY_OUTSIDE

    def __call__(self, vectors: np.ndarray, gaps: np.ndarray, firsts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        """Tokens by columns by tags. A token that is in none of the stretches is outside."""
        scores = np.tile(self._outside, (len(gaps), 1, 1))
        lengths = (stops - firsts).astype(np.int32)
        for rows in self._batches(lengths):
            places = firsts[rows, None] + np.arange(lengths[rows[0]])
            is_own = places < stops[rows, None]
            padded = vectors.take(places, axis=0, mode="clip"), gaps.take(places, mode="clip")
            scores[places[is_own]] = self._read(*padded, lengths[rows])[is_own]
        return scores

    def _read(self, vectors: np.ndarray, gaps: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        scaled = vectors * np.float32(layout.VECTOR_STEP)
        return self._network({"vectors": scaled, "gaps": gaps, layout.LENGTHS: lengths})

    def _batches(self, lengths: np.ndarray) -> Iterator[np.ndarray]:
        """The numbers of the rows to be read together. The first is the longest."""
        order = np.argsort(-lengths, kind="stable")
        while len(order):
            longest = lengths[order[0]]
            alike = np.count_nonzero(lengths[order] >= longest * (1 - _MOST_PADDING))
            count = max(min(alike, self._tokens_at_once // longest), 1)
            yield order[:count]
            order = order[count:]
