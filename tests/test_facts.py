"""Role, status, qualifier and relations, by the shipped network."""

import re
import unicodedata
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rebotica
from facts_cases import MODEL, in_context, marked_notes, shipped_facts, unmarked, wrong_facts
from rebotica.document import STATUS_OF_QUALIFIER, Document, Mention
from rebotica.facts.context.features import COLUMN_COUNT
from rebotica.facts.context.outcomes import OUTCOMES, ROLE_ANSWERS
from rebotica.facts.context.scoring import Question
from rebotica.facts.storage import load_facts
from rebotica.text.sentences import segment
from samples import ROOT, read


def without_accents(text):
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text))


def in_capitals(note):
    return re.sub(r"(\|[^}]*\})|[^|]+?(?=\||$)|\|", lambda part: part[1] or part[0].upper(), note, flags=re.DOTALL)


@pytest.mark.parametrize("typed", [str, without_accents, in_capitals])
def test_most_mentions_of_the_marked_notes_get_their_role_and_status(typed):
    """The network never learnt from these notes, many of which are hard on purpose."""
    notes = [typed(note) for note in marked_notes()]
    count = sum(note.count("{") for note in notes)
    wrong = sum(len(wrong_facts(note, names=("role", "status"))) for note in notes)
    assert count > 400 and wrong < 0.09 * count


@pytest.mark.parametrize(
    "marked",
    [
        "{TAC|procedure} para descartar {neoplasia|disease|suspected}.",
        "El {Almax} le alivia y ya no ha vuelto a tomar {ranitidina|stopped}.",
        "Del {Aldactone} quitamos la toma de la tarde.",
        "Acudir si {fiebre|symptom|conditional}.",
        "Profilaxis de {TVP|disease|prevented}.",
        "Se programa {colecistectomía|procedure|planned}.",
        "{Neumonía|disease|past} en 2015.",
        "Con antecedente de {neumonía|disease|past}.",
        "Con antecedente de {diabetes|disease}.",
        "Dejó de fumar tras el {infarto|disease|past}.",
        "El mismo que tomaba salvo {digoxina|stopped}.",
        "No volver a ponerse {metotrexato|past}.",
        "{Colchicina} 4 semanas y suspender.",
        "No tolera el decúbito por {disnea|symptom}.",
        "Alergias: {NAMC|disease|negated}. {HTA|disease} ({enalapril}), {DM2|disease} ({metformina}).",
        "E. coli R a {ampicilina|other}.",
        "{Anticoagulantes|negated}: ninguno.",
        "Sin elevación de {troponina|test|negated}.",
        "Una {procalcitonina|test|possible} mayor de 2 orienta a sepsis.",
        "Se cambia {omeprazol} a pastillas.",
        "Se cambia {omeprazol|stopped} por {pantoprazol}.",
        "Fuera {diuréticos|past}.",
        "{Metformina|held} en pausa hasta la cirugía.",
        "Completó 7 días de {ceftriaxona|finished}.",
        "{Paracetamol|as_needed} 1 g si precisa.",
        "Se suspenden:\n\n- {Sintrom|stopped}\n\n- {Adiro|stopped}",
        "Alergias:\n\n- {Penicilina|allergen}\n\n- {Metamizol|allergen}",
        "Toma {paracetamol} 1 g. Evitar\n{ibuprofeno|negated}.",
        "{Vancomicina} oral 125 mg c/6h. {Ventolin} 2 inh. {dexametasona} tópico",
        "Tratamiento actual completo:\n{Metoject} 15 mg cada martes\n{Acfol} 5 mg cada jueves",
        "Su marido toma {Pradaxa|other_person}.",
        "No dolor, {TA|measurement} 120/80.",
    ],
)
def test_each_kind_of_statement(marked):
    assert wrong_facts(marked) == []


@pytest.mark.parametrize("test", ["Prick test a", "Pruebas cutáneas con", "IgE específica frente a"])
def test_a_negative_skin_test_is_no_allergy(test):
    assert wrong_facts(f"{test} {{amoxicilina|allergen|negated}}: negativo.") == []
    assert wrong_facts(f"{test} {{amoxicilina|allergen}}: positivo.") == []


@pytest.mark.parametrize(
    ("marked", "reason", "adverse_effect"),
    [
        ("HTA en tratamiento con {enalapril}.", "HTA", None),
        ("DM2 ({metformina}).", "DM2", None),
        ("{Ondansetrón} si náuseas.", "náuseas", None),
        ("Se pauta {codeína} por tos.", "tos", None),
        ("Se suspende {enalapril} por tos.", None, "tos"),
        ("Pancitopenia por {metotrexato}.", None, "Pancitopenia"),
        ("Alergia a {penicilina} (anafilaxia).", None, "anafilaxia"),
        ("Se suspende {Sintrom} por cirugía.", None, None),
        ("Fibrilación\nauricular tratada con bisoprolol y {apixabán}.", "Fibrilación auricular", None),
        ("Se retira {tramadol} por náuseas y mareo.", None, "náuseas; mareo"),
    ],
)
def test_reasons_and_adverse_effects_need_no_other_layer(marked, reason, adverse_effect):
    document = in_context(unmarked(marked)[0])
    [mention] = document.mentions
    for name, words in (("reason", reason), ("adverse_effect", adverse_effect)):
        shown = [" ".join(document.text[start:end].split()) for fact, start, end in mention.evidence if fact == name]
        assert (getattr(mention, name), "; ".join(shown) or None) == (words, words)


def test_each_fact_carries_the_words_that_it_was_read_from():
    document = in_context(unmarked("Plan: dieta. Se suspendio\u0301 {Sintrom} 4 mg por epistaxis. Alta.")[0])
    assert {fact: document.text[start:end] for fact, start, end in document.mentions[0].evidence} == {
        "section": "Plan:",
        "sentence": "Se suspendio\u0301 Sintrom 4 mg por epistaxis.",
        "role": "mg",
        "status": "suspendio\u0301",
        "adverse_effect": "epistaxis",
    }


def test_the_example_of_the_manual():
    page = read(ROOT / "docs/facts.md")
    text, table = re.findall(r"`([^`]+)` gives:\n\n(.*?)\n\n", page, re.DOTALL)[0]
    columns, _, *shown = [[cell.strip(" `") for cell in row[1:-1].split("|")] for row in table.splitlines()]
    assert [[row[name] or "" for name in columns] for row in rebotica.load(facts=True)(text).to_rows()] == shown


def test_an_unknown_word_has_no_role_until_its_sentence_gives_it_one():
    for text, role in (("Fame.", None), ("Toma Fame 20 mg cada 12 horas.", "medication")):
        start = text.index("Fame")
        document = Document("", text, mentions=(Mention(start, start + 4, "NORMALIZABLES", "Fame"),))
        assert in_context(document).mentions[0].role == role


def test_a_label_of_an_unknown_kind_has_a_status_and_is_no_drug():
    document = Document("", "No lleva marcapasos.", mentions=(Mention(9, 19, "DISPOSITIVO", "marcapasos"),))
    [mention] = in_context(document).mentions
    assert (mention.role, mention.status) == (None, "negated")


def test_a_finding_is_present_where_no_word_tells_otherwise():
    silent = replace(shipped_facts(), context=replace(shipped_facts().context, scorer=lambda questions: []))
    assert wrong_facts("Consulta de {trasplante|procedure} por {disnea|symptom}.", silent) == []


def test_an_allergy_or_a_denial_is_never_given_without_a_word_for_it():
    def sure_of_a_denied_allergy(questions):
        row = np.zeros(500)
        row[[OUTCOMES.index("negated"), len(OUTCOMES) + ROLE_ANSWERS.index("allergen")]] = 1
        return [[row] for _ in questions]

    facts = replace(shipped_facts(), context=replace(shipped_facts().context, scorer=sure_of_a_denied_allergy))
    mentions = in_context(unmarked("Toma {Nolotil}. Sin alergia a {Nolotil}.")[0], facts).mentions
    assert [(mention.role, mention.status) for mention in mentions] == [(None, None), ("allergen", "negated")]


def test_a_cell_is_empty_where_the_network_is_not_sure_enough():
    part = MODEL.part("facts")
    strict = part.record.model_copy(update={"settings": dict.fromkeys(["role", "status", "relation"], 1.1)})
    document = unmarked("Se suspende {enalapril} por tos.")[0]
    [mention] = in_context(document, load_facts(replace(part, record=strict))).mentions
    assert (mention.role, mention.status, mention.qualifier, mention.adverse_effect) == (None, None, None, None)


def test_other_layers_change_no_fact():
    document, _ = unmarked(
        "Niega {tos|symptom} con {enalapril} 5 mg. {Alergia a|disease} {penicilina}. Sin {fiebre|symptom}."
    )
    together = in_context(document).mentions
    for labels in ({"NORMALIZABLES"}, {"SINTOMA"}, {"ENFERMEDAD"}):
        alone = replace(document, mentions=tuple(m for m in document.mentions if m.label in labels))
        assert in_context(alone).mentions == tuple(m for m in together if m.label in labels)


def test_the_other_sentences_and_notes_of_a_batch_change_no_score():
    scorer = shipped_facts().context.scorer
    random = np.random.default_rng(1)
    questions = [Question(random.integers(0, 3, (length, COLUMN_COUNT)), [(1, 2, 0)]) for length in range(4, 70)]
    for question, together in zip(questions, scorer(questions), strict=True):
        assert np.array_equal(together, scorer([question])[0])


def test_notes_that_are_read_together_and_in_several_lots_keep_their_own_facts():
    facts, lines = shipped_facts(), ["Niega {Adiro}.", "Toma {Sintrom}.", "Se suspende {Seguril}."]
    notes = [facts.sections(segment(unmarked(f"{line}\n" * 200)[0])) for line in lines]
    statuses = [[m.status for m in note.mentions] for note in facts.context(notes, lambda mention: "substance")]
    assert statuses == [[status] * 200 for status in ("negated", "present", "past")]


@pytest.mark.parametrize(
    ("marked", "statuses"),
    [
        ("Antecedentes:\n☐ {Diabetes|disease}\n☒ {HTA|disease}\n☐ Alergia a {penicilina}", [None, "present", None]),
        ("Toma: [ ] {Sintrom} [X] {Adiro}", [None, "present"]),
        ("{Diabetes|disease} ☐ {HTA|disease} ☑", [None, "present"]),
        ("{Diabetes|disease}: ☐ Sí ☒ No", [None]),
        ("{Diabetes|disease}: No ☒ Sí ☐", [None]),
    ],
)
def test_what_a_form_leaves_unticked_has_no_status(marked, statuses):
    assert [mention.status for mention in in_context(unmarked(marked)[0]).mentions] == statuses


def test_a_line_that_announces_other_drugs_says_nothing_of_the_drug_before_it():
    marked = "{Amlodipino} 5 mg al día.\nSuspendido hasta que su médico de cabecera vea la analítica: {Dianben|held}"
    assert wrong_facts(marked) == []


def test_facts_that_a_mention_came_with_are_replaced():
    once = in_context(unmarked("Toma {enalapril} 5 mg.")[0])
    stale = replace(once.mentions[0], status="past", qualifier="held", reason="tos")
    assert in_context(replace(once, mentions=(stale,))) == once


def test_a_test_that_is_denied_or_only_a_threshold_has_no_value():
    text = "Sin elevación de troponina. Una procalcitonina mayor de 2 orienta a sepsis. Creatinina 1,2."
    assert [mention.value for mention in rebotica.load(facts=True)(text).mentions] == [None, None, "1,2"]


FRAGMENTS = """no si de a y por ( ) , ; : . / + - → ? ½ 0 1-0-1 1.250 20 <5 mg /día c/0h cada tres veces iv
alergia madre salvo cambia suspendido normal positivo para Alergias: AF: e\u0301 \u200b İ ß ﬁ ٣ ² hierro K"""
PIECES = st.sampled_from([*FRAGMENTS.split(), " ", " ", " ", "\n", "\r\n", "\t"])


@pytest.mark.slow
@settings(max_examples=150)
@given(st.lists(PIECES, min_size=1, max_size=25), st.sampled_from(["", " "]), st.data())
def test_any_spans_of_any_text_get_evidence_inside_it(pieces, joint, data):
    text = joint.join(pieces)
    starts = data.draw(st.lists(st.integers(0, len(text) - 1), max_size=4))
    spans = sorted((start, min(start + data.draw(st.integers(1, 7)), len(text))) for start in starts)
    labels = st.sampled_from(["NORMALIZABLES", "PROTEINAS", "SINTOMA"])
    mentions = tuple(Mention(start, end, data.draw(labels), text[start:end]) for start, end in spans)
    for mention in in_context(Document("note", text, mentions=mentions)).mentions:
        assert all(0 <= start < end <= len(text) for _, start, end in mention.evidence)
        assert STATUS_OF_QUALIFIER.get(mention.qualifier, mention.status) == mention.status


@pytest.mark.parametrize(
    ("text", "name", "status"),
    [
        ("RAM: no conocidas.", "RAM", "negated"),
        ("Alergias medicamentosas: ninguna.", "Alergias medicamentosas", "negated"),
        ("Disnea: niega. Tos: sí.", "Disnea", "negated"),
        ("Dolor: no cede con reposo.", "Dolor", "present"),
        ("Hábitos tóxicos: fumador de diez cigarrillos.", "Hábitos tóxicos", None),
    ],
)
def test_a_heading_or_a_forms_question_does_not_affirm_itself(text, name, status):
    document = Document("", text, mentions=(Mention(0, len(name), "ENFERMEDAD", name, layer="diseases"),))
    assert in_context(document).mentions[0].status == status
