"""Bpool (Xiong et al.): a character BiLSTM with max and mean pooling that scores pairs of names."""

from collections.abc import Sequence
from pathlib import Path
from random import Random

import torch
from torch import Tensor, nn

from rebotica.linking.terms.matcher import CHARACTERS, collate_pairs
from rebotica.recipes import LinkerSettings, TrainingSchedule
from rebotica.recognizers.networks.layers import Batch, Bidirectional, embedding, real_positions
from rebotica.training.linking.substances.pairs import Pair, PairMaker
from rebotica.training.recognizers.export import export
from rebotica.training.recognizers.words import loop

_NAMES_A_BATCH = 24
_SAMPLE = [("abcd", "ef"), ("abcd", "g"), ("ef", "g"), ("g", "g")]


class Bpool(nn.Module):
    def __init__(self, settings: LinkerSettings) -> None:
        super().__init__()
        size = 4 * settings.hidden
        self.characters = embedding(CHARACTERS, settings.characters)
        self.recurrent = Bidirectional(nn.LSTM, settings.characters, settings.hidden)
        self.normalise = nn.LayerNorm(size)
        self.judge = nn.Sequential(
            nn.Dropout(settings.dropout), nn.Linear(2 * size, settings.hidden), nn.ReLU(), nn.Linear(settings.hidden, 1)
        )

    def forward(self, batch: Batch) -> Tensor:
        lengths = batch["lengths"]
        states = torch.cat(self.recurrent(4 * self.characters(batch["characters"]), lengths), dim=2)
        real = real_positions(lengths, states)[:, :, None].float()
        pooled = [(states + 2 * (real - 1)).max(dim=1).values, (states * real).sum(dim=1) / lengths[:, None]]
        names = self.normalise(torch.cat(pooled, dim=1))
        left, right = names[batch["pairs"][:, 0]], names[batch["pairs"][:, 1]]
        return self.judge(torch.cat([left * right, (left - right).abs()], dim=1))[:, 0]


def train_bpool(name: str, settings: LinkerSettings, maker: PairMaker, seed: int, path: Path) -> None:
    """Write the trained network to `path`, as ONNX."""
    torch.manual_seed(seed)
    network = Bpool(settings)

    def batches(random: Random) -> list[list[Pair]]:
        groups = sorted(maker.epoch(random), key=lambda group: max(len(pair.term) for pair in group))
        found = [
            [pair for group in groups[first : first + _NAMES_A_BATCH] for pair in group]
            for first in range(0, len(groups), _NAMES_A_BATCH)
        ]
        random.shuffle(found)
        return found

    def loss(pairs: Sequence[Pair]) -> Tensor:
        arrays = collate_pairs([(pair.mention, pair.term) for pair in pairs])
        odds = network({key: torch.from_numpy(array).to(loop.device()) for key, array in arrays.items()})
        return nn.functional.binary_cross_entropy_with_logits(odds, odds.new_tensor([pair.same for pair in pairs]))

    schedule = TrainingSchedule(epochs=settings.epochs, learning_rate=settings.learning_rate, warmup=0.05)
    loop.fit(network, loop.Objective(name, batches, loss), schedule, seed, path.with_suffix(".pt"))
    export(network, collate_pairs(_SAMPLE), path, quantize=False)
