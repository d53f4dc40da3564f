"""The codes that a spelling may have, with their confidences. New spellings are ranked together, and remembered."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from rebotica.document import NO_CONCEPT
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
        self._remembered: dict[str, Ranking] = {}

    def of(self, spellings: Collection[str]) -> dict[str, Ranking]:
        """For each spelling, an answer for each code that it may have, the likeliest first."""
        found = {spelling: self._remembered.get(spelling) for spelling in spellings}
        new = self.single([spelling for spelling, ranking in found.items() if ranking is None])
        unsure = [spelling for spelling, ranking in new.items() if not ranking or ranking[0].confidence < SURE]
        others = self.pairs([spelling for spelling in unsure if spelling not in self._without_concept])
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
        sides = {spelling: halves for spelling in spellings if (halves := _sides(spelling))}
        lefts = self.single([left for left, _ in sides.values()])
        firsts = {spelling: self._surest([left], lefts) for spelling, (left, _) in sides.items()}
        rights = self.single([right for spelling, first in firsts.items() if first for right in sides[spelling][1]])
        pairs = {}
        for spelling, first in firsts.items():
            second = first and self._surest(sides[spelling][1], rights)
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
        rankings: dict[str, Ranking] = dict.fromkeys(spellings, ())
        queries = [SenseQuery(spelling, self._senses.of_words(spelling.split())) for spelling in rankings]
        # Wordings of like length are ranked together, since a batch's arrays are as wide as its longest.
        queries = sorted((query for query in queries if query.senses), key=lambda query: len(query.senses))
        for start in range(0, len(queries), _RANKED_AT_ONCE):
            rankings |= self._ranked(queries[start : start + _RANKED_AT_ONCE])
        return rankings

    def _ranked(self, queries: Sequence[SenseQuery]) -> dict[str, Ranking]:
        given = self._given.search_each(queries)
        candidates = describe(queries, self._inventory, given)
        if not candidates:
            return {}
        if any(found.equal for found in given):
            # The user's release has the name, so a concept that it has retired is no candidate.
            pairs = zip(candidates.queries.tolist(), candidates.names, strict=True)
            retired = [bool(given[query].equal) and self._given.is_inactive(name.code) for query, name in pairs]
            confidences = self._ranker(candidates, retired)
        else:
            confidences = self._ranker(candidates)
        answers: dict[str, list[RankedName]] = {}
        for place in (confidences >= self._floor).nonzero()[0].tolist():
            query, name = candidates.queries[place], candidates.names[place]
            opposed = candidates.opposed[query]
            # Annotators at times gave one side the other's code, and a user would see its display.
            if not opposed or opposed.isdisjoint(self._senses_of_display(name.code)):
                answers.setdefault(queries[query].spelling, []).append(RankedName(name, float(confidences[place])))
        return {spelling: best_of_each_code(found) for spelling, found in answers.items()}


def best_of_each_code(answers: Sequence[RankedName]) -> Ranking:
    best: dict[str, RankedName] = {}
    for answer in sorted(answers, key=lambda answer: -answer.confidence):
        best.setdefault(answer.name.code, answer)
    return tuple(best.values())


def _sides(spelling: str) -> tuple[str, list[str]] | None:
    """What stands before the one conjunction, and what stands after it: first with the left side's head, then alone."""
    words = spelling.split()
    if len(words) > _LONGEST_PAIR or CONJUNCTIONS.isdisjoint(words):
        return None
    joints = [position for position, word in enumerate(words[:-1]) if position and word in CONJUNCTIONS]
    if len(joints) != 1:
        return None
    left, right = words[: joints[0]], words[joints[0] + 1 :]
    return " ".join(left), [" ".join(left[:-1] + right), " ".join(right)]


def _with(ranking: Ranking, other: RankedName) -> Ranking:
    lessened = [RankedName(name, round(confidence * (1 - other.confidence), 3)) for name, confidence in ranking]
    return best_of_each_code([other, *lessened])
