"""Records in Python, from notes that are in memory."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import date, datetime
from typing import Any

from rebotica.errors import ReboticaError
from rebotica.formats.notes.dates import read_date
from rebotica.patients.reconciling import Reconciler
from rebotica.patients.record import DatedNote, PatientRecord
from rebotica.pipeline import Pipeline

_KEYS = ("patient", "date", "text")


def records_of(
    notes: Iterable[Mapping[str, Any]], pipeline: Pipeline, as_of: date | str | None
) -> dict[str, PatientRecord]:
    reconcile = Reconciler(pipeline._model)
    day = None if as_of is None else date.fromisoformat(_moment(as_of, "as_of")[:10])
    by_patient = defaultdict(list)
    for position, note in enumerate(notes.to_dict("records") if hasattr(notes, "to_dict") else notes):
        patient, written, text = _cells(note, position)
        moment = _moment(written, f"Note {position}")
        if not day or moment[:10] <= day.isoformat():
            by_patient[str(patient).strip()].append(DatedNote.of(pipeline(text, str(note.get("id", position))), moment))
    return {patient: reconcile(patient, by_patient[patient], day) for patient in sorted(by_patient)}


def _cells(note: Mapping[str, Any], position: int) -> list[Any]:
    if not isinstance(note, Mapping):
        raise TypeError(f"A note must be a dictionary with patient, date and text, not {type(note).__name__}.")
    # pandas has several marks for an empty cell, and each prints as one of these.
    if lacking := [key for key in _KEYS[:2] if str(note.get(key)).strip() in ("", "None", "nan", "NaT", "<NA>")]:
        raise ReboticaError(f"Note {position} has no {lacking[0]!r}. Give each note a patient, a date and a text.")
    return [note.get(key) for key in _KEYS]


def _moment(written: date | str, owner: str) -> str:
    if isinstance(written, datetime):
        return written.replace(tzinfo=None).isoformat()
    if not (day := written if isinstance(written, date) else read_date(str(written))):
        raise ReboticaError(f"{owner}: its date cannot be read. Write 31/01/2025 or 2025-01-31.")
    return day.isoformat()
