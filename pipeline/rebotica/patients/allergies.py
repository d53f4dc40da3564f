"""A patient's allergies, and the alerts that follow from them and from two drugs of one class."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations

from rebotica.patients.drugs import Drug, DrugIdentifier
from rebotica.patients.histories import DrugHistory
from rebotica.patients.record import DatedNote, MentionRow, RecordRow, joined
from rebotica.patients.states import Why

_STATE_OF_STATUS = {"present": "active", "possible": "suspected", None: "suspected"}
_STATE_OF_STATUS |= {"negated": "refuted", "past": "refuted"}
_THERAPEUTIC_GROUP, _CHEMICAL_GROUP = 3, 5  # the lengths of ATC codes at those levels


@dataclass(eq=False)
class Allergy:
    drug: Drug
    first_date: str
    state: str = ""
    source: RecordRow = field(default_factory=dict)
    rows: list[MentionRow] = field(default_factory=list)

    def set(self, state: str, source: RecordRow) -> None:
        if state != self.state:
            self.state, self.source = state, source

    def row(self) -> RecordRow:
        first = self.rows[0]
        return {
            "allergen": self.drug.name,
            "atc": first["atc"],
            "state": self.state,
            "reaction": joined(row["adverse_effect"] for row in self.rows),
            "first_date": self.first_date,
            **{name: first[name] for name in ("code", "system", "display")},
            **self.source,
        }


class AllergyList:
    """Give it the notes in order of time."""

    def __init__(self, identify: DrugIdentifier) -> None:
        self.allergies: list[Allergy] = []
        self._identify = identify

    def read(self, note: DatedNote) -> None:
        said: dict[Allergy, str] = {}  # what this note has said of each so far
        statements = [(self._identify(row), row, state, source) for row, state, source in _said_in(note)]
        for drug, row, state, source in statements:
            if (
                row["status"] != "negated"
                and drug.is_class
                and any(_narrows(drug, row, *other[:2]) for other in statements)
            ):
                continue
            allergy = self._allergy_to(drug, source["date"])
            allergy.rows += [row] if row["adverse_effect"] or state != "active" else [row, *self._harms(allergy, note)]
            # A note that withdraws an allergy names it more than once, and a doubt does not undo a known one.
            if said.get(allergy) != "refuted" and (allergy.state, state) != ("active", "suspected"):
                allergy.set(state, source)
                said[allergy] = state
            if state == "refuted" and (row["status"] != "past" or "withdrawn" in note.directions_at(row)):
                # `Alergia a amoxicilina, no a otros betalactámicos` leaves that member standing.
                members = (each for each in self.allergies if allergy.drug.includes(each.drug))
                for member in [each for each in members if each not in said or note.rules_out(row)]:
                    member.set(state, source)

    def _harms(self, allergy: Allergy, note: DatedNote) -> list[MentionRow]:
        """`Habones tras el Augmentine. Se registra alergia a amoxicilina` gives the reaction with the drug."""
        harmful = (row for row in note.rows if row["role"] == "medication" and row["adverse_effect"])
        return [row for row in harmful if _is_or_holds(self._identify(row), allergy.drug)]

    def _allergy_to(self, drug: Drug, day: str) -> Allergy:
        if not (known := next((each for each in self.allergies if each.drug.is_same(drug)), None)):
            self.allergies.append(known := Allergy(drug, day))
        return known

    def stop_allergens(self, histories: Sequence[DrugHistory], note: DatedNote) -> None:
        """A drug is not taken for current once it has been recorded as an allergen, unless it is ordered again."""
        for allergy in self.allergies:
            if allergy.state != "active" or allergy.source["document"] != note.id:
                continue
            for history in histories:
                taken = history.now.order
                is_blamed = _is_or_holds(history.drug, allergy.drug) and history.did_harm_in(note)
                is_allergen = is_blamed or allergy.drug.is_same(history.drug)
                is_ordered_again = taken and taken.note is note and (taken.has_dosage or taken.is_usual)
                if is_allergen and history.now.is_live and not is_ordered_again:
                    history.decide(Why.ALLERGY, allergy.source)


def _narrows(broad: Drug, row: MentionRow, other: Drug, other_row: MentionRow) -> bool:
    """`Tendinitis con el antibiótico: intolerancia a quinolonas` is one allergy, and not one to every antibiotic."""
    is_later = other_row["start"] > row["start"] and other_row["sentence"] == row["sentence"]
    return is_later and max(map(len, broad.atc)) <= _THERAPEUTIC_GROUP and broad.includes(other)


def _said_in(note: DatedNote) -> Iterator[tuple[MentionRow, str, RecordRow]]:
    for row, *_ in note.mentions("allergen", "medication"):
        directions = note.directions_at(row)
        is_condition = row["status"] == "possible" and row["qualifier"] in ("conditional", "prevented")
        if (row["status"] == "other_person" and "withdrawn" not in directions) or is_condition:
            continue
        if later := directions.get("withdrawn") or directions.get("allergen"):
            state = "refuted" if later.kind == "withdrawn" else "active"
            yield row, state, note.cite(row, later)
        elif row["role"] == "allergen":
            yield row, _STATE_OF_STATUS[row["status"]], note.cite(row)


def alerts_of(histories: Sequence[DrugHistory], allergies: Sequence[Allergy]) -> dict[object, list[str]]:
    """The alerts of each history and each allergy that has any."""
    alerts: dict[object, list[str]] = {}
    current = [history for history in histories if history.now.state == "current"]
    for allergy in (each for each in allergies if each.state != "refuted"):
        for history in current:
            if link := _link(allergy.drug, history.drug):
                doubt = "suspected " * (allergy.state == "suspected")
                alerts.setdefault(history, []).append(f"{link}{doubt}allergy to {allergy.drug.name}")
                alerts.setdefault(allergy, []).append(f"takes {history.drug.name}")
    for pair in combinations(current, 2):
        first, second = (history.drug for history in pair)
        shared = sorted(first.classes & second.classes)
        kind = (
            f"same class ({shared[0]})" if shared else "same ingredient" * bool(first.ingredients & second.ingredients)
        )
        for history, other in zip(pair, (second, first), strict=True) if kind else ():
            alerts.setdefault(history, []).append(f"{kind} as {other.name}")
    return alerts


def _is_or_holds(drug: Drug, allergen: Drug) -> bool:
    return allergen.is_same(drug) or bool(allergen.ingredients & drug.ingredients) or allergen.includes(drug)


def _link(allergen: Drug, drug: Drug) -> str | None:
    """How the alert opens, if the drug is the allergen, holds it, or is in its class."""
    if _is_or_holds(drug, allergen):
        return "recorded "
    groups = tuple(code[:_CHEMICAL_GROUP] for code in allergen.codes if code[4:5] not in ("", "X"))
    is_related = allergen.classes & drug.classes or any(code.startswith(groups) for code in drug.codes)
    return "same class as recorded " if is_related else None
