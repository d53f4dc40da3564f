"""What the builder of a shipped part is given."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from rebotica.parts import Data


@dataclass(frozen=True)
class BuildJob:
    data: Path  # the public corpora and terminologies
    model: Path  # the model in the making, with the parts that were built before this one
    out: Path  # an empty folder, to fill and seal
    work: Path  # the builder's own checkpoints, which are kept when a build stops
    with_dev: bool


# It gives back what it learnt from, for the manifest.
Builder = Callable[[BuildJob], list[Data]]
