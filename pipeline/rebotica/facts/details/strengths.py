"""The unit that a drug's strength has when a note leaves it out, from the strengths in which the drug is sold."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path

from pydantic import BaseModel

from rebotica.formats.records import read_record
from rebotica.text.folded import words_of
from rebotica.text.folding import FUNCTION_WORDS, cognate

STRENGTHS_FILE = "strengths.json"
_UNITS = {"g": ("mass", 1e6), "mg": ("mass", 1e3), "ug": ("mass", 1.0), "[iU]": ("units", 1.0)}
_SMALLEST_SHARE, _MOST_UNITS = 1 / 4, 6  # a dose may be a part of the smallest product, or several of the largest


class StoredStrengths(BaseModel):
    """For each ingredient, its strengths by dimension: `mass` in micrograms, and `units`."""

    strengths: dict[str, dict[str, list[float]]]


def ingredient_key(name: str) -> frozenset[str]:
    return frozenset(cognate(word) for word in words_of(name) if word.isalpha() and word not in FUNCTION_WORDS)


class Strengths:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._sold = lru_cache(2048)(self._sold_as)

    def usual_unit(self, ingredients: Sequence[str], number: float, may_be_count: bool) -> str | None:
        """The one unit in which `number` is a plausible dose. What may be a count must be a product's very strength."""
        sold = self._sold(ingredients[0]) if len(ingredients) == 1 else {}
        sizes = {unit: (number * size, sold[kind]) for unit, (kind, size) in _UNITS.items() if kind in sold}
        exact = [unit for unit, (size, strengths) in sizes.items() if round(size, 3) in strengths]
        near = [
            unit
            for unit, (size, strengths) in sizes.items()
            if min(strengths) * _SMALLEST_SHARE <= size <= max(strengths) * _MOST_UNITS and not may_be_count
        ]
        return next((units[0] for units in (exact, near) if len(units) == 1), None) if len(exact) < 2 else None

    @cached_property
    def _stored(self) -> dict[str, dict[str, list[float]]]:
        return read_record(self._path, StoredStrengths).strengths

    def _sold_as(self, ingredient: str) -> dict[str, set[float]]:
        """The register names an ingredient with its salt, so its words need only include ours."""
        key = ingredient_key(ingredient)
        longest = max(key, key=len, default="")
        sold: dict[str, set[float]] = defaultdict(set)
        for name in [name for name in self._stored if longest in name] if key else ():
            for kind, sizes in self._stored[name].items() if key.issubset(name.split()) else ():
                sold[kind].update(sizes)
        return dict(sold)
