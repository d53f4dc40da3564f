"""A hospital's own list. The lists and notes here are model-written."""

import csv
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import rebotica
from rebotica.document import LOINC, SNOMED_CT, Concept, Document, Mention
from rebotica.linking.formulary.presentations import Presentation, split_name
from rebotica.terminology.cache import side_rows
from rebotica.terminology.systems import CIE10
from rebotica.text.phrase_index import Phrases, phrase_key
from rebotica.text.sentences import segment
from samples import ROOT, read, sctid, write

SYSTEM = "https://example.org/guia"
FORMAT_1 = ROOT / "tests/released/format-1/model"
GUIDE = [
    ("100234", "PARACETAMOL 1 G COMPRIMIDOS", "", ""),
    ("100235", "PARACETAMOL 1 G SOLUCION PARA PERFUSION", "", ""),
    ("100236", "PARACETAMOL 500 MG COMPRIMIDOS", "", ""),
    ("100300", "TOLBRINEX 20 MG CAPSULAS", "omeprazol", ""),
    ("100301", "Quelpar", "zorbamicina", "J01XX99"),
    ("100400", "Mirtovan", "", ""),
    ("100401", "MIRTOVAN", "", ""),
    ("100500", "GLUCOSA 5% 500 ML", "", ""),
    ("100600", "Mezcla de Ferrer con lidocaína", "", ""),
    ("100700", "METAMIZOL NORMON 575 MG CAPSULAS", "", ""),
    ("100800", "ASPIRINA 100", "", ""),
]


@pytest.fixture(scope="module")
def guide(tmp_path_factory):
    rows = "".join(";".join([*row, SYSTEM]) + "\n" for row in GUIDE)
    return write(tmp_path_factory.mktemp("guide") / "guia.csv", f"Código;Nombre;Principio activo;ATC;Sistema\n{rows}")


@pytest.fixture(scope="module")
def with_guide(guide):
    return rebotica.load(terminology=guide)


def listed_codes(document):
    return [(m.text, m.code if m.concept and m.concept.system == SYSTEM else None) for m in document.mentions]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Sigue con quélpar.", [("quélpar", "100301")]),
        ("Toma Tolbrinex por la mañana.", [("Tolbrinex", "100300")]),
        ("Toma omeprazol 20 mg.", [("omeprazol", "100300")]),
        ("Toma PARACETAMOL 1 G COMPRIMIDOS.", [("PARACETAMOL", "100234")]),
        ("Se pauta paracetamol 1000 mg i.v. cada 8 h.", [("paracetamol", "100235")]),
        ("Toma paracetamol 0,5 g.", [("paracetamol", "100236")]),
        ("Toma paracetamol 1 g.", [("paracetamol", None)]),  # two products have that strength
        ("Toma paracetamol y metamizol 575 mg.", [("paracetamol", None), ("metamizol", "100700")]),
        ("Toma aspirina 100 y luego aspirina 300.", [("aspirina", "100800"), ("aspirina", None)]),
        ("Se pauta metamizol 2 g.", [("metamizol", None)]),
        ("Metamizol\n2 g iv", [("Metamizol", None)]),
        ("Para el dolor se deja pautado metamizol\nintravenoso.", [("metamizol", None)]),
        ("Toma paracetamol\n500 mg cada 8 h.", [("paracetamol", "100236")]),
        ("- Metamizol\n- Ketorolaco 30 mg iv", [("Metamizol", "100700"), ("Ketorolaco", None)]),
        ("Se pauta metamizol intravenoso.", [("metamizol", None)]),
        ("Sigue con Mirtovan.", [("Mirtovan", None)]),
        ("En la analítica, glucosa normal.", [("glucosa", None)]),
        ("Se pauta glucosa 5% en perfusión.", [("glucosa", "100500")]),
        ("Usa mezcla de Ferrer con lidocaína.", [("mezcla de Ferrer con lidocaína", "100600"), ("lidocaína", None)]),
    ],
)
def test_a_listed_drug_is_found_and_gets_the_row_that_the_note_means(with_guide, text, expected):
    assert listed_codes(with_guide(text)) == expected


def test_what_the_list_does_not_settle_keeps_its_snomed_code(with_guide, pipeline):
    text = "Toma paracetamol y prednisona."
    concepts = [mention.concept for mention in with_guide(text).mentions]
    assert concepts == [mention.concept for mention in pipeline(text).mentions]
    assert {concept.system for concept in concepts} == {SNOMED_CT}


def test_lookup_offers_the_list_and_reports_a_name_on_two_rows(cli, guide):
    outcome = cli("lookup", "mirtovan", "--terminology", guide, "--json")
    first, second = (json.loads(line) for line in outcome.out.splitlines()[:2])
    assert (first["code"], second["code"], first["system"]) == ("100400", "100401", SYSTEM)
    assert first["confidence"] == second["confidence"] < 0.5
    assert outcome.err.count("100400 (row 7) and 100401 (row 8)") == 1


def test_an_id_on_two_rows_is_not_given_by_chance_either():
    own = write("own.csv", f"code,term\n{sctid(1)},zorbamicina\n{sctid(2)},Zorbamicina\n{sctid(3)},Quelpar\n")
    mentions = rebotica.load(terminology=own)("Toma zorbamicina y sigue con quelpar.").mentions
    assert [(mention.text, mention.code) for mention in mentions] == [("zorbamicina", None), ("quelpar", sctid(3))]


def test_a_format_1_model_finds_nothing_new_by_a_table_that_release_1_took():
    text = "Sigue con quelpar."
    for code, is_found in ((sctid(3), False), ("F-17", False), ("100234", True)):
        own = write(f"{code}.csv", f"code,term\n{code},sigue con\n")
        found = [mention.text for mention in rebotica.load(FORMAT_1, terminology=own)(text).mentions]
        assert ("Sigue con" in found) == is_found


def test_a_list_of_diagnoses_adds_no_substance():
    own = write("own.csv", "código;diagnóstico\nK02.9;caries\n")
    assert not rebotica.load(terminology=own)("Tiene caries.").mentions


def test_a_changed_list_is_another_job(cli):
    write("a.txt", "Sigue con quelpar.")
    for code in ("100234", "100235"):
        cli("annotate", "a.txt", "out", "--terminology", write("own.csv", f"code,term\n{code},quelpar\n"))
        assert code in read("out/a.ann")


@pytest.mark.slow
def test_ingredients_and_atc_follow_a_local_code(cli, guide):
    write("a.txt", "Toma paracetamol 500 mg, Tolbrinex y Quelpar.")
    cli("annotate", "a.txt", "out.csv", "--terminology", guide, "--facts")
    with Path("out.csv").open(encoding="utf-8-sig") as table:
        rows = [[row[c] for c in ("code", "system", "display", "ingredients", "atc")] for row in csv.DictReader(table)]
    assert rows == [
        ["100236", SYSTEM, "PARACETAMOL 500 MG COMPRIMIDOS", "paracetamol", "N02BE01"],
        ["100300", SYSTEM, "TOLBRINEX 20 MG CAPSULAS", "omeprazol", "A02BC01"],
        ["100301", SYSTEM, "Quelpar", "zorbamicina", "J01XX99"],
    ]


@pytest.mark.parametrize(
    ("name", "drug"),
    [
        ("VITAMINA B12 1.000 MCG AMPOLLAS", "VITAMINA B12"),
        ("5-FLUOROURACILO 50 MG/ML", "5-FLUOROURACILO"),
        ("AMOXICILINA/CLAVULANICO 875/125MG", "AMOXICILINA/CLAVULANICO"),
        ("Enalapril maleato 5 mg", "Enalapril"),
        ("Factor IV", "Factor IV"),
        ("Solución de Ferrer", "Solución de Ferrer"),
    ],
)
def test_a_name_is_cut_before_its_presentation(name, drug):
    assert split_name(name)[0] == drug


@given(st.text("aÁb 10,./'%mgµΜlİ(\n", max_size=30))
def test_any_name_is_read_and_any_match_has_its_key(text):
    drug, rest = split_name(text)
    assert text.startswith(drug) and text.endswith(rest) and not Presentation.of(rest).rules_out(Presentation.of(rest))
    for start, end, key in Phrases(["ab", "b 1", "a (b)"]).find(segment(Document("", text))):
        assert phrase_key(text[start:end]) == key


@pytest.mark.parametrize(
    ("table", "system"),
    [
        ("código;descripción\nJ18.9;neumonía\nI10;hipertensión\n", CIE10),
        ("CIE-10;nombre\nJ18;neumonía\n", CIE10),
        ("code;term;system\nJ189;neumonía;CIE-10-ES\n", CIE10),
        ("código;prueba\n2160-0;creatinina\n718-7;hemoglobina\n", LOINC),
    ],
)
@pytest.mark.slow
def test_a_table_of_cie10_or_loinc_stands_beside_snomed_ct(table, system):
    loaded = rebotica.load(terminology=write("own.csv", table), layers="substances,diseases")
    assert len(side_rows(loaded._model.terminologies, system)) == table.count("\n") - 1
    concepts = [mention.concept for mention in loaded("Tiene neumonía. Creatinina 1,2 mg/dl.").mentions]
    assert [concept.system for concept in concepts] == [SNOMED_CT] * 2


def test_a_row_that_a_person_chose_outweighs_the_name(guide):
    model = rebotica.load(terminology=guide, facts=True)._model
    chosen = Mention(0, 7, "NORMALIZABLES", "Nolotil", Concept("100300", source="corrections", system=SYSTEM))
    [described] = model.describe(segment(Document("", "Nolotil", mentions=(chosen,)))).mentions
    assert (described.ingredients, described.atc) == (("omeprazol",), ("A02BC01",))
