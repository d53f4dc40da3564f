"""Which drug a row names, and which drugs and classes take in which."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from rebotica.facts.patient_part import DrugClasses
from rebotica.text.folding import CACHED_WORDS, fold

_SUBSTANCE_CODE = 7  # the length of one substance's ATC code. A shorter one is a group's


@dataclass(frozen=True)
class Drug:
    """A medicine, a class (which has no ingredients), or a name that no list has (which has no ATC code either)."""

    name: str
    ingredients: frozenset[str] = frozenset()
    atc: tuple[str, ...] = ()
    codes: tuple[str, ...] = field(default=(), compare=False)  # also those of each ingredient of a combination
    classes: frozenset[str] = field(default=frozenset(), compare=False)
    usual_days: int | None = field(default=None, compare=False)  # of a drug that is taken for a short time

    @property
    def key(self) -> str:
        return "+".join(sorted(self.ingredients)) or "+".join(self.atc) or fold(self.name)

    @property
    def is_class(self) -> bool:
        return bool(self.atc) and not self.ingredients

    def is_same(self, other: "Drug") -> bool:
        """Two salts or esters of one substance share its ATC code."""
        is_single = len(self.ingredients) == len(other.ingredients) == 1
        has_same_code = is_single and self.atc == other.atc and [len(code) for code in self.atc] == [_SUBSTANCE_CODE]
        return self.key == other.key or (has_same_code and bool(_stems(self) & _stems(other)))

    def includes(self, other: "Drug") -> bool:
        """Whether this is a class of the other, or a broader name for it: insulina, for insulina glargina."""
        groups = tuple(code for code in self.atc if len(code) < _SUBSTANCE_CODE or self.is_class)
        if any(code.startswith(groups) and (self.is_class or code not in groups) for code in other.codes):
            return len(self.ingredients) < 2
        names = [f" {name} " for name in other.ingredients]
        return len(self.ingredients) == 1 and any(f" {self.key} " in name for name in names if name.strip() != self.key)

    def is_part_of(self, other: "Drug") -> bool:
        return bool(self.ingredients) and self.ingredients < other.ingredients


def _stems(drug: Drug) -> set[str]:
    return {word[:6] for word in drug.key.split()}


class DrugIdentifier:
    def __init__(self, classes: DrugClasses, atc_of_ingredient: Callable[[str], Iterable[str]]) -> None:
        self._classes, self._atc_of_ingredient = classes, atc_of_ingredient
        self._drug = lru_cache(CACHED_WORDS)(self._identify)

    def __call__(self, row: Mapping[str, Any]) -> Drug:
        name = row["ingredients"] or (row["atc"] and row["display"]) or " ".join(row["text"].lower().split())
        return self._drug(name, row["ingredients"] or "", row["atc"] or "")

    def group(self, atc: str) -> Drug:
        return self._drug(atc, "", atc)

    def _identify(self, name: str, ingredients: str, atc: str) -> Drug:
        names, own = ingredients.split("+") if ingredients else [], tuple(atc.split("+") if atc else ())
        of_parts = [code for part in names for code in self._atc_of_ingredient(part)] if len(names) > 1 else []
        codes = (*own, *of_parts)
        classes = {name for name, groups in self._classes.exclusive.items() if _is_in(codes, groups)}
        return Drug(name, frozenset(map(fold, names)), own, codes, frozenset(classes), self._usual_days(own))

    def _usual_days(self, codes: tuple[str, ...]) -> int | None:
        days = self._classes.usual_days
        groups = (code[:length] for code in codes[:1] for length in range(len(code), 0, -1))
        return next((days[group] for group in groups if group in days), None)


def _is_in(codes: Iterable[str], groups: Iterable[str]) -> bool:
    beginnings = tuple(groups)
    return any(code.startswith(beginnings) for code in codes)
