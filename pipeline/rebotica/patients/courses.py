"""How long a drug is taken, and at which dose on each day."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import NamedTuple

from rebotica.patients.dosing import NO_DOSAGE, Dosage, steps_of
from rebotica.patients.orders import DrugOrder
from rebotica.patients.redosing import may_only_add, redosed

# How long a taper, or a drug that is taken `hasta la revisión`, is believed if no note names it again.
_LONGEST_OPEN_COURSE = timedelta(120)
_SHORT_COURSE = timedelta(45)  # the same, for `unos días` and `hasta suspender`
_SHORTEST_SUPPLY = timedelta(28)


class Course(NamedTuple):
    """`doubted_after` is the day by which a course that was given no duration has likely ended."""

    steps: tuple[Dosage, ...] = (NO_DOSAGE,)
    doubted_after: date | None = None
    former: Dosage | None = None  # before the last change of dose

    @property
    def until(self) -> date | None:
        return self.steps[-1].until

    @property
    def is_as_needed(self) -> bool:
        return self.steps[-1].as_needed

    def on(self, day: date) -> Dosage:
        """After a step of no stated length, there is no telling which one holds."""
        if len(self.steps) == 1:
            return self.steps[0]
        step, *later = self._steps_from(day)
        return Dosage(route=step.route) if later and step.until is None else step

    def after(self, order: DrugOrder, is_running: bool) -> "Course":
        """The course as the order leaves it. An order that repeats the dose of a running course leaves its end.

        A dose that is raised for some days goes back to what it was.
        """
        day, earlier = order.note.day, self.on(order.note.day)
        steps = self._steps_of(order, earlier.ending(None), is_running)
        is_changed = steps[0].differs_from(earlier)
        if is_running and earlier.until and len(steps) == 1 and not (steps[0].until or order.is_redosed or is_changed):
            steps = [steps[0].ending(earlier.until), *self._steps_from(day)[1:]]
        elif is_running and steps[-1].until and (order.has("returns") or steps[-1].exceeds(earlier)):
            steps.append(earlier)
        elif order.has("goes_on") and steps[-1].until:
            steps.append(NO_DOSAGE)
        elif order.has("tapered") and len(steps) == 1:
            steps = [steps[0].ending(day), Dosage(until=steps[0].until)]
        elif (until := steps[-1].until) and _is_meant_to_last(order, steps[-1], earlier):
            steps.append(steps[-1].ending(None) if until - day >= _SHORTEST_SUPPLY else NO_DOSAGE)
        former = earlier.ending(None) if is_changed else self.former
        return Course(tuple(steps), self._day_of_doubt(order, steps), former)

    def _steps_of(self, order: DrugOrder, earlier: Dosage, is_running: bool) -> list[Dosage]:
        if order.has("returns") and not order.has_dosage:
            return [(is_running and self.former) or earlier]
        if order.has("half_read") or (is_running and may_only_add(order, earlier)):
            return [Dosage(route=order.row["route"] or earlier.route)]
        if (order.is_redosed or order.has("per_intake")) and (step := redosed(order, earlier)):
            return [step]
        if order.row["status"] == "past":  # its duration is that of the time without it
            return steps_of([{**order.row, "duration": None, "when": None}], order.note.day, earlier, order.is_redosed)
        steps = steps_of(order.steps, order.note.day, earlier, order.is_redosed)
        if steps[-1].until == order.note.day and order.has("continued") and not order.has("for_now"):
            return [*steps[:-1], steps[-1].ending(None)]  # `Como hasta ahora` sets no end
        return steps

    def _steps_from(self, day: date) -> tuple[Dosage, ...]:
        passed = sum(step.until is not None and step.until < day for step in self.steps[:-1])
        return self.steps[passed:]

    def _day_of_doubt(self, order: DrugOrder, steps: Sequence[Dosage]) -> date | None:
        usual_days = order.drug.usual_days
        if (
            order.has("lasting")
            or (order.has("companion") and usual_days)
            or (steps[-1].as_needed and (not usual_days or order.is_usual))
        ):
            return None
        if order.has("briefly") and not (order.is_usual or order.has("goes_on") or steps[-1].exceeds(steps[0])):
            return max([order.note.day, *(step.until for step in steps if step.until)]) + _SHORT_COURSE
        if order.has("tapered") or (order.has("for_now") and usual_days is None):
            return order.note.day + _LONGEST_OPEN_COURSE
        return None if usual_days is None or self._is_long_term(order) else order.note.day + timedelta(usual_days)

    def _is_long_term(self, order: DrugOrder) -> bool:
        """Of a drug that is usually brief: it is in a list of usual drugs, is a prophylaxis, or has outlasted doubt."""
        is_spaced = 0 < (order.row["per_day"] or 1) < 1
        is_prophylaxis = order.drug.is_anti_infective and (is_spaced or order.has("preventive"))
        has_outlasted = order.is_usual and order.note.day > (self.doubted_after or date.max)
        return is_prophylaxis or has_outlasted or order.listed_in in ("home_list", "complete_list")


def _is_meant_to_last(order: DrugOrder, last: Dosage, earlier: Dosage) -> bool:
    """Of a lifelong drug, `por 30 días` is a supply and `una semana` a first step. A lower dose is a weaning."""
    is_open = not (order.has("briefly", "for_now", "tapered") or earlier.exceeds(last) or earlier.until)
    return order.drug.is_lifelong and is_open and bool(order.steps[-1]["duration"])
