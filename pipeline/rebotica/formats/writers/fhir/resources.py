"""What is particular to each type of resource. Mentions and records share these, and give each its status."""

from collections.abc import Sequence

from rebotica.formats.writers.fhir.elements import Cells, Element, coded, concept, dosage, worded

_NOT_TAKEN = ("stopped", "on-hold", "not-taken")


def medication_statement(steps: Sequence[Cells], status: str, asserted: str) -> Element:
    """A taper has a dosage for each step."""
    row, is_taper = steps[0], len(steps) > 1
    return {
        "resourceType": "MedicationStatement",
        "status": status,
        "statusReason": worded(row["adverse_effect"]) if status in _NOT_TAKEN else None,
        "medicationCodeableConcept": concept(row),
        "dateAsserted": asserted,
        "reasonCode": worded(row["reason"]),
        "dosage": [{"sequence": number if is_taper else None, **dosage(step)} for number, step in enumerate(steps, 1)],
    }


def allergy_intolerance(row: Cells, states: tuple[str, str | None], reaction: str | None, recorded: str) -> Element:
    """`states` are the clinical status, which R4 requires even of an unconfirmed allergy, and the verification."""
    return {
        "resourceType": "AllergyIntolerance",
        "clinicalStatus": coded("allergyintolerance-clinical", states[0]),
        "verificationStatus": coded("allergyintolerance-verification", states[1]),
        "code": concept(row),
        "recordedDate": recorded,
        "reaction": [{"manifestation": worded(reaction)}],
    }


def condition(row: Cells, states: tuple[str | None, str | None], recorded: str) -> Element:
    return {
        "resourceType": "Condition",
        "clinicalStatus": coded("condition-clinical", states[0]),
        "verificationStatus": coded("condition-ver-status", states[1]),
        "code": concept(row),
        "recordedDate": recorded,
    }


def procedure(row: Cells, status: str, performed: str | None) -> Element:
    return {"resourceType": "Procedure", "status": status, "code": concept(row), "performedDateTime": performed}


def device_use_statement(row: Cells, status: str, recorded: str) -> Element:
    return {
        "resourceType": "DeviceUseStatement",
        "contained": [{"resourceType": "Device", "id": "device", "type": concept(row)}],
        "status": status,
        "recordedOn": recorded,
        "device": {"reference": "#device", "display": row["text"]},
    }
