"""Fitting the ranker: a softmax over a mention's candidates and "none of them", so that its chances are calibrated."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rebotica.errors import require
from rebotica.linking.clinical.features import Described, feature_names
from rebotica.linking.clinical.ranker import as_rows
from rebotica.linking.clinical.search import MOST_CONCEPTS, ranks
from rebotica.linking.clinical.stored import StoredRanker

_MEMBERS = 3
_HIDDEN = 24
_EPOCHS = 30
_BATCH = 256
_LEARNING_RATE = 0.01
_WEIGHT_DECAY = 0.05
_DECIMALS = 5


class Trials(NamedTuple):
    """The candidates for mentions whose documents the names were not learnt from, and each mention's own code."""

    candidates: Described
    codes: Sequence[str]


def fit_ranker(folds: Sequence[Trials], seed: int) -> StoredRanker:
    """Several networks are fitted side by side, and stored as one that gives the mean of their scores."""
    require("torch", "train")
    import torch

    rows, is_present, answers = map(np.concatenate, zip(*map(_as_arrays, folds), strict=True))
    mean, spread = rows[is_present].mean(0), rows[is_present].std(0)
    spread[spread == 0] = 1
    inputs, absent, targets = map(torch.from_numpy, ((rows - mean) / spread, ~is_present, answers))
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        hidden = torch.nn.Linear(len(feature_names()), _MEMBERS * _HIDDEN)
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
        features=list(feature_names()),
        hidden=weights.round(_DECIMALS).tolist(),
        hidden_bias=(hidden.bias.detach().numpy() - mean @ weights).round(_DECIMALS).tolist(),
        output=(output.detach().double().flatten() / _MEMBERS).round(decimals=_DECIMALS).tolist(),
        output_bias=round(bias.mean().item(), _DECIMALS),
    )


def _as_arrays(trials: Trials) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """By mention: the features, which places hold a candidate, and the right one's place from 1, or 0 for none."""
    candidates, count = trials.candidates, len(trials.codes)
    owners, places = candidates.queries, ranks(candidates.queries)
    rows = np.zeros((count, MOST_CONCEPTS, len(feature_names())), np.float32)
    is_present, answers = np.zeros((count, MOST_CONCEPTS), bool), np.zeros(count, np.int64)
    rows[owners, places], is_present[owners, places] = as_rows(candidates.features, feature_names()), True
    is_right = np.array([candidates.name(at).code == trials.codes[owner] for at, owner in enumerate(owners.tolist())])
    answers[owners[is_right]] = places[is_right] + 1
    has_candidates = is_present[:, 0]
    return rows[has_candidates], is_present[has_candidates], answers[has_candidates]
