"""A terminology table's rows, and the ways in which a quote, a separator or a line break spoils one."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from rebotica.formats import workbooks
from rebotica.formats.tables import read_records, read_rows
from rebotica.terminology import codes

_NO = re.compile(r"0(?:[.,]0*)?(?:e\+?0+)?|false|falso|no?", re.IGNORECASE)
_SHORTEST_CODE = 4


class TableRow(NamedTuple):
    number: int
    cells: list[str]

    def cell(self, column: int | None) -> str:
        return self.cells[column].strip() if column is not None and column < len(self.cells) else ""


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in (*workbooks.SUFFIXES, *workbooks.UNREAD_SUFFIXES)


def read_table_rows(path: Path) -> tuple[list[TableRow], list[int]]:
    """The rows, and the numbers of those left out. A quoted cell may hold line breaks, but never other rows."""
    if is_workbook(path):
        return [TableRow(*row) for row in read_rows(path)], []
    records, rows, torn = read_records(path), [], []
    for number, record in enumerate(records, 1):
        if record.cells is None:
            cells = records.repaired(record, _is_row_like)
        else:
            cells = records.first_line(record) if records.holds_rows(record, _is_row_like) else record.cells
        if cells is None:
            torn.append(number)
        elif not record.is_empty:
            rows.append(TableRow(number, cells))
    return rows, torn


def says_no(cell: str) -> bool:
    """Of a column that says whether a concept is active."""
    return bool(_NO.fullmatch(cell))


def usual_width(rows: Sequence[TableRow]) -> int:
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    return max(sorted(widths), key=widths.__getitem__, default=1)


def is_shifted(row: TableRow, width: int) -> bool:
    """Whether an unquoted separator has pushed something beyond the last column."""
    return any(cell.strip() for cell in row.cells[width:])


def _is_row_like(cells: list[str], above: list[str]) -> bool:
    """Whether the line has a code beside other cells, where the row above has one if that has any."""
    columns = [column for column, cell in enumerate(cells) if _is_whole_code(cell)]
    columns_above = [column for column, cell in enumerate(above) if _is_whole_code(cell)]
    return min(len(cells), len(above)) > 1 and bool(columns) and (not columns_above or columns[0] in columns_above)


def _is_whole_code(cell: str) -> bool:
    return len(cell.strip()) >= _SHORTEST_CODE and codes.looks_like_code(cell)
