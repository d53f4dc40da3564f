"""What one note does to each drug that it names, and which of its lists is complete."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Any

from rebotica.document import Direction
from rebotica.patients.drugs import Drug, DrugIdentifier
from rebotica.patients.record import DatedNote, RecordRow

# Where lists overlap, a mention is in the first of these.
_LISTS = ("discharge_list", "complete_list", "ward_list", "home_list", "orders")
WHOLE_LISTS = ("discharge_list", "complete_list", "home_list")
_BEGINS = frozenset(["started", "switched_to", "resumed"])
_ORDERS = _BEGINS | {"continued", "redosed"}


class Act(Enum):
    TAKE = auto()
    ORDER_ON_WARD = auto()
    GIVE_ONCE = auto()
    NAME_IN_PASSING = auto()  # tos por enalapril
    CONSIDER = auto()
    HOLD = auto()
    STOP = auto()
    DENY = auto()


@dataclass(frozen=True)
class DrugOrder:
    """One mention of a drug. `cues` are the directions about it, and `listed_in` is the kind of list that it is in."""

    note: DatedNote
    steps: Sequence[Mapping[str, Any]]
    drug: Drug
    cues: Mapping[str, Direction]
    listed_in: str | None
    is_on_ward: bool

    @property
    def row(self) -> Mapping[str, Any]:
        return self.steps[0]

    @cached_property
    def source(self) -> RecordRow:
        later = self.cues.get("stopped")
        return self.note.cite(self.row) | ({"sentence": f"{self.row['sentence']} {later.words}"} if later else {})

    @property
    def is_as_needed(self) -> bool:
        return self.row["qualifier"] == "as_needed"

    @property
    def is_scheduled(self) -> bool:
        return bool(self.row["frequency"]) or self.is_as_needed

    @property
    def has_dosage(self) -> bool:
        return self.is_scheduled or bool(self.row["dose"] or self.row["duration"])

    @property
    def begins(self) -> bool:
        return not _BEGINS.isdisjoint(self.cues)

    @property
    def is_item(self) -> bool:
        return self.listed_in is not None and ("item" in self.cues or self.has_dosage)

    @property
    def is_usual(self) -> bool:
        """Whether the note gives it as what the patient was already taking."""
        return self.listed_in == "home_list" or ("continued" in self.cues and not self.begins)

    @cached_property
    def act(self) -> Act:
        status, qualifier = self.row["status"], self.row["qualifier"]
        if "stopped" in self.cues:
            return Act.STOP
        if status == "negated":
            return Act.NAME_IN_PASSING if "unneeded" in self.cues else Act.DENY
        if status == "past":
            is_one_off = qualifier != "stopped" and (self._was_given() or "infused" in self.cues)
            return Act.HOLD if qualifier == "held" else Act.GIVE_ONCE if is_one_off else Act.STOP
        if status == "possible":
            return Act.CONSIDER
        return self._act_if_present()

    def _act_if_present(self) -> Act:
        if self._was_given():
            return Act.GIVE_ONCE
        if not (self.is_item or self.has_dosage or not _ORDERS.isdisjoint(self.cues)):
            return Act.NAME_IN_PASSING
        return Act.ORDER_ON_WARD if self._is_for_the_stay() else Act.TAKE

    def _was_given(self) -> bool:
        if self.listed_in in WHOLE_LISTS and self.is_scheduled:
            return False
        if "bygone" in self.cues:
            return not (self.is_on_ward and self.is_scheduled and self.begins)
        is_in_emergency = self.note.says("emergency") and self.listed_in is None
        is_on_the_spot = (
            "given" in self.cues
            or self.drug.usual_days == 0
            or self.listed_in == "ward_list"
            or ("infused" in self.cues and not self.row["duration"])
            or (is_in_emergency and bool(self.row["dose"]) and _ORDERS.isdisjoint(self.cues))
        )
        return is_on_the_spot and not self.is_scheduled and not self.is_usual and not self.is_on_ward_list

    @property
    def is_on_ward_list(self) -> bool:
        return self.is_on_ward and self.listed_in == "orders" and "given" not in self.cues

    def _is_for_the_stay(self) -> bool:
        if self.listed_in in WHOLE_LISTS:
            return False
        is_infused_daily = "infused" in self.cues and (self.row["per_day"] or 0) >= 1
        if "for_the_stay" in self.cues or self.listed_in == "ward_list" or is_infused_daily:
            return True
        is_acute = "infused" in self.cues or self.drug.usual_days is not None
        return self.is_on_ward and (is_acute or self.begins or self.listed_in == "orders")


@dataclass(frozen=True)
class NoteOrders:
    """`discharge` is the list that the patient goes home with, even if its heading is only `Tratamiento`."""

    note: DatedNote
    orders: list[DrugOrder]
    discharge: Direction | None
    groups: list[tuple[int, Drug]]  # each with where it stands

    @classmethod
    def of(cls, note: DatedNote, identify: DrugIdentifier) -> "NoteOrders":
        mentions = [steps for steps in note.mentions("medication") if steps[0]["status"] != "other_person"]
        discharge = _discharge_list(note, [steps[0]["start"] for steps in mentions])
        is_ward_note = note.says("ward")
        orders = []
        for steps, listed_in in zip(mentions, _lists_of(note, mentions), strict=True):
            start = steps[0]["start"]
            if discharge and start >= discharge.start:
                listed_in = "discharge_list"
            is_on_ward = start < discharge.start if discharge else is_ward_note
            orders.append(
                DrugOrder(
                    note, steps, _drug_of(steps[0], note, identify), note.directions_at(steps[0]), listed_in, is_on_ward
                )
            )
        groups = [(each.start, identify.group(each.words)) for each in note.directions_of("group")]
        return cls(note, orders, discharge, groups)

    def whole_lists(self) -> Iterator[Direction]:
        """The lists that claim to hold all that the patient takes: they name a drug, and do not say `resto igual`."""
        firsts = [self.note.directions_of(kind)[:1] for kind in ("home_list", "complete_list")]
        for listed in [*firsts[0], *firsts[1], *filter(None, [self.discharge])]:
            kind = "discharge_list" if listed is self.discharge else listed.kind
            has_items = any(order.listed_in == kind and order.act == Act.TAKE for order in self.orders)
            if has_items and not self.is_open(listed):
                yield listed

    def is_open(self, listed: Direction) -> bool:
        if listed.kind == "home_list":
            said = self.note.directions_of("rest_unchanged")
            return any(listed.start < each.end and each.start <= listed.end + 2 for each in said)
        return any(each.end > listed.start for each in self.note.directions_of("rest_unchanged", "usual_goes_on"))


def _drug_of(row: Mapping[str, Any], note: DatedNote, identify: DrugIdentifier) -> Drug:
    """`El hierro` names no one medicine, and stands for its group."""
    group = None if row["ingredients"] or row["atc"] else note.directions_at(row).get("group")
    return identify.group(group.words, row["text"].lower()) if group else identify(row)


def _lists_of(note: DatedNote, mentions: Sequence[Sequence[Mapping[str, Any]]]) -> Iterator[str | None]:
    """The kind of list that each mention is in. Lists and mentions are both gone through once."""
    pending, reach = note.directions_of(*_LISTS)[::-1], dict.fromkeys(_LISTS, 0)
    for start in (steps[0]["start"] for steps in mentions):
        while pending and pending[-1].start <= start:
            listed = pending.pop()
            reach[listed.kind] = max(reach[listed.kind], listed.end)
        yield next((kind for kind, end in reach.items() if start < end), None)


def _discharge_list(note: DatedNote, drug_starts: Sequence[int]) -> Direction | None:
    if named := note.directions_of("discharge_list"):
        return named[0]
    if not note.says("discharge"):
        return None
    lists = note.directions_of("orders", "complete_list")[-5:]
    sizes = [sum(listed.start <= start < listed.end for start in drug_starts) for listed in lists]
    candidates = [(min(size, 2), listed.start, listed) for size, listed in zip(sizes, lists, strict=True) if size]
    return max(candidates)[2] if candidates else None
