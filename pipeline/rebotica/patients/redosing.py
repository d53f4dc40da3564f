"""A new dose that is told against the old one: `a la mitad`, `quito la toma de la noche`."""

from rebotica.patients.dosing import Dosage, steps_of
from rebotica.patients.orders import DrugOrder
from rebotica.text.quantities import cells

_FACTORS = {"halved": 0.5, "doubled": 2}


def redosed(order: DrugOrder, earlier: Dosage) -> Dosage | None:
    """None where the order has figures of its own, which say more. The dose is empty where the old one is unknown."""
    stated = Dosage.of(order.row, order.note.day)
    if len(order.steps) > 1:
        return None
    if order.has("one_intake"):
        return _with_one_intake(earlier, stated)
    if stated.amount is not None and stated.amount_unit:
        return _outdated(order, earlier) if order.has("outdated") else None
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
    if not own or own & others or not (new.daily_amount and earlier.daily_amount) or not (others or order.has("added")):
        return None
    is_known = others and new.amount_unit == earlier.amount_unit and not new.until
    return earlier._replace(
        dose=f"{earlier.dose} + {new.dose}",
        frequency=f"{earlier.frequency} + {new.frequency}",
        per_day=len(own | others) if is_known else None,
        intake_amount=new.intake_amount if new.intake_amount == earlier.intake_amount else None,
        daily_amount=new.daily_amount + earlier.daily_amount if is_known else None,
    )


def _moments_of(dosage: Dosage) -> frozenset[str]:
    schedules = filter(None, map(cells.schedule_of, (dosage.frequency or "").split(" + ")))
    return frozenset(moment for schedule in schedules if schedule.form == "moments" for moment in schedule.moments)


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
