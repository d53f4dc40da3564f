"""The FHIR export of mentions, against the standard's schema."""

import io
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import pytest

from fhir_checks import checked, codes_of, exported, state_of
from held_models import held_models  # noqa: F401
from rebotica import Concept, Document, Mention, bundled
from rebotica.document import LOINC, SNOMED_CT, STATUSES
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


def dosage_of(found):
    return found["MedicationStatement"][0]["dosage"]


@pytest.mark.parametrize(
    ("text", "amount", "repeat"),
    [
        ("Torasemida 10 mg 2-0-0", ("doseQuantity", 20, "mg"), (1, 1, "d")),
        ("Metformina 1500 mg al día en 3 tomas", ("doseQuantity", 500, "mg"), (3, 1, "d")),
        ("Furosemida 40 mg 2-1-0", ("rateQuantity", 120, "mg/d"), (2, 1, "d")),
        ("Denosumab 60 mg cada 6 meses", ("doseQuantity", 60, "mg"), (1, 6, "mo")),
        ("Fentanilo 25 mcg/h cada 72 h", ("rateQuantity", 25, "ug/h"), (1, 72, "h")),
    ],
)
def test_a_dose_is_what_is_taken_at_one_time(from_text, text, amount, repeat):
    (dosage,) = dosage_of(from_text(text))
    ((kind, quantity),) = dosage["doseAndRate"][0].items()
    assert (kind, quantity["value"], quantity["code"]) == amount
    assert tuple(dosage["timing"]["repeat"][name] for name in ("frequency", "period", "periodUnit")) == repeat


def test_a_taper_has_a_dosage_for_each_step(from_text):
    steps = dosage_of(from_text("Prednisona 30 mg al día durante 5 días y luego 10 mg al día durante 2 meses."))
    assert [(step["sequence"], step["doseAndRate"][0]["doseQuantity"]["value"]) for step in steps] == [(1, 30), (2, 10)]
    assert [step["timing"]["repeat"]["boundsDuration"]["code"] for step in steps] == ["d", "mo"]


def test_reasons_effects_and_use_as_needed(from_text):
    found = from_text("Ondansetrón 4 mg si náuseas. Se suspende enalapril por tos. Alergia a penicilina (anafilaxia).")
    rescue, stopped = found["MedicationStatement"]
    assert (rescue["reasonCode"], rescue["dosage"][0]["asNeededBoolean"]) == ([{"text": "náuseas"}], True)
    assert (stopped["status"], stopped["statusReason"]) == ("stopped", [{"text": "tos"}])
    assert found["AllergyIntolerance"][0]["reaction"] == [{"manifestation": [{"text": "anafilaxia"}]}]


def test_a_result_has_its_loinc_its_bound_and_its_own_time(from_text):
    found = from_text("Creatinina 1,8 mg/dl al ingreso y 1,2 mg/dl al alta. PSA <0,01 ng/ml en 2019. ANA negativos.")
    earlier, now, bounded, worded = found["Observation"]
    assert (LOINC, "2160-0") in codes_of(now["code"]) and now["valueQuantity"]["value"] == 1.2
    assert [each.get("effectiveDateTime") for each in (earlier, now, bounded)] == [None, "2025-03-04", "2019"]
    assert [bounded["valueQuantity"][name] for name in ("comparator", "value", "code")] == ["<", 0.01, "ng/mL"]
    assert worded["valueString"] == "negativos"


def test_vital_signs_follow_their_profiles(from_text):
    pressure, saturation, height = signs = from_text("TA 13/8, SatO2 94%. Talla 1,61 m.")["Observation"]
    assert [each["meta"]["profile"][1].rpartition("/")[2] for each in signs] == ["bp", "oxygensat", "bodyheight"]
    assert {each["category"][0]["coding"][0]["code"] for each in signs} == {"vital-signs"}
    assert codes_of(pressure["code"]) == {(LOINC, "85354-9")} and "valueQuantity" not in pressure
    parts = [(part["code"]["coding"][0]["code"], part["valueQuantity"]["value"]) for part in pressure["component"]]
    assert parts == [("8480-6", 130), ("8462-4", 80)]
    assert (LOINC, "2708-6") in codes_of(saturation["code"])
    assert (height["valueQuantity"]["value"], height["valueQuantity"]["code"]) == (161, "cm")
    assert "profile" not in from_text("FC 110 lpm al ingreso.")["Observation"][0]["meta"]


def test_a_condition_has_both_codes_and_a_normal_finding_is_none(from_text):
    found = from_text("Paciente con hipertensión arterial. Está afebril.")
    (condition,), (normal,) = found["Condition"], found["Observation"]
    assert codes_of(condition["code"]) == {(SNOMED_CT, "38341003"), ("http://hl7.org/fhir/sid/icd-10-cm", "I10")}
    assert normal["code"]["text"] == "afebril"


def test_a_users_label_is_no_medication(from_text):
    write("lists/DISPOSITIVO.txt", "marcapasos\n")
    found = from_text("Lleva un marcapasos.", "--gazetteer", "lists")
    assert "MedicationStatement" not in found and found["Observation"][0]["code"]["text"] == "marcapasos"
