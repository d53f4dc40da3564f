"""The words that the network reads for a clause: its lead-in, the clause itself, and the opening of the next one."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

from rebotica.document import Clause, Document, Mention, Token
from rebotica.facts.places import clause_number, clause_of, has_heading, lead_in, section_at
from rebotica.text.lines import BULLET

_START, _END = attrgetter("start"), attrgetter("end")
_MOST_OF_LEAD_IN = 14
_MOST_OF_NEXT_CLAUSE = 5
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


def passages_of(document: Document, numbers: Sequence[int]) -> Iterator[tuple[Passage, list[Asked]]]:
    """The passage of each clause that holds any of these mentions. A mention without a token is left out."""
    held: dict[Clause, list[int]] = {}
    for number in numbers if document.clauses else ():
        held.setdefault(clause_of(document, document.mentions[number]), []).append(number)
    for clause, own_numbers in held.items():
        passage = _passage(document, clause)
        asked = (Asked(number, _positions(passage, document.mentions[number])) for number in own_numbers)
        if with_tokens := [each for each in asked if each.positions]:
            yield passage, with_tokens


def _positions(passage: Passage, mention: Mention) -> range:
    return passage.positions(mention.start, mention.end)


def _passage(document: Document, clause: Clause) -> Passage:
    above = lead_in(document, clause_number(document.clauses, clause.start))
    before = _tokens_of(document, above)[-_MOST_OF_LEAD_IN:] if above else ()
    own = _tokens_of(document, clause)
    following = _next_clause(document, clause)
    after = _tokens_of(document, following)[:_MOST_OF_NEXT_CLAUSE] if following else ()
    section = section_at(document.sections, clause.end - 1)
    first = 1 + len(before)
    return Passage((EDGE, *before, *own, *after, EDGE), range(first, first + len(own)), section and section.kind)


def _next_clause(document: Document, clause: Clause) -> Clause | None:
    """The one that may go on about the same thing: `Enalapril 20 mg. Suspendido en mayo`."""
    number = clause_number(document.clauses, clause.end - 1) + 1
    if number == len(document.clauses):
        return None
    following = document.clauses[number]
    return None if BULLET.match(document.text, *following) or has_heading(document, following) else following


def _tokens_of(document: Document, clause: Clause) -> Sequence[Token]:
    first = bisect_right(document.tokens, clause.start, key=_END)
    return document.tokens[first : bisect_left(document.tokens, clause.end, first, key=_START)]
