"""The NOTE_NLP table of the OMOP Common Data Model."""

import csv
import io
import sqlite3
from collections import defaultdict
from dataclasses import replace
from datetime import date
from pathlib import Path

import pytest

from held_models import held_models  # noqa: F401
from rebotica import Concept, Document, Mention, ReboticaError
from rebotica.document import FACT_COLUMNS, STATUSES, columns_of
from rebotica.formats.writers.athena import AthenaVocabulary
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
    return list(csv.DictReader(io.StringIO(read(path), newline="")))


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
    ids = [
        (r["note_nlp_concept_id"], r["note_nlp_source_concept_id"]) for r in omop_rows(notes, AthenaVocabulary(athena))
    ]
    assert ids == [("1", "2"), ("3", "3"), ("0", "4"), *[("0", "0")] * 3, ("1", "2"), ("3", "3")]
    assert {row["note_nlp_concept_id"] for row in omop_rows(notes)} == {"0"}
    with pytest.raises(ReboticaError, match=r"no CONCEPT\.csv"):
        AthenaVocabulary(Path())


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


def test_note_nlp_loads_into_the_cdm_and_keeps_its_rules(cli, shared):
    standards = shared / "data/standards"
    long = zinc(text="z" * 300, sentence="y, " * 200, status="past", dose="9" * 3000, frequency="a\nb" * 900)
    rows = omop_rows([note_with(zinc(sentence='- "zinc",\r\nbien'), long, name=name) for name in ("7", "alta")])
    text = "AP: HTA (enalapril 10 mg 1-0-1). TA 150/90. Cr 1,8 al ingreso y 1,2 al alta. Se suspende Sintrom."
    cli("annotate", write("8.txt", text), "out", "--format", "omop", "--layers", "all")
    from_text = rows_in("out/note_nlp.csv")
    modifiers = {pair for row in from_text for pair in row["term_modifiers"].split(";")}
    assert {"daily_amount=20", "cie10=I10", "when=al ingreso", "loinc=8480-6", "qualifier=stopped"} <= modifiers
    rows += [row | {"note_nlp_id": f"1{row['note_nlp_id']}"} for row in from_text]
    database = sqlite3.connect(":memory:")
    database.executescript(read(standards / "OMOPCDM_sqlite_5.4_ddl.sql").replace("@cdmDatabaseSchema.", ""))
    assert list(rows[0]) == [column[1] for column in database.execute("PRAGMA table_info(note_nlp)")]
    values = [[cell or None for cell in row.values()] for row in rows]
    database.executemany(f"INSERT INTO note_nlp VALUES ({', '.join('?' * 14)})", values)
    assert database.execute("SELECT count(DISTINCT note_nlp_id) FROM note_nlp").fetchone() == (len(rows),)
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
                assert isinstance(value, int) if kind == "integer" else date.fromisoformat(value)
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


def test_history_is_past_and_what_is_taken_is_not(cli):
    text = "ANTECEDENTES: diabetes mellitus en tratamiento con metformina.\nENFERMEDAD ACTUAL: Presenta neumonía.\n"
    text += "Creatinina 1,8 mg/dl en 2015. Urea 40 mg/dl."
    table = write("notes.csv", f'id;fecha;texto\n7;4/3/2025;"{text}"\n')
    cli("annotate", table, "out", "--format", "omop", "--layers", "substances,diseases", "--date-column", "fecha")
    found = {row["lexical_variant"]: row["term_temporal"] for row in rows_in("out/note_nlp.csv")}
    assert found == {
        **dict.fromkeys(["diabetes mellitus", "Creatinina"], "past"),
        **dict.fromkeys(["metformina", "neumonía", "Urea"], "present"),
    }


def test_every_fact_is_a_modifier_and_none_is_cut():
    facts = {name: "x" for name in FACT_COLUMNS if name not in ("display", "system", "sentence")}
    (row,) = omop_rows([note_with(zinc(**facts))])
    assert {f"{name}=x" for name in facts} <= set(row["term_modifiers"].split(";"))
    long = dict.fromkeys(set(facts) - {"ingredients", "atc", "status"}, "x" * 150)
    (row,) = omop_rows([note_with(zinc(**long))])
    assert 1800 < len(row["term_modifiers"]) <= 2000 and row["term_modifiers"].endswith("=" + "x" * 150)


@pytest.mark.parametrize(("note_id", "is_warned_of"), [(2**31 - 1, False), (2**31, True)])
def test_a_note_id_past_32_bits_is_warned_of(cli, note_id, is_warned_of):
    said = cli("annotate", write(f"{note_id}.txt", "Toma zinc."), "out", "--format", "omop").err
    assert ("32-bit" in said) == is_warned_of
    assert rows_in("out/note_nlp.csv")[0]["note_id"] == str(note_id)


def test_only_note_nlp_is_printed(cli):
    printed = cli("annotate", write("7.txt", "Toma zinc."), "-", "--format", "omop").out
    assert [line[:4] for line in printed.splitlines()] == ["note", "1,7,"]
