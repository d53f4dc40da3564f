"""Which labels are learnt from which corpus, and which of them share a column."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from rebotica.document import Document


def labels_in(documents: Iterable[Document]) -> set[str]:
    return {mention.label for document in documents for mention in document.mentions}


def with_labels(documents: Sequence[Document], labels: Sequence[str]) -> list[Document]:
    """The documents without the mentions of any other label. With no labels given, they keep all."""
    return [
        replace(document, mentions=tuple(m for m in document.mentions if m.label in labels or not labels))
        for document in documents
    ]


def share_columns(labels: Iterable[str], documents: Iterable[Document]) -> list[list[str]]:
    """Group the labels into columns, so that two labels whose mentions ever overlap are in different ones."""
    clashes: set[frozenset[str]] = set()
    for document in documents:
        reach: dict[str, int] = {}
        for mention in sorted(document.mentions, key=lambda mention: mention.start):
            clashes.update(frozenset((label, mention.label)) for label, end in reach.items() if end > mention.start)
            reach[mention.label] = max(mention.end, reach.get(mention.label, 0))
    columns: list[list[str]] = []
    for label in sorted(labels):
        free = [column for column in columns if clashes.isdisjoint(frozenset((label, other)) for other in column)]
        if free:
            free[0].append(label)
        else:
            columns.append([label])
    return columns
