"""A hospital's own cues, headings and names, from a table."""

from collections.abc import Collection, Mapping
from itertools import islice
from pathlib import Path
from typing import get_args

from rebotica.document import ROLES, STATUSES
from rebotica.errors import ReboticaError
from rebotica.facts.rules import TARGETS, Cue, Direction, Rules
from rebotica.formats.tables import read_rows
from rebotica.text.folding import fold

MOST_ROWS = 20_000
_OTHER_MEANINGS = ("ignore", "stop", "route", "frequency", "result")
_KINDS = ("cue", "heading", "name")
_ROWS_ABOVE_HEADER = 10


def add_cue_file(rules: Rules, path: Path) -> None:
    rows = list(islice(read_rows(path, multiline=False), MOST_ROWS + 1))
    if len(rows) > MOST_ROWS:
        raise ReboticaError(f"{path}: more than the limit of {MOST_ROWS:,} rows. Give a table of cues and headings.")
    names = [[_keyword(cell) for cell in cells] for _, cells in rows[:_ROWS_ABOVE_HEADER]]
    header = next((cells for cells in names if "phrase" in cells and "meaning" in cells), None)
    if header is None:
        raise ReboticaError(f"{path}: no header with the columns 'phrase' and 'meaning'. Add it as the first row.")
    for number, cells in rows[names.index(header) + 1 :]:
        if [_keyword(cell) for cell in cells] == header or cells[0].startswith("#"):
            continue
        try:
            _add_row(rules, dict(zip(header, map(str.strip, cells), strict=False)))
        except ValueError as error:
            raise ReboticaError(f"{path}, row {number}: {error}. Correct the row.") from error


def _keyword(cell: str) -> str:
    return "_".join(map(fold, cell.replace("-", " ").split()))


def _one_of(cell: str, column: str, allowed: Collection[str]) -> str:
    if _keyword(cell) not in allowed:
        raise ValueError(f"its {column} must be one of {', '.join(allowed)}")
    return _keyword(cell)


def _add_row(rules: Rules, row: Mapping[str, str]) -> None:
    phrase, meaning = row.get("phrase", ""), row.get("meaning", "")
    if not phrase:
        raise ValueError("it has no phrase")
    usual_kind = "heading" if _keyword(meaning) in rules.sections else "cue"
    kind = _one_of(row.get("kind") or usual_kind, "kind", _KINDS)
    if kind == "heading":
        words = "".join(" " if sign in ":./-()" else sign for sign in phrase)
        rules.add_headings([words], _one_of(meaning, "meaning", rules.sections))
    elif kind == "name":
        rules.add_names([phrase], _one_of(meaning, "meaning", ROLES))
    else:
        meanings = (*STATUSES, *ROLES, *_OTHER_MEANINGS, *rules.sections)
        rules.add_cues([phrase], _cue(_one_of(meaning, "meaning", meanings), row))


def _cue(meaning: str, row: Mapping[str, str]) -> Cue:
    direction = _one_of(row.get("direction") or "both", "direction", get_args(Direction))
    targets = row.get("applies_to", "").replace("+", " ").replace(",", " ").split() or TARGETS
    applies_to = frozenset(_one_of(target, "applies_to", TARGETS) for target in targets)
    if meaning in ROLES:
        return Cue("role", direction, applies_to, role=meaning)
    if meaning not in (*STATUSES, *_OTHER_MEANINGS):
        raise ValueError("its meaning is a kind of section, so its kind must be heading")
    per_day = row.get("per_day", "").replace(",", ".")
    if per_day and not per_day.replace(".", "", 1).isdecimal():
        raise ValueError("its per_day must be a number")
    return Cue(meaning, direction, applies_to, per_day=float(per_day) if per_day else None, is_own=True)
