"""Dates as Spanish exports write them: the day first, or ISO."""

import re
from datetime import date, datetime

_MONTHS = {
    name: number
    for names in (
        "ene feb mar abr may jun jul ago sep oct nov dic",
        "jan feb mar apr may jun jul aug set oct nov dec",
        "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    )
    for number, name in enumerate(names.split(), 1)
} | {"sept": 9, "setiembre": 9}
_TIME = r"(?:(?:,? |t| a las )\d\d?[:.]\d\d.{0,30})?"
_FORMS = [
    re.compile(form + _TIME)
    for form in (
        r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
        r"(?P<year>(?:19|20)\d\d)(?P<month>[01]\d)(?P<day>\d\d)(?:\d{4}|\d{6})?",
        r"(?P<day>\d\d?)[-/. ](?P<month>\d\d?)[-/. ](?P<year>\d{4}|\d\d)",
        r"(?:[^\W\d]+,? )?(?P<day>\d\d?)(?: de |[-/. ])?(?P<month>[a-z]+)\.?(?: del? |[-/. ])?(?P<year>\d{4}|\d\d)",
    )
]
_EARLIEST_YEAR = 1850


def read_date(cell: str) -> date | None:
    """None if it is no date. A time of day is dropped: exports give none with its zone."""
    words = " ".join(cell[:100].lower().split())
    parts = next(filter(None, (form.fullmatch(words) for form in _FORMS)), None)
    if not parts:
        return None
    try:
        year = datetime.strptime(parts["year"], "%y").year if len(parts["year"]) == 2 else int(parts["year"])
        found = date(year, _MONTHS.get(parts["month"]) or int(parts["month"]), int(parts["day"]))
    except ValueError:
        return None
    return found if year >= _EARLIEST_YEAR else None
