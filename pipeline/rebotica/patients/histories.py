"""One drug through a patient's notes."""

from collections.abc import Callable, Iterator
from datetime import date, timedelta
from enum import Enum, auto
from itertools import takewhile

from rebotica.patients.courses import Course
from rebotica.patients.drugs import Drug
from rebotica.patients.orders import WHOLE_LISTS, Act, DrugOrder
from rebotica.patients.record import DatedNote, RecordRow, joined
from rebotica.patients.redosing import beside
from rebotica.patients.states import Standing, Why, change_between
from rebotica.text.quantities import cells

_OF_SOME_DOSES = ("given", "bygone", "unneeded")
_SHORT_PAUSE = timedelta(7)
_DOSAGE_COLUMNS = ("dose", "route", "frequency", "intake_amount", "daily_amount", "amount_unit", "as_needed")
# The rule for a mention of the drug itself, and for one of its class.
_ENDINGS = {
    Act.STOP: (Why.STOPPED, Why.CLASS_STOPPED),
    Act.DENY: (Why.DENIED, Why.CLASS_STOPPED),
    Act.HOLD: (Why.HELD, Why.CLASS_HELD),
}


class Past(Enum):
    """What the notes had told of a patient's drugs when one was first named."""

    NOTHING = auto()
    SOME_DRUGS = auto()
    A_WHOLE_LIST = auto()


class DrugHistory:
    """`home` is the patient's own treatment. During a stay, an order of the `ward` overlays it."""

    def __init__(self, drug: Drug, changes: list[RecordRow], past: Past) -> None:
        """It adds to `changes`, which all of a patient's drugs share."""
        self.drug, self._changes, self._past = drug, changes, past
        self._last_change: tuple[RecordRow, Standing] | None = None  # with where the drug stood before it
        self.home = Standing(Why.UNKNOWN, {}, Course())
        self.ward: Standing | None = None
        self.began_in: DatedNote | None = None
        self.anchors: list[DrugHistory] = []  # it is taken, or held, for as long as these are taken
        self._paused_until: date | None = None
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

    @property
    def did_harm(self) -> bool:
        return any(order.row["adverse_effect"] for order in self._mentions)

    def did_harm_in(self, note: DatedNote) -> bool:
        return any(order.row["adverse_effect"] for order in self.mentions_in(note))

    def apply(self, order: DrugOrder) -> None:
        self._mentions.append(order)
        _HANDLERS[order.act](self, order)

    def decide(self, why: Why, source: RecordRow, is_news: bool = False, day: date | None = None) -> None:
        """Give the drug another state, at the dose that it has. `day` is given where time decides, and no note."""
        course = self.home.course if self.home.order else self.now.course
        self._move(self.home._replace(why=why, source=source, course=course), is_news, day)

    def advance(self, day: date) -> None:
        if self.ward and day > (self.ward.course.until or day):
            self.leave_ward(is_listed=True)
        course = self.home.course
        if self.home.state == "current" and not self.ward and day > (course.until or course.doubted_after or day):
            self.decide(Why.COURSE_ENDED if course.until else Why.USUALLY_BRIEF, self.home.source, day=course.until)
        elif self._paused_until and day > self._paused_until:
            self.decide(Why.PAUSE_OVER, self.home.source, day=self._paused_until)

    def follow_anchors(self) -> None:
        if any(anchor.now.state == "current" for anchor in self.anchors):
            return
        last = self.anchors[-1].home
        day = last.course.until if last.why == Why.COURSE_ENDED else date.fromisoformat(last.source["date"])
        if any(anchor.now.is_live for anchor in self.anchors):
            self.decide(Why.USUALLY_BRIEF if self.home.state == "current" else self.home.why, self.home.source)
        elif self.home.state in ("current", "held") and self.home.order:
            self.decide(Why.ANCHOR_ENDED if self.home.state == "current" else Why.PAUSE_OVER, self.home.source, day=day)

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
        dosage = dosage.once_a_day() if self.drug.is_once_daily and now.order else dosage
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
        if home.state in ("stopped", "held") and not home.why.is_inferred and _tells_of_harm(order):
            return
        if order.is_on_ward and self.ward and not home.order and order.listed_in not in WHOLE_LISTS:
            self._order_on_ward(order)  # `Sigue con pantoprazol`, which the ward began
            return
        is_infused_on_ward = self.ward and self.ward.order and self.ward.order.has("infused")
        earlier = home if home.order or is_infused_on_ward else self.now
        is_afresh = not earlier.is_live and (order.row["dose"] or order.is_scheduled) and not order.has("resumed")
        # After a ward's own dose, `vuelve a su dosis` is the one of home.
        course = Course() if is_afresh else earlier.course._replace(former=None) if self.ward else earlier.course
        is_running = earlier.state == "current"
        if is_running and earlier.order and _is_of_an_older_dose(order, earlier.order):
            return
        joined_step = beside(order, earlier.order, course.on(order.note.day)) if is_running and earlier.order else None
        course = course._replace(steps=(joined_step,)) if joined_step else course.after(order, is_running)
        if not is_own and home.state == "current" and course.steps == home.course.steps:
            return
        if is_own and order.row["dose"]:
            self.drug = order.drug
        if home.state in ("", "stopped"):
            self.began_in = order.note
        why = Why.LISTED if order.listed_in in WHOLE_LISTS else Why.ORDERED
        self._move(Standing(why, order.source, course, order), self._is_news(order))

    def _is_news(self, order: DrugOrder) -> bool:
        """A first note's prescription may only renew what the patient has long taken, unless it is a short course."""
        if self._past == Past.A_WHOLE_LIST or self.ward:
            return True
        is_short = order.drug.is_brief or bool(order.row["duration"])
        is_prescribed = order.listed_in in ("discharge_list", "orders") and (self._past != Past.NOTHING or is_short)
        is_new = order.begins or order.has("swapped") or order.row["qualifier"] == "planned"
        return not order.is_usual and (is_new or is_prescribed)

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
        if self.home.state == "held" and self.home.order:
            self._paused_until = _end_of_pause(order)

    def _move(self, new: Standing, is_news: bool = False, day: date | None = None) -> None:
        """The one place where the patient's own treatment changes. A note that stops and reorders a drug doses it."""
        old, (last, before) = self.home, self._last_change or ({}, self.home)
        is_undone = last.get("change") == "stopped" and before.state == new.state == "current"
        if is_undone and all(last[name] == new.source[name] for name in ("document", "date")):
            self._changes.remove(last)
            old, self._last_change = before, None
        if change := change_between(old, new, is_news and (new.state == "current" or not self.ward), day):
            self._changes.append(row := self._names() | change)
            self._last_change = row, old
        self.home, self.ward, self.anchors, self._paused_until = new, None, [], None

    def _names(self) -> RecordRow:
        return {"name": self.drug.name, "ingredients": self.drug.name if self.drug.ingredients else None}


def _is_named_as_treatment(order: DrugOrder) -> bool:
    """`DM2 (metformina)` is, and `Hablamos del candesartán` is not. In hospital, only the history tells of home."""
    if order.row["section"] == "history":
        return True
    is_in_hospital = order.is_on_ward or order.note.says("emergency")
    return not is_in_hospital and (bool(order.row["reason"]) or order.has("item", "swapped"))


def _tells_of_harm(order: DrugOrder) -> bool:
    """`Mialgias con atorvastatina 40 mg` has a dose, and orders nothing."""
    return bool(order.row["adverse_effect"]) and not (order.is_change or order.has("item", "continued", "affirmed"))


def _is_of_an_older_dose(order: DrugOrder, last: DrugOrder) -> bool:
    """`Empezó con 40 mg en enero` tells of a time before the last order."""
    stated = cells.date_of(order.row["when"], order.note.day) if order.row["when"] and order.row["dose"] else None
    return stated is not None and stated.last_day < last.note.day and not order.is_usual and not order.listed_in


def _end_of_pause(order: DrugOrder) -> date | None:
    """A pause of some days ends by itself. A longer one waits for a word, unless the note has given it."""
    end = cells.end_of(order.row["duration"], order.note.day)
    return end if end and (order.has("resumed") or end - order.note.day <= _SHORT_PAUSE) else None


def _outweighs(standing: Standing, ending: DrugOrder) -> bool:
    """Whether the last order to take a drug stands, though a later mention says that the drug is not taken."""
    taken = standing.order
    if not taken:
        return False
    # `Este verano usó Ventolin` is of some doses, and not of the prescription.
    if standing.course.is_as_needed and ending.row["qualifier"] != "stopped" and ending.has(*_OF_SOME_DOSES):
        return True
    is_spaced = taken.is_periodic or 0 < (standing.course.steps[-1].per_day or 1) < 1
    if is_spaced and ending.row["qualifier"] != "stopped" and ending.has("given", "bygone"):
        return True  # `Recibió el denosumab en abril`
    if ending.has("infused") and not taken.has("infused") and ending.row["qualifier"] == "finished":
        return True  # `Terminados los corticoides intravenosos`
    if taken.note is not ending.note:
        ended = cells.date_of(ending.row["when"], ending.note.day)
        return ended is not None and ended.last_day < taken.note.day
    if ending.act == Act.DENY:
        return taken.begins or (taken.listed_in not in (None, "home_list") and taken.has_dosage)
    is_excepted = (taken.has("swapped") and taken.has_dosage) or (taken.has("continued") and ending.has("further"))
    if is_excepted and ending.drug.is_class:
        return True  # `Rosuvastatina en lugar de su estatina`, `Sigue con bisoprolol y retiro los demás hipotensores`
    # In `Fiasp en vez de NovoRapid`, what ends is another product, or another dose.
    is_other_form = ending.row["text"].lower() != taken.row["text"].lower() or bool(ending.row["dose"])
    return is_other_form and (
        taken.begins
        or (taken.has("swapped") and taken.has_dosage)
        or (taken.listed_in == "discharge_list" and not ending.drug.is_class)
    )


_HANDLERS: dict[Act, Callable[[DrugHistory, DrugOrder], None]] = {
    Act.TAKE: DrugHistory._take,
    Act.ORDER_ON_WARD: DrugHistory._order_on_ward,
    Act.GIVE_ONCE: DrugHistory._give_once,
    Act.NAME_IN_PASSING: DrugHistory._name_in_passing,
    Act.DOUBT: DrugHistory._doubt,
    **dict.fromkeys(_ENDINGS, DrugHistory._stop),
}
