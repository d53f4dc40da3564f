"""A resource for each row of a patient's record.

Ids follow from the patient and the concept, so a later or an edited note updates a resource and adds no twin.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from rebotica.formats.writers.fhir import resources
from rebotica.formats.writers.fhir.elements import Cells, Element
from rebotica.formats.writers.fhir.files import ResourceFiles
from rebotica.formats.writers.fhir.observations import by_observation, observation
from rebotica.formats.writers.results import Opener
from rebotica.text.phrase_index import phrase_key

_MEDICATION = {"current": "active", "held": "on-hold", "stopped": "stopped", "unclear": "unknown"}
# The clinical status and the verification.
_ALLERGY = {"active": ("active", None), "suspected": ("active", "unconfirmed"), "refuted": ("inactive", "refuted")}
_CONDITION = {
    "active": ("active", None),
    "resolved": ("resolved", None),
    "suspected": (None, "unconfirmed"),
    "ruled_out": (None, "refuted"),
}
_CATEGORY = 3  # the length of a CIE-10 category


class _Built(NamedTuple):
    resource: Element
    concept: str
    row: Cells
    remark: str


def write_fhir_records(
    records: Iterable[tuple[str, Mapping[str, Sequence[Cells]]]], open_file: Opener, identifier_system: str
) -> None:
    """Each record is a patient's id, and their tables."""
    files = ResourceFiles(open_file, identifier_system, own_ids=True)
    for patient, tables in records:
        files.add_patient(patient)
        earlier = Counter[tuple[str, str]]()
        for resource, concept, row, remark in _resources(tables):
            key = resource["resourceType"], concept
            files.add(resource, patient, [*key, earlier[key]], row, remark)
            earlier[key] += 1


def _resources(tables: Mapping[str, Sequence[Cells]]) -> Iterator[_Built]:
    yield from map(_medication, tables["medications"])
    yield from map(_allergy, tables["allergies"])
    # Of two diseases of one category, the one that came first keeps its id.
    yield from map(_problem, sorted(tables["problems"], key=lambda row: (row["first_date"], row["cie10"] or "")))
    yield from _results(tables["results"])


def _medication(row: Cells) -> _Built:
    status = "completed" if row["state"] == "stopped" and row["until"] else None
    resource = resources.medication_statement([_named(row, "name")], status or _MEDICATION[row["state"]], row["date"])
    return _Built(resource, _key(row["name"]), row, _remark(row, f"{row['state']} ({row['why']})"))


def _allergy(row: Cells) -> _Built:
    named = _named(row, "allergen")
    resource = resources.allergy_intolerance(named, _ALLERGY[row["state"]], row["reaction"], row["first_date"])
    return _Built(resource, _key(row["allergen"]), row, _remark(row, row["state"]))


def _problem(row: Cells) -> _Built:
    """A later note may make the code more specific, and seldom changes its category."""
    resource = resources.condition(_named(row, "display"), _CONDITION[row["state"]], row["first_date"])
    concept = (row["cie10"] or "")[:_CATEGORY] or row["code"] or _key(row["display"])
    return _Built(resource, concept, row, _remark(row, row["state"]))


def _results(rows: Sequence[Cells]) -> Iterator[_Built]:
    """A result that a later note quotes with its date is written once."""
    written = set[tuple[Any, ...]]()
    for parts in by_observation(rows):
        row = parts[0]
        concept = f"{row['loinc'] or row['code'] or _key(row['display'])} {row['result_date'] or row['document']}"
        if (result := (concept, *(part["value"] for part in parts))) not in written:
            written.add(result)
            resource = observation(parts, "final", row["result_date"], has_patient=True)
            yield _Built(resource, concept, row, f"Time in the note: {row['when']}." if row["when"] else "")


def _named(row: Cells, column: str) -> Cells:
    """The deciding mention's words may be a class or a heading, so the concept goes by the record's own name."""
    return {**row, "text": row[column]}


def _key(name: str) -> str:
    return "+".join(sorted(map(phrase_key, name.split("+"))))


def _remark(row: Cells, state: str) -> str:
    others = (("Adverse effect", row.get("adverse_effect")), ("Alert", row.get("alert")))
    return f"State in the reconciled record: {state}." + "".join(f" {name}: {cell}." for name, cell in others if cell)
