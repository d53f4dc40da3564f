"""All that one note says of drugs, and which of its lists is complete."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import inf

from rebotica.document import Direction, columns_of
from rebotica.facts.lists.kinds import REDOSINGS
from rebotica.patients.drugs import Drug, DrugIdentifier
from rebotica.patients.orders import BEGINNINGS, Act, DrugOrder
from rebotica.patients.record import DatedNote, MentionRow

# Where lists overlap, a mention is in the first of these.
_LISTS = ("discharge_list", "complete_list", "ward_list", "home_list", "orders")
USUAL_GOES_ON = ("usual_goes_on", "usual_resumed")
_OF_EVERYDAY_WORDS = REDOSINGS | {"ended", "stopped", "held", "resumed", "anchor"}
_UNREAD = dict.fromkeys(columns_of(with_facts=True)) | {"status": "present"}
_GAP_AFTER_LIST = 2  # the characters between a list and the sentence that follows it


@dataclass(frozen=True)
class NoteOrders:
    """`discharge` is the list that the patient goes home with, even if its heading is only `Tratamiento`."""

    note: DatedNote
    orders: list[DrugOrder]
    discharge: Direction | None
    groups: dict[int, Drug]  # those that it names in everyday words, by where the words start

    @classmethod
    def of(cls, note: DatedNote, identify: DrugIdentifier, is_in_stay: bool, knows_usual: bool) -> "NoteOrders":
        """`knows_usual`: an earlier note of this stay has told what the patient took at home."""
        named = note.directions_of("group")
        groups = {words.start: identify.group(words.words) for words in named}
        mentions = _mentions_of(note, groups)
        starts = [steps[0]["start"] for steps in mentions]
        discharge, orders = _discharge_list(note, starts), []
        usual_end = 0 if knows_usual else _end_of_usual(note) if is_in_stay else inf
        for steps, start, listed_in in zip(mentions, starts, _lists_of(note, starts), strict=True):
            cues = note.directions_at(steps[0])
            if discharge and start >= discharge.start:
                listed_in = "discharge_list"
            elif listed_in == "home_list" and "item" not in cues and not cues.keys().isdisjoint(BEGINNINGS):
                listed_in = None  # `Añado bisoprolol`, on the line of the usual drugs
            is_on_ward = start < discharge.start if discharge else is_in_stay and not note.says("discharge")
            group = groups.get(start) or (_group_around(steps[0], named, groups) if named else None)
            drug, is_past_usual = identify(steps[0], group), start >= usual_end and not discharge
            orders.append(DrugOrder(note, steps, drug, cues, listed_in, is_on_ward, is_past_usual, group))
        return cls(note, orders, discharge, groups)

    def whole_lists(self) -> list[Direction]:
        """The lists that claim to hold all that the patient takes."""
        lists = [listed for kind in ("home_list", "complete_list") for listed in self.note.directions_of(kind)[:1]]
        lists += [self.discharge] if self.discharge else []
        return [listed for listed in lists if self._is_closed(listed)]

    def plain_lists(self) -> list[Direction]:
        """The lists that claim nothing, as under a bare `Tratamiento`, where the note has no other and is no ward's."""
        is_plain = all(order.listed_in in (None, "orders") and not order.is_on_ward for order in self.orders)
        return [listed for listed in self.note.directions_of("orders")[:1] if is_plain and self._is_closed(listed)]

    def items_of(self, listed: Direction) -> list[DrugOrder]:
        kind = "discharge_list" if listed is self.discharge else listed.kind
        return [order for order in self.orders if order.listed_in == kind and order.act == Act.TAKE]

    def excepts(self, drug: Drug, ending: DrugOrder) -> bool:
        """Whether the sentence that ends a class goes on to keep this member: `Fuera diuréticos salvo el Seguril`."""
        later = (each for each in self.orders if each.start > ending.start and each.is_plainly_present)
        return any(each.row["sentence"] == ending.row["sentence"] and each.drug.is_same(drug) for each in later)

    def _is_closed(self, listed: Direction) -> bool:
        """A list of changes is not: each of its drugs is added or re-dosed, or it says `resto igual`."""
        if all(order.is_change for order in self.items_of(listed)):
            return False
        if listed.kind == "home_list":
            said = self.note.directions_of("rest_unchanged")
            return not any(listed.start < each.end and each.start <= listed.end + _GAP_AFTER_LIST for each in said)
        return not any(each.end > listed.start for each in self.note.directions_of("rest_unchanged", *USUAL_GOES_ON))


def _mentions_of(note: DatedNote, groups: dict[int, Drug]) -> list[list[MentionRow]]:
    """The patient's own drugs, and therapies that are over: `Terminada la quimioterapia` ends a group of drugs."""
    drugs = [steps for steps in note.mentions("medication") if steps[0]["status"] != "other_person"]
    therapies = [[row] for row in note.rows if row["start"] in groups and row["status"] == "past" and not row["role"]]
    ended = {row["start"] for (row,) in therapies}
    everyday = [[_row_of(words)] for words in note.directions_of("everyday") if words.start not in ended]
    changed = [[row] for (row,) in everyday if not _OF_EVERYDAY_WORDS.isdisjoint(note.directions_at(row))]
    return sorted(drugs + therapies + changed, key=lambda steps: steps[0]["start"])


def _end_of_usual(note: DatedNote) -> float:
    """An admission note has told of home by the end of its list of usual drugs, or by its diagnosis."""
    diagnoses = (row["start"] for row in note.rows if row["section"] == "diagnosis")
    return min((each.end for each in note.directions_of("home_list")), default=None) or next(diagnoses, inf)


def _row_of(words: Direction) -> MentionRow:
    return _UNREAD | {"start": words.start, "end": words.end, "text": words.words, "sentence": words.words}


def _group_around(row: MentionRow, named: Sequence[Direction], groups: dict[int, Drug]) -> Drug | None:
    """`La pastilla del colesterol` holds a mention, which names no drug."""
    around = (groups[words.start] for words in named if words.start <= row["start"] < words.end)
    return None if row["ingredients"] else next(around, None)


def _lists_of(note: DatedNote, starts: Sequence[int]) -> Iterator[str | None]:
    """The kind of list that each mention is in. Lists and mentions are both gone through once."""
    pending, reach = note.directions_of(*_LISTS)[::-1], dict.fromkeys(_LISTS, 0)
    for start in starts:
        while pending and pending[-1].start <= start:
            listed = pending.pop()
            reach[listed.kind] = max(reach[listed.kind], listed.end)
        yield next((kind for kind, end in reach.items() if start < end), None)


def _discharge_list(note: DatedNote, drug_starts: Sequence[int]) -> Direction | None:
    """The one that says so. Or else a discharge note's last list of several drugs, or of one."""
    if named := note.directions_of("discharge_list"):
        return named[0]
    lists = note.directions_of("orders", "complete_list") if note.says("discharge") else []
    sizes = [bisect_left(drug_starts, listed.end) - bisect_left(drug_starts, listed.start) for listed in lists]
    candidates = [
        (size > 1, listed.end, -listed.start, listed) for size, listed in zip(sizes, lists, strict=True) if size
    ]
    return max(candidates)[-1] if candidates else None
