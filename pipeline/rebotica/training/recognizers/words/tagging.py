"""Training a tagging network, of any kind, on one or several corpora."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from rebotica.evaluation.scores import Counts
from rebotica.formats.records import write_record
from rebotica.recipes import RecognizerSettings, TrainingSchedule
from rebotica.recognizers import storage
from rebotica.recognizers.networks.tagger import Tagger
from rebotica.recognizers.tags import TagSet
from rebotica.recognizers.words.features import FeatureLayout, TaggerInput
from rebotica.recognizers.words.neural import batches, window_starts
from rebotica.text.tokens import tokenize
from rebotica.training.recognizers import vectors
from rebotica.training.recognizers.data import TrainingData
from rebotica.training.recognizers.export import export
from rebotica.training.recognizers.word_lists import LearntList
from rebotica.training.recognizers.words import augmentation, loop
from rebotica.training.recognizers.words.examples import TrainingSentence, labels_of
from rebotica.training.recognizers.words.vocabulary import Lists, network_vocabulary, piece_encoder

_TOKENS_A_SENTENCE = 25


class Row(NamedTuple):
    passage: TaggerInput
    tags: list[int]
    corpus: int


class TaggerTrainer:
    def __init__(self, settings: RecognizerSettings, data: TrainingData, lists: Lists, seed: int, work: Path) -> None:
        self.settings, self.data, self.seed = settings, data, seed
        self.layout = FeatureLayout.of(settings.model_dump())
        self.pool = lists.swap_pool()
        self.vocabulary = network_vocabulary(settings, data, lists)
        self.pieces = piece_encoder(settings.features.encoder) if settings.features.encoder else None
        self.vocabulary.piece_limit = self.pieces.limit if self.pieces else 0
        table = None
        if settings.features.vectors:
            self.vocabulary.vector_words, table = vectors.read_vectors(self._vector_file(work))
        self._learn_list(data.train)
        labels = [self.vocabulary.labels, *map(labels_of, data.auxiliary)]
        self.tag_sets = [TagSet(names, settings.scheme) for names in labels]
        self.weights = [1.0, *settings.schedule.auxiliary_weights, *[1.0] * len(data.auxiliary)]
        torch.manual_seed(seed)
        self.tagger = Tagger(settings, self.featurizer, table, self.tag_sets)
        if settings.schedule.freeze_embeddings and getattr(self.tagger.network, "encoder", None) is not None:
            self.tagger.network.encoder.get_input_embeddings().requires_grad_(False)

    def fit(self, name: str, checkpoint: Path) -> None:
        self._fit(name, self.data.train, self.settings.schedule, checkpoint)

    def fit_with_dev(self, name: str, checkpoint: Path) -> None:
        gold = [*self.data.train, *self.data.dev]
        self._learn_list(gold)
        self._fit(name, gold, loop.last_fit(self.settings.schedule), checkpoint)

    def save(self, folder: Path) -> None:
        sample = [self.featurizer.passage(tokenize(text)) for text in ("a b c d", "e f", "g")]
        export(self.tagger, self.featurizer.collate(sample), folder / storage.NETWORK, self.settings.quantize)
        # The export is rounded to int8, so only these weights can be trained further.
        loop.save_weights(self.tagger.state_dict(), folder.with_name(f"{folder.name}-weights.pt"))
        if self.pieces:
            self.pieces.tokenizer.save(str(folder / storage.TOKENIZER), pretty=False)
        self.vocabulary.transitions = self.tagger.transitions()
        write_record(folder / storage.VOCABULARY, self.vocabulary)

    def _vector_file(self, work: Path) -> Path:
        features, data = self.settings.features, self.data
        examples = [*data.train, *data.unlabelled, *(row for corpus in data.auxiliary for row in corpus)]
        sentences = [[token.form for token in example.tokens] for example in examples]
        return vectors.vector_file(features.vectors, sentences, features.vector_size, work)

    def _learn_list(self, gold: Sequence[TrainingSentence]) -> None:
        learnt = LearntList(gold, "folded")
        self._overrides = cache(learnt.without)
        if self.vocabulary.lists:
            self.vocabulary.lists[0] = learnt.word_list()
        self.featurizer = storage.featurizer_for(self.settings.kind, self.layout, self.vocabulary, self.pieces)

    def _fit(self, name: str, gold: Sequence[TrainingSentence], schedule: TrainingSchedule, checkpoint: Path) -> None:
        def after_epoch(epoch: int) -> str:
            due = self.data.dev and schedule.score_every and epoch % schedule.score_every == 0
            return f", F1 on dev's sentences {self._dev_f1():.4f}" if due else ""

        objective = loop.Objective(name, lambda random: self._batches(gold, random), self._loss, after_epoch)
        loop.fit(self.tagger, objective, schedule, self.seed, checkpoint)

    def _batches(self, gold: Sequence[TrainingSentence], random: Random) -> list[list[Row]]:
        schedule = self.settings.schedule
        taught = self.data.unlabelled if self.settings.teachers else ()
        main = [*gold, *(example for example in taught if random.random() < schedule.unlabelled_share)]
        found: list[list[Row]] = []
        for corpus, examples in enumerate([main, *self.data.auxiliary]):
            chosen = [example for example in examples if example.spans or random.random() < schedule.empty_share]
            rows = [row for example in chosen for row in self._rows(example, corpus, random)]
            random.shuffle(rows)
            found += batches(rows, lambda row: len(row.tags), schedule.batch_tokens, padding=schedule.batch_tokens)
        random.shuffle(found)
        return found

    def _rows(self, example: TrainingSentence, corpus: int, random: Random) -> list[Row]:
        shares, window = self.settings.augmentation, self.featurizer.window
        example = augmentation.augment(example, shares, self.pool, random)
        passage = self.featurizer.passage(example.tokens, self._overrides(example.document))
        augmentation.hide_mentions(passage, example.spans, shares.hide_lists, random)
        tags = self.tag_sets[corpus].encode(example.spans, len(example.tokens))
        starts = window_starts(len(tags), window, stride=random.randint(window // 2, window))
        return [Row(passage.cut(first, first + window), tags[first : first + window], corpus) for first in starts]

    def _forward(self, arrays: dict[str, np.ndarray], corpus: int = 0) -> Tensor:
        device = loop.device()
        with loop.half_precision(self.settings.schedule.bfloat16):
            return self.tagger({name: torch.from_numpy(array).to(device) for name, array in arrays.items()}, corpus)

    def _loss(self, rows: list[Row]) -> Tensor:
        corpus = rows[0].corpus
        scores = self._forward(self.featurizer.collate([row.passage for row in rows]), corpus)
        tags = torch.nn.utils.rnn.pad_sequence([torch.tensor(row.tags) for row in rows], batch_first=True)
        lengths = torch.tensor([len(row.tags) for row in rows])
        loss = self.tagger.loss(scores, tags.to(scores.device), lengths.to(scores.device), corpus)
        # A fixed divisor, so that a word weighs the same in a batch of short sentences as in one of long ones.
        return self.weights[corpus] * loss * _TOKENS_A_SENTENCE / self.settings.schedule.batch_tokens

    @torch.no_grad()
    def _dev_f1(self) -> float:
        self.vocabulary.transitions = self.tagger.transitions()
        recognizer = storage.recognizer_for(self.featurizer, lambda arrays: self._forward(arrays).cpu().numpy())
        counts, dev = Counts(), self.data.dev
        for example, found in zip(dev, recognizer.spans([example.tokens for example in dev]), strict=True):
            counts += Counts.between(set(example.spans), set(found))
        return counts.f1
