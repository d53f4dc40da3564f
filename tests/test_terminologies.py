import json
import shutil
from pathlib import Path

import numpy
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rebotica
from rebotica.document import CHEBI, SNOMED_CT
from rebotica.terminology import cache, codes
from rebotica.terminology.readers import SemanticTags, group_sources, read_source, rf2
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


@pytest.mark.slow
def test_the_published_lists(shared):
    for name, least in (
        ("ValueSet-snomed-intl-gps.json", 800),
        ("drugcentral-identifiers.tsv", 3000),
        ("f_ingredient2_3100425.xml", 4000),
    ):
        assert len(terms(shared / "data/terminology" / name)) > least


def read(name, content, tags=()):
    return read_source([write(name, content)], SemanticTags(tags))


@pytest.mark.parametrize(
    "content",
    [
        f'code,term\n{A},"ácido\nzórbico"\n{B},zorbital\n',
        f'term;code\r\n"ácido\r\nzórbico";{A}\r\nzorbital;{B}\r\n',
        f'term,code\n"ácido\nzórbico",{A}\nzorbital,{B}\n',
        f'{A}\t"ácido\nzórbico"\n{B}\tzorbital\n',
        f'code,notes,term\n{A},"uno,\ndos",ácido zórbico\n{B},,zorbital\n',
    ],
)
def test_a_quoted_cell_may_hold_a_line_break(content):
    terminology = read("own.csv", content)
    assert (terminology.terms, terminology.problems) == ([(A, "ácido zórbico"), (B, "zorbital")], [])


def test_stray_quotes_swallow_no_rows():
    found = terms(write("own.tsv", f'code\tterm\n{A}\t"zorbital\n{B}\tzorbitol\n{C}\taguja de 5"\n'))
    assert [code for code, _ in found] == [A, B, C]


@pytest.mark.parametrize(
    "content",
    [
        f"code,term\n{A},zorbital\n{B},1,25-dihidroxizorbitol\n{C},zorbitul\n",
        f"term,code\nzorbital,{A}\nzorbitol 2,5,{B}\nzorbitul,{C}\n",
        f"code,term,synonym\n{A},zorbital,\n{B},zorbitol, sal sódica,\n{C},zorbitul,\n",
        f"{A},zorbital\n{B},zorbitol, sal sódica\n{C},zorbitul\n",
        f"code,term,ward\n{A},zorbital,UCI\n{B},ácido\nzórbico,UCI\n{C},zorbitul,UCI\n",
        f'code,term\n{A},zorbital\n{B},"ácido\nzórbico\n{C},zorbitul\n',
    ],
)
def test_a_row_whose_cells_have_shifted_is_reported_and_left_out(content):
    terminology = read("own.csv", content)
    assert terminology.terms == [(A, "zorbital"), (C, "zorbitul")]
    assert any("left out" in problem for problem in terminology.problems)


@pytest.mark.parametrize(
    "heading", ["Precio del medicamento", "Nombre de la planta", "WardName", "Grupo farmacológico", "Fecha de término"]
)
def test_a_column_about_something_else_gives_no_synonyms(heading):
    content = f"Código;Nombre comercial;{heading};Sinónimo 2\n{A};Zorbital;Cardiología;zorbi\n"
    assert terms(write("own.csv", content)) == [(A, "Zorbital"), (A, "zorbi")]


def test_an_unusual_heading_names_the_terms_if_no_other_can():
    content = f"Código;Nombre en la guía;Nombre de la planta;Notas\n{A};Zorbital;UCI;nuevo\n"
    assert terms(write("own.csv", content)) == [(A, "Zorbital")]


def test_two_columns_of_local_codes_are_not_chosen_between(cli):
    write("own.csv", "Código local;Código nacional;Nombre\n100234;654321;Zorbital\n")
    assert "columns 1 and 2 could each hold the codes" in cli("lookup", "x", "--terminology", "own.csv", status=2).err


OWN = "urn:rebotica:list:guia"


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["100234", "100235"], [("100234", OWN), ("100235", OWN)]),
        ([str(number) for number in range(1000000, 1000010)], [(str(n), OWN) for n in range(1000000, 1000010)]),
        (["100005", "100006"], [("100005", OWN), ("100006", OWN)]),  # the first has a sound check digit
        (["0042", "FARM-7"], [("0042", OWN), ("FARM-7", OWN)]),
        (["17.0", "100234.0"], [("17", OWN), ("100234", OWN)]),
        (["712729.4", "654321.0"], [("712729.4", OWN), ("654321.0", OWN)]),
        ([A, "100234", "100235"], [(A, SNOMED_CT), ("100234", OWN), ("100235", OWN)]),
        ([A, "CHEBI:5", "<null>"], [(A, SNOMED_CT), ("CHEBI:5", CHEBI), ("<null>", "")]),
        ([A, B[:-1], C], [(A, SNOMED_CT), (C, SNOMED_CT)]),
        (["2160-1", "718-8"], [("2160-1", OWN), ("718-8", OWN)]),  # shaped like LOINC's, without its check digit
        (["A01", "B02"], [("A01", OWN), ("B02", OWN)]),  # shaped like CIE-10's, without its point or its name
        (["100234", "1,00E+17"], [("100234", OWN)]),
    ],
)
def test_the_system_of_unlabelled_codes_is_derived_and_announced(cells, expected):
    terminology = read("Guía.csv", "código;nombre\n" + "".join(f"{c};zorbital {n}\n" for n, c in enumerate(cells)))
    assert [(entry.code, entry.system) for entry in terminology.listed] == expected
    assert any(OWN in problem for problem in terminology.problems) == any(system == OWN for _, system in expected)


def test_a_stated_system_is_believed():
    rows = [(A, "https://example.org/guia"), ("PARA", "2.999.1.2"), (B, "SNOMED CT"), ("100234", SNOMED_CT)]
    terminology = read("own.csv", "system,code,term\n" + "".join(f"{s},{c},nombre {c}\n" for c, s in rows))
    assert [entry[:2] for entry in terminology.listed] == [rows[0], ("PARA", "urn:oid:2.999.1.2"), (B, SNOMED_CT)]
    assert [problem.split(": ")[0] for problem in terminology.problems] == ["own.csv, row 5"]


def test_a_table_of_nothing_but_ruined_ids_is_not_taken_for_a_local_list(cli):
    write("own.csv", "code,term\n387517005,zorbital\n")
    assert "check digit is wrong" in cli("lookup", "x", "--terminology", "own.csv", status=2).err


def value_set(tags=(), **parts):
    return read("set.json", json.dumps({"resourceType": "ValueSet", **parts}), tags)


def listing(*members, system=SNOMED_CT):
    return {"system": system, "concept": [{"code": code, "display": f"name {code}"} for code in members]}


def expansion(*members, **fields):
    return {"contains": [{"system": SNOMED_CT, "code": code, "display": f"name {code}"} for code in members], **fields}


def codes_in(terminology):
    return [term.code for term in terminology.terms]


BY_FILTER = {"system": SNOMED_CT, "filter": [{"property": "concept", "op": "is-a", "value": "105590001"}]}


def test_a_value_set_leaves_out_what_it_excludes_in_that_system():
    compose = {"include": [listing(A, B, C)], "exclude": [listing(B), listing(C, system="http://loinc.org")]}
    assert codes_in(value_set(compose=compose)) == [A, C]
    with pytest.raises(rebotica.ReboticaError, match="excludes codes by a filter"):
        value_set(compose={"include": [listing(A)], "exclude": [BY_FILTER]})


def test_another_systems_codes_are_never_taken_for_ids():
    mixed = value_set(compose={"include": [listing(A), listing(B, system="http://loinc.org")]})
    assert codes_in(mixed) == [A] and "1 codes of http://loinc.org" in mixed.problems[0]
    local = value_set(compose={"include": [listing("100234", system="https://example.org/guia")]})
    assert [entry[:2] for entry in local.listed] == [("100234", "https://example.org/guia")]


@pytest.mark.parametrize(
    "parts",
    [
        {"expansion": expansion(A, total=40, offset=0)},
        {"expansion": expansion(A, offset=20)},
        {"expansion": expansion(A, extension=[{"url": "http://hl7.org/x/valueset-toocostly", "valueBoolean": True}])},
        {"compose": {"include": [listing(A), BY_FILTER]}},
        {"compose": {"include": [listing(A), {"valueSet": ["https://example.org/other"]}]}},
        {"compose": {"include": [listing(A), {"system": SNOMED_CT}]}},
    ],
)
def test_a_part_of_a_value_set_is_called_incomplete(parts):
    terminology = value_set(**parts)
    assert codes_in(terminology) == [A] and "incomplete" in terminology.problems[0]


def test_a_whole_expansion_overrules_the_definition_and_its_headings_are_no_members():
    heading = {"system": SNOMED_CT, "code": C, "display": "group", "abstract": True, **expansion(A)}
    terminology = value_set(compose={"include": [listing(B), BY_FILTER]}, expansion={"total": 2, "contains": [heading]})
    assert (codes_in(terminology), terminology.problems) == ([A], [])


def test_a_regional_language_code_is_spanish_too(releases):
    write_rf2("spain", [], [(A, "1", NAME, "zorbamicina (sustancia)")], "es-ES", edition="SpainExtension")
    assert terms("int", "spain")[0] == (A, "zorbamicina")


@pytest.mark.parametrize(
    ("spanish", "english"),
    [
        ("forma farmacéutica de producto medicinal", "medicinal product form"),
        ("trastorno", "disorder"),
        ("régimen/tratamiento", "regime/therapy"),
        ("anomalía morfológica", "morphologic abnormality"),
        ("situación", "situation"),
    ],
)
def test_a_tag_is_the_same_in_either_language(spanish, english):
    write_rf2("es", [], [(A, "1", NAME, f"uno ({spanish})"), (B, "1", NAME, "dos (sustancia)")], "es")
    assert terms("es", tags=[english]) == terms("es", tags=[spanish]) == [(A, "uno")]


def test_a_zip_beside_its_unpacked_folder_counts_once_and_alone_is_read(releases):
    expected = terms("int", "es")
    shutil.copytree("int", "downloads/int")
    for name in ("int", "es"):
        shutil.make_archive(f"downloads/{name}", "zip", base_dir=name)
    assert terms("downloads") == terms("int", "downloads/int.zip", "es") == expected
    assert len(rf2.snapshot_files(Path("downloads"))) == 4


def test_a_source_must_serve_one_layer_but_not_all(releases):
    drugs = write("identifiers.tsv", f"DRUG_NAME\tIDENTIFIER\tID_TYPE\nZorbamycin\t{A}\tSNOMEDCT_US\n")
    paths = [Path("int"), drugs]
    of_diseases = cache.load_indexes(paths, SemanticTags(["disorder"], takes_drug_lists=False))
    assert list(map(len, of_diseases)) == [0, 0]
    cache.check_indexes(of_diseases + cache.load_indexes(paths, SemanticTags()))
    with pytest.raises(rebotica.ReboticaError, match="no active term with the tag disorder"):
        cache.check_indexes(of_diseases)


def test_an_index_of_an_earlier_layout_is_rebuilt_without_a_word(monkeypatch, caplog, tmp_path):
    monkeypatch.setenv("REBOTICA_CACHE", str(tmp_path / "cache"))
    path = write("own.tsv", f"{A}\tzorbital\n")
    cache.load_indexes([path], SemanticTags())
    (file,) = Path("cache").iterdir()
    with numpy.load(file) as stored:
        earlier = {name: stored[name] for name in stored if name not in ("origin", "useless", "listed")}
    numpy.savez(file, **earlier | {"state": "of layout 1"})
    assert cache.own_lists(cache.load_indexes([path], SemanticTags()))[0][1][0].code == A
    assert not caplog.records


def test_a_published_list_with_a_cell_that_is_no_code_reports_it():
    rows = f"a\t\tSNOMEDCT_US\nb\t#N/A\tSNOMEDCT_US\nc\t{A}\tSNOMEDCT_US\n"
    terminology = read("identifiers.tsv", f"DRUG_NAME\tIDENTIFIER\tID_TYPE\n{rows}")
    assert terminology.terms == [(A, "c")] and len(terminology.problems) == 2


def test_a_row_that_is_marked_inactive_is_left_out():
    assert terms(write("own.csv", f"código;nombre;activo\n{A};uno;Sí\n{B};dos;No\n{C};tres;0\n")) == [(A, "uno")]


def test_a_table_of_nothing_but_its_header_says_so():
    with pytest.raises(rebotica.ReboticaError, match="no rows under its header"):
        read("own.csv", "code,term\n")
