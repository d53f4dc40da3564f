"""Rows of text from CSV, TSV and xlsx files."""

import csv
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from rebotica.errors import ReboticaError
from rebotica.formats.files import decode, encoding_of

_DELIMITERS = "\t;,|"
_SAMPLE_BYTES = 1 << 22
_SAMPLE_LINES = 500
_LONGEST_CELL = 1 << 30
# Spreadsheets keep 15 digits of a number.
_INEXACT = 1e15


def read_rows(path: Path, encoding: str | None = None, multiline: bool = True) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold anything, with their numbers as a spreadsheet shows them.

    Without `multiline` a cell never runs past its line, so a stray quote cannot swallow the rows after it.
    """
    rows = _sheet_rows(path) if path.suffix.lower() == ".xlsx" else _delimited_rows(path, encoding, multiline)
    try:
        yield from ((number, row) for number, row in enumerate(rows, 1) if any(cell.strip() for cell in row))
    except OSError as error:
        raise ReboticaError(f"{path}: {error.strerror}. Check the path and its permissions.") from error


def stream_lines(path: Path, encoding: str | None) -> Iterator[str]:
    """The lines of a file of any size, with their own line ends."""
    try:
        with path.open("rb") as file:
            sample = file.read(_SAMPLE_BYTES) + file.readline()
            sample += file.read(file.peek(1).startswith(b"\0"))  # the other half of a UTF-16 line feed
        encoding = encoding or encoding_of(sample)
        decode(sample, path, encoding)
        with path.open(encoding=encoding, newline="") as stream:
            yield from (line if index else line.removeprefix("\ufeff") for index, line in enumerate(stream))
    except UnicodeError as error:
        raise ReboticaError(f"{path}: not all of it is {encoding} text. Save it as UTF-8.") from error
    except OSError as error:
        raise ReboticaError(f"{path}: {error.strerror}. Check the path and its permissions.") from error


def _delimited_rows(path: Path, encoding: str | None, multiline: bool) -> Iterator[list[str]]:
    csv.field_size_limit(_LONGEST_CELL)
    rest = stream_lines(path, encoding)
    first = list(islice(rest, _SAMPLE_LINES))
    delimiter = max(_DELIMITERS, key=lambda candidate: _regular_rows(first, candidate))
    lines = chain(first, rest)
    reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=True)
    try:
        yield from reader if multiline else (_split_line(line, delimiter) for line in lines)
    except csv.Error as error:
        raise ReboticaError(
            f"{path}, line {reader.line_num}: a quote is misplaced ({error}). Export the table again."
        ) from error


def _split_line(line: str, delimiter: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=delimiter, strict=True, skipinitialspace=True))
    except csv.Error:
        return line.rstrip("\r\n").split(delimiter)


def _regular_rows(lines: list[str], delimiter: str) -> float:
    """The share of the first rows that the delimiter cuts into the same number of cells."""
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    widths = Counter(len(row) for row in rows if row)
    return max((count / widths.total() for width, count in widths.items() if width > 1), default=0)


def _sheet_rows(path: Path) -> Iterator[list[str]]:
    import openpyxl
    from openpyxl.utils.escape import unescape

    try:
        with warnings.catch_warnings(action="ignore"):  # about styles, which we do not read
            book = openpyxl.load_workbook(path, read_only=True, data_only=True)
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError) as error:
        raise ReboticaError(f"{path}: not an xlsx workbook, or one with a password. Save it again.") from error
    try:
        sheet = book.active
        sheet.reset_dimensions()  # some exporters state a wrong size
        for row in sheet.iter_rows(values_only=True):
            yield [unescape(cell_text(value)) for value in row]
    finally:
        book.close()


def cell_text(value: object) -> str:
    """A cell as text. A number too long for a spreadsheet keeps an exponent, which shows that it lost digits."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        if abs(value) >= _INEXACT:
            return f"{value:.14E}"
        return str(int(value)) if float(value).is_integer() else str(value)
    return "" if value is None else str(value)
