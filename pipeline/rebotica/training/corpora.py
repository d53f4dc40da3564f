"""Reading all that `rebotica train` was given."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from rebotica.document import Document
from rebotica.errors import ReboticaError
from rebotica.formats.corpus import read_corpus, read_texts
from rebotica.parts import Data
from rebotica.recognizers.lists.gazetteer import read_lists
from rebotica.terminology.readers import SemanticTags, group_sources, read_source
from rebotica.terminology.terms import Terminology, report_problems
from rebotica.text.sentences import segment
from rebotica.training.recognizers.data import TrainingData
from rebotica.training.recognizers.words.examples import to_examples


@dataclass(frozen=True)
class Inputs:
    train: Path
    dev: Path | None = None
    unlabelled: Sequence[Path] = ()
    auxiliary: Sequence[Path] = ()
    terminologies: Sequence[Path] = ()
    semantic_tags: Sequence[str] = ()
    gazetteer: Path | None = None


class Corpora:
    """`data` describes them for the manifest, by name and never by path."""

    def __init__(self, inputs: Inputs) -> None:
        self.data: list[Data] = []
        self.train = self._note("train", inputs.train, read_corpus(inputs.train, "train"))
        if not any(document.mentions for document in self.train):
            raise ReboticaError(f"{inputs.train}: no mentions to learn from. Give annotated documents.")
        self.dev = self._note("dev", inputs.dev, read_corpus(inputs.dev, "dev")) if inputs.dev else []
        self.unlabelled = [
            note for path in inputs.unlabelled for note in self._note("unlabelled", path, read_texts(path))
        ]
        self.auxiliary = [self._note("auxiliary", path, read_corpus(path, "train")) for path in inputs.auxiliary]
        self.lists: dict[str, list[str]] = {}
        self.add_lists(read_lists(inputs.gazetteer) if inputs.gazetteer else {})
        self._inputs = inputs

    def add_lists(self, lists: Mapping[str, Iterable[str]]) -> None:
        for name, expressions in lists.items():
            self.lists[name] = list(expressions)
            self.data.append(Data(role="word list", name=name, size=len(self.lists[name])))

    def add_auxiliary(self, name: str, documents: list[Document]) -> None:
        self.auxiliary.append(self._note("auxiliary", Path(name), documents))

    def add_unlabelled(self, name: str, documents: list[Document]) -> None:
        self.unlabelled += self._note("unlabelled", Path(name), documents)

    @cached_property
    def terminologies(self) -> list[Terminology]:
        return self._read_terminologies(self._inputs.semantic_tags)

    def terminologies_with(self, semantic_tags: Sequence[str]) -> list[Terminology]:
        """A layer's own tags take the place of those that the command gave."""
        return self._read_terminologies(semantic_tags) if semantic_tags else self.terminologies

    def _read_terminologies(self, semantic_tags: Sequence[str]) -> list[Terminology]:
        tags = SemanticTags(semantic_tags)
        terminologies = [read_source(group, tags) for group in group_sources(self._inputs.terminologies)]
        for terminology in terminologies:
            report_problems(terminology.problems)
            self.data.append(Data(role="terminology", name=terminology.source, size=len(terminology.terms)))
        return terminologies

    def training_data(self, tag: Callable[[Document], Document] | None, tag_unlabelled: bool) -> TrainingData:
        """`tag` adds parts of speech. Unlabelled text needs them only if a network is to read it."""
        train, dev, *auxiliary = (
            to_examples(map(tag, corpus) if tag else corpus) for corpus in (self.train, self.dev, *self.auxiliary)
        )
        unlabelled = to_examples(map(tag, self.unlabelled) if tag and tag_unlabelled else self.unlabelled)
        terms = sorted({term.text for terminology in self.terminologies for term in terminology.terms})
        return TrainingData(train, dev, unlabelled, auxiliary, self.lists, terms)

    def _note(self, role: str, path: Path, documents: list[Document]) -> list[Document]:
        self.data.append(Data(role=role, name=path.resolve().name, size=len(documents)))
        return [document if document.tokens else segment(document) for document in documents]
