"""What can be known of a word from its spelling alone. Training and annotation share this code."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from rebotica.recognizers.words.features import CHARACTERS, word_key
from rebotica.text.folding import cognate, strip_accents

WORD_LENGTH = 22
NGRAM_BUCKETS = 1 << 16
_NGRAM_LENGTHS = (3, 4, 5)
_HASH_FACTOR = np.uint32(2654435761)
_HALF = WORD_LENGTH // 2 - 1


def checksums(keys: Iterable[str]) -> np.ndarray:
    return np.array([zlib.crc32(key.encode(errors="replace")) for key in keys], np.uint32)


@dataclass(frozen=True)
class WordTables:
    """Words as sorted checksums, which load at once. `marks` has a bit for each way in which a word is listed.

    `general` holds the words of a general language model, and `general_rows` the row of each one's vector.
    """

    known: np.ndarray
    listed: np.ndarray
    marks: np.ndarray
    general: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint32))
    general_rows: np.ndarray = field(default_factory=lambda: np.zeros(1, np.uint16))

    @classmethod
    def read(cls, path: Path) -> "WordTables":
        with np.load(path) as arrays:
            return cls(**arrays)

    def write(self, path: Path) -> None:
        np.savez(path, **vars(self))

    def word_ids(self, forms: Sequence[str]) -> np.ndarray:
        """0 for an unknown word."""
        return _positions(self.known, checksums(map(word_key, forms)))

    def list_marks(self, forms: Sequence[str]) -> np.ndarray:
        """The first row of `marks` is that of a word on no list."""
        rows = _positions(self.listed, checksums(map(cognate, forms)))
        return np.unpackbits(self.marks[rows], axis=1).astype(np.float32)

    def features(self, forms: Sequence[str]) -> dict[str, np.ndarray]:
        """A row for each form. Accents are dropped, so a text without them gives the same result."""
        keys = list(map(word_key, forms))
        sums = checksums(keys)
        return {
            "characters": _character_ids(map(strip_accents, forms)),
            "ngrams": _ngram_ids(_character_ids(keys)),
            "words": _positions(self.known, sums),
            "general": self.general_rows[_positions(self.general, sums)].astype(np.int64),
            "marks": self.list_marks(forms),
        }


def _positions(table: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Counted from 1, and 0 for what the table lacks."""
    after = table.searchsorted(wanted, side="right")
    return np.where(after > table.searchsorted(wanted), after, 0).astype(np.int64)


def _character_ids(words: Iterable[str]) -> np.ndarray:
    """A long word loses its middle."""
    marked = np.array([f"\2{word[:_HALF]}{word[_HALF:][-_HALF:]}\3" for word in words], f"U{WORD_LENGTH}")
    codes = marked.view(np.uint32).reshape(-1, WORD_LENGTH).astype(np.int64)
    return np.where(codes < 256, codes, 256 + codes % (CHARACTERS - 256))


def _ngram_ids(characters: np.ndarray) -> np.ndarray:
    """Hashed runs of characters, and 0 where a run would pass the word's end."""
    codes = characters.astype(np.uint32)
    hashes = codes * _HASH_FACTOR
    ids = []
    for length in range(2, max(_NGRAM_LENGTHS) + 1):
        last = codes[:, length - 1 :]
        hashes = ((hashes[:, :-1] >> 15) ^ hashes[:, :-1] ^ last) * _HASH_FACTOR
        if length in _NGRAM_LENGTHS:
            ids.append(np.where(last > 0, 1 + (hashes >> 8) % (NGRAM_BUCKETS - 1), 0))
    return np.hstack(ids).astype(np.int64)
