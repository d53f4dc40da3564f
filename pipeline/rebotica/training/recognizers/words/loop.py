"""The training loop of every network: two learning rates, warm-up, and checkpoints that resume exactly."""

import logging
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Generic, TypeVar

import torch
from torch import Tensor, nn

from rebotica.formats.files import replacing
from rebotica.progress import track
from rebotica.recipes import TrainingSchedule

B = TypeVar("B")
log = logging.getLogger("rebotica")
SECONDS_BETWEEN_CHECKPOINTS = 120
_LARGEST_GRADIENT = 5.0
# The last fit adjusts a trained network, so it runs at this share of the learning rates.
_LAST_FIT_RATE = 0.5


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def half_precision(wanted: bool) -> torch.autocast:
    """Only where the hardware has bfloat16: elsewhere it is many times slower, and an LSTM fails in it."""
    if device().type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.autocast(device().type, torch.bfloat16, enabled=wanted and native)


@dataclass(frozen=True)
class Objective(Generic[B]):
    """What to train on. `batches` must depend on its random source alone, or a resumed run would differ."""

    name: str
    batches: Callable[[Random], Sequence[B]]
    loss: Callable[[B], Tensor]
    after_epoch: Callable[[int], str] = lambda epoch: ""


def fit(model: nn.Module, objective: Objective[B], schedule: TrainingSchedule, seed: int, checkpoint: Path) -> None:
    """Train the model in place, going on from the checkpoint if there is one."""
    model.to(device())
    optimizer = _optimizer(model, schedule)
    peaks = [group["lr"] for group in optimizer.param_groups]
    first_epoch = first_step = 0
    if checkpoint.exists():
        state = torch.load(checkpoint, map_location=device(), weights_only=True)
        model.load_state_dict(state["model"])
        optimizer.load_state_dict(state["optimizer"])
        first_epoch, first_step = state["position"]
        log.info("%s: resuming after %d epochs and %d steps", objective.name, first_epoch, first_step)

    def save(epoch: int, step: int) -> float:
        state = {"model": model.state_dict(), "optimizer": optimizer.state_dict(), "position": (epoch, step)}
        save_weights(state, checkpoint)
        return time.monotonic()

    saved = time.monotonic()
    for epoch in range(first_epoch, schedule.epochs):
        title, began, losses = f"{objective.name}, epoch {epoch + 1} of {schedule.epochs}", time.monotonic(), []
        random = Random(f"{seed} {epoch}")
        batches = objective.batches(random)
        step_seed = random.getrandbits(48)
        model.train()
        steps = range(first_step if epoch == first_epoch else 0, len(batches))
        for step in track(steps, title, len(steps)):
            share = _share_of_peak((epoch + (step + 0.5) / len(batches)) / schedule.epochs, schedule.warmup)
            for group, peak in zip(optimizer.param_groups, peaks, strict=True):
                group["lr"] = peak * share
            torch.manual_seed(step_seed + step)
            loss = objective.loss(batches[step])
            loss.backward()
            nn.utils.clip_grad_norm_(model.parameters(), _LARGEST_GRADIENT, foreach=True)
            optimizer.step()
            optimizer.zero_grad()
            losses.append(loss.detach())
            if time.monotonic() - saved > SECONDS_BETWEEN_CHECKPOINTS:
                saved = save(epoch, step + 1)
        saved = save(epoch + 1, 0)
        model.eval()
        mean = float(sum(losses)) / max(len(losses), 1)
        log.info("%s: loss %.4f, %.0f s%s", title, mean, saved - began, objective.after_epoch(epoch + 1))
    model.eval()


def save_weights(state: Mapping[str, object], path: Path) -> None:
    with replacing(path) as partial:
        torch.save(state, partial)


def last_fit(schedule: TrainingSchedule) -> TrainingSchedule:
    """The schedule of the fit on train and dev together."""
    changes = {
        "epochs": schedule.final_epochs,
        "learning_rate": schedule.learning_rate * _LAST_FIT_RATE,
        "encoder_learning_rate": schedule.encoder_learning_rate * _LAST_FIT_RATE,
        "score_every": 0,
    }
    return schedule.model_copy(update=changes)


def _share_of_peak(progress: float, warmup: float) -> float:
    return progress / warmup if progress < warmup else (1 - progress) / (1 - warmup)


def _optimizer(model: nn.Module, schedule: TrainingSchedule) -> torch.optim.Optimizer:
    trained = [(name, weights) for name, weights in model.named_parameters() if weights.requires_grad]
    groups = [
        {"params": [weights for name, weights in trained if (".encoder." in f".{name}") == in_encoder], "lr": rate}
        for in_encoder, rate in ((False, schedule.learning_rate), (True, schedule.encoder_learning_rate))
    ]
    return torch.optim.AdamW([group for group in groups if group["params"]], weight_decay=0.01, fused=True)
