"""Layers that the networks share. All of them give a row the same result whatever padding follows it."""

import math
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from rebotica.errors import ReboticaError
from rebotica.recognizers.words.features import CHARACTERS

Batch = dict[str, Tensor]


def embedding(entries: int, size: int) -> nn.Embedding:
    table = nn.Embedding(entries, size)
    nn.init.uniform_(table.weight, -math.sqrt(3 / size), math.sqrt(3 / size))
    return table


def real_positions(lengths: Tensor, padded: Tensor) -> Tensor:
    return torch.arange(padded.shape[1], device=padded.device)[None] < lengths[:, None]


def pick(sequences: Tensor, positions: Tensor) -> Tensor:
    """`sequences[row, positions[row]]` for each row, as one look-up in a table, which ONNX Runtime does fastest."""
    rows = torch.arange(sequences.shape[0], device=sequences.device)[:, None]
    return nn.functional.embedding(rows * sequences.shape[1] + positions, sequences.flatten(0, 1))


def reverse(sequences: Tensor, lengths: Tensor) -> Tensor:
    """Each row backwards, with its padding still at the end."""
    steps = torch.arange(sequences.shape[1], device=sequences.device)[None]
    return pick(sequences, torch.where(steps < lengths[:, None], lengths[:, None] - 1 - steps, steps))


def grams(characters: Tensor, width: int) -> Tensor:
    """Each run of characters. With these a convolution is a matrix product, which has a fast int8 form."""
    length = characters.shape[1]
    return torch.stack([characters[:, shift : length - width + 1 + shift] for shift in range(width)], dim=2)


class LearntWords(nn.Module):
    """Vectors that start at zero, like that of an unknown word: an entry that training never met has no effect."""

    _GAIN = 4.0  # lets rarely updated rows catch up with the other features

    def __init__(self, entries: int, size: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.table = nn.Embedding(entries + 1, size, padding_idx=0)
        nn.init.zeros_(self.table.weight)
        self.dropout = dropout

    def start_from(self, vectors: Tensor) -> None:
        self.table.weight.data.copy_(vectors / self._GAIN)

    def forward(self, ids: Tensor) -> Tensor:
        if self.training and self.dropout:
            ids = ids * (torch.rand(ids.shape, device=ids.device) >= self.dropout)
        return self.table(ids) * self._GAIN


class CharacterCnn(nn.Module):
    _WIDTHS = (3, 5)

    def __init__(self, size: int, filters: int) -> None:
        super().__init__()
        self.characters = nn.Embedding(CHARACTERS, size, padding_idx=0)
        self.filters = nn.ModuleList(nn.Linear(width * size, filters) for width in self._WIDTHS)
        self.size = filters * len(self._WIDTHS)

    def forward(self, characters: Tensor) -> Tensor:
        pooled = []
        for width, filters in zip(self._WIDTHS, self.filters, strict=True):
            pooled.append(filters(self.characters(grams(characters, width)).flatten(2)).max(dim=1).values)
        return torch.tanh(torch.cat(pooled, dim=1) / 2)


class Bidirectional(nn.Module):
    """Two one-way layers, which unlike packed sequences keep the fast CPU kernels and export plainly."""

    def __init__(self, cell: type[nn.LSTM] | type[nn.GRU], inputs: int, hidden: int) -> None:
        super().__init__()
        self.rightward = cell(inputs, hidden, batch_first=True)
        self.leftward = cell(inputs, hidden, batch_first=True)

    def forward(self, sequences: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        return self.rightward(sequences)[0], reverse(self.leftward(reverse(sequences, lengths))[0], lengths)


def from_hub(loader: Any, name: str, **options: Any) -> Any:
    try:
        return loader.from_pretrained(name, **options)
    except (OSError, ValueError) as error:
        cause = "the folder holds no" if Path(name).is_dir() else "not a folder, and the hub does not give such a"
        raise ReboticaError(f"{name}: {cause} Hugging Face encoder. Check features.encoder in the recipe.") from error


def load_encoder(name: str, layers: int, attention: str = "eager") -> Any:
    """A Hugging Face encoder, cut to its first `layers` layers unless that is 0."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    depth = {"num_hidden_layers": layers} if layers else {}
    return from_hub(transformers.AutoModel, name, dtype=torch.float32, attn_implementation=attention, **depth)
