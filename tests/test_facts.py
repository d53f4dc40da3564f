import re
import shutil
import unicodedata
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facts_cases import facts_of, marked_notes, unmarked
from rebotica import bundled
from rebotica.document import DETAILS, Document, Mention
from rebotica.errors import ReboticaError
from rebotica.facts.storage import load_facts
from rebotica.parts import read_part
from rebotica.text.clauses import LONGEST_CLAUSE
from samples import ROOT, read, write

PART = bundled.DEFAULT_MODEL / "facts"


@pytest.fixture(scope="module")
def facts():
    return load_facts(read_part(PART))


def with_facts(facts, document):
    return facts.details(facts.status(facts.role(facts.sections(document))))


def first_mention(facts, marked):
    return with_facts(facts, unmarked(marked)[0]).mentions[0]


def outside_marks(change):
    """A change to a note's words, and to the details that are marked, which leaves the marks' keywords alone."""

    def changed_mark(mark):
        name, *fields = mark[1].split("|")
        fields = [field[:2] + change(field[2:]) if field[1] == "=" else field for field in fields]
        return "{" + "|".join([change(name), *fields]) + "}"

    return lambda note: re.sub(
        r"(?s)\{(.*?)\}|[^{]+", lambda part: changed_mark(part) if part[1] else change(part[0]), note
    )


def without_accents(text):
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text))


SPELLINGS = {
    "as written": lambda note: note,
    "CRLF": lambda note: note.replace("\n", "\r\n"),
    "decomposed accents": lambda note: unicodedata.normalize("NFD", note),
    "no accents": without_accents,
    "capitals": outside_marks(lambda text: text.upper().replace("Μ", "µ")),
    "no-break spaces": lambda note: re.sub(r"(?<=\d) (?=mg)(?![^{]*\})", "\xa0", note),
}


@pytest.mark.parametrize(
    "spelling", ["as written", *(pytest.param(s, marks=pytest.mark.slow) for s in list(SPELLINGS)[1:])]
)
def test_the_marked_notes_get_their_facts(facts, spelling):
    wrong, count = [], 0
    for note in marked_notes():
        document, expected = unmarked(SPELLINGS[spelling](note))
        found = [facts_of(mention) for mention in with_facts(facts, document).mentions]
        wrong += [(document.text, *pair) for pair in zip(expected, found, strict=True) if pair[0] != pair[1]]
        count += len(found)
    assert count > 400 and wrong == []


@pytest.mark.parametrize(
    ("marked", "numbers"),
    [
        ("{apixabán} 2,5 mg 1-0-1", (2.5, "mg", 2)),
        ("{digoxina} ½ comp c/48 h", (0.5, "{tablet}", 0.5)),
        ("{furosemida} 1 y ½ comprimidos en desayuno y comida", (1.5, "{tablet}", 2)),
        ("{noradrenalina} a 0.18 mcg/kg/min", (0.18, "ug/kg/min", None)),
        ("{clonidina} 2 µg.kg-1", (2, "ug/kg", None)),
        ("{tinzaparina} 12.000 UI/24h", (12000, "[iU]", 1)),
        ("{heparina} 5,000 UI SC c/8 hrs", (5000, "[iU]", 3)),
        ("{penicilina} 2,4 millones de UI a la semana", (2_400_000, "[iU]", 0.1429)),
        ("{colistina} 4,5 MUI cada 12 h", (4.5, "10*6.[iU]", 2)),
        ("{amoxicilina} 80 mg/kg/día en 3 tomas", (80, "mg/kg/d", 3)),
        ("{prednisona} 1 mg/kg/día", (1, "mg/kg", 1)),
        ("{paclitaxel} 175 mg/m² cada 3 semanas", (175, "mg/m2", 0.0476)),
        ("{calcitriol} 0,25 mcg 3 veces por semana", (0.25, "ug", 0.4286)),
        ("{Adiro} 100 0-1-0", (100, None, 1)),
        ("{Entresto} 24/26 mg cada doce horas", (None, None, 2)),
        ("{paracetamol} 500-1000 mg cada 6-8 h", (None, None, None)),
        ("{lorazepam} 1 mg si insomnio", (1, "mg", None)),
        ("{metamizol} 575 mg cada 8 h si dolor", (575, "mg", 3)),
        ("{Creatinina} 88 µmol/L", (88, "umol/L", None)),
        ("{Creatinina} 1,05 mg%", (1.05, "mg/dL", None)),
        ("{Ferritina} 1.250 ng/ml, Hb 9,8", (1250, "ng/mL", None)),
        ("{TSH} 0.125 mUI/L", (0.125, "m[iU]/L", None)),
        ("{TSH} 2.345 mUI/L, T4 1.1", (None, None, None)),
        ("{Troponina} <0,01 ng/ml", (None, None, None)),
        ("{Proteínas} 1,2 g/24 h", (1.2, "g/d", None)),
        ("{ClCr} 28 mL/min/1,73 m2", (28, "mL/min/{1.73_m2}", None)),
        ("{CD4} 350/mm3", (350, "/mm3", None)),
        ("Na/{K} 138/4,1 mEq/l", (4.1, "meq/L", None)),
    ],
)
def test_doses_and_values_as_numbers(facts, marked, numbers):
    mention = first_mention(facts, marked)
    assert (mention.amount, mention.amount_unit, mention.per_day) == numbers


def test_each_fact_carries_the_words_that_it_was_read_from(facts):
    document, _ = unmarked("Plan: dieta. Se suspendio\u0301 {Sintrom} 4 mg v.o. 0-0-1 tras 3 días. Alta.")
    evidence = with_facts(facts, document).mentions[0].evidence
    assert {fact: document.text[start:end] for fact, start, end in evidence} == {
        "section": "Plan:",
        "sentence": "Se suspendio\u0301 Sintrom 4 mg v.o. 0-0-1 tras 3 días.",
        "role": "4 mg",
        "status": "Se suspendio\u0301"[3:],
        "dose": "4 mg",
        "route": "v.o.",
        "frequency": "0-0-1",
    }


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
        ("Al·lèrgies: {enalapril}", "allergies"),
        ("AF: 4,2 ng/ml y {B12} 300", None),
        ("Alergia a {enalapril}: tos", None),
        ("EVOLUCIÓN:\nBien.\n\nFIRMA DEL FACULTATIVO:\n{enalapril}", None),
    ],
)
def test_sections(facts, marked, section):
    assert first_mention(facts, marked).section == section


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
def test_clauses(facts, clauses):
    document = facts.sections(Document("note", "".join(clauses)))
    assert [document.text[start:end] for start, end in document.clauses] == [clause.strip() for clause in clauses]


def test_a_line_without_end_is_cut_into_bounded_clauses(facts):
    clauses = facts.sections(Document("note", "hierro 5 mg, " * 2000 + "x" * 5000)).clauses
    assert max(end - start for start, end in clauses) <= LONGEST_CLAUSE and clauses[-1].end == 31_000


def test_other_layers_change_no_fact(facts):
    document, _ = unmarked(
        "Niega {tos|symptom} con {enalapril} 5 mg. {Alergia a|disease} {penicilina}. Sin {fiebre|symptom}."
    )
    together = with_facts(facts, document).mentions
    for labels in ({"NORMALIZABLES"}, {"SINTOMA"}, {"ENFERMEDAD"}):
        alone = replace(document, mentions=tuple(m for m in document.mentions if m.label in labels))
        assert with_facts(facts, alone).mentions == tuple(m for m in together if m.label in labels)


def test_facts_that_a_mention_came_with_are_replaced(facts):
    document, _ = unmarked("Toma {enalapril} 5 mg.")
    once = with_facts(facts, document)
    stale = replace(once.mentions[0], route="iv", value="3", status="past")
    assert with_facts(facts, replace(once, mentions=(stale,))) == once


FRAGMENTS = """no si de a y por ( ) , ; : . / + - → ? ½ 0 1-0-1 1.250 20 <5 mg /día c/0h cada tres veces iv
alergia madre salvo cambia suspendido normal positivo para Alergias: AF: e\u0301 \u200b İ ß ﬁ ٣ ² hierro K"""
PIECES = st.sampled_from([*FRAGMENTS.split(), " ", " ", " ", "\n", "\r\n", "\t"])


@pytest.mark.slow
@settings(max_examples=300)
@given(st.lists(PIECES, min_size=1, max_size=25), st.sampled_from(["", " "]), st.data())
def test_any_spans_of_any_text_get_evidence_inside_it(facts, pieces, joint, data):
    text = joint.join(pieces)
    starts = data.draw(st.lists(st.integers(0, len(text) - 1), max_size=4))
    spans = sorted((start, min(start + data.draw(st.integers(1, 7)), len(text))) for start in starts)
    labels = st.sampled_from(["NORMALIZABLES", "PROTEINAS", "SINTOMA"])
    mentions = tuple(Mention(start, end, data.draw(labels), text[start:end]) for start, end in spans)
    for mention in with_facts(facts, Document("note", text, mentions=mentions)).mentions:
        for fact, start, end in mention.evidence:
            assert 0 <= start < end <= len(text)
            assert fact not in DETAILS or getattr(mention, fact) == " ".join(text[start:end].split())


OWN_CUES = """phrase,meaning,kind,direction,applies_to,per_day
en barbecho,past,,,,
sin ánimo de,ignore,,,,
Ojo con,allergies,,,,
zumbina,test,name,,,
tras maitines,frequency,,,,1
brilla* por su ausencia,negated,,backward,finding,
"""


@pytest.mark.parametrize(
    "saved", [OWN_CUES.encode(), ("Mis pistas\r\n\r\n" + OWN_CUES.upper().replace(",", ";")).encode("utf-16")]
)
def test_a_hospital_adds_cues_headings_and_names(facts, tmp_path, saved):
    (tmp_path / "cues.csv").write_bytes(saved)
    own = load_facts(read_part(PART), [tmp_path / "cues.csv"])
    for marked in (
        "{Enalapril|past} en barbecho.",
        "En barbecho el {enalapril|past}, y no en barbecho la {digoxina}.",
        "OJO CON:\n- {metamizol|allergen}",
        "{Zumbina|v=4} 4",
        "{Enalapril|f=tras maitines} tras maitines",
        "Los {edemas|symptom|negated} brillan por su ausencia.",
    ):
        document, expected = unmarked(marked)
        assert [facts_of(mention) for mention in with_facts(own, document).mentions] == expected
        assert [facts_of(mention) for mention in with_facts(facts, document).mentions] != expected


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("en barbecho,past\n", "no header"),
        ("phrase,meaning\nen barbecho,stopped\n", "row 2: its meaning must be one of present, "),
        ("phrase,meaning,direction\nen barbecho,past,up\n", "row 2: its direction"),
        ("phrase,meaning\n,past\n", "row 2: it has no phrase"),
        ("phrase,meaning\n[en],past\n", "row 2: it has no word that must be there"),
        ("phrase,meaning\nen (barb.*),past\n", "row 2: .* after a stem"),
        ("phrase,meaning,per_day\nmaitines,frequency,often\n", "row 2: its per_day"),
    ],
)
def test_a_faulty_cue_file_is_named_with_its_row(facts, tmp_path, table, message):
    from rebotica.facts.cue_files import add_cue_file

    with pytest.raises(ReboticaError, match=f"cues.csv.*{message}"):
        add_cue_file(facts.rules, write(tmp_path / "cues.csv", table))


@pytest.mark.slow
def test_rules_are_sealed_again_after_a_change(tmp_path):
    from rebotica.training.facts.part import build

    folder = shutil.copytree(PART, tmp_path / "facts")
    write(folder / "own.toml", '[[cues]]\nmeaning = "past"\nphrases = "en barbecho"\n')
    build(folder)
    assert first_mention(load_facts(read_part(folder)), "En barbecho {enalapril}").status == "past"


def test_every_kind_of_section_is_documented(facts):
    assert [kind for kind in facts.rules.sections if f"`{kind}`" not in read(ROOT / "docs/facts.md")] == []


@pytest.mark.slow
def test_scopes_are_learnt_from_labelled_sentences(facts, tmp_path):
    from rebotica.facts.learnt_scopes import LearntScopes
    from rebotica.facts.stages import Facts
    from rebotica.formats.records import write_record
    from rebotica.training.facts.nubes import Scope
    from rebotica.training.facts.part import learn_scopes

    # Against the rules, these labels take a denial across a comma, and not across `o`.
    listed, other = (unmarked(f"Sin {{tos|symptom}}{joint} {{fiebre|symptom}}")[0] for joint in (",", " o"))
    sentences = [(listed, [Scope("negated", 4, 15)]), (other, [Scope("negated", 4, 7)])] * 20
    write_record(tmp_path / "weights.json", learn_scopes(facts.rules, sentences))
    learnt = Facts(facts.rules, facts.grammar, LearntScopes(tmp_path / "weights.json"))
    assert [with_facts(learnt, document).mentions[1].status for document in (listed, other)] == ["negated", "present"]


@pytest.mark.parametrize(
    ("text", "name", "status"),
    [
        ("RAM: no conocidas.", "RAM", "negated"),
        ("Alergias medicamentosas: ninguna.", "Alergias medicamentosas", "negated"),
        ("Disnea: niega. Tos: sí.", "Disnea", "negated"),
        ("Dolor: no cede con reposo.", "Dolor", "present"),
        ("Hábitos tóxicos: nunca ha fumado.", "Hábitos tóxicos", None),
    ],
)
def test_a_heading_or_a_forms_question_does_not_affirm_itself(facts, text, name, status):
    document = Document("", text, mentions=(Mention(0, len(name), "ENFERMEDAD", name, layer="diseases"),))
    assert with_facts(facts, document).mentions[0].status == status
