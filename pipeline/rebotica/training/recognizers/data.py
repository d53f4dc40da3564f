"""Everything that a recognizer is trained from, and where its training keeps its work."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rebotica.training.recognizers.words.examples import TrainingSentence


@dataclass(frozen=True)
class TrainingData:
    train: Sequence[TrainingSentence]
    dev: Sequence[TrainingSentence] = ()
    unlabelled: Sequence[TrainingSentence] = ()  # with the teachers' spans, once they have read it
    auxiliary: Sequence[Sequence[TrainingSentence]] = ()
    lists: Mapping[str, Sequence[str]] = field(default_factory=dict)
    terms: Sequence[str] = ()


def fingerprint(parts: Iterable[object]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(json.dumps(part, sort_keys=True).encode())
    return digest.hexdigest()[:12]


def workplace(work: Path, stage: str, *inputs: object) -> Path:
    """A folder named after a stage's inputs: the same command finds its checkpoints, and a changed one starts anew."""
    folder = work / f"{stage}-{fingerprint(inputs)}"
    folder.mkdir(parents=True, exist_ok=True)
    return folder
