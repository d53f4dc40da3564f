"""The codes that a spelling may have, with their confidences. New spellings are ranked together, and remembered."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import chain, islice
from typing import NamedTuple

from rebotica.document import NO_CONCEPT
from rebotica.formats.packed import PackedTable
from rebotica.linking.clinical.features import CONJUNCTIONS, describe
from rebotica.linking.clinical.given import GivenTerms
from rebotica.linking.clinical.inventory import Inventory
from rebotica.linking.clinical.queries import SenseQuery
from rebotica.linking.clinical.ranker import Ranker
from rebotica.linking.clinical.senses import Senses
from rebotica.linking.clinical.stored import Name

SURE = 0.5
_SURE_PART = 0.8
_LONGEST_PAIR = 10
_REMEMBERED = 1 << 14
_RANKED_AT_ONCE = 256


class RankedName(NamedTuple):
    name: Name
    confidence: float


Ranking = tuple[RankedName, ...]


class Answers:
    """Answers whose confidence is under `floor` are left out, which saves time. It must not be over `SURE`."""

    def __init__(
        self,
        senses: Senses,
        inventory: Inventory,
        ranker: Ranker,
        given: GivenTerms,
        senses_of_display: Callable[[str], Sequence[str]],
        floor: float,
    ) -> None:
        self._senses, self._inventory, self._ranker, self._given = senses, inventory, ranker, given
        self._senses_of_display, self._floor = senses_of_display, floor
        self._without_concept = frozenset(inventory.stored.without_concept)
        # They were ranked at this floor, among the model's own names.
        self._stored = inventory.stored.sure_answers if floor == SURE and not given.is_searched else PackedTable()
        self._remembered: dict[str, Ranking] = {}

    def of(self, spellings: Collection[str]) -> dict[str, Ranking]:
        """For each spelling, an answer for each code that it may have, the likeliest first."""
        found = {spelling: self._remembered.get(spelling) for spelling in spellings}
        asked = [spelling for spelling, ranking in found.items() if ranking is None]
        # Few pairs turn out to be needed, but a second round of ranking would cost more than all their sides.
        sides = _sides_of([spelling for spelling in asked if spelling not in self._without_concept])
        rankings = self.single([*asked, *chain.from_iterable(sides.values())])
        new = {spelling: rankings[spelling] for spelling in asked}
        unsure = [spelling for spelling, ranking in new.items() if not ranking or ranking[0].confidence < SURE]
        others = self._pairs({spelling: sides[spelling] for spelling in unsure if spelling in sides}, rankings)
        for spelling in self._without_concept.intersection(unsure):
            others[spelling] = RankedName(Name(NO_CONCEPT, spelling, ""), self._ranker.stored.no_concept_precision)
        new |= {spelling: _with(new[spelling], other) for spelling, other in others.items()}
        remembered = self._remembered
        if len(remembered) > _REMEMBERED:
            remembered = dict(islice(remembered.copy().items(), _REMEMBERED // 2, None))
        remembered.update(new)
        self._remembered = remembered
        return {spelling: new[spelling] if ranking is None else ranking for spelling, ranking in found.items()}

    def pairs(self, spellings: Iterable[str]) -> dict[str, RankedName]:
        """The composite a+b for 'tos y fiebre' or 'dolor facial y ocular', where each side is sure."""
        sides = _sides_of(spellings)
        return self._pairs(sides, self.single(list(chain.from_iterable(sides.values()))))

    def _pairs(self, sides: Mapping[str, Sequence[str]], rankings: Mapping[str, Ranking]) -> dict[str, RankedName]:
        pairs = {}
        for spelling, (left, *rights) in sides.items():
            first = self._surest([left], rankings)
            second = first and self._surest(rights, rankings)
            if first and second and first.code != second.code:
                name = Name(f"{first.code}+{second.code}", f"{first.text} + {second.text}", "", source=first.source)
                pairs[spelling] = RankedName(name, self._ranker.stored.composite_precision)
        return pairs

    def _surest(self, spellings: Iterable[str], rankings: Mapping[str, Ranking]) -> Name | None:
        for spelling in spellings:
            for name, confidence in rankings[spelling][:1]:
                # The name must have the side's last word, or 'dolor facial' would pass for 'dolor ocular'.
                has_last_word = set(self._senses.of_words(spelling.split()[-1:])) <= set(name.key.split())
                if confidence >= _SURE_PART and "+" not in name.code and has_last_word:
                    return name
        return None

    def single(self, spellings: Sequence[str]) -> dict[str, Ranking]:
        """Each spelling taken as one concept."""
        rankings = {spelling: self._stored_ranking(spelling) for spelling in dict.fromkeys(spellings)}
        unknown = [spelling for spelling, ranking in rankings.items() if not ranking]
        queries = [SenseQuery(spelling, self._senses.of_words(spelling.split())) for spelling in unknown]
        # Wordings of like length are ranked together, since a batch's arrays are as wide as its longest.
        queries = sorted((query for query in queries if query.senses), key=lambda query: len(query.senses))
        for start in range(0, len(queries), _RANKED_AT_ONCE):
            rankings |= self._ranked(queries[start : start + _RANKED_AT_ONCE])
        return rankings

    def to_store(self) -> PackedTable:
        """The sure answers for the names' own spellings, which nearly half of all mentions have."""
        places = {name: place for place, name in enumerate(self._inventory.names)}
        rankings = self.single(self._inventory.stored.spellings)
        sure = {spelling: ranking[0] for spelling, ranking in rankings.items() if len(ranking) == 1}
        return PackedTable.of({spelling: f"{places[name]} {chance}" for spelling, (name, chance) in sure.items()})

    def _stored_ranking(self, spelling: str) -> Ranking:
        if not (stored := self._stored.get(spelling)):
            return ()
        place, confidence = stored.split()
        return (RankedName(self._inventory.name(int(place)), float(confidence)),)

    def _ranked(self, queries: Sequence[SenseQuery]) -> dict[str, Ranking]:
        given = self._given.search_each(queries)
        candidates = describe(queries, self._inventory, given)
        if not candidates:
            return {}
        if any(found.equal for found in given):
            # The user's release has the name, so a concept that it has retired is no candidate.
            retired = [
                bool(given[query].equal) and self._given.is_inactive(candidates.name(place).code)
                for place, query in enumerate(candidates.queries.tolist())
            ]
            confidences = self._ranker(candidates, retired)
        else:
            confidences = self._ranker(candidates)
        answers: dict[str, list[RankedName]] = {}
        for place in (confidences >= self._floor).nonzero()[0].tolist():
            query, name = candidates.queries.item(place), candidates.name(place)
            opposed = candidates.opposed[query]
            # Annotators at times gave one side the other's code, and a user would see its display.
            if not opposed or opposed.isdisjoint(self._senses_of_display(name.code)):
                answers.setdefault(queries[query].spelling, []).append(RankedName(name, confidences.item(place)))
        return {spelling: best_of_each_code(found) for spelling, found in answers.items()}


def best_of_each_code(answers: Sequence[RankedName]) -> Ranking:
    if len(answers) == 1:
        return tuple(answers)
    best: dict[str, RankedName] = {}
    for answer in sorted(answers, key=lambda answer: -answer.confidence):
        best.setdefault(answer.name.code, answer)
    return tuple(best.values())


def _sides_of(spellings: Iterable[str]) -> dict[str, tuple[str, ...]]:
    return {spelling: sides for spelling in spellings if (sides := _sides(spelling))}


def _sides(spelling: str) -> tuple[str, ...]:
    """What stands before the one conjunction, and what stands after it: first with the left side's head, then alone."""
    words = spelling.split()
    if len(words) > _LONGEST_PAIR or CONJUNCTIONS.isdisjoint(words):
        return ()
    joints = [position for position, word in enumerate(words[:-1]) if position and word in CONJUNCTIONS]
    if len(joints) != 1:
        return ()
    left, right = words[: joints[0]], words[joints[0] + 1 :]
    return " ".join(left), " ".join(left[:-1] + right), " ".join(right)


def _with(ranking: Ranking, other: RankedName) -> Ranking:
    lessened = [RankedName(name, round(confidence * (1 - other.confidence), 3)) for name, confidence in ranking]
    return best_of_each_code([other, *lessened])
