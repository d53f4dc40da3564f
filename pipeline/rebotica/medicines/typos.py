"""The name that a misspelt word was meant to be."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from rapidfuzz import process
from rapidfuzz.distance import OSA

_SHORTEST = 6
_SHORTEST_WITH_TWO_SLIPS = 11


class Typos:
    """Works on sounds. The first letter must be right, as it nearly always is."""

    def __init__(self, sounds: Iterable[str], prefixes: Collection[str]) -> None:
        self._prefixes = prefixes
        # By the first letter and the length of the words that could be their typos.
        self._by_shape: dict[tuple[str, int], list[str]] = defaultdict(list)
        for spelt in sounds:
            slips = 2 if len(spelt) + 2 >= _SHORTEST_WITH_TWO_SLIPS else 1
            for length in range(len(spelt) - slips, len(spelt) + slips + 1) if spelt.isalpha() else ():
                self._by_shape[spelt[0], length].append(spelt)

    def nearest(self, spelt: str) -> list[str]:
        """All those that are equally near."""
        if len(spelt) < _SHORTEST:
            return []
        slips = 2 if len(spelt) >= _SHORTEST_WITH_TWO_SLIPS else 1
        choices = self._by_shape.get((spelt[0], len(spelt)), [])
        found = process.extract(spelt, choices, scorer=OSA.distance, score_cutoff=slips, limit=None)
        nearest = [name for name, distance, _ in found if distance == found[0][1]]
        return [name for name in nearest if not self._is_another_name(spelt, name)]

    def _is_another_name(self, spelt: str, name: str) -> bool:
        shorter, longer = sorted((spelt, name), key=len)
        has_prefix = longer.endswith(shorter) and longer.removesuffix(shorter) in self._prefixes
        return has_prefix or len(name) < _SHORTEST
