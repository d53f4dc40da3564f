"""What earlier releases stored. The files in released/ are never changed."""

import json
import shutil
from pathlib import Path

import pytest

from rebotica.document import COLUMNS
from rebotica.manifest import FORMAT_VERSION
from samples import contents, read, write

RELEASED = Path(__file__).with_name("released")


@pytest.fixture(autouse=True, params=range(1, FORMAT_VERSION + 1))
def stored(request):
    shutil.copytree(RELEASED / f"format-{request.param}", ".", dirs_exist_ok=True)


def results(folder):
    return {path: data for path, data in contents(folder).items() if path.suffix in (".txt", ".ann")}


def test_a_stored_model_gives_what_it_gave(cli):
    cli("annotate", "notes", "again", "--model", "model")
    assert results("again") == results("run")


def test_a_stored_run_goes_on_where_it_ended(cli):
    assert "0 written, 2 done before" in cli("annotate", "notes", "run", "--model", "model").err


def test_a_stored_model_gives_facts(cli):
    def rows(*options):
        printed = cli("annotate", "notes", "-", "--format", "jsonl", "--model", "model", *options).out
        return [json.loads(line) for line in printed.splitlines()]

    with_facts = rows("--facts")
    assert with_facts and all(row["status"] for row in with_facts)
    assert [{column: row[column] for column in COLUMNS} for row in with_facts] == rows()
    if Path("facts.jsonl").exists():  # format 1 has no rules of its own
        stored = [json.loads(line) for line in read("facts.jsonl").splitlines()]
        assert [{column: row[column] for column in stored[0]} for row in with_facts] == stored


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
