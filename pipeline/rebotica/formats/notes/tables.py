"""Tables with a note in each row: CSV, TSV, xlsx, JSON, JSONL and Parquet."""

import json
import logging
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

from rebotica.errors import ReboticaError, require
from rebotica.formats import workbooks
from rebotica.formats.headers import HEADER_WITHIN, filled_width, plain_heading
from rebotica.formats.notes.delimited import delimited_rows
from rebotica.formats.notes.header import Columns, Layout, NoteRow
from rebotica.formats.tables import cell_text, numbered, stream_lines

log = logging.getLogger("rebotica")
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
BINARY_SUFFIXES = (".parquet", *workbooks.SUFFIXES, *workbooks.UNREAD_SUFFIXES)
SUFFIXES = (".csv", ".tsv", ".tab", *_JSON_SUFFIXES, *BINARY_SUFFIXES)
_ROWS_AT_ONCE = 256
_LARGEST_JSON = 500_000_000


def read_note_rows(path: Path, columns: Columns, encoding: str | None) -> Iterator[NoteRow]:
    suffix = path.suffix.lower()
    if suffix == ".parquet":
        return _parquet_rows(path, columns)
    if suffix in BINARY_SUFFIXES:
        return _workbook_rows(path, columns)
    return (_json_rows if suffix in _JSON_SUFFIXES else delimited_rows)(path, columns, encoding)


def _workbook_rows(path: Path, columns: Columns) -> Iterator[NoteRow]:
    with workbooks.open_sheets(path) as sheets:
        sheet, place = _sheet_of_notes(sheets, columns, path)
        rows = islice(numbered(workbooks.sheet_rows(sheet, path)), place, None)
        headings = next(rows)[1]
        layout, width = columns.layout(headings, path), filled_width(headings)
        for number, cells in rows:
            if cells[:width] != headings[:width]:
                yield layout.row(number, cells)


def _sheet_of_notes(sheets: Sequence[Any], columns: Columns, path: Path) -> tuple[Any, int]:
    """The open sheet or, if it has no notes, the only one that has. With it, the place of its header."""
    found = []
    for sheet in sheets:
        first_rows = [row for _, row in islice(numbered(workbooks.sheet_rows(sheet, path)), 2 * HEADER_WITHIN)]
        if header := columns.header_among(first_rows):
            found.append((sheet, header))
    if not found:
        raise columns.missing(path)
    best = max(header.merit for _, header in found)
    (sheet, header), *equals = [(sheet, header) for sheet, header in found if header.merit == best]
    others = ", ".join(f"'{other.title}'" for other, _ in found if other is not sheet)
    if equals and sheet is not sheets[0]:
        raise ReboticaError(f"{path}: the sheets '{sheet.title}', {others} all have notes. Save it with one open.")
    if others:
        log.warning("%s: the sheet '%s' is read, and not %s. To read another, save it open.", path, sheet.title, others)
    return sheet, header.place


def _json_rows(path: Path, columns: Columns, encoding: str | None) -> Iterator[NoteRow]:
    """Exporters leave out a key whose value is null, so the first objects together tell the columns."""
    records = _json_records(path, encoding)
    first = list(islice(records, _ROWS_AT_ONCE))
    keys = list({key: None for _, record in first if isinstance(record, dict) for key in record})
    distinct = list({plain_heading(key): key for key in keys}.values())
    has_ids = bool(keys) and columns.layout(distinct, path).id is not None
    for number, record in chain(first, records):
        if not isinstance(record, dict):
            yield NoteRow.faulty(number, "it is not a JSON object. Write one object for each note")
            continue
        lacking = [name for name in columns.carried if not Columns(text=name).has_notes(list(record))]
        headings, values = [*record, *lacking], [*record.values(), *[None] * len(lacking)]
        layout = columns.layout(headings, path) if columns.has_notes(headings) else None
        if layout and (layout.id is not None or not has_ids):
            yield _typed_row(number, values, layout)
        else:
            yield NoteRow.faulty(number, "it lacks the id or the text. Add it")


def _json_records(path: Path, encoding: str | None) -> Iterator[tuple[int, object]]:
    """An object on each line, whatever the suffix, or else one array or object for the whole file."""
    lines = ((number, line) for number, line in enumerate(stream_lines(path, encoding, True), 1) if line.strip())
    first = list(islice(lines, 2))
    opening = first[0][1].strip() if first else ""
    may_be_document = opening.startswith("[") or path.suffix.lower() == ".json"
    if not may_be_document or (len(first) > 1 and _parsed(opening) is not None):
        yield from ((number, _parsed(line)) for number, line in chain(first, lines))
        return
    if path.stat().st_size > _LARGEST_JSON:
        raise ReboticaError(f"{path}: past the limit of {_LARGEST_JSON // 10**6} MB for JSON. Export it as JSONL.")
    document = _parsed("".join(line for _, line in chain(first, lines)))
    if isinstance(document, dict):
        arrays = [value for value in document.values() if isinstance(value, list) and _are_objects(value)]
        document = arrays[0] if len(arrays) == 1 and not Columns().has_notes(list(document)) else [document]
    if not isinstance(document, list):
        raise ReboticaError(f"{path}: not a whole JSON array of notes. Export it again, with an object for each note.")
    yield from enumerate(({"text": item} if isinstance(item, str) else item for item in document), 1)


def _are_objects(values: Iterable[object]) -> bool:
    return isinstance(next(iter(values), None), dict)


def _parsed(source: str) -> object:
    try:
        return json.loads(source)
    except (ValueError, RecursionError):
        return None


def _parquet_rows(path: Path, columns: Columns) -> Iterator[NoteRow]:
    require("pyarrow", "tables")
    import pyarrow
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            stored, index = file.schema_arrow.names, _Index(file.schema_arrow.pandas_metadata)
            headings = [*stored, index.name if index.name not in stored else ""]  # the last is the index
            layout = columns.layout(headings, path)
            if layout.id is None and index.holds_ids and headings[layout.text] not in index.columns:
                layout = layout._replace(id=len(stored))
            used = {headings[column] for column in (layout.id, layout.text, *layout.carried) if column is not None}
            wanted = [name for name in stored if name in used or name in index.columns]
            records = (row for batch in file.iter_batches(_ROWS_AT_ONCE, columns=wanted) for row in batch.to_pylist())
            for position, record in enumerate(records):
                yield _typed_row(position + 1, [*map(record.get, stored), index.label(position, record)], layout)
    except (pyarrow.ArrowException, OSError) as error:
        raise ReboticaError(f"{path}: not a whole Parquet file. Export it again.") from error


class _Index:
    """The index of the pandas frame that a Parquet file was saved from: some of its columns, or a range."""

    def __init__(self, metadata: dict[str, Any] | None) -> None:
        levels = (metadata or {}).get("index_columns", [])
        self.columns = [level for level in levels if isinstance(level, str)]
        counted = next((level for level in levels if isinstance(level, dict)), {})
        self.name = str(counted.get("name") or "")
        self.start, self.step = counted.get("start", 0), counted.get("step", 1)
        self.holds_ids = bool(self.columns or self.name) or (self.start, self.step) != (0, 1)

    def label(self, position: int, record: dict[str, Any]) -> str:
        if self.columns:
            return "_".join(_typed_cell(record[name]) for name in self.columns)
        return str(self.start + position * self.step)


def _typed_row(number: int, values: Sequence[object], layout: Layout) -> NoteRow:
    text = values[layout.text]
    if not isinstance(text, str | bytes | None):
        return NoteRow.faulty(number, f"its text is a {type(text).__name__}. Export that column as text")
    return layout.row(number, list(map(_typed_cell, values)))


def _typed_cell(value: object) -> str:
    if isinstance(value, bytes):  # Hive and Impala store text so. A row with a byte that is not UTF-8 fails later.
        return value.decode(errors="surrogateescape")
    # Unlike a spreadsheet, these formats keep every digit of a whole number.
    return str(value) if isinstance(value, int) else cell_text(value)
