"""Mentions as FHIR R4 resources, a file of NDJSON for each type."""

import json
import logging
import re
import uuid
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from typing import Any

from rebotica.bundled import RELEASE
from rebotica.document import NO_CONCEPT
from rebotica.formats.writers.results import NoteResult, Opener, Row

log = logging.getLogger("rebotica")
Element = dict[str, Any]
_TYPE_OF_ROLE = {"medication": "MedicationStatement", "allergen": "AllergyIntolerance", "test": "Observation"}
_TYPE_OF_LAYER = {"diseases": "Condition", "symptoms": "Condition", "procedures": "Procedure"}
FILES = tuple(f"{kind}.ndjson" for kind in dict.fromkeys([*_TYPE_OF_ROLE.values(), *_TYPE_OF_LAYER.values()]))

_HL7 = "http://terminology.hl7.org/CodeSystem/"
_UCUM, _ATC = "http://unitsofmeasure.org", "http://www.whocc.no/atc"
_DERIVATION = "http://hl7.org/fhir/StructureDefinition/derivation-reference"
_BY_A_PROGRAM = {"system": f"{_HL7}v3-ObservationValue", "code": "AIAST", "display": "Artificial Intelligence asserted"}
_NAMESPACE = uuid.uuid5(uuid.NAMESPACE_URL, "urn:rebotica:mention")
_LOGICAL_ID = re.compile(r"(?!\.+$)[A-Za-z0-9.-]{1,64}")
_COMPARATORS = {"<=": "<=", ">=": ">=", "≤": "<=", "≥": ">=", "<": "<", ">": ">"}
_COMPARATORS |= {"menor": "<", "menos": "<", "inferior": "<", "mayor": ">", "más": ">", "superior": ">"}
_PLAIN_NUMBER = re.compile(r"\s*[-+−]?\s*\d[\d.,'’ ]*")
_PER_TIME = ("/s", "/min", "/h", "/d", "/wk", "/mo", "/(24.h)")
_LONGEST_PERIOD = 366

# What each of our statuses is in FHIR. A status that a table lacks, or none, takes its None entry.
_MEDICATION = {"present": "active", "negated": "not-taken", "past": "completed", None: "unknown"}
_OBSERVATION = {"present": "final", "past": "final", "negated": "cancelled", "possible": "registered", None: "unknown"}
_PROCEDURE = {"present": "completed", "past": "completed", "negated": "not-done", None: "unknown"}
# Clinical status and verification. R4 gives every allergy a clinical status, even an unconfirmed one.
_ALLERGY = {
    "present": ("active", None),
    "past": ("resolved", None),
    "negated": ("inactive", "refuted"),
    None: ("active", "unconfirmed"),
}
_CONDITION = {
    "present": ("active", None),
    "past": ("resolved", None),
    "negated": (None, "refuted"),
    None: (None, "unconfirmed"),
}


def write_fhir(notes: Iterable[NoteResult], open_file: Opener, layer_of_label: Mapping[str, str]) -> None:
    left_out: Counter[str] = Counter()
    for note in notes:
        for row in {(row["start"], row["end"], row["type"]): row for row in note.rows}.values():
            kind = _TYPE_OF_LAYER.get(layer_of_label.get(row["type"], "")) or _TYPE_OF_ROLE.get(row["role"])
            if row["status"] == "other_person":
                left_out["of other people"] += 1
            elif not kind:
                left_out["that are no medication, allergen or test"] += 1
            else:
                line = json.dumps(_resource(kind, note, row), separators=(",", ":"), ensure_ascii=False)
                open_file(f"{kind}.ndjson").write(f"{line}\n".encode())
    for reason, number in sorted(left_out.items()):
        log.info("Mentions %s have no FHIR resource: %d", reason, number)


def _resource(kind: str, note: NoteResult, row: Row) -> Element:
    identity = json.dumps([note.patient, note.id, row["start"], row["end"], row["type"], row["text"]])
    source = [
        {"url": "reference", "valueReference": {"type": "DocumentReference", "identifier": {"value": note.id}}},
        {"url": "offset", "valueInteger": row["start"]},
        {"url": "length", "valueInteger": row["end"] - row["start"]},
    ]
    common = {
        "resourceType": kind,
        "id": str(uuid.uuid5(_NAMESPACE, identity)),
        "meta": {"security": [_BY_A_PROGRAM]},
        "extension": [{"url": _DERIVATION, "extension": source}],
    }
    remark = f"Extracted from a note by a program, rebotica {RELEASE}. Status in the note: {row['status'] or 'unsure'}."
    return _pruned(common | _BUILDERS[kind](note, row) | {"note": [{"text": remark}]})


def _medication_statement(note: NoteResult, row: Row) -> Element:
    words = [row[detail] for detail in ("dose", "route", "frequency", "duration") if row[detail]]
    is_rate = (row["amount_unit"] or "").endswith(_PER_TIME)
    amount = None if _comparator(row["dose"]) else _quantity(row)
    dosage = {
        "text": " ".join(words),
        "timing": {"repeat": _repeat(row["per_day"]), "code": {"text": row["frequency"]}},
        "route": {"text": row["route"]},
        "doseAndRate": [{"rateQuantity" if is_rate else "doseQuantity": amount}],
    }
    return {
        "status": _by_status(_MEDICATION, row),
        "medicationCodeableConcept": _concept(row, with_atc=True),
        "subject": _subject(note),
        "dateAsserted": note.date,
        "dosage": [dosage],
    }


def _allergy(note: NoteResult, row: Row) -> Element:
    clinical, verification = _by_status(_ALLERGY, row)
    return {
        "clinicalStatus": _coded("allergyintolerance-clinical", clinical),
        "verificationStatus": _coded("allergyintolerance-verification", verification),
        "code": _concept(row, with_atc=True),
        "patient": _subject(note),
        "recordedDate": note.date,
    }


def _observation(note: NoteResult, row: Row) -> Element:
    status = _by_status(_OBSERVATION, row)
    return {
        "status": status,
        "code": _concept(row),
        "subject": _subject(note),
        "effectiveDateTime": note.date if row["status"] == "present" else None,
    } | (_result(row) if status == "final" else {})


def _result(row: Row) -> Element:
    """A quantity only where it says what the words say: a number, with or without a bound."""
    if not row["value"]:
        return {"dataAbsentReason": _coded("data-absent-reason", "unknown")}
    comparator, quantity = _comparator(row["value"]), _quantity(row)
    if quantity and (comparator or _PLAIN_NUMBER.match(row["value"])):
        return {"valueQuantity": quantity | {"comparator": comparator, "unit": row["unit"] or row["amount_unit"]}}
    return {"valueString": " ".join(filter(None, (row["value"], row["unit"])))}


def _condition(note: NoteResult, row: Row) -> Element:
    clinical, verification = _by_status(_CONDITION, row)
    return {
        "clinicalStatus": _coded("condition-clinical", clinical),
        "verificationStatus": _coded("condition-ver-status", verification),
        "code": _concept(row),
        "subject": _subject(note),
        "recordedDate": note.date,
    }


def _procedure(note: NoteResult, row: Row) -> Element:
    """It has no date: a note tells of procedures of any year."""
    return {"status": _by_status(_PROCEDURE, row), "code": _concept(row), "subject": _subject(note)}


_BUILDERS: dict[str, Callable[[NoteResult, Row], Element]] = {
    "MedicationStatement": _medication_statement,
    "AllergyIntolerance": _allergy,
    "Observation": _observation,
    "Condition": _condition,
    "Procedure": _procedure,
}


def _by_status(table: Mapping[str | None, Any], row: Row) -> Any:
    return table.get(row["status"], table[None])


def _subject(note: NoteResult) -> Element:
    if not note.patient:
        return {"type": "Patient", "display": f"The unidentified patient of note {note.id}"}
    reference = f"Patient/{note.patient}" if _LOGICAL_ID.fullmatch(note.patient) else None
    return {"reference": reference, "type": "Patient", "identifier": {"value": note.patient}}


def _concept(row: Row, with_atc: bool = False) -> Element:
    """All codings of a concept must mean the same, so ATC is given only where there is one code."""
    codings = []
    if row["code"] and NO_CONCEPT not in row["code"]:
        codings.append({"system": row["system"], "code": row["code"], "display": row["display"]})
    if with_atc and row["atc"] and "+" not in row["atc"]:
        codings.append({"system": _ATC, "code": row["atc"]})
    return {"coding": codings, "text": row["text"]}


def _coded(system: str, code: str | None) -> Element | None:
    return {"coding": [{"system": _HL7 + system, "code": code}]} if code else None


def _quantity(row: Row) -> Element | None:
    if (amount := row["amount"]) is None:
        return None
    unit = row["amount_unit"]
    value = int(amount) if float(amount).is_integer() else amount
    return {"value": value, "unit": unit, "system": _UCUM if unit else None, "code": unit}


def _comparator(words: str | None) -> str | None:
    start = (words or "").lstrip().lower()
    sign = next((sign for opening, sign in _COMPARATORS.items() if start.startswith(opening)), None)
    return f"{sign[0]}=" if sign and "igual" in start else sign


def _repeat(per_day: float | None) -> Element | None:
    """Whole doses in whole days: 0.5 a day is one in two days."""
    if not per_day:
        return None
    # It may have been rounded, as 0.14 is, so the simplest fraction near it is taken.
    simplest_first = (Fraction(per_day).limit_denominator(days) for days in range(1, _LONGEST_PERIOD))
    rate = next((near for near in simplest_first if abs(near - per_day) < 0.025 * min(per_day, 0.2)), None)
    return {"frequency": rate.numerator, "period": rate.denominator, "periodUnit": "d"} if rate else None


def _pruned(element: Any) -> Any:
    """FHIR has no null, no empty string, list or object, and no control characters."""
    if isinstance(element, dict):
        members = ((name, _pruned(value)) for name, value in element.items())
        return {name: value for name, value in members if value is not None} or None
    if isinstance(element, list):
        return [value for value in map(_pruned, element) if value is not None] or None
    if isinstance(element, str):
        return " ".join(re.sub(r"[\x00-\x1f]", " ", element).split()) or None
    return element
