"""Mentions as a table, a row each, written as they come."""

import csv
import io
import json
from collections.abc import Iterable
from enum import StrEnum
from itertools import islice
from pathlib import Path
from typing import IO, Any

from rebotica.document import NUMBER_COLUMNS
from rebotica.errors import ReboticaError

Row = dict[str, Any]
_FORMULA_STARTS = ("=", "+", "-", "@")
_ROWS_A_GROUP = 20_000
_OTHER_TABLES = ("json", "tsv", "xls", "xlsx")


class Format(StrEnum):
    BRAT = "brat"
    JSONL = "jsonl"
    CSV = "csv"
    PARQUET = "parquet"


def format_for(out: Path, named: Format | None) -> Format:
    """The format that the user named, or else the one that OUT's suffix implies."""
    suffix = "" if out.is_dir() else out.suffix.lower().removeprefix(".")
    implied = next((kind for kind in Format if kind == suffix and kind != Format.BRAT), None)
    if suffix in _OTHER_TABLES or (implied and named and implied != named):
        raise ReboticaError(f"{out}: results cannot have that suffix. Use .csv, .jsonl or .parquet, to match --format.")
    return named or implied or Format.BRAT


def write_rows(rows: Iterable[Row], kind: Format, file: IO[bytes], columns: tuple[str, ...]) -> None:
    if kind == Format.PARQUET:
        _write_parquet(rows, file, columns)
        return
    # Excel reads a CSV as UTF-8 only if it starts with a byte-order mark.
    text = io.TextIOWrapper(file, "utf-8-sig" if kind == Format.CSV else "utf-8", newline="")
    try:
        if kind == Format.CSV:
            writer = csv.writer(text)
            writer.writerow(columns)
            writer.writerows([as_plain_cell(row[column]) for column in columns] for row in rows)
        else:
            text.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    finally:
        text.detach()


def as_plain_cell(value: object) -> object:
    """An apostrophe stops a spreadsheet from running a cell. A Spanish Excel also starts one after each semicolon."""
    if not isinstance(value, str):
        return value
    return ";".join(f"'{part}" if part.lstrip().startswith(_FORMULA_STARTS) else part for part in value.split(";"))


def _write_parquet(rows: Iterable[Row], file: IO[bytes], columns: tuple[str, ...]) -> None:
    import pyarrow
    import pyarrow.parquet

    types = {column: NUMBER_COLUMNS.get(column, "string") for column in columns}
    schema, pending = pyarrow.schema(types.items()), iter(rows)
    with pyarrow.parquet.ParquetWriter(file, schema) as writer:
        while group := list(islice(pending, _ROWS_A_GROUP)):
            writer.write_table(pyarrow.Table.from_pylist(group, schema))
