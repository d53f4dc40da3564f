import csv
import io
import json
import zipfile
from datetime import date
from decimal import Decimal
from pathlib import Path

import openpyxl
import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.chart import BarChart, Reference

from held_models import held_models  # noqa: F401
from rebotica import ReboticaError
from rebotica.batch.notes import Carried, Failure
from rebotica.batch.source import Source
from rebotica.formats.notes.dates import read_date, read_moment
from rebotica.formats.tables import read_rows
from samples import write

TWO = [("1", "Toma zinc."), ("2", "Toma hierro.")]


def notes_in(path, **options):
    """(id, text) for each note, and the message for each failure."""
    notes = Source(Path(path), **options).notes([])
    return [note.message if isinstance(note, Failure) else (note.id, note.text) for note in notes]


def workbook(*sheets):
    book = openpyxl.Workbook()
    for number, rows in enumerate(sheets):
        sheet = book.create_sheet(f"Hoja {number + 1}") if number else book.active
        for row in rows:
            sheet.append(row)
    return book


@pytest.mark.parametrize("title", ["Nota;Exportado 2025", "Nota;Servicio de farmacia", "Nota", "Nota,texto", '"Nota'])
def test_a_title_is_not_the_header(title):
    assert notes_in(write("a.csv", f"{title}\nid;texto\n1;Toma zinc.\n2;Toma hierro.\n")) == TWO
    workbook([title.split(";"), ["id", "texto"], *TWO]).save("a.xlsx")
    assert notes_in("a.xlsx") == TWO


@pytest.mark.parametrize("title", ["Nota;Exportado 2025", "Nota;Servicio de farmacia", "Nota"])
def test_a_title_above_a_header_without_ids_is_not_taken_either(title):
    rows = "7;Toma zinc.\n8;Toma hierro.\n"
    assert notes_in(write("a.csv", f"{title}\ncama;texto\n{rows}")) == TWO
    with pytest.raises(ReboticaError, match="--text-column"):
        notes_in(write("a.csv", f"{title}\nNHC;Informe\n{rows}"))


def test_only_the_cell_above_the_notes_heads_them():
    assert notes_in(write("a.csv", "Nota;Exportado\nquién;texto\nAna;Toma zinc.\nLuis;Toma hierro.\n")) == TWO
    assert notes_in(write("a.csv", "Nota;Exportado 2025\ntexto\nToma zinc.\nToma hierro.\n")) == TWO
    assert notes_in(write("a.csv", "tipo;texto\nNota;Toma zinc.\nAlta;Toma hierro.\n")) == TWO


@pytest.mark.parametrize("piece", ["y sigue con heparina", "Heparina", "y luego con heparina; bien"])
def test_a_piece_of_a_note_never_becomes_an_id(piece):
    first, failure, last = notes_in(write("a.csv", f"id;texto\n1;Toma zinc.\n{piece}\n2;Toma hierro.\n"))
    assert [first, last] == TWO and "a.csv, row 3: " in failure and "eparina" not in failure


def test_a_row_may_lack_columns_that_are_not_read():
    assert notes_in(write("a.csv", "id;texto;cama\n1;Toma zinc.;4\n2;Toma hierro.\n")) == TWO


@pytest.mark.parametrize("third", ["Nada.", 'Aguja de 2" fina.', '"Sintrom" oral.'])
def test_a_stray_quote_swallows_no_rows(third):
    rows = [("1", '"Toma zinc.'), ("2", "Toma hierro."), ("3", third), ("4", "Fin.")]
    assert notes_in(write("a.tsv", "id\ttexto\n" + "".join(f"{name}\t{text}\n" for name, text in rows))) == rows


def test_stray_quotes_that_pair_up_are_reported():
    failure, last = notes_in(write("a.tsv", 'id\ttexto\n1\t"Toma zinc.\n2\tAguja de 2"\n3\tFin.\n'))
    assert "look like rows" in failure and last == ("3", "Fin.")
    assert "look like rows" in notes_in(write("a.tsv", 'texto\tcama\n"Toma zinc.\t1\nAguja de 2"\t3\n'))[0]


def test_a_table_that_is_cut_inside_a_note_is_reported():
    first, failure = notes_in(write("a.csv", 'id,texto\n1,Toma zinc.\n2,"Toma hierro,\ny luego, hepa'))
    assert first == TWO[0] and "never closed" in failure


def test_one_column_keeps_its_commas():
    content = 'texto\nToma zinc, hierro; y más\n"Dos, y\nlíneas"\nCalcio, 1,5 g\n'
    texts = [text for _, text in notes_in(write("a.csv", content))]
    assert texts == ["Toma zinc, hierro; y más", "Dos, y\nlíneas", "Calcio, 1,5 g"]
    assert notes_in(write("a.csv", "texto\nZinc, hierro\nCalcio, sodio\n"))[1] == ("2", "Calcio, sodio")


def test_leading_spaces_are_the_notes_unless_the_header_has_them_too():
    assert notes_in(write("a.csv", "id,texto\n1,  Toma zinc.\n")) == [("1", "  Toma zinc.")]
    assert notes_in(write("a.csv", '"id", "texto"\n1, "Zinc, hierro"\n')) == [("1", "Zinc, hierro")]


@given(st.lists(st.text(' ,;\t|"\r\nañ1', max_size=12), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_what_the_csv_module_writes_reads_back(texts, delimiter):
    rows, content = [(f"n{number}", text) for number, text in enumerate(texts)], io.StringIO()
    csv.writer(content, delimiter=delimiter).writerows([("id", "texto"), *rows])
    assert notes_in(write("a.csv", content.getvalue())) == rows


def test_a_nul_fails_its_row_alone():
    first, failure, last = notes_in(write("a.csv", "id;texto\n1;Toma zinc.\n9;a\0b\n2;Toma hierro.\n"))
    assert [first, last] == TWO and "row 3: a cell holds a NUL" in failure


@pytest.mark.parametrize("indent", [None, 2])
def test_json_arrays_are_tables(indent):
    records = [{"id": int(name), "texto": text} for name, text in TWO]
    for document in (records, {"total": 2, "notas": records}, [text for _, text in TWO]):
        assert notes_in(write("a.json", json.dumps(document, indent=indent))) == TWO
    assert notes_in(write("a.jsonl", json.dumps(records, indent=indent))) == TWO
    assert notes_in(write("a.json", "\n".join(map(json.dumps, records)))) == TWO
    with pytest.raises(ReboticaError, match="not a whole JSON array"):
        notes_in(write("a.json", json.dumps(records, indent=indent)[:-9]))


def test_json_objects_may_leave_out_their_nulls():
    write("a.jsonl", '{"id": 1, "texto": "Zinc."}\n{"texto": "Hierro."}\n{"id": 3, "texto": "Sodio.", "cama": "04"}\n')
    first, failure, last = Source(Path("a.jsonl"), carried=Carried(("cama",))).notes([])
    assert (first.cells, last.cells) == (("",), ("04",)) and "lacks the id" in failure.message


@pytest.mark.parametrize(
    ("index", "ids"),
    [
        (None, ["1", "2"]),
        (["a", "b"], ["a", "b"]),
        (pandas.Index(["007", "9"], name="nhc"), ["007", "9"]),
        (pandas.RangeIndex(5, 7), ["5", "6"]),
        (pandas.RangeIndex(2, name="id"), ["0", "1"]),
    ],
)
def test_a_frames_index_gives_the_ids(index, ids):
    pandas.DataFrame({"texto": ["Zinc.", "Hierro."]}, index=index).to_parquet("a.parquet")
    assert notes_in("a.parquet") == list(zip(ids, ["Zinc.", "Hierro."], strict=True))


@pytest.mark.parametrize(
    ("form", "shown"), [("00000", "00123"), ('"H"0000', "H0123"), ("00\\-00", "01-23"), ("00", "123"), ("0.00", "123")]
)
def test_an_id_keeps_the_zeros_of_its_number_format(form, shown):
    book = workbook([["id", "texto"], [123, "Zinc."]])
    book.active["A2"].number_format = form
    book.save("a.xlsm")
    assert notes_in("a.xlsm") == [(shown, "Zinc.")]


def test_notes_are_found_behind_a_chart_or_a_cover(cli):
    book = workbook([["Nota"], ["Exportado ayer"]], [["id", "texto"], *TWO])
    chart = BarChart()
    chart.add_data(Reference(book.active, 1, 1, 1, 2))
    book.create_chartsheet("Gráfico", 0).add_chart(chart)
    book.save("a.xlsx")
    assert notes_in("a.xlsx") == TWO and next(read_rows(Path("a.xlsx"))) == (1, ["Nota"])
    workbook(*[[["id", "texto"], *TWO]] * 2).save("a.xlsx")
    assert "is read, and not 'Hoja 2'" in cli("annotate", "a.xlsx", "out").err
    workbook([["Portada"]], *[[["id", "texto"], *TWO]] * 2).save("a.xlsx")
    assert "'Hoja 2', 'Hoja 3' all have notes" in cli("annotate", "a.xlsx", "out", status=2).err


def test_workbooks_that_cannot_be_read_say_why():
    workbook([["id", "texto"], *TWO]).save("whole.xlsx")
    write("cut.xlsx", Path("whole.xlsx").read_bytes()[:-200])
    with zipfile.ZipFile("whole.xlsx") as whole, zipfile.ZipFile("inside.xlsx", "w") as damaged:
        for name in whole.namelist():
            damaged.writestr(name, whole.read(name)[: -150 if "sheet1" in name else None])
    write("old.xls", b"\xd0\xcf\x11\xe0\0\0")
    for name, cause in {"cut.xlsx": "cut short", "inside.xlsx": "cut short", "old.xls": ".xls workbooks"}.items():
        with pytest.raises(ReboticaError, match=cause):
            notes_in(name)


def test_a_repeated_option_or_heading_is_refused(cli):
    write("a.csv", "a;b;id;ID;texto\n1;2;3;4;Zinc.\n")
    assert "given twice" in cli("annotate", "a.csv", "out", "--id-column", "a", "--id-column", "b", status=2).err
    with pytest.raises(ReboticaError, match="2 columns are headed 'id'"):
        notes_in("a.csv")


@pytest.mark.parametrize(
    "written",
    [
        *("04/03/2025", "4/3/25", "04-03-2025 17:30", "4.3.2025", "2025-03-04", "2025-03-04T23:30:00+01:00"),
        *("20250304", "04-MAR-25", "martes, 4 de marzo de 2025", "04/03/2025 5:30:00 p. m."),
        *("mar 04/03/2025", "4 de març de 2025", "March 4, 2025", "4º de marzo del 2025", "20250304.0", "4/3/25 9h30"),
    ],
)
def test_dates_are_read_day_first(written):
    assert read_date(written) == date(2025, 3, 4)


@pytest.mark.parametrize("written", ["03/25/2025", "31/02/2025", "457", "ayer", "03/2025"])
def test_what_is_no_date_is_not_read_as_one(written):
    assert read_moment(written) is None


@pytest.mark.parametrize(
    ("written", "time"),
    [
        *(("4/3/2025", ""), ("04/03/2025 7:05", "07:05"), ("2025-03-04T23:30:15.250+01:00", "23:30:15")),
        *(("4/3/25 5:30:00 p. m.", "17:30"), ("4/3/25 12:10 AM", "00:10"), ("202503041730", "17:30")),
        *(("45720", ""), ("45720,75", "18:00"), ("45720.0", ""), ("Mar 4 2025 5:30PM", "17:30"), ("4/3/25 25:00", "")),
    ],
)
def test_the_time_of_day_is_kept(written, time):
    assert read_moment(written) == ("2025-03-04", time)


@pytest.mark.parametrize("written", ["", "NULL", "\\N", "#N/D", "-", "NaT", "0000-00-00", "1900-01-01 00:00:00"])
def test_a_mark_for_no_date_is_no_fault(written):
    assert read_moment(written) == ("", "")


def dated_table(*dates):
    return write("a.csv", "id;fecha;texto\n" + "".join(f"{n};{day};Toma zinc.\n" for n, day in enumerate(dates)))


def test_a_note_whose_date_cannot_be_read_keeps_its_facts(cli):
    table = dated_table("3/4/2025", "ayer", "NULL", "3/14/2025", "14/3/2025", "15/3/2025")
    said = cli("annotate", table, "out.csv", "--date-column", "fecha", status=1).err
    assert "2 notes have a date that cannot be read" in said and "row 3; a.csv, row 5" in said
    assert list(pandas.read_csv("out.csv", keep_default_na=False)["fecha"][:4]) == ["2025-04-03", "", "", ""]


def test_a_month_first_column_is_refused_until_its_order_is_stated(cli):
    command = ("annotate", dated_table(*["3/4/2025"] * 300, "3/14/2025"), "out.csv", "--date-column", "fecha")
    assert "looks month-first" in cli(*command, status=2).err and not Path("out.csv").exists()
    cli(*command, "--date-order", "month-first")
    assert set(pandas.read_csv("out.csv")["fecha"]) == {"2025-03-04", "2025-03-14"}


def test_marks_for_nobody_are_no_patients_and_a_whole_number_is_one(cli):
    cells = [
        "NULL",
        "-",
        "\\N",
        "#N/D",
        "nan",
        "(null)",
        "#¡VALOR!",
        "42.0",
        " ４２",
        "42,0",
        "0042",
        "1.000",
        "#7",
        "N1",
    ]
    write("a.csv", "id;nhc;texto\n" + "".join(f"{n};{cell};Toma zinc.\n" for n, cell in enumerate(cells)))
    outcome = cli("annotate", "a.csv", "-", "--format", "jsonl", "--patient-column", "nhc")
    patients = [json.loads(line)["nhc"] for line in outcome.out.splitlines()]
    assert patients == [*[None] * 7, "42", "42", "42", "0042", "1.000", "#7", "N1"]
    assert "7 notes have no patient" in outcome.err


def test_a_note_keeps_its_time_and_a_worker_learns_nothing_of_it():
    table = write("a.csv", "id;nhc;fecha;texto\n1;42;4/3/2025 17:30;Toma zinc.\n")
    (note,) = Source(table, carried=Carried((), "nhc", "fecha")).notes([])
    assert (note.patient, note.date, note.time, note.cells) == ("42", "2025-03-04", "17:30", ("42", "2025-03-04"))
    sent = note.for_worker()
    assert not any((sent.patient, sent.date, sent.time, sent.cells))


def test_notes_without_text_are_counted(cli):
    said = cli("annotate", write("a.csv", "id;texto\n1;Toma zinc.\nTotal; \n"), "out.csv").err
    assert "1 note has no text: a.csv, row 3" in said


@pytest.mark.parametrize("text", ["NULL", "#¿NOMBRE?"])
def test_a_mark_in_the_place_of_a_note_is_no_text(cli, text):
    assert "1 note has no text" in cli("annotate", write("a.csv", f"id;texto\n1;{text}\n"), "out.csv").err


def test_patients_ids_lose_what_an_exporter_has_added():
    table = write("a.csv", 'nhc;texto\n="0042";a\n"=""0042""";b\n\'0042;c\n="";d\n')
    assert [note.patient for note in Source(table, carried=Carried((), "nhc")).notes([])] == [*["0042"] * 3, ""]


def test_a_warehouses_parquet_has_decimals_for_numbers_and_bytes_for_text():
    cells = {"id": [b"1", b"2"], "nhc": [Decimal("42.0000000000")] * 2, "texto": ["Ácido".encode(), b"\xc1cido"]}
    pandas.DataFrame(cells).to_parquet("a.parquet")
    note, failure = Source(Path("a.parquet"), carried=Carried((), "nhc")).notes([])
    assert (note.id, note.patient, note.text) == ("1", "42", "Ácido") and "another encoding" in failure.message


@pytest.mark.parametrize(
    "printed",
    [
        "id;texto\n--;-----\n1;Toma zinc.\n2;Toma hierro.\n\n(2 filas afectadas)\n",
        " id | texto\n----+------\n  1 | Toma zinc.\n  2 | Toma hierro.\n(2 rows)\n",
        "id;texto\r\n1;Toma zinc.\r\n2;Toma hierro.\r\n\x1a",
    ],
)
def test_what_a_sql_tool_prints_around_the_rows_is_no_note(printed):
    assert notes_in(write("a.csv", printed)) == TWO


def test_a_piece_of_a_note_that_looks_like_a_count_of_rows_is_reported():
    assert "fewer cells" in notes_in(write("a.csv", "id;texto\n--;--\n1;Zinc\n(2 comprimidos)\n2;Hierro\n"))[1]


@pytest.mark.parametrize("encoding", ["cp850", "mac-roman"])
def test_excels_other_encodings_are_noticed(cli, encoding):
    Path("a.csv").write_bytes("id;texto\n1;Alérgica a penicilina.\n".encode(encoding))
    assert f"Give --encoding {encoding}" in cli("annotate", "a.csv", "out.csv").err
    assert "warning" not in cli("annotate", "a.csv", "out.csv", "--encoding", encoding).err


@pytest.mark.parametrize(("lengths", "is_warned"), [((40, 255, 255), True), ((40, 255, 300), False)])
def test_notes_that_end_at_a_usual_limit_are_named(cli, lengths, is_warned):
    table = write(
        "a.csv", "id;texto\n" + "".join(f"{n};{('Toma zinc. ' * 30)[:size]}\n" for n, size in enumerate(lengths))
    )
    said = " ".join(cli("annotate", table, "out.csv").err.split())
    assert ("cut these short. Check them: a.csv, row 3; a.csv, row 4" in said) == is_warned
