"""Mentions as a table, a row each, written as they come."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import islice
from pathlib import Path
from typing import IO, Any

from rebotica.document import NUMBER_COLUMNS
from rebotica.errors import ReboticaError

Row = dict[str, Any]
Opener = Callable[[str], IO[bytes]]  # gives the file of that name, the same one each time
_FORMULA_START = re.compile(r"(?:^|(?<=;))(?=\s*[-=+@])")
_NEGATIVE_NUMBER = re.compile(r"-\d+(?:[.,]\d+)?")
_ROWS_A_GROUP = 20_000
_OTHER_TABLES = ("json", "tsv", "xls", "xlsm", "ods")


class Format(StrEnum):
    BRAT = "brat"
    JSONL = "jsonl"
    CSV = "csv"
    PARQUET = "parquet"
    XLSX = "xlsx"
    OMOP = "omop"
    FHIR = "fhir"

    @property
    def is_one_table(self) -> bool:
        return self in (Format.JSONL, Format.CSV, Format.PARQUET, Format.XLSX)

    @property
    def needs_facts(self) -> bool:
        return self in (Format.OMOP, Format.FHIR)


@dataclass(frozen=True)
class NoteResult:
    """A note's rows, with what its own table says of it. Dates are ISO."""

    id: str
    text: str = field(repr=False)
    rows: Sequence[Row] = field(repr=False)
    kept: Mapping[str, str | None] = field(default_factory=dict, repr=False)
    patient: str = field(default="", repr=False)
    date: str = ""
    processed: str = ""
    directions: Sequence[Sequence[Any]] = field(default=(), repr=False)  # those of its Document, for a record


def format_for(out: Path, named: Format | None) -> Format:
    """The format that the user named, or else the one that OUT's suffix implies."""
    suffix = "" if out.is_dir() else out.suffix.lower().removeprefix(".")
    implied = next((kind for kind in Format if kind == suffix and kind.is_one_table), None)
    if named and named.needs_facts and (implied or suffix in (*_OTHER_TABLES, "ndjson")):
        raise ReboticaError(f"{out}: --format {named} writes several files. Give a folder for them.")
    if suffix in _OTHER_TABLES or (implied and named and implied != named):
        raise ReboticaError(
            f"{out}: results cannot have that suffix. Use .csv, .jsonl, .parquet or .xlsx, to match --format."
        )
    return named or implied or Format.BRAT


def write_rows(rows: Iterable[Row], kind: Format, file: IO[bytes], columns: Sequence[str]) -> None:
    if kind == Format.PARQUET:
        _write_parquet(rows, file, columns)
    elif kind == Format.XLSX:
        from rebotica.formats.writers.excel import write_workbook

        write_workbook(rows, file, columns)
    elif kind == Format.CSV:
        # Excel reads a CSV as UTF-8 only if it starts with a byte-order mark.
        with csv_writer(file, "utf-8-sig") as writer:
            writer.writerow(map(as_plain_cell, columns))
            writer.writerows([as_plain_cell(row[column]) for column in columns] for row in rows)
    else:
        file.writelines(f"{json.dumps(row, ensure_ascii=False)}\n".encode() for row in rows)


@contextmanager
def csv_writer(file: IO[bytes], encoding: str = "utf-8") -> Iterator[Any]:
    text = io.TextIOWrapper(file, encoding, newline="")
    try:
        yield csv.writer(text)
    finally:
        text.detach()


def as_plain_cell(value: object) -> object:
    """An apostrophe stops a spreadsheet from running a cell. A Spanish Excel also starts one after each semicolon."""
    if not isinstance(value, str) or _NEGATIVE_NUMBER.fullmatch(value):
        return value
    may_be_formula = ";" in value or not value[:1].isalnum()
    return _FORMULA_START.sub("'", value) if may_be_formula else value


def _write_parquet(rows: Iterable[Row], file: IO[bytes], columns: Sequence[str]) -> None:
    import pyarrow
    import pyarrow.parquet

    schema = pyarrow.schema((column, NUMBER_COLUMNS.get(column, "string")) for column in columns)
    pending = iter(rows)
    with pyarrow.parquet.ParquetWriter(file, schema) as writer:
        while group := list(islice(pending, _ROWS_A_GROUP)):
            writer.write_table(pyarrow.Table.from_pylist(group, schema))
