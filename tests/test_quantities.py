import unicodedata
from datetime import date
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rebotica.text.quantities import NoteQuantities, cells, shipped_grammar


def note(text):
    return NoteQuantities(text, shipped_grammar())


def quantities(text):
    return note(text).between(0, len(text))


@pytest.mark.parametrize(
    ("text", "amount", "ucum"),
    [
        (".25 mg", 0.25, "mg"),
        ("2, 5 mg", 2.5, "mg"),
        ("38'2 ºC", 38.2, "Cel"),
        ("15 000", 15000, None),
        ("6 420 pg/ml", 6420, "pg/mL"),
        ("5,000 UI", 5000, "[iU]"),
        ("2.400.000 U.I", 2_400_000, "[iU]"),
        ("1.234,5", 1234.5, None),
        ("2,4 millones de UI", 2_400_000, "[iU]"),
        ("4,5 MUI", 4.5, "10*6.[iU]"),
        ("2 mUI", 2, "m[iU]"),
        ("5 mM", 5, "mmol/L"),
        ("5 mm", 5, "mm"),
        ("1 y 1/2 comprimidos", 1.5, "{tablet}"),
        ("comprimido y medio", 1.5, "{tablet}"),
        ("un cuarto de comprimido", 0.25, "{tablet}"),
        ("treinta y cinco mg", 35, "mg"),
        ("2 µg.kg-1", 2, "ug/kg"),
        ("175 mg/m²", 175, "mg/m2"),
        ("12,5 x10^3/µL", 12.5, "10*3/uL"),
        ("7 x 10⁹/L", 7, "10*9/L"),
        ("350/mm3", 350, "/mm3"),
        ("28 mL/min/1,73 m2", 28, "mL/min/{1.73_m2}"),
        ("1,05 mg%", 1.05, "mg/dL"),
        ("24/26 mg", None, "mg"),
        ("<0,01 ng/ml", None, "ng/mL"),
    ],
)
def test_amounts(text, amount, ucum):
    (found,) = quantities(text)
    assert (found.start, found.end, found.amount, found.unit and found.unit.ucum) == (0, len(text), amount, ucum)


@pytest.mark.parametrize(
    ("text", "amount"),
    [
        ("2.440\nK 4,1", 2440),
        ("2,440\nK 4,1", 2.44),
        ("2,440\nK 4.1", 2440),
        ("2.440\nK 4.1", None),
        ("2,440", None),
        ("12.500\nK 4.1", 12500),
        ("1.250 mg\nK 4.1", 1250),
        ("2,440\nel 12.03.2024", None),
    ],
)
def test_the_whole_note_decides_the_decimal_sign(text, amount):
    assert quantities(text)[0].amount == amount


@pytest.mark.parametrize(
    ("after", "is_dose", "is_result"),
    [
        (" 500 mg", True, False),
        ("® 20 1-0-0", True, False),
        (": 2 comprimidos", True, False),
        (" c/8h", True, False),
        ("++ sérico de 9,1 mg/dl", False, True),
        ("........ 4,1", False, True),
        ("\n4,1 mg/dl", False, True),
        ("\n2. Dieta", False, False),
        (" 2,1 U 98 Na 140", False, True),
        (" cada 8 h", True, False),
        (" medio comprimido", True, False),
        (" 2015", False, False),
        (" a 130 lpm", False, False),
        (" 12/03/2024", False, False),
        (" 3 días", False, False),
        (" de mama", False, False),
    ],
)
def test_what_follows_a_name(after, is_dose, is_result):
    read = note("Ca" + after)
    assert (read.dose_follows(2), read.result_follows(2)) == (is_dose, is_result)


def test_an_amount_before_its_name():
    assert note("con 197 mg/dl de glucosa").before(17).amount == 197
    assert note("con 197 mg/dl y glucosa").before(16) is None


def test_the_digits_of_a_code_are_no_amount():
    assert [found.amount for found in quantities("DM2, COVID-19, SatO2 100%")] == [100]


@pytest.mark.parametrize(
    ("frequency", "timing"),
    [
        ("1-0-1", (2, 1, "d")),
        ("c/8 hs", (1, 8, "h")),
        ("cada 6 meses", (1, 6, "mo")),
        ("mensual", (1, 1, "mo")),
        ("tres veces por semana", (3, 1, "wk")),
        ("1-0-1 los lunes y jueves", (4, 1, "wk")),
        ("de lunes a viernes", (5, 1, "wk")),
        ("a días alternos", (1, 2, "d")),
        ("10 mg en desayuno y 5 mg en cena", (2, 1, "d")),
        ("por la noche, al acostarse", (1, 1, "d")),
        ("si dolor", (None, 1, "d")),
    ],
)
def test_a_frequency_as_a_period(frequency, timing):
    assert cells.schedule_of(frequency)[1:4] == timing


TODAY = date(2025, 1, 31)


@pytest.mark.parametrize(
    ("cell", "end"),
    [
        ("10 días", date(2025, 2, 10)),
        ("un mes", date(2025, 2, 28)),
        ("semana y media", date(2025, 2, 10)),
        ("hasta el 6 de febrero", date(2025, 2, 6)),
        ("hasta abril", date(2025, 4, 30)),
        ("hasta diciembre", date(2024, 12, 31)),
        ("hasta fin de año", date(2025, 12, 31)),
        ("solo la primera semana", date(2025, 2, 7)),
        ("otra semana", date(2025, 2, 7)),
        ("último día el 6 de febrero", date(2025, 2, 6)),
        ("termina el día 16", date(2025, 2, 16)),
        ("hasta el 31", date(2025, 1, 31)),
        ("hasta el viernes", date(2025, 2, 7)),
        ("el viernes", None),
        ("6 ciclos", None),
        ("5-7 días", None),
        ("de por vida", None),
        ("desde marzo", None),
    ],
)
def test_the_end_of_a_course(cell, end):
    assert cells.end_of(cell, TODAY) == end


@pytest.mark.parametrize(
    ("when", "day", "is_earlier"),
    [
        ("en 2015", "2015", True),
        ("2025", "2025", False),
        ("hace 3 años", "2022", True),
        ("hace dos meses", "2024-11", True),
        ("ayer", "2025-01-30", True),
        ("al alta", "2025-01-31", False),
        ("del 12/11", "2024-11-12", True),
        ("12/11", "2024-11-12", True),
        ("el 3 de febrero", "2025-02-03", False),
        ("en marzo", "2024-03", True),
        ("mar-24", "2024-03", True),
        ("31/02/2024", None, False),
        ("al ingreso", None, True),
        ("Ingreso", None, True),
        ("basal", None, True),
        (None, None, False),
    ],
)
def test_a_time_as_a_date(when, day, is_earlier):
    found = cells.date_of(when, TODAY)
    assert (found and found.isoformat(), cells.is_earlier(when, TODAY)) == (day, is_earlier)


def test_bounds():
    values = ["<0,01", "≥ 90", "mayor de 2", "3", "positivo"]
    assert list(map(cells.bound_of, values)) == [("<", 0.01), (">=", 90), (">", 2), None, None]


@given(
    st.integers(0, 999), st.integers(1, 99), st.sampled_from(",.'"), st.sampled_from(["", " ", "\n", "\xa0", "\n\n"])
)
def test_any_decimal_is_read_back(whole, places, sign, gap):
    (found,) = quantities(f"{whole}{sign}{places}{gap}mg")
    assert found.amount == float(f"{whole}.{places}") and found.unit.ucum == "mg"


@given(st.integers(1, 999), st.integers(0, 9), st.sampled_from(".  "))
def test_any_round_thousands_are_read_back(thousands, hundreds, sign):
    assert quantities(f"{thousands}{sign}{hundreds}00 UI")[0].amount == thousands * 1000 + hundreds * 100


WORDS = (
    "0 1 2,5 .25 1/2 ½ 1-0-1 12/03 2015 < mg UI comp / - y de cada h días medio en cena hace día el ó ® ٣ İ x10^3 , ."
)
TEXTS = st.lists(st.sampled_from(WORDS.split()), max_size=12)


@given(TEXTS, st.sampled_from(["", " "]))
def test_quantities_are_in_order_and_inside_the_text(words, joint):
    text = unicodedata.normalize("NFD", joint.join(words))
    found = quantities(text)
    assert all(0 <= each.start < each.end <= len(text) for each in found)
    assert all(one.end <= other.start for one, other in pairwise(found))
    for function in (cells.schedule_of, cells.length_of, cells.bound_of, cells.level_unit_of):
        function(text)
    cells.end_of(text, TODAY), cells.date_of(text, TODAY)


@given(TEXTS)
def test_wrapping_changes_no_quantity(words):
    def values(joint):
        return [
            (each.kind, each.numbers, each.unit, each.schedule, each.time) for each in quantities(joint.join(words))
        ]

    assert values(" ") == values("\n")
