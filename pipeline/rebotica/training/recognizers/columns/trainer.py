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
_READING_BATCHES = 4


class ColumnTrainer:
    """Rows are cut from running text, so none is padded. With `pieces`, the network reads those instead of tokens."""

    def __init__(
        self, settings: RecognizerSettings, stream: Stream, network: nn.Module, pieces: PieceTable | None = None
    ) -> None:
        self.settings, self.stream, self.pieces = settings, stream, pieces
        self.network = network.to(loop.device())
        self.window = min(settings.window, pieces.room) if pieces else settings.window
        self._rows_a_batch = max(settings.schedule.batch_tokens // self.window, 1)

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
        """Batches of token numbers, with the network's outputs for them. Each token has context on both sides."""
        numbers = np.arange(tokens.start, tokens.stop)
        entries = self._entries(Text(numbers, self.stream.forms[numbers], self.stream.gaps[numbers]))
        length, margin = len(entries["tokens"]), self.window // 8
        places = np.arange(-margin, length - margin, self.window - 2 * margin)[:, None] + np.arange(self.window)
        rows = {name: values[places % length] for name, values in entries.items()}
        rows["tokens"][places >= length] = -1
        rows["tokens"][:, :margin] = rows["tokens"][:, self.window - margin :] = -1
        batches = _split(rows, self._rows_a_batch * _READING_BATCHES)
        self.network.eval()
        for batch in track(batches, "Reading", len(batches)):
            with torch.no_grad():
                outputs = self._forward(batch)
            is_read = batch["tokens"] >= 0
            yield batch["tokens"][is_read], {name: values[is_read].float() for name, values in outputs.items()}

    def _repeats(self, with_dev: bool) -> list[float]:
        schedule, auxiliary = self.settings.schedule, len(self.stream.corpus_tokens) - UNLABELLED - 1
        given = [*schedule.auxiliary_repeats, *[1.0] * auxiliary][:auxiliary]
        return [schedule.train_repeats, schedule.train_repeats * with_dev, schedule.unlabelled_share, *given]

    def _entries(self, text: Text) -> dict[str, np.ndarray]:
        return self.pieces.split(text) if self.pieces else text._asdict()

    def _batches(self, epochs: Epochs, random: Random) -> list[Batch]:
        generator = np.random.default_rng(random.getrandbits(64))
        entries = self._entries(epochs.draw(generator))
        length = len(entries["tokens"])
        if not length:
            return []
        firsts = generator.permutation(np.arange(0, length, self.window)) + generator.integers(self.window)
        places = (firsts[:, None] + np.arange(self.window)) % length
        return _split({name: values[places] for name, values in entries.items()}, self._rows_a_batch)

    def _forward(self, batch: Batch) -> Mapping[str, Tensor]:
        with loop.half_precision(self.settings.schedule.bfloat16):
            return self.network(batch)

    def _loss(self, batch: Batch, targets: Tensor) -> Tensor:
        outputs, wanted = self._forward(batch), targets[batch["tokens"]] / CERTAIN
        loss = -(wanted * outputs["scores"].float().log_softmax(dim=3)).sum()
        if self.settings.skip_below and "hints" in outputs:
            main = wanted[:, :, : len(self.stream.main_columns)]
            loss = loss + _hint_loss(outputs["hints"].float(), main, batch["gaps"])
        return loss * _TOKENS_A_SENTENCE / (self._rows_a_batch * self.window)

    def _dev_report(self) -> str:
        stream = self.stream
        dev, edges = stream.corpus_tokens[DEV], stream.sentence_edges(DEV)
        scores = torch.cat([outputs["scores"] for _, outputs in self.read(dev)]).cpu().numpy()
        figures = []
        for column, tags in enumerate(stream.tag_sets[: len(stream.main_columns)]):
            gold = tags.decode(stream.targets[dev, column].argmax(axis=1))
            figures.append(Counts.between(set(gold), set(ColumnDecoder(tags)(scores[:, column], edges))).f1)
        return ", F1 on dev by column " + " ".join(f"{figure:.4f}" for figure in figures)


def _split(rows: Mapping[str, np.ndarray], size: int) -> list[Batch]:
    parts = [torch.from_numpy(values).to(loop.device()).split(size) for values in rows.values()]
    return [dict(zip(rows, batch, strict=True)) for batch in zip(*parts, strict=True)]


def _hint_loss(hints: Tensor, wanted: Tensor, gaps: Tensor) -> Tensor:
    """Each word may give away a mention by itself, and a sentence has one if any does."""
    opens = gaps >= SENTENCE_START
    opens[:, 0] = True
    sentence_of = opens.flatten().cumsum(dim=0) - 1
    known = wanted.sum(dim=3)
    inside = (known - wanted[:, :, :, OUTSIDE]).amax(dim=2).flatten()
    nothing = torch.zeros_like(inside)
    has_mention = nothing.scatter_reduce(0, sentence_of, inside, "amax")
    is_known = nothing.scatter_reduce(0, sentence_of, known.amin(dim=2).flatten(), "amax") > 0
    expected = nothing.index_add(0, sentence_of, nn.functional.softplus(hints).flatten()) + 1e-6
    return ((1 - has_mention) * expected * is_known - has_mention * torch.log(-torch.expm1(-expected))).sum()
