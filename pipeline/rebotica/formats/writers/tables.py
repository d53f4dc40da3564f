"""Mentions as one table, a row each. Each kind of table is written as its rows come, and read back to append to it."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import IO

from rebotica.document import NUMBER_COLUMNS
from rebotica.formats.writers.results import (
    ExportSettings,
    NoteResult,
    Opener,
    Row,
    as_plain_cell,
    csv_rows,
    csv_writer,
    from_plain_cell,
)

ONLY_FILE = ""  # the name by which a format of one table asks for its file
_ROWS_A_GROUP = 20_000


@dataclass(frozen=True)
class TableKind:
    write_rows: Callable[[Iterable[Row], IO[bytes], Sequence[str]], None]
    read_rows: Callable[[Path], Iterator[Row]]

    def write(self, notes: Iterable[NoteResult], open_file: Opener, settings: ExportSettings) -> None:
        columns = (*settings.columns, *settings.carried)
        rows: Iterable[Row] = ({**row, **note.kept} for note in notes for row in note.rows)
        if earlier := settings.earlier:
            empty_row = dict.fromkeys(columns)  # a table of an older release has fewer columns
            old_rows = self.read_rows(earlier.paths[ONLY_FILE])
            rows = chain((empty_row | row for row in old_rows if row["document"] not in earlier.new_notes), rows)
        self.write_rows(rows, open_file(ONLY_FILE), columns)

    def columns_in(self, paths: dict[str, Path]) -> list[str] | None:
        """None if the table has no rows, and so fits any columns."""
        return list(next(self.read_rows(paths[ONLY_FILE]), ())) or None


def _write_csv(rows: Iterable[Row], file: IO[bytes], columns: Sequence[str]) -> None:
    # Excel reads a CSV as UTF-8 only if it starts with a byte-order mark.
    with csv_writer(file, "utf-8-sig") as writer:
        writer.writerow(map(as_plain_cell, columns))
        cells = (map(row.__getitem__, columns) for row in rows)
        writer.writerows([cell and as_plain_cell(cell) for cell in row] for row in cells)


def _read_csv(path: Path) -> Iterator[Row]:
    rows = (map(from_plain_cell, row) for row in csv_rows(path))
    columns = list(next(rows, ()))
    return (dict(zip(columns, row, strict=True)) for row in rows)


def _write_jsonl(rows: Iterable[Row], file: IO[bytes], columns: Sequence[str]) -> None:
    encode = json.JSONEncoder(ensure_ascii=False).encode
    file.writelines(f"{encode(row)}\n".encode() for row in rows)


def _read_jsonl(path: Path) -> Iterator[Row]:
    with path.open("rb") as file:
        yield from map(json.loads, file)


def _write_parquet(rows: Iterable[Row], file: IO[bytes], columns: Sequence[str]) -> None:
    import pyarrow
    import pyarrow.parquet

    schema = pyarrow.schema((column, NUMBER_COLUMNS.get(column, "string")) for column in columns)
    pending = iter(rows)
    with pyarrow.parquet.ParquetWriter(file, schema) as writer:
        while group := list(islice(pending, _ROWS_A_GROUP)):
            writer.write_table(pyarrow.Table.from_pylist(group, schema))


def _read_parquet(path: Path) -> Iterator[Row]:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path) as file:
        for batch in file.iter_batches(1000):
            yield from batch.to_pylist()


# openpyxl takes a while to import, so only a run that writes a workbook does.
def _write_xlsx(rows: Iterable[Row], file: IO[bytes], columns: Sequence[str]) -> None:
    from rebotica.formats.writers.excel import write_workbook

    write_workbook(rows, file, columns)


def _read_xlsx(path: Path) -> Iterator[Row]:
    from rebotica.formats.writers.excel import read_workbook

    return read_workbook(path)


CSV = TableKind(_write_csv, _read_csv)
JSONL = TableKind(_write_jsonl, _read_jsonl)
PARQUET = TableKind(_write_parquet, _read_parquet)
XLSX = TableKind(_write_xlsx, _read_xlsx)
