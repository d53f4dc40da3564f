"""Builds the part `facts`."""

import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from random import Random

import numpy as np
import torch
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from rebotica import bundled
from rebotica.facts import storage
from rebotica.facts.context.features import COLUMN_COUNT, PassageEncoder
from rebotica.facts.context.scoring import Question, batch_of
from rebotica.facts.context.words import VECTOR_STEP, write_vocabulary
from rebotica.facts.headings import Headings
from rebotica.formats.corpus import read_corpus, read_texts
from rebotica.manifest import FACTS
from rebotica.model import Model
from rebotica.options import Options
from rebotica.parts import Data
from rebotica.recognizers.words.features import word_key
from rebotica.text.sentences import segment
from rebotica.text.tokens import tokenize
from rebotica.training.facts.examples import Example, Piece, read_case_labels, read_examples
from rebotica.training.facts.fitting import fit_network
from rebotica.training.facts.lessons import LabelledNote, Lesson, LessonMaker, labelled_note
from rebotica.training.facts.network import StatusNetwork
from rebotica.training.facts.nubes import nubes_note, read_nubes
from rebotica.training.facts.patterns import Patterns
from rebotica.training.facts.sealing import seal_facts
from rebotica.training.facts.variation import Names, Variation
from rebotica.training.job import BuildJob
from rebotica.training.recognizers.export import export
from rebotica.training.recognizers.vectors import TRAIN, read_vectors, vector_file

SOURCES = bundled.DEFAULT_MODEL.parent / "sources" / FACTS
_UNLABELLED_TEXT = ("pharmaconer/background", "oncology")
_VECTOR_SIZE, _MOST_WORDS = 48, 30_000
# The tags that the corpora's names get. Their other substances may be drugs or analytes.
_TAG_OF_LABEL = {"ENFERMEDAD": "dis", "SINTOMA": "sym", "PROCEDIMIENTO": "proc", "PROTEINAS": "test"}
_MOST_WORDS_OF_NAME, _NAMES_OF_A_LABEL = 6, 900


@dataclass(frozen=True)
class Schedule:
    """The rate rises and falls once in each round. Wording an epoch is slow, so each wording serves for several."""

    rounds: tuple[tuple[int, int], ...] = ((36, 9), (40, 20))  # epochs, and how many wordings they share
    share_of_last_round: float = 0.25  # of the weights after a further round; the blend errs less than either
    draws_of_pattern: int = 10  # in each epoch
    share_of_nubes: float = 0.17  # in each epoch; sentences with a scope are drawn twice as often
    dropout: float = 0.15
    seed: int = 1


@dataclass(frozen=True)
class Material:
    """All that the network learns from."""

    examples: Sequence[Example]
    patterns: Patterns
    further_names: Sequence[Piece]
    nubes: Sequence[LabelledNote]


def build(job: BuildJob) -> list[Data]:
    """The written tables are copied from the shipped part, where they are edited."""
    for name in storage.TABLES:
        shutil.copy(bundled.DEFAULT_MODEL / FACTS / name, job.out)
    written = list(read_examples(SOURCES / "examples"))
    labelled = list(read_case_labels(SOURCES / "case-labels.tsv", job.data))
    nubes = list(nubes_notes(job))
    material = Material([*written, *labelled], Patterns(SOURCES / "patterns"), corpus_names(job.data), nubes)
    write_vocabulary(job.out / storage.VOCABULARY, *learn_vocabulary(job, material))
    train_network(job.out, material, Schedule())
    seal_facts(job.out)
    return [
        Data(role="context", name="model-written examples", size=len(written)),
        Data(role="context", name="model-written patterns", size=len(material.patterns.lines)),
        Data(role="context", name="model-labelled sentences of case reports", size=len(labelled)),
        Data(role="context", name="NUBes sentences", size=len(nubes)),
    ]


def nubes_notes(job: BuildJob) -> Iterator[LabelledNote]:
    """Sample 8 is never learnt from, so that it stays a check of the shipped network."""
    model, classes = Model(Options.of(job.model, layers="all")), storage.read_classes(job.out)
    for document, scopes in read_nubes(job.data / "nubes/train"):
        [found] = model.layers.recognize([segment(document)])
        if found.mentions:
            yield nubes_note((found, scopes), [model.kind_of(mention) for mention in found.mentions], classes)


def corpus_names(data: Path) -> list[Piece]:
    """Names as long and as varied as those that the recognizers find."""
    documents = [*read_corpus(data / "clinical/train"), *read_corpus(data / "pharmaconer/train")]
    names, random = [], Random(0)
    for label, tag in _TAG_OF_LABEL.items():
        texts = {mention.text for document in documents for mention in document.mentions if mention.label == label}
        short = sorted(text for text in texts if len(text.split()) <= _MOST_WORDS_OF_NAME and "\n" not in text)
        names += [Piece(text, (tag,)) for text in random.sample(short, min(_NAMES_OF_A_LABEL, len(short)))]
    return names


def learn_vocabulary(job: BuildJob, material: Material) -> tuple[list[str], np.ndarray]:
    """The words that the examples use most come first, so that they get embeddings of their own."""
    documents = (document for folder in _UNLABELLED_TEXT for document in read_texts(job.data / folder))
    lines = [_forms(line) for document in documents for line in document.text.splitlines() if line.strip()]
    known, vectors = read_vectors(vector_file(TRAIN, lines, _VECTOR_SIZE, job.work))
    texts = [piece.words for example in material.examples for piece in example] + material.patterns.lines
    counts = Counter(word_key(form) for text in texts for form in _forms(text))
    words = list(dict.fromkeys([*(word for word, count in counts.most_common() if count > 1), *known]))[:_MOST_WORDS]
    rows = {word: row for row, word in enumerate(known, 1)}
    table = vectors[[0, *(rows.get(word, 0) for word in words)]]
    return words, np.rint(table / VECTOR_STEP).clip(-127, 127).astype(np.int8)


def _forms(text: str) -> list[str]:
    return [token.form for token in tokenize(text)]


def train_network(folder: Path, material: Material, schedule: Schedule) -> StatusNetwork:
    """Adds the network to a folder that has the tables and the vocabulary."""
    torch.manual_seed(schedule.seed)
    headings = storage.read_headings(folder)
    encoder = storage.read_encoder(folder, headings)
    epochs = EpochWordings(material, encoder, headings, schedule)
    vectors = encoder.vocabulary.vectors
    network = StatusNetwork(encoder.column_sizes(), vectors.shape[1], schedule.dropout)
    for number, (count, wording_count) in enumerate(schedule.rounds):
        before = parameters_to_vector(network.parameters()).detach()
        wordings = [list(epochs.lessons()) for _ in range(wording_count)]
        fit_network(network, vectors, list(islice(cycle(wordings), count)), schedule.seed)
        if number:
            blend = parameters_to_vector(network.parameters()).detach().lerp(before, schedule.share_of_last_round)
            vector_to_parameters(blend, network.parameters())
    export_network(network, vectors, folder)
    return network


def export_network(network: StatusNetwork, vectors: np.ndarray, folder: Path) -> None:
    """The sample has two lengths, so that the trace includes the handling of padding."""
    sample = [Question(np.zeros((length, COLUMN_COUNT), np.int64), [(1, 1, 0)]) for length in (8, 3)]
    export(network, batch_of(sample, vectors), folder / storage.NETWORK, quantize=True, operators=["Gather"])


class EpochWordings:
    """Each epoch has all the examples, worded anew, and a new share of the patterns' examples and of NUBes."""

    def __init__(self, material: Material, encoder: PassageEncoder, headings: Headings, schedule: Schedule) -> None:
        self._material, self._schedule, self._random = material, schedule, Random(schedule.seed)
        mentions = [piece for example in material.examples for piece in example if piece.tags]
        self._names = Names([*mentions, *material.further_names], encoder.classes)
        self._variation = Variation(self._names, material.patterns, self._random)
        self._maker = LessonMaker(encoder, headings, self._random)

    def lessons(self) -> Iterator[Lesson]:
        patterns, random = self._material.patterns, self._random
        drawn = [patterns.example(line, random) for line in patterns.lines * self._schedule.draws_of_pattern]
        for examples in self._variation.notes([*self._material.examples, *drawn]):
            yield from self._maker.lessons(labelled_note(examples, self._names, random))
        for note in self._material.nubes:
            has_scope = any("present" not in answer.outcomes for answer in note.answers)
            if random.random() < self._schedule.share_of_nubes * (1 + has_scope):
                yield from self._maker.lessons(note)
