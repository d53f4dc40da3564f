"""What the grammar reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

DAYS_IN = {"min": 1 / 1440, "h": 1 / 24, "d": 1, "wk": 7, "mo": 30, "a": 365}
YEARS = range(1901, 2100)
# Each unit as a dimension, and a multiple of that dimension's smallest usual unit.
_BASES = {
    **{"g": ("mass", 1e6), "mg": ("mass", 1e3), "ug": ("mass", 1.0), "L": ("volume", 1e3), "mL": ("volume", 1.0)},
    **{"[iU]": ("units", 1.0), "U": ("units", 1.0), "k[iU]": ("units", 1e3), "10*6.[iU]": ("units", 1e6)},
}
_WITHIN_TIME = {"noon": ("lunch", "main_meal"), "night": ("evening", "bedtime")}

ScheduleForm = Literal[
    "intakes", "regular", "divided", "period", "moments", "weekdays", "once", "as_needed", "irregular"
]


class Unit(NamedTuple):
    """A UCUM code, and what the unit suits.

    `use` is a `dose` (mg), a count of a dose's `form` (tablets), a test's `level` (mg/dl), `either` a dose or a level
    (%, mg/5 ml), or a measure of the `body` (kg, ºC).
    """

    ucum: str | None
    use: Literal["dose", "form", "level", "either", "body"]

    @property
    def base(self) -> tuple[str, float]:
        """The dimension and the factor by which `1 g` and `1000 mg` compare equal. Of mg/ml, they are those of mg."""
        above = (self.ucum or "").partition("/")[0]
        return _BASES.get(above, (above, 1.0))

    def of_level(self, is_daily: bool) -> str | None:
        """As a result's unit, which may be a day's output. There, `MUI` in capitals are thousandths and no millions."""
        return self.ucum and self.ucum.replace("10*6.[iU]", "m[iU]") + "/d" * is_daily


@dataclass(frozen=True, slots=True)
class Length:
    """A length of time in a UCUM unit."""

    count: float
    unit: str

    @property
    def days(self) -> float:
        return self.count * DAYS_IN[self.unit]


class DoseSchedule(NamedTuple):
    """A dose is taken `times` in each `period` of a UCUM `unit` of time, as in FHIR's `Timing.repeat`.

    The form is `intakes` for `1-0-1`, `regular` for `cada 8 h`, `divided` for `en 3 tomas`, `period` for `al día`, and
    `moments` for `en la cena`. `cada 6-8 h` has a `period_max`.
    """

    form: ScheduleForm = "regular"
    times: float | None = None
    period: float = 1
    unit: str = "d"
    period_max: float | None = None
    intakes: tuple[float, ...] = ()
    moments: frozenset[str] = frozenset()

    @property
    def as_needed(self) -> bool:
        return self.form == "as_needed"

    @property
    def once(self) -> bool:
        return self.form == "once"

    @property
    def days(self) -> float:
        return self.period * DAYS_IN[self.unit]

    @property
    def skips_days(self) -> bool:
        return self.times is not None and self.days > 1

    @property
    def per_day(self) -> float | None:
        return None if self.times is None or self.period_max else round(self.times / self.days, 4)

    @classmethod
    def at(cls, moments: frozenset[str]) -> "DoseSchedule":
        """`por la noche` is the same intake as `en la cena` or `al acostarse`."""
        repeated = sum(time in moments and not moments.isdisjoint(within) for time, within in _WITHIN_TIME.items())
        return cls("moments", len(moments) - repeated, moments=moments)


_PRECEDENCE = ("intakes", "divided", "regular", "moments", "period", "weekdays", "once", "irregular", "as_needed")


def leading_schedule(schedules: Sequence[DoseSchedule]) -> DoseSchedule:
    """The one that says most: `1-0-1` before `al día`, and either before `si dolor`."""
    return min(schedules, key=lambda schedule: _PRECEDENCE.index(schedule.form))


def combined(schedules: Sequence[DoseSchedule]) -> DoseSchedule:
    """What several schedules of one prescription come to: `1-0-1` and `los lunes` are twice a week."""
    daily = [schedule for schedule in schedules if schedule.times and not schedule.skips_days]
    sparse = [schedule for schedule in schedules if schedule.skips_days]
    if not daily:
        return leading_schedule(sparse or schedules)
    within_day = leading_schedule(daily)
    if within_day.moments:
        within_day = DoseSchedule.at(frozenset().union(*(schedule.moments for schedule in daily)))
    if not sparse:
        return within_day
    days = leading_schedule(sparse)
    times = days.times * within_day.per_day if days.times and within_day.per_day else None
    return days._replace(times=times, intakes=within_day.intakes)


class Time(NamedTuple):
    """A date, whole or in part; or a length `away` from the note's date, which is negative if it lies before it.

    `bound` is `since` or `until` where the time starts or ends something. `tense` is what the words alone tell.
    """

    year: int | None = None
    month: int | None = None
    day: int | None = None
    weekday: int | None = None
    away: Length | None = None
    bound: str = ""
    tense: str = "unknown"


@dataclass(slots=True)
class Quantity:
    """The words `text[start:end]`. One of the kind `other` is a figure that says nothing of a mention, as an age.

    An amount's figures end at `figures_end`, and its unit starts at `unit_start`. `numbers` has each figure of `24/26`
    or `1-2`, which `joint` joins. `readings` has both values of a figure like `1.250`, the likelier first.
    """

    kind: Literal["amount", "frequency", "duration", "time", "other"]
    start: int
    end: int
    numbers: tuple[float | None, ...] = ()
    spans: tuple[tuple[int, int], ...] = ()
    joint: str = ""
    readings: tuple[float, ...] = ()
    comparator: str = ""
    unit: Unit | None = None
    figures_end: int = 0
    unit_start: int = 0
    schedule: DoseSchedule | None = None
    length: Length | None = None
    time: Time | None = None

    @property
    def amount(self) -> float | None:
        """None for a range, a pair or a bound, and where the note leaves `1.250` in doubt."""
        return self.numbers[0] if len(self.numbers) == 1 and not self.comparator else None

    @property
    def is_year(self) -> bool:
        return not self.unit and self.end - self.start == 4 and self.amount in YEARS

    @property
    def as_time(self) -> Time | None:
        """Where a time is expected, `2015` is a year and `12/11` a day."""
        if self.is_year:
            return Time(int(self.amount or 0))
        if self.joint == "/" and not self.unit and len(self.numbers) == 2:
            day, month = self.numbers
            return (
                Time(None, int(month), int(day)) if day and month and day in range(32) and month in range(13) else None
            )
        return self.time

    @property
    def is_dose(self) -> bool:
        """Whether it is an amount in a dose's unit, or a schedule such as `1-0-1` or `cada 8 h`."""
        if self.schedule:
            return self.schedule.form in ("intakes", "regular", "divided")
        return self.unit is not None and self.unit.use in ("dose", "form")

    @property
    def is_result(self) -> bool:
        """Whether it is an amount in a test's unit, or one without a unit that is no year."""
        return self.kind == "amount" and (self.unit.use in ("level", "either") if self.unit else not self.is_year)
