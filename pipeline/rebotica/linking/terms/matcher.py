"""Running Bpool, which scores pairs of names by their characters."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from rebotica.text.folding import fold
from rebotica.text.tokens import words

CHARACTERS = 128
_LONGEST = 48


def collate_pairs(pairs: Sequence[tuple[str, str]]) -> dict[str, np.ndarray]:
    """Each distinct name once, and `pairs` as positions among them."""
    positions = {name: position for position, name in enumerate(dict.fromkeys(name for pair in pairs for name in pair))}
    texts = [" ".join(map(fold, words(name)))[:_LONGEST] or " " for name in positions]
    characters = np.zeros((len(texts), max(map(len, texts))), np.int64)
    for row, text in enumerate(texts):
        characters[row, : len(text)] = [ord(character) % CHARACTERS for character in text]
    return {
        "characters": characters,
        "lengths": np.array([len(text) for text in texts], np.int64),
        "pairs": np.array([[positions[name] for name in pair] for pair in pairs], np.int64),
    }


@dataclass(frozen=True)
class Matcher:
    network: Callable[[dict[str, np.ndarray]], np.ndarray]

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> np.ndarray:
        """The log-odds that the two names of each pair mean the same."""
        return self.network(collate_pairs(pairs))
