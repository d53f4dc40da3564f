"""A patient's diseases: one row for each, however it was worded."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from rebotica.document import NO_CONCEPT
from rebotica.patients.record import DatedNote, MentionRow, RecordRow, key_of

_CATEGORY = 3  # the length of a CIE-10 category
_DIABETES, _HYPERGLYCAEMIA = ("E08", "E09", "E10", "E11", "E13"), "65"
_INFARCT_OF_NO_SITE = "I213"
_ALLERGY, _ALLERGIC_REACTIONS = "T78.40", ("L50", "T78", "J98.01", "L29")
# A warning, or what a drug is to prevent, is not suspected.
_NOT_SUSPECTED = ("conditional", "prevented", "planned")
# The state after a mention, by the state before it. Where the earlier state is not named, it stays.
_NEXT_STATE = {
    "present": dict.fromkeys(["", "suspected", "ruled_out", "resolved"], "active"),
    "past": dict.fromkeys(["", "active"], "resolved"),
    "possible": dict.fromkeys(["", "ruled_out"], "suspected"),
    "negated": {"suspected": "ruled_out", "active": "resolved"},
    "ruled_out": {"": "ruled_out", "suspected": "ruled_out", "active": "ruled_out"},
}


@dataclass(eq=False)
class Problem:
    first_date: str
    named: MentionRow  # the row with the most specific code
    state: str = ""
    source: RecordRow = field(default_factory=dict)
    affirmed_in: set[str] = field(default_factory=set)  # the notes that say that the patient has it

    def add(self, row: MentionRow, said: str, note: DatedNote) -> None:
        if self.is_shortened_in(row, note):
            row = {**row, "cie10": self.named["cie10"], "code": None}
        if said in ("present", "past"):
            if not self.affirmed_in or _detail(row) > _detail(self.named):
                self.named = row
            self.affirmed_in.add(note.id)
        elif said != "possible" and self.state == "active":
            said = self._denial(row, said, note)
        if state := _NEXT_STATE.get(said, {}).get(self.state):
            self.first_date = self.first_date if self.state else note.moment[:10]
            self.state, self.source = state, note.cite(row)

    def is_shortened_in(self, row: MentionRow, note: DatedNote) -> bool:
        """`La anemia` is the `anemia ferropénica` of an earlier note. In a list of diseases, it may be another."""
        is_later = self.state == "active" and self.source["document"] != note.id
        is_listed = row["section"] in ("history", "diagnosis")
        return is_later and not is_listed and key_of(self.named["text"]).startswith(key_of(row["text"]) + " ")

    def _denial(self, row: MentionRow, said: str, note: DatedNote) -> str:
        """What several notes affirm was there, and `sin neumonía bilateral` leaves a pneumonia standing."""
        if _detail(row) > _detail(self.named) or (said == "negated" and note.id in self.affirmed_in):
            return ""
        return "negated" if len(self.affirmed_in) > 1 else said

    def row(self) -> RecordRow:
        named = self.named
        is_coded = named["code"] not in (None, NO_CONCEPT)
        return {
            "display": (is_coded and named["display"]) or " ".join(named["text"].split()),
            "cie10": named["cie10"],
            "code": named["code"] if is_coded else None,
            "system": named["system"] if is_coded else None,
            "state": self.state,
            "first_date": self.first_date,
            **self.source,
        }


class ProblemList:
    """Give it the notes in order of time."""

    def __init__(self, is_disease: Callable[[MentionRow], bool]) -> None:
        self._is_disease = is_disease
        self._problems: list[Problem] = []
        self._by_key: dict[str, Problem] = {}
        self._by_category: dict[str, list[Problem]] = {}

    def read(self, note: DatedNote) -> None:
        for row, said in _said_in(note, self._is_disease):
            keys = _keys_of(row)
            problem = self._known(row, keys)
            if not problem and (fuller := next((p for p in self._problems if p.is_shortened_in(row, note)), None)):
                fuller.add(row, said, note)
                continue
            if not problem:
                self._problems.append(problem := Problem(note.moment[:10], row))
            problem.add(row, said, note)
            for key in keys:
                self._by_key.setdefault(key, problem)
            alike = self._by_category.setdefault((row["cie10"] or "")[:_CATEGORY], [])
            alike += [problem] * (problem not in alike)

    def rows(self) -> list[RecordRow]:
        order = ("active", "suspected", "resolved", "ruled_out")
        return sorted((each.row() for each in self._problems if each.state), key=lambda row: order.index(row["state"]))

    def _known(self, row: MentionRow, keys: Sequence[str]) -> Problem | None:
        """The problem with the same words or code. Or else one that differs just in being more specific."""
        if same := next(filter(None, map(self._by_key.get, keys)), None):
            return same
        stem = _stem(row)
        alike = self._by_category.get(stem[:_CATEGORY], []) if stem else []
        return next((each for each in alike if _are_nested(*sorted((stem, _stem(each.named)), key=len))), None)


def _said_in(note: DatedNote, is_disease: Callable[[MentionRow], bool]) -> Iterator[tuple[MentionRow, str]]:
    allergens = [row for row in note.rows if row["role"] == "allergen"]
    services = note.directions_of("service")
    for row in filter(is_disease, note.rows):
        if row["status"] in (None, "other_person") or row["qualifier"] in _NOT_SUSPECTED:
            continue
        if _is_allergy(row, allergens) or any(name.start <= row["start"] < name.end for name in services):
            continue
        yield row, "ruled_out" if note.rules_out(row) else row["status"]


def _is_allergy(row: MentionRow, allergens: Sequence[MentionRow]) -> bool:
    """The bare word `alergia`, an allergy that has its own row, and the hives or anaphylaxis that are told after it."""
    for allergen in allergens:
        is_told = allergen["sentence"] == row["sentence"] and row["text"] in (allergen["adverse_effect"] or "")
        is_reaction = is_told and (row["cie10"] or "").startswith(_ALLERGIC_REACTIONS)
        if allergen["start"] < row["end"] and (is_reaction or row["start"] <= allergen["start"]):
            return True
    return row["cie10"] == _ALLERGY and len(row["text"].split()) == 1


def _keys_of(row: MentionRow) -> list[str]:
    words = "words " + key_of(row["text"])
    return [words] if row["code"] in (None, NO_CONCEPT) else [f"concept {row['code']}", words]


def _stem(row: MentionRow) -> str:
    """The CIE-10 code without its point, and without the last digits that stand for `unspecified`."""
    code = (row["cie10"] or "").replace(".", "")
    if "+" in code:
        return code
    if code[_CATEGORY : _CATEGORY + 1] == "9" or code == _INFARCT_OF_NO_SITE:
        return code[:_CATEGORY]
    return code[: _CATEGORY + 1] + code[_CATEGORY + 1 :].rstrip("09")


def _are_nested(general: str, specific: str) -> bool:
    """Most codes of diabetes name a complication, which is a disease of its own. Poor control is none."""
    is_complication = general in _DIABETES and specific[_CATEGORY:] not in ("", _HYPERGLYCAEMIA)
    return specific.startswith(general) and not is_complication


def _detail(row: MentionRow) -> tuple[int, bool]:
    return len(_stem(row)), row["code"] not in (None, NO_CONCEPT)
