"""A patient's results, in order of time, with the latest of each test marked."""

from collections.abc import Iterable
from datetime import date, timedelta
from typing import NamedTuple

from rebotica.document import NO_CONCEPT
from rebotica.patients.record import DatedNote, MentionRow, RecordRow, key_of
from rebotica.text.folded import words_of
from rebotica.text.quantities import cells

_DONE = ("present", "past", None)
# A value on admission is taken to be this much older than its note, so that those of the stay come after it.
_LONGEST_STAY = timedelta(30)
_COPIED = ("loinc", "value", "unit", "amount", "amount_unit", "when", "code", "system")


class _TimedResult(NamedTuple):
    """`day` is None for a value of some earlier time that the note leaves undated: `basal 1,1`."""

    day: date | None
    note: DatedNote
    is_earlier: bool
    row: RecordRow


def results_of(notes: Iterable[DatedNote], stay_words: frozenset[str]) -> list[RecordRow]:
    """Give it the notes in order of time. `stay_words` name an admission, as in `al ingreso`."""
    timed: list[_TimedResult] = []
    for note in notes:
        rows = (row for row in note.rows if row["role"] == "test" and row["value"] and row["status"] in _DONE)
        timed += sorted((_timed(note, row, stay_words) for row in rows), key=lambda each: not each.is_earlier)
    timed.sort(key=lambda each: each.day or each.note.day)
    for each in _latest(timed):
        each.row["is_latest"] = True
    return [each.row for each in timed]


def _timed(note: DatedNote, row: MentionRow, stay_words: frozenset[str]) -> _TimedResult:
    when = row["when"]
    is_earlier = row["status"] == "past" or (bool(when) and cells.is_earlier(when, note.day))
    day: date | None
    if stated := when and cells.date_of(when, note.day):
        day, written = stated.first_day, stated.isoformat()
    elif is_earlier:
        day, written = None if stay_words.isdisjoint(words_of(when or "")) else note.day - _LONGEST_STAY, None
    else:
        day, written = note.day, note.day.isoformat()
    found = {"display": row["display"] or row["text"], **{name: row[name] for name in _COPIED}}
    return _TimedResult(day, note, is_earlier, found | {"result_date": written, "is_latest": False, **note.cite(row)})


def _latest(timed: list[_TimedResult]) -> Iterable[_TimedResult]:
    """An undated value never displaces a dated one. A row with no LOINC code is of the test that has its name."""
    loincs = {_name_of(each.row): each.row["loinc"] for each in reversed(timed) if each.row["loinc"]}
    latest: dict[str, _TimedResult] = {}
    for each in timed:
        test = each.row["loinc"] or loincs.get(_name_of(each.row)) or _name_of(each.row)
        if each.day or test not in latest or not latest[test].day:
            latest[test] = each
    return latest.values()


def _name_of(row: RecordRow) -> str:
    return row["code"] if row["code"] not in (None, NO_CONCEPT) else key_of(row["display"])
