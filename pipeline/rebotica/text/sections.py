"""Headings, and how far each one holds."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from rebotica.document import Section
from rebotica.text.clauses import BULLET, Line

# Gives the kind of section that some words announce, and whether they say nothing else.
HeadingReader = Callable[[str], tuple[str, bool] | None]

_ORNAMENT = re.compile(r"(?:[\s\-*•·–—▪►●#=_\[<>\ufeff]|\(?(?:\d{1,2}|[IVX]{1,4})[.)]-?(?=\s|[^\W\d]))*")
_TRAILING = " \t*=_#-–—.]>"
_END_OF_LABEL = re.compile(r":(?!\d\d)|\.-|(?<=[A-Z]{2})(?: [-–] |\. |\t)")
_BEFORE_LABEL = re.compile(r"[.;,|]\s+|\s{2,}|\s[-/]\s|\.(?=[A-Z][\w ]{3})")
_CAPITALS = re.compile(r"(?<= )[A-ZÁÉÍÓÚ]{2,}(?: [A-ZÁÉÍÓÚ]{2,}){0,3}\Z")
_LONGEST_HEADING = 70


class _Heading(NamedTuple):
    kind: str | None  # an unknown heading only ends the section before it
    start: int
    end: int
    line: int
    is_alone: bool


def find_sections(
    text: str,
    lines: Sequence[Line],
    read_heading: HeadingReader,
    brief_kinds: Collection[str],
    inline_kinds: Collection[str],
) -> tuple[Section, ...]:
    """In the order of their headings.

    A section of the `brief_kinds` changes what its mentions mean, so it holds only for its own line or list. It may lie
    inside another section, which goes on after it. So do the `inline_kinds`, where
    text follows on the heading's line.
    """
    headings = [
        heading for number in range(len(lines)) for heading in _headings(text, lines, number, read_heading, brief_kinds)
    ]
    sections = []
    next_start = next_long_start = len(text)
    for heading in reversed(headings):
        if heading.kind in brief_kinds or (heading.kind in inline_kinds and not heading.is_alone):
            end = _end_of_list(text, lines, heading, next_start)
        else:
            end, next_long_start = next_long_start, heading.start
        if heading.kind:
            sections.append(Section(heading.kind, heading.start, heading.end, end))
        next_start = heading.start
    return tuple(reversed(sections))


def _headings(
    text: str, lines: Sequence[Line], number: int, read_heading: HeadingReader, brief_kinds: Collection[str]
) -> Iterator[_Heading]:
    line = lines[number]
    ornament = _ORNAMENT.match(text, line.start, line.end)
    first = ornament.end() if ornament else line.start
    is_listed = bool(BULLET.match(text, line.start, line.end))
    has_label = False
    for mark in _END_OF_LABEL.finditer(text, first, line.end):
        is_alone = line.end - mark.end() < 6 and not text[mark.end() : line.end].strip(_TRAILING)
        for start in _label_starts(text, first, mark.start()):
            label = text[start : mark.start()].rstrip(_TRAILING)
            kind, is_whole = read_heading(label) or (None, False)
            is_value = len(label) <= 3 and text[mark.end() : mark.end() + 4].lstrip(" <>")[:1].isdigit()  # AF: 4,2
            may_say_more = start == first and mark[0] == ":" and kind not in brief_kinds
            is_open = is_alone or line.after_gap or len(label.split()) <= 4
            if kind and not is_value and (is_whole or (may_say_more and is_open)):
                has_label = True
                yield _Heading(kind, start, mark.end(), number, is_alone)
                break
            if start == first and line.after_gap and not is_listed and is_alone and label.isupper():
                has_label = True
                yield _Heading(None, start, mark.end(), number, is_alone)
                break
    if not has_label and line.end - first <= _LONGEST_HEADING:
        label = text[first : line.end].rstrip(_TRAILING)
        kind, is_whole = read_heading(label) or (None, False)
        is_title = label.isupper() and ":" not in label and kind not in brief_kinds
        is_statement = text[line.end - 1] == "." and not label.isupper() and not line.after_gap
        if kind and (is_whole or is_title) and not is_statement and len(label) > 1:
            yield _Heading(kind, first, line.end, number, True)


def _label_starts(text: str, first: int, end: int) -> Iterator[int]:
    """Where a heading that ends at `end` may start: with the line, after a sentence, or with its capitals."""
    earliest = max(first, end - _LONGEST_HEADING)
    if earliest == first:
        yield first
    yield from (gap.end() for gap in _BEFORE_LABEL.finditer(text, earliest, end) if end - gap.end() > 1)
    capitals = _CAPITALS.search(text, earliest, end)
    if capitals and not text[earliest : capitals.start()].isupper():
        yield capitals.start()


def _end_of_list(text: str, lines: Sequence[Line], heading: _Heading, limit: int) -> int:
    """The end of a heading's own line and of the lines that are listed under it."""
    own = lines[heading.line]
    end, own_depth = own.end, _depth(text, own)
    first_depth = None
    for number in range(heading.line + 1, len(lines)):
        line = lines[number]
        if line.start >= limit:
            break
        if line.end - line.start < 200 and not text[line.start : line.end].strip(_TRAILING):  # an underline
            continue
        depth = _depth(text, line)
        opens_list = heading.is_alone and first_depth is None
        if opens_list:
            first_depth = depth
        elif line.after_gap or not (depth > own_depth or (first_depth is not None and depth >= first_depth)):
            break
        end = line.end
    return min(end, limit)


def _depth(text: str, line: Line) -> int:
    """Greater for a line that is indented, or has a bullet."""
    opening = text[line.start : min(line.end, line.start + 40)]
    return 2 * (len(opening) - len(opening.lstrip())) + bool(BULLET.match(opening))
