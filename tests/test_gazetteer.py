import json
import subprocess
import sys

import pytest

import rebotica
from rebotica.recognizers.lists.gazetteer import Gazetteer, GazetteerRecognizer
from rebotica.text.sentences import segment
from rebotica.text.tokens import tokenize
from rebotica.training.recognizers.word_lists import LearntList
from rebotica.training.recognizers.words.examples import Span, TrainingSentence
from samples import mentions_of, read, write


def matches(expressions, text):
    recognizer = GazetteerRecognizer([Gazetteer.from_lists({"X": expressions}, "cased")])
    document = segment(rebotica.Document("", text))
    return [[mention.text for mention in found] for found in (recognizer([document])[0], recognizer.overlaps(document))]


@pytest.mark.parametrize("listed", ["CAP-57", "CAP 57", "CAP57"])
def test_special_characters_do_not_count(listed):
    assert matches([listed], "CAP-57, CAP 57 y cap57, no CAP570")[0] == ["CAP-57", "CAP 57", "cap57"]


def test_the_longest_match_stays_and_the_others_can_be_listed():
    assert matches(["calcio", "cloruro de calcio"], "Con cloruro de calcio.") == [["cloruro de calcio"], ["calcio"]]


def test_a_symbol_keeps_its_case():
    assert matches(["Al"], "Va al alza el Al.")[0] == ["Al"]


def test_a_training_document_does_not_see_its_own_annotations():
    examples = [TrainingSentence(name, tokenize(word), [Span(0, 1, "X")]) for name, word in ("ap", "aq", "bq")]
    learnt = LearntList(examples, "folded")
    gazetteer = Gazetteer(learnt.word_list().labels, "folded")
    assert gazetteer.find(tokenize("p q"), learnt.without("a")) == [Span(1, 2, "X")]
    assert len(gazetteer.find(tokenize("p q"), learnt.without("b"))) == 2


def test_own_lists_join_any_model(cli):
    write("lists/DIETA.txt", "\r\nleche de soja\r\n".encode("cp1252"))
    write("in/a.txt", "Toma metamizol y leche de soja.")
    cli("annotate", "in", "out", "--gazetteer", "lists")
    assert [(m.label, m.text) for m in mentions_of("out/a.ann")] == [
        ("NORMALIZABLES", "metamizol"),
        ("DIETA", "leche de soja"),
    ]
    assert "DIETA" in read("out/annotation.conf")


@pytest.mark.slow
def test_the_gazetteer_trains_without_torch(corpus):
    program = "import sys; sys.modules['torch'] = None; from rebotica.cli import main; main()"
    arguments = ["train", "gazetteer", "--train", corpus / "train", "--dev", corpus / "dev", "--out", "model"]
    printed = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, check=True).stdout
    assert json.loads(printed)["indexing"]["f1"] == 1
