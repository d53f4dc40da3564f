"""A patient's medication, as their notes change it one after another."""

from collections.abc import Iterable, Iterator
from datetime import date, timedelta

from rebotica.document import Direction
from rebotica.patients.drugs import Drug
from rebotica.patients.histories import DrugHistory, Why
from rebotica.patients.orders import WHOLE_LISTS, Act, DrugOrder, NoteOrders
from rebotica.patients.record import RecordRow

# A stay goes on through notes that do not say where they were written, and through further ward notes.
_GAP_IN_A_STAY, _GAP_BETWEEN_WARD_NOTES = timedelta(4), timedelta(30)
_KEEPS = (Act.TAKE, Act.ORDER_ON_WARD, Act.NAME_IN_PASSING, Act.CONSIDER, Act.HOLD)


class MedicationList:
    """Give it the notes in order of time."""

    def __init__(self) -> None:
        self.histories: list[DrugHistory] = []
        self.changes: list[RecordRow] = []
        self._admitted: date | None = None
        self._last_on_ward = date.min
        self._has_whole_list = False

    def read(self, orders: NoteOrders) -> None:
        note = orders.note
        is_ward_note, is_discharge = note.says("ward"), note.says("discharge")
        self.advance(note.day, _GAP_BETWEEN_WARD_NOTES if is_ward_note or is_discharge else _GAP_IN_A_STAY)
        if is_ward_note or any(order.act == Act.ORDER_ON_WARD for order in orders.orders):
            self._admitted, self._last_on_ward = self._admitted or note.day, note.day
        taken_before = [history for history in self.histories if history.is_standing]
        for said in note.directions_of("nothing_taken")[:1]:
            for history in taken_before:
                history.end("stopped", Why.TAKES_NOTHING, note.cite_words(said))
        for order in orders.orders:
            self._apply(order)
        self._replace_switched(orders)
        whole_lists = list(orders.whole_lists())
        if orders.discharge or is_discharge:
            self._discharge(orders, is_listed=orders.discharge in whole_lists)
        for listed in whole_lists:
            self._leave_out(orders, listed)
        self._has_whole_list |= bool(whole_lists)

    def advance(self, day: date, longest_gap: timedelta = _GAP_BETWEEN_WARD_NOTES) -> None:
        """What time alone does: a stay is over, and courses run out."""
        if self._admitted and day - self._last_on_ward > longest_gap:
            self._end_stay(None)
        for history in self.histories:
            history.advance(day)

    def _apply(self, order: DrugOrder) -> None:
        act = order.act
        if act == Act.CONSIDER:
            return
        meant = self._meant_by(order)
        if not meant and self._deserves_row(order):
            meant = [DrugHistory(order.drug, self.changes, is_unlisted=self._has_whole_list)]
            self.histories += meant
        for history in meant:
            # A discharge report's list of usual drugs is older than what the ward did to them.
            is_outdated = order.listed_in == "home_list" and history.is_decided_since(self._admitted, order.note)
            if not is_outdated:
                history.apply(order)

    def _meant_by(self, order: DrugOrder) -> list[DrugHistory]:
        """The drug itself. Or else those in use that it is a class, a broader name or an ingredient of."""
        drug = order.drug
        own = [history for history in self.histories if history.drug.is_same(drug)]
        is_own_order = order.act == Act.GIVE_ONCE or (order.begins and "resumed" not in order.cues)
        if not drug.is_class and (is_own_order or any(history.is_live for history in own)):
            return own
        live = [history for history in self.histories if history.is_live]
        if members := [history for history in live if drug.includes(history.drug) and history not in own]:
            return members + own if order.act in (Act.STOP, Act.HOLD, Act.DENY) else members
        is_dosed_alone = order.act in (Act.TAKE, Act.ORDER_ON_WARD) and order.has_dosage
        combinations = [] if is_dosed_alone else [history for history in live if drug.is_part_of(history.drug)]
        return combinations or own

    def _deserves_row(self, order: DrugOrder) -> bool:
        """A drug that is only denied was never taken. A class or an unknown name needs an order of its own."""
        if order.act == Act.DENY or order.row["status"] == "negated":
            return False
        if order.drug.ingredients:
            is_named_already = any(order.drug.includes(history.drug) for history in self.histories)
            return order.act in (Act.TAKE, Act.ORDER_ON_WARD) or not is_named_already
        is_ordered = order.act in (Act.TAKE, Act.ORDER_ON_WARD)
        return is_ordered and not any(order.drug.includes(history.drug) for history in self.histories)

    def _replace_switched(self, orders: NoteOrders) -> None:
        """A new drug takes the place of one that it contains, and of one that `cambio a` leaves unnamed."""
        ordered = [order for order in orders.orders if order.act == Act.TAKE and order.listed_in != "home_list"]
        new = [history for history in self.histories if history.began_in is orders.note and history.is_standing]
        for history in new:
            own = [order for order in ordered if order.drug.is_same(history.drug)]
            is_switch = any("switched_to" in order.cues for order in own)
            for old in self._replaced_by(history.drug, is_switch, orders) if own else ():
                kept = (o for o in ordered if not is_switch or o.begins or o.row["start"] > own[0].row["start"])
                if not any(order.drug.is_same(old.drug) for order in kept):
                    old.end("stopped", Why.REPLACED, own[0].source)

    def _replaced_by(self, drug: Drug, is_switch: bool, orders: NoteOrders) -> Iterator[DrugHistory]:
        others = [history for history in self.histories if history.is_standing and not history.drug.is_same(drug)]
        yield from (old for old in others if old.drug.is_part_of(drug) or old.drug.includes(drug))
        harmful = [order.drug for order in orders.orders if order.row["adverse_effect"]]
        blamed = [old for old in others if any(old.drug.is_same(each) for each in harmful)]
        alike = [old for old in others if old.drug.classes & drug.classes or drug.is_part_of(old.drug)]
        if is_switch:
            related = [old for old in blamed if old.drug.atc[:1] and old.drug.atc[0][:1] == "".join(drug.atc)[:1]]
            yield from alike or related[:1]
        else:
            yield from (old for old in alike if old in blamed)

    def _discharge(self, orders: NoteOrders, is_listed: bool) -> None:
        note, start = orders.note, orders.discharge.start if orders.discharge else 0
        usual = [said for said in note.directions_of("usual_goes_on") if said.end > start]
        for history in self.histories:
            is_held_for_stay = history.state == "held" and history.is_decided_since(self._admitted, note)
            if usual and is_held_for_stay and not history.is_named_in(note):
                history.resume(Why.USUAL_GOES_ON, note.cite_words(usual[0]))
        self._end_stay(orders, is_listed or bool(usual))

    def _end_stay(self, orders: NoteOrders | None, is_listed: bool = False) -> None:
        for history in self.histories:
            history.leave_ward(is_listed, is_in_doubt=bool(orders and orders.discharge))
        self._admitted = None

    def _leave_out(self, orders: NoteOrders, listed: Direction) -> None:
        note, is_discharge = orders.note, listed is orders.discharge
        kept = [order.drug for order in orders.orders if _keeps(order, listed, is_discharge)]
        kept += [group for start, group in orders.groups if start >= listed.start]
        standing = [h for h in self.histories if h.is_live and not h.is_on_ward_only]
        missing = [history for history in standing if not _is_among(history, kept, standing)]
        missing = [h for h in missing if h.state != "held" or (is_discharge and not h.is_named_in(note))]
        known = sum(history.began_in is not note or history.is_usual for history in standing)
        if is_discharge and _only_adds(orders, listed, named=known - len(missing), missing=len(missing)):
            return
        for history in missing:
            history.end("stopped", Why.LEFT_OUT, note.cite_words(listed), change="left_out")


def _keeps(order: DrugOrder, listed: Direction, is_discharge: bool) -> bool:
    if order.act not in _KEEPS:
        return False
    if listed.kind == "home_list" or order.row["start"] >= listed.start:
        return True
    return not is_discharge and order.act == Act.TAKE and order.listed_in not in WHOLE_LISTS


def _is_among(history: DrugHistory, named: Iterable[Drug], standing: list[DrugHistory]) -> bool:
    drug = history.drug
    for other in named:
        stands_alone = not other.is_class and any(each.drug.is_same(other) for each in standing)
        if other.is_same(drug) or (not stands_alone and (other.includes(drug) or other.is_part_of(drug))):
            return True
    return False


def _only_adds(orders: NoteOrders, listed: Direction, named: int, missing: int) -> bool:
    """An emergency room, or a surgeon who writes only `Tratamiento`, often lists just what is new."""
    if orders.note.says("emergency"):
        return named < missing
    items = [order for order in orders.orders if order.listed_in == "discharge_list" and order.act == Act.TAKE]
    is_all_brief = all(order.row["duration"] or order.is_as_needed or order.drug.usual_days for order in items)
    return listed.kind == "orders" and named <= 0 and is_all_brief
