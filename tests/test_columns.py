"""The column tagger: its decoding and features, the epochs that it is trained on, and training it."""

import json
import re
from itertools import pairwise, product
from pathlib import Path
from random import Random

import numpy as np
import onnx
import pytest

import rebotica
from rebotica.document import Document
from rebotica.parts import read_part
from rebotica.recipes import Augmentation, LayerSettings, load_recipe
from rebotica.recognizers.columns import recognizer, spelling_vectors
from rebotica.recognizers.columns.decoding import ColumnDecoder, LikelySpans
from rebotica.recognizers.columns.layout import (
    GLUED,
    SENTENCE_START,
    SPACE,
    without_outer_punctuation,
)
from rebotica.recognizers.spans import Span
from rebotica.recognizers.storage import load_recognizer
from rebotica.recognizers.tags import TagSet, Viterbi
from rebotica.text import tokens
from rebotica.text.sentences import segment
from rebotica.training.layers import meaning_of
from rebotica.training.recognizers.columns.epochs import Epochs
from rebotica.training.recognizers.columns.labels import share_columns
from rebotica.training.recognizers.columns.stream import Stream
from rebotica.training.recognizers.columns.tables import word_tables
from samples import NOTE, ROOT, mention_in, read, sctid, write, write_case

QUICK = """
recognizer.window = 16
recognizer.hidden = 16
recognizer.spelling_size = 16
recognizer.dropout = 0.0
recognizer.features = {words = 8, characters = 8, character_filters = 8, affixes = 4, lists = 4}
recognizer.schedule = {epochs = 6, batch_tokens = 64, learning_rate = 0.02}
"""


def labelled(text, *mentions):
    return segment(Document(text[:9], text, mentions=tuple(mention_in(text, *mention) for mention in mentions)))


def drawn(stream, repeats=(1, 0, 0), empty_share=1.0, **shares):
    """An epoch's text, and its mentions."""
    text = Epochs(stream, repeats, empty_share, Augmentation(**shares)).draw(np.random.default_rng(0))
    forms = [stream.spellings[form] for form in text.forms]
    tags = stream.targets[text.tokens].argmax(axis=2)
    spans = [span for column, tag_set in enumerate(stream.tag_sets) for span in tag_set.decode(tags[:, column])]
    return " ".join(forms), [(" ".join(forms[first:stop]).lower(), label) for first, stop, label in spans]


@pytest.mark.parametrize("seed", range(12))
def test_decoding_gives_each_sentence_its_best_spans(seed):
    tags, edges = TagSet(["X"], "BIOES"), np.array([0, 3, 4, 8])
    scores = np.random.default_rng(seed).normal(size=(8, len(tags))).astype(np.float32)
    penalties, best = tags.constraints(), []
    for first, stop in pairwise(edges):
        paths = np.array(list(product(range(len(tags)), repeat=stop - first)))
        framed = np.pad(paths, ((0, 0), (1, 1)))
        worth = scores[np.arange(first, stop), paths].sum(axis=1) + penalties[framed[:, :-1], framed[:, 1:]].sum(axis=1)
        best += paths[worth.argmax()].tolist()
    assert ColumnDecoder(tags)(scores, edges) == tags.decode(np.array(best))


@pytest.mark.parametrize(("least_chance", "kept"), [(0, [0, 2]), (0.5, [0, 2]), (0.7, [2]), (0.95, [])])
def test_a_span_is_as_likely_as_its_least_likely_tag(least_chance, kept):
    tags = TagSet(["X"], "BIOES")
    ids = [*tags.encode_one("X", 2), *tags.encode_one("X", 1)]
    chances = np.array([[0.99], [0.6], [0.9]])
    scores = np.log(np.where(np.eye(len(tags))[ids], chances, (1 - chances) / (len(tags) - 1))) + 3
    assert [span.first for span in ColumnDecoder(tags, least_chance)(scores, np.array([0, 3]))] == kept


@pytest.mark.parametrize(("least", "kept"), [(0.2, [(0, 3), (3, 4)]), (0.3, [(0, 3)]), (0.35, [])])
def test_a_likely_span_is_kept_though_its_best_tags_do_not_fit(least, kept):
    """The span of three has 0.45 x 0.7 x 1, and beats the shorter one inside it, which has 0.25."""
    outside_begin_inside_end_single = [
        [0.55, 0.45, 0, 0, 0],
        [0.05, 0.25, 0.7, 0, 0],
        [0, 0, 0, 1, 0],
        [0.75, 0, 0, 0, 0.25],
        [1, 0, 0, 0, 0],
    ]
    scores = np.log(np.array(outside_begin_inside_end_single) + 1e-9)
    spans = LikelySpans(TagSet(["X"], "BIOES"), least)(scores, np.array([0, 5]))
    assert sorted(span[:2] for span in spans) == kept


def test_sentences_searched_together_get_the_tags_that_they_get_alone():
    random, tags = np.random.default_rng(0), TagSet(["X", "Y"], "BIOES")
    viterbi = Viterbi(tags, random.normal(size=(len(tags), len(tags))))
    sentences = [random.normal(size=(length, len(tags))).astype(np.float32) for length in (3, 1, 9, 3, 5)]
    assert [list(ids) for ids in viterbi.best_tags(sentences)] == [list(viterbi(scores)) for scores in sentences]


def test_a_sentence_is_learnt_without_its_line_breaks_and_with_one_full_stop():
    stream = Stream([[labelled("- Toma B12 y\nmás!!", ("B12", "DRUG"))], [], []], {})
    assert [stream.spellings[form] for form in stream.forms] == ["Toma", "B", "12", "y", "más", "."]
    assert stream.gaps.tolist() == [SENTENCE_START, SPACE, GLUED, SPACE, SPACE, GLUED]


@pytest.mark.parametrize(
    ("text", "kept"),
    [("• ¿Gota?", "Gota"), ("(gota).", "gota"), ("urato (gota).", "urato (gota)"), ("Ca++;", "Ca++"), ("- ...", "")],
)
def test_what_is_outer_punctuation(text, kept):
    found = tokens.tokenize(text)
    first, stop = without_outer_punctuation(found, (0, len(found)))
    assert "".join(token.form for token in found[first:stop]) == kept.replace(" ", "")


@pytest.fixture(scope="module")
def all_layers():
    return rebotica.load(layers="all")


def mentions_of(pipeline, text):
    return [(mention.text, mention.label) for mention in pipeline(text).mentions]


@pytest.mark.parametrize(
    ("text", "layer"),
    [
        ("Paciente con neumonía", "diseases"),
        ("Refiere cefalea", "symptoms"),
        ("Pendiente de colonoscopia", "procedures"),
        ("Toma omeprazol", "substances"),
    ],
)
def test_punctuation_at_either_end_changes_nothing(all_layers, text, layer):
    assert [mention.text for mention in all_layers(text).mentions if mention.layer == layer] == text.split()[-1:]
    for frame in ("{}.", "{};", "{}:", "{} ...", "- {}", "• {},", "¿{}?", '"{}"', "({}).", "\n\n{}\n"):
        assert mentions_of(all_layers, frame.format(text)) == mentions_of(all_layers, text)


def test_a_word_is_known_and_listed_in_any_case_and_without_accents():
    tables = word_tables({"acido": 2, "raro": 1}, {"A": ["ácido fólico"], "B": ["Sintrom"]})
    features = tables.features(["ÁCIDO", "folico", "SINTROM", "raro", "ácido", "acido"])
    assert features["words"].tolist() == [1, 0, 0, 0, 1, 1]
    assert [np.flatnonzero(marks).tolist() for marks in features["marks"][:4]] == [[1], [2], [3], []]
    assert all((rows[-1] == rows[-2]).all() for rows in features.values())


@pytest.mark.parametrize(
    ("name", "stated", "meaning"),
    [
        ("diseases", {}, {"facts": "finding", "semantic_tags": ["disorder"], "fhir_type": "Condition"}),
        ("diseases", {"facts": "other"}, {"facts": "other"}),
        ("devices", {}, {}),
    ],
)
def test_a_layer_named_like_a_bundled_one_takes_its_meaning(name, stated, meaning):
    assert meaning_of(name, LayerSettings(labels=["X"], **stated)) == meaning


def test_only_labels_that_overlap_get_columns_of_their_own():
    document = labelled("biopsia de tumor y tos", ("biopsia de tumor", "A"), ("tumor", "B"), ("tos", "C"))
    assert share_columns("ABC", [document]) == [["A", "C"], ["B"]]


def test_a_corpus_teaches_only_the_columns_of_its_labels():
    train = labelled("biopsia de tumor", ("biopsia de tumor", "A"), ("tumor", "B"))
    stream = Stream([[train], [], [labelled("nada")], [labelled("un tumor", ("tumor", "B"))]], {})
    assert stream.targets.any(axis=2).tolist() == [[True, True]] * 4 + [[False, False]] * 2 + [[False, True]] * 3


def test_swapped_names_keep_their_label_and_their_sentence():
    train = [labelled("Toma ácido fólico hoy y tiene fiebre.", ("ácido fólico", "DRUG"), ("fiebre", "SIGN"))]
    stream = Stream([train, [], []], {"drug.brands": ["Sintrom", "Adiro 100 EFG"], "evidence": ["nunca"]})
    text, mentions = drawn(stream, (40, 0, 0), swap=1.0)
    drugs = {"ácido fólico", "sintrom", "adiro 100 efg"}
    assert set(mentions) == {("fiebre", "SIGN")} | {(drug, "DRUG") for drug in drugs}
    assert len(re.findall(rf"toma ({'|'.join(drugs)}) hoy y tiene fiebre \.", text.lower())) == 40
    assert set(drawn(stream, (40, 0, 0))[1]) == {("fiebre", "SIGN"), ("ácido fólico", "DRUG")}


def test_a_mention_inside_another_or_inside_a_word_is_not_swapped():
    train = [labelled("biopsia de tumor con antiCD20", ("biopsia de tumor", "A"), ("tumor", "B"), ("20", "B"))]
    text, _ = drawn(Stream([train, [], []], {"B": ["quiste"]}), (20, 0, 0), swap=1.0)
    assert "quiste" not in text.lower()


def test_capitals_change_no_tag():
    stream = Stream([[labelled("Toma ácido fólico " * 30, ("ácido fólico", "DRUG"))], [], []], {})
    text, mentions = drawn(stream, capitals=1.0)
    assert text.startswith("TOMA ÁCIDO FÓLICO") and mentions == [("ácido fólico", "DRUG")]


def test_an_epoch_has_nothing_of_dev_until_it_is_asked_for():
    train = labelled("Toma aspirina. Va bien.", ("aspirina", "DRUG"))
    stream = Stream([[train], [labelled("Usa heparina.", ("heparina", "DRUG"))], []], {})
    assert "heparina" not in drawn(stream, (30, 0, 0), swap=1.0)[0].lower()
    assert sorted(drawn(stream, (1, 1, 0), empty_share=0.0)[0].split()) == [
        ".",
        ".",
        "Toma",
        "Usa",
        "aspirina",
        "heparina",
    ]


def write_cases(folder, frames, fillers, count=10):
    """`frames` are texts with {} for a filler, each with its mentions, which may hold {} too."""
    random = Random(str(folder))
    for number in range(count):
        text, mentions = "", []
        for (frame, *marked), filler in zip(random.choices(frames, k=4), random.choices(fillers, k=4), strict=True):
            offset, text = len(text), f"{text}{frame.format(filler)} "
            found = [mention_in(frame.format(filler), words.format(filler), *rest) for words, *rest in marked]
            mentions += [rebotica.Mention(m.start + offset, m.end + offset, m.label, m.text, m.concept) for m in found]
        write_case(f"{folder}/{number}", text, mentions)


def found_by(model, text, **options):
    return [(mention.text, mention.label) for mention in rebotica.load(model, **options)(text).mentions]


def train(cli, recipe, *options):
    return json.loads(cli("train", write("recipe.toml", recipe), "--train", "train", "--out", "model", *options).out)


@pytest.mark.slow
def test_the_documented_recipe_trains_layers_that_overlap(cli):
    recipe = re.search(r"```toml\n(extends = \"columns\".*?)```", read(ROOT / "docs/recipes.md"), re.DOTALL)[1]
    frames = [
        ("Lleva sonda de {} hoy.", ("sonda de {}", "DISPOSITIVO", sctid(1)), ("{}", "ANATOMIA", sctid(2))),
        ("Duele {} mucho.", ("{}", "ANATOMIA", sctid(2)), ("mucho", "UNWANTED")),
    ]
    write_cases("train", frames, ["vejiga", "estómago"], count=20)
    train(cli, recipe.replace("\n", "\n" + QUICK, 1))
    assert json.loads(read("model/manifest.json"))["layers"]["devices"]["fhir_type"] == "DeviceUseStatement"
    text = "Lleva sonda de vejiga hoy. Duele estómago mucho."
    assert found_by("model", text, layers="devices") == [("sonda de vejiga", "DISPOSITIVO")]
    mentions = rebotica.load("model")(text).mentions
    assert [(mention.text, mention.layer, mention.code) for mention in mentions] == [
        ("sonda de vejiga", "devices", sctid(1)),
        ("vejiga", "anatomy", sctid(2)),
        ("estómago", "anatomy", sctid(2)),
    ]


@pytest.mark.slow
def test_the_student_learns_what_only_its_teachers_labels_hold(cli):
    """The student is told to pass over the annotations, so all that it finds comes from the teacher."""
    write_cases("train", [("Toma {} hoy.", ("{}", "DRUG")), ("Va bien.",)], ["aspirina", "heparina"])
    write("notes/a.txt", "Toma aspirina hoy. Va bien. Toma heparina hoy. " * 20)
    write("coach.toml", f'extends = "columns"\n{QUICK}')
    student = 'extends = "coach.toml"\nrecognizer.teachers = ["coach.toml"]\nrecognizer.schedule.train_repeats = 1e-9'
    train(cli, student, "--unlabelled", "notes")
    assert found_by("model", "Va bien. Toma heparina hoy.") == [("heparina", "DRUG")]
    train(cli, f"{student}\nrecognizer.least_chance = 0.999999", "--unlabelled", "notes")
    assert found_by("model", "Va bien. Toma heparina hoy.") == []


@pytest.mark.slow
def test_auxiliary_corpora_and_the_last_fit_teach_and_float_weights_stay(cli):
    import torch

    write_cases("train", [("Toma {} hoy.", ("{}", "DRUG")), ("Tiene tos.", ("tos", "SIGN"))], ["aspirina", "heparina"])
    write_cases("other", [("Usa 55 {}.", ("55", "DRUG"), ("{}", "SIGN"))], ["veces"])
    write_cases("dev", [("Toma # hoy {}.", ("{}", "SIGN"))], ["%"])
    changes = 'recognizer.auxiliary_labels = [["DRUG"]]\nrecognizer.schedule.final_epochs = 6'
    write("quick.toml", f'extends = "columns"\n{QUICK}')
    scores = train(cli, f'extends = "quick.toml"\n{changes}', "--auxiliary", "other", "--dev", "dev")
    assert found_by("model", "Usa 55 veces.") == [("55", "DRUG")]
    assert scores["ner"]["correct"] == 0 and found_by("model", "Toma # hoy %.") == [("%", "SIGN")]
    (path,) = Path("runs").glob("student-*/with-dev-6-weights.pt")
    assert torch.load(path)["context.output.weight"].dtype == torch.float32


@pytest.mark.parametrize("part", ["substances-recognizer", "clinical-recognizer"])
def test_a_result_depends_on_neither_the_cache_nor_the_length_of_the_note(part, monkeypatch):
    notes = [segment(Document("", read(path))) for path in sorted(rebotica.bundled.EXAMPLES.glob("*.txt"))]
    part = read_part(rebotica.bundled.DEFAULT_MODEL / part)
    together = load_recognizer(part)(notes)
    monkeypatch.setattr(spelling_vectors, "CACHED_SPELLINGS", 200)
    monkeypatch.setattr(spelling_vectors, "_FORMS_AT_ONCE", 100)
    monkeypatch.setattr(recognizer, "CACHED_SENTENCES", 3)
    assert all(together) and load_recognizer(part)(notes[::-1]) == together[::-1]


@pytest.mark.parametrize("shift", range(6))
def test_a_mention_across_the_cut_in_a_long_sentence_is_found_once(shift):
    tagger = load_recognizer(read_part(rebotica.bundled.DEFAULT_MODEL / "substances-recognizer"))
    text = "Toma " + "ya " * shift + "ácido fólico por la noche, " * 130
    assert [mention.text for mention in tagger([segment(Document("", text))])[0]] == ["ácido fólico"] * 130


def test_where_two_pieces_disagree_the_first_decides(monkeypatch):
    tagger = load_recognizer(read_part(rebotica.bundled.DEFAULT_MODEL / "substances-recognizer"))
    monkeypatch.setattr(recognizer, "_PIECE", 4)
    monkeypatch.setattr(recognizer, "_MARGIN", 2)
    spans = {"a": (Span(3, 5, "PROTEINAS"),), "c": (Span(2, 4, "UNCLEAR"), Span(4, 5, "UNCLEAR"))}
    tagger._spans_by_wording = lambda wordings: {wording: spans[wording.forms[0]] for wording in wordings}
    assert [mention.text for mention in tagger([segment(Document("", "a b c d e f g h"))])[0]] == ["d e", "g"]


def test_a_sentence_scores_the_same_among_others_as_alone():
    tagger = load_recognizer(read_part(rebotica.bundled.DEFAULT_MODEL / "clinical-recognizer"))
    forms, gaps = ["Tiene", "tos", ".", "Niega", "fiebre", "alta", "."], np.array([3, 0, 1, 3, 0, 0, 1])
    together = tagger.scores(forms * 9, np.tile(gaps, 9))
    assert (together[:3] == tagger.scores(forms[:3], gaps[:3])).all()
    assert (together[-4:] == tagger.scores(forms[3:], gaps[3:])).all()


def test_a_long_text_has_the_same_tokens_however_it_is_split(monkeypatch):
    whole = tokens.tokenize(NOTE)
    monkeypatch.setattr(tokens, "_CHARACTERS_AT_ONCE", 7)
    assert tokens.tokenize(NOTE) == whole == tokens.tokens_at(NOTE, [token[:2] for token in whole])


def test_a_long_note_loses_nothing_where_it_is_cut(pipeline):
    once = [mention.text for mention in pipeline(NOTE).mentions]
    assert [mention.text for mention in pipeline(NOTE * 200).mentions] == once * 200


@pytest.mark.parametrize("name", ["substances", "clinical"])
def test_a_shipped_recognizer_is_of_the_recipe_whose_figures_the_docs_give(name):
    recipe, folder = load_recipe(name).recognizer, rebotica.bundled.DEFAULT_MODEL / f"{name}-recognizer"
    nodes = onnx.load(folder / "context.onnx").graph.node
    widths = [field.i for node in nodes for field in node.attribute if field.name == "hidden_size"]
    settings = json.loads(read(folder / "part.json"))["settings"]
    assert widths == [recipe.hidden] * recipe.recurrent_layers
    thresholds = {"skip_below", "reach", "least_chance", "span_chance"}
    assert {name: settings[name] for name in thresholds} == recipe.model_dump(include=thresholds)


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("AP: HTA, Parkinson.", ["HTA", "Parkinson"]),
        ("malaria", ["malaria"]),
        ("PCTE CON INSUF. CARDIACA Y CA GASTRICO", ["INSUF. CARDIACA", "CA GASTRICO"]),
        ("Sigue fumando", ["fumando"]),
        ("Dx: F84.0", ["F84.0"]),
        ("Avisamos a la Dra. Pons. Cena sopa.", []),
        ("Alergias: AINE, corticoides\nTRATAMIENTO:\nSintrom 4 mg", []),
    ],
)
def test_the_clinical_recognizer_reads_notes_as_they_are_typed(text, found):
    tagger = load_recognizer(read_part(rebotica.bundled.DEFAULT_MODEL / "clinical-recognizer"))
    assert [mention.text for mention in tagger([segment(Document("", text))])[0]] == found
