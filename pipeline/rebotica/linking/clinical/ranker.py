"""The chance that each candidate is the mention's concept. What is left over is the chance that none is."""

from collections.abc import Sequence

import numpy as np

from rebotica.linking.clinical.features import Candidate
from rebotica.linking.clinical.stored import StoredRanker

_LARGEST_ODDS = 50.0


class Ranker:
    def __init__(self, stored: StoredRanker) -> None:
        self.stored = stored
        self._hidden, self._hidden_bias = np.array(stored.hidden), np.array(stored.hidden_bias)
        self._output = np.array(stored.output)

    def __call__(self, candidates: Sequence[Candidate]) -> list[float]:
        if not candidates:
            return []
        rows = np.array([candidate.features for candidate in candidates], np.float64)
        hidden = np.maximum(rows @ self._hidden + self._hidden_bias, 0)
        odds = np.exp(np.minimum(hidden @ self._output + self.stored.output_bias, _LARGEST_ODDS))
        return (odds / (1 + odds.sum())).tolist()
