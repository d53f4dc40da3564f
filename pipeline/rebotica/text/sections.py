"""Headings, and how far each one holds."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import Literal, NamedTuple, Protocol

from rebotica.document import Clause, Section
from rebotica.text.lines import BULLET, LINE_BREAK, Line

# How far a kind of section holds:
#   heading    up to the next heading
#   narrative  as far, or up to the clause where the note's story goes on
#   list       for its own line and the lines listed under it, inside another section that then goes on
#   inline     as `list` where its text starts beside the heading, and otherwise as `heading`
Extent = Literal["heading", "narrative", "list", "inline"]

_ORNAMENT = re.compile(r"(?:[\s\-*•·–—▪►●#=_\[<>\ufeff]|\(?(?:\d{1,2}|[IVX]{1,4})[.)]-?(?=\s|[^\W\d]))*")
_TRAILING = " \t\r\n*=_#-–—.]>"
_END_OF_LABEL = re.compile(r":(?!\d\d)|\.-|(?<=[A-Z]{2})(?:\s+[-–]\s|\t)")
_BEFORE_LABEL = re.compile(r"[.;,|]\s+|[ \t]{2,}|\s[-/]\s+|\.(?=[A-Z][\w ]{3})")
_CAPITAL = re.compile(r"(?<=\s)[A-ZÁÉÍÓÚ]")
_LONGEST_HEADING = 70
_MOST_WORDS_OF_LABEL = 5


class HeadingMatch(NamedTuple):
    kind: str
    is_whole: bool  # the label says nothing else


class SectionWording(Protocol):
    def read_heading(self, label: str) -> HeadingMatch | None: ...

    def extent_of(self, kind: str) -> Extent: ...

    def resumes_narrative(self, clause: str) -> bool:
        """Whether a clause is no item of a list: `Acude por fiebre`."""

    def says_none(self, words: str) -> bool:
        """Whether the words after a heading leave its section empty: `sin interés`."""

    def is_subheading(self, label: str) -> bool:
        """Whether a label only groups the items of a list: `Desayuno`."""


class _Heading(NamedTuple):
    kind: str | None  # an unknown heading only ends the section before it
    start: int
    end: int
    clause: int
    is_alone: bool


class SectionFinder:
    """Finds the sections of one note."""

    def __init__(self, text: str, lines: Sequence[Line], clauses: Sequence[Clause], wording: SectionWording) -> None:
        self._text, self._lines, self._clauses, self._wording = text, lines, clauses, wording

    def sections(self) -> tuple[Section, ...]:
        """In the order of their headings."""
        headings = [heading for number in range(len(self._clauses)) for heading in self._headings(number)]
        sections = []
        next_start = next_long_start = len(self._text)
        for heading in reversed(headings):
            extent = self._wording.extent_of(heading.kind) if heading.kind else "heading"
            if extent == "list" or (extent == "inline" and not heading.is_alone):
                end = self._before_narrative(heading, min(self._end_of_list(heading, next_start), next_start))
            else:
                end = self._before_narrative(heading, next_long_start) if extent == "narrative" else next_long_start
                next_long_start = heading.start
            if heading.kind:
                sections.append(Section(heading.kind, heading.start, heading.end, end))
            next_start = heading.start
        return tuple(reversed(sections))

    def _headings(self, number: int) -> Iterator[_Heading]:
        clause = self._clauses[number]
        ornament = _ORNAMENT.match(self._text, *clause)
        first = ornament.end() if ornament else clause.start
        marks = _END_OF_LABEL.finditer(self._text, first, clause.end)
        labelled = [heading for mark in marks if (heading := self._labelled(number, first, mark))]
        if not (labelled and labelled[0].start == first) and (title := self._title(number, first)):
            yield title
            labelled = [heading for heading in labelled if heading.start >= title.end]
        yield from labelled

    def _labelled(self, number: int, first: int, mark: re.Match[str]) -> _Heading | None:
        """The heading that ends at a colon or the like."""
        text, clause = self._text, self._clauses[number]
        is_alone = clause.end - mark.end() < 6 and not text[mark.end() : clause.end].strip(_TRAILING)
        is_before_figure = text[mark.end() : mark.end() + 8].lstrip(" \r\n<>")[:1].isdigit()
        for start in _label_starts(text, first, mark.start()):
            label = text[start : mark.start()].rstrip(_TRAILING)
            found = self._wording.read_heading(label)
            if not found or (len(label) <= 3 and is_before_figure and not is_alone):  # AF: 4,2
                continue
            is_short = is_alone or len(label.split()) <= _MOST_WORDS_OF_LABEL
            if found.is_whole or (start == first and mark[0] == ":" and is_short and not self._is_brief(found)):
                return _Heading(found.kind, start, mark.end(), number, is_alone)
        label = text[first : mark.start()] if is_alone else ""
        if label.isupper() and not BULLET.match(text, clause.start) and not self._wording.is_subheading(label):
            return _Heading(None, first, mark.end(), number, is_alone)
        return None

    def _title(self, number: int, first: int) -> _Heading | None:
        """A heading without a colon: a whole clause, or the row above words in lower case."""
        text, clause = self._text, self._clauses[number]
        line = self._lines[self._line_number(first)]
        row_end = LINE_BREAK.search(text, first, min(clause.end, first + _LONGEST_HEADING))
        is_first_row = row_end is not None and not text[line.start : clause.start].strip()
        end = row_end.start() if row_end and is_first_row else clause.end
        label = text[first:end].rstrip(_TRAILING) if end - first <= _LONGEST_HEADING else ""
        found = self._wording.read_heading(label) if len(label) > 1 and ":" not in label else None
        if not found:
            return None
        is_line = end == line.end and not text[line.start : clause.start].strip()
        if text[end - 1] == ".":  # `Pendiente.` is a statement
            is_title = found.is_whole and (label.isupper() or (is_line and not self._is_brief(found)))
        else:
            is_title = found.is_whole or (end == line.end and label.isupper() and not self._is_brief(found))
        return _Heading(found.kind, first, end, number, end == line.end) if is_title else None

    def _is_brief(self, found: HeadingMatch) -> bool:
        return self._wording.extent_of(found.kind) == "list"

    def _line_number(self, offset: int) -> int:
        return max(bisect_right(self._lines, offset, key=attrgetter("start")) - 1, 0)

    def _end_of_list(self, heading: _Heading, limit: int) -> int:
        """The end of a heading's own line and of the lines that are listed under it."""
        own = self._line_number(heading.start)
        end, least_depth = self._lines[own].end, _depth(self._text, self._lines[own]) + 1
        awaits_first_item = heading.is_alone
        for number in range(own + 1, len(self._lines)):
            line = self._lines[number]
            if line.start >= limit:
                break
            if not self._text[line.start : line.end].strip(_TRAILING):  # an underline
                continue
            depth = _depth(self._text, line)
            if awaits_first_item:
                least_depth, awaits_first_item = min(depth, least_depth), False
            elif depth < least_depth:
                break
            end = line.end
        return end

    def _before_narrative(self, heading: _Heading, limit: int) -> int:
        """The section's end: its first clause always belongs to it, and so does every clause with a bullet."""
        has_item = False
        for number in range(heading.clause, len(self._clauses)):
            clause = self._clauses[number]
            words = self._text[max(clause.start, heading.end) : clause.end]
            if clause.start >= limit:
                break
            if not words.strip(_TRAILING):
                continue
            if not has_item and self._wording.says_none(words):
                return min(clause.end, limit)
            if has_item and not self._is_listed(clause) and self._wording.resumes_narrative(words):
                return self._clauses[number - 1].end
            has_item = True
        return limit

    def _is_listed(self, clause: Clause) -> bool:
        return bool(BULLET.match(self._text, self._lines[self._line_number(clause.start)].start))


def _label_starts(text: str, first: int, end: int) -> Iterator[int]:
    """Where a heading that ends at `end` may start: with the clause, after a sign, or at a capital letter."""
    earliest = max(first, end - _LONGEST_HEADING)
    if earliest == first:
        yield first
    yield from (gap.end() for gap in _BEFORE_LABEL.finditer(text, earliest, end) if end - gap.end() > 1)
    for capital in _CAPITAL.finditer(text, earliest + 1, end - 1):
        if not text[earliest : capital.start()].isupper():
            yield capital.start()


def _depth(text: str, line: Line) -> int:
    """Greater for a line that is indented, or has a bullet."""
    opening = text[line.start : min(line.end, line.start + 40)]
    return 2 * (len(opening) - len(opening.lstrip())) + bool(BULLET.match(opening))
