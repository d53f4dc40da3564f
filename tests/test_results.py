import csv
import json
from pathlib import Path

import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st

from held_models import held_models  # noqa: F401
from rebotica.batch import repeats
from rebotica.batch.task import Task
from rebotica.formats.writers.results import as_plain_cell, from_plain_cell
from samples import NOTE, NOTE_MENTIONS, mentions_of, read, write, write_notes


def test_all_formats_hold_the_same_rows(cli, pipeline):
    write("in/a.txt", NOTE)
    for out in ("out.jsonl", "out.parquet"):
        cli("annotate", "in", out)
    cli("annotate", "in", "folder", "--format", "csv")
    document = pipeline(NOTE, "a")
    rows = [json.loads(line) for line in read("out.jsonl").splitlines()]
    assert rows == document.to_rows() == pandas.read_parquet("out.parquet").to_dict("records")
    assert rows == document.to_pandas().to_dict("records")
    assert [row["text"] for row in rows if row["code"] and row["term"] and row["confidence"]] == NOTE_MENTIONS
    assert read("folder/mentions.csv").startswith("\ufeffdocument,start,end,text,type,code,term,confidence\r\n")
    assert pandas.read_csv("folder/mentions.csv", dtype={"code": str}).to_dict("records") == rows


def test_no_text_becomes_a_formula(cli):
    write("in/=1+1.txt", NOTE)
    cli("annotate", "in", "out.csv")
    assert list(csv.reader(read("out.csv").splitlines()))[1][0] == "'=1+1"
    assert [as_plain_cell(cell) for cell in ("@a", "\t-a", "a;+b", "a-b")] == ["'@a", "'\t-a", "a;'+b", "a-b"]


@pytest.mark.parametrize("arguments", [["out.xls"], ["out.csv", "--format", "jsonl"]])
def test_a_misleading_suffix_is_refused(cli, arguments):
    assert "cannot have that suffix" in cli("annotate", write("a.txt", NOTE), *arguments, status=2).err


def test_a_table_that_was_edited_is_kept(cli):
    write("in/a.txt", NOTE)
    cli("annotate", "in", "out.csv")
    write("out.csv", "mine")
    cli("annotate", "in", "out.csv", status=2)
    assert read("out.csv") == "mine"


@pytest.mark.slow
def test_each_stage_is_brat_that_reads_back(cli):
    write("in/a.txt", NOTE + "Tiene antígeno prostático específico (PSA) normal.")
    cli("annotate", "in", "out", "--stages", "stages")
    assert len(mentions_of("stages/1-sentences/a.ann")) == 4
    assert [mention.text for mention in mentions_of("stages/3-abbreviations/a.ann")] == [
        "antígeno prostático específico"
    ]
    assert read("stages/6-links/a.ann") == read("out/a.ann")
    assert " | " in read("stages/5-candidates/a.ann")
    for folder in ("1-sentences", "2-tokens", "3-abbreviations"):
        cli("annotate", f"stages/{folder}", folder, "--resume-from", folder[2:])
        assert read(f"{folder}/a.ann") == read("out/a.ann")
    cli("link", "stages/4-mentions", "linked")
    assert mentions_of("linked/a.ann") == mentions_of("out/a.ann")


def test_a_corrected_stage_changes_the_result(cli):
    write("stage/a.txt", "Toma ácido fólico.")
    write("stage/a.ann", "T1\tSentence 0 10\tToma ácido\nT2\tSentence 11 18\tfólico.\n")
    cli("annotate", "stage", "out", "--resume-from", "sentences")
    assert "ácido fólico" not in read("out/a.ann")


def test_the_examples_are_copied_and_annotated(cli):
    cli("examples", "cases")
    cli("annotate", "cases", "out")
    assert [len(mentions_of(ann)) > 8 for ann in Path("out").glob("*.ann")] == [True] * 4
    cli("examples", "out", status=2)


@pytest.mark.slow
def test_the_stages_of_facts_are_shown_when_asked_for(cli):
    write("in/a.txt", "ALERGIAS: penicilina.\nTRATAMIENTO:\nEnalapril 10 mg.\n")
    cli("annotate", "in", "out", "--stages", "stages", "--facts")
    headings = [mention.text for mention in mentions_of("stages/7-sections/a.ann") if mention.label == "Heading"]
    assert [heading.strip(":") for heading in headings] == ["ALERGIAS", "TRATAMIENTO"]
    assert read("stages/8-facts/a.ann") == read("out/a.ann") and "HasDose" not in read("stages/6-links/a.ann")
    assert "HasDose" in read("stages/8-facts/annotation.conf") and "HasDose" in read("out/annotation.conf")


def test_a_run_that_does_no_note_leaves_the_table(cli):
    write("in/a.txt", NOTE)
    cli("annotate", "in", "out.csv")
    good = read("out.csv")
    write("in/a.txt", b"\0")
    for source in ("in", write("empty.csv", "id,texto\n")):
        assert "left as the last run wrote it" in cli("annotate", source, "out.csv", status=1).err
        assert read("out.csv") == good
    write("in/a.txt", NOTE)
    assert "1 done before" in cli("annotate", "in", "out.csv").err


def test_results_of_notes_that_left_are_named_and_moved_on_request(cli):
    write_notes("in", 2)
    cli("annotate", "in", "out")
    Path("in/note0001.txt").unlink()
    assert "would still be scored: note0001." in cli("annotate", "in", "out").err
    assert Path("out/note0001.ann").exists()
    cli("annotate", "in", "out", "--prune")
    assert not Path("out/note0001.ann").exists() and Path("out/.rebotica/replaced/note0001.ann.1").exists()
    assert "warning" not in cli("annotate", "in", "out").err


def test_nothing_is_pruned_after_a_failure(cli):
    """A note that could not be read has not left IN."""
    write_notes("in", 2)
    cli("annotate", "in", "out")
    write("in/note0001.txt", b"\0")
    assert "in a run without failures" in cli("annotate", "in", "out", "--prune", status=1).err
    assert Path("out/note0001.ann").exists()


@pytest.mark.parametrize("room", [repeats.MOST_BYTES, 1])
@pytest.mark.parametrize("out", ["out", "out.csv"])
def test_a_repeated_text_is_annotated_once_while_there_is_room(cli, monkeypatch, out, room):
    texts, annotated, annotate = ["Toma zinc.", "Toma heparina.", "Toma zinc.", "Toma heparina."], [], Task._annotate
    monkeypatch.setattr(repeats, "MOST_BYTES", room)
    monkeypatch.setattr(
        Task,
        "_annotate",
        lambda task, model, notes: annotated.extend(n.id for n in notes) or annotate(task, model, notes),
    )
    write("notes.csv", "id;nhc;texto\n" + "".join(f"{n};p{n};{text}\n" for n, text in enumerate(texts)))
    assert "4 written" in cli("annotate", "notes.csv", out, "--patient-column", "nhc", "--workers", 1).err
    assert annotated == (["0", "1"] if room > 1 else ["0", "1", "3"])
    if out == "out":
        cli("link", "out", "out.csv")
    rows = pandas.read_csv("out.csv")[["document", "text", "nhc"]].to_numpy().tolist()
    assert rows == [[0, "zinc", "p0"], [1, "heparina", "p1"], [2, "zinc", "p2"], [3, "heparina", "p3"]]


def test_one_text_with_other_mentions_is_no_repeat(cli):
    for name, line in {"a": "5 9\tzinc", "b": "12 18\thierro"}.items():
        write(f"in/{name}.txt", "Toma zinc y hierro.")
        write(f"in/{name}.ann", f"T1\tNORMALIZABLES {line}\n")
    cli("link", "in", "out.csv")
    assert list(pandas.read_csv("out.csv")["text"]) == ["zinc", "hierro"]


@given(st.text("=+-@; \t1a"))
def test_a_csv_cell_is_read_back_as_it_was(text):
    assert from_plain_cell(as_plain_cell(text)) == text
