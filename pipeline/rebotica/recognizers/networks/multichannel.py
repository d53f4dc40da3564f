"""The multichannel BiGRU: a recurrent layer for each combination of word, contextual and character vectors."""

import math
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from rebotica.errors import ReboticaError
from rebotica.recipes import RecognizerSettings
from rebotica.recognizers.networks.elmo import Elmo
from rebotica.recognizers.networks.layers import (
    Batch,
    Bidirectional,
    CharacterCnn,
    LearntWords,
    load_encoder,
    pick,
    real_positions,
)
from rebotica.recognizers.words import features


class WordInput(nn.Module):
    """Pretrained vectors, which stay as they are, beside learnt ones."""

    def __init__(self, settings: RecognizerSettings, featurizer: features.Featurizer, vectors: Tensor | None) -> None:
        super().__init__()
        self.tables = nn.ModuleDict()
        self.size = settings.features.words
        if self.size:
            entries = len(featurizer.vocabulary.words)
            self.tables[str(features.WORD)] = LearntWords(entries, self.size, settings.word_dropout)
        if vectors is not None:
            self.tables[str(features.VECTOR)] = nn.Embedding.from_pretrained(vectors)
            self.size += vectors.shape[1]
        if not self.size:
            raise ReboticaError("A channel takes 'word'. Set features.words or features.vectors in the recipe.")

    def forward(self, batch: Batch) -> Tensor:
        return torch.cat([table(batch["columns"][:, :, int(column)]) for column, table in self.tables.items()], dim=2)


class CharacterInput(nn.Module):
    def __init__(self, settings: RecognizerSettings, featurizer: features.Featurizer, vectors: Tensor | None) -> None:
        super().__init__()
        sizes = settings.features
        if not sizes.characters:
            raise ReboticaError("A channel takes 'char'. Set features.characters in the recipe.")
        self.cnn = CharacterCnn(sizes.characters, sizes.character_filters)
        self.size = self.cnn.size

    def forward(self, batch: Batch) -> Tensor:
        return nn.functional.embedding(batch["forms"], self.cnn(batch["characters"]))


class ContextualInput(nn.Module):
    """A learnt mix of the layers of a frozen language model."""

    def __init__(self, settings: RecognizerSettings, featurizer: features.Featurizer, vectors: Tensor | None) -> None:
        super().__init__()
        sizes = settings.features
        if bool(sizes.elmo) == bool(sizes.encoder):
            raise ReboticaError("A channel takes 'contextual'. Set one of features.elmo and features.encoder.")
        self.frozen = Elmo(Path(sizes.elmo)) if sizes.elmo else load_encoder(sizes.encoder, sizes.encoder_layers)
        self.frozen.requires_grad_(False)
        if isinstance(self.frozen, Elmo):
            self.size, depth = self.frozen.size, len(self.frozen.rightward)
        else:
            self.size, depth = self.frozen.config.hidden_size, self.frozen.config.num_hidden_layers
        self.mix = nn.Parameter(torch.zeros(depth + 1))
        self.scale = nn.Parameter(torch.tensor(0.5))

    def forward(self, batch: Batch) -> Tensor:
        self.frozen.eval()
        if isinstance(self.frozen, Elmo):
            layers = self.frozen(batch["elmo_characters"], batch["forms"], batch["lengths"])
        else:
            output = self.frozen(batch["pieces"], attention_mask=batch["piece_mask"], output_hidden_states=True)
            layers = [pick(layer, batch["first_pieces"]) for layer in output.hidden_states]
        weights = self.mix.softmax(dim=0) * self.scale
        normalised = [nn.functional.layer_norm(layer, [self.size]) for layer in layers]
        return torch.stack([weights[index] * layer for index, layer in enumerate(normalised)]).sum(dim=0)


class SelfAttention(nn.Module):
    """The output is added to the input, so that a word keeps its own state before attention has learnt anything."""

    def __init__(self, size: int, heads: int) -> None:
        super().__init__()
        if size % heads:
            raise ReboticaError(f"The recipe's {heads} heads do not divide twice its hidden size. Change either.")
        self.heads, self.head_size = heads, size // heads
        self.projection = nn.Linear(size, 3 * size)

    def forward(self, states: Tensor, lengths: Tensor) -> Tensor:
        projected = self.projection(states).reshape(states.shape[0], -1, 3, self.heads, self.head_size)
        query, key, value = projected.permute(2, 0, 3, 1, 4).unbind(0)
        padding = (~real_positions(lengths, states))[:, None, None] * -1e4
        weights = (query @ key.transpose(2, 3) / math.sqrt(self.head_size) + padding).softmax(dim=3)
        return states + (weights @ value).transpose(1, 2).flatten(2)


class Merge(nn.Module):
    def __init__(self, settings: RecognizerSettings) -> None:
        super().__init__()
        size, channels = 2 * settings.hidden, len(settings.channels)
        self.method = settings.merge
        self.size = size * channels if self.method == "connection" else size
        if self.method == "unit-attention":
            self.attention = nn.ModuleList(SelfAttention(size, settings.heads) for _ in range(channels))
        elif self.method == "channel-attention":
            self.energy = nn.Linear(size, 1)

    def forward(self, channels: list[Tensor], lengths: Tensor) -> Tensor:
        if self.method == "connection":
            return torch.cat(channels, dim=2)
        if self.method == "unit-attention":
            channels = [attend(states, lengths) for attend, states in zip(self.attention, channels, strict=True)]
        stacked = torch.stack(channels)
        if self.method == "channel-attention":
            stacked = stacked * torch.tanh(self.energy(stacked)).softmax(dim=0)
        return stacked.sum(dim=0)


class MultichannelNetwork(nn.Module):
    def __init__(self, settings: RecognizerSettings, featurizer: features.Featurizer, vectors: Tensor | None) -> None:
        super().__init__()
        if not settings.channels:
            raise ReboticaError("The recipe has no channels. List some, such as channels = ['word+char'].")
        self.channels = [channel.split("+") for channel in settings.channels]
        kinds = {"word": WordInput, "contextual": ContextualInput, "char": CharacterInput}
        used = [name for name in kinds if any(name in channel for channel in self.channels)]
        inputs: dict[str, Any] = {name: kinds[name](settings, featurizer, vectors) for name in used}
        self.inputs = nn.ModuleDict(inputs)
        sizes = [sum(inputs[name].size for name in channel) for channel in self.channels]
        self.recurrent = nn.ModuleList(Bidirectional(nn.GRU, size, settings.hidden) for size in sizes)
        self.merge = Merge(settings)
        self.size = self.merge.size
        self.dropout = nn.Dropout(settings.dropout)

    def forward(self, batch: Batch) -> Tensor:
        inputs = {name: self.dropout(layer(batch)) for name, layer in self.inputs.items()}
        states = [
            torch.cat(layer(torch.cat([inputs[name] for name in channel], dim=2), batch["lengths"]), dim=2)
            for channel, layer in zip(self.channels, self.recurrent, strict=True)
        ]
        return self.dropout(self.merge(states, batch["lengths"]))
