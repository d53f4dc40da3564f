"""A note's clauses, each with its drugs and the cues that stand in it."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, compress, count, takewhile
from operator import attrgetter
from typing import Literal, NamedTuple

from pydantic import BaseModel

from rebotica.document import Clause, Direction, Document, Mention, Token
from rebotica.text.folding import CACHED_WORDS, fold
from rebotica.text.phrase_index import PhraseIndex, spellings

# Where a cue acts: in the note's title or anywhere in the note; on the list that it opens or closes; on the drugs that
# it stands before or after; on all of its clause; or on the last drug or allergen that an earlier sentence named.
CuePlace = Literal["title", "note", "list", "list_end", "before", "after", "clause", "last_drug", "last_allergen"]
_ANYWHERE = frozenset(["note", "list", "list_end", "group", "clause", "last_drug", "last_allergen"])
_BESIDE_DRUGS = frozenset(["before", "after"])
_START = attrgetter("start")
_LONGEST_QUOTE = 300
# How many words may stand between a cue and its drug, and between `no` or `que` and its verb: `que se lo retiro`.
REACH_BEFORE, SHORT_REACH = 6, 3


class OrderCue(BaseModel):
    kind: str
    place: CuePlace
    phrases: list[str]


class ListWords(BaseModel):
    """`groups` gives the phrases for each group of drugs, whose ATC groups are joined by +."""

    word_sets: dict[str, list[str]]
    cues: list[OrderCue]
    groups: dict[str, list[str]]


class FoundCue(NamedTuple):
    """A cue at `words[first:stop]` of its clause."""

    kind: str
    first: int
    stop: int


class PlacedDrug(NamedTuple):
    """A medication or an allergen at `words[first:stop]` of its clause."""

    mention: Mention
    first: int
    stop: int

    @property
    def is_everyday(self) -> bool:
        """Whether it is no mention, but everyday words for a drug: `su inhalador`."""
        return not self.mention.label

    @property
    def is_known(self) -> bool:
        return self.is_everyday or bool(self.mention.ingredients or self.mention.atc)


@dataclass(frozen=True, slots=True)
class CuedClause:
    text: str  # the note's
    span: Clause
    tokens: Sequence[Token]
    words: Sequence[str]
    cues: Mapping[str, list[FoundCue]]  # by their place
    drugs: list[PlacedDrug]
    word_sets: Mapping[str, frozenset[str]]

    def is_in(self, word_set: str, place: int) -> bool:
        return 0 <= place < len(self.words) and self.words[place] in self.word_sets.get(word_set, ())

    def affirmed(self, place: str) -> list[FoundCue]:
        """The cues of a place that do not follow `no` or `si`."""
        return [cue for cue in self.cues[place] if not self.is_in("denial", cue.first - 1)]

    @property
    def opens_with_drug(self) -> bool:
        return bool(self.drugs) and not any(map(str.isalpha, self.words[: self.drugs[0].first]))

    def are_joined(self, left: PlacedDrug, right: PlacedDrug) -> bool:
        between = range(left.stop, right.first)
        return all(self.words[at] == "," or self.is_in("joiner", at) or self.is_in("article", at) for at in between)

    def is_denied(self, verb: int) -> bool:
        before = takewhile(lambda at: not self.is_in("pause", at), range(verb - 1, verb - 1 - SHORT_REACH, -1))
        return any(self.is_in("denial", at) for at in before)

    def is_hedged(self, place: int) -> bool:
        """Whether a word before that place makes it a mere plan or condition, as in `Si no mejora, la subo`."""
        return any(cue.kind == "hedge" and cue.first < place for cue in self.cues["clause"])

    def direction(self, kind: str, start: int | None = None, end: int | None = None) -> Direction:
        """It quotes this clause, and is about it unless other offsets are given."""
        own = self.span
        words = " ".join(self.text[own.start : min(own.end, own.start + _LONGEST_QUOTE)].split())
        return Direction(kind, own.start if start is None else start, own.end if end is None else end, words)


class CueFinder:
    """A clause is searched only for the places of which it has some cue's rarest word."""

    def __init__(self, words: ListWords) -> None:
        self._sets = {name: frozenset(members) for name, members in words.word_sets.items()}
        self._cues: dict[str, PhraseIndex[str]] = defaultdict(PhraseIndex)
        self._rare_words: dict[str, PhraseIndex[str]] = defaultdict(PhraseIndex)
        self._places_of = lru_cache(CACHED_WORDS)(self._places_with)
        for cue in words.cues:
            self._add(cue.place, cue.kind, cue.phrases)
        for atc, phrases in words.groups.items():
            self._add("group", atc, phrases)

    def clauses_of(self, document: Document) -> list[CuedClause]:
        drugs = sorted((each for each in document.mentions if each.role in ("medication", "allergen")), key=_START)
        clauses = []
        for span in document.clauses:
            tokens = document.tokens[_within(document.tokens, span)]
            words = [fold(token.form) for token in tokens]
            placed = [_placed(mention, tokens) for mention in drugs[_within(drugs, span)]]
            cues = self.find(words, _ANYWHERE)
            if cues["group"]:
                placed = _with_everyday_drugs(placed, cues["group"], tokens)
            if placed:
                cues |= self.find(words, _BESIDE_DRUGS)
            clauses.append(CuedClause(document.text, span, tokens, words, cues, placed, self._sets))
        return clauses

    def find(self, words: Sequence[str], places: frozenset[str]) -> dict[str, list[FoundCue]]:
        """Of each place's cues, the longest that do not overlap."""
        cues: dict[str, list[FoundCue]] = defaultdict(list)
        for place in places.intersection(chain.from_iterable(map(self._places_of, words))):
            index, found = self._cues[place], cues[place]
            for at in compress(count(), map(index.may_start, words)):
                if (not found or found[-1].stop <= at) and (match := index.longest(words, at)):
                    found.append(FoundCue(match[1], at, match[0]))
        return cues

    def _add(self, place: str, kind: str, phrases: Sequence[str]) -> None:
        for slots in (slots for phrase in phrases for slots in spellings(phrase, self._sets)):
            self._cues[place].add(slots, kind)
            # Short words are the common ones.
            self._rare_words[place].add((max(slots, key=lambda slot: min(map(len, slot))),), kind)

    def _places_with(self, word: str) -> tuple[str, ...]:
        return tuple(place for place, index in self._rare_words.items() if index.may_start(word))


def _within(ordered: Sequence[Token] | Sequence[Mention], span: Clause) -> slice:
    return slice(bisect_left(ordered, span.start, key=_START), bisect_left(ordered, span.end, key=_START))


def _placed(mention: Mention, tokens: Sequence[Token]) -> PlacedDrug:
    first = max(bisect_right(tokens, mention.start, key=_START) - 1, 0)
    return PlacedDrug(mention, first, bisect_left(tokens, mention.end, key=_START))


def _with_everyday_drugs(
    drugs: list[PlacedDrug], groups: Sequence[FoundCue], tokens: Sequence[Token]
) -> list[PlacedDrug]:
    taken = {at for drug in drugs for at in range(drug.first, drug.stop)}
    added = [
        PlacedDrug(Mention(tokens[first].start, tokens[stop - 1].end, "", "", role="medication"), first, stop)
        for _, first, stop in groups
        if taken.isdisjoint(range(first, stop))
    ]
    return sorted(drugs + added, key=attrgetter("first"))
