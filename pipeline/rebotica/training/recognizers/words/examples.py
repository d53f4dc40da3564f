"""Annotated documents as training sentences."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from rebotica.document import Document, Token
from rebotica.recognizers.spans import Span
from rebotica.text.spans import keep_longest


class TrainingSentence(NamedTuple):
    document: str
    tokens: Sequence[Token]
    spans: Sequence[Span]


def token_spans(document: Document) -> list[Span]:
    """The mentions, widened to whole tokens. Of overlapping ones only the longest can be tagged."""
    starts, ends = [token.start for token in document.tokens], [token.end for token in document.tokens]
    spans = (
        Span(bisect_right(ends, mention.start), bisect_left(starts, mention.end), mention.label)
        for mention in document.mentions
    )
    return keep_longest(span for span in spans if span.first < span.stop)


def to_examples(documents: Iterable[Document]) -> list[TrainingSentence]:
    """An example for each sentence. Sentences that a mention crosses stay together."""
    examples = []
    for document in documents:
        spans = token_spans(document)
        firsts = [span.first for span in spans]
        inside = {index for span in spans for index in range(span.first + 1, span.stop)}
        cuts = [0, *(stop for _, stop in document.sentences if stop not in inside)]
        for first, stop in pairwise(cuts):
            own = spans[bisect_left(firsts, first) : bisect_left(firsts, stop)]
            examples.append(
                TrainingSentence(document.id, document.tokens[first:stop], [span.shifted(-first) for span in own])
            )
    return examples


def labels_of(examples: Iterable[TrainingSentence]) -> list[str]:
    return sorted({span.label for example in examples for span in example.spans})
