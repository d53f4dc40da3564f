"""What earlier releases stored. The files in released/ are never changed."""

import json
import shutil
from pathlib import Path

import pytest

from samples import contents, read, write

RELEASED = Path(__file__).with_name("released")


@pytest.fixture(autouse=True, params=[1])
def stored(request):
    shutil.copytree(RELEASED / f"format-{request.param}", ".", dirs_exist_ok=True)


def results(folder):
    return {path: data for path, data in contents(folder).items() if path.suffix in (".txt", ".ann")}


def test_a_stored_model_gives_what_it_gave(cli):
    cli("annotate", "notes", "again", "--model", "model")
    assert results("again") == results("run")


def test_a_stored_run_is_read_whole(cli):
    scores = json.loads(cli("evaluate", "ner", "run", "run", "--json").out)
    assert scores["correct"] == sum(
        line.startswith("T") for path in Path("run").glob("*.ann") for line in read(path).splitlines()
    )


def test_a_stored_run_is_redone_but_for_its_corrections(cli):
    write("run/known.ann", corrected := "T1\tDRUG 9 17\theparina\n")
    write("notes/new.txt", "El paciente mejora.\n")
    assert "known.ann" in cli("annotate", "notes", "run", "--model", "model", "--threshold", 0.99, status=1).err
    assert (read("run/known.ann"), read("run/new.ann")) == (corrected, "")
