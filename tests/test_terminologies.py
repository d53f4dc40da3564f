import json
import shutil
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rebotica
from rebotica.linking import cache, codes
from rebotica.linking.sources import SemanticTags, group_sources, read_source
from samples import sctid, write

NAME, SYNONYM = "900000000000003001", "900000000000013009"
A, B, C, D = map(sctid, range(4))
LONG = "999000011000000103"


def terms(*paths, tags=()):
    (group,) = group_sources([Path(path) for path in paths])
    return [tuple(term) for term in read_source(group, SemanticTags(tags)).terms]


def write_rf2(folder, concepts, descriptions, language="en", kind="Snapshot", edition=""):
    def table(name, header, rows):
        lines = ["\t".join(row) + "\r\n" for row in [header.split(), *rows]]
        write(f"{folder}/{kind}/Terminology/sct2_{name}_{edition}{kind}-{language}_INT_20260101.txt", "".join(lines))

    table(
        "Concept",
        "id effectiveTime active moduleId definitionStatusId",
        [(c, "20260101", a, "1", "1") for c, a in concepts],
    )
    table(
        "Description",
        "id effectiveTime active moduleId conceptId languageCode typeId term caseSignificanceId",
        [
            (f"{language}{n}", "20260101", a, "1", c, language, t, text, "1")
            for n, (c, a, t, text) in enumerate(descriptions)
        ],
    )


@pytest.fixture
def releases():
    english = [
        (A, "1", NAME, "Zorbamycin (substance)"),
        (A, "1", SYNONYM, '"Z" factor'),
        (A, "0", SYNONYM, "Retired name"),
        (B, "1", NAME, "Zorbamycin (product)"),
        (C, "1", NAME, "Withdrawn thing (substance)"),
    ]
    write_rf2("int", [(A, "1"), (B, "1"), (C, "0")], english)
    write_rf2("int", [(D, "1")], [(D, "1", NAME, "Past version (substance)")], kind="Full")
    spanish = [
        (A, "1", SYNONYM, "zorbi"),
        (A, "1", NAME, "zorbamicina (sustancia)"),
        (C, "1", NAME, "cosa (sustancia)"),
    ]
    write_rf2("es/RF2Release", [], spanish, "es", edition="SpanishExtension")


def test_rf2_gives_active_snapshot_substances_from_a_folder_or_zip(releases):
    expected = [(A, "Zorbamycin"), (A, '"Z" factor')]
    assert terms("int") == terms(shutil.make_archive("int", "zip", base_dir="int")) == expected
    assert terms("int", tags=["producto"]) == [(B, "Zorbamycin")]


def test_the_spanish_extension_alone_and_with_its_edition(releases):
    assert terms("es") == [(A, "zorbamicina"), (C, "cosa"), (A, "zorbi")]
    assert terms("int", "es") == [(A, "zorbamicina"), (A, "zorbi"), (A, "Zorbamycin"), (A, '"Z" factor')]


def test_spains_national_edition():
    write_rf2("spain", [(LONG, "1")], [(LONG, "1", NAME, "zorbital (sustancia)")], "es-ES", edition="SpainExtension")
    assert terms("spain") == [(LONG, "zorbital")]


def test_the_substance_wins_over_the_product(releases):
    assert rebotica.load(terminology="int", semantic_tags="all").lookup("zorbamicina")[0].code == A


def test_a_learnt_code_that_is_inactive_is_flagged(cli, pipeline):
    code = pipeline.lookup("metamizol")[0].code
    write_rf2("release", [(A, "1"), (code, "0")], [(A, "1", NAME, "Zorbamycin (substance)")])
    write("a.txt", "Se pauta metamizol.")
    assert f"inactive in your release: {code}" in cli("annotate", "a.txt", "out", "--terminology", "release").err
    assert rebotica.load(terminology="release").lookup("metamizol")[0].inactive


VALUE_SET = {
    "resourceType": "ValueSet",
    "compose": {
        "include": [
            {"concept": [{"code": A, "display": "Zorbamycin (substance)"}, {"code": B, "display": "Pain (finding)"}]}
        ]
    },
}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("gps.json", json.dumps(VALUE_SET)),
        (
            "gps.txt",
            f"ConceptID\tActive\tFSN\tUSPreferredTerm\n{A}\t1\tZorbamycin (substance)\tZorbamycin\n"
            f"{B}\t0\tOld (substance)\tOld\n",
        ),
        ("identifiers.tsv", f"DRUG_NAME\tIDENTIFIER\tID_TYPE\nZorbamycin\t{A}\tSNOMEDCT_US\nZorbamycin\t12\tRXNORM\n"),
        (
            "f.xml",
            f"<INGREDIENT_SUBSTANCES><ING><ISID>{A}</ISID><NM>Zorbamycin</NM></ING><ING><ISID>{B}</ISID><INVALID>1</INVALID><NM>X</NM></ING></INGREDIENT_SUBSTANCES>",
        ),
        ("own.tsv", f"{A}\tZorbamycin"),
        (
            "own.csv",
            f"Guía del hospital\r\n\r\nTÉRMINO;Notas;Código\r\nZorbamycin;nuevo;{A}\r\n;;\r\n".encode("cp1252"),
        ),
        ("own.txt", f'code\tterm\r\n="{A}"\t Zorbamycin \r\n'.encode("utf-16")),
    ],
)
def test_each_list_format(name, content):
    assert terms(write(name, content)) == [(A, "Zorbamycin")]


def test_a_faulty_first_row_is_reported(cli):
    write("own.csv", f"code,term\n#N/A,zorbitol\n{A},zorbital\n")
    assert "row 2: left out" in cli("lookup", "zorbital", "--terminology", "own.csv").err


def test_ruined_codes_are_reported_and_never_used(cli):
    book = openpyxl.Workbook()
    wrong_digit = A[:-1] + str((int(A[-1]) + 1) % 10)
    for row in [
        ("code", "term"),
        (LONG, "zorbital"),
        (int(LONG), "zorbitol"),
        ("3,73E+17", "zorbitil"),
        (wrong_digit, "zorbitul"),
    ]:
        book.active.append(row)
    book.save("own.xlsx")
    assert terms("own.xlsx") == [(LONG, "zorbital")]
    for _ in ("indexed", "cached"):
        messages = cli("lookup", "zorbital", "--terminology", "own.xlsx").err
        assert messages.count("a spreadsheet has rounded it") == 2 and "row 5" in messages


@given(st.integers(0, 99_999), st.integers(0, 9), st.integers(1, 9))
def test_the_check_digit_catches_any_one_wrong_digit(number, place, change):
    code = sctid(number)
    assert codes.fault(code) is None
    assert codes.fault(code[:place] + str((int(code[place]) + change) % 10) + code[place + 1 :])


def test_published_ids_pass_the_check():
    assert [codes.fault(code) for code in ("387517004", "900000000000207008", "CHEBI:60737")] == [None] * 3


@pytest.mark.parametrize(
    ("name", "content"), [("a.pdf", b"%PDF\0\1"), ("a.json", "[]"), ("a.txt", "hola"), ("a.xml", "<a/>")]
)
def test_an_unknown_file_gets_the_list_of_formats(cli, name, content):
    message = cli("lookup", "x", "--terminology", write(name, content), status=2).err
    assert name in message and "RF2 release" in message and "DrugCentral" in message


def test_the_cache_is_used_until_the_source_changes(monkeypatch):
    path = write("own.tsv", f"{A}\tzorbital\n").absolute()
    cache.load_indexes([path], SemanticTags())
    with monkeypatch.context() as patch:
        patch.setattr(cache, "read_source", None)
        assert cache.load_indexes([path], SemanticTags())[0].with_code(A)
    write(path, f"{B}\tzorbitales\n")
    assert not cache.load_indexes([path], SemanticTags())[0].with_code(A)


def test_the_published_lists(shared):
    for name, least in (
        ("ValueSet-snomed-intl-gps.json", 800),
        ("drugcentral-identifiers.tsv", 3000),
        ("f_ingredient2_3100425.xml", 4000),
    ):
        assert len(terms(shared / "data/terminology" / name)) > least
