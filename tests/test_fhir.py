"""The FHIR export of mentions, against the standard's schema."""

import io
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import pytest

from fhir_checks import checked, codes_of, exported, state_of
from held_models import held_models  # noqa: F401
from rebotica import Concept, Document, Mention, bundled
from rebotica.document import STATUSES
from rebotica.formats.writers.fhir import write_fhir
from rebotica.formats.writers.results import NoteResult
from rebotica.manifest import LayerEntry, open_model
from samples import write

COLUMNS = ("--patient-column", "nhc", "--date-column", "fecha")
MANIFEST = open_model(bundled.DEFAULT_MODEL).manifest


def zinc(label="NORMALIZABLES", **facts):
    return Mention(0, 4, label, "zinc", Concept("86739005", display="zinc"), **facts)


def resources_of(*mentions, manifest=MANIFEST, **about):
    placed = [replace(mention, start=5 * place, end=5 * place + 4) for place, mention in enumerate(mentions)]
    rows = Document("7", "zinc " * 40, mentions=tuple(placed), has_facts=True).to_rows()
    files = defaultdict(io.BytesIO)
    write_fhir([NoteResult("7", "zinc " * 40, rows, **about)], files.__getitem__, manifest)
    return checked(line for file in files.values() for line in file.getvalue().splitlines())


@pytest.fixture
def from_text(cli):
    def export(text, *options):
        write("notes.csv", f'id;nhc;fecha;texto\n5;0042;04/03/2025;"{text}"\n')
        cli("annotate", "notes.csv", "out", "--format", "fhir", "--layers", "all", *COLUMNS, *options)
        return exported("out")

    return export


@pytest.mark.parametrize(
    ("about", "kind", "states"),
    [  # for present, negated, possible, past and unsure
        ({"role": "medication"}, "MedicationStatement", "active, not-taken, unknown, completed, unknown"),
        ({"role": "test"}, "Observation", "final, cancelled, registered, final, unknown"),
        (
            {"role": "allergen"},
            "AllergyIntolerance",
            "active, inactive refuted, active unconfirmed, resolved, active unconfirmed",
        ),
        ({"label": "ENFERMEDAD"}, "Condition", "active, refuted, unconfirmed, resolved, unconfirmed"),
        ({"label": "SINTOMA"}, "Condition", "active, refuted, unconfirmed, resolved, unconfirmed"),
        ({"label": "PROCEDIMIENTO"}, "Procedure", "completed, not-done, unknown, completed, unknown"),
        ({"label": "DISPOSITIVO"}, "Observation", "final, final"),
    ],
)
def test_each_status_maps_truthfully_and_a_relatives_fact_not_at_all(about, kind, states):
    found = resources_of(*(zinc(status=status, **about) for status in (*STATUSES, None)), zinc(role="other"))
    assert list(found) == [kind]
    assert ", ".join(map(state_of, found[kind])) == states


def test_a_qualifier_makes_a_drugs_status_exact():
    said = {"stopped": "past", "held": "past", "finished": "past", "planned": "possible", "conditional": "possible"}
    found = resources_of(*(zinc(role="medication", status=status, qualifier=name) for name, status in said.items()))
    assert [*map(state_of, found["MedicationStatement"])] == ["stopped", "on-hold", "completed", "intended", "unknown"]


def test_a_disease_that_is_only_warned_of_is_no_condition():
    assert not resources_of(zinc("ENFERMEDAD", status="possible", qualifier="conditional"))


@pytest.mark.parametrize("kind", ["Condition", "Procedure", "Observation", "DeviceUseStatement"])
def test_a_users_layer_has_the_type_that_its_manifest_gives(kind):
    entry = LayerEntry(labels=["MIO"], recognizer="r", linker="l", fhir_type=kind)
    manifest = MANIFEST.model_copy(update={"layers": {"own": entry}})
    assert list(resources_of(zinc("MIO", status="present"), manifest=manifest)) == [kind]


def test_a_resource_has_its_patient_its_source_and_a_stable_id():
    taken = zinc(role="medication", status="present", atc=("A12CB",))
    found = resources_of(taken, patient="0042", date="2025-03-04")
    (statement,), (patient,) = found["MedicationStatement"], found["Patient"]
    assert patient["identifier"] == [{"system": "urn:rebotica:patient", "value": "0042"}]
    assert (statement["subject"]["reference"], statement["dateAsserted"]) == ("Patient/0042", "2025-03-04")
    assert {code for _, code in codes_of(statement["medicationCodeableConcept"])} == {"86739005", "A12CB"}
    source, offset, length = statement["extension"][0]["extension"]
    assert source["valueReference"]["identifier"]["value"] == "7"
    assert (offset["valueInteger"], length["valueInteger"]) == (0, 4)
    assert statement["meta"]["security"][0]["code"] == "AIAST"
    same, other = (resources_of(taken, patient=name)["MedicationStatement"][0]["id"] for name in ("0042", "9"))
    assert same == statement["id"] != other


def test_any_patients_id_can_be_referred_to():
    taken = zinc(role="medication", status="present")
    subject = resources_of(taken, patient="7/B")["MedicationStatement"][0]["subject"]
    assert subject["identifier"]["value"] == "7/B" and subject["reference"].count("/") == 1
    assert list(resources_of(taken)) == ["MedicationStatement"]


def test_the_user_names_the_system_of_identifiers(cli, from_text):
    (patient,) = from_text("Sin novedad.", "--identifier-system", "urn:oid:1.2.3")["Patient"]
    assert patient["identifier"] == [{"system": "urn:oid:1.2.3", "value": "0042"}]
    command = ("annotate", "notes.csv", "other", "--identifier-system")
    assert "not a URI" in cli(*command, "mi hospital", "--format", "fhir", status=2).err
    assert "--format fhir" in cli(*command, "urn:oid:1.2.3", status=2).err


def test_files_of_an_earlier_run_go_and_a_users_stay(cli, from_text):
    assert "AllergyIntolerance" in from_text("Alérgica a penicilina.")
    assert "AllergyIntolerance" not in from_text("Toma enalapril.")
    write("out/Observation.ndjson", "mine")
    assert "someone else" in cli("annotate", "notes.csv", "out", "--format", "fhir", status=2).err
    assert Path("out/Observation.ndjson").read_text() == "mine"
