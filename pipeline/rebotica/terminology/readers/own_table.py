"""A user's own table: SNOMED CT ids with their terms, or a hospital's list in a code system of its own."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from rebotica.document import SNOMED_CT
from rebotica.terminology import codes, systems
from rebotica.terminology.readers.columns import TermColumns, find_columns
from rebotica.terminology.readers.rows import TableRow, is_shifted, is_workbook, says_no, usual_width
from rebotica.terminology.terms import Listed, Terminology, known_tag, spellings, without_known_tag
from rebotica.text.folding import fold
from rebotica.text.tokens import words

_OWN_CODE = re.compile(r"\w[\w.,:/+\-]*")
_WHOLE_NUMBER = re.compile(r"(\d+)(?:[.,]0+)?")
_DRUG_TAGS = ("", "substance", "product", "medicinal product", "medicinal product form", "clinical drug")
_DIAGNOSIS = "disorder"
_GOES_ON = "it goes on in the next line. Quote any cell that holds a line break"
_CLASHES_SHOWN = 5


def read_own_table(path: Path, rows: Sequence[TableRow]) -> Terminology:
    columns = find_columns(path, rows)
    terminology = Terminology(path.name, own=True)
    entries = list(_whole_rows(path, rows[columns.body :], columns, terminology.problems))
    cells = [row.cell(columns.code) for row in entries]
    found = _systems(path, entries, columns, terminology.problems)
    own_codes = _own_codes([cell for cell, system in zip(cells, found, strict=True) if systems.is_local(system)])
    for row, cell, system in zip(entries, cells, found, strict=True):
        code = own_codes[cell] if systems.is_local(system) else codes.tidy(cell)
        if fault := _fault(code, system):
            terminology.problems.append(f"{path}, row {row.number}: the code {code} is left out, as {fault}")
        else:
            terminology.add_terms(code, (without_known_tag(row.cell(column)) for column in columns.terms))
            terminology.listed.append(_listed(row, columns, code, system))
    if not terminology.terms and terminology.problems and columns.system is None:
        terminology.problems[0] += ". If these are codes of your own, add a column 'system' with their system's URI"
    terminology.problems += clashes(path, terminology.listed)
    if columns.passed_over:
        headings = ", ".join(map(repr, columns.passed_over))
        terminology.problems.insert(
            0, f"{path}: not read as terms: {headings}. Head a column 'synonym' to have it read"
        )
    return terminology


def clashes(path: Path, listed: Sequence[Listed]) -> Iterator[str]:
    """A message for each name that has several codes."""
    holders: dict[tuple[str, ...], dict[str, tuple[str, Listed]]] = defaultdict(dict)
    for entry in listed:
        for name in entry.names:
            holders[entry.layer, *map(fold, words(name))].setdefault(entry.code, (name, entry))
    for by_code in holders.values():
        if len(by_code) > 1:
            names, entries = zip(*by_code.values(), strict=True)
            shown = " and ".join(f"{entry.code} ({entry.place})" for entry in entries[:_CLASHES_SHOWN])
            yield f"{path}: {names[0]!r} is ambiguous, as it has {len(by_code)} codes: {shown}. Keep one, or rename one"


def _whole_rows(path: Path, rows: Sequence[TableRow], columns: TermColumns, problems: list[str]) -> Iterator[TableRow]:
    """The active ones with a code and a term, each in its place."""
    header = [fold(cell.strip()) for cell in columns.header.cells] if columns.header else []
    rows = [row for row in rows if not says_no(row.cell(columns.active))]
    rows = [row for row in rows if [fold(cell.strip()) for cell in row.cells] != header]
    width = len(header) or usual_width(rows)
    with_digits = sum(bool(re.search(r"\d", row.cell(columns.code))) for row in rows)
    may_lack_digits = bool(header) and (columns.system is not None or not with_digits)
    widest = max(width, usual_width(rows))
    for row, following in zip(rows, [*rows[1:], None], strict=False):
        cause = "" if is_workbook(path) else _misplacement(row, following, columns, width, widest)
        if cause := cause or _lack(row, columns, may_lack_digits):
            problems.append(f"{path}, row {row.number}: left out, as {cause}")
        else:
            yield row


def _misplacement(row: TableRow, following: TableRow | None, columns: TermColumns, width: int, widest: int) -> str:
    """A separator too many may also push an empty last cell out, and leave the rest of a term in the next column."""
    if is_shifted(row, width) or (len(row.cells) > widest and width > 2):
        return "it has more cells than the others. Quote any cell that holds the separator"
    if following and len(row.cells) + len(following.cells) - 1 == width > len(row.cells) > 1:
        return "" if _has_code(following, columns) else _GOES_ON
    return ""


def _lack(row: TableRow, columns: TermColumns, may_lack_digits: bool) -> str:
    code = codes.unwrapped(row.cell(columns.code))
    is_code = (_OWN_CODE.fullmatch(code) and (may_lack_digits or re.search(r"\d", code))) or codes.looks_like_code(code)
    return "" if is_code and any(map(row.cell, columns.terms)) else "it lacks a code or a term"


def _has_code(row: TableRow, columns: TermColumns) -> bool:
    return codes.looks_like_code(row.cell(columns.code))


def _systems(path: Path, rows: Sequence[TableRow], columns: TermColumns, problems: list[str]) -> list[str]:
    """A system that a table states for some of its own codes holds for the rest of them."""
    stated = [systems.stated_system(cell) if (cell := row.cell(columns.system)) else "" for row in rows]
    unstated = [row.cell(columns.code) for row, system in zip(rows, stated, strict=True) if not system]
    derived = systems.derived_systems(path, unstated, columns.header.cell(columns.code) if columns.header else "")
    stated_own = set(filter(systems.is_local, stated))
    own = Counter(filter(_is_own, derived))
    if len(stated_own) == 1:
        derived = [min(stated_own) if systems.is_local(system) else system for system in derived]
    elif own:
        problems.insert(
            0,
            f"{path}: {own.total()} of {len(rows)} codes are not SNOMED CT ids, so they are taken as your own, in the "
            f"system {min(own)}. To state it, add a column 'system' with its URI, or with {SNOMED_CT}. What the list "
            "lacks keeps its SNOMED CT code: --facts gives each code's system",
        )
    pending = iter(derived)
    return [system or next(pending) for system in stated]


def _is_own(system: str) -> bool:
    return systems.is_local(system) and system not in systems.SIDE_SYSTEMS


def _own_codes(cells: Sequence[str]) -> dict[str, str]:
    """'.0' is a spreadsheet's doing only if all are whole numbers: Spain's national codes end in '.0' to '.9'."""
    written = {cell: codes.unwrapped(cell) for cell in cells}
    tidied = {cell: _WHOLE_NUMBER.fullmatch(codes.tidy(cell)) for cell in cells if not codes.is_rounded(written[cell])}
    if not all(tidied.values()):
        return written
    return written | {cell: number[1] for cell, number in tidied.items() if number}


def _fault(code: str, system: str) -> str | None:
    if system == SNOMED_CT and not codes.is_rounded(code) and not code.replace("+", "").isdecimal():
        return "a SNOMED CT id has only digits"
    return codes.fault(code) if system == SNOMED_CT or codes.is_rounded(code) else None


def _listed(row: TableRow, columns: TermColumns, code: str, system: str) -> Listed:
    """Many products share an ingredient, so that is no name of a row which has another."""
    ingredient = " ".join(row.cell(columns.ingredient).split())
    texts = [row.cell(column) for column in columns.terms if column != columns.ingredient]
    names = spellings(map(without_known_tag, texts)) or [ingredient]
    tag = next(filter(None, map(known_tag, texts)), "")
    of_tag = "" if tag in _DRUG_TAGS else tag
    layer = (
        row.cell(columns.layer).lower()
        or of_tag
        or columns.tag_of_all
        or (_DIAGNOSIS if system == systems.CIE10 else "")
    )
    return Listed(code, system, names, f"row {row.number}", ingredient, row.cell(columns.atc).upper(), layer)
