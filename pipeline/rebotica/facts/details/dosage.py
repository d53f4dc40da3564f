"""A medication's cells: a row for each step of its posology."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rebotica.document import Mention
from rebotica.facts.details.intakes import LARGEST_COUNT, Intakes, intakes_of, is_count
from rebotica.facts.details.pieces import NotePiece, Span
from rebotica.facts.details.rows import DetailRow
from rebotica.facts.details.steps import Step, counts_units, sort_of
from rebotica.facts.details.strengths import Strengths
from rebotica.text.folded import words_of
from rebotica.text.quantities import DoseSchedule
from rebotica.text.quantities.values import combined, leading_schedule

# A weight is preferred to a count of tablets, and either to a concentration.
_RANK_OF_USE = {"dose": 0, "body": 0, "bare": 1, "form": 2, "either": 3, "level": 4}
_DAYS_IN_WEEK = 7
_RATES = ("/h", "/min")
_PEN_CONCENTRATIONS = (100, 200, 300)


class Frequency(NamedTuple):
    span: Span
    schedule: DoseSchedule


class DosageReader:
    def __init__(self, mention: Mention, strengths: Strengths, words: Mapping[str, frozenset[str]]) -> None:
        self._mention, self._strengths, self._words = mention, strengths, words

    def rows(self, steps: Sequence[Step]) -> list[DetailRow]:
        """A later step has the route, the strength and the schedule of the one before it, unless it gives its own."""
        rows: list[DetailRow] = []
        dose = route = None
        unit = self._later_unit(steps)
        for step in steps:
            if rows and not step.first("frequency"):
                step.former_frequencies = _lasting_frequencies(steps[len(rows) - 1])
            if not step.first("frequency"):
                step.details += step.former_frequencies
            is_recounted = dose is not None and all(_only_counts(each, dose) for each in steps[: len(rows) + 1])
            dose, route = dose if is_recounted else _dose(step, dose), step.first("route") or route
            dose = None if dose and self._is_lone_count(step, dose) else dose
            rows.append(self._row(step, dose, route, unit))
            unit = rows[-1].numbers.get("amount_unit") if dose and dose.use == "dose" else unit
        return rows

    def _is_lone_count(self, step: Step, dose: NotePiece) -> bool:
        """The 1 of `Biktarvy 1 al día`, unless the drug has that strength."""
        following = next((piece for piece in step.details if piece.start >= dose.end), None)
        is_small = dose.use == "bare" and (dose.amount in (1, 2, 3) or sort_of(dose) == "count")
        if not is_small or not following or following.form in (None, "intakes") or following.start - dose.end > 2:
            return False
        return sort_of(dose) == "count" or not (
            self._is_insulin or self._usual_unit(dose.amount or 0, may_be_count=True)
        )

    def _later_unit(self, steps: Sequence[Step]) -> str | None:
        """The unit of `30 en desayuno y 15 mg en cena`, which is given once."""
        doses = (piece.quantity for step in steps for piece in step.details if piece.use == "dose")
        return next((dose.unit.ucum for dose in doses if dose and dose.unit), None)

    def _row(self, step: Step, dose: NotePiece | None, route: NotePiece | None, other_unit: str | None) -> DetailRow:
        frequency = self._frequency(step, dose)
        schedule = frequency.schedule if frequency else None
        row = DetailRow()
        for name, piece in (("dose", dose or step.first("dose_words")), ("route", route), ("when", step.time)):
            row.add(name, piece)
        row.add("duration", step.first("duration"))
        if frequency:
            row.spans["frequency"], row.numbers["per_day"] = frequency.span, frequency.schedule.per_day
        if pattern := self._pattern_of_amounts(step, dose):
            self._add_pattern_amounts(row, pattern, schedule)
        elif dose and dose.amount is not None:
            self._add_amounts(row, step, dose, schedule, other_unit)
        is_as_needed = self._mention.qualifier == "as_needed" or any(
            piece.form == "as_needed" for piece in step.details
        )
        if is_as_needed or step.is_limit:
            row.numbers["daily_amount"] = None
        return row

    def _add_amounts(
        self, row: DetailRow, step: Step, dose: NotePiece, schedule: DoseSchedule | None, other_unit: str | None
    ) -> None:
        unit = self._stated_unit(dose) if dose.use != "bare" else self._unstated_unit(step, dose, other_unit)
        is_measured = unit and not unit.endswith(_RATES) and dose.use not in ("level", "either", "body")
        intakes = intakes_of(step, dose, schedule) if is_measured else Intakes()
        if intakes.is_divided and schedule:
            unit = f"{unit}/d"
            daily = next((piece for piece in step.details if piece.form == "period" and piece.start >= dose.end), dose)
            row.spans["dose"] = dose.start, daily.end
        row.numbers |= {"amount": dose.amount, "amount_unit": unit}
        row.numbers |= {"intake_amount": _rounded(intakes.each), "daily_amount": _rounded(intakes.daily)}

    def _pattern_of_amounts(self, step: Step, dose: NotePiece | None) -> NotePiece | None:
        """`6-8-6 UI`, where any dose beside it is a pen's name or concentration."""
        pattern = next((piece for piece in step.details if piece.form == "intakes"), None)
        if not pattern or not pattern.quantity or not pattern.schedule or (dose and dose.use in ("dose", "form")):
            return None
        has_own_unit = pattern.quantity.unit is not None and (not dose or pattern.quantity.unit.use != "form")
        is_large = max(pattern.schedule.intakes) > LARGEST_COUNT
        return pattern if has_own_unit or is_large or (self._is_insulin and counts_units(pattern)) else None

    def _add_pattern_amounts(self, row: DetailRow, pattern: NotePiece, schedule: DoseSchedule | None) -> None:
        assert pattern.schedule
        taken = [intake for intake in pattern.schedule.intakes if intake]
        unit = self._stated_unit(pattern) or (
            "[iU]" if self._is_insulin else self._usual_unit(max(taken, default=0), False)
        )
        if unit and taken:
            daily = None if schedule and schedule.skips_days else _rounded(sum(taken))
            each = taken[0] if len(set(taken)) == 1 else None
            row.numbers |= {"amount_unit": unit, "intake_amount": each, "daily_amount": daily}

    @property
    def _is_insulin(self) -> bool:
        return self._is_named("insulin")

    def _is_named(self, kind: str) -> bool:
        """Whether the drug's name or its ingredients have a word of that stored set."""
        return not self._words[kind].isdisjoint(words_of(" ".join([self._mention.text, *self._mention.ingredients])))

    def _stated_unit(self, piece: NotePiece) -> str | None:
        """A drug's `U` is no enzyme unit, and its `mUI` are millions if the drug is dosed in millions."""
        ucum = piece.quantity.unit.ucum if piece.quantity and piece.quantity.unit else None
        above, line, below = (ucum or "").partition("/")
        if above in ("mU", "m[iU]"):
            above = "10*6.[iU]" if self._is_named("in_millions") else "m[iU]"
        return ("[iU]" if above == "U" else above) + line + below if ucum else None

    def _unstated_unit(self, step: Step, dose: NotePiece, other_unit: str | None) -> str | None:
        number = dose.amount or 0
        if sort_of(dose) == "count":
            return None
        if self._is_insulin:  # the 30 of Novomix 30 is part of its name
            has_schedule = any(piece.form in ("moments", "period", "regular") for piece in step.details)
            is_alone = len(step.of_kind("amount")) == 1 or other_unit is None
            is_mix = self._is_named("insulin_mix") or len(self._mention.ingredients) > 1
            return "[iU]" if has_schedule and is_alone and not is_mix and number not in _PEN_CONCENTRATIONS else None
        has_pattern = any(piece.form == "intakes" or sort_of(piece) == "count" for piece in step.details)
        may_be_count = number <= LARGEST_COUNT and number % 1 == 0 and not has_pattern
        return self._usual_unit(number, may_be_count) or (None if may_be_count else other_unit)

    def _usual_unit(self, number: float, may_be_count: bool) -> str | None:
        return self._strengths.usual_unit(self._mention.ingredients, number, may_be_count)

    def _frequency(self, step: Step, dose: NotePiece | None) -> Frequency | None:
        """A figure is preferred to words, and a schedule to `si dolor`. `desayuno y cena` is one schedule."""
        pieces = step.of_kind("frequency")
        if self._mention.status == "possible":  # `si …` is then the condition for starting
            pieces = [
                piece for piece in pieces if piece.form != "as_needed" or piece.text.split()[0] not in self._words["if"]
            ]
        schedules = [piece.schedule for piece in pieces if piece.schedule]
        if not schedules:
            return None
        daily = [each for each in schedules if not each.skips_days]
        leading = leading_schedule(daily if any(each.times for each in daily) else schedules)
        whole = combined(schedules) if leading.times else leading
        if leading.moments and whole.per_day == 1 and schedules[0].form == "period":  # `al día, en la cena`
            leading = schedules[0]
        if whole.days > _DAYS_IN_WEEK and (leading.per_day or 0) > 1:  # `cada 12 h cada 21 días` names a cycle
            whole, step.is_limit = leading, True
        said = [piece for piece in pieces if _is_part_of(piece, leading, whole)]
        first = _with_its_count(step, said, dose)
        return Frequency((min(first.start, said[0].start), max(piece.end for piece in said)), whole)


def _is_part_of(piece: NotePiece, leading: DoseSchedule, whole: DoseSchedule) -> bool:
    schedule = piece.schedule
    assert schedule
    is_further_moment = bool(leading.moments and schedule.moments) and whole.times != leading.times
    return (
        schedule is leading
        or is_further_moment
        or (schedule.skips_days and whole.skips_days and not leading.skips_days)
    )


def _with_its_count(step: Step, said: Sequence[NotePiece], dose: NotePiece | None) -> NotePiece:
    """A frequency takes in a bare count, as in `1 al día`, and the first count of `2 cápsulas… y una por la noche`."""
    count = next((piece for piece in reversed(step.details) if piece.end <= said[0].start), None)
    if not count or count is dose or said[0].start - count.end > 3:
        return said[0]
    has_later_count = any(said[0].end <= piece.start < said[-1].start for piece in step.of_kind("amount"))
    return count if count.use == "bare" or (count.use == "form" and has_later_count) else said[0]


def _only_counts(step: Step, dose: NotePiece) -> bool:
    """Whether a step has counts of a strength, and no other amount: both steps of `5 mg, 2 al día y luego 1 al día`."""
    others = [piece for piece in step.of_kind("amount") if piece is not dose]
    return bool(others) and dose.use == "dose" and all(is_count(piece, dose) for piece in others)


def _dose(step: Step, former: NotePiece | None) -> NotePiece | None:
    """A step that gives only a count or a schedule keeps the former strength."""
    amounts = step.of_kind("amount")
    if former and all(sort_of(piece) == "count" for piece in amounts) and (sort_of(former) == "dose" or not amounts):
        return former
    return min(amounts, key=_rank, default=None)


def _rank(piece: NotePiece) -> int:
    return _RANK_OF_USE["form" if sort_of(piece) == "count" else piece.use or "bare"]


def _lasting_frequencies(step: Step) -> list[NotePiece]:
    """Those that a later step may take over. One that counts tablets gave the earlier step's dose."""
    pieces = step.of_kind("frequency")
    is_portioned = sum(bool(piece.schedule and piece.schedule.moments) for piece in pieces) > 1
    return [] if is_portioned or any(counts_units(piece) or piece.form == "once" for piece in pieces) else pieces


def _rounded(number: float | None) -> float | None:
    return number and round(number, 6)
