"""Where a mention stands: its section, its clause, and the lines around it that belong with the clause."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rebotica.document import SUBSTANCES, Clause, Document, Mention, Section
from rebotica.facts.pieces import Piece, Span
from rebotica.text.clauses import BULLET
from rebotica.text.folded import Folded

PROCEDURE = "PROCEDIMIENTO"
_CLINICAL_LABELS = frozenset(["ENFERMEDAD", "SINTOMA", PROCEDURE])
_EMPTY_LINE = re.compile(r"\n[ \t\r]*\n|\r\r")
_LONGEST_LIST = 30


@dataclass(frozen=True)
class Passage:
    """The pieces of a stretch of text, and the place among them of each span that was marked as a mention."""

    folded: Folded
    pieces: Sequence[Piece]
    places: Sequence[int]

    def span(self, start: int, end: int, offset: int) -> Span:
        return offset + self.folded.outward(start), offset + self.folded.outward(end)


def is_substance(mention: Mention) -> bool:
    return mention.layer in (SUBSTANCES, "") and mention.label not in _CLINICAL_LABELS


def section_at(sections: Sequence[Section], offset: int) -> Section | None:
    """The innermost. Only brief sections lie inside others, and few stand between two long ones."""
    stop = bisect_right(sections, offset, key=lambda section: section.start)
    return next((section for section in reversed(sections[max(stop - 8, 0) : stop]) if offset < section.end), None)


def clause_number(clauses: Sequence[Clause], offset: int) -> int:
    return max(bisect_right(clauses, offset, key=lambda clause: clause.start) - 1, 0)


def joined_clauses(clauses: Sequence[Clause], mentions: Sequence[Mention]) -> Iterator[tuple[int, int, list[int]]]:
    """The first and last clause of each run that mentions hold together, and the numbers of those mentions."""
    first = last = -1
    held: list[int] = []
    for number in sorted(range(len(mentions)), key=lambda number: mentions[number].start):
        own_first = clause_number(clauses, mentions[number].start)
        if held and own_first > last:
            yield first, last, held
            held = []
        first = first if held else own_first
        last = max(last, clause_number(clauses, mentions[number].end - 1))
        held.append(number)
    if held:
        yield first, last, held


def are_adjacent(document: Document, earlier: Clause, later: Clause) -> bool:
    """Whether neither an empty line nor a heading parts two clauses."""
    sections = document.sections
    next_heading = bisect_left(sections, earlier.end, key=lambda section: section.start)
    has_heading = next_heading < len(sections) and sections[next_heading].start < later.end
    return not has_heading and not _EMPTY_LINE.search(document.text, earlier.end, later.start)


def lead_in(document: Document, number: int) -> Clause | None:
    """The line that ends in a colon above the list in which a clause stands: `Se suspenden:`."""
    text, clauses = document.text, document.clauses
    own_bullet = BULLET.match(text, clauses[number].start)
    for earlier in range(number - 1, max(number - _LONGEST_LIST, -1), -1):
        clause, following = clauses[earlier], clauses[earlier + 1]
        if not are_adjacent(document, clause, following):
            return None
        if text[clause.end - 1] == ":":
            is_same_list = bool(BULLET.match(text, following.start)) == bool(own_bullet)
            return clause if is_same_list and not BULLET.match(text, clause.start) else None
        is_prose = not own_bullet and text[clause.end - 1] == "."
        if is_prose:
            return None
    return None
