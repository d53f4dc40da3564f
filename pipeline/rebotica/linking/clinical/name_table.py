"""Names and concepts as arrays of their senses, so that many mentions are compared with them at once."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, count
from typing import NamedTuple

import numpy as np

from rebotica.linking.clinical.stored import Name, NameColumns

KINDS = ("modifier", "result", "body", "disorder", "symptom", "procedure", "")
_CORE_SENSES = 6


class SenseFacts(NamedTuple):
    weight: float  # how much the sense says about which concept is meant
    kind: int  # its place in KINDS
    lead: float  # how often a name that has it begins with it


class Members(NamedTuple):
    """Several lists laid end to end: the list that each member is of, its place in the table, and each list's start."""

    owners: np.ndarray
    places: np.ndarray
    firsts: np.ndarray

    def sum(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.owners, values, len(self.firsts))

    def max(self, values: np.ndarray) -> np.ndarray:
        return np.maximum.reduceat(values, self.firsts)


class SenseLists(NamedTuple):
    """List i is `senses[starts[i]:starts[i + 1]]`."""

    starts: np.ndarray
    senses: np.ndarray


def members(starts: np.ndarray, lists: np.ndarray) -> Members:
    own_starts = starts[lists]
    lengths = starts[1:][lists] - own_starts
    firsts = lengths.cumsum() - lengths
    owners = np.arange(len(lists)).repeat(lengths)
    return Members(owners, np.arange(len(owners)) + (own_starts - firsts)[owners], firsts)


def runs(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each run of equal values starts, and how long it is."""
    is_edge = np.ones(len(values) + 1, bool)
    is_edge[1:-1] = values[1:] != values[:-1]
    [edges] = is_edge.nonzero()
    return edges[:-1], edges[1:] - edges[:-1]


def starts_of(owners: np.ndarray, lists: int) -> np.ndarray:
    """Of lists whose members stand in the order of their `owners`."""
    return np.concatenate([[0], np.bincount(owners, minlength=lists).cumsum()])


def numbered(values: Iterable[object]) -> dict:
    """A number for each value, in the order in which they first occur."""
    return dict(zip(dict.fromkeys(values), count()))


def integers(values: Iterable[int]) -> np.ndarray:
    return np.fromiter(values, np.intp)


def columns_of(names: Sequence[Name]) -> NameColumns:
    codes, _, keys, own, other, sources = zip(*names, strict=True) if names else [()] * 6
    words = list(map(str.split, keys))
    concepts, senses, lists = numbered(codes), numbered(chain.from_iterable(words)), numbered(sources)
    return NameColumns(
        concept=integers(map(concepts.__getitem__, codes)),
        own=integers(own),
        other=integers(other),
        source=integers(map(lists.__getitem__, sources)),
        lengths=integers(map(len, words)),
        keys=integers(map(senses.__getitem__, chain.from_iterable(words))),
        senses=list(senses),
        sources=list(lists),
        is_composite=integers("+" in code for code in concepts),
    )


class NameTable:
    """A concept's profile is what its names have in common. Its core is the commonest of their senses.

    The last `visitors` names are from a user's terminology. They have a profile only where their concept has none.
    `weights`, `kinds` and `leads` are the `SenseFacts` of the columns' senses.
    """

    def __init__(
        self, columns: NameColumns, weights: np.ndarray, kinds: np.ndarray, leads: np.ndarray, visitors: int = 0
    ) -> None:
        self.weights, self.kinds, self.leads = weights, kinds, leads
        self.concept, self.own, self.other, self.lengths = columns.concept, columns.own, columns.other, columns.lengths
        self.is_listed = np.array(list(map(bool, columns.sources)), bool)[columns.source]
        self.is_composite = columns.is_composite > 0
        self.sense_numbers: Mapping[str, int] = dict(zip(columns.senses, count()))
        owners, senses = np.arange(len(self)).repeat(self.lengths), columns.keys
        self.of_names = SenseLists(starts_of(owners, len(self)), senses)
        self.name_weights = np.bincount(owners, weights[senses], len(self))
        self.holder_starts = starts_of(senses, len(weights))
        self.holders = np.sort(senses * len(self) + owners) % max(len(self), 1)
        self._find_profiles(len(self) - visitors, owners)

    def __len__(self) -> int:
        return len(self.lengths)

    def _find_profiles(self, resident_count: int, owners: np.ndarray) -> None:
        known = int(self.concept[:resident_count].max(initial=-1)) + 1
        is_stranger = self.concept >= known
        self.profile = np.where(is_stranger, known + is_stranger.cumsum() - 1, self.concept)
        counts = (np.arange(len(self)) < resident_count) | is_stranger
        size = known + int(is_stranger.sum())
        self.profile_names, self.profile_own, self.profile_other, sense_count = (
            np.bincount(self.profile, counts * values, size) for values in (1, self.own, self.other, self.lengths)
        )
        self.profile_length = sense_count / self.profile_names
        listed = np.flatnonzero(counts & self.is_listed)[::-1]
        self.first_listed = np.full(size, -1)
        self.first_listed[self.profile[listed]] = listed

        width = max(len(self.sense_numbers), 1)
        pairs = (self.profile[owners] * width + self.of_names.senses)[counts[owners]]
        pairs, firsts, frequencies = np.unique(pairs, return_index=True, return_counts=True)
        order = np.lexsort((firsts, -frequencies, pairs // width))
        profiles, senses = np.divmod(pairs[order], width)
        self.of_profiles = SenseLists(starts_of(profiles, size), senses)
        # For each sense of a profile: the share of the concept's names that have it, and whether it is of the core.
        self.shares = frequencies[order] / self.profile_names[profiles]
        self.is_core = np.arange(len(senses)) - self.of_profiles.starts[profiles] < _CORE_SENSES
