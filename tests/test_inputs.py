import csv
import json
import subprocess
import unicodedata
from pathlib import Path

import openpyxl
import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st

from held_models import held_models  # noqa: F401
from rebotica.batch.notes import LARGEST_NOTE, file_name
from rebotica.formats.brat import standoff as brat
from rebotica.text.folding import clean
from samples import COMMAND, NOTE, NOTE_MENTIONS, mentions_of, read, write, write_notes

SAVED = {
    "bom": NOTE.encode("utf-8-sig"),
    "utf16": NOTE.encode("utf-16"),
    "cp1252": NOTE.encode("cp1252"),
    "crlf": NOTE.replace("\n", "\r\n").encode(),
    "decomposed": unicodedata.normalize("NFD", NOTE).encode(),
    "no-break": NOTE.replace(" ", "\u00a0").encode(),
    "invisible": NOTE.replace("meta", "me\u00adta\u200b").replace("Varón", "👨‍⚕️ Varón").encode(),
    "wrapped": NOTE.replace("ácido ", "ácido\r\n").encode(),
}


def found(ann):
    return [(" ".join(clean(mention.text).split()), mention.label, mention.code) for mention in mentions_of(ann)]


@pytest.mark.slow
def test_every_way_to_save_a_note_gives_the_same_mentions_and_codes(cli):
    for name, content in {"clean": NOTE, **SAVED}.items():
        write(f"in/{name}.txt", content)
    cli("annotate", "in", "out")
    assert [text for text, _, code in found("out/clean.ann") if code] == NOTE_MENTIONS
    for name, content in SAVED.items():
        assert found(f"out/{name}.ann") == found("out/clean.ann"), name
        assert all(brat.fits(mention, read(f"out/{name}.txt")) for mention in mentions_of(f"out/{name}.ann"))
        assert read(f"out/{name}.txt") == (NOTE if name in ("utf16", "cp1252") else content.decode())
    assert read("out/wrapped.ann").startswith("T1\tNORMALIZABLES 27 32;34 40\tácido fólico\n#1\tAnnotatorNotes T1\t")


def test_the_encoding_can_be_named(cli):
    write("a.txt", NOTE.encode("cp850"))
    cli("annotate", "a.txt", "out", "--encoding", "cp850")
    assert read("out/a.txt") == NOTE
    assert "unknown" in cli("annotate", "a.txt", "out", "--encoding", "spanish", status=2).err


def test_folders_are_mirrored_even_into_themselves(cli):
    write("in/Planta 3/Niño v1.2.TXT", NOTE)
    for _ in range(2):
        cli("annotate", "in", "in/out")
    assert [path.as_posix() for path in Path("in").rglob("*.ann")] == ["in/out/Planta 3/Niño v1.2.ann"]
    assert read("in/out/annotation.conf").startswith("[entities]\nNORMALIZABLES\n")


def test_bad_files_are_named_and_the_rest_are_done(cli):
    write("in/good.txt", NOTE)
    write("in/empty.txt", "")
    write("in/binary.txt", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR")
    write("in/huge.txt", b"a" * (LARGEST_NOTE + 1))
    Path("in/gone.txt").symlink_to("nowhere")
    messages = cli("annotate", "in", "out", status=1).err
    assert all(part in messages for part in ("binary.txt: binary", "huge.txt: larger than", "gone.txt: No such file"))
    assert sorted(path.name for path in Path("out").glob("*.ann")) == ["empty.ann", "good.ann"]
    assert read("out/empty.ann") == ""


def test_the_summary_counts_encodings_and_names_the_odd_ones(cli):
    write_notes("in", 3)
    write("in/plain.txt", "Toma heparina.")
    write("in/quote.txt", NOTE.encode() + b"D\x92Angelo")
    messages = cli("annotate", "in", "out").err
    assert "Encodings: 4 UTF-8, 1 Windows-1252" in messages and "note000" not in messages
    assert "unlike most notes, so check their accents: in/quote.txt\n" in messages
    assert "garbled accents" in cli("annotate", "in/quote.txt", "alone").err
    write("table.csv", f'id,text\n1,"{NOTE}"\n2,D'.encode() + b"\x92Angelo\n")
    messages = cli("annotate", "table.csv", "rows").err
    assert "2 Windows-1252" in messages and "They are: table.csv, row 2\n" in messages


def test_linked_folders_are_read_once(cli):
    write("elsewhere/a.txt", NOTE)
    write("in/own/b.txt", NOTE)
    for link, target in {"in/ward": "elsewhere", "in/twice": "in/own", "elsewhere/loop": "in", "in/up": "."}.items():
        Path(link).symlink_to(Path(target).absolute())
    Path("in/unmounted").symlink_to("nowhere")
    messages = cli("annotate", "in", "out").err
    assert sorted(path.as_posix() for path in Path("out").rglob("*.ann")) == ["out/own/b.ann", "out/ward/a.ann"]
    assert all(messages.count(name) == 1 for name in ("in/twice", "in/ward/loop", "in/up", "in/unmounted"))


@pytest.mark.slow
def test_results_inside_the_input_are_never_notes(cli):
    write("in/a.txt", NOTE)
    cli("annotate", "in", "in/first", "--stages", "in/stages")
    write("in/first/mine.txt", NOTE)
    assert "in/first: its 1 texts are an earlier run's" in cli("annotate", "in", "second").err
    assert sorted(path.as_posix() for path in Path("second").rglob("*.ann")) == [
        "second/a.ann",
        "second/first/mine.ann",
    ]
    assert "2 written" in cli("annotate", "in/first", "third").err


@pytest.mark.slow
def test_standard_input_to_standard_output():
    command = [*COMMAND, "annotate", "-", "-", "--format", "jsonl"]
    printed = subprocess.run(command, input=NOTE.encode("cp1252"), capture_output=True, check=True).stdout
    assert [json.loads(line)["text"] for line in printed.splitlines()] == NOTE_MENTIONS


def write_table(name, rows):
    header, frame = ["Nº historia", "Informe"], pandas.DataFrame(rows, columns=["Nº historia", "Informe"])
    if name.endswith(".csv"):
        with Path(name).open("w", encoding="cp1252", newline="") as file:
            csv.writer(file, delimiter=";").writerows([["Exportación de enero"], [], header, *rows, ["", ""]])
    elif name.endswith(".xlsx"):
        book = openpyxl.Workbook()
        for row in [["Exportación de enero"], header, *rows]:
            book.active.append(row)
        book.save(name)
    elif name.endswith(".jsonl"):
        frame.to_json(name, orient="records", lines=True)
    else:
        frame.to_parquet(name)


@pytest.mark.parametrize("name", ["notes.csv", "notes.xlsx", "notes.jsonl", "notes.parquet"])
def test_tables_of_notes(cli, name):
    write_table(name, [["007", NOTE], ["../../fuera", NOTE], ["007", "Repetida."], ["vacía", ""]])
    messages = cli("annotate", name, "a/out", "--id-column", "nº HISTORIA", "--text-column", "informe", status=1).err
    assert "the id '007' repeats" in messages
    assert read("a/out/007.txt") == NOTE and [text for text, _, _ in found("a/out/007.ann")] == NOTE_MENTIONS
    assert [path.parent.as_posix() for path in Path().rglob("*.ann")] == ["a/out"] * 3
    message = cli("annotate", name, "other", status=2).err
    assert "--text-column" in message and "Varón" not in message


@given(st.text(min_size=1, max_size=200), st.text(min_size=1, max_size=200))
def test_an_id_is_one_file_name_of_its_own(first, second):
    name = file_name(first)
    assert not set(name) & set("/\\:\0") and not name.startswith(".") and len(name.encode()) < 200
    assert (name == file_name(second)) == (first == second)


def test_a_missing_folder_and_a_broken_model_are_named(cli):
    assert "nowhere: no such file or folder" in cli("annotate", "nowhere", "out", status=2).err
    write("a.txt", NOTE)
    write("model/manifest.json", "{")
    assert "manifest.json: damaged" in cli("annotate", "a.txt", "out", "--model", "model", status=2).err
