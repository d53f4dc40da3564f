"""The chance that each candidate is the mention's concept. What is left over is the chance that none is."""

from collections.abc import Sequence

import numpy as np

from rebotica.linking.clinical.features import Described, Features
from rebotica.linking.clinical.stored import StoredRanker

_LARGEST_SCORE = 50.0
_DECIMALS = 3


class Ranker:
    def __init__(self, stored: StoredRanker) -> None:
        self.stored = stored
        self._hidden, self._hidden_bias = np.array(stored.hidden), np.array(stored.hidden_bias)
        self._output = np.array(stored.output)

    def __call__(self, candidates: Described, excluded: Sequence[bool] = ()) -> np.ndarray:
        """The confidence in each candidate. An excluded one has -1, and takes nothing from the others."""
        hidden = np.maximum(as_rows(candidates.features, self.stored.features) @ self._hidden + self._hidden_bias, 0)
        odds = np.exp(np.minimum(hidden @ self._output + self.stored.output_bias, _LARGEST_SCORE))
        places = np.flatnonzero(excluded)
        odds[places] = 0
        confidences = (odds / (1 + np.bincount(candidates.queries, odds)[candidates.queries])).round(_DECIMALS)
        confidences[places] = -1
        return confidences


def as_rows(features: Features, names: Sequence[str]) -> np.ndarray:
    """A row for each candidate, with the features in this order."""
    return np.array([features[name] for name in names], np.float64).T
