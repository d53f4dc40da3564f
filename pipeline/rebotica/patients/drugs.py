"""Which drug a row names, and which drugs and classes take in which."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache

from rebotica.facts.patient_part import DrugClasses
from rebotica.patients.record import MentionRow
from rebotica.text.folding import CACHED_WORDS
from rebotica.text.phrase_index import phrase_key

_SUBSTANCE_CODE = 7  # the length of one substance's ATC code. A shorter one is a group's


@dataclass(frozen=True, eq=False)
class Drug:
    """A medicine, a class (which has no ingredients), or a name that no list has (which has no ATC code either)."""

    name: str
    ingredients: frozenset[str]
    atc: tuple[str, ...]
    codes: tuple[str, ...]  # also those of each ingredient of a combination
    classes: frozenset[str]  # of which a patient seldom takes two drugs
    usual_days: int | None  # of a drug that is taken for a short time
    is_lifelong: bool
    is_once_daily: bool

    @cached_property
    def key(self) -> str:
        return "+".join(sorted(self.ingredients)) or "+".join(self.atc) or phrase_key(self.name)

    @cached_property
    def is_class(self) -> bool:
        return bool(self.atc) and not self.ingredients

    @property
    def is_brief(self) -> bool:
        return self.usual_days is not None

    @property
    def is_anti_infective(self) -> bool:
        return any(code.startswith("J") for code in self.atc)

    def is_same(self, other: "Drug") -> bool:
        """Two salts or esters of one substance share its ATC code, and the start of a word."""
        if self.key == other.key:
            return True
        return self.atc == other.atc and self._is_one_substance and bool(_stems(self) & _stems(other))

    def includes(self, other: "Drug") -> bool:
        """Whether this is a class of the other, or a broader name for it: insulina, for insulina glargina."""
        if len(self.ingredients) > 1 or self.key == other.key:
            return False
        groups = self._groups
        if groups and any(code.startswith(groups) and (self.is_class or code not in groups) for code in other.codes):
            return True
        return self.key in other.key and any(f" {self.key} " in f" {name} " for name in other.ingredients - {self.key})

    def is_part_of(self, other: "Drug") -> bool:
        return bool(self.ingredients) and self.ingredients < other.ingredients

    @cached_property
    def _groups(self) -> tuple[str, ...]:
        return tuple(code for code in self.atc if len(code) < _SUBSTANCE_CODE or self.is_class)

    @cached_property
    def _is_one_substance(self) -> bool:
        return len(self.ingredients) == 1 and [len(code) for code in self.atc] == [_SUBSTANCE_CODE]


def _stems(drug: Drug) -> set[str]:
    return {word[:6] for word in drug.key.split()}


class DrugIdentifier:
    def __init__(self, classes: DrugClasses, atc_of_ingredient: Callable[[str], Iterable[str]]) -> None:
        self._classes, self._atc_of_ingredient = classes, atc_of_ingredient
        self._drug = lru_cache(CACHED_WORDS)(self._identify)

    def __call__(self, row: MentionRow, group: Drug | None = None) -> Drug:
        """`group` is what the row's words mean if they name no one medicine, as with `el hierro`."""
        if group and not (row["ingredients"] or row["atc"]):
            return self._drug(row["text"].lower(), "", "+".join(group.atc))
        name = row["ingredients"] or (row["atc"] and row["display"]) or " ".join(row["text"].lower().split())
        return self._drug(name, row["ingredients"] or "", row["atc"] or "")

    def group(self, atc: str) -> Drug:
        return self._drug("", "", atc)

    def _identify(self, name: str, ingredients: str, atc: str) -> Drug:
        names, own = ingredients.split("+") if ingredients else [], tuple(atc.split("+") if atc else ())
        of_parts = [code for part in names for code in self._atc_of_ingredient(part)] if len(names) > 1 else []
        codes = (*own, *of_parts)
        classes = {name for name, groups in self._classes.exclusive.items() if _is_in(codes, groups)}
        keys = frozenset(map(phrase_key, names))
        habits = _is_in(own, self._classes.lifelong), _is_in(own, self._classes.once_daily)
        return Drug(name, keys, own, codes, frozenset(classes), self._usual_days(own), *habits)

    def _usual_days(self, codes: tuple[str, ...]) -> int | None:
        days = self._classes.usual_days
        groups = (code[:length] for code in codes[:1] for length in range(len(code), 0, -1))
        return next((days[group] for group in groups if group in days), None)


def _is_in(codes: Iterable[str], groups: Iterable[str]) -> bool:
    beginnings = tuple(groups)
    return any(code.startswith(beginnings) for code in codes)
