"""Reads an export, and holds each resource to FHIR's own schema and to the rules that the schema cannot state."""

import json
from importlib import import_module
from pathlib import Path

HL7 = "http://terminology.hl7.org/CodeSystem/"
# The required value sets of R4, which fhir.resources does not check.
VALUE_SETS = {
    "MedicationStatement": "active completed entered-in-error intended stopped on-hold unknown not-taken",
    "Observation": "registered preliminary final amended corrected cancelled entered-in-error unknown",
    "Procedure": "preparation in-progress not-done on-hold stopped completed entered-in-error unknown",
    "DeviceUseStatement": "active completed entered-in-error intended stopped on-hold",
    "allergyintolerance-clinical": "active inactive resolved",
    "allergyintolerance-verification": "unconfirmed confirmed refuted entered-in-error",
    "condition-clinical": "active recurrence relapse inactive remission resolved",
    "condition-ver-status": "unconfirmed provisional differential confirmed refuted entered-in-error",
}


def exported(folder):
    return checked(line for path in sorted(Path(folder).glob("*.ndjson")) for line in path.read_bytes().splitlines())


def checked(lines):
    """The resources by their type. Ids are unique, each identifier has a system, and each reference resolves."""
    resources = [_valid(line.decode()) for line in lines]
    addresses = {f"{resource['resourceType']}/{resource['id']}" for resource in resources}
    assert len(addresses) == len(resources)
    by_type = {}
    for resource in resources:
        contained = {f"#{inner['id']}" for inner in resource.get("contained", ())}
        assert set(_values(resource, "reference")) <= addresses | contained
        for given in _values(resource, "identifier"):
            assert all(each["system"] and each["value"] for each in (given if isinstance(given, list) else [given]))
        by_type.setdefault(resource["resourceType"], []).append(resource)
    return by_type


def state_of(resource):
    names = [name for name in ("clinicalStatus", "verificationStatus") if name in resource]
    return resource.get("status") or " ".join(resource[name]["coding"][0]["code"] for name in names)


def codes_of(concept):
    return {(coding["system"], coding["code"]) for coding in concept.get("coding", ())}


def _valid(line):
    resource = json.loads(line)
    kind = resource["resourceType"]
    getattr(import_module(f"fhir.resources.R4B.{kind.lower()}"), kind).model_validate_json(line)
    assert not any(empty in line for empty in (":null", ':""', "[]", "{}"))
    if kind in VALUE_SETS:
        assert resource["status"] in VALUE_SETS[kind].split()
    for name in {"clinicalStatus", "verificationStatus"} & resource.keys():
        (coding,) = resource[name]["coding"]
        assert coding["code"] in VALUE_SETS[coding["system"].removeprefix(HL7)].split()
    return resource


def _values(element, name):
    if isinstance(element, dict) and name in element:
        yield element[name]
    if isinstance(element, dict | list):
        for inner in element.values() if isinstance(element, dict) else element:
            yield from _values(inner, name)
