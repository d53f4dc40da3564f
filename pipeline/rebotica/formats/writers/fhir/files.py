"""The files of an export, and what every resource in them has: an id, its patient, and where it was read."""

import json
import re
import uuid
from collections.abc import Mapping
from typing import Any

from rebotica.bundled import RELEASE
from rebotica.errors import ReboticaError
from rebotica.formats.scratch import FirstSeen
from rebotica.formats.writers.fhir.elements import HL7, Element, pruned
from rebotica.formats.writers.results import Opener

_TYPES = "MedicationStatement AllergyIntolerance Observation Condition Procedure DeviceUseStatement Patient"
FILES = tuple(f"{kind}.ndjson" for kind in _TYPES.split())
PATIENT_SYSTEM, _NOTE_SYSTEM = "urn:rebotica:patient", "urn:rebotica:note"

_DERIVATION = "http://hl7.org/fhir/StructureDefinition/derivation-reference"
_BY_A_PROGRAM = {"system": f"{HL7}v3-ObservationValue", "code": "AIAST", "display": "Artificial Intelligence asserted"}
_NAMESPACE = uuid.uuid5(uuid.NAMESPACE_URL, "urn:rebotica:mention")
_LOGICAL_ID = re.compile(r"(?!\.+$)[A-Za-z0-9.-]{1,64}")
_URI = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:\S+")


def identifier_system_of(given: str | None, is_fhir: bool) -> str:
    """The system of patients' identifiers: the one that the user gave, or else ours."""
    if given is not None and not is_fhir:
        raise ReboticaError("--identifier-system serves only for FHIR. Add --format fhir.")
    if given is not None and not _URI.fullmatch(given):
        raise ReboticaError(f"--identifier-system {given}: not a URI. Write it as urn:oid:1.2.3 or https://host/path.")
    return given or PATIENT_SYSTEM


class ResourceFiles:
    """Add a patient before the resources that refer to them. However often they are added, they are written once.

    With `own_ids`, all ids are UUIDs that also follow from the system. A server may refuse `Patient/0042`, as HAPI does
    any id of digits alone, or have another patient under it.
    """

    def __init__(self, open_file: Opener, identifier_system: str, own_ids: bool = False) -> None:
        self._open_file, self._system = open_file, identifier_system
        self._scope = [identifier_system] if own_ids else []
        self._patients = FirstSeen()

    def add_patient(self, patient: str) -> None:
        if patient and not self._patients.earlier(patient, "written"):
            about = {"meta": {"security": [_BY_A_PROGRAM]}, "identifier": [self._identifier(patient)]}
            self._write({"resourceType": "Patient", "id": self._patient_id(patient), **about})

    def add(self, resource: Element, patient: str, identity: list[Any], source: Mapping[str, Any], remark: str) -> None:
        """The id follows from the patient and `identity`. `source` is the row whose words the resource rests on."""
        kind = resource["resourceType"]
        common = {
            "resourceType": kind,
            "id": _id_of([*self._scope, patient, *identity]),
            "meta": resource.get("meta", {}) | {"security": [_BY_A_PROGRAM]},
            "extension": [_derivation(source)],
            "patient" if kind == "AllergyIntolerance" else "subject": self._subject(patient, source["document"]),
        }
        note = {"text": f"Extracted from a note by a program, rebotica {RELEASE}. {remark}"}
        self._write(common | {name: part for name, part in resource.items() if name != "meta"} | {"note": [note]})

    def _subject(self, patient: str, note_id: str) -> Element:
        if not patient:
            return {"type": "Patient", "display": f"The unidentified patient of note {note_id}"}
        reference = f"Patient/{self._patient_id(patient)}"
        return {"reference": reference, "type": "Patient", "identifier": self._identifier(patient)}

    def _patient_id(self, patient: str) -> str:
        return patient if _LOGICAL_ID.fullmatch(patient) and not self._scope else _id_of([*self._scope, patient])

    def _identifier(self, patient: str) -> Element:
        return {"system": self._system, "value": patient}

    def _write(self, resource: Element) -> None:
        line = json.dumps(pruned(resource), separators=(",", ":"), ensure_ascii=False)
        self._open_file(f"{resource['resourceType']}.ndjson").write(f"{line}\n".encode())


def _id_of(identity: list[Any]) -> str:
    return str(uuid.uuid5(_NAMESPACE, json.dumps(identity)))


def _derivation(source: Mapping[str, Any]) -> Element:
    note = {"type": "DocumentReference", "identifier": {"system": _NOTE_SYSTEM, "value": source["document"]}}
    parts = [
        {"url": "reference", "valueReference": note},
        {"url": "offset", "valueInteger": source["start"]},
        {"url": "length", "valueInteger": source["end"] - source["start"]},
    ]
    return {"url": _DERIVATION, "extension": parts}
