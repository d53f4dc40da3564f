"""Telling one kind of table from another."""

import re
from pathlib import Path

from rebotica.errors import ReboticaError
from rebotica.terminology.readers import lists
from rebotica.terminology.readers.own_table import read_own_table
from rebotica.terminology.readers.rows import Row, read_table_rows
from rebotica.terminology.terms import FORMATS, SemanticTags, Terminology
from rebotica.text.folding import fold

_HEADER_WITHIN = 30


def read_table(path: Path, tags: SemanticTags) -> Terminology:
    try:
        rows, torn = read_table_rows(path)
    except ReboticaError as error:
        raise ReboticaError(f"{error} {FORMATS}") from error
    terminology = _read_by_kind(path, rows, tags)
    terminology.problems += [f"{path}, row {number}: left out, as a quote is never closed" for number in torn]
    return terminology


def _read_by_kind(path: Path, rows: list[Row], tags: SemanticTags) -> Terminology:
    for position, row in enumerate(rows[:_HEADER_WITHIN]):
        headings = [re.sub(r"[\W_]", "", fold(cell)) for cell in row.cells]
        if {"drugname", "idtype", "identifier"} <= set(headings):
            return lists.read_drugcentral(path, headings, rows[position + 1 :], tags)
        if {"conceptid", "active", "fsn"} <= set(headings):
            return lists.read_patient_set(path, headings, rows[position + 1 :], tags)
        if {"effectivetime", "moduleid"} <= set(headings):
            raise ReboticaError(f"{path}: one file of an RF2 release. Give the release's folder or zip.")
    return read_own_table(path, rows)
