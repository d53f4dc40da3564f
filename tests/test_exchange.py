"""Columns that are carried, and the formats of other systems, on mentions that are made here."""

import csv
import io
import json
import sqlite3
import zipfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import openpyxl
import pandas
import pytest

from held_models import held_models  # noqa: F401
from rebotica import Concept, Document, Mention, ReboticaError
from rebotica.document import COLUMNS, STATUSES, columns_of
from rebotica.formats.writers import excel
from rebotica.formats.writers.athena import Vocabulary
from rebotica.formats.writers.omop import write_omop
from rebotica.formats.writers.results import ExportSettings, NoteResult
from samples import NOTE, contents, read, write

TABLE = f'id;Paciente;fecha;planta;texto\n1;0042;04/03/2025;=3ª;"{NOTE}"\n2;7/B;;;Toma omeprazol.\n'


def note_with(*mentions, name="7", text="zinc " * 400, **about):
    placed = [replace(mention, start=5 * place, end=5 * place + 4) for place, mention in enumerate(mentions)]
    rows = Document(name, text, mentions=tuple(placed), has_facts=True).to_rows()
    return NoteResult(name, text, rows, processed="2026-01-31", **about)


def zinc(label="X", code="86739005", text="zinc", **facts):
    return Mention(0, 4, label, text, Concept(code, display="zinc") if code else None, **facts)


def written(writer, notes, *options):
    files = defaultdict(io.BytesIO)
    writer(notes, files.__getitem__, *options)
    return {name: file.getvalue().decode() for name, file in files.items()}


def rows_in(path):
    if path.endswith(".xlsx"):
        header, *rows = openpyxl.load_workbook(path).active.values
        return [dict(zip(header, row, strict=True)) for row in rows]
    if path.endswith(".csv"):
        return list(csv.DictReader(io.StringIO(read(path).removeprefix("\ufeff"), newline="")))
    if path.endswith(".parquet"):
        return pandas.read_parquet(path).to_dict("records")
    return [json.loads(line) for line in read(path).splitlines()]


@pytest.mark.parametrize("out", ["a.csv", "a.jsonl", "a.parquet", "a.xlsx"])
def test_kept_columns_stay_text_and_follow_the_table(cli, out):
    command = ("annotate", "notes.csv", out, "--keep-column", "paciente", "--keep-column", "planta")
    write("notes.csv", TABLE)
    cli(*command, "--date-column", "fecha")
    first = rows_in(out)[0]
    assert list(first) == [*COLUMNS, "paciente", "planta", "fecha"]
    assert (first["paciente"], first["fecha"]) == ("0042", "2025-03-04")
    assert first["planta"] == ("'=3ª" if out == "a.csv" else "=3ª")
    write("notes.csv", TABLE.replace("0042", "0043"))
    assert "2 done before" in cli(*command).err
    assert [row["paciente"] for row in rows_in(out)] == ["0043"] * 3 + ["7/B"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["a.csv", "--keep-column", "cama"], "no column is headed 'cama'"),
        (["a.csv", "--keep-column", "Code"], "two columns named 'Code'"),
        (["a.csv", "--keep-column", "fecha", "--keep-column", "FECHA"], "two columns named"),
        (["a", "--format", "fhir", "--keep-column", "fecha"], "FHIR has no place"),
        (["a.csv", "--format", "omop"], "Give a folder"),
        (["a.csv", "--vocabulary", "."], "--format omop"),
    ],
)
def test_options_that_cannot_be_met_are_refused(cli, options, cause):
    assert cause in cli("annotate", write("notes.csv", TABLE), *options, status=2).err
    assert not Path("a.csv").exists()


def test_a_workbook_keeps_text_and_goes_on_in_another_sheet(monkeypatch):
    monkeypatch.setattr(excel, "ROWS_A_SHEET", 3)
    texts = ["=1+1", "#N/A", "999000011000000103", "a\x0bb_x0041_"]
    with Path("a.xlsx").open("wb") as file:
        excel.write_workbook([{"code": text, "start": 5} for text in texts], file, ["code", "start"])
    sheets = openpyxl.load_workbook("a.xlsx").worksheets
    assert [(sheet.freeze_panes, sheet.auto_filter.ref, sheet["A1"].value) for sheet in sheets] == [
        ("A2", "A1:B3", "code")
    ] * 2
    cells = [row for sheet in sheets for row in sheet.iter_rows(min_row=2)]
    assert [openpyxl.utils.escape.unescape(code.value) for code, _ in cells] == texts
    assert {(code.data_type, start.value) for code, start in cells} == {("s", 5)}
    with zipfile.ZipFile("a.xlsx") as archive:
        assert {member.date_time[0] for member in archive.infolist()} == {1980}
        assert archive.read("docProps/core.xml").count(b"1980-01-01") == 2


@pytest.fixture
def athena():
    header = "concept_id concept_name domain_id vocabulary_id concept_class_id standard_concept concept_code"
    concepts = [
        header.split(),
        ["1", '"Zinc', "Drug", "RxNorm", "SNOMED", "S", "111"],
        ["2", "Zinc", "Drug", "SNOMED", "Substance", "", "111"],
        ["3", "Asma", "Condition", "SNOMED", "Disorder", "S", "222"],
        ["4", "Otro", "Drug", "SNOMED", "Substance", "", "333"],
    ]
    maps = [
        ["concept_id_1", "concept_id_2", "relationship_id", "invalid_reason"],
        *(["2", "1", "Maps to", ""], ["2", "8", "Maps to", "D"], ["4", "9", "Maps to value", ""]),
    ]
    for name, rows in (("CONCEPT", concepts), ("CONCEPT_RELATIONSHIP", maps)):
        write(f"athena/{name}.csv", "".join("\t".join(row) + "\n" for row in rows))
    return Path("athena")


def omop_rows(notes, vocabulary=None, name="note_nlp.csv"):
    settings = ExportSettings(None, columns_of(True), vocabulary=vocabulary)
    return list(csv.DictReader(io.StringIO(written(write_omop, notes, settings)[name], newline="")))


def test_concept_ids_come_from_the_vocabulary_alone(athena):
    notes = [note_with(*(zinc(code=code) for code in ("111", "222", "333", "444", "CHEBI:111", None, "111+222")))]
    ids = [(r["note_nlp_concept_id"], r["note_nlp_source_concept_id"]) for r in omop_rows(notes, Vocabulary(athena))]
    assert ids == [("1", "2"), ("3", "3"), ("0", "4"), *[("0", "0")] * 3, ("1", "2"), ("3", "3")]
    assert {row["note_nlp_concept_id"] for row in omop_rows(notes)} == {"0"}
    with pytest.raises(ReboticaError, match=r"no CONCEPT\.csv"):
        Vocabulary(Path())


def test_a_term_exists_only_if_the_patient_has_or_had_it():
    rows = omop_rows([note_with(*(zinc(status=status, dose="1; 2 mg") for status in (*STATUSES, None)))])
    assert [row["term_exists"] for row in rows] == ["Y", "N", "N", "Y", "N", "N"]
    assert [row["term_temporal"] for row in rows if row["term_temporal"]] == ["present", "past"]
    assert rows[1]["term_modifiers"] == "type=X;status=negated;code=86739005;system=http://snomed.info/sct;dose=1, 2 mg"


def test_note_ids_are_distinct_stable_integers():
    def key(*names):
        rows = omop_rows([note_with(zinc(), name=name) for name in names], name="note_ids.csv")
        return {row["document"]: int(row["note_id"]) for row in rows}

    ids = key("7.0", "007", "alta", "consulta")
    assert ids["7.0"] == 7 and len(set(ids.values())) == 4 and max(ids.values()) < 2**31
    assert key("consulta")["consulta"] == ids["consulta"]


def test_note_nlp_loads_into_the_cdm_and_keeps_its_rules(shared):
    standards = shared / "data/standards"
    long = zinc(text="z" * 300, sentence="y, " * 200, status="past", dose="9" * 3000, frequency="a\nb" * 900)
    rows = omop_rows([note_with(zinc(sentence='- "zinc",\r\nbien'), long, name=name) for name in ("7", "alta")])
    database = sqlite3.connect(":memory:")
    database.executescript(read(standards / "OMOPCDM_sqlite_5.4_ddl.sql").replace("@cdmDatabaseSchema.", ""))
    assert list(rows[0]) == [column[1] for column in database.execute("PRAGMA table_info(note_nlp)")]
    values = [[cell or None for cell in row.values()] for row in rows]
    database.executemany(f"INSERT INTO note_nlp VALUES ({', '.join('?' * 14)})", values)
    assert database.execute("SELECT count(DISTINCT note_nlp_id) FROM note_nlp").fetchone() == (4,)
    with (standards / "OMOP_CDMv5.4_Field_Level.csv").open(encoding="utf-8", errors="replace") as file:
        rules = [rule for rule in csv.DictReader(file) if rule["cdmTableName"] == "note_nlp"]
    assert len(rules) == 14
    for rule in rules:
        kind, name = rule["cdmDatatype"], rule["cdmFieldName"].strip('"')
        for (value,) in database.execute(f'SELECT "{name}" FROM note_nlp'):
            if value is None:
                assert rule["isRequired"] == "No"
            elif kind.startswith("varchar"):
                assert len(value) <= int(kind[8:-1])
            else:
                assert isinstance(value, int) if kind == "integer" else value == "2026-01-31"
    database.close()


def test_a_table_of_notes_becomes_omop(cli, athena):
    text = "Alérgica a penicilina. Toma enalapril 10 mg cada 12 horas. No toma omeprazol. Creatinina 1,62 mg/dl."
    write("notes.csv", f"id;nhc;fecha;texto\n5;0042;04/03/2025;{text}\n")
    columns = ("--patient-column", "nhc", "--date-column", "fecha")
    cli("annotate", "notes.csv", "out", "--format", "omop", "--vocabulary", athena, *columns)
    assert [row["term_exists"] for row in rows_in("out/note_nlp.csv")] == ["Y", "Y", "N", "Y"]
    assert rows_in("out/note_ids.csv") == [{"note_id": "5", "document": "5", "nhc": "0042", "fecha": "2025-03-04"}]


def test_a_resumed_omop_run_keeps_the_dates_of_processing(cli, monkeypatch):
    command = ("annotate", write("notes.csv", TABLE), "out", "--format", "omop")
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "86400")
    cli(*command)
    before = contents("out")
    monkeypatch.delenv("SOURCE_DATE_EPOCH")
    cli(*command)
    assert contents("out") == before and rows_in("out/note_nlp.csv")[0]["nlp_date"] == "1970-01-02"


@pytest.mark.parametrize("out", ["a.csv", "a.jsonl", "a.parquet", "a.xlsx"])
def test_every_table_has_the_fact_columns(cli, out):
    cli("annotate", write("a.txt", "Toma enalapril 2,5 mg cada 12 horas."), out, "--facts")
    (row,) = rows_in(out)
    assert tuple(row) == columns_of(True)
    assert (row["dose"], row["amount"]) == ("2,5 mg", "2.5" if out == "a.csv" else 2.5)
