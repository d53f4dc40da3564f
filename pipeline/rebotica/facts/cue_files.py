"""A hospital's own cues, headings and names, from a table."""

import math
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from rebotica.document import ROLES, STATUSES
from rebotica.errors import ReboticaError
from rebotica.formats.headers import Fit, find_header
from rebotica.formats.tables import read_rows
from rebotica.text.folding import fold
from rebotica.text.phrase_index import spellings

MOST_ROWS = 20_000
# What a cue may govern: a substance in one of its roles, a disease or symptom, or a procedure.
TARGETS = (*ROLES, "finding", "procedure")
DIRECTIONS = ("forward", "backward", "both")
DETAIL_MEANINGS = ("route", "frequency", "result")
CUE_MEANINGS = (*STATUSES, *ROLES, "ignore", "stop", *DETAIL_MEANINGS)
_KINDS = ("cue", "heading", "name")


class CueRow(NamedTuple):
    """A row of such a table. docs/cues.md explains its columns."""

    phrase: str
    meaning: str
    kind: str = "cue"
    direction: str = "both"
    applies_to: frozenset[str] = frozenset(TARGETS)
    per_day: float | None = None


def read_cue_file(path: Path, section_kinds: Collection[str]) -> Iterator[CueRow]:
    rows = list(islice(read_rows(path, multiline=False), MOST_ROWS + 1))
    if len(rows) > MOST_ROWS:
        raise ReboticaError(f"{path}: more than the limit of {MOST_ROWS:,} rows. Give a table of cues and headings.")
    table = [cells for _, cells in rows]
    found = find_header(
        table, lambda place: Fit() if {"phrase", "meaning"} <= set(map(_keyword, table[place])) else None
    )
    if found is None:
        raise ReboticaError(f"{path}: no header with the columns 'phrase' and 'meaning'. Add it as the first row.")
    header = list(map(_keyword, table[found.place]))
    for number, cells in rows[found.place + 1 :]:
        if [_keyword(cell) for cell in cells] == header or cells[0].startswith("#"):
            continue
        try:
            row = _cue_row(dict(zip(header, map(str.strip, cells), strict=False)), section_kinds)
            spellings(row.phrase, {})
        except ValueError as error:
            raise ReboticaError(f"{path}, row {number}: {error}. Correct the row.") from error
        yield row


def _keyword(cell: str) -> str:
    return "_".join(map(fold, cell.replace("-", " ").split()))


def _one_of(cell: str, column: str, allowed: Collection[str]) -> str:
    if _keyword(cell) not in allowed:
        raise ValueError(f"its {column} must be one of {', '.join(allowed)}")
    return _keyword(cell)


def _cue_row(cells: Mapping[str, str], section_kinds: Collection[str]) -> CueRow:
    phrase, meaning = cells.get("phrase", ""), cells.get("meaning", "")
    if not phrase:
        raise ValueError("it has no phrase")
    usual_kind = "heading" if _keyword(meaning) in section_kinds else "cue"
    kind = _one_of(cells.get("kind") or usual_kind, "kind", _KINDS)
    if kind == "heading":
        words = "".join(" " if sign in ":./-()" else sign for sign in phrase)
        return CueRow(words, _one_of(meaning, "meaning", section_kinds), kind)
    if kind == "name":
        return CueRow(phrase, _one_of(meaning, "meaning", ROLES), kind)
    if _one_of(meaning, "meaning", (*CUE_MEANINGS, *section_kinds)) not in CUE_MEANINGS:
        raise ValueError("its meaning is a kind of section, so its kind must be heading")
    direction = _one_of(cells.get("direction") or "both", "direction", DIRECTIONS)
    return CueRow(phrase, _keyword(meaning), kind, direction, _targets(cells), _per_day(cells))


def _targets(cells: Mapping[str, str]) -> frozenset[str]:
    targets = cells.get("applies_to", "").replace("+", " ").replace(",", " ").split() or TARGETS
    return frozenset(_one_of(target, "applies_to", TARGETS) for target in targets)


def _per_day(cells: Mapping[str, str]) -> float | None:
    if not cells.get("per_day"):
        return None
    with suppress(ValueError):
        if 0 <= (per_day := float(cells["per_day"].replace(",", "."))) < math.inf:
            return per_day
    raise ValueError("its per_day must be a number")
