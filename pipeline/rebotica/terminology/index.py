"""A terminology as flat arrays: quick to search, and to load from a cache, with millions of terms."""

import json
import zlib
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from rebotica.terminology.keys import FIRST_KEYS, Keys, unordered
from rebotica.terminology.terms import Terminology

_BUCKET_BITS = 16
_TERMS_AT_ONCE = 100_000


class Entry(NamedTuple):
    code: str
    text: str
    key: str


class TermIndex:
    """`keys` made its keys, and must make those that it is searched for."""

    def __init__(self, arrays: Mapping[str, np.ndarray], keys: Keys = FIRST_KEYS) -> None:
        self.arrays, self.keys = arrays, keys
        about = json.loads(arrays["about"].tobytes())
        self.source: str = about["source"]
        self.own: bool = about["own"]
        self.problems: list[str] = about["problems"]
        self._rows = arrays["rows"].data

    @classmethod
    def build(cls, terminology: Terminology, keys: Keys = FIRST_KEYS) -> "TermIndex":
        terms = sorted(terminology.terms, key=lambda term: term.code.encode())  # stable: a code's name stays first
        term_keys = [keys.of(term.text) for term in terms]
        rows = [f"{term.code}\t{term.text}\t{key}".encode() for term, key in zip(terms, term_keys, strict=True)]
        hashes = np.array([_hash(key) for key in term_keys], np.uint32)
        about = {"source": terminology.source, "own": terminology.own, "problems": terminology.problems}
        arrays = {
            "about": np.frombuffer(json.dumps(about).encode(), np.uint8),
            "rows": np.frombuffer(b"".join(rows), np.uint8),
            "row_starts": np.cumsum([0, *map(len, rows)]),
            "codes": np.array([term.code.encode() for term in terms], bytes),
            "hashes": np.sort(hashes),
            "by_hash": np.argsort(hashes, kind="stable").astype(np.int32),
            "inactive": np.array(sorted(code.encode() for code in terminology.inactive), bytes),
            "products": np.array(sorted(code.encode() for code in terminology.products), bytes),
        }
        del rows
        return cls(arrays | _postings(term_keys), keys)

    def __len__(self) -> int:
        return len(self.arrays["codes"])

    def repeats(self, other: "TermIndex") -> bool:
        return self.source == other.source and self._rows == other._rows

    def entry(self, position: int) -> Entry:
        start, stop = self.arrays["row_starts"][position : position + 2].tolist()
        return Entry(*str(self._rows[start:stop], "utf-8").split("\t"))

    def with_code(self, code: str) -> list[Entry]:
        """The terms of a concept, its name first."""
        return [self.entry(position) for position in _equal_range(self.arrays["codes"], code)]

    def with_key(self, key: str) -> list[Entry]:
        """The terms with the same words, in any order."""
        hashes, wanted = self.arrays["hashes"], np.uint32(_hash(key))
        positions = self.arrays["by_hash"][hashes.searchsorted(wanted) : hashes.searchsorted(wanted, "right")]
        return [entry for entry in map(self.entry, positions) if unordered(entry.key) == unordered(key)]

    def is_inactive(self, code: str) -> bool:
        return bool(_equal_range(self.arrays["inactive"], code))

    def is_product(self, code: str) -> bool:
        return bool(_equal_range(self.arrays["products"], code))

    def shortlist(self, key: str, size: int, least: float = 0.0) -> list[Entry]:
        """The terms that share most trigrams with the key, by Dice's coefficient, which is `least` or more."""
        starts, postings = self.arrays["posting_starts"], self.arrays["postings"]
        buckets = _buckets(key)
        hits = np.concatenate([postings[:0], *(postings[starts[bucket] : starts[bucket + 1]] for bucket in buckets)])
        counts = np.bincount(hits)
        # A term that shares n of the key's trigrams has at least n itself, which bounds its coefficient.
        positions = np.flatnonzero(counts >= max(least * len(buckets) / (2 - least), 1))
        shared = counts[positions]
        dice = shared / (self._trigram_counts[positions] + len(buckets))
        if least:
            close = 2 * dice >= least
            positions, dice = positions[close], dice[close]
        if len(dice) > size:
            close = dice >= np.partition(dice, -size)[-size]
            positions, dice = positions[close], dice[close]
        return [self.entry(position) for position in positions[np.argsort(-dice, kind="stable")[:size]].tolist()]

    @cached_property
    def _trigram_counts(self) -> np.ndarray:
        return self.arrays["trigram_counts"].astype(np.float32)


def _hash(key: str) -> int:
    return zlib.crc32(unordered(key).encode())


def _equal_range(ordered: np.ndarray, text: str) -> range:
    wanted = text.encode()
    if len(wanted) > ordered.itemsize:  # or numpy would copy the whole array to a wider type
        return range(0)
    return range(ordered.searchsorted(wanted), ordered.searchsorted(wanted, "right"))


@lru_cache(16)
def _buckets(key: str) -> list[int]:
    """Every index is asked for the same key in turn."""
    return sorted(set(_trigrams([key])[0].tolist()))


def _trigrams(keys: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The bucket of each trigram of each key, and the key's position."""
    text = np.frombuffer("".join(f" {key} \0" for key in keys).encode(), np.uint8).astype(np.uint32)
    first, second, third = text[:-2], text[1:-1], text[2:]
    whole = (first > 0) & (second > 0) & (third > 0)
    buckets = (first << 16 | second << 8 | third) * np.uint32(2654435761) >> (32 - _BUCKET_BITS)
    return buckets[whole], np.cumsum(first == 0)[whole]


def _postings(keys: Sequence[str]) -> dict[str, np.ndarray]:
    """For each bucket, the terms with a trigram in it. Built in parts, to bound memory."""
    parts = []
    for offset in range(0, len(keys), _TERMS_AT_ONCE):
        buckets, owners = _trigrams(keys[offset : offset + _TERMS_AT_ONCE])
        pairs = np.sort(buckets.astype(np.int64) << 32 | (owners + offset))
        pairs = pairs[np.diff(pairs, prepend=-1) > 0]
        parts.append((np.bincount(pairs >> 32, minlength=1 << _BUCKET_BITS), pairs.astype(np.int32)))
    sizes = sum((counts for counts, _ in parts), np.zeros(1 << _BUCKET_BITS, np.int64))
    starts = np.concatenate([[0], np.cumsum(sizes)])
    postings, free = np.zeros(starts[-1], np.int32), starts[:-1].copy()
    trigram_counts = np.zeros(len(keys), np.int32)
    for counts, owners in parts:
        postings[np.repeat(free - (np.cumsum(counts) - counts), counts) + np.arange(len(owners))] = owners
        free += counts
        trigram_counts += np.bincount(owners, minlength=len(keys))
    return {"posting_starts": starts, "postings": postings, "trigram_counts": trigram_counts}
