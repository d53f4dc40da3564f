"""Rows of text from CSV, TSV and xlsx files."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from rebotica.errors import ReboticaError
from rebotica.formats import workbooks
from rebotica.formats.files import decode, encoding_of
from rebotica.formats.quotes import LONGEST_CELL, CsvRecords
from rebotica.formats.workbooks import cell_text

__all__ = ["cell_text", "read_rows", "stream_lines"]

DELIMITERS = "\t;,|"
SAMPLE_LINES = 500
_SAMPLE_BYTES = 1 << 22


def read_rows(path: Path, encoding: str | None = None, multiline: bool = True) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold anything, with their numbers as a spreadsheet shows them.

    Without `multiline` a cell never runs past its line, so a stray quote cannot swallow the rows after it.
    """
    try:
        if path.suffix.lower() in (*workbooks.SUFFIXES, *workbooks.UNREAD_SUFFIXES):
            with workbooks.open_sheets(path) as sheets:
                yield from numbered(workbooks.sheet_rows(sheets[0], path))
        else:
            yield from numbered(_delimited_rows(path, encoding, multiline))
    except OSError as error:
        raise ReboticaError(f"{path}: {error.strerror}. Check the path and its permissions.") from error


def numbered(rows: Iterable[list[str]]) -> Iterator[tuple[int, list[str]]]:
    return ((number, row) for number, row in enumerate(rows, 1) if any(map(str.strip, row)))


def table_encoding(path: Path, named: str | None = None, may_hold_nul: bool = False) -> str:
    """The encoding of a file of any size, as its first lines tell it."""
    with path.open("rb") as file:
        sample = file.read(_SAMPLE_BYTES) + file.readline()
        sample += file.read(file.peek(1).startswith(b"\0"))  # the other half of a UTF-16 line feed
    encoding = named or encoding_of(sample)
    if not may_hold_nul:
        decode(sample, path, encoding)
    elif "\0" in sample.decode(encoding).partition("\n")[0][:100]:
        raise ReboticaError(f"{path}: binary, or UTF-16 without its mark. Save it as UTF-8 text.")
    return encoding


def stream_lines(path: Path, encoding: str | None, lenient: bool = False) -> Iterator[str]:
    """The lines of a file of any size, with their own line ends.

    If `lenient`, a NUL passes, and so does a stray byte far into the file, as a surrogate. The caller looks for both.
    """
    try:
        encoding = table_encoding(path, encoding, lenient)
        with path.open(encoding=encoding, errors="surrogateescape" if lenient else "strict", newline="") as stream:
            yield from (line if index else line.removeprefix("\ufeff") for index, line in enumerate(stream))
    except UnicodeError as error:
        raise ReboticaError(f"{path}: binary, or not all of it is {encoding or 'UTF-8'}. Save it as UTF-8.") from error
    except OSError as error:
        raise ReboticaError(f"{path}: {error.strerror}. Check the path and its permissions.") from error


def read_records(path: Path, encoding: str | None = None) -> CsvRecords:
    """Those of a CSV or TSV file, cut at the delimiter that gives the most regular rows."""
    csv.field_size_limit(LONGEST_CELL)
    rest = stream_lines(path, encoding)
    first = list(islice(rest, SAMPLE_LINES))
    delimiter = max(DELIMITERS, key=lambda candidate: _regular_rows(first, candidate))
    return CsvRecords(chain(first, rest), delimiter, spaced=True)


def _delimited_rows(path: Path, encoding: str | None, multiline: bool) -> Iterator[list[str]]:
    records = read_records(path, encoding)
    for number, record in enumerate(records, 1):
        if not multiline and (record.cells is None or len(record.lines) > 1):
            yield records.first_line(record)
        elif record.cells is None:
            raise ReboticaError(f"{path}, row {number}: a quote is misplaced. Export the table again.")
        else:
            yield record.cells


def _regular_rows(lines: list[str], delimiter: str) -> float:
    """The share of the first rows that the delimiter cuts into the same number of cells."""
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    widths = Counter(len(row) for row in rows if row)
    return max((count / widths.total() for width, count in widths.items() if width > 1), default=0)
