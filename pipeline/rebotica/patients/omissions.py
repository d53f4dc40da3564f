"""The drugs that a note ends without saying so: those that a new one replaces, and those that a list leaves out."""

from collections.abc import Iterator, Sequence

from rebotica.document import Direction
from rebotica.patients.drugs import Drug
from rebotica.patients.histories import DrugHistory
from rebotica.patients.note_orders import NoteOrders
from rebotica.patients.orders import WHOLE_LISTS, Act, DrugOrder

_MANY = 3


def replaced(histories: Sequence[DrugHistory], orders: NoteOrders) -> Iterator[tuple[DrugHistory, DrugOrder]]:
    """Each drug that is replaced, with the order of the new one."""
    for history in [each for each in histories if each.began_in is orders.note and each.home.state == "current"]:
        mentions = [order for order in history.mentions_in(orders.note) if order.act == Act.TAKE and not order.is_usual]
        for new in mentions[-1:]:
            others = [each for each in histories if each is not history and _may_give_way(each, new)]
            yield from ((old, new) for old in _replaced_by(new, others, orders))


def _may_give_way(old: DrugHistory, new: DrugOrder) -> bool:
    is_related = old.drug.classes & new.drug.classes or old.drug.ingredients & new.drug.ingredients
    return old.home.state == "current" and bool(is_related or old.drug.includes(new.drug) or new.has("switched_to"))


def _replaced_by(new: DrugOrder, others: Sequence[DrugHistory], orders: NoteOrders) -> list[DrugHistory]:
    """Those that it contains or makes specific. Those of its class that the note changes. Or else one that did harm."""
    if not others:
        return []
    drug, is_switch = new.drug, new.has("switched_to", "swapped")
    candidates = [old for old in others if not _is_ordered_again(old, new)]
    contained = [old for old in candidates if old.drug.is_part_of(drug)] + [o for o in others if o.drug.includes(drug)]
    alike = [old for old in candidates if old.drug.classes & drug.classes or drug.is_part_of(old.drug)]
    changed = [old for old in alike if is_switch or _is_passed_over(old, new)]
    blamed = [old for old in candidates if old.did_harm_in(new.note)]
    is_old_unnamed = new.has("switched_to") and not any(
        order.act == Act.STOP and order.row["sentence"] == new.row["sentence"] for order in orders.orders
    )
    return contained + (changed or (blamed if is_old_unnamed and len(blamed) == 1 else []))


def _is_ordered_again(old: DrugHistory, new: DrugOrder) -> bool:
    """`Lleva Xarelto. Lo paso a Eliquis` orders the old drug no further, and nor does a list of usual drugs."""
    is_changed = new.has("switched_to", "swapped") or _is_passed_over(old, new)
    return any(
        order.act == Act.TAKE
        and order.listed_in != "home_list"
        and (order.begins or order.start > new.start or not is_changed)
        for order in old.mentions_in(new.note)
    )


def _is_passed_over(old: DrugHistory, new: DrugOrder) -> bool:
    last = next(old.mentions_in(new.note), None)
    return last is not None and last.act in (Act.NAME_IN_PASSING, Act.GIVE_ONCE)


def left_out(histories: Sequence[DrugHistory], orders: NoteOrders, listed: Direction) -> list[DrugHistory]:
    """A held drug is not expected in a list, unless it was held for a stay and the discharge says nothing of it."""
    is_discharge = listed is orders.discharge
    live = [history for history in histories if history.home.is_live and not history.ward]
    named = [order.drug for order in orders.orders if _keeps(order, listed, is_discharge)]
    named += [group for start, group in orders.groups.items() if start >= listed.start]
    missing = [history for history in live if not _is_among(history.drug, named, live)]
    if listed.kind != "complete_list" and _is_partial(orders, listed, live, missing):
        return []
    return [each for each in missing if each.home.state != "held" or (is_discharge and is_unspoken_of(each, orders))]


def passed_over(histories: Sequence[DrugHistory], orders: NoteOrders, listed: Direction) -> list[DrugHistory]:
    """A list that claims nothing may yet be whole, if it writes out most of the patient's drugs again."""
    taken = [each for each in histories if each.is_long_term and each.began_in is not orders.note]
    missing = [each for each in left_out(histories, orders, listed) if each in taken and is_unspoken_of(each, orders)]
    items = [order for order in orders.items_of(listed) if order.is_scheduled and not order.is_change]
    repeated = sum(any(order.drug.is_same(each.drug) for order in items) for each in taken)
    return missing if repeated >= _MANY and repeated > len(missing) else []


def is_unspoken_of(history: DrugHistory, orders: NoteOrders) -> bool:
    return all(order.listed_in == "home_list" for order in history.mentions_in(orders.note))


def _keeps(order: DrugOrder, listed: Direction, is_discharge: bool) -> bool:
    """What stands above a discharge list is of the stay. Above another list, it may be an order of today."""
    if order.act in (Act.GIVE_ONCE, Act.STOP, Act.DENY) and order.listed_in != listed.kind:
        return False
    if listed.kind == "home_list" or order.start >= listed.start:
        return True
    is_of_today = not is_discharge or (listed.kind != "discharge_list" and order.has("resumed"))
    return is_of_today and order.act == Act.TAKE and order.listed_in not in WHOLE_LISTS


def _is_among(drug: Drug, named: Sequence[Drug], live: Sequence[DrugHistory]) -> bool:
    """A name stands for a combination or a member only if the patient takes no drug of that very name."""
    if any(other.is_same(drug) for other in named):
        return True
    broader = (other for other in named if other.includes(drug) or other.is_part_of(drug))
    return any(other.is_class or not any(each.drug.is_same(other) for each in live) for other in broader)


def _is_partial(
    orders: NoteOrders, listed: Direction, live: Sequence[DrugHistory], missing: Sequence[DrugHistory]
) -> bool:
    """A specialist lists only their own drugs, and an emergency room or a surgeon only the new ones."""
    items, lacking = orders.items_of(listed), sum(history.is_long_term for history in missing)
    if lacking >= _MANY and lacking > 2 * len(items):
        return True
    if listed is not orders.discharge or not lacking:
        return False
    named = [order.drug for order in items if not order.drug.is_class]
    repeated = sum(_was_taken_before(each, orders) and _is_among(each.drug, named, live) for each in live)
    has_only_courses = all(_is_brief(order) or (order.is_usual and not order.has_dosage) for order in items)
    return repeated < lacking and (has_only_courses or orders.note.says("emergency"))


def _was_taken_before(history: DrugHistory, orders: NoteOrders) -> bool:
    return history.began_in is not orders.note or any(order.is_usual for order in history.mentions_in(orders.note))


def _is_brief(order: DrugOrder) -> bool:
    return (
        bool(order.row["duration"])
        or order.is_as_needed
        or order.has("for_now", "briefly", "tapered")
        or order.drug.is_brief
    )
