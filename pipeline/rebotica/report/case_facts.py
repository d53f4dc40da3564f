"""A case's mentions with all their facts: those in its file, and those that follow from them."""

from copy import copy
from typing import NamedTuple

from rebotica.batch.relinking import Relinked, Trust, rework
from rebotica.document import Document, Mention
from rebotica.model import Model
from rebotica.patients.record import DatedNote
from rebotica.pipeline import stages_of
from rebotica.report.cases import RunCase

_SECTIONS_STAGE = "sections"


class CaseFacts(NamedTuple):
    """`mentions` are by brat id. Only a case with a patient and a date has a `note` for a record."""

    mentions: dict[str, Mention]
    note: DatedNote | None = None


def facts_of(model: Model, case: RunCase) -> CaseFacts:
    """A patient's note is read as `rebotica patients` reads it. Any other gets no fact that its file lacks."""
    if case.header and case.has_place_in_record:
        file = _reworked(model, case, Trust.STATED)
        moment = "T".join(filter(None, [case.header.date, case.header.time]))
        return CaseFacts(file.mentions, DatedNote.of(file.document, moment))
    if case.file.stated:
        without_records = copy(model)
        without_records.patients = None
        return CaseFacts(_reworked(without_records, case, Trust.EVERYTHING).mentions)
    return CaseFacts(_with_sections(model, case))


def with_gaps_filled(model: Model, case: RunCase) -> dict[str, Mention]:
    """The mentions with the model's own facts where the file has none."""
    return _reworked(model, case, Trust.STATED).mentions


def _reworked(model: Model, case: RunCase, trust: Trust) -> Relinked:
    file = Relinked(case.id, case.text, case.file, dict(case.mentions), trust, set(case.marks.reviewed))
    return rework(model, [file])[0]


def _with_sections(model: Model, case: RunCase) -> dict[str, Mention]:
    """A run without facts gets only its sentences and sections, which keeps a large one quick."""
    document = Document(case.id, case.text, mentions=tuple(case.mentions.values()))
    (placed,) = next(stage for stage in stages_of(model) if stage.name == _SECTIONS_STAGE).run([document])
    return dict(zip(case.mentions, placed.mentions, strict=True))
