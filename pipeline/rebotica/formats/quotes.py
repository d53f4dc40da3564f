"""The rows of a CSV or TSV file, and the repair of those that a stray quote has spoilt."""

import csv
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

LONGEST_CELL = 1 << 30
# It is given a line's cells and those of a row above it, both as typed, and says whether the line is a row too.
RowTest = Callable[[list[str], list[str]], bool]


class CsvRecord(NamedTuple):
    cells: list[str] | None  # None if its quotes are not in pairs
    lines: list[str]

    @property
    def is_empty(self) -> bool:
        return self.cells is not None and not any(map(str.strip, self.cells))


class CsvRecords:
    """The rows that the csv module finds. Lines that a quote has swallowed are handed back, and read again."""

    def __init__(self, lines: Iterable[str], delimiter: str, spaced: bool = False) -> None:
        csv.field_size_limit(LONGEST_CELL)
        self.delimiter, self.spaced = delimiter, spaced
        self._fresh, self._returned = iter(lines), deque[str]()

    def __iter__(self) -> Iterator[CsvRecord]:
        taken: list[str] = []
        while True:
            reader = csv.reader(self._take(taken), delimiter=self.delimiter, strict=True, skipinitialspace=self.spaced)
            try:
                cells = next(reader, None)
            except csv.Error:
                cells = None
            if not taken:
                return
            yield CsvRecord(cells, taken)
            taken = []

    def as_typed(self, line: str) -> list[str]:
        """The cells of a line whose quotes are mere characters."""
        return line.rstrip("\r\n").split(self.delimiter)

    def first_line(self, record: CsvRecord) -> list[str]:
        """The cells of the record's first line, as typed. Its other lines will be read again."""
        self._returned.extendleft(reversed(record.lines[1:]))
        return self.as_typed(record.lines[0])

    def repaired(self, record: CsvRecord, is_row: RowTest) -> list[str] | None:
        """The cells of a record whose quotes are not in pairs, if it ends with its line.

        If it does not, its cells are lost, and reading goes on at the next line that is a row.
        """
        typed = self.as_typed(record.lines[0])
        later = enumerate(map(self.as_typed, record.lines[1:]), 1)
        next_row = next((place for place, cells in later if is_row(cells, typed)), len(record.lines))
        self._returned.extendleft(reversed(record.lines[next_row:]))
        return typed if next_row == 1 else None

    def holds_rows(self, record: CsvRecord, is_row: RowTest) -> bool:
        """Whether two stray quotes have made one cell of the rows between them."""
        if len(record.lines) == 1:
            return False
        typed, *others = (self.as_typed(line) for line in record.lines if line.strip())
        return bool(others) and all(is_row(cells, typed) for cells in others)

    def _take(self, taken: list[str]) -> Iterator[str]:
        while line := self._returned.popleft() if self._returned else next(self._fresh, ""):
            taken.append(line)
            yield line
