"""A resource for each mention."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date
from itertools import groupby
from typing import Any, Protocol

from rebotica.document import Kind
from rebotica.formats.writers.fhir import resources
from rebotica.formats.writers.fhir.elements import Cells, Element
from rebotica.formats.writers.fhir.files import PATIENT_SYSTEM, ResourceFiles
from rebotica.formats.writers.fhir.observations import assertion, by_observation, observation
from rebotica.formats.writers.results import NoteResult, Opener
from rebotica.text.quantities import cells

log = logging.getLogger("rebotica")
_TYPE_OF_ROLE = {"medication": "MedicationStatement", "allergen": "AllergyIntolerance", "test": "Result"}

# What a qualifier, or else a status, is in FHIR. One that a table lacks, or none, takes its None entry.
_MEDICATION = {"present": "active", "negated": "not-taken", "past": "completed", None: "unknown"}
_MEDICATION |= {"stopped": "stopped", "held": "on-hold", "planned": "intended"}
_OBSERVATION = {"present": "final", "past": "final", "negated": "cancelled", "possible": "registered", None: "unknown"}
_ASSERTION = {"present": "final", "past": "final"}
_PROCEDURE = {"present": "completed", "past": "completed", "negated": "not-done", None: "unknown"}
_DEVICE_USE = {"present": "active", "past": "completed", "planned": "intended"}
# The clinical status and the verification.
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


class LabelTypes(Protocol):
    """What a model's manifest says of a label."""

    def kind_of(self, label: str) -> Kind: ...

    def fhir_type_of(self, label: str) -> str: ...


def write_fhir(
    notes: Iterable[NoteResult],
    open_file: Opener,
    types: LabelTypes,
    identifier_system: str = PATIENT_SYSTEM,
    is_normal: Callable[[str], bool] | None = None,
) -> None:
    """`is_normal` tells the words of a finding that says that all is well, such as `afebril`."""
    files, left_out = ResourceFiles(open_file, identifier_system), Counter[str]()
    for note in notes:
        files.add_patient(note.patient)
        results = {row["start"] for row in note.rows if row["role"] == "test"}
        for rows in _by_mention(note.rows):
            row = rows[0]
            kind = _type_of(row, types)
            if kind == "Condition" and is_normal and is_normal(row["text"]):
                # `ANA negativos` is an Observation already, as the result of its test.
                kind = "Repeat" if row["start"] in results else "Observation"
            if reason := _why_left_out(kind, row):
                left_out[reason] += 1
                continue
            for number, resource in enumerate(_BUILDERS[kind](note, rows)):
                identity = [note.id, row["start"], row["end"], row["type"], row["text"], *[number] * bool(number)]
                files.add(resource, note.patient, identity, row, _remark(row))
    for reason, count in sorted(left_out.items()):
        log.info("Mentions %s have no FHIR resource: %d", reason, count)


def _by_mention(rows: Iterable[Cells]) -> Iterator[list[Cells]]:
    """A series has several rows. A mention that a brat file repeats is taken once."""
    mentions: dict[tuple[Any, ...], list[Cells]] = {}
    for key, same in groupby(rows, lambda row: (row["start"], row["end"], row["type"])):
        kept = mentions.setdefault(key, [])
        kept += (row for row in same if not kept or row != kept[0])
    return iter(mentions.values())


def _type_of(row: Cells, types: LabelTypes) -> str:
    if row["role"] in _TYPE_OF_ROLE:
        return _TYPE_OF_ROLE[row["role"]]
    return "" if types.kind_of(row["type"]) == "substance" else types.fhir_type_of(row["type"])


def _why_left_out(kind: str, row: Cells) -> str | None:
    if row["status"] == "other_person":
        return "of other people"
    if kind == "Repeat":
        return "of a normal finding that repeats a result"
    if not kind:
        return "that are no medication, allergen or test"
    if kind == "Condition" and row["qualifier"] in ("conditional", "prevented"):
        return "of a disease that is only warned of or prevented"
    statuses = {"Observation": _ASSERTION, "DeviceUseStatement": _DEVICE_USE}.get(kind)
    return (
        "of what is denied or unsure, in a type that cannot say so" if statuses and not _said(statuses, row) else None
    )


def _remark(row: Cells) -> str:
    status = ", ".join(filter(None, (row["status"] or "unsure", row["qualifier"], row["when"])))
    effect = (
        f" Adverse effect: {row['adverse_effect']}." if row["adverse_effect"] and row["role"] == "medication" else ""
    )
    return f"Status in the note: {status}.{effect}"


def _said(table: Mapping[Any, Any], row: Cells) -> Any:
    return next((table[key] for key in (row["qualifier"], row["status"]) if key and key in table), table.get(None))


def _stated_date(note: NoteResult, row: Cells) -> str | None:
    stated = cells.date_of(row["when"], date.fromisoformat(note.date)) if note.date and row["when"] else None
    return stated.isoformat() if stated else None


def _effective(note: NoteResult, row: Cells) -> str | None:
    """A result of another time does not get the note's date."""
    if row["status"] not in ("present", "past"):
        return None
    is_of_now = row["status"] == "present" and not cells.is_earlier(row["when"])
    return _stated_date(note, row) or (note.date if is_of_now else None)


def _results(note: NoteResult, rows: Sequence[Cells]) -> list[Element]:
    return [
        observation(parts, _said(_OBSERVATION, parts[0]), _effective(note, parts[0]), bool(note.patient))
        for parts in by_observation(rows)
    ]


def _procedure(note: NoteResult, rows: Sequence[Cells]) -> list[Element]:
    """It never gets the note's date: a note tells of procedures of any year."""
    status = _said(_PROCEDURE, rows[0])
    return [resources.procedure(rows[0], status, _stated_date(note, rows[0]) if status == "completed" else None)]


_BUILDERS: dict[str, Callable[[NoteResult, Sequence[Cells]], list[Element]]] = {
    "MedicationStatement": lambda note, rows: [
        resources.medication_statement(rows, _said(_MEDICATION, rows[0]), note.date)
    ],
    "AllergyIntolerance": lambda note, rows: [
        resources.allergy_intolerance(rows[0], _said(_ALLERGY, rows[0]), rows[0]["adverse_effect"], note.date)
    ],
    "Result": _results,
    "Observation": lambda note, rows: [assertion(rows[0], _said(_ASSERTION, rows[0]), _effective(note, rows[0]))],
    "Condition": lambda note, rows: [resources.condition(rows[0], _said(_CONDITION, rows[0]), note.date)],
    "Procedure": _procedure,
    "DeviceUseStatement": lambda note, rows: [
        resources.device_use_statement(rows[0], _said(_DEVICE_USE, rows[0]), note.date)
    ],
}
