import json
import shutil
import string
from pathlib import Path
from random import Random

import numpy as np
import pytest

import rebotica
from rebotica import bundled
from rebotica.recipes import Augmentation, Features, RecognizerSettings, load_recipe
from rebotica.recognizers.spans import Span
from rebotica.recognizers.words.features import FIRST_LIST
from rebotica.text.tokens import tokenize
from rebotica.training.recognizers.data import TrainingData
from rebotica.training.recognizers.words.examples import TrainingSentence
from rebotica.training.recognizers.words.vocabulary import Lists
from samples import ROOT, SUBSTANCES, contents, read, sctid, start, wait_until, write, write_case

pytestmark = pytest.mark.slow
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
ENCODER = "recognizer.features.encoder"
NO_VECTORS = {"recognizer.features.vectors": '""', "linker.method": '"exact"'}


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
    return {ENCODER: folder, "recognizer.features.encoder_layers": 0}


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
def test_multichannel(learns, encoder, merge, crf):
    changes = {"recognizer.merge": merge, "recognizer.crf": crf, "recognizer.channels": '["word+char", "contextual"]'}
    learns("multichannel", encoder | changes)


def test_a_second_corpus_trains_its_own_output_layer_and_the_shared_words(learns):
    import torch

    auxiliary = write("other.conll", "Ataxia B-Disease\nis O\nrare O\n\n" * 20)
    changes = {"recognizer.channels": '["word+char"]', "recognizer.features.encoder": '""', **NO_VECTORS}
    manifest = learns("multichannel", changes, "--auxiliary", auxiliary)
    assert manifest["layers"]["substances"]["labels"] == ["ANALYTE", "DRUG"]
    (path,) = Path("runs").glob("recognizer-*/without-dev-weights.pt")
    weights = torch.load(path)
    (table,) = [rows for name, rows in weights.items() if name.endswith("table.weight")]
    words = json.loads(read("model/recognizer/recognizer.json"))["words"]
    assert table.dtype == torch.float32 and len(weights["outputs.1.bias"]) == len("BIO")
    assert table[1 + words.index("ataxia")].any()  # a word's vector is zero until training meets it


def test_multichannel_with_elmo_and_published_vectors(learns, shared):
    write("words.vec", "2 3\nheparina 1 0 0\nToma 0 1 0\n")
    features = {"encoder": '""', "elmo": shared / "data/elmo-fixture", "vectors": "words.vec"}
    learns("multichannel", {f"recognizer.features.{key}": value for key, value in features.items()})


def test_a_student_learns_from_its_teachers_labels(cli, corpus, monkeypatch):
    """The teachers' labels are made to hold a kind of mention that the annotations lack."""
    from rebotica.training.recognizers.distillation import Panel

    def with_numbers(panel, examples):
        given.extend(found := spans(panel, examples))
        return [
            [*own, *[Span(1, 2, "DRUG")] * (each.tokens[1].form == "55")]
            for own, each in zip(found, examples, strict=True)
        ]

    spans, given = Panel.spans, []
    monkeypatch.setattr(Panel, "spans", with_numbers)
    write(
        "coach.toml",
        'extends = "small"\n' + "".join(f"{key} = {value}\n" for key, value in (QUICK | NO_VECTORS).items()),
    )
    write("student.toml", 'extends = "default"\nrecognizer.teachers = ["coach.toml", "coach.toml"]\n')
    assert "--unlabelled" in cli(*arguments("student.toml", corpus), status=2).err
    write("notes/a.txt", "Se pauta aspirina cada día. El paciente mejora. " + "Usa 55 veces. " * 30)
    cli(
        *arguments("student.toml", corpus, NO_VECTORS | {"recognizer.schedule.final_epochs": 0}),
        "--unlabelled",
        "notes",
    )
    assert given[:2] == [[Span(2, 3, "DRUG")], []]
    assert [mention.text for mention in rebotica.load("model")("Usa 55 veces.").mentions] == ["55"]


def test_an_encoder_teaches_a_column_tagger_its_labels_and_word_vectors(learns, cli, corpus, encoder):
    """The student is told to pass over the annotations, so all that it finds comes from the teacher."""
    teacher = {"window": 30, "features.vector_size": 6, "features.encoder": json.dumps(str(encoder[ENCODER]))}
    teacher |= {"schedule.batch_tokens": 120, "schedule.encoder_learning_rate": 0.01, "schedule.epochs": 30}
    settings = "".join(f"recognizer.{key} = {value}\n" for key, value in teacher.items())
    write("coach.toml", f'recognizer.kind = "column-tagger"\n{settings}')
    assert "can only teach" in cli(*arguments("coach.toml", corpus), status=2).err
    student = {"recognizer.teachers": '["coach.toml"]', "recognizer.schedule.train_repeats": 1e-9}
    student |= {"recognizer.window": 15, "recognizer.features.affixes": 4, "recognizer.spelling_size": 16}
    student |= {"recognizer.schedule.epochs": 30}
    learns(
        "columns", student | {"recognizer.augmentation": "{swap = 0, capitals = 0}"}, "--unlabelled", corpus / "train"
    )
    (lesson,) = Path("runs").glob("teacher-*/without-dev.npz")
    assert np.load(lesson)["vectors"].shape[1] == 6 and np.load(lesson)["vectors"][1:].any(axis=1).all()


def test_the_last_fit_learns_dev_and_the_scores_are_from_before_it(cli, corpus):
    text = "El paciente mejora. Usa 55 veces. " * 2
    mentions = [rebotica.Mention(start, start + 2, "DRUG", "55") for start in (24, 58)]
    for number in range(12):
        write_case(f"dev/{number}", text, mentions)
    # Without lists, only the network can know the new mention.
    changes = NO_VECTORS | {"recognizer.schedule.final_epochs": 6, "recognizer.features.lists": 0}
    scores = json.loads(cli(*arguments("small", corpus, changes), "--dev", "dev").out)
    assert scores["ner"]["correct"] == 0
    assert [mention.text for mention in rebotica.load("model")(text).mentions] == ["55", "55"]
    assert len(list(Path("runs").glob("recognizer-*/*-weights.pt"))) == 2


@pytest.mark.parametrize("change", ["swap", "capitals", "unaccented", "hide_lists"])
def test_each_augmentation_reaches_the_training_rows(change):
    from rebotica.training.recognizers.words.tagging import TaggerTrainer

    def rows(**shares):
        recognizer = RecognizerSettings(features=Features(lists=2), augmentation=Augmentation(**shares))
        example = TrainingSentence("a", tokenize("Tomó ácido fólico hoy"), [Span(1, 3, "DRUG")])
        data = TrainingData([example] * 20, lists={"DRUG": ["ácido fólico", "Sintrom"]})
        batches = TaggerTrainer(recognizer, data, Lists(recognizer, data), 1, Path())._batches(data.train, Random(0))
        found = [row for batch in batches for row in batch]
        return {
            (
                " ".join(token.form for token in row.passage.tokens),
                tuple(row.tags),
                row.passage.columns[:, FIRST_LIST:].any(),
            )
            for row in found
        }

    plain = ("Tomó ácido fólico hoy", (0, 1, 2, 0), True)
    expected = {
        "swap": {plain, ("Tomó Sintrom hoy", (0, 1, 0), True)},
        "capitals": {("TOMÓ ÁCIDO FÓLICO HOY", *plain[1:])},
        "unaccented": {("Tomo acido folico hoy", *plain[1:])},
        "hide_lists": {(*plain[:2], False)},
    }
    assert rows() == {plain} and rows(**{change: 1.0}) == expected[change]


def test_a_killed_training_goes_on_to_the_same_model(cli, corpus):
    changes = {"recognizer.schedule.epochs": 20, "linker.method": "exact"}
    cli(*arguments("small", corpus, changes, "whole"), "--work", "undisturbed")
    training = start(*arguments("small", corpus, changes))
    wait_until(lambda: any(Path("runs").glob("*/*.pt")))
    training.kill()
    training.wait()
    assert "resuming after" in cli(*arguments("small", corpus, changes)).err
    assert contents("model") == contents("whole")


@pytest.mark.parametrize("recipe", ["gazetteer", "pos-tagger"])
@pytest.mark.parametrize("name", ["manifest.json", "notes.txt", "config.cfg"])
def test_train_keeps_a_folder_that_is_not_its_own(cli, corpus, recipe, name):
    write(f"model/{name}", '{"format_version": 2}')
    assert "--overwrite" in cli(*arguments(recipe, corpus), status=2).err
    assert list(contents("model").values()) == [b'{"format_version": 2}']


def test_train_replaces_an_earlier_model_whole_and_nothing_else(cli, corpus):
    shutil.copytree(ROOT / "tests/released/format-1/model", "model")
    write("model/README.txt", "mine")
    write("model/linker/list.txt", "mine too")
    assert "--overwrite" in cli(*arguments("gazetteer", corpus), status=2).err
    cli(*arguments("gazetteer", corpus), "--overwrite")
    assert {path.name for path in Path("model").iterdir()} == {"README.txt", "manifest.json", "recognizer", "linker"}
    assert not Path("model/linker/list.txt").exists()
    cli(*arguments("gazetteer", corpus, {"layers.drugs.labels": '["DRUG"]'}))
    assert {path.name for path in Path("model").iterdir()} == {
        "README.txt",
        "manifest.json",
        "recognizer",
        "drugs-linker",
    }


def test_layers_choose_their_labels_their_linker_and_whether_they_run_unasked(cli, corpus):
    layers = {
        "layers.drugs.labels": '["DRUG"]',
        "layers.tests": '{labels = ["ANALYTE"], linker = "clinical-concepts", by_default = false}',
    }
    assert json.loads(cli(*arguments("gazetteer", corpus, layers)).out)["indexing"]["f1"] == 1
    assert json.loads(read("model/tests-linker/part.json"))["kind"] == "clinical-concepts"
    for asked, name in ((None, "heparina"), ("tests", "lipasa")):
        found = rebotica.load("model", layers=asked)("Toma heparina. Se midió lipasa.").mentions
        assert [(mention.label, mention.code) for mention in found] == [SUBSTANCES[name]]
    assert "ANALYTE, DRUG" in cli(*arguments("gazetteer", corpus, {"layers.x.labels": '["DRUGS"]'}), status=2).err
    twice = layers | {"layers.again.labels": '["DRUG"]'}
    assert "only one layer" in cli(*arguments("gazetteer", corpus, twice), status=2).err


def test_recipes_load_and_faults_are_named(cli, corpus):
    assert len({load_recipe(path.stem) for path in bundled.RECIPES.iterdir()}) == len(list(bundled.RECIPES.iterdir()))
    assert "rpcn, small" in cli(*arguments("smal", corpus), status=2).err
    assert "recognizer.hiden" in cli(*arguments("small", corpus, {"recognizer.hiden": 1}), status=2).err
