"""A note's lines as its writer meant them: rows that an editor wrapped are joined, and blank rows are ignored."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

from rebotica.text import boundaries
from rebotica.text.folding import clean, fold

_SIGN_BULLET = r"[-*•·–—▪►●○◦#□☐✓\uf0b7]|[>+](?!\s*\d)|[a-z]\)\s"
BULLET = re.compile(rf"[ \t]*(?:{_SIGN_BULLET}|\(?(\d{{1,2}})(?:[.)]-?|-)(?=\s|[^\W\d]))")
LINE_BREAK = re.compile(r"[\r\n\f\v\x85\u2028\u2029]")
_ROW = re.compile(r"[^\r\n\f\v\x85\u2028\u2029]+")
_COLUMNS = re.compile(r"\||\S(?:\t| {4})[ \t]*\S|\.{4}")
_LABEL = re.compile(r"\s*[^\W\d_][^:.,;\d]{0,35}:(?!\s*[\d<>])")
_UNIT = re.compile(r"\s*[^\W\d_]{1,4}/[^\W\d_]")
_CELL_END = re.compile(r"\||\t| ; | {3,}")
_WORD = re.compile(r"[^\W\d_]+|\d+|\S")
_WIDTHS = range(20, 200)
_ENOUGH_CHARACTERS = 40  # to hold the last two words of a row, or its first


class Line(NamedTuple):
    start: int
    end: int


class _Row(NamedTuple):
    start: int
    end: int
    text: str  # composed, so that an accent takes no column


class _Break(Enum):
    """What the words on both sides of a line break say of it."""

    WRAP = auto()
    LIKELY_WRAP = auto()  # it is one, unless the note is wrapped and the next word would have fitted
    LIKELY_END = auto()  # it is a wrap only if the note is wrapped and the next word would not have fitted
    END = auto()


def find_lines(text: str) -> list[Line]:
    """Each line that holds anything, with its indent."""
    matches = ((match.start(), match[0].rstrip()) for match in _ROW.finditer(text))
    rows = [_Row(start, start + len(row), clean(row)) for start, row in matches if clean(row).strip()]
    if not rows:
        return []
    breaks = list(_judge_breaks(rows))
    width = _wrap_width(rows, breaks)
    lines = [Line(rows[0].start, rows[0].end)]
    for (row, following), verdict in zip(pairwise(rows), breaks, strict=True):
        start = lines.pop().start if _is_wrap(verdict, row, following, width) else following.start
        lines.append(Line(start, following.end))
    return lines


def _is_wrap(verdict: _Break, row: _Row, following: _Row, width: int | None) -> bool:
    if width is None or verdict in (_Break.WRAP, _Break.END):
        return verdict in (_Break.WRAP, _Break.LIKELY_WRAP)
    # Proportional type, as in a PDF, wraps at no exact column.
    slack = width // 8 if verdict is _Break.LIKELY_WRAP else 0
    fitting = _widths_that_wrap(row, following)
    return fitting.start - slack <= width < fitting.stop + slack


def _widths_that_wrap(row: _Row, following: _Row) -> range:
    """Those that hold the row, but not the next word too."""
    return range(len(row.text), len(row.text) + 1 + len(following.text.split(maxsplit=1)[0]))


def _wrap_width(rows: Sequence[_Row], breaks: Sequence[_Break]) -> int | None:
    """The width that explains most of the breaks in mid-sentence. A footer or a table that is wider has no say."""
    votes: Counter[int] = Counter()
    for (row, following), verdict in zip(pairwise(rows), breaks, strict=True):
        if verdict in (_Break.WRAP, _Break.LIKELY_WRAP) and len(row.text) in _WIDTHS:
            votes.update(_widths_that_wrap(row, following)[:_ENOUGH_CHARACTERS])
    if not votes:
        return None
    lengths = Counter(len(row.text) for row in rows)

    def support(width: int) -> int:
        return votes[width] - sum(lengths[length] for length in range(width + 1, width + width // 2))

    width = max(sorted(votes), key=support)
    return width if support(width) > 0 else None


def _judge_breaks(rows: Sequence[_Row]) -> Iterator[_Break]:
    number = _item_number(rows[0].text) or 0
    for row, following in pairwise(rows):
        own_number = _item_number(following.text)
        if own_number is None:
            yield _Break.END if BULLET.match(following.text) else _judge(row.text, following.text)
        elif own_number in (1, number + 1) or row.text[-1] in ".:":
            number = own_number
            yield _Break.END
        else:  # In `Glasgow⏎15. Toma…` the number is no bullet.
            yield _Break.LIKELY_END


def _item_number(row: str) -> int | None:
    bullet = BULLET.match(row)
    return int(bullet[1]) if bullet and bullet[1] else None


def _judge(row: str, following: str) -> _Break:
    ending = _WORD.findall(row[-_ENOUGH_CHARACTERS:])
    first = _WORD.findall(following.lstrip()[:_ENOUGH_CHARACTERS])[0]
    if ending[-1] in ".!?":
        return _Break.LIKELY_END
    if _is_unfinished(ending) and not _is_table(row, following):
        return _Break.WRAP
    if _opens_line(row, following, first):
        return _Break.END
    if ending[-1] == ":" or _is_table(row, following):
        return _Break.LIKELY_END
    if ending[-1].isdigit() and _UNIT.match(following):
        return _Break.LIKELY_WRAP
    return _judge_plain_words(row, ending[-1], first)


def _judge_plain_words(row: str, last: str, first: str) -> _Break:
    goes_on = fold(first) in boundaries.CONTINUING and not first.istitle()
    closes_item = last.isdigit() or last in "½)" or fold(last) in boundaries.CLOSING
    if first.isdigit() and last.isalpha() and not closes_item:
        return _Break.LIKELY_WRAP  # a name, and then its figure
    if goes_on:
        is_short_form = first.isupper() and not row.isupper()  # as the C of `C. difficile`
        return _Break.LIKELY_END if is_short_form else _Break.LIKELY_WRAP
    if closes_item:
        return _Break.END if first.istitle() else _Break.LIKELY_END
    is_in_sentence = first[0].islower() and not row.islower() and not row.isupper()
    return _Break.LIKELY_WRAP if is_in_sentence else _Break.LIKELY_END


def _is_unfinished(ending: Sequence[str]) -> bool:
    last, before = ending[-1], ending[-2] if len(ending) > 1 else "."
    if fold(last) in boundaries.LEADING_VERBS:
        return before == "." or fold(before) in boundaries.UNFINISHED - {","}
    is_letter_of_name = len(last) == 1 and last.isupper() and not before.isupper()  # vitamina E
    is_answer = last.isalpha() and before in ":|/;-"  # `Alergias: no`, or a last cell
    is_sign_of_result = last == "+" and not before.isdigit() and not before.islower()  # CD20 +
    return fold(last) in boundaries.UNFINISHED and not (is_letter_of_name or is_answer or is_sign_of_result)


def _opens_line(row: str, following: str, first: str) -> bool:
    """Whether the following row is a line of its own, however full the row before it is."""
    if first[0].isupper() and (row[-1] == ":" or _opens_with_label(following)):
        return True
    return (first.istitle() and _is_title(row)) or _are_alike_rows(row, following)


def _opens_with_label(row: str) -> bool:
    """In capitals, only a short label can be told from the end of a sentence that runs into one."""
    label = _LABEL.match(row)
    return label is not None and (not label[0].isupper() or len(label[0].split()) <= 2)


def _is_title(row: str) -> bool:
    return len(row) in _WIDTHS and row.isupper() and not any(map(str.isdigit, row))


def _are_alike_rows(row: str, following: str) -> bool:
    """Whether both have the same number of cells, and more than two."""
    cell_ends = len(_CELL_END.findall(row.lstrip()[: _WIDTHS.stop]))
    return cell_ends > 1 and cell_ends == len(_CELL_END.findall(following.lstrip()[: _WIDTHS.stop]))


def _is_table(row: str, following: str) -> bool:
    return bool(_COLUMNS.search(row[-_WIDTHS.stop :]) or _COLUMNS.search(following[: _WIDTHS.stop]))
