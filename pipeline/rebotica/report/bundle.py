"""Cases in the form that the page's script reads: see assets/script/data.js.

What filters need is kept apart from texts and details, which the script parses only when it needs them.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from rebotica.document import DETAILS, NO_CONCEPT, Mention
from rebotica.report.cases import Case
from rebotica.report.catalogue import Catalogue, Form
from rebotica.report.comparison import Error

Json = dict[str, Any]


class _Entry(NamedTuple):
    mention: Mention
    form: Form
    brief: Json
    details: Json


class Bundle:
    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue
        self.cases: list[Json] = []
        self.texts: list[str] = []
        self.details: list[list[Json]] = []
        self._forms: dict[Form, int] = {}

    def add(
        self,
        case: Case,
        errors: Sequence[Error] = (),
        mention_details: Mapping[str, Json] | None = None,
        **about: object,
    ) -> None:
        """`mention_details`, by brat id, and `about` are passed on to the script."""
        forms = zip(case.mentions, self.catalogue.forms_of(case), strict=True)
        more = mention_details or {}
        entries = {key: _entry(case, key, form, more.get(key, {})) for key, form in forms}
        ghosts = self._mark_errors(case, entries, errors) if errors else []
        ordered = sorted([*entries.values(), *ghosts], key=_position)
        rows = [self._row(entry) for entry in ordered]
        about |= {"finished": case.marks.finished, "unplaced": len(case.written) - len(case.mentions)}
        self.cases.append({"id": case.id, "mentions": rows} | _filled(about))
        self.texts.append(case.text)
        self.details.append([entry.details for entry in ordered])

    def index(self) -> Json:
        codes = {code for form in self._forms for code in (form.code, form.closest)} - {"", NO_CONCEPT}
        return {"cases": self.cases, "forms": list(self._forms), "concepts": self.concepts(sorted(codes))}

    def whole(self) -> Json:
        return self.index() | {"texts": self.texts, "details": self.details}

    def concepts(self, codes: Iterable[str]) -> dict[str, Json]:
        return {code: self.catalogue.about(code) for code in codes}

    def _row(self, entry: _Entry) -> list[object]:
        row: list[object] = [entry.mention.start, entry.mention.end, self._form_number(entry.form)]
        return [*row, entry.brief] if entry.brief else row

    def _form_number(self, form: Form) -> int:
        return self._forms.setdefault(form, len(self._forms))

    def _mark_errors(self, case: Case, entries: Mapping[str, _Entry], errors: Sequence[Error]) -> list[_Entry]:
        """Each error is on exactly one entry, so that the page counts as `evaluate` does.

        That is the run's mention where there is a free one, and otherwise a ghost, which is no mention of the run.
        """
        unmarked = {_place(case.written[key]): entry for key, entry in entries.items()}
        ghosts = []
        for error in errors:
            entry = unmarked.pop(_place(error.found), None) if error.found else None
            if entry is None:
                shown = error.gold or error.found
                assert shown
                shown = _clipped(shown, case.text)
                entry = _Entry(shown, self.catalogue.form_of(shown), {"ghost": True}, {})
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


def _entry(case: Case, key: str, form: Form, more: Json) -> _Entry:
    mention = case.mentions[key]
    brief = {"status": mention.status, "role": mention.role, "reviewed": case.marks.reviewed.get(key)}
    facts = _filled({name: getattr(mention, name) for name in DETAILS})
    details = {"facts": facts, "evidence": mention.evidence, "fragments": mention.fragments}
    return _Entry(mention, form, _filled(brief), _filled(details | more))


def _filled(fields: Mapping[str, Any]) -> Json:
    return {name: value for name, value in fields.items() if value}


def _place(mention: Mention) -> tuple[int, int, str]:
    return mention.start, mention.end, mention.label


def _position(entry: _Entry) -> tuple[int, int, str]:
    """An outer mention comes before those inside it."""
    return entry.mention.start, -entry.mention.end, entry.mention.label


def _clipped(mention: Mention, text: str) -> Mention:
    start, end = min(mention.start, len(text)), min(mention.end, len(text))
    return replace(mention, start=start, end=end, text=mention.text or text[start:end])
