"""Correcting a teacher's labels with reviewed names, and the model-written inputs of the shipped recognizers."""

import numpy as np
import pytest

from rebotica.document import Document
from rebotica.text.phrase_index import phrase_key
from rebotica.text.sentences import segment
from rebotica.training.recognizers.clinical_review import ClinicalReview, with_teachers_bounds
from rebotica.training.recognizers.columns.stream import Stream
from rebotica.training.recognizers.names import CLINICAL_SOURCES, SUBSTANCES_SOURCES, read_names
from rebotica.training.recognizers.substances_review import SubstancesReview
from rebotica.training.recognizers.written_notes import NoteWriter, labelled_document, read_notes
from rebotica.training.sources import read_list
from samples import mention_in


def labelled(text, **mentions):
    found = (mention_in(text, name, label) for label, names in mentions.items() for name in names)
    return Document("case", text, mentions=tuple(sorted(found, key=lambda mention: mention.start)))


@pytest.fixture(scope="module")
def review():
    train = [labelled("Insulina, citrato de potasio y C.", ENZYME=["Insulina", "C"], DRUG=["citrato de potasio"])]
    lists = {"DRUG": ["bilirrubina", "bilirrubina total"], "listed-ENZYME.guessed": ["agar"]}
    reviewed = {
        "DRUG.reviewed": ["AZA", "citrato", "oxalato de calcio"],
        "ENZYME.reviewed": ["estreptavidina"],
        "ambiguous.reviewed": ["SF"],
    }
    return SubstancesReview(train, lists, reviewed)


@pytest.mark.parametrize(
    ("text", "teacher", "corrected"),
    [
        ("Vive en Badalona.", {"DRUG": ["Badalona"]}, []),
        ("Cálculo de Oxalato de calcio.", {}, [("Oxalato de calcio", "DRUG")]),
        ("Con estreptavidina.", {"DRUG": ["estreptavidina"]}, [("estreptavidina", "ENZYME")]),
        ("La insulina suele bastar.", {"ENZYME": ["insulina suele"]}, [("insulina", "ENZYME")]),
        ("Toma citrato de potasio.", {"DRUG": ["citrato de potasio"]}, [("citrato de potasio", "DRUG")]),
        ("Con bilirrubina total alta.", {"DRUG": ["bilirrubina"]}, [("bilirrubina", "DRUG")]),
        ("Un grupo aza, y AZA.", {}, [("AZA", "DRUG")]),
        ("Lavado con SF, y escala SF.", {"DRUG": ["SF"]}, [("SF", "DRUG")]),
        ("Creció en agar sangre C.", {"DRUG": ["agar sangre C"]}, []),
        ("Creció en agar.", {"DRUG": ["agar"]}, [("agar", "DRUG")]),
    ],
)
def test_a_teachers_labels_are_corrected(review, text, teacher, corrected):
    mentions = review(labelled(text, **teacher)).mentions
    assert [(mention.text, mention.label) for mention in mentions] == corrected


def test_no_bundled_name_has_two_labels():
    labels = {}
    for title, names in read_names(SUBSTANCES_SOURCES).items():
        for name in names:
            labels.setdefault(phrase_key(name), set()).add(title.partition(".")[0])
    assert len(labels) > 1000
    assert {name: found for name, found in labels.items() if len(found) > 1} == {}


def test_the_review_adds_a_name_that_teachers_missed_and_drops_a_rejected_wording():
    marks = "[biopsia de [úlcera|dis]|proc], [[angina|sym]|dis], [biopsia de [masa|sym]|proc], gastritis"
    train = segment(labelled_document("", marks))
    taught = segment(labelled_document("", "La [Dra|dis] ve malaria, gastritis, [otitis grave|sym] y una [eco|proc]"))
    stream = Stream([[train], [], [], [taught]], {})
    chances = stream.targets.copy()
    ClinicalReview([train])(stream, chances)
    tokens = stream.corpus_tokens[-1]
    forms = [stream.spellings[form] for form in stream.forms[tokens]]
    spans = [span for n, tags in enumerate(stream.tag_sets) for span in tags.decode(np.argmax(chances[tokens, n], 1))]
    found = {(" ".join(forms[first:stop]), label) for first, stop, label in spans}
    assert found == {("malaria", "ENFERMEDAD"), ("otitis grave", "SINTOMA"), ("eco", "PROCEDIMIENTO")}


def test_an_example_takes_the_teachers_bounds_but_keeps_its_own_mentions():
    example = labelled_document("", "[derrame|dis] derecho, [tos|sym] y [fiebre|sym], sopa, [Adiro|med]")
    proposed = labelled_document("", "[derrame derecho|dis], [tos y fiebre|sym], [sopa|dis], Adiro").mentions
    assert [m.text for m in with_teachers_bounds(example, proposed).mentions] == ["derrame derecho", "tos", "fiebre"]


@pytest.mark.parametrize("path", [CLINICAL_SOURCES / "templates.txt", *sorted(SUBSTANCES_SOURCES.glob("*.txt"))])
def test_templates_are_filled_and_labelled(path):
    slots = "generic brand shorthand class regimen analyte gene protein chemical dis_short proc_short"
    names = {slot: ["[insuficiencia cardiaca|chem]"] for slot in slots.split()}
    names |= {slot: ["cáncer gástrico"] for slot in ("dis_name", "sym_name", "proc_name", "plain_generic", "maker")}
    names |= {"common_word": ["mesa"], "rare_word": ["mesilla"], "proper_name": ["Soria"]}
    count = 3 * len(read_list(path))
    notes = NoteWriter(names).write(path, count)
    assert notes == NoteWriter(names).write(path, count)
    assert not any(set(note.text) & set("{}[]") for note in notes)
    texts = {note.text[m.start : m.end] for note in notes for m in note.mentions}
    assert "insuficiencia cardiaca" in texts and not any(text.endswith(" ") for text in texts)


def test_written_names_come_in_capitals_and_clipped():
    writer = NoteWriter({"name": ["[insuficiencia renal|dis]"]})
    texts = {writer.note("", "con {name}").mentions[0].text for _ in range(300)}
    assert {"insuficiencia renal", "INSUFICIENCIA RENAL", "I. RENAL"} <= texts


def test_written_notes_are_read_with_nested_labels():
    document = labelled_document("", "Sin [biopsia de [úlcera|dis]|proc].")
    assert [(m.start, m.text) for m in document.mentions] == [(4, "biopsia de úlcera"), (15, "úlcera")]
    assert sum(len(note.mentions) for note in read_notes(CLINICAL_SOURCES / "notes.txt")) > 500
