"""A patient's medication, as their notes change it one after another."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import date, timedelta

from rebotica.document import Direction
from rebotica.patients.drugs import DrugIdentifier
from rebotica.patients.histories import DrugHistory, Past
from rebotica.patients.note_orders import USUAL_GOES_ON, NoteOrders
from rebotica.patients.omissions import is_unspoken_of, left_out, passed_over, replaced
from rebotica.patients.orders import ENDING, ORDERING, Act, DrugOrder
from rebotica.patients.record import DatedNote, RecordRow
from rebotica.patients.states import Why

# A stay goes on through notes that do not say where they were written, and through further notes of the hospital.
_GAP_BEFORE_A_CLINIC, _GAP_IN_A_STAY, _GAP_BETWEEN_WARD_NOTES = timedelta(4), timedelta(7), timedelta(30)
_HELD = (Why.HELD, Why.CLASS_HELD)
_HELD_OR_STOPPED = (*_HELD, Why.STOPPED, Why.CLASS_STOPPED)


class MedicationList:
    """Give it the notes in order of time."""

    def __init__(self, identify: DrugIdentifier) -> None:
        self.histories: list[DrugHistory] = []
        self.changes: list[RecordRow] = []
        self._identify = identify
        self._stay: list[DatedNote] = []  # the notes of the stay in hospital, while it lasts
        self._past = Past.NOTHING

    def read(self, note: DatedNote) -> None:
        is_from_hospital = note.says("ward") or note.says("discharge")
        gap = _GAP_BEFORE_A_CLINIC if note.says("outpatient") else _GAP_IN_A_STAY
        self.advance(note.day, _GAP_BETWEEN_WARD_NOTES if is_from_hospital else gap)
        is_in_stay = bool(self._stay) or note.says("ward")
        orders = NoteOrders.of(note, self._identify, is_in_stay, knows_usual=any(map(_tells_usual, self._stay)))
        if is_in_stay or any(order.act == Act.ORDER_ON_WARD for order in orders.orders):
            self._stay.append(note)
        for order in orders.orders:
            self._apply(order, orders)
        self._tie_companions(orders)
        self._stop_rest(note)
        self._resume_usual(orders, note.directions_of("usual_resumed"), _HELD_OR_STOPPED)
        for old, new in replaced(self.histories, orders):
            old.decide(Why.REPLACED, new.source)
        self._hold_to_lists(orders)

    def advance(self, day: date, longest_gap: timedelta = _GAP_BETWEEN_WARD_NOTES) -> None:
        """What time alone does: a stay is over, and courses run out."""
        if self._stay and day - self._stay[-1].day > longest_gap:
            self._end_stay(is_listed=False, is_in_doubt=False)
        for history in self.histories:
            history.advance(day)
        for history in [each for each in self.histories if each.anchors]:
            history.follow_anchors()

    def _tie_companions(self, orders: NoteOrders) -> None:
        """The anchor is looked for when the note is read, since it may be ordered further down."""
        companions: list[DrugOrder] = []
        for order in orders.orders:
            if order.has("anchor"):
                anchors = [each for each in self._meant_by(order) if each.now.state == "current"]
                for history in (each for companion in companions for each in self._meant_by(companion)):
                    history.anchors = [each for each in anchors if each is not history]
                companions = []
            elif order.has("companion"):
                companions.append(order)

    def _stop_rest(self, note: DatedNote) -> None:
        """What the same note orders stays, and so does what it excepts: `Se retira todo salvo el omeprazol`."""
        for said in note.directions_of("nothing_taken", "rest_stopped"):
            why = Why.TAKES_NOTHING if said.kind == "nothing_taken" else Why.REST_STOPPED
            for history in self.histories:
                is_older = why == Why.TAKES_NOTHING and self._is_decided_in_stay(history, note)
                is_spared = any(_spares(order, said) for order in history.mentions_in(note))
                if history.home.state == "current" and not (is_older or is_spared):
                    history.decide(why, note.cite_words(said))

    def _resume_usual(self, orders: NoteOrders, said: Sequence[Direction], whys: Collection[Why]) -> None:
        """A drug that was stopped, and not held, is taken up again only if this stay stopped it, for no harm."""
        for history in self.histories if said else ():
            if history.home.why in whys and history.home.order and is_unspoken_of(history, orders):
                is_paused = history.home.state == "held" and said[0].kind == "usual_resumed"
                is_harmless = history.home.state == "held" or not history.did_harm
                if is_paused or (is_harmless and self._is_decided_in_stay(history, orders.note)):
                    history.decide(Why.USUAL_GOES_ON, orders.note.cite_words(said[0]))

    def _apply(self, order: DrugOrder, orders: NoteOrders) -> None:
        if order.act == Act.CONSIDER:
            return
        order = self._in_everyday_sense(order)
        meant = self._meant_by(order)
        if order.is_everyday and len(meant) != 1:  # there is no telling which of two inhalers it is
            return
        if not meant and self._deserves_row(order):
            meant = [DrugHistory(order.drug, self.changes, self._past)]
            self.histories += meant
        if order.drug.is_class and order.act in ENDING:
            meant = [history for history in meant if not orders.excepts(history.drug, order)]
        for history in meant:
            # A discharge report's list of usual drugs is older than what the ward did to them.
            if order.listed_in != "home_list" or not self._is_decided_in_stay(history, order.note):
                # A dose that is given for a class is that of none of its several members.
                history.apply(order if len(meant) == 1 or not order.has_dosage else order.without_dosage())

    def _in_everyday_sense(self, order: DrugOrder) -> DrugOrder:
        """`La insulina rápida` is the one that the patient takes, whichever medicine those words name on their own."""
        is_new = order.is_on_ward or order.act == Act.GIVE_ONCE or order.has("started", "switched_to")
        if not order.group or (is_new and not order.drug.is_class):
            return order
        live = [history.drug for history in self.histories if history.now.is_live]
        is_of_member = any(map(order.group.includes, live)) and not any(map(order.drug.is_same, live))
        return replace(order, drug=order.group) if is_of_member else order

    def _meant_by(self, order: DrugOrder) -> list[DrugHistory]:
        """The drug itself. Or else those in use that it is a class, a broader name or an ingredient of."""
        drug = order.drug
        own = [history for history in self.histories if history.drug.is_same(drug)]
        is_new = order.act == Act.GIVE_ONCE or order.has("started", "switched_to")
        if not drug.is_class and (is_new or any(history.now.is_live for history in own)):
            return own
        live = [history for history in self.histories if history.now.is_live]
        if members := [history for history in live if drug.includes(history.drug)]:
            at_home = [history for history in members if history.home.is_live and order.act == Act.TAKE]
            return members + own if order.act in ENDING else at_home or members
        if order.act == Act.TAKE and order.has("resumed") and not own:
            former = [history for history in self.histories if history.home.order and drug.includes(history.drug)]
            if len(former) == 1:
                return former
        is_dosed_alone = order.act in ORDERING and order.has_dosage
        return [history for history in live if drug.is_part_of(history.drug) and not is_dosed_alone] or own

    def _deserves_row(self, order: DrugOrder) -> bool:
        """A drug that is only denied was never taken. A class or an unknown name needs an order of its own."""
        drug, is_ordered = order.drug, order.act in ORDERING
        if order.row["status"] == "negated" and not is_ordered:
            return False
        has_member = any(drug.includes(history.drug) for history in self.histories)
        if drug.ingredients:
            return is_ordered or not has_member
        is_believable = drug.is_class or (order.is_scheduled and (order.has("item") or order.begins))
        return is_ordered and is_believable and not has_member

    def _hold_to_lists(self, orders: NoteOrders) -> None:
        whole_lists = orders.whole_lists()
        if orders.discharge or orders.note.says("discharge"):
            self._discharge(orders, is_listed=orders.discharge in whole_lists)
        for listed in whole_lists:
            for history in left_out(self.histories, orders, listed):
                history.decide(Why.LEFT_OUT, orders.note.cite_words(listed))
        for listed in orders.plain_lists():
            for history in passed_over(self.histories, orders, listed):
                history.decide(Why.PASSED_OVER, orders.note.cite_words(listed))
        if whole_lists or (self.histories and self._past == Past.NOTHING):
            self._past = Past.A_WHOLE_LIST if whole_lists else Past.SOME_DRUGS

    def _discharge(self, orders: NoteOrders, is_listed: bool) -> None:
        """`Su tratamiento habitual` takes up again what was held for the stay."""
        note, start = orders.note, orders.discharge.start if orders.discharge else 0
        usual = [said for said in note.directions_of(*USUAL_GOES_ON) if said.end > start]
        self._resume_usual(orders, usual, _HELD)
        self._end_stay(is_listed or bool(usual), is_in_doubt=bool(orders.discharge))

    def _end_stay(self, is_listed: bool, is_in_doubt: bool) -> None:
        """With no discharge list, the stay's last list is the last word on the ward's drugs."""
        last_list = max((number for number, note in enumerate(self._stay) if note.says("orders")), default=0)
        outdated = {note.id for note in self._stay[:last_list]}
        for history in self.histories:
            history.leave_ward(is_listed, is_in_doubt or history.now.source.get("document") in outdated)
        self._stay = []

    def _is_decided_in_stay(self, history: DrugHistory, note: DatedNote) -> bool:
        """Whether an earlier note of the present stay gave the drug its state."""
        source = history.now.source
        is_since = bool(self._stay and source) and source["date"] >= self._stay[0].day.isoformat()
        return is_since and source["document"] != note.id


def _tells_usual(note: DatedNote) -> bool:
    return note.says("home_list") or note.says("complete_list") or note.says("nothing_taken")


def _spares(order: DrugOrder, said: Direction) -> bool:
    is_ordered = order.act in ORDERING and (order.listed_in != "home_list" or said.kind == "nothing_taken")
    return is_ordered or (said.start <= order.start < said.end and order.act not in ENDING)
