"""Rows as an Excel workbook in which text stays text."""

import re
import shutil
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from itertools import count, zip_longest
from pathlib import Path
from typing import IO, Any

from openpyxl import Workbook, load_workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter
from openpyxl.utils.escape import unescape
from openpyxl.writer.excel import ExcelWriter

from rebotica.formats.writers.results import Row

ROWS_A_SHEET = 1_048_576  # Excel's limit, with the header
_UNDATED = datetime(*zipfile.ZipInfo().date_time)
# What XML cannot hold, and an underscore that Excel would take for the start of such a character.
_TO_ESCAPE = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_WIDTHS = {"document": 22, "type": 20, "code": 21, "broader_code": 21, "sentence": 90, "why": 40}
_WIDTHS |= dict.fromkeys(["text", "term", "display", "broader_display", "reason", "adverse_effect"], 30)
_USUAL_WIDTH = 14


def write_workbook(rows: Iterable[Row], file: IO[bytes], columns: Sequence[str]) -> None:
    with workbook(file, {"mentions": columns}) as append:
        for row in rows:
            append("mentions", row)


def read_workbook(path: Path) -> Iterator[Row]:
    """The rows that `write_workbook` wrote, from all its sheets."""
    with path.open("rb") as file:
        for sheet in load_workbook(file, read_only=True).worksheets:
            rows = ([unescape(cell) if isinstance(cell, str) else cell for cell in row] for row in sheet.values)
            columns = next(rows, [])
            yield from (dict(zip_longest(columns, row)) for row in rows)


@contextmanager
def workbook(file: IO[bytes], headings: Mapping[str, Sequence[str]]) -> Iterator[Callable[[str, Row], None]]:
    """`headings` has the columns of each table. It gives the call that adds a row to the table of that name."""
    book = Workbook(write_only=True)
    book.properties.creator = "rebotica"
    book.properties.created = book.properties.modified = _UNDATED
    tables = {name: _SheetTable(book, name, columns) for name, columns in headings.items()}
    try:
        yield lambda name, row: tables[name].append(row)
    finally:
        for table in tables.values():
            table.close()
    with _UndatedArchive(file, "w") as archive:
        ExcelWriter(book, archive).write_data()


class _SheetTable:
    """A table that goes on in another sheet when it reaches Excel's limit of rows."""

    def __init__(self, book: Workbook, name: str, columns: Sequence[str]) -> None:
        self._book, self._columns = book, columns
        self._titles = (f"{name} {number}" for number in count(2))
        self._sheet, self._last_row = _new_sheet(book, name, columns), 1

    def append(self, row: Row) -> None:
        if self._last_row == ROWS_A_SHEET:
            self.close()
            self._sheet, self._last_row = _new_sheet(self._book, next(self._titles), self._columns), 1
        self._sheet.append([_cell(self._sheet, row[column]) for column in self._columns])
        self._last_row += 1

    def close(self) -> None:
        self._sheet.auto_filter.ref = f"A1:{get_column_letter(len(self._columns))}{self._last_row}"
        self._sheet.close()


def _new_sheet(book: Workbook, title: str, columns: Sequence[str]) -> Any:
    sheet = book.create_sheet(title)
    sheet.freeze_panes = "A2"
    headings = []
    for number, column in enumerate(columns, 1):
        sheet.column_dimensions[get_column_letter(number)].width = _WIDTHS.get(column, _USUAL_WIDTH)
        headings.append(_text_cell(sheet, _escaped(column)))
        headings[-1].font = Font(bold=True)
    sheet.append(headings)
    return sheet


def _cell(sheet: Any, value: object) -> object:
    if not isinstance(value, str):
        return value
    # openpyxl takes these for a formula and for an error value.
    return _text_cell(sheet, _escaped(value)) if value.startswith(("=", "#")) else _escaped(value) or None


def _text_cell(sheet: Any, text: str) -> Any:
    cell = WriteOnlyCell(sheet, text)
    cell.data_type = "s"
    return cell


def _escaped(text: str) -> str:
    return _TO_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)


class _UndatedArchive(zipfile.ZipFile):
    """A zip file whose members have no dates, so that one result always gives the same bytes."""

    def writestr(self, zinfo_or_arcname: Any, data: Any, *_: Any, **__: Any) -> None:
        super().writestr(self._member(zinfo_or_arcname), data)

    def write(self, filename: Any, arcname: Any = None, *_: Any, **__: Any) -> None:
        member = self._member(arcname)
        member.file_size = Path(filename).stat().st_size  # tells whether it needs zip64
        with Path(filename).open("rb") as source, self.open(member, "w") as target:
            shutil.copyfileobj(source, target)

    @staticmethod
    def _member(name: str) -> zipfile.ZipInfo:
        member = zipfile.ZipInfo(name)
        member.compress_type, member.external_attr = zipfile.ZIP_DEFLATED, 0o644 << 16
        return member
