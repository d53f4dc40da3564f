"""FHIR's data types, from the cells of a row."""

import re
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from rebotica.document import LOINC, NO_CONCEPT, SNOMED_CT
from rebotica.text.quantities import cells

Element = dict[str, Any]
Cells = Mapping[str, Any]
HL7 = "http://terminology.hl7.org/CodeSystem/"
_UCUM, _ATC = "http://unitsofmeasure.org", "http://www.whocc.no/atc"
# The diagnoses of CIE-10-ES are those of ICD-10-CM, with the same codes.
_CIE10 = "http://hl7.org/fhir/sid/icd-10-cm"
_PER_TIME = ("/s", "/min", "/h", "/d", "/wk", "/mo", "/(24.h)")
_LONGEST_PERIOD = 366
_CONTROL = re.compile(r"[\x00-\x1f]")


def concept(row: Cells) -> Element:
    """All codings of a concept must mean the same, so ATC is given only where there is one code."""
    codings = [{"system": LOINC, "code": row["loinc"]}] if row.get("loinc") else []
    if row["code"] and NO_CONCEPT not in row["code"]:
        # A LOINC code's display must be LOINC's own, and ours is Spanish.
        is_loinc = row["system"] == LOINC
        if not (is_loinc and codings):
            codings.append(
                {"system": row["system"], "code": row["code"], "display": None if is_loinc else row["display"]}
            )
    elif row.get("broader_code"):
        codings.append({"system": SNOMED_CT, "code": row["broader_code"], "display": row["broader_display"]})
    if row.get("atc") and "+" not in row["atc"] and not row.get("value"):
        codings.append({"system": _ATC, "code": row["atc"]})
    codings += [{"system": _CIE10, "code": code} for code in (row.get("cie10") or "").split("+") if code]
    return {"coding": codings, "text": row["text"]}


def coded(system: str, code: str | None) -> Element | None:
    return {"coding": [{"system": HL7 + system, "code": code}]} if code else None


def worded(cell: str | None) -> list[Element]:
    """A concept for each of the reasons or effects in a cell."""
    return [{"text": words} for words in (cell or "").split("; ")]


def quantity(amount: float | None, unit: str | None) -> Element | None:
    if amount is None:
        return None
    return {"value": _number(amount), "unit": unit, "system": _UCUM if unit else None, "code": unit}


def dosage(row: Cells) -> Element:
    words = [row.get(detail) for detail in ("dose", "route", "frequency", "duration")]
    length = cells.length_of(row.get("duration"))
    bounds = {"boundsDuration": quantity(length.count, length.unit)} if length else {}
    return {
        "text": " ".join(filter(None, words)),
        "timing": {"repeat": bounds | _repeat(row["frequency"]), "code": {"text": row["frequency"]}},
        "asNeededBoolean": True if row.get("as_needed") or row.get("qualifier") == "as_needed" else None,
        "route": {"text": row["route"]},
        "doseAndRate": [_dose_or_rate(row)],
    }


def _dose_or_rate(row: Cells) -> Element:
    """A dose is what is taken at one time. Where the intakes differ, only the day's amount can be given."""
    unit = row["amount_unit"] or ""
    per_intake = unit.removesuffix("/d")
    if per_intake.endswith(_PER_TIME):
        return {"rateQuantity": quantity(row["amount"], unit)}
    if row["intake_amount"] is not None:
        return {"doseQuantity": quantity(row["intake_amount"], per_intake or None)}
    return {"rateQuantity": quantity(row["daily_amount"], f"{per_intake}/d") if unit else None}


def _repeat(frequency: str | None) -> Element:
    """In the note's own unit of time, so that a month stays a month. FHIR counts whole doses."""
    schedule = cells.schedule_of(frequency)
    if not schedule or not schedule.times:
        return {"count": 1} if schedule and schedule.once else {}
    times = Fraction(schedule.times).limit_denominator(_LONGEST_PERIOD)
    period, longest = (
        length and _number(length * times.denominator) for length in (schedule.period, schedule.period_max)
    )
    return {"frequency": times.numerator, "period": period, "periodMax": longest, "periodUnit": schedule.unit}


def _number(value: float) -> float:
    return int(value) if float(value).is_integer() else value


def pruned(element: Any) -> Any:
    """FHIR has no null, no empty string, list or object, and no control characters."""
    if isinstance(element, dict):
        members = ((name, pruned(value)) for name, value in element.items() if value is not None)
        return {name: value for name, value in members if value is not None} or None
    if isinstance(element, list):
        return [value for value in map(pruned, element) if value is not None] or None
    if isinstance(element, str):
        return " ".join(_CONTROL.sub(" ", element).split()) or None
    return element
