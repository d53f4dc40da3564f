import csv
import json
from pathlib import Path

import pandas
import pytest

from rebotica.formats.results import as_plain_cell
from samples import NOTE, NOTE_MENTIONS, contents, mentions_of, read, write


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
    assert [len(mentions_of(ann)) > 8 for ann in Path("out").glob("*.ann")] == [True] * len(contents("cases"))
    cli("examples", "out", status=2)
