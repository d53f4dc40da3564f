"""What the cells of a stored row mean, for those who have the rows and not the text. Each gives None where unsure."""

from calendar import monthrange
from datetime import date, timedelta
from functools import lru_cache
from typing import NamedTuple

from rebotica.text.folded import Folded
from rebotica.text.quantities.grammar import shipped_grammar
from rebotica.text.quantities.note import NoteQuantities
from rebotica.text.quantities.values import DoseSchedule, Length, Quantity, Time, combined

_MONTHS_IN = {"mo": 1, "a": 12}
_DAYS_AHEAD = 45  # a date without a year that lies further ahead of the note is last year's
_LONGEST_DAYS = 150 * 365
_DAYS_TO_SAME_DAY = 31


class PartialDate(NamedTuple):
    """A year, a month or a day, as FHIR's dates may be."""

    year: int
    month: int | None = None
    day: int | None = None

    @property
    def first_day(self) -> date:
        return date(self.year, self.month or 1, self.day or 1)

    @property
    def last_day(self) -> date:
        month = self.month or 12
        return date(self.year, month, self.day or monthrange(self.year, month)[1])

    def isoformat(self) -> str:
        return "-".join(f"{part:02}" for part in self if part)


def schedule_of(frequency: str | None) -> DoseSchedule | None:
    schedules = [quantity.schedule for quantity in _quantities(frequency) if quantity.schedule]
    return combined(schedules) if schedules else None


def length_of(duration: str | None) -> Length | None:
    length = _length(duration)
    return length if length and length.days < _LONGEST_DAYS else None


def end_of(cell: str | None, start: date) -> date | None:
    """The day by which a course has ended, from a `duration` such as `7 días` or a `when` such as `hasta el 12/03`."""
    if length := length_of(cell):
        return _moved(start, length)
    time = _time(cell)
    until = date_of(cell, start) if time and time.bound == "until" else None
    return until.last_day if until else None


def date_of(when: str | None, note_date: date) -> PartialDate | None:
    """As exact as the words are: `hace 3 años` gives a year."""
    time = _time(when)
    if time and time.away and abs(time.away.days) < _LONGEST_DAYS:
        day = _moved(note_date, time.away)
        unit = time.away.unit
        return PartialDate(day.year, day.month if unit != "a" else None, day.day if unit not in _MONTHS_IN else None)
    if not time or not (time.year or time.month):
        return _next_such_day(time, note_date) if time and time.bound == "until" else None
    found = PartialDate(time.year or _nearest_year(time, note_date), time.month, time.day)
    is_real = (found.month or 1) <= 12 and (found.day or 1) <= monthrange(found.year, found.month or 1)[1]
    return found if is_real else None


def is_earlier(when: str | None, note_date: date | None = None) -> bool:
    """Whether the time surely lies before the note. `al ingreso` does, and `al alta` does not."""
    time = _time(when)
    if not time:
        return False
    if time.tense in ("earlier", "baseline") or (time.away and time.away.count < 0):
        return True
    found = date_of(when, note_date) if note_date else None
    return bool(found and note_date and found.last_day < note_date)


def bound_of(value: str | None) -> tuple[str, float] | None:
    """The comparator and the number of a result such as `<0,01` or `mayor de 90`."""
    for quantity in _quantities(value)[:1]:
        if quantity.comparator and len(quantity.numbers) == 1 and quantity.numbers[0] is not None:
            return quantity.comparator, quantity.numbers[0]
    return None


def first_number_of(value: str | None) -> float | None:
    """Of a result that may be a bound or a range."""
    return next((quantity.numbers[0] for quantity in _quantities(value) if quantity.numbers), None)


def level_unit_of(unit: str | None) -> str | None:
    """The UCUM code of a result's `unit`."""
    figure, *rest = _quantities(unit and f"2 {unit}") or [Quantity("other", 0, 0)]
    is_daily = any(each.schedule and each.schedule.days == 1 for each in rest)
    return figure.unit.of_level(is_daily) if figure.unit else None


@lru_cache(4096)
def _quantities(cell: str | None) -> list[Quantity]:
    return NoteQuantities(cell, shipped_grammar()).between(0, len(cell)) if cell else []


def _length(cell: str | None) -> Length | None:
    return next((quantity.length for quantity in _quantities(cell) if quantity.length), None)


def _time(cell: str | None) -> Time | None:
    times = (quantity.as_time for quantity in _quantities(cell))
    return next(filter(None, times), None) or shipped_grammar().column_times.get(Folded(cell or "").text)


def _next_such_day(time: Time, note_date: date) -> PartialDate | None:
    """The end that `hasta el lunes` or `hasta el día 16` gives."""
    for ahead in range(time.day is None, _DAYS_TO_SAME_DAY):
        day = note_date + timedelta(days=ahead)
        if day.day == time.day or day.weekday() == time.weekday:
            return PartialDate(day.year, day.month, day.day)
    return None


def _nearest_year(time: Time, note_date: date) -> int:
    """A date without a year lies behind the note or a little ahead. An end may lie half a year ahead."""
    ahead = ((time.month or 1) - note_date.month) * 30 + (time.day or 1) - note_date.day
    if time.tense == "later":
        return note_date.year + (ahead < 0)
    most_ahead = 183 if time.bound == "until" else _DAYS_AHEAD if time.day else 0
    return note_date.year - (ahead > most_ahead) + (ahead <= most_ahead - 360)


def _moved(day: date, length: Length) -> date:
    months = length.count * _MONTHS_IN.get(length.unit, 0)
    if not months or months % 1:
        return day + timedelta(days=round(length.days))
    year, month = divmod(day.year * 12 + day.month - 1 + int(months), 12)
    return date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))
