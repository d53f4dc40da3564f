"""How much of a drug one step gives at each intake, and in a day."""

from collections.abc import Sequence
from itertools import pairwise
from math import isclose
from typing import NamedTuple

from rebotica.facts.details.pieces import NotePiece
from rebotica.facts.details.steps import Step, sort_of
from rebotica.text.quantities import DoseSchedule, Unit

LARGEST_COUNT = 4  # a larger figure in 40-20-0 is an amount, and no count of tablets
_SMALLEST_PACK = 10
_MEASURED_OUT = ("[drp]", "{spoonful}", "{application}")


class Intakes(NamedTuple):
    """`each` is None where the intakes differ. `is_divided` if the dose as written is the whole day's."""

    each: float | None = None
    daily: float | None = None
    is_divided: bool = False


def is_count(piece: NotePiece, dose: NotePiece) -> bool:
    """Whether an amount counts units of the dose, as the 2 of `5 mg 2 al día` does."""
    may_count = sort_of(piece) == "count" or (piece.use == "bare" and (piece.amount or 0) <= LARGEST_COUNT)
    return piece is not dose and (piece.use == "form" or (may_count and piece.start > dose.start))


def intakes_of(step: Step, dose: NotePiece, schedule: DoseSchedule | None) -> Intakes:
    """In the unit of `dose`, which is the step's own or an earlier step's."""
    if dose.amount is None or step.is_unsure:
        return Intakes()
    if sizes := _portions(step, dose):
        return _of_day(sizes, schedule)
    if total := _daily_total(step, dose, schedule):
        return total
    size = _size(step, dose, schedule)
    if size is None:
        return Intakes()
    if schedule and schedule.intakes:
        return _of_day(_pattern_sizes(step, dose, size, schedule.intakes), schedule)
    if not schedule or not schedule.per_day or schedule.skips_days:
        is_weekly_total = schedule and schedule.form == "period" and step.first("frequency") and _is_spread(step)
        return Intakes(None if is_weekly_total else size)
    return Intakes(size, size * schedule.times / schedule.days if schedule.times else None)


def _is_spread(step: Step) -> bool:
    """`11 mg/semana según pauta` is shared out among the days."""
    return any(piece.form in ("irregular", "divided") for piece in step.details)


def _of_day(sizes: Sequence[float | None], schedule: DoseSchedule | None) -> Intakes:
    taken = [size for size in sizes if size]
    if None in sizes or not taken:
        return Intakes()
    return Intakes(taken[0] if len(set(taken)) == 1 else None, None if schedule and schedule.skips_days else sum(taken))


def _in_unit_of(dose: NotePiece, piece: NotePiece, number: float | None) -> float | None:
    """None if the two measure different things."""
    ours, theirs = _unit(dose), _unit(piece)
    if number is None or not ours or not theirs:
        return number
    is_alike = ours.base[0] == theirs.base[0] and _below(ours) == _below(theirs)
    return number * theirs.base[1] / ours.base[1] if is_alike else None


def _unit(piece: NotePiece) -> Unit | None:
    return piece.quantity.unit if piece.quantity else None


def _below(unit: Unit) -> str:
    return (unit.ucum or "").partition("/")[2]


def _times_count(dose: NotePiece, count: NotePiece) -> float | None:
    """Drops and spoonfuls hold no stated strength."""
    unit = _unit(count)
    if sort_of(dose) == "count":
        return count.amount
    if count.amount is None or dose.amount is None or (unit and unit.ucum in _MEASURED_OUT):
        return None
    return count.amount * dose.amount


def _portions(step: Step, dose: NotePiece) -> list[float | None]:
    """The intakes of `30 mg en desayuno y 15 mg en cena`, or of `desayuno: 10 UI, cena: 8 UI`."""
    row = [piece for piece in step.details if piece.kind == "amount" or (piece.schedule and piece.schedule.moments)]
    row = [piece for piece in row if piece.start not in step.asides or row[-1].start in step.asides]
    if len(row) < 4:
        return []
    has_strength = row[0].kind == "amount" and (row[1].kind == "amount" or row[-1].kind == "amount")
    row = row[has_strength:]
    if len(row) < 4 or len(row) % 2 or any(one.kind == other.kind for one, other in pairwise(row)):
        return []
    amounts, moments = (row[::2], row[1::2]) if row[0].kind == "amount" else (row[1::2], row[::2])
    counts_units = is_count(amounts[0], dose) if has_strength else False
    sizes: list[float | None] = []
    for piece, moment in zip(amounts, moments, strict=True):
        is_counted = piece is not dose and (sort_of(piece) == "count" or (counts_units and piece.use == "bare"))
        size = _times_count(dose, piece) if is_counted else _in_unit_of(dose, piece, piece.amount)
        sizes += [size] * int(moment.schedule.times or 1 if moment.schedule else 1)
    return sizes


def _daily_total(step: Step, dose: NotePiece, schedule: DoseSchedule | None) -> Intakes | None:
    """Of `1500 mg al día en 3 tomas`, or `80 mg/día (1-1-0)`: the amount is the day's, and the schedule divides it."""
    if not schedule or schedule.form == "period" or schedule.skips_days:
        return None
    for amount, following in pairwise(piece for piece in step.details if piece.kind in ("amount", "frequency")):
        is_daily = following.schedule is not None and following.form == "period" and following.schedule.days == 1
        if amount.kind == "amount" and (is_daily or following.form == "divided"):
            total = _times_count(dose, amount) if is_count(amount, dose) else _in_unit_of(dose, amount, amount.amount)
            is_even = len(set(filter(None, schedule.intakes))) < 2 and not schedule.period_max
            each = total / schedule.per_day if total and schedule.per_day and is_even else None
            return Intakes(each, total, amount is dose and schedule.per_day != 1)
    return None


def _size(step: Step, dose: NotePiece, schedule: DoseSchedule | None) -> float | None:
    """One intake, before any pattern such as 2-0-1 multiplies it. None where another amount is left unexplained."""
    others = [piece for piece in step.of_kind("amount") if piece is not dose and piece.use not in ("level", "either")]
    counts = [piece for piece in others if is_count(piece, dose) and not _is_pack(step, piece)]
    doses = [piece for piece in others if not is_count(piece, dose) and piece.start not in step.asides]
    doses = [piece for piece in doses if sort_of(piece) == "dose" and _in_unit_of(dose, piece, 1) is not None]
    if doses:  # `Sintrom 4 mg: 2 mg al día`
        frequency = step.first("frequency")
        is_between = frequency is not None and dose.start < doses[0].start < frequency.start
        is_taken = len(doses) == 1 and not counts and is_between
        return _in_unit_of(dose, doses[0], doses[0].amount) if is_taken else None
    if not counts or (schedule and not set(schedule.intakes) <= {0, 1}):
        return dose.amount
    if len({count.amount for count in counts}) > 1 and not _is_pack_size(step, counts[0]):
        return None
    return _counted_size(step, dose, counts[-1])


def _is_pack(step: Step, count: NotePiece) -> bool:
    """`30 comprimidos`, which only drops and puffs could be at one time."""
    unit = _unit(count)
    return (count.amount or 0) >= _SMALLEST_PACK and unit is not None and unit.ucum not in ("[drp]", "{puff}")


def _is_pack_size(step: Step, count: NotePiece) -> bool:
    """`4 comprimidos, 1 cada semana`: the first count has no schedule of its own."""
    following = [piece for piece in step.details if piece.start > count.start and piece.kind in ("amount", "frequency")]
    return following[0].kind == "amount"


def _counted_size(step: Step, dose: NotePiece, count: NotePiece) -> float | None:
    """Brackets often give the same dose in other words: `2 comprimidos (1 g)`, `10 mg (2 comprimidos de 5 mg)`."""
    is_aside, is_dose_aside = count.start in step.asides, dose.start in step.asides
    if count.amount == 1 or (is_dose_aside and not is_aside and count.start < dose.start):
        return dose.amount
    if any(count.end <= border < dose.start for border in step.borders):  # `medio comprimido, 5 mg` may be either
        return None
    if not is_aside or is_dose_aside:
        return _times_count(dose, count)
    later = [piece for piece in step.details if piece.start > count.start and piece.start in step.asides]
    has_own_schedule = any(piece.kind == "frequency" and piece.start < count.start for piece in step.details)
    if has_own_schedule or any(piece.kind == "amount" for piece in later):
        return dose.amount
    return _times_count(dose, count) if later else None


def _pattern_sizes(step: Step, dose: NotePiece, size: float, intakes: Sequence[float]) -> list[float | None]:
    pattern = next((piece for piece in step.details if piece.form == "intakes"), dose)
    unit = _unit(pattern) if pattern is not dose else None
    if (unit and unit.use != "form") or max(intakes) > LARGEST_COUNT + 2:
        return [_in_unit_of(dose, pattern, intake) for intake in intakes]
    if sort_of(dose) == "count" and not set(intakes) <= {0, 1}:
        return list(intakes)
    interval = next((piece for piece in step.details if piece.form == "regular" and piece.start < pattern.start), None)
    if interval and interval.schedule and not interval.schedule.skips_days:  # `40 mg/24 h (1-1-0)` says two things
        is_consistent = isclose(sum(intakes), interval.schedule.per_day or 0)
        return [size * intake if is_consistent else None for intake in intakes]
    return [size * intake for intake in intakes]
