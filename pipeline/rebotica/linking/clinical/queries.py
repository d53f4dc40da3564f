"""Several wordings as arrays of their senses, and what each sense of a table is to each wording."""

from collections.abc import Sequence
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np

from rebotica.linking.clinical.inventory import Inventory
from rebotica.linking.clinical.name_table import NameTable, SenseLists, integers, members
from rebotica.linking.clinical.opposites import RESULTS, opposed_to

# Stands in `Overlap.by_position` for the very same sense, where a likeness is at most 1.
SAME = 2.0


class SenseQuery(NamedTuple):
    spelling: str
    senses: tuple[str, ...]


class Queries:
    """The matrices have a row for each wording and a column for each of its senses, with zeros after the last."""

    def __init__(self, queries: Sequence[SenseQuery], inventory: Inventory) -> None:
        self.each = queries
        senses = [sense for query in queries for sense in query.senses]
        self.lengths = integers([len(query.senses) for query in queries])
        owners = np.arange(len(queries)).repeat(self.lengths)
        positions = np.arange(len(senses)) - (self.lengths.cumsum() - self.lengths)[owners]
        *columns, likes = zip(*map(inventory.sense, senses), strict=True)
        weights, _, _, is_unseen = facts = np.array(columns, float)
        matrices = np.zeros((3, len(queries), self.lengths.max()))
        matrices[:, owners, positions] = facts[:3]
        self.weights, self.kinds, self.leads = matrices[0], matrices[1].astype(np.intp), matrices[2]
        self.total_weights = np.bincount(owners, weights)
        self.unknown_weights = np.bincount(owners, weights * is_unseen)

        # One entry for each sense that may stand for a sense of a wording. The sense itself is the last of those.
        counts = integers(map(len, likes))
        self.like_owners, self.like_positions = owners.repeat(counts), positions.repeat(counts)
        self.like_senses = list(chain.from_iterable(likes))
        self.likenesses = np.fromiter(chain.from_iterable(map(dict.values, likes)), float)
        self.is_same = np.zeros(len(self.likenesses), bool)
        self.is_same[counts.cumsum() - 1] = True
        self.opposed = [opposed_to(query.senses) for query in queries]


class Overlap:
    """Lists of senses, each against its own wording. The arrays from `senses` on have an entry for each member."""

    def __init__(self, links: "SenseLinks", lists: SenseLists, chosen: np.ndarray, queries: np.ndarray) -> None:
        self.members = members(lists.starts, chosen)
        self.senses = lists.senses[self.members.places]
        self.weights = links.table.weights[self.senses]
        self.rows = links.rows(queries[self.members.owners], self.senses)
        self.likenesses = links.best_likeness[self.rows]
        self._links, self._queries = links, queries

    @property
    def by_position(self) -> np.ndarray:
        """For each list, and each sense of its wording: the likeness of the list's nearest sense, or SAME."""
        # Most members are nothing to the wording. Of those, only a list's first is kept, so that no list is empty.
        is_kept = self.rows > 0
        is_kept[self.members.firsts] = True
        [kept] = is_kept.nonzero()
        likenesses = self._links.by_position.take(self.rows[kept], axis=0)
        return np.maximum.reduceat(likenesses, kept.searchsorted(self.members.firsts))

    def left_of_mention(self, by_position: np.ndarray) -> np.ndarray:
        return self._links.queries.weights.take(self._queries, axis=0) * (1 - np.minimum(by_position, 1))

    def has(self, flags: np.ndarray) -> np.ndarray:
        """Whether each list has a sense whose row is flagged."""
        return self.members.max(flags[self.rows])


class SenseLinks:
    """A row for each wording and each sense that is like or opposed to one of its own. Row 0 is for all others."""

    def __init__(self, queries: Queries, table: NameTable) -> None:
        self.queries, self.table = queries, table
        opposed = list(chain.from_iterable(queries.opposed))
        opposed_owners = np.arange(len(queries.each)).repeat(integers(map(len, queries.opposed)))
        # The senses that the table lacks all have the number after its last.
        lacking, likes = len(table.sense_numbers), len(queries.like_senses)
        numbers = integers(map(table.sense_numbers.get, queries.like_senses + opposed, repeat(lacking)))
        owners, count = np.concatenate([queries.like_owners, opposed_owners]), len(numbers)
        # The grid of rows has a column for each sense that is in question, and column 0 for all others.
        self._columns = np.zeros(lacking + 1, np.intp)
        self._columns[numbers] = 1
        [used] = self._columns.nonzero()
        self._width = len(used) + 1
        self._columns[used] = np.arange(1, self._width)
        self._grid = np.zeros(len(queries.each) * self._width, np.min_scalar_type(count))
        self._grid[owners * self._width + self._columns[numbers]] = np.arange(1, count + 1)
        rows = self.rows(owners, numbers)
        self.like_numbers, self.like_rows, opposed_rows = numbers[:likes], rows[:likes], rows[likes:]
        self.by_position = np.zeros((count + 1, queries.weights.shape[1]))
        self.by_position[self.like_rows, queries.like_positions] = np.where(queries.is_same, SAME, queries.likenesses)
        nearest = self.by_position.max(axis=1)
        self.best_likeness, self.is_same = np.minimum(nearest, 1), nearest == SAME
        self.is_opposed, self.is_opposed_result = np.zeros((2, count + 1), bool)
        self.is_opposed[opposed_rows] = True
        self.is_opposed_result[opposed_rows] = [sense in RESULTS for sense in opposed]

    def rows(self, queries: np.ndarray, senses: np.ndarray) -> np.ndarray:
        return self._grid[queries * self._width + self._columns[senses]].astype(np.intp)
