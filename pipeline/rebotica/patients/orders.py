"""What one mention does to a drug: it orders it, gives it once, only names it, or ends it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from rebotica.document import Direction
from rebotica.facts.lists.kinds import REDOSINGS
from rebotica.patients.drugs import Drug
from rebotica.patients.record import DatedNote, MentionRow, RecordRow

WHOLE_LISTS = ("discharge_list", "complete_list", "home_list")
BEGINNINGS = ("started", "switched_to", "resumed")
_ORDERS = (*BEGINNINGS, "continued", "in_use", "returns", "tapered", *REDOSINGS)
_RELATIVE_DOSES = REDOSINGS - {"redosed"}
_SAID_LATER = ("taken_again", "stopped", "held", "readjusted")
_OVERRULING = frozenset(["affirmed", "taken_again", "stopped", "held", "ended", "anchor", "offered", "unsure"])
_NO_DOSAGE = dict.fromkeys(("dose", "frequency", "amount", "per_day", "intake_amount", "daily_amount"))


class Act(Enum):
    TAKE = auto()
    ORDER_ON_WARD = auto()
    GIVE_ONCE = auto()
    NAME_IN_PASSING = auto()  # tos por enalapril
    DOUBT = auto()  # its status is unsure, and nothing orders it
    CONSIDER = auto()
    HOLD = auto()
    STOP = auto()
    DENY = auto()


ORDERING = (Act.TAKE, Act.ORDER_ON_WARD)
ENDING = (Act.HOLD, Act.STOP, Act.DENY)


@dataclass(slots=True, eq=False)
class DrugOrder:
    """One mention of a drug, with a row for each step. `cues` are the directions about it, by their kind."""

    note: DatedNote
    steps: Sequence[MentionRow]
    drug: Drug
    cues: Mapping[str, Direction]
    listed_in: str | None  # the kind of list that it is in
    is_on_ward: bool
    is_past_usual: bool  # on a ward, the patient's usual drugs have been told already
    group: Drug | None  # what its words mean in everyday use: any fast insulin, for `insulina rápida`
    # These are asked for many times, so they are worked out once.
    row: MentionRow = field(init=False)
    start: int = field(init=False)
    begins: bool = field(init=False)
    is_redosed: bool = field(init=False)
    is_usual: bool = field(init=False)  # the note gives it as what the patient was already taking
    is_scheduled: bool = field(init=False)
    has_dosage: bool = field(init=False)
    act: Act = field(init=False)

    def __post_init__(self) -> None:
        row, kinds = self.steps[0], self.cues.keys()
        self.row, self.start = row, row["start"]
        self.begins, self.is_redosed = not kinds.isdisjoint(BEGINNINGS), not REDOSINGS.isdisjoint(kinds)
        self.is_usual = self.listed_in == "home_list" or ("continued" in kinds and not self.begins)
        self.is_scheduled = bool(row["frequency"]) or self.is_as_needed
        self.has_dosage = self.is_scheduled or bool(row["dose"] or row["duration"])
        self.act = _act_of(self)

    @property
    def source(self) -> RecordRow:
        return self.note.cite(self.row, next(filter(None, map(self.cues.get, _SAID_LATER)), None))

    def has(self, *cues: str) -> bool:
        return not self.cues.keys().isdisjoint(cues)

    @property
    def is_change(self) -> bool:
        return self.begins or self.is_redosed

    @property
    def is_everyday(self) -> bool:
        """Whether it is no mention, but everyday words for a drug: `su inhalador`."""
        return self.row["type"] is None

    @property
    def is_as_needed(self) -> bool:
        return self.row["qualifier"] == "as_needed"

    @property
    def is_periodic(self) -> bool:
        """Whether a dose that is given on the spot is one of a long series, as a yearly infusion is."""
        return self.has("repeated", "next_dose") and not self.drug.is_brief

    @property
    def is_acute(self) -> bool:
        """Whether it is the kind of treatment that ends with a stay in hospital."""
        return self.drug.is_brief or self.has("infused", "given", "for_the_stay")

    @property
    def is_plainly_present(self) -> bool:
        return self.row["status"] == "present" and not self.row["adverse_effect"]

    def without_dosage(self) -> "DrugOrder":
        return replace(self, steps=[{**self.row, **_NO_DOSAGE}])


def _act_of(order: DrugOrder) -> Act:
    status = order.row["status"]
    if status == "present" and _OVERRULING.isdisjoint(order.cues):
        return _act_if_present(order)
    if order.has("affirmed", "taken_again"):
        return Act.ORDER_ON_WARD if _is_for_the_stay(order) else Act.TAKE
    if order.has("stopped", "held"):
        return Act.HOLD if order.has("held") else Act.STOP
    if order.has("unsure"):
        return Act.DOUBT
    if _changes_nothing(order):
        return Act.CONSIDER
    if order.has("missed") and status in ("negated", "past"):
        return Act.NAME_IN_PASSING
    if _is_plainly_ended(order):
        return Act.HOLD if order.row["duration"] and order.has("resumed") else Act.STOP
    if status == "negated" and not (order.listed_in == "complete_list" and _is_plainly_kept(order)):
        return Act.NAME_IN_PASSING if order.has("unneeded") else Act.HOLD if _is_for_now(order) else Act.DENY
    if status == "past" and not _is_plainly_kept(order):
        return _act_if_past(order)
    return Act.CONSIDER if status == "possible" else _act_if_present(order)


def _changes_nothing(order: DrugOrder) -> bool:
    """As with `No se añaden diuréticos`, `Evitar otros AINE` and `Suspender dos días antes de la cirugía`."""
    status = order.row["status"]
    if status == "negated" and order.drug.is_class:
        return order.has("further", "started")
    if order.row["qualifier"] == "held":
        return order.has("before_procedure")
    return order.has("anchor") or (order.has("offered") and (status is None or _is_bare(order)))


def _is_for_now(order: DrugOrder) -> bool:
    """`No tomar hasta la revisión`. A class that is avoided for a time may never have been taken."""
    return order.has("for_now", "companion") and not order.drug.is_class


def _is_bare(order: DrugOrder) -> bool:
    return order.row["status"] == "present" and not (order.has_dosage or order.row["adverse_effect"])


def _is_plainly_ended(order: DrugOrder) -> bool:
    """`Dejó el Adiro` ends it, whatever status it was given, unless the sentence goes on to dose or resume it."""
    is_pause = order.row["duration"] and order.has("resumed") and not (order.row["dose"] or order.is_scheduled)
    is_ordered = not is_pause and (order.has_dosage or order.has(*_ORDERS, "for_now", "briefly"))
    return order.has("ended") and order.row["status"] in ("present", None) and (order.is_everyday or not is_ordered)


def _is_plainly_kept(order: DrugOrder) -> bool:
    """`Renuevo el Adiro` keeps it, though it was taken for past, if nothing near it could end it."""
    is_in_doubt = order.row["when"] or order.row["adverse_effect"] or order.has("bygone", "for_the_stay")
    return order.has("kept") and not is_in_doubt


def _act_if_past(order: DrugOrder) -> Act:
    """That the doses of an emergency room or a ward are over says nothing of the same drug at home."""
    qualifier = order.row["qualifier"]
    was_given = qualifier != "stopped" and order.has("given", "bygone")
    is_for_the_stay = order.has("for_the_stay") and qualifier != "finished" and not was_given
    # `De momento no reanudar`, and `Suspender mientras tome el antibiótico`.
    is_for_now = (
        order.has("resumed") if qualifier is None else qualifier == "stopped" and order.has("companion", "paused")
    )
    if qualifier == "held" or is_for_the_stay or is_for_now:
        return Act.HOLD
    is_in_hospital = order.is_on_ward or order.note.says("emergency")
    is_hospitals = order.listed_in == "ward_list" or (is_in_hospital and (was_given or order.has("infused")))
    return Act.GIVE_ONCE if is_hospitals else Act.STOP


def _act_if_present(order: DrugOrder) -> Act:
    """An unsure status is read the same way, as long as a list, a dose or a verb orders the drug."""
    if _is_bygone(order) or _is_given_on_the_spot(order):
        return Act.GIVE_ONCE
    if order.has_dosage or (order.listed_in is not None and order.has("item")) or _has_verb(order):
        return Act.ORDER_ON_WARD if _is_for_the_stay(order) else Act.TAKE
    return Act.NAME_IN_PASSING if order.row["status"] else Act.DOUBT


def _has_verb(order: DrugOrder) -> bool:
    """`Exantema tras empezar alopurinol` has the verb of an order, and is none."""
    if order.is_plainly_present:
        return order.has(*_ORDERS) or order.is_periodic
    is_redosed = order.has("readjusted", *_RELATIVE_DOSES) or (order.is_redosed and not order.row["adverse_effect"])
    return is_redosed or (order.is_usual and order.has(*_ORDERS))


def _is_bygone(order: DrugOrder) -> bool:
    is_ordered = order.listed_in in WHOLE_LISTS or (order.is_on_ward and order.begins)
    return "bygone" in order.cues and not (is_ordered and order.is_scheduled)


def _is_given_on_the_spot(order: DrugOrder) -> bool:
    if order.is_scheduled or order.is_periodic:
        return False
    if order.is_usual:  # `Recibe Urbason 60 mg iv` has the verb of a usual drug
        is_injection = (
            order.has("infused") and not order.row["duration"] and bool(order.row["dose"] or not order.row["route"])
        )
        return is_injection and order.listed_in is None and order.row["section"] != "history"
    if order.has("given") or order.listed_in == "ward_list":
        return True
    if order.is_on_ward and order.listed_in == "orders":
        return False
    is_unordered = order.listed_in is None and not order.has(*_ORDERS) and order.row["section"] != "history"
    is_emergency_dose = order.note.says("emergency") and is_unordered and bool(order.row["dose"])
    return is_emergency_dose or order.drug.usual_days == 0 or (order.has("infused") and not order.row["duration"])


def _is_for_the_stay(order: DrugOrder) -> bool:
    """An admission note also tells what was taken at home, so a drug needs some sign of being the ward's."""
    if order.listed_in in WHOLE_LISTS or (order.has("lasting") and not order.has("infused", "for_the_stay")):
        return False
    is_infused_daily = order.has("infused") and (order.row["per_day"] or 0) >= 1
    if is_infused_daily or order.has("for_the_stay") or order.listed_in == "ward_list":
        return True
    if not order.is_on_ward:
        return False
    is_in_orders = order.listed_in == "orders" and order.row["section"] != "history"
    is_new = order.is_past_usual and order.row["section"] != "history" and not order.is_usual
    is_wards = (order.begins or is_in_orders or is_new) and not order.has("resumed")
    return order.is_acute or is_wards
