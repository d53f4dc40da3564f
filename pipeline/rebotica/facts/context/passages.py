"""The words that the network reads for a clause: its lead-in, the clause itself, and the opening of the next one."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

from rebotica.document import Clause, Document, Kind, Token
from rebotica.facts.places import clause_number, clause_of, has_heading, lead_in, section_at
from rebotica.text.lines import BULLET

_START, _END = attrgetter("start"), attrgetter("end")
_MOST_OF_LEAD_IN = 14
_MOST_OF_NEXT_CLAUSE, _WORDS_TO_NEXT_NAME = 5, 8
_FIGURE = re.compile(r"\d(?<!\d\d)\d*+(?:[-/.,'’]\d++)+")
_DIGITS = re.compile(r"\d+")
# It stands at both ends of a passage, so that the network knows where they are.
EDGE = Token(0, 0, "¶")


@dataclass(frozen=True)
class Passage:
    """`tokens[own.start:own.stop]` are those of the clause. `section` is the kind of section that it stands in."""

    tokens: Sequence[Token]
    own: range
    section: str | None

    def positions(self, start: int, end: int) -> range:
        """Of the clause's tokens that overlap a span of the text."""
        first = bisect_right(self.tokens, start, self.own.start, self.own.stop, key=_END)
        return range(first, bisect_left(self.tokens, end, first, self.own.stop, key=_START))

    def span(self, first: int, stop: int) -> tuple[int, int]:
        return self.tokens[first].start, self.tokens[stop - 1].end


class Asked(NamedTuple):
    """A mention, by its number in the document, and where it stands in its passage."""

    number: int
    positions: range


def passages_of(document: Document, kinds: Sequence[Kind]) -> Iterator[tuple[Passage, list[Asked]]]:
    """The passage of each clause that holds a mention. `kinds` are the mentions'. One without a token is left out."""
    mentions = document.mentions
    held: dict[Clause, list[int]] = {}
    for number, mention in enumerate(mentions if document.clauses else ()):
        held.setdefault(clause_of(document, mention), []).append(number)
    substances = sorted(mention.start for mention, kind in zip(mentions, kinds, strict=True) if kind == "substance")
    for clause, numbers in held.items():
        has_substance = any(kinds[number] == "substance" for number in numbers)
        passage = _passage(document, clause, _sequel(document, clause, substances) if has_substance else ())
        asked = [Asked(number, passage.positions(mentions[number].start, mentions[number].end)) for number in numbers]
        if with_tokens := [each for each in asked if each.positions]:
            yield passage, with_tokens


def _passage(document: Document, clause: Clause, sequel: Sequence[Token]) -> Passage:
    above = lead_in(document, clause_number(document.clauses, clause.start))
    before = _tokens_of(document, above)[-_MOST_OF_LEAD_IN:] if above else ()
    own = _tokens_of(document, clause)
    section = section_at(document.sections, clause.end - 1)
    first = 1 + len(before)
    return Passage((EDGE, *before, *own, *sequel, EDGE), range(first, first + len(own)), section and section.kind)


def _sequel(document: Document, clause: Clause, substance_starts: Sequence[int]) -> Sequence[Token]:
    """The opening of the next clause, if that may go on about the same drug: `Enalapril 20 mg. Suspendido en mayo`."""
    number = clause_number(document.clauses, clause.end - 1) + 1
    if number == len(document.clauses):
        return ()
    following = document.clauses[number]
    if BULLET.match(document.text, *following) or has_heading(document, following):
        return ()
    opening = _tokens_of(document, following)[:_WORDS_TO_NEXT_NAME]
    end = opening[-1].end if opening else following.start
    later = bisect_left(substance_starts, following.start)
    next_name = substance_starts[later] if later < len(substance_starts) else len(document.text)
    # `Se suspende hasta nueva orden:` speaks of the names that it announces.
    announces = next_name < following.end and document.text[following.start : next_name].rstrip().endswith(":")
    is_anothers = next_name < end or announces or document.text[following.end - 1] == ":"
    return () if is_anothers else opening[:_MOST_OF_NEXT_CLAUSE]


def _tokens_of(document: Document, clause: Clause) -> list[Token]:
    """A figure such as `2,5` or `1-0-1` is one token here, whose form is its shape."""
    tokens = document.tokens
    first = bisect_right(tokens, clause.start, key=_END)
    stop = bisect_left(tokens, clause.end, first, key=_START)
    joined: list[Token] = []
    for figure in _FIGURE.finditer(document.text, *clause):
        own_first = bisect_right(tokens, figure.start(), first, stop, key=_END)
        joined += [*tokens[first:own_first], Token(*figure.span(), _DIGITS.sub(_shape_of_number, figure[0]))]
        first = bisect_left(tokens, figure.end(), own_first, stop, key=_START)
    return [*joined, *tokens[first:stop]]


def _shape_of_number(digits: re.Match[str]) -> str:
    return "2000" if len(digits[0]) == 4 else "0"
