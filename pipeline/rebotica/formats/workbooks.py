"""The sheets of an Excel workbook, as rows of text."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, time
from math import isnan
from pathlib import Path
from typing import Any

from rebotica.errors import ReboticaError

SUFFIXES = (".xlsx", ".xlsm")
UNREAD_SUFFIXES = (".xls", ".xlsb", ".ods", ".numbers")
# Spreadsheets keep 15 digits of a number.
_INEXACT = 1e15
# A number format of zeros and fixed text, such as 00000, 000-000 or "H"0000.
_PADDING_PIECE = re.compile(r'(0)|"([^"]*)"|\\(.)|([-/ ])')


@contextmanager
def open_sheets(path: Path) -> Iterator[list[Any]]:
    """The sheets that hold cells. The one that was open when the workbook was saved comes first."""
    import openpyxl

    if path.suffix.lower() in UNREAD_SUFFIXES:
        raise ReboticaError(f"{path}: {path.suffix} workbooks cannot be read. Save it as .xlsx or as CSV.")
    with path.open("rb") as file:
        with _damage_reported(path), warnings.catch_warnings(action="ignore"):  # about styles that we do not read
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        if not book.worksheets:
            raise ReboticaError(f"{path}: it has charts, and no sheet of cells. Give the workbook with the table.")
        yield sorted(book.worksheets, key=lambda sheet: sheet is not book.active)


def sheet_rows(sheet: Any, path: Path) -> Iterator[list[str]]:
    from openpyxl.utils.escape import unescape

    with _damage_reported(path):
        sheet.reset_dimensions()  # some exporters state a wrong size
        for row in sheet.iter_rows():
            yield [unescape(cell.value) if isinstance(cell.value, str) else _as_shown(cell) for cell in row]


@contextmanager
def _damage_reported(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the errors of zip, zlib, XML and openpyxl have no common base
        raise ReboticaError(
            f"{path}: not an xlsx workbook, or one that is cut short or has a password. Save it again as .xlsx."
        ) from error


def _as_shown(cell: Any) -> str:
    """With the zeros that a number's format puts before it, and a date without a time that nobody gave."""
    value, text = cell.value, cell_text(cell.value)
    if isinstance(value, datetime) and value.time() == time.min:
        return value.date().isoformat()
    return _padded(text, cell.number_format.partition(";")[0]) if text.isdecimal() else text


def _padded(digits: str, number_format: str) -> str:
    pieces = _PADDING_PIECE.findall(number_format)
    places = sum(bool(piece[0]) for piece in pieces)
    if places < 2 or _PADDING_PIECE.sub("", number_format):
        return digits
    digits = digits.zfill(places)
    overflow = len(digits) - places + 1  # the first place takes the digits that the format has no room for
    fillers = iter([digits[:overflow], *digits[overflow:]])
    return "".join(next(fillers) if zero else "".join(literal) for zero, *literal in pieces)


def cell_text(value: object) -> str:
    """A cell as text. A number too long for a spreadsheet keeps an exponent, which shows that it lost digits."""
    if value is None or (isinstance(value, float) and isnan(value)):
        return ""
    if isinstance(value, int | float) and not isinstance(value, bool):
        if abs(value) >= _INEXACT:
            return f"{value:.14E}"
        return str(int(value)) if float(value).is_integer() else str(value)
    return str(value)
