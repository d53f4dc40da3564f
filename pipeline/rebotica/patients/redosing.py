"""A new dose that is told against the old one: `a la mitad`, `quito la toma de la noche`."""

from itertools import chain

from rebotica.facts.lists.kinds import STEPS
from rebotica.patients.dosing import Dosage, steps_of
from rebotica.patients.orders import DrugOrder
from rebotica.text.quantities import cells
from rebotica.text.quantities.values import DoseSchedule

_FACTORS = {"halved": 0.5, "doubled": 2}


def redosed(order: DrugOrder, earlier: Dosage) -> Dosage | None:
    """None where the order has figures of its own, which say more. The dose is empty where the old one is unknown."""
    stated = Dosage.of(order.row, order.note.day)
    if len(order.steps) > 1:
        return None
    earlier = earlier.once_a_day() if order.drug.is_once_daily else earlier
    if order.has(*STEPS):
        return _stepped(order, earlier).ending(stated.until)
    if order.has("one_intake"):
        return _with_one_intake(earlier, stated)
    if stated.amount is not None and stated.amount_unit:
        return _outdated(order, earlier) if order.has("outdated") else _at_each_intake(order, earlier, stated)
    schedule = cells.schedule_of(stated.frequency)
    if schedule and schedule.form != "moments" and schedule != cells.schedule_of(earlier.frequency):
        return None
    if order.has("intake_alone"):
        step = _with_intakes(earlier, 1)
    elif order.has("intake_dropped", "intake_added"):
        step = _with_intakes(earlier, (earlier.per_day or 0) + (1 if order.has("intake_added") else -1))
    elif factor := next((factor for kind, factor in _FACTORS.items() if order.has(kind)), None):
        step = _scaled(earlier, factor) if stated.per_day in (None, earlier.per_day) else None
    elif not stated.dose and schedule and schedule == cells.schedule_of(earlier.frequency):
        step = None  # the schedule is the old one, so what changed is a dose that was not read
    else:
        return None
    return (step or Dosage(route=earlier.route, frequency=stated.frequency)).ending(stated.until)


def beside(order: DrugOrder, last: DrugOrder, earlier: Dosage) -> Dosage | None:
    """The dosage, if the order stands beside the `last` one, and not in its place: a rescue, or another intake."""
    is_same_list = last.note is order.note and last.listed_in == order.listed_in and not order.is_change
    if order.is_as_needed:
        return earlier if earlier.daily_amount and (order.has("extra") or is_same_list) else None
    if not (is_same_list or order.has("added")) or len(order.steps) > 1 or order.has("swapped") or earlier.until:
        return None
    new = Dosage.of(order.row, order.note.day)
    own, others = _moments_of(new), _moments_of(earlier)
    is_apart = bool(others) and own.isdisjoint(others)
    if not (own and new.daily_amount and earlier.daily_amount) or own == others or order.has(*STEPS):
        return None
    if not (is_apart or order.has("added")):
        return None
    is_known = is_apart and new.amount_unit == earlier.amount_unit and not new.until
    return earlier._replace(
        dose=f"{earlier.dose} + {new.dose}",
        frequency=f"{earlier.frequency} + {new.frequency}",
        per_day=len(own | others) if is_known else None,
        intake_amount=new.intake_amount if new.intake_amount == earlier.intake_amount else None,
        daily_amount=new.daily_amount + earlier.daily_amount if is_known else None,
    )


def may_only_add(order: DrugOrder, earlier: Dosage) -> bool:
    """`Una cuarta toma de 650 mg al acostarse` names one intake, and is not the whole day's dose."""
    if not (order.has("further_intake") and earlier.daily_amount) or order.has("one_intake"):
        return False
    own = _moments_of(Dosage.of(order.row, order.note.day))
    return len(own) == 1 and own != _moments_of(earlier)


def _moments_of(dosage: Dosage) -> frozenset[str]:
    schedules = filter(None, map(cells.schedule_of, (dosage.frequency or "").split(" + ")))
    return frozenset(chain.from_iterable(map(_moments_in, schedules)))


def _moments_in(schedule: DoseSchedule) -> frozenset[str]:
    """Of the counts, only `1-0-0` surely names its moment."""
    if schedule.intakes:
        return frozenset() if any(schedule.intakes[1:]) else frozenset(["morning"])
    return schedule.moments if schedule.form == "moments" else frozenset()


def _stepped(order: DrugOrder, earlier: Dosage) -> Dosage:
    """With several intakes, `subo 50 mg` may be of each or of the day. What is added to one of them is of the day."""
    step = order.cues.get("raised_by") or order.cues["lowered_by"]
    size, unit = cells.first_number_of(step.words), cells.level_unit_of(step.words.split()[-1])
    is_single = earlier.intake_amount == earlier.daily_amount
    if not (size and earlier.daily_amount and unit == earlier.amount_unit and (is_single or order.has("added"))):
        return Dosage(route=earlier.route)
    daily = earlier.daily_amount + (size if step.kind == "raised_by" else -size)
    if daily <= 0:
        return Dosage(route=earlier.route)
    if is_single and not order.has("added"):
        return earlier._replace(dose=f"{daily:g} {unit}", amount=daily, intake_amount=daily, daily_amount=daily)
    return Dosage(f"{daily:g} {unit}/d", earlier.route, None, daily, unit, daily_amount=daily)


def _at_each_intake(order: DrugOrder, earlier: Dosage, stated: Dosage) -> Dosage | None:
    """A new figure is of each intake if the note says so, or if as a day's it would be no raise."""
    if stated.has_schedule or not (earlier.intake_amount and earlier.daily_amount and (earlier.per_day or 0) > 1):
        return None
    if not stated.amount or not earlier.amount or not (stated.is_count or stated.amount_unit == earlier.amount_unit):
        return None
    intake = stated.amount * earlier.amount if stated.is_count else stated.intake_amount or stated.amount
    is_raise = order.has("raised") and not stated.is_count and earlier.intake_amount < intake <= earlier.daily_amount
    if stated.daily_amount or not (is_raise or order.has("per_intake")):
        return None
    dose = f"{stated.dose} ({earlier.strength})" if stated.is_count else stated.dose
    amount, daily = earlier.amount if stated.is_count else intake, intake * earlier.daily_amount / earlier.intake_amount
    return earlier._replace(dose=dose, amount=amount, intake_amount=intake, daily_amount=daily, until=stated.until)


def _outdated(order: DrugOrder, earlier: Dosage) -> Dosage:
    """`Toma 10 mg. Lo bajo a la mitad` changes the mention's own dose, unless its cells have been changed already."""
    (told,) = steps_of(order.steps, order.note.day, earlier, is_redosed=False)
    factor = next((factor for kind, factor in _FACTORS.items() if order.has(kind)), None)
    if factor and told.amount and told.intake_amount == told.amount * factor:
        return told
    return (factor and _scaled(told, factor)) or Dosage(route=told.route)


def _with_one_intake(earlier: Dosage, stated: Dosage) -> Dosage:
    """`Subo la de la noche a 600 mg` leaves the other intakes as they were."""
    if (
        not (earlier.intake_amount and earlier.daily_amount and stated.amount)
        or stated.amount_unit != earlier.amount_unit
    ):
        return Dosage(route=earlier.route)
    intake = stated.intake_amount or stated.amount
    daily = earlier.daily_amount - earlier.intake_amount + intake
    words = stated.dose if daily == intake else f"{daily:g} {earlier.amount_unit}/d"
    return earlier._replace(dose=words, intake_amount=intake if daily == intake else None, daily_amount=daily)


def _scaled(earlier: Dosage, factor: float) -> Dosage | None:
    """`amount` stays, as the strength of the tablets that the patient has."""
    if not (earlier.intake_amount or earlier.daily_amount):
        return None
    intake, daily = (figure and figure * factor for figure in (earlier.intake_amount, earlier.daily_amount))
    return earlier._replace(dose=f"{earlier.dose} × {factor:g}", intake_amount=intake, daily_amount=daily)


def _with_intakes(earlier: Dosage, count: float) -> Dosage | None:
    if not (earlier.intake_amount and earlier.daily_amount and count >= 1):
        return None
    return earlier._replace(frequency=f"{count:g}/d", per_day=count, daily_amount=earlier.intake_amount * count)
