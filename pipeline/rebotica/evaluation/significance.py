"""How much of a score is chance. Cases are the unit that is resampled, since the mentions of one go together."""

from collections.abc import Sequence

import numpy as np

from rebotica.evaluation.scores import Counts

_ROUNDS = 2000


def interval(cases: Sequence[Counts]) -> tuple[float, float]:
    """The 95% percentile bootstrap interval of F1."""
    table, random = _table(cases), np.random.default_rng(0)
    scores = [_f1(table[random.integers(len(table), size=len(table))]) for _ in range(_ROUNDS)]
    low, high = np.percentile(scores, [2.5, 97.5]).tolist()
    return low, high


def paired_p_value(first: Sequence[Counts], second: Sequence[Counts]) -> float:
    """Approximate randomization: how often swapping the runs, case by case, makes so large a difference in F1."""
    one, other, random = _table(first), _table(second), np.random.default_rng(0)
    observed, as_large = abs(_f1(one) - _f1(other)), 0
    for _ in range(_ROUNDS):
        swapped = random.random((len(one), 1)) < 0.5
        as_large += abs(_f1(np.where(swapped, one, other)) - _f1(np.where(swapped, other, one))) >= observed - 1e-12
    return (as_large + 1) / (_ROUNDS + 1)


def _table(cases: Sequence[Counts]) -> np.ndarray:
    return np.array([(case.correct, case.predicted, case.gold) for case in cases], np.int64).reshape(-1, 3)


def _f1(table: np.ndarray) -> float:
    return Counts(*table.sum(axis=0).tolist()).f1
