"""A user's own word lists, laid over what a model finds."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rebotica.document import Document, Mention
from rebotica.layers import Layers, in_order
from rebotica.recognizers.ensemble import Rule, combine
from rebotica.recognizers.lists.gazetteer import Gazetteer, GazetteerRecognizer, read_lists


class WordLists:
    """Where a listed expression overlaps a mention of its own layer, the longer wins, and then the list."""

    def __init__(self, folder: Path, layers: Layers) -> None:
        self._layers = layers
        spelt = {label.upper(): label for layer in layers.chosen for label in layer.labels}
        self.lists: dict[str, list[str]] = {}
        for name, expressions in read_lists(folder).items():
            self.lists.setdefault(spelt.get(name.upper(), name), []).extend(expressions)
        self.recognizer = GazetteerRecognizer([Gazetteer.from_lists(self.lists, "cased")])

    def __call__(self, documents: Sequence[Document]) -> list[Document]:
        joined = []
        for document, listed in zip(documents, self.recognizer(documents), strict=True):
            kept: list[Mention] = []
            for layer in self._layers.chosen:
                theirs = [replace(m, layer=layer.name) for m in listed if self._layers.of(m.label) is layer]
                ours = [mention for mention in document.mentions if mention.layer == layer.name]
                kept += combine([theirs, ours], Rule.LARGER)
            joined.append(replace(document, mentions=in_order(kept)))
        return joined
