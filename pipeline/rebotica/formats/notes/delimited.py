"""Notes from CSV and TSV files. A row that is not whole is reported, and never taken for a note."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from rebotica.formats.headers import Header, filled_width
from rebotica.formats.notes.header import Columns, Layout, NoteRow
from rebotica.formats.quotes import CsvRecord, CsvRecords
from rebotica.formats.tables import DELIMITERS, SAMPLE_LINES, stream_lines

_NO_DELIMITER = "\x1f"  # for a table of one column, whose commas are the notes' own
_RUN = re.compile(r"([A-ZÁÉÍÓÚÑ]+)|([a-záéíóúñ]+)|(\d+)")
# sqlcmd, psql and SQL*Plus underline the header, and end with a count such as "(5 rows affected)".
_RULE, _ROW_COUNT = re.compile(r"[-+;,|\s]*--[-+;,|\s]*"), re.compile(r"\(?\d+ [^\W\d]+(?: [^\W\d]+)?[.)]\s*")
_DOS_END_OF_FILE = ["\x1a"]
_MOST_SHAPES = 1000
_FEWEST_WORDS_OF_PROSE = 3
_BROKEN = "If it is the end of the note above, export the table with quotes around each note"


def delimited_rows(path: Path, columns: Columns, encoding: str | None) -> Iterator[NoteRow]:
    rest = stream_lines(path, encoding, lenient=True)
    sample = list(islice(rest, SAMPLE_LINES))
    delimiter, header, headings = _find_header(sample, columns, path)
    # Spaces that start a cell belong to the note, unless the header shows that every separator has them.
    spaced = len(headings) > 1 and all(heading.startswith(" ") for heading in headings[1:] if heading)
    records = CsvRecords(chain(sample, rest), delimiter, spaced and any(headings[1:]))
    filled = ((number, record) for number, record in enumerate(records, 1) if not record.is_empty)
    for _, record in islice(filled, header.place):
        if record.cells is None:
            records.first_line(record)
    headings = next(filled)[1].cells or headings
    table = _Table(records, headings, columns.layout(headings, path))
    for number, record in _without_sql_frame(filled):
        if record.cells not in (headings, _DOS_END_OF_FILE):  # files that were joined repeat their header
            yield table.row(number, record)


def _without_sql_frame(rows: Iterator[tuple[int, CsvRecord]]) -> Iterator[tuple[int, CsvRecord]]:
    """The rows less a rule under the header and, where there is one, less a last line that counts them."""
    first = list(islice(rows, 1))
    if not first or not _RULE.fullmatch(first[0][1].lines[0]):
        yield from chain(first, rows)
        return
    count: list[tuple[int, CsvRecord]] = []
    for row in rows:
        yield from count
        count = [row] if _ROW_COUNT.fullmatch(row[1].lines[0]) else []
        if not count:
            yield row


def _find_header(sample: list[str], columns: Columns, path: Path) -> tuple[str, Header, list[str]]:
    """The delimiter is the one that gives the best header."""
    readings = {delimiter: _first_rows(sample, delimiter) for delimiter in DELIMITERS}
    found = []
    for delimiter, rows in readings.items():
        header = columns.header_among(rows)
        if header and len(rows[header.place]) > 1:
            found.append((delimiter, header, rows[header.place]))
    if found:
        return max(found, key=lambda reading: (reading[1].merit, -reading[1].place, len(reading[2])))
    rows = _first_rows(sample, _NO_DELIMITER)
    header = columns.header_among(rows)
    if not header:
        raise columns.missing(path)
    if not columns.text and any(_is_table(other[header.place + 1 :], sign) for sign, other in readings.items()):
        raise columns.missing(path)
    return _NO_DELIMITER, header, rows[header.place]


def _first_rows(sample: list[str], delimiter: str) -> list[list[str]]:
    rows, records = [], CsvRecords(sample, delimiter)
    for record in records:
        if not record.is_empty:
            rows.append([_unquoted(cell) for cell in record.cells or records.first_line(record)])
    return rows


def _unquoted(cell: str) -> str:
    """A quote after a space opens no cell, until it is known that the table has spaces after its separators."""
    return cell.replace('"', "") if cell.startswith(' "') else cell


def _is_table(rows: list[list[str]], delimiter: str) -> bool:
    """Whether the rows under a lone heading are a table with a header of its own, which makes that one a title."""
    if len(rows) < 2 or len(rows[0]) < 2 or any(len(row) != len(rows[0]) for row in rows):
        return False
    return delimiter == "\t" or not any(cell[:1] == " " or cell[:1].isdigit() for cell in rows[0])


class _Table:
    """It remembers what the rows so far look like, to tell a row from a piece of a note."""

    def __init__(self, records: CsvRecords, headings: list[str], layout: Layout) -> None:
        self.records, self.layout = records, layout
        self.width, self.filled_width = len(headings), filled_width(headings)
        self.id_shapes: set[str] = set()

    def row(self, number: int, record: CsvRecord) -> NoteRow:
        first, *others = record.lines
        cells = record.cells or self._repaired(record)
        if cells is None:
            return NoteRow.faulty(number, "a quote in it is misplaced or never closed. Export the table again")
        if record.cells and self._holds_rows(record):
            return NoteRow.faulty(
                number,
                f"a quote opens in it and closes {len(others)} lines later, yet those lines look like rows, and none "
                "was read. Remove the stray quote, or export the table as xlsx",
            )
        row = self.layout.row(number, cells)
        name = row.id or ""
        shape = _shape(name)
        if fault := self._fault_of_width(cells, name, shape) or self._fault_of_id(name, is_quoted='"' in first):
            return NoteRow.faulty(number, fault)
        if name and len(self.id_shapes) < _MOST_SHAPES:
            self.id_shapes.add(shape)
        return row

    def _repaired(self, record: CsvRecord) -> list[str] | None:
        has_lone_quote = record.lines[0].count('"') == 1
        if self.width == 1:
            cells = self.records.first_line(record)
            return None if has_lone_quote else cells
        may_be_cut = len(record.lines) == 1 and has_lone_quote and self.records.delimiter != "\t"
        return None if may_be_cut else self.records.repaired(record, self._is_row_like)

    def _holds_rows(self, record: CsvRecord) -> bool:
        has_every_cell = len(self.records.as_typed(record.lines[0])) == self.width
        return has_every_cell and self.records.holds_rows(record, self._is_row_like)

    def _fault_of_width(self, cells: list[str], name: str, shape: str) -> str:
        """A short row is taken if its id is like the others' and it reaches the note: exporters drop empty cells."""
        if filled_width(cells) > self.width:
            return "it has more cells than the header. Quote any text that holds the separator"
        is_like_others = shape in self.id_shapes or (not self.id_shapes and len(name.split()) == 1)
        if len(cells) < self.filled_width and not (name and is_like_others and self.layout.text < len(cells)):
            return f"it has fewer cells than the header. {_BROKEN}"
        return ""

    def _fault_of_id(self, name: str, is_quoted: bool) -> str:
        is_prose = sum(word.isalpha() and word.islower() for word in name.split()) >= _FEWEST_WORDS_OF_PROSE
        if is_prose and not is_quoted and self.id_shapes and not any(" " in shape for shape in self.id_shapes):
            return f"its id is a run of words, unlike the ids above. {_BROKEN}"
        return ""

    def _is_row_like(self, cells: list[str], above: list[str]) -> bool:
        """Whether a line has the table's cells, with an id or another short cell like that of the row above."""
        line = self.records.delimiter.join(cells)
        key = self.layout.id if self.layout.id is not None else int(self.layout.text == 0)
        if self.width == 1 or key >= min(len(cells), len(above)):
            return False
        if self.records.delimiter == "," and re.match(r"\d+,\d", line) and self.width == 2:  # a decimal comma
            return False
        is_wide_enough = len(cells) == self.width or (len(cells) > self.width and '"' in line)
        return is_wide_enough and _shape(cells[key]) == _shape(above[key])


def _shape(name: str) -> str:
    """Each run of capitals, small letters or digits as one sign, so that 'HC-0042' and 'AB-7' are both 'A-9'."""
    return _RUN.sub(lambda run: "Aa9"[(run.lastindex or 1) - 1], name[:200].strip(' "'))
