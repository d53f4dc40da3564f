"""Lines, clauses and sections, and that neither wrapping nor blank lines change them."""

import textwrap
import unicodedata
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from facts_cases import in_context, marked_notes, shipped_facts, unmarked
from rebotica.document import Document
from rebotica.facts.places import clause_number, lead_in
from rebotica.text.clauses import LONGEST_CLAUSE
from rebotica.text.lines import find_lines
from rebotica.text.sentences import segment
from samples import ROOT, read

FOOTER = "Este mensaje y sus adjuntos son confidenciales, y se dirigen solo a quien figura como destinatario. " * 3
NOTES = list(marked_notes())


def laid_out(text):
    return shipped_facts().sections(Document("note", text))


def wrapped(text, width):
    options = {"break_long_words": False, "break_on_hyphens": False, "expand_tabs": False, "replace_whitespace": False}
    return "\n".join(textwrap.fill(line, width, **options) for line in text.split("\n"))


def lines(text):
    return [" ".join(text[start:end].split()) for start, end in find_lines(text)]


def outline(text):
    """The words of each sentence, clause and section."""
    document = shipped_facts().sections(segment(Document("note", text)))
    spans = [*document.clauses, *((section.start, section.end) for section in document.sections)]
    return document.sentences, [unicodedata.normalize("NFC", text[start:end]).split() for start, end in spans]


@given(st.lists(st.sampled_from(NOTES), min_size=1, max_size=3), st.sampled_from(["\n\n", "\r\n", "\n \n\n", "\r"]))
def test_blank_lines_and_decomposed_accents_change_nothing(notes, line_break):
    text = wrapped(unmarked("\n".join(notes))[0].text, 60)
    assert outline(unicodedata.normalize("NFD", text).replace("\n", line_break)) == outline(text)


def test_wrapping_changes_the_facts_of_at_most_one_mention_in_a_hundred():
    random, changed, count = Random(1), 0, 0
    for note in NOTES:
        document = unmarked(note)[0]
        other_text = wrapped(document.text, random.randint(40, 80))
        if len(other_text) != len(document.text) or other_text == document.text:
            continue
        other = Document("note", f"{other_text}\n\n{FOOTER}", mentions=document.mentions)
        for one, another in zip(in_context(document).mentions, in_context(other).mentions, strict=True):
            changed += (one.role, one.status) != (another.role, another.status)
            count += 1
    assert count > 100 and changed <= count / 100


@pytest.mark.parametrize(
    "meant",
    [
        ["Toma paracetamol 1 g. Evitar\nibuprofeno."],
        ["Toma paracetamol 1 g. Evitar\n\nNolotil."],
        ["Se interna con levofloxacina\n750 mg cada 24 horas"],
        ["Tiene la fosfatasa\r\nalcalina alta."],
        ["omeprazol 20 mg", "enalapril 10 mg"],
        ["HTA", "DM2", "parkinson"],
        ["Alergias: no", "Asma"],
        ["Toma vitamina E", "Camina a diario"],
    ],
)
def test_a_wrap_is_told_from_the_end_of_a_line(meant):
    assert lines("\n".join(meant)) == [" ".join(line.split()) for line in meant]


def test_a_long_footer_does_not_hide_the_wraps_above_it():
    prose = "Acude por disnea de tres días de evolución y se decide cambiar Sintrom por Eliquis en la próxima visita."
    assert "cambiar\nSintrom" in wrapped(prose, 32)
    assert lines(f"{wrapped(prose, 32)}\n{FOOTER}") == [prose, FOOTER.strip()]


@pytest.mark.parametrize(
    ("text", "is_listed"),
    [
        ("Se suspenden:\n\n- Sintrom\n\n- Adiro", True),
        ("Se suspenden:\nSintrom.\nAdiro", True),
        ("**Se suspenden:**\n1. Sintrom. Por el sangrado.\n2. Adiro", True),
        ("Se suspenden:\n- Sintrom\nSigue con Adiro", False),
        ("- Se suspenden:\n- Adiro", False),
        ("Se suspenden:\nSintrom\nPLAN\nAdiro", False),
    ],
)
def test_a_lead_in_holds_for_its_list(text, is_listed):
    document = laid_out(text)
    assert (lead_in(document, clause_number(document.clauses, len(text) - 1)) is not None) == is_listed


@pytest.mark.parametrize(
    ("marked", "section"),
    [
        ("AP: HTA con {enalapril}", "history"),
        ("Varón de 60 años. TTO: {enalapril}", "treatment"),
        ("**Medicación habitual**\n\n{enalapril}", "home_medication"),
        ("3. TRATAMIENTO AL ALTA\n- {enalapril}", "treatment"),
        ("RAM - {enalapril}", "allergies"),
        ("ALERGIAS\n--------\n{enalapril}", "allergies"),
        ("ANTECEDENTES\nAlergias: no\nHTA con {enalapril}", "history"),
        ("Alergias:\n\n- penicilina\n\n- {enalapril}", "allergies"),
        ("Alergias: NAMC. HTA con {enalapril}", None),
        ("Tratamiento habitual: Adiro 100.\n\n{Enalapril} 5 mg.", "home_medication"),
        ("Tratamiento habitual: Adiro 100. En urgencias le ponen {enalapril}.", None),
        ("Medicación habitual:\n- Adiro\nAcude por tos, y se retira {enalapril}.", None),
        ("TRATAMIENTO:\nDESAYUNO:\n{enalapril}", "treatment"),
        ("Al·lèrgies: {enalapril}", "allergies"),
        ("AF: 4,2 ng/ml y {B12} 300", None),
        ("Alergia a {enalapril}: tos", None),
        ("EVOLUCIÓN:\nBien.\n\nFIRMA DEL FACULTATIVO:\n{enalapril}", None),
    ],
)
def test_sections(marked, section):
    assert in_context(unmarked(marked)[0]).mentions[0].section == section


@pytest.mark.parametrize(
    "clauses",
    [
        ["Toma vitamina D. ", "Toma hierro."],
        ["Un comp. cada 8 h. ", "No fuma."],
        ["1 COMP. CADA 8 H. ", "NO FUMA."],
        ["Visto por la Dra. Ruiz por E. coli en orina."],
        ["toma 5 mg. ", "no fuma"],
        ["Tiene dolor.", "No fuma."],
        ["Plan\r\n", "1. Dieta\r\n", "2. Paseo"],
        ["Sigue sin tomar el hierro que le\nhabían recetado"],
        ["- Alergias: no.  ", "AP: asma"],
    ],
)
def test_clauses(clauses):
    document = laid_out("".join(clauses))
    assert [document.text[start:end] for start, end in document.clauses] == [clause.strip() for clause in clauses]


def test_a_line_without_end_is_cut_into_bounded_clauses():
    clauses = laid_out("hierro 5 mg, " * 2000 + "x" * 5000).clauses
    assert max(end - start for start, end in clauses) <= LONGEST_CLAUSE and clauses[-1].end == 31_000


def test_every_kind_of_section_is_documented():
    assert [kind for kind in shipped_facts().headings.kinds if f"`{kind}`" not in read(ROOT / "docs/facts.md")] == []
