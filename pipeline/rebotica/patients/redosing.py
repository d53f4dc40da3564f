"""A new dose that is told against the old one: `a la mitad`, `quito la toma de la noche`."""

from rebotica.patients.dosing import Dosage
from rebotica.patients.orders import DrugOrder
from rebotica.text.quantities import cells

_FACTORS = {"halved": 0.5, "doubled": 2}


def redosed(order: DrugOrder, earlier: Dosage) -> Dosage | None:
    """None where the order has figures of its own, which say more. The dose is empty where the old one is unknown."""
    stated = Dosage.of(order.row, order.note.day)
    if len(order.steps) > 1 or (stated.amount is not None and stated.amount_unit):
        return None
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
