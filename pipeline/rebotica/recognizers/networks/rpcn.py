"""RPCN, the BiLSTM with attention of Ion, Păiș and Mitrofan."""

import torch
from torch import Tensor, nn

from rebotica.recipes import RecognizerSettings
from rebotica.recognizers.networks.layers import Batch, Bidirectional, LearntWords, embedding, real_positions
from rebotica.recognizers.words import features
from rebotica.text.pos import UNIVERSAL_TAGS

_SHAPE_BITS = [features.SUBSTANCE_LIKE, features.DASH_PREFIX]
_ATTENTION_SIZE = 32


class AdditiveAttention(nn.Module):
    """For each word, a weighted sum of its window's states (Bahdanau et al.)."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.query = nn.Linear(size, _ATTENTION_SIZE)
        self.key = nn.Linear(size, _ATTENTION_SIZE, bias=False)
        self.energy = nn.Linear(_ATTENTION_SIZE, 1, bias=False)

    def forward(self, states: Tensor, lengths: Tensor) -> Tensor:
        energies = self.energy(torch.tanh(self.query(states)[:, :, None] + self.key(states)[:, None]))[..., 0]
        return energies.masked_fill(~real_positions(lengths, states)[:, None], -1e4).softmax(dim=2) @ states


class RpcnNetwork(nn.Module):
    def __init__(self, settings: RecognizerSettings, featurizer: features.Featurizer, vectors: Tensor | None) -> None:
        super().__init__()
        sizes = settings.features
        word_size = sizes.words or (0 if vectors is None else vectors.shape[1])
        self.words = LearntWords(len(featurizer.vocabulary.words), word_size, settings.word_dropout)
        self.external = None
        if vectors is not None:
            self.external = nn.Sequential(nn.Embedding.from_pretrained(vectors), nn.Linear(vectors.shape[1], word_size))
        self.pos = embedding(len(UNIVERSAL_TAGS) + 1, sizes.pos) if sizes.pos else None
        self.lists = len(featurizer.gazetteers)
        self.one_hot = nn.Embedding.from_pretrained(torch.eye(len(featurizer.list_tags)))
        raw = self.lists * len(featurizer.list_tags) + len(_SHAPE_BITS) + len(featurizer.vocabulary.labels) + 1
        self.recurrent = Bidirectional(nn.LSTM, word_size + sizes.pos + features.CHARACTERS + raw, settings.hidden)
        self.join = settings.join
        joined = settings.hidden * (2 if self.join == "concatenate" else 1)
        self.attention = AdditiveAttention(joined) if settings.attention else None
        self.size = joined * (2 if settings.attention else 1) + raw
        self.dropout = nn.Dropout(settings.dropout)

    def forward(self, batch: Batch) -> Tensor:
        columns, forms = batch["columns"], batch["forms"]
        dense = self.words(columns[:, :, features.WORD])
        if self.external is not None:
            dense = dense + self.external(columns[:, :, features.VECTOR])
        if self.pos is not None:
            dense = torch.cat([dense, self.pos(columns[:, :, features.POS])], dim=2)
        raw = [self.one_hot(columns[:, :, features.FIRST_LIST + index]) for index in range(self.lists)]
        raw += [columns[:, :, _SHAPE_BITS].float(), nn.functional.embedding(forms, batch["word_odds"])]
        inputs = torch.cat([self.dropout(dense), nn.functional.embedding(forms, batch["index_hot"]), *raw], dim=2)
        rightward, leftward = self.recurrent(inputs, batch["lengths"])
        if self.join == "concatenate":
            states = torch.cat([rightward, leftward], dim=2)
        else:
            states = rightward * leftward if self.join == "product" else (rightward + leftward) / 2
        if self.attention is not None:
            states = torch.cat([states, self.attention(states, batch["lengths"])], dim=2)
        return torch.cat([self.dropout(states), *raw], dim=2)
