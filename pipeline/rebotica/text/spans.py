"""Ranges of a text that may overlap."""

from collections.abc import Iterable
from typing import TypeVar

Labelled = TypeVar("Labelled", bound=tuple[int, int, str])


def keep_longest(ranges: Iterable[Labelled]) -> list[Labelled]:
    """In order, without each range that overlaps a longer one, or an equally long one that was given before it."""
    taken: set[int] = set()
    kept = []
    for each in sorted(ranges, key=lambda each: each[0] - each[1]):
        if taken.isdisjoint(covered := range(each[0], each[1])):
            taken.update(covered)
            kept.append(each)
    return sorted(kept)


class Overlaps:
    """The spans that share a character with another, found without going through them all."""

    def __init__(self, spans: Iterable[tuple[int, int]]) -> None:
        self._holders: dict[int, list[int]] = {}
        for position, (start, end) in enumerate(spans):
            for offset in range(start, end):
                self._holders.setdefault(offset, []).append(position)

    def positions(self, start: int, end: int) -> list[int]:
        return sorted({position for offset in range(start, end) for position in self._holders.get(offset, ())})
