"""The training loop of the context network."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from random import Random

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from rebotica.facts.context import features
from rebotica.training.facts.lessons import UNLABELLED, Lesson
from rebotica.training.facts.network import ContextScores, StatusNetwork
from rebotica.training.facts.optimizer import MixedOptimizer

log = logging.getLogger("rebotica")
_TOKENS_A_BATCH = 1200
_LENGTH_STEP = 4
# The rate rises for this many epochs, and falls for this share of them.
_WARM_UP, _COOL_DOWN = 0.2, 0.6
_RELATION_WEIGHT, _PROBLEM_WEIGHT, _SMOOTHING = 0.3, 0.5, 0.02
# How often a word is hidden so that only its class shows, its own embedding is hidden, and its class is hidden.
_ONLY_CLASS, _NO_EMBEDDING, _NO_CLASS = 0.15, 0.2, 0.06

Batch = dict[str, Tensor]


def fit_network(network: StatusNetwork, vectors: np.ndarray, epochs: Sequence[Sequence[Lesson]], seed: int) -> None:
    random = Random(seed)
    optimizer = MixedOptimizer(network)
    network.train()
    for epoch, lessons in enumerate(epochs):
        groups, total = _groups(lessons, random), 0.0
        for step, group in enumerate(groups):
            done = epoch + (step + 1) / len(groups)
            batch = collate(group, vectors, hides_words=True)
            loss = _loss(network.scores(batch), batch)
            network.zero_grad()
            loss.backward()
            optimizer.step(min(done / _WARM_UP, 1.0, (1.005 - done / len(epochs)) / _COOL_DOWN))
            total += loss.item()
        log.info("Context: epoch %d of %d, loss %.3f", epoch + 1, len(epochs), total / len(groups))


def _groups(lessons: Iterable[Lesson], random: Random) -> list[Sequence[Lesson]]:
    """Batches of nearly one length, which need so little padding that the network can simply read it."""
    by_length = defaultdict(list)
    for lesson in lessons:
        by_length[-(-len(lesson.table) // _LENGTH_STEP)].append(lesson)
    groups: list[Sequence[Lesson]] = []
    for steps, alike in by_length.items():
        random.shuffle(alike)
        count = -(-len(alike) * steps * _LENGTH_STEP // _TOKENS_A_BATCH)
        groups += [alike[first::count] for first in range(min(count, len(alike)))]
    random.shuffle(groups)
    return groups


def collate(lessons: Sequence[Lesson], vectors: np.ndarray, hides_words: bool = False) -> Batch:
    """A short passage repeats its last token, which is its edge."""
    places = np.arange(max(len(lesson.table) for lesson in lessons))
    padded = [np.minimum(places, len(lesson.table) - 1) for lesson in lessons]
    pairs = list(zip(lessons, padded, strict=True))
    table = torch.from_numpy(np.stack([lesson.table[rows] for lesson, rows in pairs]).astype(np.int64))
    if hides_words:
        _hide_words(table)
    owners = np.repeat(np.arange(len(lessons)), [len(lesson.mentions) for lesson in lessons])
    mentions = np.concatenate([lesson.mentions for lesson in lessons])
    arrays = {
        "vectors": vectors[table[..., features.VECTOR].numpy()],
        "mentions": np.column_stack([owners, mentions[:, :-1]]),
        "roles": mentions[:, -1],
        "outcomes": np.concatenate([lesson.outcomes for lesson in lessons]),
        "problems": np.stack([lesson.problems[rows] for lesson, rows in pairs]),
        "relations": np.concatenate([lesson.relations[:, rows] for lesson, rows in pairs]),
    }
    return {"table": table[..., features.WORD :], **{name: torch.from_numpy(array) for name, array in arrays.items()}}


def _hide_words(table: Tensor) -> None:
    draws = torch.rand(2, *table.shape[:2])
    is_classed = (table[..., features.CLASS] > 0) | (table[..., features.NAME] > 0)
    table[..., : features.SHAPE][draws[0] < torch.where(is_classed, _ONLY_CLASS, _ONLY_CLASS / 5)] = 0
    table[..., features.WORD][draws[1] < _NO_EMBEDDING] = 0
    table[..., features.CLASS][draws[0] > 1 - _NO_CLASS] = 0


def _loss(scores: ContextScores, batch: Batch) -> Tensor:
    """Summed and divided by a constant, so that a mention counts the same in a small batch as in a large one."""
    chances = scores.outcomes.log_softmax(1)
    right = chances.masked_fill(~batch["outcomes"], -1e4).logsumexp(1)
    outcomes = -(right.sum() + _SMOOTHING * chances.mean(1).sum())
    roles = functional.cross_entropy(scores.roles, batch["roles"], ignore_index=UNLABELLED, reduction="sum")
    relations = _binary_loss(scores.relations, batch["relations"])
    problems = _binary_loss(scores.problems, batch["problems"]) / 10
    return (outcomes + roles + _RELATION_WEIGHT * relations + _PROBLEM_WEIGHT * problems) / 100


def _binary_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """A label of -1 is unknown."""
    return functional.binary_cross_entropy_with_logits(logits, labels.float(), (labels >= 0).float(), reduction="sum")
