"""How much of a drug is taken, as each note adds to what the earlier ones said."""

from collections.abc import Sequence
from datetime import date
from operator import itemgetter
from typing import NamedTuple

from rebotica.patients.record import MentionRow
from rebotica.text.quantities import cells
from rebotica.text.quantities.values import DoseSchedule

_STATED = itemgetter("dose", "route", "frequency", "amount", "amount_unit", "per_day", "intake_amount", "daily_amount")
_MILLIGRAMS = {"g": 1000, "ug": 0.001}


class Dosage(NamedTuple):
    """One step of a treatment, in the cells of a row. `until` is its last day."""

    dose: str | None = None
    route: str | None = None
    frequency: str | None = None
    amount: float | None = None
    amount_unit: str | None = None
    per_day: float | None = None
    intake_amount: float | None = None
    daily_amount: float | None = None
    as_needed: bool = False
    until: date | None = None

    @classmethod
    def of(cls, row: MentionRow, start: date) -> "Dosage":
        until = None
        if row["duration"] or row["when"]:
            until = cells.end_of(row["duration"], start) or cells.end_of(row["when"], start)
        return cls._make((*_STATED(row), row["qualifier"] == "as_needed", until))

    def ending(self, until: date | None) -> "Dosage":
        return self if until == self.until else self._replace(until=until)

    @property
    def words(self) -> str:
        return " ".join(filter(None, (self.dose, self.frequency)))

    @property
    def strength(self) -> str:
        return f"{self.amount:g} {self.amount_unit or ''}".strip()

    @property
    def is_count(self) -> bool:
        """Whether the dose counts tablets or the like, whose UCUM units are in braces."""
        return (self.amount_unit or "").startswith("{")

    @property
    def has_schedule(self) -> bool:
        return bool(self.frequency) or self.as_needed

    def once_a_day(self) -> "Dosage":
        """For a drug whose standard dosing is that. A schedule or a count of tablets that the notes give stands."""
        if (
            self.has_schedule
            or self.per_day not in (None, 1)
            or self.daily_amount
            or self.amount is None
            or self.is_count
        ):
            return self
        intake = self.intake_amount or self.amount
        return self._replace(intake_amount=intake, daily_amount=intake)

    def differs_from(self, other: "Dosage") -> bool:
        """Only by what both state: `10 mg 1-0-1` and `10 mg cada 12 horas` do not."""
        if self is other or other is NO_DOSAGE:
            return False
        if self.has_schedule and other.has_schedule and self.as_needed != other.as_needed:
            return True
        mine, theirs = self._in_milligrams(), other._in_milligrams()
        pairs = [(a, b) for a, b in zip(mine, theirs, strict=True) if a is not None and b is not None]
        deciding = pairs[:1] if mine[0] is not None and theirs[0] is not None else pairs
        return any(abs(a - b) > 1e-6 * max(a, b) for a, b in deciding)

    def exceeds(self, other: "Dosage") -> bool:
        mine, theirs = self._in_milligrams()[0], other._in_milligrams()[0]
        return mine is not None and theirs is not None and mine > theirs

    def _in_milligrams(self) -> tuple[float | None, float | None, float | None]:
        size = _MILLIGRAMS.get((self.amount_unit or "").removesuffix("/d"), 1)
        intake = self.intake_amount or self.amount
        return self.daily_amount and self.daily_amount * size, intake and intake * size, self.per_day


NO_DOSAGE = Dosage()


def steps_of(rows: Sequence[MentionRow], start: date, earlier: Dosage, is_redosed: bool) -> list[Dosage]:
    """A mention's steps, one after another, with what they leave unsaid taken from the step before."""
    steps: list[Dosage] = []
    for row in rows:
        earlier = _completed(Dosage.of(row, start), earlier, is_redosed or bool(steps))
        steps.append(earlier)
        start = earlier.until or start
    return steps


def _completed(new: Dosage, earlier: Dosage, is_redosed: bool) -> Dosage:
    if new.dose and new.has_schedule and not new.is_count:
        return new
    if earlier.route and not new.route:
        new = new._replace(route=earlier.route)
    if new.dose and not new.has_schedule:
        return _with_earlier_schedule(new, earlier, is_redosed)
    if not (new.dose or is_redosed or new.as_needed) and earlier.daily_amount and _is_only_daily(new.frequency):
        return earlier.ending(new.until or earlier.until)
    if new.has_schedule:
        return _with_earlier_strength(new, earlier)
    # `Subo el enalapril` ends the old dose, though it gives no new one.
    return (
        new._replace(per_day=1 if earlier.per_day == 1 else None)
        if is_redosed
        else earlier.ending(new.until or earlier.until)
    )


def _with_earlier_schedule(new: Dosage, earlier: Dosage, is_redosed: bool) -> Dosage:
    """`Eutirox a 125 mcg` is still taken once a day. Of a drug taken twice a day, it could be an intake or a day's."""
    if not is_redosed and _restates(new, earlier):
        return earlier.ending(new.until or earlier.until)
    if new.daily_amount is not None or new.amount is None or not earlier.per_day or earlier.per_day > 1:
        return new._replace(as_needed=earlier.as_needed)
    if new.is_count and not earlier.is_count:
        counted = new._replace(frequency=earlier.frequency, intake_amount=new.amount, daily_amount=new.amount)
        is_one_tablet = earlier.per_day == 1 and earlier.daily_amount is not None
        return _with_earlier_strength(counted._replace(per_day=1), earlier) if is_one_tablet else new
    intake = new.intake_amount or new.amount
    # A schedule such as 2-0-0 holds the old count of tablets too.
    frequency = earlier.frequency if earlier.intake_amount == earlier.amount else None
    daily = intake if earlier.per_day == 1 and (earlier.daily_amount or not earlier.dose) else None
    return new._replace(frequency=frequency, per_day=earlier.per_day, intake_amount=intake, daily_amount=daily)


def _restates(new: Dosage, earlier: Dosage) -> bool:
    """Whether it is the earlier strength, intake or daily dose. `Sus tres comprimidos` may count either of the last."""
    if new.amount is None:
        return False
    is_counted = new.is_count and earlier.amount and not earlier.is_count
    amount = new.amount * earlier.amount if is_counted and earlier.amount else new.amount
    return amount in (earlier.intake_amount, earlier.daily_amount) or (not is_counted and amount == earlier.amount)


def _with_earlier_strength(new: Dosage, earlier: Dosage) -> Dosage:
    """`Enalapril 1-0-1` and `un comprimido cada 12 horas` count the tablets of the earlier strength."""
    if earlier.amount is None or earlier.is_count or (earlier.amount_unit or "").endswith("/d"):
        return new
    schedule = cells.schedule_of(new.frequency)
    if new.is_count:
        intake, daily = new.intake_amount, new.daily_amount
    elif schedule and schedule.intakes:
        counts = set(schedule.intakes) - {0}
        intake, daily = max(counts) if len(counts) == 1 else None, sum(schedule.intakes)
    elif not new.dose and earlier.intake_amount and (new.per_day == earlier.per_day or _is_regular(schedule)):
        intake = earlier.intake_amount / earlier.amount
        daily = intake * new.per_day if new.per_day else None
    else:
        return new
    is_daily = daily and not new.as_needed and not (schedule and schedule.skips_days)
    return new._replace(
        dose=f"{new.dose} ({earlier.strength})" if new.dose else earlier.dose,
        amount=earlier.amount,
        amount_unit=earlier.amount_unit,
        intake_amount=intake and round(intake * earlier.amount, 6),
        daily_amount=round(daily * earlier.amount, 6) if daily and is_daily else None,
    )


def _is_only_daily(frequency: str | None) -> bool:
    """`Lo toma a diario` does not say how often in a day."""
    schedule = cells.schedule_of(frequency)
    return schedule is not None and schedule.form == "period" and schedule.days == 1 and (schedule.times or 1) == 1


def _is_regular(schedule: DoseSchedule | None) -> bool:
    """`Cada 12 horas` is a whole schedule. `Por la noche` may be one intake of several."""
    return schedule is not None and (schedule.form in ("regular", "period", "weekdays") or len(schedule.moments) > 1)
