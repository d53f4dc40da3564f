"""Finds the most specific name that includes a mention: one whose senses the mention all has, or implies."""

from collections.abc import Iterator, Mapping, Sequence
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

# What a name gains by explaining a sense of the mention. A site decides a code more often than a histology does.
_WORTH = {BODY: 1.5, FILLER: 0.3, MODIFIER: 0.7}
_IMPLIED_SHARE = 0.8
_COST_OF_POSITION = 0.01
_COST_OF_RANK = 0.15
_MOST_PHRASES = 4
_CHRONIC = "chronic"


class CodedName(NamedTuple):
    """`rank` is 0 for the surest source."""

    code: str
    senses: frozenset[str]
    rank: int = 0

    @property
    def key(self) -> str:
        return " ".join(sorted(self.senses))

    def as_line(self) -> str:
        return f"{self.code} {self.rank} {self.key}"

    @classmethod
    def from_line(cls, line: str) -> "CodedName":
        code, rank, *senses = line.split()
        return cls(code, frozenset(senses), int(rank))


class Inclusion(NamedTuple):
    """A name that includes the first `length` phrases. `unexplained` are those of their senses that it lacks."""

    name: CodedName
    length: int
    unexplained: tuple[str, ...]
    worth: float


class IncludingNames:
    """Each name is filed under its rarest sense, as a line that is parsed when a mention first has that sense."""

    def __init__(self, lines_by_sense: Mapping[str, str], reader: SenseReader) -> None:
        self._lines, self._reader = lines_by_sense, reader
        self._parsed: dict[str, list[CodedName]] = {}

    def inclusions(self, phrases: Sequence[SensePhrase]) -> list[Inclusion]:
        """The names that explain the first phrase's head, the one that explains most first."""
        phrases = phrases[:_MOST_PHRASES]
        found = [inclusion for name in self._within(phrases) if (inclusion := self._inclusion(name, phrases))]
        # 'Enfermedad renal poliquística' would lose a diagnosis of 'enfermedad renal crónica por poliquistosis'.
        if any(inclusion.length == 1 and _CHRONIC in inclusion.name.senses for inclusion in found):
            found = [inclusion for inclusion in found if inclusion.length == 1 or _CHRONIC in inclusion.name.senses]
        return sorted(found, key=lambda inclusion: -inclusion.worth)

    def _within(self, phrases: Sequence[SensePhrase]) -> Iterator[CodedName]:
        implied = self._reader.implied
        stated = [sense for phrase in phrases for sense in phrase.senses]
        senses = dict.fromkeys(stated + [other for sense in stated for other in implied.get(sense, ())])
        present = set(senses)
        for sense in senses:
            if sense in self._lines:
                if sense not in self._parsed:
                    self._parsed[sense] = list(map(CodedName.from_line, self._lines[sense].split("\n")))
                yield from [name for name in self._parsed[sense] if name.senses <= present]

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
        return any(head.isdisjoint(lacking) for head in phrase.heads)

    def _is_apart(self, phrase: SensePhrase, lacking: Sequence[str], lacking_before: Sequence[str]) -> bool:
        """'Insuficiencia mitral y tricuspídea' and 'metástasis de cáncer de colon' have two names each."""
        if phrase.joint == CONJUNCTION:
            return any(self._reader.kinds.get(sense) != MODIFIER for sense in lacking_before)
        return phrase.joint == PREPOSITION and self._reader.has_kind(lacking, BODY)
