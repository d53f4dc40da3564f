"""Cases in the form that the page's script reads: see assets/script/data.js.

What filters need is kept apart from texts and details, which the script parses only when it needs them.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from rebotica.document import FACTS, NO_CONCEPT, Mention
from rebotica.formats.brat import facts
from rebotica.patients.reconciling import Reconciler
from rebotica.patients.record import DatedNote, PatientRecord
from rebotica.report.cases import RunCase
from rebotica.report.catalogue import Form, RunCatalogue
from rebotica.report.comparison import GoldError

Json = dict[str, Any]
_FOR_FILTERS = ("status", "role", "qualifier")
# The script has these in a mention's form, or cuts them from the text.
_NOT_IN_DETAILS = (*_FOR_FILTERS, *Form._fields, "sentence")
_DETAILED = [name for name in facts.COLUMNS if name not in _NOT_IN_DETAILS]
# The two rows of a blood pressure each have their own LOINC code.
_OF_ONE_ROW = [*(column.name for column in FACTS if column.source in ("words", "number")), "loinc"]


class _PageMention(NamedTuple):
    mention: Mention
    form: Form
    brief: Json
    details: Json


class Bundle:
    def __init__(self, catalogue: RunCatalogue) -> None:
        self.catalogue = catalogue
        self.cases: list[Json] = []
        self.texts: list[str] = []
        self.details: list[list[Json]] = []
        self._forms: dict[Form, int] = {}
        self._notes: dict[str, list[tuple[int, str, DatedNote]]] = defaultdict(list)  # by patient

    def add(
        self,
        case: RunCase,
        errors: Sequence[GoldError] = (),
        mention_details: Mapping[str, Json] | None = None,
        **about: object,
    ) -> None:
        """`mention_details`, by brat id, and `about` are passed on to the script."""
        shown, more = self.catalogue.shown(case), mention_details or {}
        entries = {
            key: _entry(mention, form, case.marks.reviewed.get(key), more.get(key, {}))
            for (key, mention), form in zip(shown.facts.mentions.items(), shown.forms, strict=True)
        }
        self.add_to_record(case, shown.facts.note)
        if case.header:
            about |= case.header.model_dump(include={"patient", "date", "time", "columns"})
            about |= {"document": case.header.id if case.header.id != case.id else ""}
        ghosts = self._mark_errors(case, entries, errors) if errors else []
        ordered = sorted([*entries.values(), *ghosts], key=_position)
        rows = [self._row(entry) for entry in ordered]
        about |= {"finished": case.marks.finished, "unplaced": len(case.written) - len(case.mentions) or None}
        self.cases.append({"id": case.id, "mentions": rows} | _without_empty(about))
        self.texts.append(case.text)
        self.details.append([entry.details for entry in ordered])

    def add_to_record(self, case: RunCase, note: DatedNote | None) -> None:
        """A record needs all its patient's notes, whether or not the bundle has their cases."""
        if case.header and note:
            self._notes[case.header.patient].append((case.header.row, case.id, note))

    def records(self) -> list[Json]:
        reconcile = Reconciler(self.catalogue.model) if self._notes else None
        notes = {patient: [note for *_, note in sorted(own)] for patient, own in sorted(self._notes.items())}
        return [self._record(reconcile(patient, own)) for patient, own in notes.items() if reconcile]

    def index(self) -> Json:
        codes = {code for form in self._forms for code in (form.code, form.closest)} - {"", NO_CONCEPT}
        diagnoses = sorted({code for form in self._forms for code in form.cie10.split("+") if code})
        groups = {
            group: name for code in diagnoses for group, name in self.catalogue.groups.above_diagnosis(code).items()
        }
        return {
            "cases": self.cases,
            "forms": list(self._forms),
            "concepts": self.concepts(sorted(codes)),
            "cie10": groups,
        }

    def whole(self) -> Json:
        return self.index() | {"texts": self.texts, "details": self.details, "records": self.records()}

    def concepts(self, codes: Iterable[str]) -> dict[str, Json]:
        return {code: self.catalogue.about(code) for code in codes}

    def _record(self, record: PatientRecord) -> Json:
        """The rows leave out their sentences, since the page has the notes."""
        for row in (*record.medications, *record.allergies):
            row["atc_of_parts"] = self.catalogue.groups.atc_of_parts((row.get("name") or row["allergen"]).split("+"))
        tables = {
            name: [_without_empty(row | {"patient": None, "sentence": None}) for row in rows]
            for name, rows in record.tables().items()
        }
        return {"id": record.patient, "date": record.date} | tables

    def _row(self, entry: _PageMention) -> list[object]:
        row: list[object] = [entry.mention.start, entry.mention.end, self._form_number(entry.form)]
        return [*row, entry.brief] if entry.brief else row

    def _form_number(self, form: Form) -> int:
        return self._forms.setdefault(form, len(self._forms))

    def _mark_errors(
        self, case: RunCase, entries: Mapping[str, _PageMention], errors: Sequence[GoldError]
    ) -> list[_PageMention]:
        """Puts each error on exactly one entry, so that the page counts as `evaluate` does.

        An error goes on the run's mention, unless there is none or it has an error already. It then gets an entry of
        its own, called a ghost, and those are returned.
        """
        unmarked = {_place(case.written[key]): entry for key, entry in entries.items()}
        ghosts = []
        for error in errors:
            entry = unmarked.pop(_place(error.found), None) if error.found else None
            if entry is None:
                shown = error.gold or error.found
                assert shown
                shown = _clipped(shown, case.text)
                entry = _PageMention(shown, self.catalogue.form_of(shown), {"ghost": True}, {})
                ghosts.append(entry)
            entry.brief["error"] = error.kind
            for side, mention in (("gold", error.gold), ("found", error.found)):
                if mention:
                    entry.details[side] = self._side(mention, case.text)
        return ghosts

    def _side(self, mention: Mention, text: str) -> Json:
        there = text[mention.start : mention.end]
        slips = bool(mention.text) and there.split() != mention.text.split()
        form = self._form_number(self.catalogue.form_of(replace(mention, text=mention.text or there)))
        return {"start": mention.start, "end": mention.end, "form": form, "slips": slips}


def _entry(mention: Mention, form: Form, reviewed: str | None, more: Json) -> _PageMention:
    brief = _cells(mention, _FOR_FILTERS) | _without_empty({"reviewed": reviewed})
    details = {
        "facts": _cells(mention, _DETAILED),
        "series": [_cells(row, _OF_ONE_ROW) for row in mention.series],
        "evidence": [
            *mention.evidence,
            *(item for row in mention.series for item in row.evidence if item not in mention.evidence),
        ],
        "fragments": mention.fragments,
    }
    return _PageMention(mention, form, brief, _without_empty(details | more))


def _cells(mention: Mention, names: Iterable[str]) -> Json:
    return {name: value for name in names if (value := getattr(mention, name)) is not None}


def _without_empty(fields: Mapping[str, Any]) -> Json:
    """The number 0 is a value: it may be a result, or an offset."""
    return {name: value for name, value in fields.items() if value or type(value) in (int, float)}


def _place(mention: Mention) -> tuple[int, int, str]:
    return mention.start, mention.end, mention.label


def _position(entry: _PageMention) -> tuple[int, int, str]:
    """An outer mention comes before those inside it."""
    return entry.mention.start, -entry.mention.end, entry.mention.label


def _clipped(mention: Mention, text: str) -> Mention:
    start, end = min(mention.start, len(text)), min(mention.end, len(text))
    return replace(mention, start=start, end=end, text=mention.text or text[start:end])
