"""Corrections to what teachers mark as diseases, symptoms and procedures."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from rebotica import bundled
from rebotica.document import Document, Mention
from rebotica.layers import Recognizer, in_order
from rebotica.recognizers.spans import Span
from rebotica.recognizers.tags import OUTSIDE
from rebotica.text.folding import fold
from rebotica.text.phrase_index import PhraseIndex, Phrases, phrase_key
from rebotica.text.sentences import segment
from rebotica.text.tokens import tokenize
from rebotica.training.recognizers.columns.stream import CERTAIN, Stream, label_of_list
from rebotica.training.recognizers.names import CLINICAL_SOURCES, DISEASE, PROCEDURE, SYMPTOM, cie10_names, read_names
from rebotica.training.recognizers.written_notes import LABELS, labelled_document
from rebotica.training.sources import read_list

# A disease and a symptom are often one another's rival for the same words.
_RIVALS = {DISEASE: (DISEASE, SYMPTOM), SYMPTOM: (DISEASE, SYMPTOM), PROCEDURE: (PROCEDURE,)}
_SHORTEST_SURE_NAME = 6  # in letters: a shorter one is often something else too


class ClinicalReview:
    """A reviewed or written name that the teachers pass over is marked, and a rejected wording is unmarked."""

    def __init__(self, train: Sequence[Document]) -> None:
        labels = {name: DISEASE for name in cie10_names() if " " in name}  # a lone word may be a germ or a part
        labels |= {name: label_of_list(title) for title, own in read_names(CLINICAL_SOURCES).items() for name in own}
        unreliable = _mostly_unmarked(list(labels), train)
        self._sure: PhraseIndex[str] = PhraseIndex()
        for name, label in labels.items():
            if len(name) >= _SHORTEST_SURE_NAME and phrase_key(name) not in unreliable and not name.istitle():
                self._sure.add_words((fold(token.form) for token in tokenize(name)), label)
        self._rejected = set(map(phrase_key, read_list(CLINICAL_SOURCES / "rejected.txt")))

    def __call__(self, stream: Stream, chances: np.ndarray) -> None:
        column_of = {label: column for column, labels in enumerate(stream.columns) for label in labels}
        folded = list(map(fold, stream.spellings))
        words = [folded[form] for form in stream.forms[: stream.text_length].tolist()]
        for column, tags in enumerate(stream.tag_sets):
            for first, stop, _ in tags.decode(chances[:, column].argmax(axis=1)):
                if " ".join(filter(str.isalnum, words[first:stop])) in self._rejected:
                    _set_tags(chances[first:stop, column], [OUTSIDE] * (stop - first))
        is_outside = chances.argmax(axis=2) == OUTSIDE
        for first, stop, label in self._sure_names(words):
            if is_outside[first:stop, [column_of[rival] for rival in _RIVALS[label]]].all():
                column = column_of[label]
                _set_tags(chances[first:stop, column], stream.tag_sets[column].encode_one(label, stop - first))

    def _sure_names(self, words: Sequence[str]) -> Iterator[Span]:
        done = 0
        for first in range(len(words)):
            if first >= done and (found := self._sure.longest(words, first)):
                done = found[0]
                yield Span(first, *found)


def _set_tags(chances: np.ndarray, tags: Sequence[int]) -> None:
    chances[:] = 0
    chances[np.arange(len(tags)), tags] = CERTAIN


def _mostly_unmarked(names: Sequence[str], train: Sequence[Document]) -> set[str]:
    """The keys of the names that the annotators left out more often than not."""
    phrases, balance = Phrases(names), Counter[str]()
    for document in train:
        for start, end, key in phrases.find(document):
            balance[key] += 1 if any(m.start < end and start < m.end for m in document.mentions) else -1
    return {key for key, count in balance.items() if count < 0}


def fact_examples(teacher: Recognizer) -> list[Document]:
    """The examples that the facts learn from, which mark a name without its modifiers, with the corpus's boundaries."""
    paths = sorted((bundled.SOURCES / "facts" / "examples").glob("*.txt"))
    documents = [segment(labelled_document(path.stem, line)) for path in paths for line in read_list(path)]
    return [with_teachers_bounds(*pair) for pair in zip(documents, teacher(documents), strict=True)]


def with_teachers_bounds(document: Document, proposed: Sequence[Mention]) -> Document:
    """A mark gives way to the teacher's mentions that hold it and no other mark of its kind."""
    marks = [mention for mention in document.mentions if mention.label in map(LABELS.get, ("dis", "sym", "proc"))]
    mentions = set()
    for mark in marks:
        others = [other for other in marks if other is not mark and other.label in _RIVALS[mark.label]]
        holders = [
            mention
            for mention in proposed
            if mention.label in _RIVALS[mark.label] and mention.start <= mark.start and mark.end <= mention.end
            if not any(other.start < mention.end and mention.start < other.end for other in others)
        ]
        mentions.update(holders or [mark])
    return replace(document, mentions=in_order(list(mentions)))
