"""Telling one kind of table from another."""

from pathlib import Path

from rebotica.errors import ReboticaError
from rebotica.formats.headers import Fit, find_header, plain_heading
from rebotica.terminology.readers import lists
from rebotica.terminology.readers.own_table import read_own_table
from rebotica.terminology.readers.rows import TableRow, read_table_rows
from rebotica.terminology.terms import FORMATS, SemanticTags, Terminology

_DRUGCENTRAL = frozenset({"drugname", "idtype", "identifier"})
_PATIENT_SET = frozenset({"conceptid", "active", "fsn"})
_RF2 = frozenset({"effectivetime", "moduleid"})


def read_table(path: Path, tags: SemanticTags) -> Terminology:
    try:
        rows, torn = read_table_rows(path)
    except ReboticaError as error:
        raise ReboticaError(f"{error} {FORMATS}") from error
    terminology = _read_by_kind(path, rows, tags)
    terminology.problems += [f"{path}, row {number}: left out, as a quote is never closed" for number in torn]
    return terminology


def _read_by_kind(path: Path, rows: list[TableRow], tags: SemanticTags) -> Terminology:
    header = find_header([row.cells for row in rows], lambda place: _fit_of_published_list(rows[place]))
    if header is None:
        return read_own_table(path, rows)
    headings = _headings(rows[header.place])
    if _RF2.issubset(headings):
        raise ReboticaError(f"{path}: one file of an RF2 release. Give the release's folder or zip.")
    read = lists.read_drugcentral if _DRUGCENTRAL.issubset(headings) else lists.read_patient_set
    return read(path, headings, rows[header.place + 1 :], tags)


def _fit_of_published_list(row: TableRow) -> Fit | None:
    headings = _headings(row)
    return Fit() if any(needed.issubset(headings) for needed in (_DRUGCENTRAL, _PATIENT_SET, _RF2)) else None


def _headings(row: TableRow) -> list[str]:
    return ["".join(filter(str.isalnum, plain_heading(cell))) for cell in row.cells]
