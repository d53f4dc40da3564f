"""Records in Python, from notes that are in memory."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any

from rebotica.errors import ReboticaError
from rebotica.formats.notes.cells import patient_id
from rebotica.formats.notes.dates import read_moment
from rebotica.patients.reconciling import Reconciler
from rebotica.patients.record import DatedNote, PatientRecord
from rebotica.pipeline import Pipeline


def records_of(
    notes: Iterable[Mapping[str, Any]], pipeline: Pipeline, as_of: date | str | None
) -> dict[str, PatientRecord]:
    reconcile = Reconciler(pipeline._model)
    day = None if as_of is None else date.fromisoformat(_moment(as_of, "as_of")[:10])
    texts, places = [], []
    for position, note in enumerate(notes.to_dict("records") if hasattr(notes, "to_dict") else notes):
        patient, moment = _patient(note, position), _moment(note.get("date", ""), f"Note {position}")
        if not day or moment[:10] <= day.isoformat():
            texts.append((str(note.get("id", position)), note.get("text")))
            places.append((patient, moment))
    by_patient = defaultdict(list)
    for document, (patient, moment) in zip(pipeline.pipe(texts), places, strict=True):  # type: ignore[arg-type]
        by_patient[patient].append(DatedNote.of(document, moment))
    return {patient: reconcile(patient, by_patient[patient], day) for patient in sorted(by_patient)}


def _patient(note: Mapping[str, Any], position: int) -> str:
    if not isinstance(note, Mapping):
        raise TypeError(f"A note must be a dictionary with patient, date and text, not {type(note).__name__}.")
    if not (patient := patient_id(str(note.get("patient", "")))):
        raise ReboticaError(f"Note {position} has no 'patient'. Give each note a patient, a date and a text.")
    return patient


def _moment(written: object, owner: str) -> str:
    moment = read_moment(str(written))
    if moment is None:
        raise ReboticaError(f"{owner}: its date cannot be read. Write 31/01/2025 or 2025-01-31.")
    if not moment.day:
        raise ReboticaError(f"{owner} has no 'date'. Give each note a patient, a date and a text.")
    return f"{moment.day}T{moment.time}" if moment.time else moment.day
