"""A table of results as a person left it, laid over the rows that were stored when it was written."""

import json
import logging
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any
from unicodedata import normalize

from rebotica.batch.row_store import StoredRows
from rebotica.batch.tally import Sample
from rebotica.batch.task import read_stored_rows
from rebotica.corrections.cells import corrected
from rebotica.document import FACTS, ROLES, STATUS_OF_QUALIFIER, STATUSES, Mention
from rebotica.errors import ReboticaError
from rebotica.facts.lists.kinds import OUTWEIGH_STATUS
from rebotica.formats.notes.cells import plain_id
from rebotica.formats.notes.header import Columns, NoteRow
from rebotica.formats.notes.tables import read_note_rows
from rebotica.formats.scratch import scratch_database
from rebotica.formats.writers.results import from_plain_cell

log = logging.getLogger("rebotica")
Row = dict[str, Any]
_READ = [column.name for column in FACTS if column.source not in ("concept", "place")]
_EDITABLE = (*_READ, "ingredients", "atc", "cie10", "loinc")
_COLUMNS = ("start", "end", "type", "code", *_EDITABLE)
_NUMBERS = frozenset(["start", "end", *(column.name for column in FACTS if column.type == "float64")])
_CHOICES = {"role": ROLES, "status": STATUSES, "qualifier": tuple(STATUS_OF_QUALIFIER)}
_OF_CONCEPT = ("code", "term", "system", "display")
# What a spreadsheet makes of 1-1-1 or 1/2, and of a long code.
_MADE_A_DATE = re.compile(r"\d\d?/\d\d?/\d{4}|\d{4}-\d\d-\d\d.*|\d\d?-[a-z]{3,4}\.?|[a-z]{3,4}\.?-\d\d", re.IGNORECASE)
_LONGEST_KEPT_NUMBER = 11


class TableEdits:
    """A row that is gone is no mention, a new row is one, and a changed cell wins."""

    def __init__(self, path: Path, encoding: str | None, atc_of: Callable[[str], Iterable[str]]) -> None:
        self._path, self._atc_of = path, atc_of
        self._changed, self._dated, self._recoded = Sample(), Sample(), Sample()
        self._database = scratch_database("rows (note, number, cells, PRIMARY KEY (note, number))")
        for row in read_note_rows(path, Columns("document", "text", _COLUMNS), encoding):
            entry = plain_id(str(from_plain_cell(row.id or ""))), row.number, json.dumps(self._cells_of(row))
            self._database.execute("INSERT INTO rows VALUES (?, ?, ?)", entry)

    def laid_over(self, stored: StoredRows) -> StoredRows:
        rows, directions = read_stored_rows(stored.rows)
        written: dict[tuple[object, ...], list[Row]] = defaultdict(list)
        for row in rows:
            written[_place_of(row)].append(row)
        found, settled, note = [], set(), (plain_id(stored.note),)
        for number, packed in self._database.execute("SELECT number, cells FROM rows WHERE note = ?", note).fetchall():
            cells = json.loads(packed)
            old = _take_likest(written[_place_of(cells)], cells)
            found.append(new := self._edited(old, cells, str(number)))
            if any(new.get(name) != old.get(name) for name in _CHOICES):
                settled.add(new["start"])
        self._database.execute("DELETE FROM rows WHERE note = ?", note)
        directions = [each for each in directions if each[0] not in OUTWEIGH_STATUS or each[1] not in settled]
        return stored._replace(rows=json.dumps({"rows": found, "directions": directions}))

    def finish(self) -> None:
        """Call it when every note has been laid over."""
        if unknown := self._database.execute("SELECT min(number) FROM rows").fetchone()[0]:
            raise ReboticaError(
                f"{self._path}, row {unknown}: its note is not one that was annotated into this table. Put its "
                "'document' back as it was: a spreadsheet drops the zeros before an id."
            )
        for rows, level, what in (
            (self._changed, logging.INFO, "were edited, and the records follow them"),
            (
                self._dated,
                logging.WARNING,
                "have a date for a dose or a value, so the old cell stands. Type it as text",
            ),
            (self._recoded, logging.WARNING, "have a new code, which no record follows. Edit ingredients or cie10"),
        ):
            if rows.count:
                log.log(level, "%s: %d rows %s. They are: %s", self._path, rows.count, what, rows)

    def close(self) -> None:
        self._database.close()

    def _cells_of(self, row: NoteRow) -> Row:
        if row.fault:
            raise ReboticaError(f"{self._path}, row {row.number}: {row.fault}.")
        cells: Row = {"text": from_plain_cell(row.text)}
        for name, cell in zip(_COLUMNS, row.carried, strict=True):
            try:
                cells[name] = _typed(name, str(from_plain_cell(cell)).strip())
            except (ValueError, OverflowError):
                wanted = f"one of {', '.join(_CHOICES[name])}" if name in _CHOICES else "a number"
                raise ReboticaError(f"{self._path}, row {row.number}: its {name} must be {wanted}.") from None
        return cells

    def _edited(self, old: Row, cells: Row, number: str) -> Row:
        changes = {name: cells[name] for name in _EDITABLE if _differs(cells[name], old.get(name))}
        if dated := [name for name in changes if name != "when" and _MADE_A_DATE.fullmatch(str(changes[name]))]:
            self._dated.add(number)
            changes = {name: cell for name, cell in changes.items() if name not in dated}
        if "amount_unit" not in changes:
            changes = {name: cell for name, cell in changes.items() if not _is_in_thousands(cell, old.get(name))}
        code = old.get("code") or ""
        is_recoded = old and len(code) <= _LONGEST_KEPT_NUMBER and (cells["code"] or "") != code
        if is_recoded and changes.keys().isdisjoint(("ingredients", "cie10", "loinc")):
            self._recoded.add(number)
        if old and not changes:
            return old
        self._changed.add(number)
        row = old or {name: cells[name] for name in ("start", "end", "text", "type")} | {"sentence": cells["text"]}
        facts: Row = {name: row.get(name) for name in _READ}
        mention = Mention(row["start"], row["end"], row["type"], row["text"], **facts)
        mended = corrected(mention, {name: cell for name, cell in changes.items() if name in _READ})
        return row | self._following(changes) | changes | {name: getattr(mended, name) for name in _READ}

    def _following(self, changes: Row) -> Row:
        """Another drug has another ATC code, and the old drug's concept is not its own."""
        if "ingredients" not in changes:
            return {}
        return dict.fromkeys(_OF_CONCEPT) | {"atc": "+".join(self._atc_of(changes["ingredients"] or "")) or None}


def _typed(name: str, cell: str) -> object:
    if name in ("start", "end"):
        return int(float(cell))
    if cell and name in _CHOICES and cell.lower() not in _CHOICES[name]:
        raise ValueError
    if cell and name in _NUMBERS:
        return float(cell.replace(",", "."))
    return (cell.lower() if name in _CHOICES else cell) or None


def _place_of(row: Row) -> tuple[object, ...]:
    return row["start"], row["end"], row["type"]


def _take_likest(rows: list[Row], cells: Row) -> Row:
    """A series or a taper has several rows at one place. A row that a person added has none."""
    likest = min(rows, key=lambda row: sum(_differs(cells[name], row.get(name)) for name in _EDITABLE), default={})
    if likest:
        rows.remove(likest)
    return likest


def _is_in_thousands(cell: object, old: object) -> bool:
    """A spreadsheet may write 2000 as 2.000."""
    return isinstance(cell, float) and round(cell * 1000, 6) == old


def _differs(cell: object, old: object) -> bool:
    """A spreadsheet rounds a long fraction, and writes 1,10 as 1,1."""
    try:
        new_number, old_number = (float(str(each).replace(",", ".")) for each in (cell, old))
    except ValueError:
        return normalize("NFC", str(cell)).split() != normalize("NFC", str(old)).split()
    return abs(new_number - old_number) > 1e-6 * abs(old_number)
