"""Names and concepts as arrays of their senses, so that many mentions are compared with them at once."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain, count
from typing import NamedTuple

import numpy as np

from rebotica.linking.clinical.stored import Name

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
    """List i is `senses[starts[i]:starts[i + 1]]`. For a concept, `shares` tells how many of its names have each."""

    starts: np.ndarray
    senses: np.ndarray
    shares: np.ndarray = np.zeros(0)


def members(starts: np.ndarray, lists: np.ndarray) -> Members:
    lengths = starts[lists + 1] - starts[lists]
    firsts = lengths.cumsum() - lengths
    owners = np.arange(len(lists)).repeat(lengths)
    return Members(owners, np.arange(len(owners)) + (starts[lists] - firsts).repeat(lengths), firsts)


def starts_of(owners: np.ndarray, lists: int) -> np.ndarray:
    """Of lists whose members stand in the order of their `owners`."""
    return np.concatenate([[0], np.bincount(owners, minlength=lists).cumsum()])


def numbered(values: Iterable[object]) -> dict:
    """A number for each value, in the order in which they first occur."""
    return dict(zip(dict.fromkeys(values), count()))


def integers(values: Iterable[int]) -> np.ndarray:
    return np.fromiter(values, np.intp)


class NameTable:
    """A concept's profile is what its `names` have in common.

    `visitors` are names from a user's terminology. They have a profile only where their concept has none.
    """

    def __init__(
        self, names: Sequence[Name], facts_of: Callable[[str], SenseFacts], visitors: Sequence[Name] = ()
    ) -> None:
        self.names = [*names, *visitors]
        codes, _, keys, own, other, sources = zip(*self.names, strict=True) if self.names else [()] * 6
        self.own, self.other, self.is_listed = integers(own), integers(other), np.array(sources, object) != ""
        self.concept_numbers: Mapping[str, int] = numbered(codes)
        self.concept = integers(map(self.concept_numbers.__getitem__, codes))
        self.is_composite = np.array(["+" in code for code in self.concept_numbers], bool)

        words = list(map(str.split, keys))
        self.sense_numbers: Mapping[str, int] = numbered(chain.from_iterable(words))
        senses = integers(map(self.sense_numbers.__getitem__, chain.from_iterable(words)))
        self.lengths = integers(map(len, words))
        owners = np.arange(len(self.names)).repeat(self.lengths)
        self.of_names = SenseLists(starts_of(owners, len(self.names)), senses)
        self.weights, kinds, self.leads = np.array(list(map(facts_of, self.sense_numbers))).reshape(-1, 3).T
        self.kinds = kinds.astype(np.intp)
        self.name_weights = np.bincount(owners, self.weights[senses], len(self.names))
        self.holder_starts = starts_of(senses, len(self.sense_numbers))
        self.holders = owners[senses.argsort(kind="stable")]
        self._find_profiles(len(names), owners)

    def _find_profiles(self, resident_count: int, owners: np.ndarray) -> None:
        known = int(self.concept[:resident_count].max(initial=-1)) + 1
        is_stranger = self.concept >= known
        self.profile = np.where(is_stranger, known + is_stranger.cumsum() - 1, self.concept)
        counts = (np.arange(len(self.names)) < resident_count) | is_stranger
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
        shares = frequencies[order] / self.profile_names[profiles]
        self.of_profiles = SenseLists(starts_of(profiles, size), senses, shares)
        is_core = np.arange(len(senses)) - self.of_profiles.starts[profiles] < _CORE_SENSES
        self.of_cores = SenseLists(starts_of(profiles[is_core], size), senses[is_core], shares[is_core])
