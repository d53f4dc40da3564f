"""Running the context network over stretches of tokens, several of like length at once."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rebotica.recognizers.columns import layout
from rebotica.recognizers.tags import OUTSIDE
from rebotica.runtime import OnnxScorer

# A longer stretch is read in rows of this many tokens, each with a margin of context on both sides.
_ROW, _MARGIN = 512, 16
# Four rows together take little over half the time of each alone. More gain little, and padding costs time too.
_TOKENS_AT_ONCE, _MOST_PADDING = 400, 0.25
_SURELY_OUTSIDE = 30.0


class _Rows(NamedTuple):
    """The tokens `[starts:ends]` are read, and the scores of `[firsts:stops]` are kept."""

    starts: np.ndarray
    firsts: np.ndarray
    stops: np.ndarray
    ends: np.ndarray


class ContextReader:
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
        for rows in self._batches(_in_rows(firsts, stops)):
            lengths = (rows.ends - rows.starts).astype(np.int32)
            places = rows.starts[:, None] + np.arange(lengths[0])
            is_kept = (rows.firsts[:, None] <= places) & (places < rows.stops[:, None])
            read = self._read(vectors.take(places, axis=0, mode="clip"), gaps.take(places, mode="clip"), lengths)
            scores[places[is_kept]] = read[is_kept]
        return scores

    def _read(self, vectors: np.ndarray, gaps: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        scaled = vectors * np.float32(layout.VECTOR_STEP)
        return self._network({"vectors": scaled, "gaps": gaps, layout.LENGTHS: lengths})

    def _batches(self, rows: _Rows) -> Iterator[_Rows]:
        """In each, the first row is the longest."""
        order = np.argsort(rows.starts - rows.ends, kind="stable")
        lengths = (rows.ends - rows.starts)[order]
        while len(order):
            alike = np.count_nonzero(lengths >= lengths[0] * (1 - _MOST_PADDING))
            count = max(min(alike, self._tokens_at_once // lengths[0]), 1)
            yield _Rows(*(edges[order[:count]] for edges in rows))
            order, lengths = order[count:], lengths[count:]


def _in_rows(firsts: np.ndarray, stops: np.ndarray) -> _Rows:
    counts = -((firsts - stops) // _ROW)
    own_firsts, own_stops = np.repeat(firsts, counts), np.repeat(stops, counts)
    kept = own_firsts + _ROW * layout.ranges(np.zeros_like(counts), counts)
    starts, ends = np.maximum(kept - _MARGIN, own_firsts), np.minimum(kept + _ROW + _MARGIN, own_stops)
    return _Rows(starts, kept, np.minimum(kept + _ROW, own_stops), ends)
