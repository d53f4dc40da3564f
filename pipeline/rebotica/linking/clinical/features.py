"""What the ranker knows of a mention and a concept: which senses they share, which they don't, and who says so."""

from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from math import log1p
from typing import NamedTuple

from rapidfuzz.distance import Indel

from rebotica.linking.clinical.inventory import Inventory, Profile, profile_of
from rebotica.linking.clinical.senses import spelling_of
from rebotica.linking.clinical.stored import Name
from rebotica.text.folding import CACHED_WORDS

_KINDS = {"modifier": 0, "result": 1, "body": 2, "disorder": 3, "symptom": 4, "procedure": 5, "": 6}
FEATURES = (
    *("senses", "weight", "unknown_weight", "has_conjunction", "is_acronym", "best_dice"),
    *("dice", "lead", "mention_covered", "name_covered", "mention_left", "name_left", "most_left", "name_most_left"),
    *("mention_senses_left", "name_senses_left", "head_matched", "name_head_matched", "same_senses", "same_spelling"),
    *("likeness", "opposed", "name_own", "name_other", "name_listed"),
    *(f"{side}_{kind}_left" for side in ("mention", "name") for kind in _KINDS),
    *(
        "mention_lead_left",
        "name_lead_left",
        "matched_start",
        "matched_run",
        "denial_differs",
        "agreement",
        "equal_own",
    ),
    *(
        "concept_own",
        "concept_other",
        "concept_names",
        "concept_length",
        "near_names",
        "second_dice",
        "covered_by_concept",
    ),
    *("most_left_by_concept", "usual_in_concept", "core_covered", "core_most_left"),
    *("listed", "listed_covered", "listed_most_left", "covered_by_listed", "further_tag", "composite"),
)
CONJUNCTIONS = frozenset(("y", "e", "ni", "o", "u"))
_MOST_CONCEPTS = 6
_LONGEST_ACRONYM = 4
_EQUAL = 0.999
_OPPOSITES = (
    *("left right bilateral", "upper lower", "anterior posterior", "internal external", "high low", "acute chronic"),
    *("positive negative", "normal abnormal", "normal high", "normal low", "normal positive", "benign malignant"),
    *("primary secondary", "open closed", "total partial", "good poor", "stable unstable", "gain loss", "slow fast"),
    *("congenital acquired", "mild moderate severe", "micro macro", "1 2 3 4 5", "a b c", "artery vein"),
)
_OPPOSED: dict[str, set[str]] = {}
for _group in map(str.split, _OPPOSITES):
    for _sense in _group:
        _OPPOSED.setdefault(_sense, set()).update(set(_group) - {_sense})

# Whatever the corpus did with another mention, a result is not its opposite.
_RESULTS = frozenset(("positive", "negative", "high", "low", "normal", "abnormal", "benign", "malignant"))
_DENIAL = "without"

_spelling = lru_cache(CACHED_WORDS)(spelling_of)


def opposed_to(senses: Sequence[str]) -> set[str]:
    return {other for sense in senses for other in _OPPOSED.get(sense, ())}.difference(senses)


class Candidate(NamedTuple):
    name: Name
    features: tuple[float, ...]


class _Match(NamedTuple):
    """A name, with the weight of it that the mention has, and the weight that the mention lacks."""

    dice: float
    name: Name
    senses: list[str]
    shared: float
    weight: float


class Comparison:
    """One mention against the names that a search found for it."""

    def __init__(self, words: Sequence[str], senses: Sequence[str], inventory: Inventory) -> None:
        self._senses, self._inventory, self._weights = senses, inventory, inventory.weights
        self._spelling = " ".join(words)
        self._weight = sum(map(self._weights.__getitem__, senses))
        self._like = [(sense, self._weights[sense], inventory.like(sense)) for sense in senses]
        self._likeness: dict[str, float] = {}
        for _, _, like in self._like:
            self._likeness |= {other: value for other, value in like.items() if value > self._likeness.get(other, 0)}
        self._opposed = opposed_to(senses)
        unknown = sum(weight for sense, weight, like in self._like if sense not in self._weights and len(like) == 1)
        is_acronym = len(words) == 1 and len(words[0]) <= _LONGEST_ACRONYM and self._spelling in senses
        has_conjunction = not CONJUNCTIONS.isdisjoint(words[:-1])
        self._of_mention = (log1p(len(senses)), self._weight, unknown, has_conjunction, is_acronym)

    def candidates(self, names: Iterable[Name], further: Collection[str] = ()) -> list[Candidate]:
        """One for each of the nearest concepts. `further` are codes that a user's list has under a further tag."""
        by_code: dict[str, list[_Match]] = {}
        for match in sorted(map(self._match, names), key=self._precedence, reverse=True):
            by_code.setdefault(match.name.code, []).append(match)
        groups = [group for group in by_code.values() if not self._is_ruled_out(group[0])][:_MOST_CONCEPTS]
        if not groups:
            return []
        best = groups[0][0].dice
        runner_up = groups[1][0].dice if len(groups) > 1 else 0.0
        equals = [self._votes(group) for group in groups]
        described = []
        for group, votes in zip(groups, equals, strict=True):
            match = group[0]
            lead = match.dice - (runner_up if group is groups[0] else best)
            agreement = (votes / (sum(equals) or 1), log1p(votes))
            is_further = match.name.code in further or match.name.code in self._inventory.further_codes
            of_code = (*self._of_concept(group), is_further, "+" in match.name.code)
            row = (*self._of_mention, best, match.dice, lead, *self._of_name(match), *agreement, *of_code)
            described.append(Candidate(match.name, row))
        return described

    def _match(self, name: Name) -> _Match:
        senses = name.key.split()
        weights, likeness = self._weights, self._likeness
        shared = weight = 0.0
        for sense in senses:
            weight += weights[sense]
            if sense in likeness:
                shared += weights[sense] * likeness[sense]
        return _Match(2 * min(shared, self._weight) / (weight + self._weight), name, senses, shared, weight)

    def _precedence(self, match: _Match) -> tuple[float, bool, int]:
        if match.dice < _EQUAL:
            return match.dice, False, match.name.own
        return 1.0, _spelling(match.name.text) == self._spelling, match.name.own

    def _is_ruled_out(self, match: _Match) -> bool:
        """A list's name defines its concept, so the left kidney's is never the right one's."""
        if not match.dice or not self._opposed:
            return not match.dice
        profile = None if match.name.source else self._inventory.profile(match.name.code)
        defining = profile.listed if profile else match.senses
        return not self._opposed.isdisjoint([*defining, *_RESULTS.intersection(match.senses)])

    @staticmethod
    def _votes(group: Sequence[_Match]) -> float:
        return sum(match.name.own + match.name.other / 2 for match in group if match.dice >= _EQUAL)

    def _left_of_mention(self, present: Collection[str]) -> list[float]:
        """The weight of each of the mention's senses that is not among these."""
        left = []
        for sense, weight, like in self._like:
            if sense not in present:
                likeness = max([like[other] for other in like if other in present], default=0) if len(like) > 1 else 0
                left.append(weight * (1 - likeness))
        return left or [0.0]

    def _left_of_name(self, senses: Iterable[str]) -> list[float]:
        return [self._weights[sense] * (1 - self._likeness.get(sense, 0)) for sense in senses]

    def _of_name(self, match: _Match) -> tuple[float, ...]:
        name, senses = match.name, match.senses
        mention_left, name_left = self._left_of_mention(senses), self._left_of_name(senses)
        common = len(set(senses).intersection(self._senses))
        spelling = _spelling(name.text)
        return (
            1 - sum(mention_left) / self._weight,
            match.shared / match.weight,
            sum(mention_left),
            match.weight - match.shared,
            max(mention_left),
            max(name_left),
            len(self._senses) - common,
            len(senses) - common,
            self._senses[0] in senses,
            self._likeness.get(senses[0], 0),
            common == len(senses) == len(self._senses),
            spelling == self._spelling,
            Indel.normalized_similarity(spelling, self._spelling),
            not self._opposed.isdisjoint(senses),
            log1p(name.own),
            log1p(name.other),
            bool(name.source),
            *self._of_unshared(senses),
        )

    def _of_unshared(self, senses: Sequence[str]) -> tuple[float, ...]:
        """What kind of thing the mention or the name adds, and where: a tail of detail matters less than a head."""
        kinds, lead = self._inventory.kinds, self._inventory.stored.lead
        by_kind = [0.0] * (2 * len(_KINDS))
        start, mention_lead, name_lead = len(self._senses), 0.0, 0.0
        for position, (sense, weight, _) in enumerate(self._like):
            if sense not in senses:
                by_kind[_KINDS[kinds.get(sense, "")]] += weight
                start, mention_lead = min(start, position), max(mention_lead, lead.get(sense, 0))
        for sense in senses:
            if sense not in self._likeness:
                by_kind[len(_KINDS) + _KINDS[kinds.get(sense, "")]] += self._weights[sense]
                name_lead = max(name_lead, lead.get(sense, 0))
        return (
            *by_kind,
            mention_lead,
            name_lead,
            log1p(start),
            start >= len(senses),
            (_DENIAL in senses) != (_DENIAL in self._senses),
        )

    def _of_concept(self, group: Sequence[_Match]) -> tuple[float, ...]:
        profile = self._inventory.profile(group[0].name.code) or profile_of([group[0].name])
        shares = profile.shares
        left = self._left_of_mention(shares)
        usual = sum([weight * shares.get(sense, 0) for sense, weight, _ in self._like])
        core = [(sense, self._weights[sense] * share) for sense, share in profile.core]
        core_left = [weight * (1 - self._likeness.get(sense, 0)) for sense, weight in core]
        return (
            log1p(profile.own),
            log1p(profile.other),
            log1p(profile.names),
            profile.length,
            log1p(len(group)),
            group[1].dice if len(group) > 1 else 0.0,
            1 - sum(left) / self._weight,
            max(left),
            usual / self._weight,
            1 - sum(core_left) / sum([weight for _, weight in core]),
            max(core_left),
            *self._of_listed(profile, group[0]),
        )

    def _of_listed(self, profile: Profile, match: _Match) -> tuple[float, ...]:
        senses = match.senses if match.name.source else profile.listed
        if not senses:
            return 0.0, 0.0, 0.0, 0.0
        left = self._left_of_name(senses)
        covered = 1 - sum(left) / sum(map(self._weights.__getitem__, senses))
        return 1.0, covered, max(left), 1 - sum(self._left_of_mention(senses)) / self._weight
