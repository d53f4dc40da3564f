"""Results as Observations. Vital signs follow R4's profiles."""

from collections.abc import Sequence
from typing import NamedTuple

from rebotica.document import LOINC
from rebotica.formats.writers.fhir.elements import Cells, Element, coded, concept, quantity
from rebotica.text.quantities import cells

_PROFILES = "http://hl7.org/fhir/StructureDefinition/"
_PRESSURE = "85354-9"
_PRESSURE_PARTS = ("8480-6", "8462-4")
_DAY = len("2025-01-31")


class _VitalSign(NamedTuple):
    profile: str
    units: tuple[str, ...]
    code: str = ""  # the one that the profile requires, where the row's is more specific


_VITAL_SIGNS = {
    "9279-1": _VitalSign("resprate", ("/min",)),
    "8867-4": _VitalSign("heartrate", ("/min",)),
    "2708-6": _VitalSign("oxygensat", ("%",)),
    "59408-5": _VitalSign("oxygensat", ("%",), "2708-6"),
    "8310-5": _VitalSign("bodytemp", ("Cel", "[degF]")),
    "8302-2": _VitalSign("bodyheight", ("cm",)),
    "9843-4": _VitalSign("headcircum", ("cm",)),
    "29463-7": _VitalSign("bodyweight", ("kg", "g", "[lb_av]")),
    "39156-5": _VitalSign("bmi", ("kg/m2",)),
    **dict.fromkeys(_PRESSURE_PARTS, _VitalSign("bp", ("mm[Hg]",))),
}
# The profiles take no metres and no centimetres of mercury.
_TO_PROFILE_UNIT = {"m": ("cm", 100), "cm[Hg]": ("mm[Hg]", 10)}


def by_observation(rows: Sequence[Cells]) -> list[list[Cells]]:
    """Each row is an observation, but a systolic pressure and the diastolic that follows it are one."""
    groups: list[list[Cells]] = []
    for row in rows:
        before = groups[-1] if groups else []
        is_pair = tuple(each["loinc"] for each in [*before, row]) == _PRESSURE_PARTS
        if is_pair and before[0]["document"] == row["document"]:
            before.append(row)
        else:
            groups.append([row])
    return groups


def observation(rows: Sequence[Cells], status: str, effective: str | None, has_patient: bool) -> Element:
    row = rows[0]
    resource = assertion(row, status, effective)
    sign = _VITAL_SIGNS.get(row["loinc"])
    if status != "final" or not sign:
        return resource | (_value(row) if status == "final" else {})
    values = {each["loinc"]: _value(each) for each in rows}
    if sign.profile == "bp":
        absent = {"dataAbsentReason": coded("data-absent-reason", "unknown")}
        parts = [{"code": _loinc(code), **values.get(code, absent)} for code in _PRESSURE_PARTS]
        resource |= {"code": _loinc(_PRESSURE) | {"text": row["text"]}, "component": parts}
    else:
        resource["code"]["coding"] += _loinc(sign.code)["coding"] if sign.code else []
        resource |= values[row["loinc"]]
    # A profile also requires the patient, the day and one of its own units.
    has_units = all(value.get("valueQuantity", {}).get("code") in sign.units for value in values.values())
    conforms = has_patient and len(effective or "") == _DAY and has_units
    profiles = [_PROFILES + "vitalsigns", _PROFILES + sign.profile] if conforms else None
    return resource | {"meta": {"profile": profiles}, "category": [coded("observation-category", "vital-signs")]}


def assertion(row: Cells, status: str, effective: str | None) -> Element:
    """What was observed and has no value, such as `afebril`."""
    return {"resourceType": "Observation", "status": status, "code": concept(row), "effectiveDateTime": effective}


def _loinc(code: str) -> Element:
    return {"coding": [{"system": LOINC, "code": code}]}


def _value(row: Cells) -> Element:
    """A quantity only where it says what the words say: a number, with or without a bound."""
    if not row["value"]:
        return {"dataAbsentReason": coded("data-absent-reason", "unknown")}
    comparator, amount = cells.bound_of(row["value"]) or (None, row["amount"])
    if amount is None:
        return {"valueString": " ".join(filter(None, (row["value"], row["unit"])))}
    unit = row["amount_unit"] or (cells.level_unit_of(row["unit"]) if comparator else None)
    words = row["unit"] or unit
    if row["loinc"] in _VITAL_SIGNS and unit in _TO_PROFILE_UNIT:
        unit, factor = _TO_PROFILE_UNIT[unit]
        amount, words = round(amount * factor, 6), unit
    return {"valueQuantity": (quantity(amount, unit) or {}) | {"comparator": comparator, "unit": words}}
