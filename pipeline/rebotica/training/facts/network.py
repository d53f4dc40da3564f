"""The context network: a BiLSTM reads a passage once, and each mention then weighs every word of it."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from rebotica.facts.context.outcomes import KIND_NUMBERS, OUTCOMES, RELATIONS, ROLE_ANSWERS
from rebotica.facts.context.words import VECTOR_STEP

_EMBEDDING, _HIDDEN, _MENTION, _PAIR, _BETWEEN = 48, 64, 96, 64, 16
_TOKEN = 2 * _HIDDEN + _EMBEDDING
_FARTHEST = 24
_EXCLUDED = 1e4


class ContextScores(NamedTuple):
    """Logits, by mention unless said otherwise."""

    outcomes: Tensor
    roles: Tensor
    attention: Tensor  # by mention and token
    relations: Tensor  # by mention, token and relation
    problems: Tensor  # by passage and token: whether the token names a disease or symptom


class StatusNetwork(nn.Module):
    offsets: Tensor  # where each column's embeddings start

    def __init__(self, column_sizes: Sequence[int], vector_size: int, dropout: float) -> None:
        super().__init__()
        self.register_buffer("offsets", torch.tensor([0, *accumulate(column_sizes)][:-1]))
        self.embeddings = nn.Embedding(sum(column_sizes), _EMBEDDING)
        self.from_vector = nn.Linear(vector_size, _EMBEDDING)
        self.reader = nn.LSTM(_EMBEDDING, _HIDDEN, batch_first=True, bidirectional=True)
        self.kinds = nn.Embedding(max(KIND_NUMBERS.values()) + 1, _MENTION)
        self.mention = nn.Linear(2 * _TOKEN, _MENTION)
        self.pair_of_mention = nn.Linear(_MENTION, _PAIR)
        self.pair_of_token = nn.Linear(_TOKEN, _PAIR + _BETWEEN + 1)
        self.pair_of_between = nn.Linear(_BETWEEN, _PAIR, bias=False)
        self.distances = nn.Embedding(2 * _FARTHEST + 1, _PAIR)
        self.pair_scores = nn.Linear(_PAIR, 1 + len(RELATIONS))
        self.summary = nn.Linear(_MENTION + 2 * _PAIR, _MENTION)
        self.answers = nn.Linear(_MENTION, len(OUTCOMES) + len(ROLE_ANSWERS))
        self.dropout = nn.Dropout(dropout)
        self._initialize(column_sizes)

    def _initialize(self, column_sizes: Sequence[int]) -> None:
        """Words and affixes start at zero, so that those which training never meets add nothing."""
        for table in (self.embeddings, self.kinds, self.distances):
            nn.init.normal_(table.weight, std=0.3)
        nn.init.zeros_(self.embeddings.weight[: sum(column_sizes[:4])])
        for name, bias in self.reader.named_parameters():
            if name.startswith("bias_ih"):
                nn.init.ones_(bias[_HIDDEN : 2 * _HIDDEN])  # the forget gate

    def scores(self, batch: Mapping[str, Tensor]) -> ContextScores:
        """A row of `mentions` holds its passage, its first and last token, and its kind.

        With `lengths`, longest first, padding changes nothing. Training does without, which is three times as fast.
        """
        rows, firsts, lasts, kinds = batch["mentions"].unbind(1)
        words = self.embeddings(batch["table"] + self.offsets).sum(2)
        words = self.dropout(words + self.from_vector(batch["vectors"].float() * VECTOR_STEP))
        tokens = torch.cat([self._read(words, batch.get("lengths")), words], 2)
        ends = torch.stack([firsts, lasts], 1) + rows[:, None] * tokens.shape[1]
        mention = torch.relu(self.mention(tokens.flatten(0, 1)[ends].flatten(1)) + self.kinds(kinds))
        own, obstacles, problems = self.pair_of_token(tokens).split([_PAIR, _BETWEEN, 1], 2)
        is_padding = _padding(tokens, batch.get("lengths"))
        own = own - _EXCLUDED * is_padding
        pairs = own[rows] + self.pair_of_mention(mention)[:, None] + self._paths(obstacles, rows, firsts, lasts)
        pairs = torch.relu(pairs)
        attention, relations = self.pair_scores(pairs).split([1, len(RELATIONS)], 2)
        attention = attention - _EXCLUDED * is_padding[rows]
        attended = (attention.transpose(1, 2).softmax(2) @ pairs)[:, 0]
        answers = self.answers(torch.relu(self.summary(torch.cat([mention, attended, pairs.amax(1)], 1))))
        outcomes, roles = answers.split([len(OUTCOMES), len(ROLE_ANSWERS)], 1)
        return ContextScores(outcomes, roles, attention[..., 0], relations + problems[rows], problems[..., 0])

    def _read(self, words: Tensor, lengths: Tensor | None) -> Tensor:
        if lengths is None:
            return self.reader(words)[0]
        states = self.reader(pack_padded_sequence(words, lengths, batch_first=True))[0]
        return pad_packed_sequence(states, batch_first=True)[0]

    def _paths(self, obstacles: Tensor, rows: Tensor, firsts: Tensor, lasts: Tensor) -> Tensor:
        """For each mention and token: how far apart they are, and what stands between them, such as another verb."""
        places = torch.arange(obstacles.shape[1])[None]
        before, after = (places - firsts[:, None]).clamp(max=0), (places - lasts[:, None]).clamp(min=0)
        distances = (before + after).clamp(-_FARTHEST, _FARTHEST) + _FARTHEST
        # The tokens between the two are those after `low`, up to and with `high`.
        is_after = after.clamp(max=1)
        high = places - is_after - before + before.clamp(min=-1)
        low = places - after
        sums = torch.sigmoid(obstacles - 2).cumsum(1).flatten(0, 1)
        starts = (rows * obstacles.shape[1])[:, None]
        between = sums[starts + high] - sums[starts + low]
        return self.distances(distances) + self.pair_of_between(between.tanh())

    def forward(self, batch: Mapping[str, Tensor]) -> Tensor:
        """What is exported, for each mention: the chances of its outcomes and roles, then three scores a token."""
        scores = self.scores(batch)
        by_token = torch.cat([scores.attention[..., None], scores.relations.sigmoid()], 2)
        return torch.cat([scores.outcomes.softmax(1), scores.roles.softmax(1), by_token.flatten(1)], 1)


def _padding(tokens: Tensor, lengths: Tensor | None) -> Tensor:
    """By passage and token: 1 past the passage's end."""
    if lengths is None:
        return torch.zeros_like(tokens[..., :1])
    return (torch.arange(tokens.shape[1])[None] >= lengths[:, None]).float()[..., None]
