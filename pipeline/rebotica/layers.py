"""A layer is a set of labels with its recognizer and its linker. Mentions of different layers may overlap."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from rebotica.document import Concept, Document, Kind, Mention, changed


class Recognizer(Protocol):
    def __call__(self, documents: Sequence[Document]) -> list[tuple[Mention, ...]]:
        """The mentions of each document, which has its sentences and tokens."""


class Linker(Protocol):
    """One that gains from seeing several documents at once also has `link_batch(documents, runners_up)`."""

    threshold: float

    def __call__(self, document: Document, runners_up: bool = True) -> Document:
        """The same mentions in the same order, with their concepts. All of them are of the linker's layer."""

    def lookup(self, term: str) -> list[Concept]:
        """The candidates for a name, the likeliest first."""

    def name_of(self, code: str) -> str:
        """A concept's term, or nothing if the code is unknown."""


@dataclass(frozen=True)
class Layer:
    name: str
    labels: frozenset[str]
    recognizer: Recognizer
    linker: Linker
    semantic_tags: tuple[str, ...] = ()


@dataclass(frozen=True)
class Layers:
    """The layers of a run. A label that none of them has, such as a word list's, belongs to the first."""

    chosen: Sequence[Layer]
    runners_up: bool = True
    kind_of: Callable[[str], Kind] = lambda label: "other"

    def recognize(self, documents: Sequence[Document]) -> list[Document]:
        """A network that several layers share runs once."""
        found: list[list[Mention]] = [[] for _ in documents]
        for recognizer in {id(layer.recognizer): layer.recognizer for layer in self.chosen}.values():
            sharing = [layer for layer in self.chosen if layer.recognizer is recognizer]
            owners = {label: layer.name for layer in sharing for label in layer.labels}
            for kept, mentions in zip(found, recognizer(documents), strict=True):
                kept += [changed(m, layer=owners[m.label]) for m in mentions if m.label in owners]
        return [_with_mentions(document, in_order(kept)) for document, kept in zip(documents, found, strict=True)]

    def link(self, documents: Sequence[Document]) -> list[Document]:
        """Each linker sees the mentions of its own layer alone."""
        mentions = [
            [m if m.layer else changed(m, layer=self.of(m.label).name) for m in document.mentions]
            for document in documents
        ]
        for layer in self.chosen:
            places = [[place for place, m in enumerate(each) if m.layer == layer.name] for each in mentions]
            numbers = [number for number, own in enumerate(places) if own]
            own = [replace(documents[n], mentions=tuple(mentions[n][place] for place in places[n])) for n in numbers]
            for number, linked in zip(numbers, self._linked(layer.linker, own), strict=True):
                for place, mention in zip(places[number], linked.mentions, strict=True):
                    mentions[number][place] = mention
        return [_with_mentions(document, tuple(each)) for document, each in zip(documents, mentions, strict=True)]

    def _linked(self, linker: Linker, documents: Sequence[Document]) -> list[Document]:
        if link_batch := getattr(linker, "link_batch", None):
            return link_batch(documents, self.runners_up)
        return [linker(document, self.runners_up) for document in documents]

    def of(self, label: str) -> Layer:
        return next((layer for layer in self.chosen if label in layer.labels), self.chosen[0])

    def of_kind(self, kind: Kind) -> Layer:
        """The first layer with mentions of that kind, or else the first of all."""
        return next((layer for layer in self.chosen if kind in map(self.kind_of, layer.labels)), self.chosen[0])


def _with_mentions(document: Document, mentions: tuple[Mention, ...]) -> Document:
    """Most short notes have none, and need no copy."""
    return replace(document, mentions=mentions) if mentions or document.mentions else document


def in_order(mentions: Sequence[Mention]) -> tuple[Mention, ...]:
    return tuple(sorted(mentions, key=lambda mention: (mention.start, mention.end, mention.label)))
