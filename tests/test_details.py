import re
import unicodedata
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from details_cases import ROLES, cases, model_for, read, rows_of, written
from rebotica import bundled
from rebotica.document import DETAILS, Concept, Document, Mention
from rebotica.facts.details.edited import numbers_of
from rebotica.facts.details.stage import Details
from rebotica.medicines.register import Product
from rebotica.parts import read_part
from rebotica.pipeline import run_stages
from rebotica.stage import Fills
from rebotica.text.quantities import shipped_grammar
from rebotica.training.quantities.parts import sold_strengths
from samples import ROOT

NUMBERS = ("amount", "amount_unit", "per_day", "intake_amount", "daily_amount", "loinc")


@pytest.mark.parametrize("kind", ROLES)
def test_the_written_notes_get_their_rows(kind):
    found = [(note, [written(row) for row in rows_of(read(kind, note))]) for note, _ in cases(kind)]
    assert len(found) > 10 and [pair for pair in zip(found, cases(kind), strict=True) if pair[0] != pair[1]] == []


def numbers(document):
    return [
        (*(getattr(row, name) for name in NUMBERS), bool(row.when), bool(row.duration)) for row in rows_of(document)
    ]


TYPINGS = {
    "blank lines": lambda note: note.replace("\n", "\n\n"),
    "CRLF": lambda note: note.replace("\n", "\r\n"),
    "decomposed accents": lambda note: unicodedata.normalize("NFD", note).replace("}", "}\u200b"),
    "no-break spaces": lambda note: re.sub(r"(?<=\d) (?=mg)", "\xa0", note),
    "capitals": lambda note: note if re.search("mUI|mM", note) else note.upper().replace("Μ", "µ"),
}


@pytest.mark.slow
@pytest.mark.parametrize("typing", TYPINGS)
@pytest.mark.parametrize("kind", ROLES)
def test_the_way_of_typing_changes_no_number(kind, typing):
    notes = [note for note, _ in cases(kind)]
    assert [note for note in notes if numbers(read(kind, note)) != numbers(read(kind, TYPINGS[typing](note)))] == []


@pytest.mark.parametrize("status", ["negated", "possible"])
def test_a_test_that_is_denied_or_only_supposed_has_no_value(status):
    assert [row.value for row in rows_of(read("results", "{procalcitonina} mayor de 2", status=status))] == [None]
    assert [row.value for row in rows_of(read("measurements", "fiebre de 38 ºC", status=status))] == [None]


def test_a_drug_that_is_taken_as_needed_has_no_daily_amount():
    (row,) = rows_of(read("doses", "{Nolotil} 575 mg cada 8 h", qualifier="as_needed"))
    assert (row.intake_amount, row.daily_amount) == (575, None)


def test_details_that_a_mention_came_with_are_replaced():
    once = read("doses", "Toma {enalapril} 5 mg.")
    (mention,) = once.mentions
    stale = replace(mention, route="iv", value="3", daily_amount=9.0, when="ayer", series=(mention,))
    assert model_for().details(replace(once, mentions=(stale,))).mentions == once.mentions
    (allergen,) = model_for().details(replace(once, mentions=(replace(stale, role="allergen"),))).mentions
    assert written(allergen) == "enalapril:" and not allergen.series


def test_a_hospitals_own_phrases_win():
    own = [("con la cena tardía", "frequency", 2.0), ("por el tubito", "route", None), ("pocho", "result", None)]
    model = model_for(threshold=0.5)
    part = read_part(bundled.DEFAULT_MODEL / "quantities")
    model.details = Details(part, model.details.measures, model.kind_of, own)
    (drug,) = read("doses", "{Enalapril} 5 mg por el tubito con la cena tardía", model).mentions
    assert (drug.route, drug.frequency, drug.daily_amount) == ("por el tubito", "con la cena tardía", 10)
    assert read("results", "{Ferritina} pocho", model).mentions[0].value == "pocho"


def test_edited_cells_give_their_numbers():
    (drug,) = read("doses", "{Enalapril} 5 mg 1-0-1").mentions
    assert numbers_of(replace(drug, dose="10 mg", frequency="2-0-1")) == {
        "amount": 10,
        "amount_unit": "mg",
        "per_day": 2,
        "intake_amount": None,
        "daily_amount": 30,
    }
    test = replace(drug, role="test", value="1,4", unit="mg/dl", concept=Concept("15373003"))
    assert [numbers_of(test)[name] for name in ("amount", "amount_unit", "per_day")] == [1.4, "mg/dL", None]
    systolic, _ = rows_of(read("measurements", "TA 150/90"))
    assert numbers_of(replace(systolic, value="14"))["amount"] == 140


def test_the_manuals_examples_hold():
    lines = (ROOT / "docs/doses.md").read_text(encoding="utf-8").split("## Columns")[0].splitlines()
    examples = [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in lines if line.startswith("| `")]
    assert len(examples) > 5
    for text, *expected in examples:
        (row,) = rows_of(read("doses", re.sub(r"^\w+", r"{\g<0>}", text)))
        cells = (getattr(row, name) for name in ("dose", "frequency", *NUMBERS[:-1]))
        assert [f"{cell:g}" if isinstance(cell, float) else cell or "" for cell in cells] == expected


def test_strengths_are_those_of_products_with_one_ingredient():
    products = [
        Product("EUTIROX 88 microgramos COMPRIMIDOS", ("LEVOTIROXINA SODICA",), ""),
        Product("LEVO 0,1 MG", ("LEVOTIROXINA SODICA",), ""),
        Product("GOTAS 5 mg/ml", ("LEVOTIROXINA SODICA",), ""),
        Product("DUO 5 mg", ("A", "B"), ""),
    ]
    assert list(sold_strengths(products, shipped_grammar()).strengths.values()) == [{"mass": [88, 100]}]


FRAGMENTS = """no si de a y por ( ) , ; : . / + - → | ½ 0 1 1-0-1 1.250 20 <5 mg UI comp /día c/0h cada tres veces
iv luego hasta subir cena desayuno medio 2015 12/03 hoy basal días TA 120/80 kg sat % NYHA II orina objetivo
normal positivo para e\u0301 \u200b İ ß ﬁ ٣ ² º hierro K 0-0-0 31/02 99999999999999"""
PIECES = st.sampled_from([*FRAGMENTS.split(), " ", " ", " ", "\n", "\r\n", "\t"])


@pytest.mark.slow
@settings(max_examples=400)
@given(st.lists(PIECES, min_size=1, max_size=25), st.sampled_from(["", " ", " "]), st.data())
def test_any_spans_of_any_text_get_evidence_inside_it(pieces, joint, data):
    text, model = joint.join(pieces), model_for("substances,measurements")
    starts = sorted(data.draw(st.lists(st.integers(0, len(text) - 1), max_size=4)))
    spans = [(start, min(start + data.draw(st.integers(1, 7)), len(text))) for start in starts]
    labels = st.sampled_from(["NORMALIZABLES", "SINTOMA", "MEDICION"])
    given = tuple(Mention(start, end, data.draw(labels), text[start:end]) for start, end in spans)
    (placed,) = run_stages(model, [Document("note", text, mentions=given)], given=[Fills.MENTIONS])
    roles = (
        replace(m, role=data.draw(st.sampled_from(["medication", "test"])), status="present") for m in placed.mentions
    )
    forced = model.loinc(model.details(replace(placed, mentions=tuple(roles))))
    for row in (*rows_of(forced), *rows_of(read("measurements", text))):
        for fact, start, end in row.evidence:
            assert 0 <= start < end <= len(text)
            assert fact not in DETAILS or getattr(row, fact) == " ".join(text[start:end].split())
