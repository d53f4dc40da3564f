"""The scales on which each test is reported: its specimen, unit, plausible values and LOINC code."""

import csv
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, TypeVar

from rebotica.document import Concept
from rebotica.errors import ReboticaError

T = TypeVar("T")
BLOOD, ARTERIAL = "blood", "arterial"
_PREFIXES = {"k": 1e3, "": 1.0, "d": 1e-1, "m": 1e-3, "u": 1e-6, "n": 1e-9, "p": 1e-12}
_DIMENSIONS = {"g": "mass", "mol": "moles", "eq": "moles", "U": "units", "[iU]": "units", "L": "volume"}
_SIZES = {
    prefix + unit: (dimension, size) for unit, dimension in _DIMENSIONS.items() for prefix, size in _PREFIXES.items()
}
_SIZES |= {"mm3": ("volume", 1e-6), "": ("count", 1.0), "{cells}": ("count", 1.0)}
_SIZES |= {f"10*{power}": ("count", 10.0**power) for power in (3, 6, 9, 12)}


class Scale(NamedTuple):
    """The first of `units` is the usual one, and the others are ways to write it.

    A value as written is multiplied by `factor`: a pressure of `13/8` is in centimetres.
    """

    variant: str
    specimen: str
    units: tuple[str, ...]
    low: float
    high: float
    loinc: str
    factor: float
    unit_must_be_stated: bool

    def admits(self, value: float, unit: str | None) -> bool:
        if unit is None:
            return not self.unit_must_be_stated and self.low <= value <= self.high
        ratio = 1.0 if unit in self.units else _ratio(unit, self.units[0])
        return ratio is not None and self.low <= value * ratio <= self.high


class ScaledValue(NamedTuple):
    """A plausible value. Its unit and its code are None where several scales would do."""

    amount: float
    unit: str | None
    loinc: str | None


class Scales:
    def __init__(self, path: Path) -> None:
        self._of_test: dict[str, list[Scale]] = defaultdict(list)
        self._test_of_code: dict[str, str] = {}
        with path.open(encoding="utf-8", newline="") as file:
            for number, row in enumerate(csv.DictReader(file, delimiter="\t", restval=""), 2):
                try:
                    self._add(row)
                except (KeyError, ValueError) as error:
                    raise ReboticaError(f"{path}, row {number}: damaged. Copy the model folder again.") from error

    def _add(self, row: dict[str, str]) -> None:
        units, factor = tuple(row["units"].split(" | ")), float(row["factor"] or 1)
        low, high, is_stated = float(row["low"]), float(row["high"]), bool(row["unit_must_be_stated"])
        scale = Scale(row["variant"], row["specimen"], units, low, high, row["loinc"], factor, is_stated)
        self._of_test[row["test"]].append(scale)
        for code in filter(None, (*row["snomed"].split(" | "), scale.loinc)):
            self._test_of_code.setdefault(code, row["test"])

    @property
    def loinc_codes(self) -> set[str]:
        return {scale.loinc for scales in self._of_test.values() for scale in scales} - {""}

    def of_test(self, test: str) -> Sequence[Scale]:
        return self._of_test.get(test, ())

    def test_of(self, concept: Concept | None) -> str:
        """The two rows of a blood pressure share a code, and only their names tell them apart."""
        if concept is None:
            return ""
        return concept.display if concept.display in self._of_test else self._test_of_code.get(concept.code, "")


def in_specimens(scales: Sequence[Scale], specimens: Collection[str], variant: str = "") -> list[Scale]:
    """Arterial blood is blood, unless the test has a scale of its own for it."""
    scales = [scale for scale in scales if scale.variant == variant]
    if ARTERIAL in specimens and (arterial := [scale for scale in scales if scale.specimen == ARTERIAL]):
        return arterial
    wanted = {"", *(BLOOD if specimen == ARTERIAL else specimen for specimen in specimens)}
    return [scale for scale in scales if scale.specimen in wanted]


def scaled_value(scales: Sequence[Scale], readings: Sequence[float | None], unit: str | None) -> ScaledValue | None:
    """Of the reading that is plausible on the earliest scale, so `12.350` leucocytes are not 12.35 thousand."""
    value = next((each for scale in scales for each in readings if each is not None and scale.admits(each, unit)), None)
    if value is None:
        return None
    fitting = [scale for scale in scales if scale.admits(value, unit)]
    fitting = [scale for scale in fitting if unit in scale.units] or fitting
    usual = _agreed(scale.units[0] if unit is None or unit in scale.units else unit for scale in fitting)
    return ScaledValue(round(value * fitting[0].factor, 6), usual, _agreed(scale.loinc for scale in fitting) or None)


def _agreed(values: Iterable[T]) -> T | None:
    distinct = set(values)
    return distinct.pop() if len(distinct) == 1 else None


@lru_cache(1024)
def _ratio(unit: str, usual: str) -> float | None:
    """How many of the usual unit one of the other is, if both measure the same: 1 g/L is 100 mg/dL."""
    ours, theirs = ([_SIZES.get(part, (part, 1.0)) for part in each.split("/")] for each in (unit, usual))
    if len(ours) != 2 or [dimension for dimension, _ in ours] != [dimension for dimension, _ in theirs]:
        return None
    return (ours[0][1] / ours[1][1]) / (theirs[0][1] / theirs[1][1])
