"""What the context network is taught, and that it learns it."""

import shutil
import subprocess
import sys
from random import Random

import pytest

from facts_cases import MODEL, wrong_facts
from rebotica.document import Document, Mention
from rebotica.errors import ReboticaError
from rebotica.facts import storage
from rebotica.parts import read_part
from rebotica.training.facts.examples import Piece, parse_example, read_examples
from rebotica.training.facts.lessons import labelled_note
from rebotica.training.facts.nubes import NubesScope, nubes_note
from rebotica.training.facts.patterns import Patterns
from rebotica.training.facts.sealing import seal_facts
from rebotica.training.facts.variation import Names, Variation
from samples import ROOT, write

SOURCES = ROOT / "resources/sources/facts"
PART = MODEL.part("facts").folder


@pytest.fixture(scope="module")
def classes():
    return storage.read_classes(PART)


def test_every_example_and_pattern_can_be_read():
    patterns, random = Patterns(SOURCES / "patterns"), Random(1)
    drawn = [patterns.example(line, random) for line in patterns.lines * 3]
    assert len(list(read_examples(SOURCES / "examples"))) > 6000
    assert [piece.words for example in drawn for piece in example if set(piece.words) & set("{}|")] == []


def test_an_unknown_tag_is_named_with_its_file(tmp_path):
    write(tmp_path / "ward.txt", "Toma [Adiro|med parado]")
    with pytest.raises(ReboticaError, match=r"ward\.txt.*parado"):
        list(read_examples(tmp_path))


def test_links_stay_within_their_own_example(classes):
    lines = ["[HTA|dis 1] con [enalapril|med r1]. ", "[Tos|sym 1] por [ramipril|med e1]."]
    note = labelled_note(list(map(parse_example, lines)), Names([], classes), Random(1))
    links = [(kind, note.document.text[slice(*span)]) for answer in note.answers for kind, span in answer.links or ()]
    assert links == [("reason", "HTA"), ("adverse_effect", "Tos")]


def test_a_name_is_swapped_only_for_one_that_keeps_its_status(classes):
    names = Names([Piece(name, ("dis",)) for name in ("neumonía", "apendicitis", "diabetes", "exfumador")], classes)
    variation = Variation(names, Patterns(SOURCES / "patterns"), Random(1))
    notes = variation.notes([parse_example("[Neumonía|dis past] en 2015")] * 200)
    found = {piece.words.lower().replace("í", "i") for note in notes for each in note for piece in each if piece.tags}
    assert found == {"neumonia", "apendicitis"}


@pytest.mark.parametrize(
    ("text", "cue", "allowed", "forbidden"),
    [
        ("Sin fiebre", "Sin", "negated", "present"),
        ("Cede fiebre", "Cede", "past", "negated"),
        ("Con fiebre", "", "present", "past"),
    ],
)
def test_what_nubes_negates_is_past_if_it_ceased(classes, text, cue, allowed, forbidden):
    span = text.index("fiebre"), len(text)
    document = Document("", text, mentions=(Mention(*span, "SINTOMA", "fiebre"),))
    [answer] = nubes_note((document, [NubesScope("negated", *span, cue)] if cue else []), ["finding"], classes).answers
    assert allowed in answer.outcomes and forbidden not in answer.outcomes


def test_a_word_that_is_added_to_a_class_is_read_like_the_others(tmp_path):
    folder, marked = shutil.copytree(PART, tmp_path / "facts"), "Se defenestra el {enalapril|stopped}."
    table = folder / storage.WORD_CLASSES
    write(table, table.read_text("utf-8").replace("suspend*,", "suspend*, defenestr*,", 1))
    subprocess.run([sys.executable, "-m", "rebotica.training.facts", folder], check=True)
    assert wrong_facts(marked, storage.load_facts(read_part(folder))) == []


@pytest.mark.slow
def test_a_network_learns_its_examples_even_against_the_language(tmp_path):
    from rebotica.training.facts.part import Material, Schedule, train_network

    folder = shutil.copytree(PART, tmp_path / "facts")
    lines = ["Toma [Adiro|med stopped e1] por [tos|sym 1].", "Evitar [Sintrom|test]."]
    patterns = Patterns(SOURCES / "patterns")
    patterns.lines = []
    train_network(
        folder, Material(list(map(parse_example, lines)) * 40, patterns, [], []), Schedule(rounds=((8, 1), (4, 1)))
    )
    seal_facts(folder)
    facts = storage.load_facts(read_part(folder))
    assert wrong_facts("Toma {Adiro|stopped|e=tos} por tos. Evitar {Sintrom|test}.", facts) == []
