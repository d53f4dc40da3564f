"""The stages, joined: text in, a document with coded mentions out."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

from rebotica import bundled
from rebotica.document import Concept, Document, Mention
from rebotica.errors import ReboticaError
from rebotica.linking.cache import load_indexes
from rebotica.linking.linker import Linker
from rebotica.linking.queries import Names
from rebotica.linking.sources import Tags
from rebotica.manifest import read_manifest
from rebotica.recognizers.ensemble import Rule, combine
from rebotica.recognizers.gazetteer import Gazetteer, GazetteerRecognizer, read_lists
from rebotica.recognizers.storage import POS_TAGGER, load_recognizer
from rebotica.text.abbreviations import find_abbreviations
from rebotica.text.pos import PosTagger
from rebotica.text.sentences import segment

AnyPath = str | PathLike[str]


@dataclass(frozen=True)
class Options:
    """All that a pipeline is built from, in a form that can be sent to a worker."""

    model: Path | None = None
    terminologies: tuple[Path, ...] = ()
    semantic_tags: tuple[str, ...] = ()
    gazetteer: Path | None = None
    threshold: float | None = None

    @classmethod
    def of(
        cls,
        model: AnyPath | None = None,
        terminology: AnyPath | Iterable[AnyPath] | None = None,
        semantic_tags: str | Iterable[str] | None = None,
        gazetteer: AnyPath | None = None,
        threshold: float | None = None,
    ) -> "Options":
        if threshold is not None and not 0 <= threshold <= 1:
            raise ReboticaError(f"The threshold {threshold} is not a confidence. Give a number from 0 to 1.")
        paths = [terminology] if isinstance(terminology, str | PathLike) else terminology or ()
        return cls(
            Path(model).absolute() if model else None,
            tuple(Path(path).absolute() for path in paths),
            (semantic_tags,) if isinstance(semantic_tags, str) else tuple(semantic_tags or ()),
            Path(gazetteer).absolute() if gazetteer else None,
            threshold,
        )


class Stages:
    """A model's stages. The commands use them one by one; programs get them through `Pipeline`."""

    def __init__(self, options: Options) -> None:
        folder = options.model or bundled.DEFAULT_MODEL
        self.manifest = read_manifest(folder)
        recipe = self.manifest.recipe
        self.pos_tagger = PosTagger(folder / POS_TAGGER) if recipe.recognizer.features.pos else None
        self.recognizer = load_recognizer(folder, recipe.recognizer)
        self.linker = Linker.load(
            folder, recipe.linker, load_indexes(options.terminologies, Tags(options.semantic_tags))
        )
        if options.threshold is not None:
            self.linker.threshold = options.threshold
        spelt = {label.upper(): label for label in self.manifest.labels}
        self.lists: dict[str, list[str]] = {}
        for name, expressions in (read_lists(options.gazetteer) if options.gazetteer else {}).items():
            self.lists.setdefault(spelt.get(name.upper(), name), []).extend(expressions)
        self.gazetteer = GazetteerRecognizer([Gazetteer.from_lists(self.lists, "cased")]) if self.lists else None
        self.labels = sorted({*self.manifest.labels, *self.lists})

    def tag(self, document: Document) -> Document:
        return self.pos_tagger(document) if self.pos_tagger else document

    def recognize(self, document: Document) -> Document:
        found = self.recognizer(document)
        if self.gazetteer:
            listed = self.gazetteer(document).mentions
            return replace(found, mentions=combine([listed, found.mentions], Rule.LARGER))
        return found

    def overlaps(self, document: Document) -> list[Mention]:
        """The gazetteer matches that longer ones displaced."""
        gazetteers = [found for found in (self.recognizer, self.gazetteer) if isinstance(found, GazetteerRecognizer)]
        return [mention for gazetteer in gazetteers for mention in gazetteer.overlaps(document)]

    def fingerprint(self) -> str:
        """Equal for stages that give equal results, wherever their files lie."""
        digest = hashlib.sha256(ascii((self.manifest.model_dump_json(), self.linker.threshold, self.lists)).encode())
        for index in self.linker.given:
            digest.update(ascii((index.source, index.own)).encode())
            for name in ("rows", "inactive", "products"):
                digest.update(index.arrays[name].tobytes())
        return digest.hexdigest()


class Pipeline:
    """What `rebotica.load()` gives. Call it with a text."""

    def __init__(self, options: Options) -> None:
        self._stages = Stages(options)

    def __call__(self, text: str, id: str = "") -> Document:
        if not isinstance(text, str):
            raise TypeError(f"A text must be a str, not {type(text).__name__}. For several texts, use pipe().")
        document = find_abbreviations(self._stages.tag(segment(Document(id, text))))
        return self._stages.linker(self._stages.recognize(document))

    def pipe(self, texts: Iterable[str | tuple[str, str]]) -> Iterator[Document]:
        """A document for each text or (id, text) pair, as it is asked for. A bare text's id is its position."""
        if isinstance(texts, str):
            raise TypeError("pipe() takes several texts. For one, call the pipeline itself.")
        pairs = (item if isinstance(item, tuple) else (position, item) for position, item in enumerate(texts))
        return (self(text, str(name)) for name, text in pairs)

    def link(self, document: Document) -> Document:
        """The document with new codes for the mentions that it has."""
        return self._stages.linker(find_abbreviations(segment(document)))

    def lookup(self, term: str) -> list[Concept]:
        """The candidate concepts for a name, the likeliest first."""
        linker, term = self._stages.linker, term.strip()
        return linker.rank(Mention(0, len(term), "", term), term, Names(Document("", term), linker.glossary))
