"""What the ranker knows of a mention and a concept: which senses they share, which they don't, and who says so.

A weight is "left" where the other side has no sense like it. Each feature is an array, with a value for each candidate.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Indel

from rebotica.linking.clinical.given import Found
from rebotica.linking.clinical.inventory import Inventory, as_stored
from rebotica.linking.clinical.name_table import KINDS, SenseLists
from rebotica.linking.clinical.queries import SAME, Overlap, Queries, SenseQuery
from rebotica.linking.clinical.search import NearestConcepts, best_concepts, defining_names, shortlist
from rebotica.linking.clinical.stored import LearntConcepts, Name, SenseTables

CONJUNCTIONS = frozenset(("y", "e", "ni", "o", "u"))
_LONGEST_ACRONYM = 4
_DENIAL = "without"

Features = dict[str, np.ndarray]


class Described(NamedTuple):
    """The candidates of several wordings. `queries` tells whose each is, and is in order."""

    queries: np.ndarray
    name: Callable[[int], Name]  # of the candidate at a place
    features: Features
    opposed: Sequence[frozenset[str]]  # by wording: the senses that exclude its own


def describe(each: Sequence[SenseQuery], inventory: Inventory, given: Sequence[Found] = ()) -> Described | None:
    """None where no wording has a candidate."""
    queries = Queries(each, inventory)
    found = shortlist(queries, inventory, given)
    candidates = best_concepts(found) if len(found.names) else None
    if not candidates or not len(candidates.pairs):
        return None
    comparison = _Comparison(candidates)
    names = comparison.names
    return Described(comparison.owners, lambda at: found.name(names.item(at)), comparison.features(), queries.opposed)


@cache
def feature_names() -> tuple[str, ...]:
    """Read from the features of a sample, so that no second list of them can fall out of step."""
    inventory = Inventory(as_stored(LearntConcepts(names=[Name("", "a", "a")])), SenseTables())
    sample = describe([SenseQuery("a", ("a",))], inventory)
    return tuple(sample.features if sample else ())


class _Comparison:
    def __init__(self, candidates: NearestConcepts) -> None:
        found = candidates.shortlist
        self._candidates, self._links, self._table = candidates, found.links, found.links.table
        self._queries = found.links.queries
        self.owners, self.names = found.queries[candidates.pairs], found.names[candidates.pairs]
        self._weight, self._length = self._queries.total_weights[self.owners], self._queries.lengths[self.owners]
        self._name = self._overlap(self._table.of_names, self.names)
        self._name_by_position = self._name.by_position

    def features(self) -> Features:
        of_name = self._of_name() | self._of_spelling() | self._of_unshared()
        return self._of_mention() | self._of_rivals() | of_name | self._of_concept() | self._of_listed_name()

    def _overlap(self, lists: SenseLists, chosen: np.ndarray) -> Overlap:
        return Overlap(self._links, lists, chosen, self.owners)

    def _of_mention(self) -> Features:
        each, owners = self._queries.each, self.owners
        has_conjunction = [not CONJUNCTIONS.isdisjoint(query.spelling.split()[:-1]) for query in each]
        is_acronym = [len(query.spelling) <= _LONGEST_ACRONYM and query.spelling in query.senses for query in each]
        return {
            "senses": np.log1p(self._length),
            "weight": self._weight,
            "unknown_weight": self._queries.unknown_weights[owners],
            "has_conjunction": np.array(has_conjunction)[owners],
            "is_acronym": np.array(is_acronym)[owners],
        }

    def _of_rivals(self) -> Features:
        """How a candidate stands among the others of its wording."""
        dice, votes, owners = self._candidates.dice, self._candidates.votes, self.owners
        first, stop = owners.searchsorted(owners), owners.searchsorted(owners, "right")
        runner_up = dice[np.minimum(first + 1, stop - 1)] * (stop - first > 1)
        all_votes = np.bincount(owners, votes)[owners]
        return {
            "best_dice": dice[first],
            "dice": dice,
            "lead": dice - np.where(first == np.arange(len(owners)), runner_up, dice[first]),
            "agreement": votes / np.where(all_votes > 0, all_votes, 1),
            "equal_own": np.log1p(votes),
        }

    def _of_name(self) -> Features:
        table, name, names = self._table, self._name, self.names
        mention_left = name.left_of_mention(self._name_by_position)
        shared = name.members.sum(name.weights * name.likenesses)
        common = (self._name_by_position == SAME).sum(axis=1)
        return {
            "mention_covered": 1 - mention_left.sum(axis=1) / self._weight,
            "name_covered": shared / table.name_weights[names],
            "mention_left": mention_left.sum(axis=1),
            "name_left": table.name_weights[names] - shared,
            "most_left": mention_left.max(axis=1),
            "name_most_left": name.members.max(name.weights * (1 - name.likenesses)),
            "mention_senses_left": self._length - common,
            "name_senses_left": table.lengths[names] - common,
            "head_matched": self._name_by_position[:, 0] == SAME,
            "name_head_matched": name.likenesses[name.members.firsts],
            "same_senses": (common == self._length) & (common == table.lengths[names]),
            "opposed": name.has(self._links.is_opposed),
            "name_own": np.log1p(table.own[names]),
            "name_other": np.log1p(table.other[names]),
            "name_listed": table.is_listed[names],
        }

    def _of_spelling(self) -> Features:
        of_mentions = np.array([query.spelling for query in self._queries.each], object)[self.owners].tolist()
        of_names = self._candidates.shortlist.spellings(self.names.tolist())
        likeness = process.cpdist(of_names, of_mentions, scorer=Indel.normalized_similarity, dtype=np.float64)
        return {"same_spelling": likeness == 1, "likeness": likeness}

    def _of_unshared(self) -> Features:
        """What kind of thing the mention or the name adds, and where: a tail of detail matters less than a head."""
        table, queries, name, count = self._table, self._queries, self._name, len(self.owners)
        weights = queries.weights[self.owners]
        mention_adds, name_adds = (self._name_by_position != SAME) & (weights > 0), name.likenesses == 0
        cells = np.arange(count)[:, None] * len(KINDS) + queries.kinds[self.owners]
        of_mention = np.bincount(cells.ravel(), (weights * mention_adds).ravel(), count * len(KINDS))
        cells = name.members.owners * len(KINDS) + table.kinds[name.senses]
        of_name = np.bincount(cells, name.weights * name_adds, count * len(KINDS))
        first_added = np.where(mention_adds.any(axis=1), mention_adds.argmax(axis=1), self._length)
        mention_denies = np.array([_DENIAL in query.senses for query in queries.each])[self.owners]
        name_denies = name.members.max(name.senses == table.sense_numbers.get(_DENIAL))
        return {
            **{f"mention_{kind}_left": of_mention[place :: len(KINDS)] for place, kind in enumerate(KINDS)},
            **{f"name_{kind}_left": of_name[place :: len(KINDS)] for place, kind in enumerate(KINDS)},
            "mention_lead_left": (queries.leads[self.owners] * mention_adds).max(axis=1),
            "name_lead_left": name.members.max(table.leads[name.senses] * name_adds),
            "matched_start": np.log1p(first_added),
            "matched_run": first_added >= table.lengths[self.names],
            "denial_differs": mention_denies != name_denies,
        }

    def _of_concept(self) -> Features:
        """The concept's names taken together."""
        table, candidates = self._table, self._candidates
        profiles = table.profile[self.names]
        concept = self._overlap(table.of_profiles, profiles)
        left = concept.left_of_mention(concept.by_position)
        weights = concept.weights * table.shares[concept.members.places]
        usual = weights * self._links.is_same[concept.rows]
        core_weights = weights * table.is_core[concept.members.places]
        core_left = core_weights * (1 - concept.likenesses)
        return {
            "concept_own": np.log1p(table.profile_own[profiles]),
            "concept_other": np.log1p(table.profile_other[profiles]),
            "concept_names": np.log1p(table.profile_names[profiles]),
            "concept_length": table.profile_length[profiles],
            "near_names": np.log1p(candidates.near_names),
            "second_dice": candidates.second_dice,
            "covered_by_concept": 1 - left.sum(axis=1) / self._weight,
            "most_left_by_concept": left.max(axis=1),
            "usual_in_concept": concept.members.sum(usual) / self._weight,
            "core_covered": 1 - concept.members.sum(core_left) / concept.members.sum(core_weights),
            "core_most_left": concept.members.max(core_left),
            "further_tag": candidates.shortlist.is_further[candidates.pairs],
            "composite": table.is_composite[table.concept[self.names]],
        }

    def _of_listed_name(self) -> Features:
        """All are 0 for a concept that only the corpus has."""
        defining = defining_names(self._table, self.names)
        is_listed, names = defining >= 0, np.maximum(defining, 0)
        listed = self._overlap(self._table.of_names, names)
        left = listed.weights * (1 - listed.likenesses)
        return {
            "listed": is_listed,
            "listed_covered": is_listed * (1 - listed.members.sum(left) / self._table.name_weights[names]),
            "listed_most_left": is_listed * listed.members.max(left),
            "covered_by_listed": is_listed
            * (1 - listed.left_of_mention(listed.by_position).sum(axis=1) / self._weight),
        }
