"""Columns that are carried, and the tables that carry them."""

import csv
import io
import json
import zipfile
from pathlib import Path

import openpyxl
import pandas
import pytest

from held_models import held_models  # noqa: F401
from rebotica.document import COLUMNS, columns_of
from rebotica.formats.writers import excel
from samples import NOTE, read, write

TABLE = f'id;Paciente;fecha;planta;texto\n1;0042;04/03/2025;=3ª;"{NOTE}"\n2;7/B;;;Toma omeprazol.\n'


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


@pytest.mark.parametrize("out", ["a.csv", "a.jsonl", "a.parquet", "a.xlsx"])
def test_every_table_has_the_fact_columns(cli, out):
    cli("annotate", write("a.txt", "Toma enalapril 2,5 mg cada 12 horas."), out, "--facts")
    (row,) = rows_in(out)
    assert tuple(row) == columns_of(True)
    assert (row["dose"], row["amount"]) == ("2,5 mg", "2.5" if out == "a.csv" else 2.5)
