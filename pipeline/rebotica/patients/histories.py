"""One drug through a patient's notes."""

from collections.abc import Callable, Iterator
from datetime import date
from itertools import takewhile

from rebotica.patients.courses import Course
from rebotica.patients.drugs import Drug
from rebotica.patients.orders import WHOLE_LISTS, Act, DrugOrder
from rebotica.patients.record import DatedNote, RecordRow, joined
from rebotica.patients.states import Standing, Why, change_between
from rebotica.text.quantities import cells

_OF_SOME_DOSES = ("given", "bygone", "unneeded")
_DOSAGE_COLUMNS = ("dose", "route", "frequency", "intake_amount", "daily_amount", "amount_unit", "as_needed")
# The rule for a mention of the drug itself, and for one of its class.
_ENDINGS = {
    Act.STOP: (Why.STOPPED, Why.CLASS_STOPPED),
    Act.DENY: (Why.DENIED, Why.CLASS_STOPPED),
    Act.HOLD: (Why.HELD, Why.CLASS_HELD),
}


class DrugHistory:
    """`home` is the patient's own treatment. During a stay, an order of the `ward` overlays it."""

    def __init__(self, drug: Drug, changes: list[RecordRow], is_unlisted: bool) -> None:
        """It adds to `changes`, which all of a patient's drugs share. `is_unlisted`: a complete list has lacked it."""
        self.drug, self._changes, self._is_unlisted = drug, changes, is_unlisted
        self.home = Standing(Why.UNKNOWN, {}, Course())
        self.ward: Standing | None = None
        self.began_in: DatedNote | None = None
        self._mentions: list[DrugOrder] = []

    @property
    def now(self) -> Standing:
        return self.ward or self.home

    @property
    def is_long_term(self) -> bool:
        course = self.home.course
        return self.home.state == "current" and bool(self.home.order) and not (course.until or course.doubted_after)

    def mentions_in(self, note: DatedNote) -> Iterator[DrugOrder]:
        """Those of the note that is being read, the last first."""
        return takewhile(lambda order: order.note is note, reversed(self._mentions))

    def did_harm_in(self, note: DatedNote) -> bool:
        return any(order.row["adverse_effect"] for order in self.mentions_in(note))

    def apply(self, order: DrugOrder) -> None:
        self._mentions.append(order)
        _HANDLERS[order.act](self, order)

    def decide(self, why: Why, source: RecordRow, is_news: bool = False) -> None:
        """Give the drug another state, at the dose that it has."""
        course = self.home.course if self.home.order else self.now.course
        self._move(self.home._replace(why=why, source=source, course=course), is_news)

    def advance(self, day: date) -> None:
        if self.ward and day > (self.ward.course.until or day):
            self.leave_ward(is_listed=True)
        course = self.home.course
        if self.home.state == "current" and not self.ward and day > (course.until or course.doubted_after or day):
            self.decide(Why.COURSE_ENDED if course.until else Why.USUALLY_BRIEF, self.home.source)

    def leave_ward(self, is_listed: bool, is_in_doubt: bool = False) -> None:
        """`is_listed`: a note has told all that the patient goes home with. `is_in_doubt`: it has told some of it."""
        if not self.ward or not (order := self.ward.order):
            return
        is_over = is_listed or ((order.is_acute or order.is_as_needed) and not self.ward.course.until)
        is_in_doubt |= bool(order.row["dose"]) and not order.is_scheduled
        if self.home.state in ("current", "held") and (is_over or is_in_doubt):
            self.ward = None
        elif is_over or is_in_doubt:
            self.decide(Why.WARD_ONLY if is_over else Why.STAY_ENDED, self.ward.source)
        else:
            self._move(self.ward._replace(why=Why.ORDERED), is_news=order.begins)

    def row(self, day: date) -> RecordRow:
        now, rows = self.now, [order.row for order in self._mentions if order.drug.is_same(self.drug)]
        named = next(order.row for order in reversed(self._mentions) if order.drug is self.drug)
        dosage, until = now.course.on(day), now.course.until
        return {
            **self._names(),
            **{name: named[name] for name in ("atc", "code", "system", "display")},
            **{name: getattr(dosage, name) for name in _DOSAGE_COLUMNS},
            "state": now.state,
            "why": now.why.words,
            "first_date": self._mentions[0].note.day.isoformat(),
            "until": until.isoformat() if until and (now.state == "current" or now.why == Why.COURSE_ENDED) else None,
            "reason": next((row["reason"] for row in reversed(rows) if row["reason"]), None),
            "adverse_effect": joined(row["adverse_effect"] for row in rows),
            **now.source,
        }

    def _take(self, order: DrugOrder) -> None:
        """A mention of its class keeps a drug going, and does not resume one that is held unless it says so."""
        home, is_own = self.home, order.drug.is_same(self.drug)
        if home.state == "held" and not (is_own or order.has("resumed")):
            return
        is_infused_on_ward = self.ward and self.ward.order and self.ward.order.has("infused")
        earlier = home if home.order or is_infused_on_ward else self.now
        is_afresh = not earlier.is_live and order.has_dosage and not order.has("resumed")
        course = (Course() if is_afresh else earlier.course).after(order, earlier.state == "current")
        if not is_own and home.state == "current" and course.steps == home.course.steps:
            return
        if is_own and order.row["dose"]:
            self.drug = order.drug
        if home.state in ("", "stopped"):
            self.began_in = order.note
        is_new_order = not order.is_usual and (order.begins or order.listed_in in ("discharge_list", "orders"))
        why = Why.LISTED if order.listed_in in WHOLE_LISTS else Why.ORDERED
        self._move(Standing(why, order.source, course, order), is_new_order or self._is_unlisted or bool(self.ward))

    def _order_on_ward(self, order: DrugOrder) -> None:
        if order.drug.is_same(self.drug):
            course = self.now.course.after(order, self.now.state == "current")
            self.ward = Standing(Why.ON_WARD, order.source, course, order)

    def _give_once(self, order: DrugOrder) -> None:
        if self.ward and order.row["status"] == "past":
            self.leave_ward(is_listed=True)
        elif not self.ward and (not self.home.order or self.home.state == "unclear") and self.home.state != "stopped":
            course = Course().after(order, is_running=False)
            self._move(Standing(Why.GIVEN_ONCE, order.source, course), is_news=False)

    def _name_in_passing(self, order: DrugOrder) -> None:
        is_taken = order.is_plainly_present and not self.drug.is_brief
        if not self.now.state:
            self.decide(Why.NAMED if is_taken and _is_named_as_treatment(order) else Why.IN_PASSING, order.source)
        elif self.now.why.is_inferred and is_taken and not order.is_on_ward and order.drug.is_same(self.drug):
            self._move(self.home._replace(why=Why.NAMED, source=order.source, course=Course(self.home.course.steps)))

    def _doubt(self, order: DrugOrder) -> None:
        is_ordered_here = any(each.act == Act.TAKE and not each.is_usual for each in self.mentions_in(order.note))
        if not self.now.state and order.begins and not order.row["adverse_effect"]:
            self._take(order)
        elif self.now.state in ("", "current") and not is_ordered_here and order.drug.is_same(self.drug):
            self.decide(Why.UNSURE, order.source)

    def _stop(self, order: DrugOrder) -> None:
        now = self.now
        is_settled = (now.state == "stopped" and not now.why.is_inferred) or (now.state, order.act) == (
            "held",
            Act.DENY,
        )
        if is_settled or (now.state == "current" and _outweighs(now, order)):
            return
        why = _ENDINGS[order.act][order.drug.is_class and not self.drug.is_class]
        is_of_today = order.row["qualifier"] in ("stopped", "held") and not order.row["when"]
        self.decide(Why.PART_STOPPED if order.drug.is_part_of(self.drug) else why, order.source, is_of_today)

    def _move(self, new: Standing, is_news: bool = False) -> None:
        """The one place where the patient's own treatment changes."""
        if change := change_between(self.home, new, is_news and (new.state == "current" or not self.ward)):
            self._changes.append(self._names() | change)
        self.home, self.ward = new, None

    def _names(self) -> RecordRow:
        return {"name": self.drug.name, "ingredients": self.drug.name if self.drug.ingredients else None}


def _is_named_as_treatment(order: DrugOrder) -> bool:
    """`DM2 (metformina)` is, and `Hablamos del candesartán` is not. In hospital, only the history tells of home."""
    if order.row["section"] == "history":
        return True
    is_in_hospital = order.is_on_ward or order.note.says("emergency")
    return not is_in_hospital and (bool(order.row["reason"]) or order.has("item", "swapped"))


def _outweighs(standing: Standing, ending: DrugOrder) -> bool:
    """Whether the last order to take a drug stands, though a later mention says that the drug is not taken."""
    taken = standing.order
    if not taken:
        return False
    # `Este verano usó Ventolin` is of some doses, and not of the prescription.
    if standing.course.is_as_needed and ending.row["qualifier"] != "stopped" and ending.has(*_OF_SOME_DOSES):
        return True
    if taken.note is not ending.note:
        ended = cells.date_of(ending.row["when"], ending.note.day)
        return ended is not None and ended.last_day < taken.note.day
    if ending.act == Act.DENY:
        return taken.begins or (taken.listed_in not in (None, "home_list") and taken.has_dosage)
    # In `Fiasp en vez de NovoRapid`, what ends is another product, or another dose.
    is_other_form = ending.row["text"].lower() != taken.row["text"].lower() or bool(ending.row["dose"])
    return is_other_form and (taken.begins or (taken.listed_in == "discharge_list" and not ending.drug.is_class))


_HANDLERS: dict[Act, Callable[[DrugHistory, DrugOrder], None]] = {
    Act.TAKE: DrugHistory._take,
    Act.ORDER_ON_WARD: DrugHistory._order_on_ward,
    Act.GIVE_ONCE: DrugHistory._give_once,
    Act.NAME_IN_PASSING: DrugHistory._name_in_passing,
    Act.DOUBT: DrugHistory._doubt,
    **dict.fromkeys(_ENDINGS, DrugHistory._stop),
}
