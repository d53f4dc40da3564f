"""Finds the most specific name that includes a mention: one whose senses the mention all has, or implies."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import compress
from operator import attrgetter
from sys import intern
from typing import NamedTuple

from rebotica.mapping.reading import (
    BODY,
    CONJUNCTION,
    CONTRARY,
    DENIAL,
    FILLER,
    MODIFIER,
    PREPOSITION,
    SensePhrase,
    SenseReader,
)
from rebotica.text.folding import RECENT_WORDS

# What a name gains by explaining a sense of the mention. A site decides a code more often than a histology does.
_WORTH = {BODY: 1.5, FILLER: 0.3, MODIFIER: 0.7}
_IMPLIED_SHARE = 0.8
_COST_OF_POSITION = 0.01
_COST_OF_RANK = 0.15
_MOST_PHRASES = 4
_CHRONIC = "chronic"
_CACHED_NAMES = 1024


class CodedName(NamedTuple):
    """`rank` is 0 for the surest source."""

    code: str
    senses: frozenset[str]
    rank: int = 0

    @property
    def key(self) -> str:
        return " ".join(sorted(self.senses))


@lru_cache(_CACHED_NAMES)
def _name_of(line: str) -> CodedName:
    *senses, rank, code = line.split()
    return CodedName(code, frozenset(senses), int(rank))


class Inclusion(NamedTuple):
    """A name that includes the first `length` phrases. `unexplained` are those of their senses that it lacks."""

    name: CodedName
    length: int
    unexplained: tuple[str, ...]
    worth: float


class IncludingNames:
    """Each name is filed under its rarest sense, as a line of its senses, its rank and its code.

    A line starts with the name's next rarest sense, and is read no further unless the mention has that one too.
    """

    def __init__(self, lines_by_sense: Mapping[str, str], reader: SenseReader) -> None:
        self._lines, self._reader = lines_by_sense, reader
        self._filed_under = lru_cache(RECENT_WORDS)(self._filed_under_afresh)

    def inclusions(self, phrases: Sequence[SensePhrase]) -> list[Inclusion]:
        """The names that explain the first phrase's head, the one that explains most first."""
        phrases = phrases[:_MOST_PHRASES]
        found = [inclusion for name in self._within(phrases) if (inclusion := self._inclusion(name, phrases))]
        if len(found) < 2:
            return found
        # 'Enfermedad renal poliquística' would lose a diagnosis of 'enfermedad renal crónica por poliquistosis'.
        if any(inclusion.length == 1 and _CHRONIC in inclusion.name.senses for inclusion in found):
            found = [inclusion for inclusion in found if inclusion.length == 1 or _CHRONIC in inclusion.name.senses]
        return sorted(found, key=attrgetter("worth"), reverse=True)

    def _within(self, phrases: Sequence[SensePhrase]) -> list[CodedName]:
        senses: list[str] = []
        for phrase in phrases:
            senses += phrase.senses
        for implied in filter(None, map(self._reader.implied.get, tuple(senses))):
            senses += implied
        likely: list[str] = []
        present = set(senses)
        for lines, starts in filter(None, map(self._filed_under, dict.fromkeys(senses))):
            likely += compress(lines, map(present.__contains__, starts))
        return [name for name in map(_name_of, likely) if name.senses <= present]

    def _filed_under_afresh(self, sense: str) -> tuple[list[str], list[str]] | None:
        """The lines, and the sense that each starts with."""
        lines = self._lines.get(sense, "").splitlines()
        return (lines, [intern(line.partition(" ")[0]) for line in lines]) if lines else None

    def _inclusion(self, name: CodedName, phrases: Sequence[SensePhrase]) -> Inclusion | None:
        """A name may run on into further phrases, if it explains the head of each."""
        wanted = set(name.senses)
        unexplained: list[str] = []
        worth = -_COST_OF_RANK * name.rank
        for length, phrase in enumerate(phrases, 1):
            gain, lacking = self._explain(phrase, name, wanted)
            if lacking and not self._explains_head(phrase, lacking):
                return None
            if length > 1 and self._is_apart(phrase, lacking, unexplained):
                return None
            unexplained += lacking
            worth += gain
            if not wanted:
                return Inclusion(name, length, tuple(unexplained), worth)
        return None

    def _explain(self, phrase: SensePhrase, name: CodedName, wanted: set[str]) -> tuple[float, list[str]]:
        """The worth of the phrase's senses that the name has, and the others. Those used are taken from `wanted`."""
        implied, kinds = self._reader.implied, self._reader.kinds
        worth, lacking = 0.0, []
        for position, sense in enumerate(phrase.senses):
            if sense in name.senses:
                wanted.discard(sense)
                worth += _WORTH.get(kinds.get(sense, ""), 1.0) - _COST_OF_POSITION * position
            elif sense in implied and (used := name.senses.intersection(implied[sense])):
                # The nearer of two senses that it implies is listed first.
                distance = min(map(implied[sense].index, used))
                wanted -= used
                worth += _WORTH.get(kinds.get(sense, ""), 1.0) * _IMPLIED_SHARE ** (1 + distance)
            else:
                lacking.append(sense)
        return worth, lacking

    def _explains_head(self, phrase: SensePhrase, lacking: Sequence[str]) -> bool:
        if DENIAL in lacking or self._reader.has_kind(lacking, CONTRARY):
            return False
        if not phrase.heads:
            return len(lacking) < len(phrase.senses)
        return any(map(set(lacking).isdisjoint, phrase.heads))

    def _is_apart(self, phrase: SensePhrase, lacking: Sequence[str], lacking_before: Sequence[str]) -> bool:
        """'Insuficiencia mitral y tricuspídea' and 'metástasis de cáncer de colon' have two names each."""
        if phrase.joint == CONJUNCTION:
            return any(self._reader.kinds.get(sense) != MODIFIER for sense in lacking_before)
        return phrase.joint == PREPOSITION and self._reader.has_kind(lacking, BODY)
