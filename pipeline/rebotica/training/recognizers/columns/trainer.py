"""Fitting a network with tag columns to the stream's targets, and reading the stream with it."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from random import Random

import numpy as np
import torch
from torch import Tensor, nn

from rebotica.evaluation.scores import Counts
from rebotica.progress import track
from rebotica.recipes import RecognizerSettings
from rebotica.recognizers.columns.decoding import ColumnDecoder
from rebotica.recognizers.columns.layout import SENTENCE_START
from rebotica.recognizers.networks.layers import Batch
from rebotica.recognizers.tags import OUTSIDE
from rebotica.training.recognizers.columns.epochs import Epochs, Text
from rebotica.training.recognizers.columns.pieces import PieceTable
from rebotica.training.recognizers.columns.stream import CERTAIN, DEV, UNLABELLED, Stream
from rebotica.training.recognizers.words import loop

_TOKENS_A_SENTENCE = 25


class ColumnTrainer:
    """A batch holds sentences of about one length. With `pieces`, the network reads those instead of tokens."""

    def __init__(
        self, settings: RecognizerSettings, stream: Stream, network: nn.Module, pieces: PieceTable | None = None
    ) -> None:
        self.settings, self.stream, self.pieces = settings, stream, pieces
        self.network = network.to(loop.device())
        self.window = min(settings.window, pieces.room) if pieces else settings.window

    def fit(self, name: str, with_dev: bool, seed: int, checkpoint: Path) -> None:
        schedule = loop.last_fit(self.settings.schedule) if with_dev else self.settings.schedule
        epochs = Epochs(self.stream, self._repeats(with_dev), schedule.empty_share, self.settings.augmentation)
        unknown = np.zeros((1, *self.stream.shape), np.uint8)  # for the token number -1
        targets = torch.from_numpy(np.concatenate([self.stream.targets, unknown])).to(loop.device())

        def after_epoch(epoch: int) -> str:
            is_due = schedule.score_every and epoch % schedule.score_every == 0
            return self._dev_report() if is_due and DEV in self.stream.corpus_of else ""

        objective = loop.Objective(
            name, lambda random: self._batches(epochs, random), lambda batch: self._loss(batch, targets), after_epoch
        )
        loop.fit(self.network, objective, schedule, seed + with_dev * 1000, checkpoint)

    def read(self, tokens: slice) -> Iterator[tuple[Tensor, Mapping[str, Tensor]]]:
        """Batches of token numbers, in no set order, with the network's outputs for them."""
        numbers = np.arange(tokens.start, tokens.stop)
        batches = self._in_batches(Text(numbers, self.stream.forms[numbers], self.stream.gaps[numbers]))
        self.network.eval()
        for batch in track(batches, "Reading", len(batches)):
            with torch.no_grad():
                outputs = self._forward(batch)
            is_read = batch["tokens"] >= 0
            yield batch["tokens"][is_read], {name: values[is_read].float() for name, values in outputs.items()}

    def scores(self, tokens: slice) -> np.ndarray:
        """Tokens by columns by tags."""
        scores = np.zeros((tokens.stop - tokens.start, *self.stream.shape), np.float32)
        for numbers, outputs in self.read(tokens):
            scores[numbers.cpu().numpy() - tokens.start] = outputs["scores"].cpu().numpy()
        return scores

    def _repeats(self, with_dev: bool) -> list[float]:
        schedule, auxiliary = self.settings.schedule, len(self.stream.corpus_tokens) - UNLABELLED - 1
        given = [*schedule.auxiliary_repeats, *[1.0] * auxiliary][:auxiliary]
        return [schedule.train_repeats, schedule.train_repeats * with_dev, schedule.unlabelled_share, *given]

    def _batches(self, epochs: Epochs, random: Random) -> list[Batch]:
        generator = np.random.default_rng(random.getrandbits(64))
        batches = self._in_batches(epochs.draw(generator), generator)
        random.shuffle(batches)
        return batches

    def _in_batches(self, text: Text, random: np.random.Generator | None = None) -> list[Batch]:
        """A row is padded with copies of its last entry, which have the token number -1."""
        entries = self.pieces.split(text) if self.pieces else text._asdict()
        firsts, lengths = _rows(entries["gaps"], self.window)
        order = np.argsort(-lengths - (random.random(len(lengths)) if random else 0), kind="stable")
        batches = []
        while len(order):
            steps = np.arange(lengths[order[0]])
            rows, order = np.split(order, [max(self.settings.schedule.batch_tokens // len(steps), 1)])
            places = firsts[rows, None] + np.minimum(steps, lengths[rows, None] - 1)
            batch = {name: values[places] for name, values in entries.items()}
            batch["tokens"][steps >= lengths[rows, None]] = -1
            batches.append({name: torch.from_numpy(values).to(loop.device()) for name, values in batch.items()})
        return batches

    def _forward(self, batch: Batch) -> Mapping[str, Tensor]:
        with loop.half_precision(self.settings.schedule.bfloat16):
            return self.network(batch)

    def _loss(self, batch: Batch, targets: Tensor) -> Tensor:
        outputs, wanted = self._forward(batch), targets[batch["tokens"]] / CERTAIN
        loss = -(wanted * outputs["scores"].float().log_softmax(dim=3)).sum()
        if self.settings.skip_below and "hints" in outputs:
            main = wanted[:, :, : len(self.stream.main_columns)]
            loss = loss + _hint_loss(outputs["hints"].float(), main)
        return loss * _TOKENS_A_SENTENCE / self.settings.schedule.batch_tokens

    def _dev_report(self) -> str:
        stream = self.stream
        dev, edges = stream.corpus_tokens[DEV], stream.sentence_edges(DEV)
        scores = self.scores(dev)
        figures = []
        for column, tags in enumerate(stream.tag_sets[: len(stream.main_columns)]):
            gold = tags.decode(stream.targets[dev, column].argmax(axis=1))
            figures.append(Counts.between(set(gold), set(ColumnDecoder(tags)(scores[:, column], edges))).f1)
        return ", F1 on dev by column " + " ".join(f"{figure:.4f}" for figure in figures)


def _rows(gaps: np.ndarray, longest: int) -> tuple[np.ndarray, np.ndarray]:
    """The first entry and the length of each row. A sentence that is too long is cut into several."""
    places = np.arange(len(gaps))
    sentence_firsts = np.maximum.accumulate(np.where(gaps == SENTENCE_START, places, 0))
    firsts = np.flatnonzero((places - sentence_firsts) % longest == 0)
    return firsts, np.diff(firsts, append=len(gaps))


def _hint_loss(hints: Tensor, wanted: Tensor) -> Tensor:
    """Each word may give away a mention by itself, and a row has one if any does."""
    known = wanted.sum(dim=3)
    has_mention = (known - wanted[:, :, :, OUTSIDE]).amax(dim=(1, 2))
    is_known = known.amin(dim=2).amax(dim=1) > 0
    expected = nn.functional.softplus(hints).sum(dim=1) + 1e-6
    return ((1 - has_mention) * expected * is_known - has_mention * torch.log(-torch.expm1(-expected))).sum()
