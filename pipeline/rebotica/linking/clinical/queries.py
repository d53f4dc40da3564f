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
        self.lengths = integers(len(query.senses) for query in queries)
        owners = np.arange(len(queries)).repeat(self.lengths)
        positions = np.arange(len(senses)) - (self.lengths.cumsum() - self.lengths)[owners]
        facts = np.fromiter(chain.from_iterable(map(inventory.facts, senses)), float).reshape(-1, 3)
        matrices = np.zeros((len(queries), self.lengths.max(), 3))
        matrices[owners, positions] = facts
        self.weights, kinds, self.leads = matrices.transpose(2, 0, 1)
        self.kinds = kinds.astype(np.intp)
        self.total_weights = np.bincount(owners, facts[:, 0])

        likes = list(map(inventory.like, senses))
        counts = integers(map(len, likes))
        is_unseen = ~np.fromiter(map(inventory.stored.rarity.__contains__, senses), bool) & (counts == 1)
        self.unknown_weights = np.bincount(owners, facts[:, 0] * is_unseen)
        # One entry for each sense that may stand for a sense of a wording.
        self.like_owners, self.like_positions = owners.repeat(counts), positions.repeat(counts)
        self.like_senses = list(chain.from_iterable(likes))
        self.likenesses = np.fromiter(chain.from_iterable(map(dict.values, likes)), float)
        self.is_same = np.array(self.like_senses, object) == np.array(senses, object).repeat(counts)
        self.opposed = [opposed_to(query.senses) for query in queries]


class Overlap:
    """Lists of senses, each against its own wording. The arrays from `senses` on have an entry for each member."""

    def __init__(self, links: "SenseLinks", lists: SenseLists, chosen: np.ndarray, queries: np.ndarray) -> None:
        self.members = members(lists.starts, chosen)
        self.senses = lists.senses[self.members.places]
        self.weights = links.table.weights[self.senses]
        self.rows = links.rows(queries[self.members.owners], self.senses)
        self.likenesses = links.best_likeness[self.rows]
        self._links, self._query_weights = links, links.queries.weights[queries]

    @property
    def by_position(self) -> np.ndarray:
        """For each list, and each sense of its wording: the likeness of the list's nearest sense, or SAME."""
        return self.members.max(self._links.by_position[self.rows])

    def left_of_mention(self, by_position: np.ndarray) -> np.ndarray:
        return self._query_weights * (1 - np.minimum(by_position, 1))

    def has(self, flags: np.ndarray) -> np.ndarray:
        """Whether each list has a sense whose row is flagged."""
        return self.members.max(flags[self.rows])


class SenseLinks:
    """A row for each wording and each sense that is like or opposed to one of its own. Row 0 is for all others."""

    def __init__(self, queries: Queries, table: NameTable) -> None:
        self.queries, self.table, self._width = queries, table, len(table.sense_numbers) + 1
        opposed = list(chain.from_iterable(queries.opposed))
        opposed_owners = np.arange(len(queries.each)).repeat(integers(map(len, queries.opposed)))
        # The senses that the table lacks all have the number after its last.
        self.like_numbers, opposed_numbers = (
            integers(map(table.sense_numbers.get, senses, repeat(self._width - 1)))
            for senses in (queries.like_senses, opposed)
        )
        keys = [
            [-1],
            queries.like_owners * self._width + self.like_numbers,
            opposed_owners * self._width + opposed_numbers,
        ]
        self._keys, rows = np.unique(np.concatenate(keys), return_inverse=True)
        self.like_rows, opposed_rows = np.split(rows[1:], [len(self.like_numbers)])
        self.by_position = np.zeros((len(self._keys), queries.weights.shape[1]))
        self.by_position[self.like_rows, queries.like_positions] = np.where(queries.is_same, SAME, queries.likenesses)
        nearest = self.by_position.max(axis=1)
        self.best_likeness, self.is_same = np.minimum(nearest, 1), nearest == SAME
        self.is_opposed, self.is_opposed_result = np.zeros((2, len(self._keys)), bool)
        self.is_opposed[opposed_rows] = True
        self.is_opposed_result[opposed_rows] = [sense in RESULTS for sense in opposed]

    def rows(self, queries: np.ndarray, senses: np.ndarray) -> np.ndarray:
        keys = queries * self._width + senses
        rows = self._keys.searchsorted(keys, "right") - 1
        return rows * (self._keys[rows] == keys)
