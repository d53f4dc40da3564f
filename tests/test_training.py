import json
import string
from pathlib import Path

import pytest

import rebotica
from rebotica import bundled
from rebotica.recipes import load_recipe
from samples import SUBSTANCES, contents, read, sctid, start, wait_until, write

QUICK = {
    "recognizer.hidden": 16,
    "recognizer.dropout": 0,
    "recognizer.schedule.epochs": 8,
    "recognizer.schedule.batch_tokens": 60,
    "recognizer.schedule.learning_rate": 0.02,
    "recognizer.features.vector_size": 8,
    "linker.folds": 2,
    "linker.epochs": 3,
    "linker.hidden": 8,
}


def arguments(recipe, corpus, changes=(), out="model"):
    settings = [part for key, value in (QUICK | dict(changes)).items() for part in ("--set", f"{key}={value}")]
    return ["train", recipe, "--train", corpus / "train", "--dev", corpus / "dev", "--out", out, *settings]


@pytest.fixture
def learns(cli, corpus):
    """Trains a recipe, checks that its model finds and codes a mention, and gives the manifest."""

    def train(recipe, changes=(), *options):
        scores = json.loads(cli(*arguments(recipe, corpus, changes), *options).out)
        assert scores["ner"]["f1"] > 0.8
        found = rebotica.load("model")("El paciente mejora. Se pauta heparina cada día.").mentions
        assert [(mention.label, mention.code) for mention in found] == [SUBSTANCES["heparina"]]
        assert str(corpus.parent) not in read("model/manifest.json")
        return json.loads(read("model/manifest.json"))

    return train


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    """A BERT with random weights, and so few positions that sentences need windows."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    folder = tmp_path_factory.mktemp("encoder")
    letters = string.ascii_lowercase + string.digits + "."
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{letter}" for letter in letters)]
    BertTokenizer(vocab={piece: index for index, piece in enumerate(pieces)}).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    BertModel(BertConfig(vocab_size=len(pieces), max_position_embeddings=40, **sizes)).save_pretrained(folder)
    return {"recognizer.features.encoder": folder, "recognizer.features.encoder_layers": 0}


@pytest.fixture
def pos_tagger(cli):
    words = [("Toma", "tomar", "VERB"), ("heparina", "heparina", "NOUN"), (".", ".", "PUNCT")]
    sentence = "".join("\t".join([str(number), *word, *"______"]) + "\n" for number, word in enumerate(words, 1))
    treebank = write("tiny.conllu", f"# a comment\n{sentence}\n" * 40)
    trained = cli("train", "pos-tagger", "--train", treebank, "--dev", treebank, "--out", "runs/pos-tagger")
    assert json.loads(trained.out) == {"pos_acc": 1, "lemma_acc": 1}


def test_the_system_of_xiong(cli, learns, encoder, pos_tagger):
    terms = write(
        "terms.tsv", "".join(f"{sctid(n)}\tzor{letter}amycin\n" for n, letter in enumerate("bcdfglmnprst", 50))
    )
    manifest = learns("xiong", encoder | {"recognizer.schedule.final_epochs": 1}, "--terminology", terms)
    assert manifest["fitted_on_dev"] and Path("model/linker/matcher.onnx").exists()
    assert len(rebotica.load("model")("se pauta heparina cada día " * 60).mentions) == 60
    cli("annotate", write("a.txt", "Toma heparina."), "out", "--model", "model", "--stages", "stages")
    assert "pos: VERB lemma: tomar" in read("stages/2-tokens/a.ann")


def test_a_recipe_in_half_precision_trains_on_any_processor(learns, encoder):
    recognizer = learns("teacher", encoder)["recipe"]["recognizer"]
    assert recognizer["schedule"]["bfloat16"] and recognizer["recurrent_layers"]


@pytest.mark.parametrize("join", ["product", "average", "concatenate"])
def test_rpcn(learns, pos_tagger, join):
    learns("rpcn", {"recognizer.join": join})


@pytest.mark.parametrize(
    ("merge", "crf"),
    [("addition", "true"), ("connection", "false"), ("unit-attention", "true"), ("channel-attention", "true")],
)
def test_multichannel_with_a_second_corpus(learns, encoder, merge, crf):
    changes = {"recognizer.merge": merge, "recognizer.crf": crf, "recognizer.channels": '["word+char", "contextual"]'}
    auxiliary = write("other.conll", "Ataxia B-Disease\nis O\nrare O\n\n" * 20)
    assert learns("multichannel", encoder | changes, "--auxiliary", auxiliary)["layers"]["substances"]["labels"] == [
        "ANALYTE",
        "DRUG",
    ]


def test_multichannel_with_elmo_and_published_vectors(learns, shared):
    write("words.vec", "2 3\nheparina 1 0 0\nToma 0 1 0\n")
    features = {"encoder": '""', "elmo": shared / "data/elmo-fixture", "vectors": "words.vec"}
    learns("multichannel", {f"recognizer.features.{key}": value for key, value in features.items()})


def test_a_student_learns_from_its_teachers_labels(learns, cli, corpus):
    write("coach.toml", 'extends = "small"\n' + "".join(f"{key} = {value}\n" for key, value in QUICK.items()))
    write("student.toml", 'extends = "default"\nrecognizer.teachers = ["coach.toml", "coach.toml"]\n')
    assert "--unlabelled" in cli(*arguments("student.toml", corpus), status=2).err
    write("notes/a.txt", "Se pauta aspirina cada día. El paciente mejora.")
    learns("student.toml", {"recognizer.schedule.final_epochs": 1}, "--unlabelled", "notes")
    (labels,) = Path("runs").glob("teachers-labels-*/*.json")
    assert json.loads(read(labels)) == [[[2, 3, "DRUG"]], []]


def test_a_killed_training_goes_on_to_the_same_model(cli, corpus):
    changes = {"recognizer.schedule.epochs": 20, "linker.method": "exact"}
    cli(*arguments("small", corpus, changes, "whole"), "--work", "undisturbed")
    training = start(*arguments("small", corpus, changes))
    wait_until(lambda: any(Path("runs").glob("*/*.pt")))
    training.kill()
    training.wait()
    assert "resuming after" in cli(*arguments("small", corpus, changes)).err
    assert contents("model") == contents("whole")


def test_train_does_not_write_into_a_corpus(cli, corpus):
    assert "not a model" in cli(*arguments("gazetteer", corpus, out=corpus / "dev"), status=2).err


def test_recipes_load_and_faults_are_named(cli, corpus):
    assert len({load_recipe(path.stem) for path in bundled.RECIPES.iterdir()}) == len(list(bundled.RECIPES.iterdir()))
    assert "one of: default" in cli(*arguments("smal", corpus), status=2).err
    assert "recognizer.hiden" in cli(*arguments("small", corpus, {"recognizer.hiden": 1}), status=2).err
