"""Patients' records as a folder of CSV files, or as a workbook with a sheet for each. They are written as they come."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from typing import IO

from rebotica.formats.writers.results import Opener, Row, as_plain_cell, csv_writer

Tables = Mapping[str, Sequence[Row]]
Headings = Mapping[str, Sequence[str]]  # the columns of each table


def write_csv_files(records: Iterable[Tables], open_file: Opener, headings: Headings) -> None:
    with ExitStack() as stack:
        # Excel reads a CSV as UTF-8 only if it starts with a byte-order mark.
        writers = {name: stack.enter_context(csv_writer(open_file(f"{name}.csv"), "utf-8-sig")) for name in headings}
        for name, columns in headings.items():
            writers[name].writerow(columns)
        for tables in records:
            for name, columns in headings.items():
                writers[name].writerows([_cell(row[column]) for column in columns] for row in tables[name])


def write_sheets(records: Iterable[Tables], file: IO[bytes], headings: Headings) -> None:
    from rebotica.formats.writers.excel import workbook

    with workbook(file, headings) as append:
        for tables in records:
            for name in headings:
                for row in tables[name]:
                    append(name, row)


def _cell(value: object) -> object:
    """Spreadsheets and pandas both read true and false. A whole number has no point, which a Spanish Excel misreads."""
    if isinstance(value, bool):
        return str(value).lower()
    return int(value) if isinstance(value, float) and value.is_integer() else as_plain_cell(value)
