"""A delta of notes each night, onto the results of the nights before."""

import errno
import json
import shutil
from pathlib import Path

import openpyxl
import pandas
import pytest

from held_models import held_models  # noqa: F401
from rebotica.batch.task import Task
from rebotica.document import columns_of
from rebotica.formats.writers import excel
from samples import ROOT, contents, read, write

HEADER = "id;nhc;fecha;texto\n"
KEPT = "=1;0042;04/03/2025;Toma enalapril 2,5 mg.\nsin;9;04/03/2025;Bien.\n"
REPLACED = "2;7;05/03/2025;Toma omeprazol y heparina.\n3;7;05/03/2025;Toma digoxina.\n"
DELTA = "2;7;05/03/2025;Toma metamizol.\n3;7;05/03/2025;Mejora.\n4;0042;06/03/2025;Creatinina 1,2 mg/dl.\n"
COLUMNS = ("--patient-column", "nhc", "--date-column", "fecha")
RELEASED = ROOT / "tests/released"


@pytest.fixture
def night(cli):
    def annotate(rows, out, *options, status=0):
        return cli("annotate", write("night.csv", HEADER + rows), out, *COLUMNS, *options, status=status).err

    return annotate


def results(folder):
    return {path: data for path, data in contents(folder).items() if ".rebotica" not in path.parts}


def table(path):
    return pandas.read_csv(path, dtype=str, keep_default_na=False)


@pytest.mark.parametrize("kind", ["csv", "jsonl", "parquet", "xlsx"])
def test_appending_gives_the_table_of_all_the_notes(night, monkeypatch, kind):
    monkeypatch.setattr(excel, "ROWS_A_SHEET", 3)
    options = ("--format", kind, "--facts")
    night(KEPT + DELTA, "whole", *options)
    assert "no earlier results" in night(REPLACED + KEPT, "out", *options, "--append")
    assert "2 notes that it already had were replaced" in night(DELTA, "out", *options, "--append")
    assert results("out") == results("whole")
    assert "3 done before" in night(DELTA, "out", *options, "--append")
    assert results("out") == results("whole")
    assert "5 done before" in night(KEPT + DELTA, "out", *options)


def test_appending_gives_the_resources_of_all_the_notes(night):
    night(KEPT + DELTA, "whole", "--format", "fhir")
    night(KEPT + REPLACED, "out", "--format", "fhir")
    night(DELTA, "out", "--format", "fhir", "--append")
    found, expected = ({p: sorted(data.splitlines()) for p, data in results(f).items()} for f in ("out", "whole"))
    assert found == expected and len(found[Path("Patient.ndjson")]) == 3


def test_omop_ids_stay_and_are_never_given_to_another_row(night):
    def row_ids():
        rows = table("out/note_nlp.csv")
        return dict(zip(rows["lexical_variant"], rows["note_nlp_id"].astype(int), strict=True))

    night(KEPT + REPLACED, "out", "--format", "omop")
    made_up = table("out/note_ids.csv").set_index("document")["note_id"]
    delta = DELTA.replace("metamizol", "omeprazol y heparina.\n03;7;;Toma metamizol") + KEPT.split("\n")[1]
    for _ in range(2):
        night(delta, "out", "--format", "omop", "--append")
        assert row_ids() == {"enalapril": 1, "omeprazol": 2, "heparina": 3, "metamizol": 5, "Creatinina": 6}
    note_ids = table("out/note_ids.csv").set_index("document")["note_id"]
    assert len(set(note_ids)) == len(note_ids) == 6
    assert note_ids[made_up.index].equals(made_up)


def test_an_id_that_gained_a_decimal_point_is_the_same_note(night):
    night(REPLACED, "out", "--format", "omop")
    night("2.0;7;;Toma zinc.\n", "out", "--format", "omop", "--append")
    assert table("out/note_nlp.csv")[["note_id", "lexical_variant"]].to_numpy().tolist() == [
        ["3", "digoxina"],
        ["2", "zinc"],
    ]


@pytest.mark.parametrize("options", [["out.csv"], ["out", "--format", "omop"], ["out", "--format", "fhir"]])
def test_without_append_the_notes_that_went_are_counted(night, options):
    night(KEPT + REPLACED, *options)
    said = night(DELTA, *options)
    assert "the results of 2 earlier notes are gone" in said and "--append" in said
    assert "gone" not in night(DELTA, *options)


def test_an_empty_delta_or_a_failed_note_leaves_the_earlier_rows(night):
    night(REPLACED, "out.csv")
    before = read("out.csv")
    night("", "out.csv", "--append")
    night("2;7;;Toma\0\n", "out.csv", "--append", status=1)
    assert read("out.csv") == before
    night("2;7;;Toma\0\nNULL;7;;Toma hierro.\n5;7;;Toma zinc.\n", "out.csv", "--append", status=1)
    assert list(table("out.csv")["text"]) == ["omeprazol", "heparina", "digoxina", "zinc"]


@pytest.mark.parametrize("renames_left", range(5))
@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
def test_an_append_that_is_stopped_at_any_step_loses_nothing(night, monkeypatch, renames_left, error):
    options, rename, room = ("--format", "omop", "--append"), Path.replace, iter(range(renames_left))
    for out in ("whole", "out"):
        night(KEPT + REPLACED, out, *options)
    night(DELTA, "whole", *options)

    def until_stopped(path, target):
        if next(room, None) is None:
            raise error
        return rename(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", until_stopped)
        night(DELTA, "out", *options, status=1 if isinstance(error, OSError) else 130)
    assert "enalapril" in read("out/note_nlp.csv")
    night(DELTA, "out", *options)
    assert results("out") == results("whole")


def test_an_append_that_is_stopped_among_its_notes_changes_nothing(night, monkeypatch):
    def interrupted(task, model, notes):
        raise KeyboardInterrupt

    night(KEPT, "out", "--format", "csv")
    before = results("out")
    monkeypatch.setattr(Task, "_annotate", interrupted)
    night(DELTA, "out", "--format", "csv", "--append", status=130)
    assert results("out") == before


def test_what_cannot_be_appended_is_refused(cli, night):
    night(KEPT, "out/a.csv")
    night(KEPT, "out/omop", "--format", "omop")
    Path("out/omop/note_ids.csv").unlink()
    before = results("out")
    assert "same --facts" in night(DELTA, "out/a.csv", "--append", "--facts", status=2)
    assert "same --facts" in cli("annotate", "night.csv", "out/a.csv", "--append", status=2).err
    assert "note_ids.csv is missing" in night(DELTA, "out/omop", "--format", "omop", "--append", status=2)
    bare = write("bare.csv", "nhc;fecha;texto\n7;;Toma zinc.\n")
    assert "--id-column" in cli("annotate", bare, "out/a.csv", *COLUMNS, "--append", status=2).err
    assert "standard output" in night(DELTA, "-", "--format", "csv", "--append", status=2)
    assert results("out") == before


def test_mentions_are_not_appended_to_patients_records(cli, night):
    cli("patients", write("notes.csv", HEADER + KEPT), "out", *COLUMNS, "--format", "fhir")
    assert "it holds fhir records" in night(DELTA, "out", "--format", "fhir", "--append", status=2)


def test_an_edited_table_is_appended_to_only_on_request(night):
    night(KEPT, "out.xlsx")
    book = openpyxl.load_workbook("out.xlsx")
    book.active["F2"] = "corregido"
    book.save("out.xlsx")
    assert "--overwrite" in night(DELTA, "out.xlsx", "--append", status=2)
    assert "other options" in night(DELTA, "out.xlsx", "--append", "--overwrite", "--threshold", 1)
    assert openpyxl.load_workbook("out.xlsx").active["F2"].value == "corregido"
    write("out.xlsx", "no es un libro")
    assert "not as rebotica writes it" in night(DELTA, "out.xlsx", "--append", "--overwrite", status=2)


def test_the_results_of_release_2_are_appended_to(night):
    shutil.copytree(RELEASED / "exports-2", ".", dirs_exist_ok=True)
    night(DELTA, "mentions.csv", "--facts", "--append")
    rows = table("mentions.csv")
    assert list(rows) == [*columns_of(True), "nhc", "fecha"]
    assert list(rows["text"]) == ["enalapril", "metamizol", "Creatinina"]
    assert list(rows.loc[0, ["dose", "daily_amount", "nhc"]]) == ["10 mg", "", "0042"]
    night(DELTA, "omop", "--format", "omop", "--append")
    assert list(table("omop/note_nlp.csv")["note_nlp_id"]) == ["1", "3", "4"]
    night(DELTA, "fhir", "--format", "fhir", "--append")
    statements = map(json.loads, read("fhir/MedicationStatement.ndjson").splitlines())
    assert [found["medicationCodeableConcept"]["text"] for found in statements] == ["enalapril", "metamizol"]


def test_a_rerun_onto_a_table_with_fewer_columns_fills_them(cli):
    shutil.copytree(RELEASED / "exports-2", ".", dirs_exist_ok=True)
    said = cli("annotate", "notes.csv", "mentions.csv", "--facts", *COLUMNS).err
    assert "2 written" in said and "gone" not in said
    assert table("mentions.csv")["intake_amount"][0] == "10.0"


@pytest.mark.parametrize("ledger", ["ledger-1", "ledger-2", "ledger-3"])
def test_an_earlier_ledger_knows_its_notes(cli, ledger):
    shutil.copytree(RELEASED / ledger / "finished", ".", dirs_exist_ok=True)
    earlier = list(table("table/mentions.csv")["document"])
    command = (
        "annotate",
        write("new.txt", "Toma heparina."),
        "table/mentions.csv",
        "--model",
        RELEASED / "format-1/model",
    )
    cli(*command, "--append")
    assert list(table("table/mentions.csv")["document"]) == [*earlier, "new"]
    counted = 5 if ledger == "ledger-3" else len(set(earlier))  # before it, a note without rows left no id
    assert f"the results of {counted} earlier notes are gone" in cli(*command).err
