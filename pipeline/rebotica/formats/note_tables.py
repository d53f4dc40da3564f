"""Tables with a note in each row: CSV, TSV, xlsx, JSONL and Parquet."""

import json
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from rebotica.errors import ReboticaError, require
from rebotica.formats.tables import cell_text, read_rows, stream_lines

SUFFIXES = (".csv", ".tsv", ".xlsx", ".jsonl", ".ndjson", ".parquet")
_USUAL_IDS = ("id", "document", "documento")
_USUAL_TEXTS = ("text", "texto", "note", "nota")
_HEADER_WITHIN = 30
_ROWS_AT_ONCE = 256


class NoteRow(NamedTuple):
    number: int
    id: str | None  # None if the table has no ids
    text: str
    fault: str = ""


@dataclass(frozen=True)
class Columns:
    """The headings that the user named. Letter case, accents and outer spaces do not count."""

    id: str | None = None
    text: str | None = None

    def find(self, headings: Sequence[str]) -> tuple[int | None, int] | None:
        id_column, text_column = _position(headings, self.id, _USUAL_IDS), _position(headings, self.text, _USUAL_TEXTS)
        return None if text_column is None or (self.id and id_column is None) else (id_column, text_column)

    def missing(self, path: Path) -> ReboticaError:
        # The first row is not quoted: without a header, it is a patient's note.
        wanted = " and ".join(f"'{name}'" for name in (self.id, self.text or "text") if name)
        return ReboticaError(f"{path}: no header with {wanted}. Name its columns with --id-column and --text-column.")


def read_note_rows(path: Path, columns: Columns, encoding: str | None) -> Iterator[NoteRow]:
    if path.suffix.lower() == ".parquet":
        return _parquet_rows(path, columns)
    reader = _json_rows if path.suffix.lower() in (".jsonl", ".ndjson") else _sheet_rows
    return reader(path, columns, encoding)


def _sheet_rows(path: Path, columns: Columns, encoding: str | None) -> Iterator[NoteRow]:
    rows = read_rows(path, encoding)
    header = next((row for _, row in islice(rows, _HEADER_WITHIN) if columns.find(row)), [])
    if not (found := columns.find(header)):
        raise columns.missing(path)
    id_column, text_column = found
    for number, row in rows:
        cells = row + [""] * (len(header) - len(row))
        if any(cell.strip() for cell in cells[len(header) :]):
            yield NoteRow(
                number, None, "", "it has more cells than the header. Quote any text that holds the separator"
            )
        elif cells != header:
            yield NoteRow(number, None if id_column is None else cells[id_column], cells[text_column])


def _json_rows(path: Path, columns: Columns, encoding: str | None) -> Iterator[NoteRow]:
    is_first = True
    for number, line in enumerate(stream_lines(path, encoding), 1):
        if not line.strip():
            continue
        try:
            keys, values = zip(*json.loads(line).items(), strict=True)
        except (ValueError, AttributeError, RecursionError):
            yield NoteRow(number, None, "", "it is not a JSON object. Write one object on each line")
            continue
        if found := columns.find(keys):
            yield _typed_row(number, values, *found)
        elif is_first:
            raise columns.missing(path)
        else:
            yield NoteRow(number, None, "", "it lacks the id or the text. Add it")
        is_first = False


def _parquet_rows(path: Path, columns: Columns) -> Iterator[NoteRow]:
    require("pyarrow", "tables")
    import pyarrow
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            headings = file.schema_arrow.names
            if not (found := columns.find(headings)):
                raise columns.missing(path)
            wanted = [headings[column] for column in found if column is not None]
            records = (row for batch in file.iter_batches(_ROWS_AT_ONCE, columns=wanted) for row in batch.to_pylist())
            for number, record in enumerate(records, 1):
                yield _typed_row(number, [record.get(heading) for heading in headings], *found)
    except (pyarrow.ArrowException, OSError) as error:
        raise ReboticaError(f"{path}: not a whole Parquet file. Export it again.") from error


def _typed_row(number: int, values: Sequence[object], id_column: int | None, text_column: int) -> NoteRow:
    text, name = values[text_column], None if id_column is None else values[id_column]
    if not isinstance(text, str | None):
        return NoteRow(number, None, "", f"its text is a {type(text).__name__}. Export that column as text")
    # Unlike a spreadsheet, these formats keep every digit of a whole number.
    return NoteRow(
        number, None if id_column is None else str(name) if isinstance(name, int) else cell_text(name), text or ""
    )


def _position(headings: Sequence[str], named: str | None, usual: Sequence[str]) -> int | None:
    if named in headings:
        return headings.index(named)
    plain = list(map(_plain, headings))
    return next((plain.index(name) for name in ([_plain(named)] if named else usual) if name in plain), None)


def _plain(heading: str) -> str:
    letters = unicodedata.normalize("NFKD", heading[:200].casefold())
    return " ".join("".join(letter for letter in letters if not unicodedata.combining(letter)).split())
