"""`rebotica patients`: its files, its FHIR, and how it runs."""

import csv
import io
import random
import re
import shutil
from itertools import count
from pathlib import Path
from threading import current_thread

import openpyxl
import pytest

from fhir_checks import codes_of, exported, state_of
from held_models import held_models  # noqa: F401
from rebotica import bundled
from rebotica.batch.patients import ReconcilingTask
from rebotica.batch.task import Task
from rebotica.facts.context.verdicts import Verdict
from rebotica.patients.reconciling import Reconciler
from rebotica.patients.record import TABLES
from samples import ROOT, read, write

EXAMPLE = bundled.EXAMPLES / "pacientes.csv"
COLUMNS = ("--patient-column", "nhc", "--date-column", "fecha")


def table(path):
    return list(csv.DictReader(io.StringIO(read(path).removeprefix("\ufeff"), newline="")))


def files(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}


def export(*notes):
    with Path("notes.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "nhc", "fecha", "texto"), *notes])
    return "notes.csv"


def save(path, rows, delimiter=","):
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)


def states(folder, patient="7"):
    return {row["name"]: row["state"] for row in table(f"{folder}/medications.csv") if row["patient"] == patient}


def test_the_manuals_example_gives_its_table(cli):
    page = read(ROOT / "README.md")
    command = re.search(r"rebotica (patients resources.*)", page)[1].replace("resources/", f"{ROOT}/resources/")
    assert "Patients: 2, 1 with an alert" in cli(*command.split()).err
    lines = re.search(r"\| name \|.*?\n\n", page, re.DOTALL)[0].strip().splitlines()
    columns, _, *shown = [[cell.strip() for cell in line[1:-1].split("|")] for line in lines]
    rows = [row for row in table("records/medications.csv") if row["patient"] == "0042"]
    assert [[row[column] for column in columns] for row in rows] == shown
    assert ("omeprazol", "left_out") in [(row["ingredients"], row["change"]) for row in table("records/changes.csv")]
    assert {name: tuple(table(f"records/{name}.csv")[0]) for name in TABLES} == TABLES


def test_the_order_of_the_table_and_the_way_there_change_nothing(cli):
    cli("patients", EXAMPLE, "sorted", *COLUMNS)
    notes = [tuple(note.values()) for note in table(EXAMPLE)]
    random.Random(1).shuffle(notes)
    cli("patients", export(*notes), "shuffled", *COLUMNS)
    cli("annotate", "notes.csv", "run", "--layers", "all", "--facts", *COLUMNS)
    cli("patients", "run", "from-run")
    assert files("sorted") == files("shuffled") == files("from-run")
    for results in ("facts.csv", "facts.parquet"):
        cli("annotate", "notes.csv", results, "--layers", "all", "--facts", *COLUMNS)
        cli("patients", results, f"{results}-records")
        assert files(f"{results}-records") == files("sorted")
    # Saved again by a Spanish spreadsheet, with no cell edited.
    rows = [{**row, "daily_amount": row["daily_amount"].replace(".", ",")} for row in table("facts.csv")]
    save("facts.csv", rows, delimiter=";")
    assert "edited" not in cli("patients", "facts.csv", "resaved").err
    assert files("resaved") == files("sorted")


def test_a_corrected_status_is_not_outweighed_by_the_notes_words(cli):
    cli("annotate", export((1, 7, "01/02/2025", "Sigue con enalapril.")), "run", "--facts", *COLUMNS)
    (file,) = Path("run").rglob("*.ann")
    write(file, read(file).replace("present", "past"))
    cli("patients", "run", "out")
    assert states("out") == {"enalapril": "stopped"}
    cli("link", "run", "facts.csv", "--facts")
    cli("patients", "facts.csv", "from-table")
    assert states("from-table") == {"enalapril": "stopped"}


def test_a_status_that_was_reviewed_and_left_stands_too(cli, monkeypatch):
    def all_past(reader, target):
        return Verdict("past"), None

    monkeypatch.setattr("rebotica.facts.context.reader._MentionInPassage._status", all_past)
    cli("annotate", export((1, 7, "01/02/2025", "Sigue con enalapril.")), "run", "--facts", *COLUMNS)
    cli("patients", "run", "out")
    assert states("out") == {"enalapril": "current"}
    (file,) = Path("run").rglob("*.ann")
    write(file, read(file) + "#9\tReviewed T1\taccepted\n")
    cli("patients", "run", "out")
    assert states("out") == {"enalapril": "stopped"}


def test_a_users_cue_is_not_outweighed_by_the_notes_words(cli):
    write("cues.csv", "phrase,meaning,direction\ndel cajón rojo,past,backward\n")
    notes = export((1, 7, "01/02/2025", "Sigue con enalapril del cajón rojo."))
    cli("patients", notes, "out", *COLUMNS, "--cues", "cues.csv", "--layers", "substances")
    assert states("out") == {"enalapril": "stopped"}


def test_a_record_follows_the_edits_to_a_table_of_results(cli):
    text = "Sigue con enalapril. Toma omeprazol 20 mg 1-0-0. Toma Adiro. Toma Sintrom. Toma furosemida 40 mg 1-1-1."
    cli("annotate", export((1, 7, "01/02/2025", text)), "facts.csv", "--facts", *COLUMNS)
    enalapril, omeprazol, _, sintrom, furosemida = rows = table("facts.csv")
    enalapril["status"], omeprazol["frequency"], sintrom["ingredients"] = "past", "1-0-1", "warfarina"
    furosemida["frequency"], furosemida["daily_amount"] = "01/01/2001", "0.120"
    save("facts.csv", [row for row in rows[::-1] if row["text"] != "Adiro"])
    said = cli("patients", "facts.csv", "out").err
    assert "3 rows were edited" in said and "1 rows have a date" in said
    found = {row["name"]: (row["state"], row["atc"], row["daily_amount"]) for row in table("out/medications.csv")}
    assert found == {
        "enalapril": ("stopped", "C09AA02", ""),
        "omeprazol": ("current", "A02BC01", "40"),
        "warfarina": ("current", "B01AA03", ""),
        "furosemida": ("current", "C03CA01", "120"),
    }
    for column, cell, cause in (("status", "stoped", "its status must be one of"), ("document", "9", "its note is")):
        save("facts.csv", [enalapril | {column: cell}])
        assert f"row 2: {cause}" in cli("patients", "facts.csv", "out", status=2).err
    assert len(table("out/medications.csv")) == len(found)


@pytest.mark.slow
def test_workers_change_nothing(cli, monkeypatch):
    monkeypatch.setattr("rebotica.batch.run._GROUP_NOTES", 2)
    monkeypatch.setattr("rebotica.batch.patients._GROUP_NOTES", 2)
    for workers in (1, 2):
        cli("patients", EXAMPLE, workers, *COLUMNS, "--workers", workers)
    assert files("1") == files("2")


@pytest.mark.slow
def test_a_cluster_annotates_and_reconciles_to_the_same_bytes(cli, monkeypatch):
    from distributed import LocalCluster

    threads, attempt = set(), ReconcilingTask._attempt
    monkeypatch.setattr(ReconcilingTask, "_attempt", lambda *given: threads.add(current_thread()) or attempt(*given))
    monkeypatch.setattr("rebotica.batch.patients._GROUP_NOTES", 2)
    with LocalCluster(n_workers=2, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None) as dask:
        cli("patients", EXAMPLE, "there", *COLUMNS, "--scheduler", dask.scheduler_address)
    assert threads and current_thread() not in threads
    cli("patients", EXAMPLE, "here", *COLUMNS, "--workers", 1)
    assert files("there") == files("here")


@pytest.mark.parametrize("stopped_in", [Task, ReconcilingTask])
def test_a_stopped_run_leaves_no_half_record_and_goes_on_to_the_same_bytes(cli, monkeypatch, stopped_in):
    cli("patients", EXAMPLE, "whole", *COLUMNS)
    calls, work = count(), stopped_in.__call__

    def stopping(task, items):
        if next(calls):
            raise KeyboardInterrupt
        return work(task, items)

    with monkeypatch.context() as patch:
        patch.setattr(stopped_in, "__call__", stopping)
        patch.setattr("rebotica.batch.run._GROUP_NOTES", 2)
        patch.setattr("rebotica.batch.patients._GROUP_NOTES", 2)
        cli("patients", EXAMPLE, "out", *COLUMNS, "--workers", 1, status=130)
    assert not files("out")
    done = 2 if stopped_in is Task else len(table(EXAMPLE))
    assert f"{done} done before" in cli("patients", EXAMPLE, "out", *COLUMNS).err
    assert files("out") == files("whole")


def test_a_record_that_cannot_be_made_fails_alone(cli):
    notes = ("a", 7, "01/02/2025", "Toma Adiro."), ("b", 8, "01/02/2025", "Toma Sintrom.")
    tables_of = Reconciler.tables_of

    def failing(reconciler, chart, as_of):
        if (chart := list(chart))[0].id == "b":
            raise ValueError("Sintrom")
        return tables_of(reconciler, chart, as_of)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Reconciler, "tables_of", failing)
        said = cli("patients", export(*notes), "out", *COLUMNS, status=1).err
    assert "patient of note b" in said and "Sintrom" not in said
    assert [row["patient"] for row in table("out/medications.csv")] == ["7"]


def test_a_rerun_annotates_only_what_is_new_and_can_go_back_in_time(cli):
    first = (1, 7, "01/02/2025", "Inicio enalapril 5 mg al día.")
    cli("patients", export(first), "out", *COLUMNS)
    later = export((2, 7, "01/03/2025", "Se suspende enalapril."), first, (3, 8, "02/03/2025", "Toma Adiro."))
    assert "2 written, 1 done before" in cli("patients", later, "out", *COLUMNS).err
    assert states("out") == {"enalapril": "stopped"}
    said = cli("patients", later, "out", *COLUMNS, "--as-of", "28/02/2025").err
    assert "3 done before" in said and "2 notes are later" in said and "Patients: 1," in said
    assert states("out") == {"enalapril": "current"}


def test_notes_of_one_day_keep_their_time(cli):
    notes = (1, 7, "01/02/2025 18:00", "Se suspende enalapril."), (2, 7, "01/02/2025 9:30", "Inicio enalapril 5 mg.")
    cli("patients", export(*notes), "out", *COLUMNS)
    assert states("out") == {"enalapril": "stopped"}


def test_a_note_without_a_patient_or_a_date_is_named_and_the_rest_are_done(cli):
    notes = (
        ("a", "NULL", "01/02/2025", "Toma Sintrom."),
        ("b", 7, "", "Toma Adiro."),
        ("c", 7, "1/2/25", "Toma Seguril."),
    )
    said = cli("patients", export(*notes), "out", *COLUMNS, status=1).err
    assert re.search(r"no patient.*: a\n", said) and re.search(r"no date.*: b\n", said) and "Sintrom" not in said
    assert [row["name"] for row in table("out/medications.csv")] == ["furosemida"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["out"], "--patient-column and --date-column"),
        (["out.csv", *COLUMNS], "several tables"),
        (["out.xlsx", *COLUMNS, "--format", "fhir"], "several tables"),
        (["out", *COLUMNS, "--as-of", "ayer"], "not a date"),
        (["out", *COLUMNS, "--identifier-system", "urn:oid:1.2"], "--format fhir"),
    ],
)
def test_wrong_usage_is_refused_before_any_work(cli, arguments, cause):
    assert cause in cli("patients", EXAMPLE, *arguments, status=2).err
    assert not list(Path().iterdir())


def test_a_table_of_results_that_cannot_give_a_record_is_not_taken_for_notes(cli):
    cli("annotate", EXAMPLE, "facts.csv", "--facts")
    assert "not annotated for a record" in cli("patients", "facts.csv", "out", status=2).err
    shutil.copy("facts.csv", "copy.csv")
    assert "a table of results" in cli("patients", "copy.csv", "out", *COLUMNS, status=2).err


def test_a_table_that_was_appended_to_gives_the_record_of_all_its_nights(cli):
    for note in (1, 7, "01/02/2025", "Toma Adiro y enalapril."), (2, 7, "01/03/2025", "Se suspende enalapril."):
        cli("annotate", export(note), "facts.csv", "--facts", "--append", *COLUMNS)
    cli("patients", "facts.csv", "out")
    assert states("out") == {"ácido acetilsalicílico": "current", "enalapril": "stopped"}


def test_a_record_that_a_person_edited_is_kept(cli):
    cli("patients", EXAMPLE, "out", *COLUMNS)
    write("out/medications.csv", "checked")
    assert "someone else" in cli("patients", EXAMPLE, "out", *COLUMNS, status=2).err
    assert read("out/medications.csv") == "checked"


def test_a_workbook_has_the_same_tables_and_no_formula(cli):
    notes = export((1, "=0042", "01/02/2025", "Alergia a penicilina. HTA.\n- Enalapril 2,5 mg 1-0-0"))
    cli("patients", notes, "out.xlsx", *COLUMNS)
    cli("patients", notes, "out", *COLUMNS)
    book = openpyxl.load_workbook("out.xlsx")
    assert {sheet.title: sheet.max_row - 1 for sheet in book} == {
        name: len(table(f"out/{name}.csv")) for name in TABLES
    }
    row = {heading.value: cell for heading, cell in zip(*book["medications"].iter_rows(), strict=True)}
    assert (row["patient"].value, row["patient"].data_type, row["daily_amount"].value) == ("=0042", "s", 2.5)
    assert table("out/medications.csv")[0]["patient"] == "'=0042"


def test_the_reconciled_record_as_fhir(cli):
    cli("patients", EXAMPLE, "out", *COLUMNS, "--format", "fhir", "--as-of", "2025-06-01")
    found = exported("out")
    assert [patient["identifier"][0]["value"] for patient in found["Patient"]] == ["0042", "0107"]
    assert not any(each["id"].isdecimal() for each in found["Patient"])  # which a server may keep for itself
    drugs = {each["medicationCodeableConcept"]["text"]: each for each in found["MedicationStatement"]}
    assert [drugs[name]["status"] for name in ("apixabán", "omeprazol", "naproxeno")] == [
        "active",
        "stopped",
        "completed",
    ]
    assert drugs["enalapril"]["statusReason"] == [{"text": "tos"}]
    assert drugs["apixabán"]["dosage"][0]["doseAndRate"][0]["doseQuantity"]["value"] == 5
    assert found["AllergyIntolerance"][0]["reaction"] == [{"manifestation": [{"text": "urticaria"}]}]
    problems = {code[:3]: state_of(each) for each in found["Condition"] for _, code in codes_of(each["code"])}
    assert (problems["I50"], problems["J18"]) == ("active", "refuted")
    assert sum("component" in each for each in found["Observation"]) == 1


def test_a_later_or_an_edited_note_updates_a_resource_and_adds_no_twin(cli):
    def ids(*notes):
        shutil.rmtree("out", ignore_errors=True)
        cli("patients", export(*notes), "out", *COLUMNS, "--format", "fhir")
        return {kind: [each["id"] for each in resources] for kind, resources in exported("out").items()}

    before = ids(
        (
            1,
            7,
            "01/02/2025",
            "Tiene fibrilación auricular. Alergia a Nolotil. Toma Seguril 40 mg. Creatinina 1,1 mg/dl.",
        )
    )
    edited = (1, 7, "01/02/2025", "Creatinina 1,4 mg/dl. Paciente con FA. Alergia a metamizol. Toma furosemida.")
    assert len(before) == 5
    assert (
        ids(edited, (2, 7, "01/03/2025", "Tiene fibrilación auricular paroxística. Se suspende furosemida.")) == before
    )
