"""The name that a misspelt word was meant to be."""

from bisect import bisect_left
from collections.abc import Collection, Iterable
from functools import lru_cache
from itertools import groupby

from rapidfuzz import process
from rapidfuzz.distance import OSA

_SHORTEST = 6
_SHORTEST_WITH_TWO_SLIPS = 11
_SHORTEST_GARBLED = 8
_MOST_MOVED = 4
_CACHED_SHAPES = 1024


class Typos:
    """Works on sounds. The first letter must be right, as it nearly always is."""

    def __init__(self, sounds: Iterable[str], prefixes: Collection[str]) -> None:
        self._prefixes = prefixes
        self._sounds = sorted(sounds)
        self._by_length = lru_cache(_CACHED_SHAPES)(self._with_initial)
        self._choices = lru_cache(_CACHED_SHAPES)(self._near_in_length)

    def nearest(self, spelt: str) -> list[str]:
        """All those that are equally near."""
        if len(spelt) < _SHORTEST:
            return []
        slips = 2 if len(spelt) >= _SHORTEST_WITH_TWO_SLIPS else 1
        choices = self._choices(spelt[0], len(spelt), slips)
        found = process.extract(spelt, choices, scorer=OSA.distance, score_cutoff=slips, limit=None)
        nearest = [name for name, distance, _ in found if distance == found[0][1]]
        return [name for name in nearest if not self._is_another_name(spelt, name)]

    def garbled(self, spelt: str) -> list[str]:
        """The names whose letters it has in another order: clopidrogel, amoxilicina."""
        if len(spelt) < _SHORTEST_GARBLED:
            return []
        choices = self._choices(spelt[0], len(spelt), 0)
        near = process.extract(spelt, choices, scorer=OSA.distance, score_cutoff=_MOST_MOVED, limit=None)
        return [name for name, _, _ in near if name[-2:] == spelt[-2:] and _letters(name) == _letters(spelt)]

    def _near_in_length(self, initial: str, length: int, slips: int) -> list[str]:
        by_length = self._by_length(initial)
        return [name for near in range(length - slips, length + slips + 1) for name in by_length.get(near, ())]

    def _with_initial(self, initial: str) -> dict[int, list[str]]:
        first, stop = (bisect_left(self._sounds, letter) for letter in (initial, chr(ord(initial) + 1)))
        names = sorted(filter(str.isalpha, self._sounds[first:stop]), key=len)
        return {length: list(alike) for length, alike in groupby(names, len)}

    def _is_another_name(self, spelt: str, name: str) -> bool:
        shorter, longer = sorted((spelt, name), key=len)
        has_prefix = longer.endswith(shorter) and longer.removesuffix(shorter) in self._prefixes
        return has_prefix or len(name) < _SHORTEST


def _letters(spelt: str) -> list[str]:
    """A g sounds as j only before some vowels, which may have moved."""
    return sorted(spelt.replace("j", "g"))
