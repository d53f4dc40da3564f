"""Terminologies that are tables: the Global Patient Set, DrugCentral's identifiers, and a user's own."""

import re
from collections import Counter
from pathlib import Path

from rebotica.errors import ReboticaError
from rebotica.formats.tables import read_rows
from rebotica.linking import codes
from rebotica.linking.sources.terms import FORMATS, SemanticTags, Terminology, split_tag, without_known_tag
from rebotica.text.folding import fold

Rows = list[tuple[int, list[str]]]
_HEADER_WITHIN = 30
_CODE_HEADING = re.compile(r"cod|snomed|sct|conceptid|^id$|identif")
_TERM_HEADING = re.compile(
    r"term|name|nombre|descrip|display|fsn|s[iy]non[iy]m|su[b]?stanc|farmaco|principio|medicamento|concepto?$|^drug$"
)


def read_table(path: Path, tags: SemanticTags) -> Terminology:
    try:
        rows = list(read_rows(path, multiline=False))
    except ReboticaError as error:
        raise ReboticaError(f"{error} {FORMATS}") from error
    for position, (_, row) in enumerate(rows[:_HEADER_WITHIN]):
        headings = [re.sub(r"[\W_]", "", fold(cell)) for cell in row]
        if {"drugname", "idtype", "identifier"} <= set(headings):
            return _read_drugcentral(path, _by_heading(headings, rows[position + 1 :]))
        if {"conceptid", "active", "fsn"} <= set(headings):
            return _read_patient_set(path, _by_heading(headings, rows[position + 1 :]), tags)
        if {"effectivetime", "moduleid"} <= set(headings):
            raise ReboticaError(f"{path}: one file of an RF2 release. Give the release's folder or zip.")
    return _read_own(path, rows)


def _by_heading(headings: list[str], rows: Rows) -> list[tuple[int, dict[str, str]]]:
    padding = [""] * len(headings)
    return [(number, dict(zip(headings, map(str.strip, row + padding), strict=False))) for number, row in rows]


def _read_drugcentral(path: Path, rows: list[tuple[int, dict[str, str]]]) -> Terminology:
    terminology = Terminology(path.name)
    for number, row in rows:
        if row["idtype"].upper() == "SNOMEDCT_US":
            terminology.add(row["identifier"], [row["drugname"]], f"{path}, row {number}")
    return terminology


def _read_patient_set(path: Path, rows: list[tuple[int, dict[str, str]]], tags: SemanticTags) -> Terminology:
    terminology = Terminology(path.name)
    for number, row in rows:
        code, (name, tag) = row["conceptid"], split_tag(row["fsn"])
        if row["active"].lower() in ("0", "false", "falso"):
            terminology.inactive.add(code)
        elif codes.looks_like_code(code) and terminology.admits(code, tag, tags):
            terminology.add(code, [row.get("uspreferredterm", ""), name], f"{path}, row {number}")
    return terminology


def _read_own(path: Path, rows: Rows) -> Terminology:
    """Find the columns by what they hold, since a header is optional and may be in any language."""
    width = max((len(row) for _, row in rows), default=0)
    rows = [(number, row + [""] * (width - len(row))) for number, row in rows]
    code_column = _code_column(path, rows)
    first = next(position for position, (_, row) in enumerate(rows) if _is_entry(row, code_column))
    headers = [row for _, row in rows[:first] if _CODE_HEADING.search(fold(row[code_column].strip()))]
    term_columns = _term_columns(path, headers[-1] if headers else [], rows[first:], code_column)
    if headers:  # the rows between the header and the first sound entry are faulty ones, not a title
        first = max(position for position, (_, row) in enumerate(rows[:first]) if row == headers[-1]) + 1
    terminology = Terminology(path.name, own=True)
    for number, row in rows[first:]:
        texts = [without_known_tag(row[column]) for column in term_columns if row[column].strip()]
        if texts and codes.looks_like_code(row[code_column]):
            terminology.add(row[code_column], texts, f"{path}, row {number}")
        elif row not in headers:
            terminology.problems.append(f"{path}, row {number}: left out, as it lacks a code or a term")
    return terminology


def _is_entry(row: list[str], code_column: int) -> bool:
    return codes.looks_like_code(row[code_column]) and sum(bool(cell.strip()) for cell in row) > 1


def _code_column(path: Path, rows: Rows) -> int:
    alike: Counter[int] = Counter()
    sound: Counter[int] = Counter()
    for _, row in rows[:1000]:
        for column, cell in enumerate(row):
            if _is_entry(row, column):
                code = codes.tidy(cell)
                alike[column] += 1
                sound[column] += code.isdecimal() and not codes.fault(code)
    if not alike:
        raise ReboticaError(f"{path}: no column of codes beside a column of terms. {FORMATS}")
    return max(sorted(alike), key=lambda column: (sound[column], alike[column]))


def _term_columns(path: Path, header: list[str], rows: Rows, code_column: int) -> list[int]:
    others = [column for column in range(len(rows[0][1])) if column != code_column]
    wordy = [column for column in others if any(re.search(r"[^\W\d_]", row[column]) for _, row in rows)]
    named = [column for column in wordy if header and _TERM_HEADING.search(fold(header[column].strip()))]
    if not named and len(wordy) != 1:
        raise ReboticaError(
            f"{path}: {len(wordy)} columns could hold the terms. Head the columns 'code' and 'term', and quote any "
            f"term that holds the separator. {FORMATS}"
        )
    return named or wordy
