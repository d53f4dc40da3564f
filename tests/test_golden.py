"""What release 1 computed with the frozen model of format 1, on model-written sentences. Never regenerate it."""

import json
from pathlib import Path

import pytest

import rebotica
from samples import read

HERE = Path(__file__).parent
SENTENCES = read(HERE / "golden/sentences.txt").splitlines()
EXPECTED = [json.loads(line) for line in read(HERE / "golden/format-1.jsonl").splitlines()]
pytestmark = pytest.mark.parametrize(
    ("sentence", "expected"), list(zip(SENTENCES, EXPECTED, strict=True)), ids=range(len(SENTENCES))
)


@pytest.fixture(scope="module")
def frozen():
    return rebotica.load(HERE / "released/format-1/model")


def test_tokens_and_sentences(frozen, sentence, expected):
    document = frozen(sentence)
    assert [list(token[:4]) for token in document.tokens] == expected["tokens"]
    assert list(map(list, document.sentences)) == expected["sentences"]


def test_features(frozen, sentence, expected):
    featurizer = frozen._model.layers.chosen[0].recognizer.featurizer
    arrays = featurizer.collate([featurizer.passage(frozen(sentence).tokens)])
    assert {name: array.tolist() for name, array in arrays.items()} == expected["features"]


def test_mentions_and_codes(frozen, sentence, expected):
    found = [[m.start, m.end, m.label, m.code, m.concept and m.concept.name] for m in frozen(sentence).mentions]
    assert found == expected["mentions"]
