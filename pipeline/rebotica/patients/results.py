"""A patient's results, in order of time, with the latest of each test marked."""

from collections.abc import Iterable
from typing import NamedTuple

from rebotica.document import NO_CONCEPT
from rebotica.patients.record import DatedNote, MentionRow, RecordRow
from rebotica.text.phrase_index import phrase_key
from rebotica.text.quantities import cells

_COPIED = ("loinc", "value", "unit", "amount", "amount_unit", "when", "code", "system")


class _Timed(NamedTuple):
    """Sorts by time. Of two results of one note and day, the one that the note calls earlier comes first."""

    day: str
    note_number: int
    is_of_now: bool
    position: int
    row: RecordRow


def results_of(notes: Iterable[DatedNote]) -> list[RecordRow]:
    """Give it the notes in order of time."""
    timed: list[_Timed] = []
    for number, note in enumerate(notes):
        for row in note.rows:
            if row["role"] == "test" and row["value"] and row["status"] in ("present", "past", None):
                timed.append(_timed(note, number, row, len(timed)))
    rows = [each.row for each in sorted(timed, key=lambda each: each[:4])]
    for row in _latest(rows):
        row["is_latest"] = True
    return rows


def _timed(note: DatedNote, number: int, row: MentionRow, position: int) -> _Timed:
    stated = cells.date_of(row["when"], note.day) if row["when"] else None
    is_earlier = row["status"] == "past" or bool(row["when"] and cells.is_earlier(row["when"], note.day))
    result_date = stated.isoformat() if stated else None if is_earlier else note.day.isoformat()
    found = {"display": row["display"] or row["text"], **{name: row[name] for name in _COPIED}}
    found |= {"result_date": result_date, "is_latest": False, **note.cite(row)}
    return _Timed((stated.first_day if stated else note.day).isoformat(), number, not is_earlier, position, found)


def _latest(rows: list[RecordRow]) -> Iterable[RecordRow]:
    """A value of some earlier time that the note leaves undated (`basal 1,1`) never displaces one that has a date."""
    loincs = {_name_of(row): row["loinc"] for row in reversed(rows) if row["loinc"]}
    latest: dict[str, RecordRow] = {}
    for row in rows:
        test = row["loinc"] or loincs.get(_name_of(row)) or _name_of(row)
        if row["result_date"] or not latest.get(test, {}).get("result_date"):
            latest[test] = row
    return latest.values()


def _name_of(row: RecordRow) -> str:
    return row["code"] if row["code"] not in (None, NO_CONCEPT) else phrase_key(row["display"])
