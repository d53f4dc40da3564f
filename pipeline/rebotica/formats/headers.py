"""Finding a table's header among its first rows, under any title."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

HEADER_WITHIN = 30
_NUMBER = re.compile(r"^\d|\d\d")
_YEAR_OR_DATE = re.compile(r"(?<![^\s/-])(?:19|20)\d\d\b|\d\d?/\d\d?/\d\d")
_MOST_WORDS_OF_HEADING = 4
_ROWS_UNDER_TITLE = 3
Cells = Sequence[str]


class Fit(NamedTuple):
    """How well a row would do as the header, as the reader of one kind of table sees it."""

    recognised: int = 0  # the headings that it knows
    is_doubtful: bool = False  # what stands under the row is not what its headings promise
    preference: tuple[int, ...] = ()  # decides between rows that are otherwise equal


class Header(NamedTuple):
    """A row that could be the header. Of two, the one of higher `merit` is."""

    recognised: int
    is_title: bool
    place: int  # among the rows that hold anything

    @property
    def merit(self) -> tuple[int, bool]:
        return self.recognised, not self.is_title


def find_header(rows: Sequence[Cells], fit_at: Callable[[int], Fit | None]) -> Header | None:
    """The best of the rows that fit. A title such as 'Nota;Exportado 2025' may fit too, and then loses to a header."""
    rows = rows[: 2 * HEADER_WITHIN]
    fits = {place: fit for place in range(min(len(rows), HEADER_WITHIN)) if (fit := fit_at(place))}
    headers = []
    for place, fit in fits.items():
        is_dated_above_another = place != max(fits) and _is_dated(rows[place])
        is_title = is_dated_above_another or _is_title(rows[place], rows[place + 1 :], fit.is_doubtful)
        headers.append(Header(fit.recognised, is_title, place))
    return max(headers, key=lambda header: (header.merit, fits[header.place].preference), default=None)


def next_headings(rows: Sequence[Cells]) -> int | None:
    """The place of the first of these rows that holds only short names, if it comes soon."""
    return next((place for place, row in enumerate(rows[:_ROWS_UNDER_TITLE]) if _are_names(row)), None)


def filled_width(row: Cells) -> int:
    return next((width for width in range(len(row), 0, -1) if row[width - 1].strip()), 0)


def plain_heading(heading: str) -> str:
    letters = unicodedata.normalize("NFKD", heading[:200].casefold())
    return " ".join("".join(letter for letter in letters if not unicodedata.combining(letter)).split())


def _is_title(row: Cells, below: Sequence[Cells], is_doubtful: bool) -> bool:
    """A row that could be a header follows it, and it is dated, doubtful, or narrower than the table."""
    if next_headings(below) is None:
        return False
    usual_width = Counter(map(filled_width, below)).most_common(1)[0][0]
    return is_doubtful or _is_dated(row) or usual_width > filled_width(row)


def _is_dated(row: Cells) -> bool:
    return any(map(_YEAR_OR_DATE.search, row))


def _are_names(row: Cells) -> bool:
    cells = [cell.strip() for cell in row if cell.strip()]
    return len(cells) > 1 and all(
        len(cell.split()) <= _MOST_WORDS_OF_HEADING and not _NUMBER.search(cell) for cell in cells
    )
