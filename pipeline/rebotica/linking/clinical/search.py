"""From wordings to the candidates that the ranker chooses among: the nearest names, and of those the best concepts."""

from collections.abc import Callable, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from rebotica.linking.clinical.given import Found
from rebotica.linking.clinical.inventory import Inventory
from rebotica.linking.clinical.name_table import NameTable, columns_of, integers, members, numbered, runs
from rebotica.linking.clinical.queries import Overlap, Queries, SenseLinks
from rebotica.linking.clinical.senses import spelling_of
from rebotica.linking.clinical.stored import Name

_NEAREST_NAMES = 20
MOST_CONCEPTS = 6
_EQUAL = 0.999
# A name that shares less than this part of the weight that the best one shares is not looked at.
_LEAST_SHARE = 0.35
# Nor is one whose coefficient is under this part of the best. That loses the answer for one mention in a hundred.
_LEAST_DICE = 0.6
# The weights that this many wordings share with every name are summed at once. More would not fit the CPU's cache.
_SUMMED_AT_ONCE = 16


class Shortlist(NamedTuple):
    """Pairs of a wording and a name of `links.table`, in the order of the wordings."""

    links: SenseLinks
    queries: np.ndarray
    names: np.ndarray
    is_further: np.ndarray  # listed under one of the layer's further tags
    name: Callable[[int], Name]
    spellings: Callable[[Sequence[int]], list[str]]


class NearestConcepts(NamedTuple):
    """A wording's concepts stand together, the nearest first. Each has its nearest name, and facts of its others."""

    shortlist: Shortlist
    pairs: np.ndarray  # places in the shortlist
    dice: np.ndarray
    second_dice: np.ndarray
    near_names: np.ndarray
    votes: np.ndarray  # the documents that gave the concept to a wording with just these senses


def shortlist(queries: Queries, inventory: Inventory, given: Sequence[Found] = ()) -> Shortlist:
    """`given` is what the user's terminologies have for each wording, if there are any."""
    links = SenseLinks(queries, inventory.table)
    owners, names = _nearest(links)
    if not any(found.equal or found.near for found in given):
        is_further = inventory.is_further[inventory.table.concept[names]]
        return Shortlist(links, owners, names, is_further, inventory.name, inventory.spellings)
    nearest: list[list[Name]] = [[] for _ in given]
    for owner, name in zip(owners.tolist(), names.tolist(), strict=True):
        nearest[owner].append(inventory.names[name])
    return _with_given(queries, inventory, nearest, given)


def best_concepts(found: Shortlist) -> NearestConcepts:
    links, table = found.links, found.links.table
    overlap = Overlap(links, table.of_names, found.names, found.queries)
    totals = links.queries.total_weights[found.queries]
    shared = overlap.members.sum(overlap.weights * overlap.likenesses)
    dice = 2 * np.minimum(shared, totals) / (table.name_weights[found.names] + totals)
    is_equal = dice >= _EQUAL
    own = table.own[found.names]
    order = np.lexsort((-own, ~_has_same_spelling(found, is_equal), -np.where(is_equal, 1, dice), found.queries))

    concepts = (found.queries * len(table) + table.concept[found.names])[order]
    grouped = concepts.argsort(kind="stable")
    firsts, sizes = runs(concepts[grouped])
    pairs = order[grouped]
    votes = np.add.reduceat((is_equal * (own + table.other[found.names] / 2))[pairs], firsts)
    second_dice = dice[pairs[firsts + (sizes > 1)]] * (sizes > 1)

    groups = grouped[firsts].argsort()
    best = pairs[firsts]
    groups = groups[((dice[best] > 0) & ~_is_opposite(found, best, overlap))[groups]]
    groups = groups[ranks(found.queries[best[groups]]) < MOST_CONCEPTS]
    return NearestConcepts(found, best[groups], dice[best[groups]], second_dice[groups], sizes[groups], votes[groups])


def defining_names(table: NameTable, names: np.ndarray) -> np.ndarray:
    """A list's name defines its concept, as a mention from the corpus does not. It is -1 where no list has one."""
    return np.where(table.is_listed[names], names, table.first_listed[table.profile[names]])


def _is_opposite(found: Shortlist, pairs: np.ndarray, overlap: Overlap) -> np.ndarray:
    links = found.links
    defining = defining_names(links.table, found.names[pairs])
    listed = Overlap(links, links.table.of_names, np.maximum(defining, 0), found.queries[pairs])
    return (listed.has(links.is_opposed) & (defining >= 0)) | overlap.has(links.is_opposed_result)[pairs]


def _has_same_spelling(found: Shortlist, is_equal: np.ndarray) -> np.ndarray:
    each, same = found.links.queries.each, np.zeros(len(is_equal), bool)
    pairs = zip(found.queries[is_equal].tolist(), found.spellings(found.names[is_equal].tolist()), strict=True)
    same[is_equal] = [each[query].spelling == spelling for query, spelling in pairs]
    return same


def _nearest(links: SenseLinks) -> tuple[np.ndarray, np.ndarray]:
    """For each wording, the names that share most weight with it by Dice's coefficient, the nearest first."""
    queries, table = links.queries, links.table
    # A sense that the wording has is not counted again as standing for another of its senses.
    counts = (links.like_numbers < len(table.sense_numbers)) & (queries.is_same | ~links.is_same[links.like_rows])
    owners, senses = queries.like_owners[counts], links.like_numbers[counts]
    weights = np.minimum(queries.weights[owners, queries.like_positions[counts]], table.weights[senses])
    gains = (queries.likenesses[counts] * weights).astype(np.float32)
    cuts = owners.searchsorted(np.arange(0, len(queries.each) + _SUMMED_AT_ONCE, _SUMMED_AT_ONCE)).tolist()
    sums = np.zeros(min(_SUMMED_AT_ONCE, len(queries.each)) * len(table), np.float32)
    chunks = [slice(start, stop) for start, stop in pairwise(cuts) if start < stop]
    found = [_sharing_much(table, sums, owners[chunk], senses[chunk], gains[chunk]) for chunk in chunks]
    if not found:
        return owners, owners
    owners, names, shared = map(np.concatenate, zip(*found, strict=True))
    dice = shared / (table.name_weights[names] + queries.total_weights[owners]).astype(np.float32)
    close = dice >= _LEAST_DICE * _greatest(dice, owners)
    owners, names, dice = owners[close], names[close], dice[close]
    order = np.lexsort((names, -dice, owners))
    order = order[ranks(owners[order]) < _NEAREST_NAMES]
    return owners[order], names[order]


def _sharing_much(
    table: NameTable, sums: np.ndarray, owners: np.ndarray, senses: np.ndarray, gains: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each wording with a name and the weight that they share. `sums` is scratch space, and is left at zero."""
    holders = members(table.holder_starts, senses)
    size = len(table)
    cells = table.holders[holders.places] + ((owners % _SUMMED_AT_ONCE) * size)[holders.owners]
    np.add.at(sums, cells, gains[holders.owners])
    shared = sums[cells]
    sums[cells] = 0
    most = _greatest(holders.max(shared), owners)
    kept = np.flatnonzero(shared >= (_LEAST_SHARE * most)[holders.owners])
    # A name is reached once by each sense that it shares. The last of those marks its cell, and is kept.
    marks = np.arange(1, len(kept) + 1, dtype=np.float32)
    sums[cells[kept]] = marks
    kept = kept[sums[cells[kept]] == marks]
    sums[cells[kept]] = 0
    return owners[holders.owners[kept]], cells[kept] % size, shared[kept]


def _greatest(values: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """For each value, the greatest of its owner's. The owners are in order."""
    firsts, sizes = runs(owners)
    return np.maximum.reduceat(values, firsts).repeat(sizes)


def ranks(owners: np.ndarray) -> np.ndarray:
    """The place of each among those of its owner. The owners are in order."""
    return np.arange(len(owners)) - owners.searchsorted(owners)


def _with_given(
    queries: Queries, inventory: Inventory, nearest: Sequence[Sequence[Name]], given: Sequence[Found]
) -> Shortlist:
    """A small table of the user's names and of the model's concepts that are in question."""
    lists = [
        [*found.equal, *(_beside_equal(names, found.equal, query.spelling) if found.equal else names), *found.near]
        for query, names, found in zip(queries.each, nearest, given, strict=True)
    ]
    pairs = [(owner, name) for owner, names in enumerate(lists) for name in names if name.key]
    codes = dict.fromkeys(name.code for _, name in pairs)
    residents = dict.fromkeys(chain.from_iterable(inventory.by_code.get(code, ()) for code in codes))
    visitors = dict.fromkeys(name for _, name in pairs if name not in residents)
    names = [*residents, *visitors]
    columns, places = columns_of(names), numbered(names)
    weights, kinds, leads = np.array(list(map(inventory.facts, columns.senses))).reshape(-1, 3).T
    table = NameTable(columns, weights, kinds.astype(np.intp), leads, len(visitors))
    return Shortlist(
        SenseLinks(queries, table),
        integers(owner for owner, _ in pairs),
        integers(places[name] for _, name in pairs),
        np.array([name.code in given[owner].further or name.code in inventory.further_codes for owner, name in pairs]),
        names.__getitem__,
        lambda chosen: [spelling_of(names[place].text) for place in chosen],
    )


def _beside_equal(names: Sequence[Name], equal: Sequence[Name], spelling: str) -> list[Name]:
    """Where the user's terminology has the name, only the annotators' code for this very spelling rivals it."""
    codes = {name.code for name in equal}
    rivals = {name.code for name in names if name.own and spelling_of(name.text) == spelling}
    return [name for name in names if name.code in codes | rivals]
