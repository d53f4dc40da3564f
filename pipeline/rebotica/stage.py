"""What a stage is. It knows nothing of files, the command line or workers."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import TypeVar

from rebotica.document import Document

# A large batch lets the networks and the linkers work on many sentences and names at once. The first are small, so
# that results come soon and a short run has work for every core.
_FIRST_CHARACTERS, _MOST_CHARACTERS = 16_000, 64_000
_GROWTH = 1.1
BATCH_DOCUMENTS = 512

T = TypeVar("T")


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


def in_batches(items: Iterable[T], length_of: Callable[[T], int], most: int = BATCH_DOCUMENTS) -> Iterator[list[T]]:
    """`length_of` gives the characters of an item's text."""
    batch: list[T] = []
    characters, enough = 0, _FIRST_CHARACTERS
    for item in items:
        batch.append(item)
        characters += length_of(item)
        if len(batch) == most or characters > enough:
            yield batch
            batch, characters, enough = [], 0, min(int(enough * _GROWTH), _MOST_CHARACTERS)
    if batch:
        yield batch
