import json
import re
from itertools import pairwise, product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rebotica import Document
from rebotica.recognizers.spans import Span
from rebotica.recognizers.storage import featurizer_for, recognizer_for
from rebotica.recognizers.tags import TagSet, Viterbi
from rebotica.recognizers.words import rpcn_rules
from rebotica.recognizers.words.features import FeatureLayout, TaggerVocabulary, WordList, elmo_characters
from rebotica.recognizers.words.neural import window_starts
from rebotica.recognizers.words.rpcn import relative_index_hot
from rebotica.text.sentences import segment
from rebotica.text.spans import keep_longest
from rebotica.text.tokens import tokenize

spans = st.lists(
    st.builds(
        lambda first, size, label: Span(first, first + size, label),
        st.integers(0, 9),
        st.integers(1, 3),
        st.sampled_from("AB"),
    )
)


@given(spans, st.sampled_from(["BIO", "BIOES"]))
def test_spans_survive_as_tags(drawn, scheme):
    tags, apart = TagSet("AB", scheme), keep_longest(drawn)
    assert tags.decode(np.array(tags.encode(apart, 12))) == apart


@given(st.integers(0, 10**6), st.integers(1, 4), st.sampled_from([0, 3, 8]))
def test_viterbi_finds_the_best_path(seed, length, lead):
    """By brute force over the paths that the scheme allows, also where 'outside' leads at some words."""
    random, tags = np.random.default_rng(seed), TagSet("A", "BIOES")
    transitions, scores = 2 * random.normal(size=(5, 5)), 2 * random.normal(size=(length, 5))
    scores[:, 0] += lead * random.integers(2, size=length)
    positions = [position for position, _ in tags.tags]
    paths = product(range(5), repeat=length)
    allowed = [path for path in paths if re.fullmatch("(O|S|BI*E)*", "".join(positions[tag] for tag in path))]

    def worth(path):
        return scores[range(length), path].sum() + sum(transitions[pair] for pair in pairwise([0, *path, 0]))

    assert tuple(Viterbi(tags, transitions)(scores)) == max(allowed, key=worth)


@given(st.integers(1, 300), st.integers(1, 21))
def test_windows_cover_every_word(length, stride):
    covered = {word for first in window_starts(length, 21, stride) for word in range(first, min(first + 21, length))}
    assert covered == set(range(length))


def test_relative_index_affixes():
    vector = relative_index_hot("abcdefghijka")
    assert [vector[ord(letter)] for letter in "abfk"] == pytest.approx([1 + 1 / 12, 1 / 2, 0, 1 / 11])


def test_the_rules_of_rpcn():
    tokens = tokenize("con cloruro de sodio y CD 20")
    assert rpcn_rules.join_complements([Span(1, 2, "A"), Span(3, 4, "B")], tokens) == [Span(1, 4, "A")]
    assert rpcn_rules.trim_function_words([Span(0, 3, "A"), Span(4, 5, "A")], tokens) == [Span(1, 2, "A")]
    assert rpcn_rules.agree_with_gazetteer([Span(3, 4, "A")], [Span(1, 4, "A")], tokens) == [Span(1, 4, "A")]
    assert rpcn_rules.agree_with_gazetteer([Span(3, 4, "B")], [Span(1, 4, "A")], tokens) == []
    assert rpcn_rules.cluster_markers(tokens) == [Span(5, 7, "PROTEINAS")]


def test_rpcn_applies_its_rules_to_what_the_network_finds():
    listed = WordList(spelling="folded", labels={"cloruro sodico": "PROTEINAS"})
    vocabulary = TaggerVocabulary(labels=["PROTEINAS"], lists=[listed], transitions=[[0, 0], [0, 0]])
    featurizer = featurizer_for("rpcn", FeatureLayout(scheme="IO", window=21), vocabulary, None)
    document = segment(Document("", "con cloruro sódico y la lipasa de páncreas o CD 20"))

    def network(batch):
        return 9 * np.eye(2, dtype=np.float32)[[[0, 1, 0, 0, 1, 1, 0, 1, 0, 0, 0]]]

    (found,) = recognizer_for(featurizer, network)([document])
    assert [mention.text for mention in found] == ["cloruro sódico", "lipasa de páncreas", "CD 20"]


@pytest.mark.slow
@pytest.mark.parametrize("number", range(3))
def test_elmo_matches_its_reference(shared, number):
    import h5py
    import torch

    from rebotica.recognizers.networks.elmo import Elmo

    folder = shared / "data/elmo-fixture"
    words = json.loads((folder / "sentences.json").read_bytes())[number][0].split()
    characters = torch.tensor([elmo_characters(word.encode()) for word in words])
    with torch.no_grad(), h5py.File(folder / f"lm_embeddings_{number}.hdf5") as expected:
        top = Elmo(folder)(characters, torch.arange(len(words))[None], torch.tensor([len(words)]))[-1][0]
        assert np.abs(top.numpy() - np.hstack(list(expected["0"]))).max() < 1e-5


@pytest.mark.slow
@pytest.mark.parametrize("name", ["words.vec", "word2vec.bin", "fasttext.bin"])
def test_word_vector_files(name):
    from gensim.models import fasttext

    from rebotica.training.recognizers.vectors import read_vectors

    model = fasttext.FastText([["Ácido", "fólico"]], vector_size=4, min_count=1, bucket=10, workers=1)
    if name == "fasttext.bin":
        fasttext.save_facebook_model(model, name)
    else:
        model.wv.save_word2vec_format(name, binary=name.endswith(".bin"))
    words, table = read_vectors(Path(name))
    assert sorted(words) == ["acido", "folico"] and table.shape == (3, 4) and not table[0].any()
