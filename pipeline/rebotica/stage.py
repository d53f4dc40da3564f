"""What a stage is. It knows nothing of files, the command line or workers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from rebotica.document import Document


class Fills(Enum):
    """What a stage works out. Where the user gives that, the stage is left out."""

    TOKENS = auto()
    QUANTITIES = auto()
    PARTS_OF_SPEECH = auto()
    ABBREVIATIONS = auto()
    SENSES = auto()
    MENTIONS = auto()
    CODES = auto()
    FACTS = auto()


@dataclass(frozen=True)
class Stage:
    """A document's result never depends on the others in its batch."""

    name: str
    fills: Fills
    run: Callable[[Sequence[Document]], list[Document]]

    @classmethod
    def each(cls, name: str, fills: Fills, step: Callable[[Document], Document]) -> "Stage":
        """A stage that gains nothing from seeing several documents at once."""
        return cls(name, fills, lambda documents: list(map(step, documents)))
