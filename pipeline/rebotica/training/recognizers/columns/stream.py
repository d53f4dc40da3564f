"""Corpora and listed names as one sequence of tokens, with the tags that are known for each."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from rebotica.document import Document, Sentence
from rebotica.recognizers.columns.layout import FULL_STOP, GLUED, SENTENCE_START, ranges, without_outer_punctuation
from rebotica.recognizers.spans import Span
from rebotica.recognizers.tags import OUTSIDE, TagSet
from rebotica.text.tokens import tokenize
from rebotica.training.recognizers.columns.labels import labels_in, share_columns
from rebotica.training.recognizers.words.examples import token_spans

# The places of the corpora. The auxiliary ones follow.
TRAIN, DEV, UNLABELLED = range(3)
CERTAIN = 255
_LONGEST_ACRONYM = 4


def label_of_list(name: str) -> str:
    """A label may have several lists: DRUG.txt, DRUG.brands.txt."""
    return name.partition(".")[0].upper()


class Stream:
    """`targets` gives tokens by columns by tags, as chances out of `CERTAIN`. A column of zeros is unknown.

    Sentences stand as a tagger reads them: without their outer punctuation, and with a full stop.
    The names of the lists come after the corpora, so that putting one in a sentence only changes token numbers.
    """

    def __init__(self, corpora: Sequence[Sequence[Document]], lists: Mapping[str, Sequence[str]]) -> None:
        documents = [document for corpus in corpora for document in corpus if document.tokens]
        main_labels = labels_in([*corpora[TRAIN], *corpora[DEV]])
        self.main_columns = share_columns(main_labels, documents)
        self.columns = self.main_columns + share_columns(labels_in(documents) - main_labels, documents)
        self.tag_sets = [TagSet(labels, "BIOES") for labels in self.columns]
        self.shape = (len(self.columns), max(map(len, self.tag_sets)))
        self._form_ids: dict[str, int] = {}
        self._parts: list[tuple[list[int], np.ndarray, np.ndarray]] = []
        self._length = 0
        sentences = []
        self.corpus_tokens: list[slice] = []
        for number, corpus in enumerate(corpora):
            taught, corpus_first = labels_in(corpus), self._length
            for document in filter(lambda document: document.tokens, corpus):
                edges = self._add_document(document, main_labels if number in (TRAIN, DEV) else taught)
                sentences += [(first, stop, number) for first, stop in pairwise(edges)]
            self.corpus_tokens.append(slice(corpus_first, self._length))
        self.firsts, self.stops, self.corpus_of = np.array(sentences).T
        self.text_length = self._length
        self.names = {label: self._add_lists(label, lists) for label in sorted(main_labels)}
        forms, gaps, targets = zip(*self._parts, strict=True)
        self.forms, self.gaps, self.targets = np.concatenate(forms), np.concatenate(gaps), np.concatenate(targets)
        self._parts.clear()
        written = list(self._form_ids)
        self.upper = np.array([self._form_id(form.upper()) for form in written])
        self.title = np.array([self._form_id(form[0].upper() + form[1:]) for form in written])
        self.lower = np.array([self._form_id(_lowered(form)) for form in written])
        self.spellings = list(self._form_ids)

    def sentence_edges(self, corpus: int) -> np.ndarray:
        """Each sentence's first token, and then the number of tokens, counted within the corpus."""
        tokens = self.corpus_tokens[corpus]
        return np.append(self.firsts[self.corpus_of == corpus], tokens.stop) - tokens.start

    def tokens_of(self, sentences: np.ndarray) -> np.ndarray:
        return ranges(self.firsts[sentences], self.stops[sentences])

    def _form_id(self, form: str) -> int:
        return self._form_ids.setdefault(form, len(self._form_ids))

    def _add(self, forms: Sequence[str], gaps: np.ndarray, targets: np.ndarray) -> int:
        self._parts.append((list(map(self._form_id, forms)), gaps, targets))
        self._length += len(forms)
        return self._length - len(forms)

    def _add_document(self, document: Document, taught: set[str]) -> list[int]:
        """Gives the first token of each sentence in the stream, and then the document's stop."""
        spans = {
            column: token_spans(replace(document, mentions=tuple(m for m in document.mentions if m.label in labels)))
            for column, labels in enumerate(self.columns)
            if not taught.isdisjoint(labels)
        }
        edges = [self._length]
        for first, stop in _sentences(document, [span for own in spans.values() for span in own]):
            tokens, length = document.tokens[first:stop], stop - first + 1
            targets = np.zeros((length, *self.shape), np.uint8)
            for column, own in spans.items():
                tags = self.tag_sets[column].encode(_within(own, first, stop), length)
                targets[np.arange(length), column, tags] = CERTAIN
            gaps = np.array([SENTENCE_START, *(token.glued for token in tokens[1:]), GLUED])
            self._add([*(token.form for token in tokens), FULL_STOP], gaps, targets)
            edges.append(self._length)
        return edges

    def _add_lists(self, label: str, lists: Mapping[str, Sequence[str]]) -> list[np.ndarray]:
        """For each list of the label, the first token and the stop of its names."""
        own = [names for name, names in lists.items() if label_of_list(name) == label.upper()]
        added = [[self._add_name(name, label) for name in names if tokenize(name)] for names in own]
        return [np.array(bounds) for bounds in added if bounds]

    def _add_name(self, name: str, label: str) -> tuple[int, int]:
        tokens = tokenize(name)
        targets = np.zeros((len(tokens), *self.shape), np.uint8)
        for column, labels in enumerate(self.main_columns):
            tags = self.tag_sets[column].encode_one(label, len(tokens)) if label in labels else OUTSIDE
            targets[np.arange(len(tokens)), column, tags] = CERTAIN
        gaps = np.array([token.glued for token in tokens], np.int64)
        return self._add([token.form for token in tokens], gaps, targets), self._length


def _sentences(document: Document, spans: Sequence[Span]) -> list[Sentence]:
    """Sentences that a mention crosses stay together."""
    inside = {index for span in spans for index in range(span.first + 1, span.stop)}
    joined: list[Sentence] = []
    for first, stop in document.sentences:
        joined.append(Sentence(joined.pop().first if joined and first in inside else first, stop))
    trimmed = (without_outer_punctuation(document.tokens, sentence) for sentence in joined)
    return [sentence for sentence in trimmed if sentence.first < sentence.stop]


def _within(spans: Sequence[Span], first: int, stop: int) -> list[Span]:
    """The parts of the spans that lie in a sentence, counted from its first token."""
    own = (span for span in spans if span.first < stop and first < span.stop)
    return [Span(max(span.first, first) - first, min(span.stop, stop) - first, span.label) for span in own]


def _lowered(form: str) -> str:
    return form if len(form) <= _LONGEST_ACRONYM and not form.istitle() else form.lower()
