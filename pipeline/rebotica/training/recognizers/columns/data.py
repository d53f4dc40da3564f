"""All that a column tagger and its teachers learn from."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from rebotica import bundled
from rebotica.document import Document
from rebotica.errors import ReboticaError
from rebotica.parts import checksum
from rebotica.recipes import Features, RecognizerSettings
from rebotica.recognizers.columns.layout import CONTEXT_NETWORK, WORD_TABLES
from rebotica.recognizers.columns.spellings import WordTables
from rebotica.recognizers.lists.gazetteer import read_lists
from rebotica.training.corpora import Corpora
from rebotica.training.recognizers.columns.labels import labels_in, with_labels
from rebotica.training.recognizers.columns.stream import DEV, Stream
from rebotica.training.recognizers.columns.tables import with_general_words, word_counts, word_tables
from rebotica.training.recognizers.data import fingerprint
from rebotica.training.recognizers.vectors import read_general_vectors, read_vectors, vector_file
from rebotica.training.recognizers.word_lists import as_spanish


class ColumnData:
    """The student's recipe says which labels and lists there are, for its teachers too.

    `start` is a tagger whose words and weights are taken over. An earlier fit's lists must have the same titles. A
    stored part does not record its titles, so it keeps its own lists as evidence.
    """

    def __init__(self, settings: RecognizerSettings, corpora: Corpora, start: Path | None = None) -> None:
        self.start = start
        chosen = [*settings.auxiliary_labels, *[()] * len(corpora.auxiliary)]
        auxiliary = [with_labels(corpus, labels) for corpus, labels in zip(corpora.auxiliary, chosen, strict=False)]
        for number, (corpus, labels) in enumerate(zip(auxiliary, chosen, strict=False), 1):
            if missing := sorted(set(labels) - labels_in(corpus)):
                raise ReboticaError(
                    f"Auxiliary corpus {number} has no {missing[0]}. Give the corpora in the order of auxiliary_labels."
                )
        held_out = {document.text for document in corpora.dev}
        others = [_without(held_out, corpus) for corpus in (corpora.unlabelled, *auxiliary)]
        lists = _lists(settings, corpora)
        self.stream = Stream([corpora.train, corpora.dev, *others], lists)
        self.counts = word_counts(self.stream)
        self.tables = word_tables(self.counts, lists)
        if start:
            earlier = WordTables.read(start / WORD_TABLES)
            self.tables = replace(self.tables, known=earlier.known) if weights_of(start).exists() else earlier
        self.general_vectors = None
        if settings.features.general_vectors:
            rows, self.general_vectors = read_general_vectors(settings.features.general_vectors)
            self.tables = with_general_words(self.tables, rows)
        digest = hashlib.sha256()
        for array in (self.stream.forms, self.stream.gaps, self.stream.targets):
            digest.update(array.tobytes())
        sizes = [tokens.stop for tokens in self.stream.corpus_tokens]
        self.text_identity = fingerprint([digest.hexdigest(), sizes, self.stream.spellings, self.stream.columns])
        self.identity = fingerprint([self.text_identity, lists, start and checksum(start / CONTEXT_NETWORK)])

    def word_vectors(self, features: Features, work: Path) -> np.ndarray:
        """A row for each known word, after one of zeros. Dev's text has no part in them."""
        stream = self.stream
        bounds = np.stack([stream.firsts, stream.stops], axis=1)[stream.corpus_of != DEV]
        text = [[stream.spellings[form] for form in stream.forms[first:stop]] for first, stop in bounds]
        words, table = read_vectors(vector_file(features.vectors, text, features.vector_size, work))
        vectors = np.zeros((len(self.tables.known) + 1, table.shape[1]), np.float32)
        vectors[self.tables.word_ids(words)] = table[1:]
        vectors[0] = 0
        return vectors


def weights_of(folder: Path) -> Path:
    """Where a fit keeps its float weights."""
    return folder.with_name(f"{folder.name}-weights.pt")


def _without(texts: set[str], corpus: Sequence[Document]) -> list[Document]:
    return [document for document in corpus if document.text not in texts]


def _lists(settings: RecognizerSettings, corpora: Corpora) -> Mapping[str, Sequence[str]]:
    lists = dict(sorted(corpora.lists.items()))
    if settings.features.bundled_lists:
        lists |= {f"{label}.bundled": names for label, names in sorted(read_lists(bundled.WORD_LISTS).items())}
    if terms := sorted({term.text for terminology in corpora.terminologies for term in terminology.terms}):
        lists[".terminologies"] = [*terms, *map(as_spanish, terms)]  # of no label, so only evidence
    return lists
