"""ELMo (Peters et al. 2018), from its published options and hdf5 files. It keeps no state between sentences."""

import json
import warnings
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from rebotica.errors import ReboticaError
from rebotica.recognizers.networks.layers import grams, reverse
from rebotica.recognizers.words.features import elmo_characters

_SENTENCE_START, _SENTENCE_END = 256, 257


def _array(weights: Any, name: str) -> Tensor:
    return torch.from_numpy(np.array(weights[name], np.float32))


def _linear(weights: Any, matrix: str, bias: str) -> nn.Linear:
    values = _array(weights, matrix).flatten(0, -2).T.contiguous()
    layer = nn.Linear(values.shape[1], values.shape[0])
    layer.load_state_dict({"weight": values, "bias": _array(weights, bias)})
    return layer


class _Words(nn.Module):
    """The layer that sees no context: a character CNN, highway layers and a projection."""

    def __init__(self, options: dict[str, Any], weights: Any) -> None:
        super().__init__()
        table = _array(weights, "char_embed")
        self.characters = nn.Embedding.from_pretrained(torch.cat([torch.zeros_like(table[:1]), table]))
        self.activation = {"relu": torch.relu, "tanh": torch.tanh}[options["activation"]]
        self.widths = [width for width, _ in options["filters"]]
        self.filters = nn.ModuleList(
            _linear(weights, f"CNN/W_cnn_{index}", f"CNN/b_cnn_{index}") for index in range(len(self.widths))
        )
        self.transforms, self.gates = nn.ModuleList(), nn.ModuleList()
        for group in (f"CNN_high_{index}" for index in range(options["n_highway"])):
            self.transforms.append(_linear(weights, f"{group}/W_transform", f"{group}/b_transform"))
            self.gates.append(_linear(weights, f"{group}/W_carry", f"{group}/b_carry"))
        self.projection = _linear(weights, "CNN_proj/W_proj", "CNN_proj/b_proj")

    def forward(self, characters: Tensor) -> Tensor:
        pooled = [
            filters(self.characters(grams(characters, width)).flatten(2)).max(dim=1).values
            for width, filters in zip(self.widths, self.filters, strict=True)
        ]
        words = self.activation(torch.cat(pooled, dim=1))
        for transform, gate in zip(self.transforms, self.gates, strict=True):
            share = torch.sigmoid(gate(words))
            words = share * torch.relu(transform(words)) + (1 - share) * words
        return self.projection(words)


def _steps(driven: Tensor, recurrent: Tensor, projection: Tensor, cell_clip: float, clip: float) -> Tensor:
    state = torch.zeros(driven.size(0), projection.size(1), device=driven.device)
    memory = torch.zeros(driven.size(0), projection.size(0), device=driven.device)
    states = []
    for step in range(driven.size(1)):
        gates = (driven[:, step] + state @ recurrent).reshape(driven.size(0), 4, -1)
        kept = torch.sigmoid(gates[:, 2] + 1) * memory  # ELMo's files store the forget bias less 1
        memory = (torch.sigmoid(gates[:, 0]) * torch.tanh(gates[:, 1]) + kept).clamp(-cell_clip, cell_clip)
        state = ((torch.sigmoid(gates[:, 3]) * torch.tanh(memory)) @ projection).clamp(-clip, clip)
        states.append(state)
    return torch.stack(states, dim=1)


@cache
def _compiled_steps() -> Any:
    """It is scripted, so that the export holds a loop. Tracing would fix the number of steps to the sample's."""
    with warnings.catch_warnings(action="ignore"):
        return torch.jit.script(_steps)


class _ClippedLstm(nn.Module):
    def __init__(self, options: dict[str, Any], weights: Any, direction: int, layer: int) -> None:
        super().__init__()
        cell = f"RNN_{direction}/RNN/MultiRNNCell/Cell{layer}/LSTMCell"
        matrix, size = _array(weights, f"{cell}/W_0"), options["projection_dim"]
        self.driving, self.recurrent = nn.Parameter(matrix[:size].clone()), nn.Parameter(matrix[size:].clone())
        self.bias = nn.Parameter(_array(weights, f"{cell}/B"))
        self.projection = nn.Parameter(_array(weights, f"{cell}/W_P_0"))
        self.clips = float(options["cell_clip"]), float(options["proj_clip"])
        self.skips = layer > 0 and options["use_skip_connections"]

    def forward(self, inputs: Tensor) -> Tensor:
        steps = _compiled_steps() if torch.jit.is_tracing() else _steps
        states = steps(inputs @ self.driving + self.bias, self.recurrent, self.projection, *self.clips)
        return states + inputs if self.skips else states


class Elmo(nn.Module):
    def __init__(self, folder: Path) -> None:
        import h5py

        super().__init__()
        try:
            (options_file,), (weights_file,) = folder.glob("*options*.json"), folder.glob("*weights*.hdf5")
            options = json.loads(options_file.read_bytes())
            with h5py.File(weights_file) as weights:
                self.words = _Words(options["char_cnn"], weights)
                lstm, layers = options["lstm"], range(options["lstm"]["n_layers"])
                self.rightward = nn.ModuleList(_ClippedLstm(lstm, weights, 0, layer) for layer in layers)
                self.leftward = nn.ModuleList(_ClippedLstm(lstm, weights, 1, layer) for layer in layers)
        except (OSError, ValueError, KeyError) as error:
            raise ReboticaError(
                f"{folder}: not ELMo. Give a folder with one *options*.json and one *weights*.hdf5, as published."
            ) from error
        self.size = 2 * lstm["projection_dim"]
        self.edges = nn.Buffer(torch.tensor([elmo_characters([code]) for code in (_SENTENCE_START, _SENTENCE_END)]))

    def forward(self, characters: Tensor, forms: Tensor, lengths: Tensor) -> list[Tensor]:
        """Each layer's vectors for the words `characters[forms]`."""
        table = self.words(torch.cat([self.edges, characters]))
        words = nn.functional.embedding(forms + len(self.edges), table)
        edge = torch.zeros_like(forms[:, :1])
        # Each direction reads its own edge mark first. The mark at its far end affects no word.
        rightward = torch.cat([nn.functional.embedding(edge, table), words], dim=1)
        leftward = torch.cat([nn.functional.embedding(edge + 1, table), reverse(words, lengths)], dim=1)
        layers = [torch.cat([words, words], dim=2)]
        for right, left in zip(self.rightward, self.leftward, strict=True):
            rightward, leftward = right(rightward), left(leftward)
            layers.append(torch.cat([rightward[:, 1:], reverse(leftward[:, 1:], lengths)], dim=2))
        return layers
