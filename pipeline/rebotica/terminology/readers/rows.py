"""A terminology table's rows, and the ways in which a quote, a separator or a line break spoils one."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from rebotica.errors import ReboticaError
from rebotica.formats.tables import read_rows
from rebotica.terminology import codes

_SEPARATOR = re.compile("[\t;,|]")
_NO = re.compile(r"0(?:[.,]0*)?(?:e\+?0+)?|false|falso|no?", re.IGNORECASE)
_SHORTEST_CODE = 4


class Row(NamedTuple):
    number: int
    cells: list[str]

    def cell(self, column: int | None) -> str:
        return self.cells[column].strip() if column is not None and column < len(self.cells) else ""


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in (".xlsx", ".xlsm")


def read_table_rows(path: Path) -> tuple[list[Row], list[int]]:
    """The rows, and the numbers of the lines left out. A quoted cell may hold line breaks, but never other rows."""
    try:
        rows = [Row(*row) for row in read_rows(path)]
        if is_workbook(path) or not any(_holds_rows(cell) for row in rows for cell in row.cells):
            return rows, []
    except ReboticaError:
        pass  # a stray quote, or else a fault that the second reading reports
    lines = [Row(*row) for row in read_rows(path, multiline=False)]
    torn = _torn_by_line_breaks(lines)
    return [row for row in lines if row.number not in torn], sorted(torn)


def says_no(cell: str) -> bool:
    """Of a column that says whether a concept is active."""
    return bool(_NO.fullmatch(cell))


def usual_width(rows: Sequence[Row]) -> int:
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    return max(sorted(widths), key=widths.__getitem__, default=1)


def is_shifted(row: Row, width: int) -> bool:
    """Whether an unquoted separator has pushed something beyond the last column."""
    return any(cell.strip() for cell in row.cells[width:])


def _holds_rows(cell: str) -> bool:
    """Two stray quotes make one cell of all the rows between them."""
    if "\n" not in cell and "\r" not in cell:
        return False
    pieces = [_SEPARATOR.split(line) for line in cell.splitlines()]
    return any(len(line) > 1 and any(map(_is_whole_code, line)) for line in pieces)


def _is_whole_code(cell: str) -> bool:
    return len(cell.strip()) >= _SHORTEST_CODE and codes.looks_like_code(cell)


def _torn_by_line_breaks(lines: Sequence[Row]) -> set[int]:
    """Read line by line, a quoted cell with a line break in it leaves two halves of a row."""
    width, torn = usual_width(lines), set()
    for line, following in pairwise(lines):
        opens = any(cell.lstrip().startswith('"') and cell.count('"') % 2 for cell in line.cells)
        if opens and min(len(line.cells), len(following.cells)) < width:
            torn |= {line.number, following.number}
    return torn
