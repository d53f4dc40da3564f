"""Senses that exclude each other: a concept of the left kidney is never the answer for the right one."""

from collections.abc import Sequence

_GROUPS = (
    *("left right bilateral", "upper lower", "anterior posterior", "internal external", "high low", "acute chronic"),
    *("positive negative", "normal abnormal", "normal high", "normal low", "normal positive", "benign malignant"),
    *("primary secondary", "open closed", "total partial", "good poor", "stable unstable", "gain loss", "slow fast"),
    *("congenital acquired", "mild moderate severe", "micro macro", "1 2 3 4 5", "a b c", "artery vein"),
)
_NONE: frozenset[str] = frozenset()
_OPPOSED: dict[str, set[str]] = {}
for _group in map(str.split, _GROUPS):
    for _sense in _group:
        _OPPOSED.setdefault(_sense, set()).update(set(_group) - {_sense})

# Annotators at times gave a left side's mention the right side's code. They never did so with these results.
RESULTS = frozenset(("positive", "negative", "high", "low", "normal", "abnormal", "benign", "malignant"))


def opposed_to(senses: Sequence[str]) -> frozenset[str]:
    return _NONE.union(*filter(None, map(_OPPOSED.get, senses))).difference(senses)
