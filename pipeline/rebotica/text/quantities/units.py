"""A unit as it is written, and its UCUM code."""

import re
from collections.abc import Sequence
from functools import lru_cache

from rebotica.text.quantities.values import Unit
from rebotica.text.quantities.words import GrammarWords, any_of, entries

_POWER = re.compile(r"[x*]?10[\^e*]?(\d\d?)")
_PACK = re.compile(r"(\d+(?:[.,]\d+)?)ml")
_STANDARD_SURFACE = re.compile(r"1[,']?73m\^?2")
_MILLI_UNITS = ("mU", "m[iU]")

Part = tuple[str | None, str]  # a UCUM code, and the table of units that has it


class Units:
    def __init__(self, words: GrammarWords) -> None:
        self._parts: dict[str, Part] = {
            _squeezed(spelling): (code, kind)
            for kind, table in words.units.items()
            for code, listed in table.items()
            for spelling in entries(listed)
        }
        self._molar = words.molar_units
        # `mg/kg`, `mg por kg`, `mg kg` and `mg.kg-1` are one unit.
        self._line = re.compile(
            rf"[/·]|(?:^|\s+){any_of(entries(words.words['per_body']))}\s+|(?<!\d)\s+(?=kg|m2)|\.(?=[a-z]+\s?-1)"
        )
        self.read = lru_cache(1024)(self._read)

    def _read(self, folded: str, original: str) -> Unit | None:
        """Only letter case tells `mM` from `mm`, and `mUI` from `MUI`."""
        if original in self._molar:
            return Unit(self._molar[original], "level")
        if original == "º":
            return Unit("Cel", "body")
        if whole := self._parts.get(_squeezed(folded)):
            parts = [whole]
        else:
            parts = [self._part(_squeezed(part).removesuffix("-1")) for part in self._line.split(folded)]
        codes, kinds = [code for code, _ in parts], [kind for _, kind in parts]
        if kinds == ["unknown"]:
            return None
        ucum = None if None in codes else "/".join(map(str, codes))
        is_plain_milli = codes[0] in _MILLI_UNITS and "volume" not in kinds and "min" not in codes
        if is_plain_milli and not original.startswith("mU"):
            return Unit(_millions(ucum), "dose")
        return _with_use(ucum, codes, kinds)

    def _part(self, written: str) -> Part:
        if written in self._parts:
            return self._parts[written]
        if not written:  # 350/mm3
            return "", "level"
        if power := _POWER.fullmatch(written):
            return f"10*{power[1]}", "level"
        if pack := _PACK.fullmatch(written):
            return f"({pack[1]}.mL)" if pack[1].isdecimal() else None, "pack"
        return ("{1.73_m2}", "volume") if _STANDARD_SURFACE.fullmatch(written) else (None, "unknown")


def _squeezed(written: str) -> str:
    return "".join(written.split()).replace(".", "")


def _millions(ucum: str | None) -> str | None:
    return ucum and "10*6.[iU]" + "".join(ucum.partition("/")[1:])


def _with_use(ucum: str | None, codes: Sequence[str | None], kinds: Sequence[str]) -> Unit:
    if codes == ["%"] or "pack" in kinds:
        return Unit(ucum, "either")
    if kinds[0] == "form":
        return Unit(ucum, "form")
    if kinds[0] in ("body", "per"):
        return Unit(ucum, "body")
    is_clearance = codes[:2] == ["mL", "min"]
    is_level = kinds[0] == "level" or is_clearance or "volume" in kinds[1:] or "quantity" in kinds[1:]
    return Unit(ucum, "level" if is_level else "dose")
