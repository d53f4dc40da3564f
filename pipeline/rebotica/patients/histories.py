"""One drug through a patient's notes: its state, its dose, and each change to them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from enum import StrEnum
from typing import Any

from rebotica.patients.dosing import Dosage, step_on, steps_of
from rebotica.patients.drugs import Drug
from rebotica.patients.orders import WHOLE_LISTS, Act, DrugOrder
from rebotica.patients.record import DatedNote, RecordRow
from rebotica.text.quantities import cells

_LONGEST_OPEN_COURSE = timedelta(120)


class Why(StrEnum):
    """The rule that gave a drug its state."""

    LISTED = "in a complete list"
    ORDERED = "prescribed or taken"
    NAMED = "named as taken, with no order"
    ON_WARD = "ordered on the ward"
    USUAL_GOES_ON = "usual medication goes on"
    HELD = "held"
    STOPPED = "stopped"
    DENIED = "not taken, or to be avoided"
    CLASS_STOPPED = "its class is stopped"
    CLASS_HELD = "its class is held"
    REPLACED = "replaced by another drug"
    TAKES_NOTHING = "takes no medication"
    LEFT_OUT = "left out of a complete list"
    COURSE_ENDED = "its course has run out"
    GIVEN_ONCE = "given for a time, with no order to go on"
    WARD_ONLY = "given only on the ward"
    ALLERGY = "recorded as an allergen since"
    PART_STOPPED = "one of its ingredients is stopped"
    USUALLY_BRIEF = "usually taken briefly, and not named since"
    STAY_ENDED = "ordered on the ward, and not named at discharge"
    IN_PASSING = "named only in passing"


# These are inferred from a silence, so a later note that names the drug as taken outweighs them.
_INFERRED = (Why.LEFT_OUT, Why.USUALLY_BRIEF, Why.STAY_ENDED)


@dataclass(eq=False)
class DrugHistory:
    drug: Drug
    changes: list[RecordRow]  # the patient's, which all their drugs add to
    is_unlisted: bool = False  # an earlier complete list did not have it
    state: str = ""
    why: Why = Why.NAMED
    source: RecordRow = field(default_factory=dict)
    began_in: DatedNote | None = None
    is_usual: bool = False
    _steps: list[Dosage] = field(default_factory=lambda: [Dosage()])
    _doubted_after: date | None = None
    _last_taken: DrugOrder | None = None
    _ward_order: DrugOrder | None = None
    _at_home: "tuple[str, Why, RecordRow, list[Dosage]] | None" = None  # what the ward's order has overlaid
    _mentions: list[DrugOrder] = field(default_factory=list)

    @property
    def is_live(self) -> bool:
        return self.state in ("current", "held", "unclear")

    @property
    def is_standing(self) -> bool:
        return self.state == "current" and not self.is_on_ward_only

    @property
    def is_on_ward_only(self) -> bool:
        return self._ward_order is not None and self._at_home is None

    @property
    def last_taken(self) -> DrugOrder | None:
        return self._last_taken

    def is_named_in(self, note: DatedNote) -> bool:
        return any(order.note is note and order.listed_in != "home_list" for order in self._mentions[-10:])

    def did_harm_in(self, note: DatedNote) -> bool:
        return any(order.note is note and order.row["adverse_effect"] for order in self._mentions[-10:])

    def is_decided_since(self, day: date | None, note: DatedNote) -> bool:
        """Whether an earlier note than this one, of that day or later, gave the state."""
        return bool(day and self.source) and self.source["date"] >= str(day) and self.source["document"] != note.id

    def apply(self, order: DrugOrder) -> None:
        self._mentions.append(order)
        _HANDLERS[order.act](self, order)

    def advance(self, day: date) -> None:
        if self.state != "current":
            return
        until = self._steps[-1].until
        if until and day > until:
            self.end("stopped", Why.COURSE_ENDED, self.source, day=until)
        elif not until and self._doubted_after and day > self._doubted_after:
            self._set("unclear", Why.USUALLY_BRIEF, self.source)

    def end(self, state: str, why: Why, source: RecordRow, change: str = "", day: date | None = None) -> None:
        if self.state in ("current", "held") and state not in (self.state, "unclear") and not self.is_on_ward_only:
            dated = source | {"date": day.isoformat()} if day else source
            self._log(change or state, self._dosage(source).words, "", why, dated)
        self._ward_order = self._at_home = None
        self._set(state, why, source)

    def resume(self, why: Why, source: RecordRow) -> None:
        self._log("resumed", "", self._dosage(source).words, why, source)
        self._set("current", why, source)

    def leave_ward(self, is_listed: bool, is_in_doubt: bool) -> None:
        """`is_listed` says that the discharge note told all that the patient goes home with."""
        order = self._ward_order
        if not order:
            return
        is_acute = self.drug.usual_days is not None or order.is_as_needed or {"infused", "for_the_stay"} & {*order.cues}
        if self._at_home and (is_acute or is_listed or is_in_doubt):
            self.state, self.why, self.source, self._steps = self._at_home
        elif not self._at_home and (is_listed or (is_acute and not self._steps[-1].until)):
            self._set("stopped", Why.WARD_ONLY, self.source)
        elif not self._at_home and (is_in_doubt or not order.begins):
            self._set("unclear", Why.STAY_ENDED, self.source)
        elif not self._at_home:
            self._log("started", "", self._steps[0].words, self.why, self.source)
        self._ward_order = self._at_home = None

    def row(self, day: date) -> RecordRow:
        dosage, own = step_on(day, self._steps), [o.row for o in self._mentions if o.drug.is_same(self.drug)]
        named = (self._last_taken.row if self._last_taken else own[-1]) if own else self._mentions[-1].row
        until = self._steps[-1].until if self.state == "current" or self.why == Why.COURSE_ENDED else None
        return {
            **self._names(),
            "atc": named["atc"],
            "state": self.state,
            "why": str(self.why),
            "alert": None,
            **{name: getattr(dosage, name) for name in _DOSAGE_COLUMNS},
            "first_date": self._mentions[0].note.moment[:10],
            "until": until.isoformat() if until else None,
            "reason": next((row["reason"] for row in reversed(own) if row["reason"]), None),
            "adverse_effect": joined(row["adverse_effect"] for row in own),
            **{name: named[name] for name in ("code", "system", "display")},
            **self.source,
        }

    def _take(self, order: DrugOrder) -> None:
        is_own = order.drug.is_same(self.drug)
        if self.state == "held" and not is_own and "resumed" not in order.cues:
            return
        if self._at_home:
            self.state, self.why, self.source, self._steps = self._at_home
        before = "" if self.is_on_ward_only else self.state
        old, why = self._dosage(order.source), Why.LISTED if order.listed_in in WHOLE_LISTS else Why.ORDERED
        self._ward_order = self._at_home = None
        self._redose(order, old if self.is_live or not order.has_dosage or "resumed" in order.cues else Dosage())
        self._log_taking(order, before, old, why)
        self.is_usual |= order.is_usual
        self._doubted_after = self._day_of_doubt(order)
        if is_own:
            self._last_taken = order
            self.drug = order.drug if order.row["dose"] else self.drug
        if is_own or self.state != "current":
            self._set("current", why, order.source)

    def _log_taking(self, order: DrugOrder, before: str, old: Dosage, why: Why) -> None:
        new = self._steps[0]
        if before in ("", "stopped"):
            self.began_in = order.note
        if before == "held" or (before == "stopped" and self._last_taken and "started" not in order.cues):
            self._log("resumed", "", new.words, why, order.source)
        elif before in ("", "stopped"):
            is_first_sight = order.is_usual or not (order.begins or order.listed_in in ("discharge_list", "orders"))
            if self.is_unlisted or before or not is_first_sight:
                self._log("started", "", new.words, why, order.source)
        elif new.differs_from(old) or ("redosed" in order.cues and new.words != old.words):
            self._log("re-dosed", old.words, new.words, why, order.source)

    def _redose(self, order: DrugOrder, old: Dosage) -> None:
        day, is_redosed = order.note.day, "redosed" in order.cues
        is_running = old.until is not None and old.until >= day and self.state == "current"
        if not order.has_dosage and not is_redosed and is_running:
            return
        is_about_it = order.drug.is_same(self.drug) or not order.drug.is_class
        steps = steps_of(order.steps, day, replace(old, until=None), is_redosed) if is_about_it else [old]
        if is_running and not steps[-1].until and len(steps) == 1 and not steps[0].differs_from(old):
            steps = [replace(steps[0], until=old.until), *self._steps[self._steps.index(old) + 1 :]]
        if "goes_on" in order.cues and steps[-1].until:
            steps.append(Dosage())
        elif "tapered" in order.cues and len(steps) == 1:
            steps = [replace(steps[0], until=day), Dosage(until=steps[0].until)]
        self._steps = steps

    def _day_of_doubt(self, order: DrugOrder) -> date | None:
        """The day after which an order that gave no duration has likely ended, unless a later note repeats it."""
        cues, days = order.cues, self.drug.usual_days
        if "lasting" in cues or self._steps[-1].as_needed:
            return None
        if "tapered" in cues or ("for_now" in cues and days is None):
            return order.note.day + _LONGEST_OPEN_COURSE
        is_spaced = 0 < (order.row["per_day"] or 1) < 1
        is_prophylaxis = self.drug.is_anti_infective and (is_spaced or "preventive" in cues)
        has_outlasted = self._doubted_after is not None and order.note.day > self._doubted_after and order.is_usual
        if days is None or is_prophylaxis or has_outlasted or order.listed_in in ("home_list", "complete_list"):
            return None
        return order.note.day + timedelta(days)

    def _order_on_ward(self, order: DrugOrder) -> None:
        if not order.drug.is_same(self.drug):
            return
        if self.state in ("current", "held") and not self._ward_order:
            self._at_home = ("current", self.why, self.source, self._steps)
        self._redose(order, self._dosage(order.source))
        self._ward_order = self._last_taken = order
        self._doubted_after = None
        self._set("current", Why.ON_WARD, order.source)

    def _give_once(self, order: DrugOrder) -> None:
        is_settled = self.state in ("current", "held") and not self.is_on_ward_only and self.why != Why.NAMED
        if not is_settled and not (self.is_on_ward_only and order.row["status"] != "past") and self.state != "stopped":
            self._steps = [Dosage.of(order.row, order.note.day)] if order.has_dosage else self._steps
            self.end("stopped", Why.GIVEN_ONCE, order.source)

    def _name_in_passing(self, order: DrugOrder) -> None:
        is_sure = order.row["status"] == "present" and not order.row["adverse_effect"]
        if not self.state:
            is_acute = order.is_on_ward or order.note.says("emergency") or self.drug.usual_days is not None
            is_history = order.row["section"] == "history" and self.drug.usual_days is None
            is_taken = is_sure and (is_history or not is_acute)
            self._set(*(("current", Why.NAMED) if is_taken else ("unclear", Why.IN_PASSING)), order.source)
        elif self.why in _INFERRED and is_sure and order.drug.is_same(self.drug) and not order.is_on_ward:
            self._set("current" if self.drug.usual_days is None else "unclear", Why.NAMED, order.source)

    def _stop(self, order: DrugOrder) -> None:
        if self._outweighs(order) or (self.state == "stopped" and self.why not in _INFERRED):
            return
        state, why = _ENDINGS[order.act]
        if order.drug.is_part_of(self.drug):
            state, why = "unclear", Why.PART_STOPPED
        elif order.drug.is_class and not self.drug.is_class:
            why = Why.CLASS_HELD if state == "held" else Why.CLASS_STOPPED
        if order.act == Act.DENY and self.state == "held":
            return
        if not self.state and order.row["qualifier"] in ("stopped", "held") and not order.row["when"]:
            self._log(state, "", "", why, order.source)
        self.end(state, why, order.source)

    def _outweighs(self, order: DrugOrder) -> bool:
        """Whether the last order to take the drug stands, though this mention says that it is not taken."""
        taken = self._last_taken
        if not taken or self.state != "current":
            return False
        if taken.note is not order.note:
            when = order.row["when"] and cells.date_of(order.row["when"], order.note.day)
            return bool(when) and when.isoformat() < taken.note.moment[: len(when.isoformat())]
        is_new_order = taken.listed_in != "home_list" and not taken.is_on_ward and taken.has_dosage
        is_other_form = order.row["text"].lower() != taken.row["text"].lower() or bool(order.row["dose"])
        if taken.listed_in in WHOLE_LISTS and order.act == Act.DENY and is_new_order:
            return True
        return is_new_order and is_other_form and (taken.begins or taken.listed_in in WHOLE_LISTS)

    def _dosage(self, source: Mapping[str, Any]) -> Dosage:
        return step_on(date.fromisoformat(source["date"]), self._steps)

    def _set(self, state: str, why: Why, source: RecordRow) -> None:
        self.state, self.why, self.source = state, why, source

    def _names(self) -> RecordRow:
        return {"name": self.drug.name, "ingredients": self.drug.name if self.drug.ingredients else None}

    def _log(self, change: str, before: str, after: str, why: Why, source: RecordRow) -> None:
        cells = {"change": change, "before": before or None, "after": after or None, "why": str(why)}
        self.changes.append(self._names() | cells | source)


def joined(cells: Any) -> str | None:
    """Each different wording once, in the order in which they came."""
    parts = {part.lower(): part for cell in cells if cell for part in cell.split("; ")}
    return "; ".join(parts.values()) or None


_DOSAGE_COLUMNS = ("dose", "route", "frequency", "intake_amount", "daily_amount", "amount_unit", "as_needed")
_ENDINGS = {Act.STOP: ("stopped", Why.STOPPED), Act.DENY: ("stopped", Why.DENIED), Act.HOLD: ("held", Why.HELD)}
_HANDLERS: dict[Act, Callable[[DrugHistory, DrugOrder], None]] = {
    Act.TAKE: DrugHistory._take,
    Act.ORDER_ON_WARD: DrugHistory._order_on_ward,
    Act.GIVE_ONCE: DrugHistory._give_once,
    Act.NAME_IN_PASSING: DrugHistory._name_in_passing,
    **dict.fromkeys(_ENDINGS, DrugHistory._stop),
}
