"""Correcting a teacher's labels with reviewed names, and the model-written inputs of the shipped recognizer."""

import pytest

from rebotica.document import Document
from rebotica.recognizers.lists.gazetteer import read_lists
from rebotica.text.phrase_index import phrase_key
from rebotica.training.recognizers.inputs import NAMES
from rebotica.training.recognizers.reviewed_labels import Review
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
    return Review(train, lists, reviewed)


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
    for title, names in read_lists(NAMES).items():
        for name in names:
            labels.setdefault(phrase_key(name), set()).add(title.partition(".")[0])
    assert len(labels) > 1000
    assert {name: found for name, found in labels.items() if len(found) > 1} == {}
