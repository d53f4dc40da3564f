"""Fitting the ranker: a softmax over a mention's candidates and "none of them", so that its chances are calibrated."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rebotica.errors import require
from rebotica.linking.clinical.features import FEATURES, Candidate
from rebotica.linking.clinical.stored import StoredRanker

_MEMBERS = 3
_HIDDEN = 24
_EPOCHS = 30
_BATCH = 256
_LEARNING_RATE = 0.01
_WEIGHT_DECAY = 0.05
_DECIMALS = 5


class Trial(NamedTuple):
    """The candidates for a mention whose document the names were not learnt from, and its code."""

    candidates: Sequence[Candidate]
    code: str


def fit_ranker(trials: Sequence[Trial], seed: int) -> StoredRanker:
    """Several networks are fitted side by side, and stored as one that gives the mean of their scores."""
    require("torch", "train")
    import torch

    rows, is_present, answers = _as_arrays([trial for trial in trials if trial.candidates])
    mean, spread = rows[is_present].mean(0), rows[is_present].std(0)
    spread[spread == 0] = 1
    inputs, absent, targets = map(torch.from_numpy, ((rows - mean) / spread, ~is_present, answers))
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        hidden = torch.nn.Linear(len(FEATURES), _MEMBERS * _HIDDEN)
        output = torch.nn.Parameter(torch.randn(_MEMBERS, _HIDDEN) / _HIDDEN)
        bias = torch.nn.Parameter(torch.zeros(_MEMBERS))
        batches = [batch for _ in range(_EPOCHS) for batch in torch.randperm(len(inputs)).split(_BATCH)]
    optimizer = torch.optim.AdamW([*hidden.parameters(), output, bias], weight_decay=_WEIGHT_DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, _LEARNING_RATE, total_steps=len(batches))
    for batch in batches:
        units = hidden(inputs[batch]).relu().unflatten(-1, (_MEMBERS, _HIDDEN))
        scores = ((units * output).sum(-1) + bias).masked_fill(absent[batch, :, None], -1e4)
        with_none = torch.nn.functional.pad(scores, (0, 0, 1, 0))
        loss = torch.nn.functional.cross_entropy(with_none, targets[batch, None].expand(-1, _MEMBERS))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
    weights = hidden.weight.detach().numpy().T.astype(np.float64) / spread[:, None]
    return StoredRanker(
        features=list(FEATURES),
        hidden=weights.round(_DECIMALS).tolist(),
        hidden_bias=(hidden.bias.detach().numpy() - mean @ weights).round(_DECIMALS).tolist(),
        output=(output.detach().double().flatten() / _MEMBERS).round(decimals=_DECIMALS).tolist(),
        output_bias=round(bias.mean().item(), _DECIMALS),
    )


def _as_arrays(trials: Sequence[Trial]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The features, which places hold a candidate, and the right one's place counted from 1, or 0 for none."""
    width = max(len(trial.candidates) for trial in trials)
    rows = np.zeros((len(trials), width, len(FEATURES)), np.float32)
    is_present = np.zeros((len(trials), width), bool)
    answers = np.zeros(len(trials), np.int64)
    for position, (candidates, code) in enumerate(trials):
        rows[position, : len(candidates)] = [candidate.features for candidate in candidates]
        is_present[position, : len(candidates)] = True
        codes = [candidate.name.code for candidate in candidates]
        answers[position] = codes.index(code) + 1 if code in codes else 0
    return rows, is_present, answers
