"""What keeps a run from losing, mixing or leaking results."""

import os
from dataclasses import replace
from pathlib import Path

import pandas
import pytest

from held_models import held_models  # noqa: F401
from rebotica import ReboticaError
from rebotica.batch import ledger
from rebotica.batch.notes import Note
from rebotica.batch.task import Task
from rebotica.options import Options
from samples import ROOT, read, write


def test_a_table_that_is_edited_during_a_run_is_set_aside(cli, monkeypatch):
    cli("annotate", write("a.txt", "Toma zinc."), "out.csv")
    annotate = Task._annotate
    monkeypatch.setattr(Task, "_annotate", lambda *given: write("out.csv", "mine") and annotate(*given))
    cli("annotate", write("a.txt", "Toma hierro."), "out.csv")
    assert read(".rebotica/tables/out.csv/replaced/out.csv.1") == "mine" and "hierro" in read("out.csv")


@pytest.mark.parametrize(("out", "hidden"), [("out", "out/.rebotica"), ("out.csv", ".rebotica/tables/out.csv")])
def test_two_runs_never_write_to_one_place(cli, monkeypatch, out, hidden):
    monkeypatch.setattr(ledger, "_SECONDS_TO_WAIT", 0)
    with ledger.locked(Path(hidden), Path(out)):
        assert "another run is writing" in cli("annotate", write("in/a.txt", "Zinc."), out, status=2).err


def test_a_rounded_patients_id_fails_its_row(cli):
    table = write("a.csv", "id;nhc;texto\n1;4,2E+15;Toma zinc.\n2;7;Toma hierro.\n")
    said = cli("annotate", table, "out.csv", "--patient-column", "nhc", status=1).err
    assert "row 2: a spreadsheet has rounded its patient's id" in said and "zinc" not in read("out.csv")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_in_a_folder_does_not_block_the_run(cli):
    write("in/a.txt", "Toma zinc.")
    os.mkfifo("in/b.txt")
    assert "b.txt: not an ordinary file" in cli("annotate", "in", "out", status=1).err


def test_a_worker_with_another_model_refuses_the_work():
    task, _ = Task(Options(ROOT / "tests/released/format-1/model")).loaded()
    with pytest.raises(ReboticaError, match="A worker has another model"):
        replace(task, fingerprint="another")([Note("a", "a", "a", "Toma zinc.")])


def test_an_omop_snippet_starts_no_formula(cli):
    cli("annotate", write("7.txt", "=Toma zinc."), "out", "--format", "omop")
    assert list(pandas.read_csv("out/note_nlp.csv")["snippet"]) == ["Toma zinc."]


def test_a_files_name_sends_no_command_to_the_terminal(cli):
    assert "\x1b" not in cli("annotate", "a\x1b[2J.txt", "out", status=2).err
