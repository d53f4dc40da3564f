"""A note's date and time of day, as exports write them: the day first unless told otherwise, or ISO."""

import re
from collections import Counter
from collections.abc import Iterable
from datetime import date, datetime, time, timedelta
from enum import StrEnum
from itertools import islice
from typing import NamedTuple

from rebotica.formats.notes.cells import is_empty_mark
from rebotica.formats.notes.words import WORDS, any_of

_MONTHS = {name: number for number, names in enumerate(WORDS["months"], 1) for name in names.split()}
_BEFORE_TIME = rf"(?:,? |t|{any_of('before_time')}| - |:)"
_TIME = rf"(?:{_BEFORE_TIME}(?P<hour>\d\d?)[:.h](?P<minute>\d\d)(?:[:.](?P<second>\d\d))?(?P<rest>.{{0,30}}))?"
_COMPACT_TIME = r"(?:[t ]?(?P<hour>\d\d)(?P<minute>\d\d)(?P<second>\d\d)?(?P<rest>[.+z-].{0,12})?|\.0)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_WEEKDAY = r"(?:[^\W\d]+\.?,? )?"
_MONTH_NAME = r"(?P<month>[a-zç]+)\.?"
_GAP = rf"(?:{any_of('within_date')}|[-/. ])?"
_NUMBERS = re.compile(rf"{_WEEKDAY}(?P<day>\d\d?)[-/. ](?P<month>\d\d?)[-/. ]{_YEAR}{_TIME}")
_FORMS = [
    re.compile(rf"(?P<year>\d{{4}})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?){_TIME}"),
    re.compile(rf"(?P<year>(?:19|20)\d\d)(?P<month>[01]\d)(?P<day>\d\d){_COMPACT_TIME}"),
    re.compile(rf"{_WEEKDAY}{_MONTH_NAME} (?P<day>\d\d?),? (?P<year>\d{{4}}){_TIME}"),
    _NUMBERS,
    re.compile(rf"{_WEEKDAY}(?P<day>\d\d?)[º°]?{_GAP}{_MONTH_NAME}{_GAP}{_YEAR}{_TIME}"),
]
_HALF_OF_DAY = re.compile(r"([ap])\.? ?m\b")
# A spreadsheet counts days from its day 0, and the time of day is the fraction. Five digits run from 1927 to 2099.
_SERIAL = re.compile(r"\d{5}(?:[.,]\d+)?")
_DAY_0, _LAST_SERIAL = datetime(1899, 12, 30), 73_050
# What databases and spreadsheets write where there is no date.
_ZEROS = re.compile(r"[0\W]+")
_PLACEHOLDERS = (date(1, 1, 1), date(1753, 1, 1), date(1899, 12, 30), date(1900, 1, 1), date(9999, 12, 31))
_EARLIEST_YEAR = 1850
_ENOUGH_VOTES = 25


class DateOrder(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"


class Moment(NamedTuple):
    """An ISO day, and a time as HH:MM or HH:MM:SS. Each is empty if the cell has none. A time zone is ignored."""

    day: str = ""
    time: str = ""


def read_moment(cell: str, order: DateOrder | None = None) -> Moment | None:
    """None if the cell holds something that is no date."""
    words = _words(cell)
    if _SERIAL.fullmatch(words):
        return _of_serial(float(words.replace(",", ".")))
    parts = next(filter(None, (form.fullmatch(words) for form in _FORMS)), None)
    if not (day := _day(parts, order) if parts else None):
        return Moment() if is_empty_mark(words) or _ZEROS.fullmatch(words) else None
    if day in _PLACEHOLDERS:
        return Moment()
    return Moment(day.isoformat(), _time(parts)) if parts and day.year >= _EARLIEST_YEAR else None


def read_date(cell: str) -> date | None:
    moment = read_moment(cell)
    return date.fromisoformat(moment.day) if moment and moment.day else None


def depends_on_order(cell: str) -> bool:
    return _NUMBERS.fullmatch(_words(cell)) is not None


def apparent_order(cells: Iterable[str]) -> DateOrder:
    """The order that most of the first telling dates have. 14/3/2025 and 3/14/2025 tell, and 3/4/2025 does not."""
    votes = Counter(islice(filter(None, map(only_order, cells)), _ENOUGH_VOTES))
    return max(DateOrder, key=votes.__getitem__)


def only_order(cell: str) -> DateOrder | None:
    """The order in which the cell is a date, if it is none in the other."""
    parts = _NUMBERS.fullmatch(_words(cell))
    orders = [order for order in DateOrder if _day(parts, order)] if parts else []
    return orders[0] if len(orders) == 1 else None


def _words(cell: str) -> str:
    return " ".join(cell[:100].lower().split())


def _day(parts: re.Match[str], order: DateOrder | None) -> date | None:
    year, month, day = parts.group("year", "month", "day")
    if parts.re is _NUMBERS and order == DateOrder.MONTH_FIRST:
        month, day = day, month
    try:
        full_year = datetime.strptime(year, "%y").year if len(year) == 2 else int(year)
        return date(full_year, _MONTHS.get(month) or int(month), int(day))
    except ValueError:
        return None


def _time(parts: re.Match[str]) -> str:
    """A time that no clock shows is dropped, and the day stands."""
    if not parts["hour"]:
        return ""
    hour = int(parts["hour"])
    if half := _HALF_OF_DAY.search(parts["rest"] or ""):
        hour = hour % 12 + 12 * (half[1] == "p")
    try:
        return _clock(time(hour, int(parts["minute"]), int(parts["second"] or 0)))
    except ValueError:
        return ""


def _of_serial(days: float) -> Moment | None:
    if not 10_000 <= days <= _LAST_SERIAL:
        return None
    moment = _DAY_0 + timedelta(seconds=round(timedelta(days).total_seconds()))
    return Moment(moment.date().isoformat(), "" if days.is_integer() else _clock(moment.time()))


def _clock(of_day: time) -> str:
    return of_day.isoformat("seconds" if of_day.second else "minutes")
