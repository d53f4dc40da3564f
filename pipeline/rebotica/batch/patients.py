"""Patients' records as the output of a run: its notes are set aside on disk, and then reduced patient by patient."""

import json
import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from datetime import date
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from rebotica.batch.source import Source
from rebotica.batch.tally import Sample
from rebotica.document import COLUMNS, Direction, columns_of
from rebotica.errors import ReboticaError
from rebotica.formats.notes.header import Columns
from rebotica.formats.notes.tables import read_note_rows
from rebotica.formats.scratch import scratch_database
from rebotica.formats.writers import fhir
from rebotica.formats.writers.record_tables import write_csv_files, write_sheets
from rebotica.formats.writers.registry import Format
from rebotica.formats.writers.results import NoteResult, Opener
from rebotica.model import Model
from rebotica.patients.reconciling import Reconciler
from rebotica.patients.record import TABLES, DatedNote, PatientRecord
from rebotica.progress import track

log = logging.getLogger("rebotica")
_CELLS = columns_of(with_facts=True)


def check_source(source: Source) -> None:
    if source.is_table and _holds_results(source):
        raise ReboticaError(f"{source.path}: a table of results, which lacks the notes. Give the notes, or a brat run.")
    if source.carries.patient and source.carries.date:
        return
    if source.path.is_dir():
        raise ReboticaError(
            f"{source.path}: its notes have no patient and date. Give the table of notes, or a run that "
            "'rebotica annotate' wrote from it with --patient-column and --date-column."
        )
    raise ReboticaError(f"{source.path}: a record needs patients and dates. Give --patient-column and --date-column.")


def _holds_results(source: Source) -> bool:
    """Results have a column `text` too, so each mention would pass for a note."""
    try:
        return any(read_note_rows(source.path, Columns(carried=COLUMNS), source.encoding))
    except ReboticaError:
        return False


class NotesByPatient:
    """Memory holds one patient's notes at a time, in whatever order the notes came."""

    def __init__(self) -> None:
        self._database = scratch_database("places (patient, number, PRIMARY KEY (patient, number))")
        self._database.execute("CREATE TABLE notes (number INTEGER PRIMARY KEY, note)")

    def add(self, note: NoteResult) -> None:
        rows = [[row.get(column) for column in _CELLS] for row in note.rows]
        moment = f"{note.date}T{note.time}" if note.time else note.date
        stored = json.dumps([note.id, moment, rows, note.directions], ensure_ascii=False)
        number = self._database.execute("INSERT INTO notes (note) VALUES (?)", (stored,)).lastrowid
        self._database.execute("INSERT INTO places VALUES (?, ?)", (note.patient, number))

    def __len__(self) -> int:
        return self._database.execute("SELECT count(DISTINCT patient) FROM places").fetchone()[0]

    def __iter__(self) -> Iterator[tuple[str, list[DatedNote]]]:
        query = "SELECT patient, note FROM places CROSS JOIN notes USING (number) ORDER BY patient, number"
        for patient, stored in groupby(self._database.execute(query), itemgetter(0)):
            yield patient, [_dated_note(note) for _, note in stored]

    def close(self) -> None:
        self._database.close()


def _dated_note(stored: str) -> DatedNote:
    note_id, moment, rows, directions = json.loads(stored)
    named = [dict(zip(_CELLS, row, strict=True)) for row in rows]
    return DatedNote(note_id, moment, named, [Direction(*direction) for direction in directions])


@dataclass
class RecordWriter:
    kind: Format
    as_of: date | None = None
    identifier_system: str = fhir.PATIENT_SYSTEM
    counts: Counter[str] = field(default_factory=Counter)
    left_out: dict[str, Sample] = field(default_factory=lambda: {"patient": Sample(), "date": Sample()})

    def files(self, out: Path) -> dict[str, Path]:
        if self.kind == Format.XLSX:
            return {"": out if out.suffix and not out.is_dir() else out / "patients.xlsx"}
        return {name: out / name for name in (fhir.FILES if self.kind == Format.FHIR else map("{}.csv".format, TABLES))}

    def write(self, notes: Iterable[NoteResult], open_file: Opener, model: Model) -> None:
        with closing(NotesByPatient()) as by_patient:
            for note in filter(self._has_place, notes):
                by_patient.add(note)
            reconcile = Reconciler(model)
            patients = track(by_patient, "Patients", len(by_patient))
            records = (self._counted(reconcile(patient, own, self.as_of)) for patient, own in patients)
            if self.kind == Format.FHIR:
                fhir.write_fhir_records(((r.patient, r.tables()) for r in records), open_file, self.identifier_system)
            elif self.kind == Format.XLSX:
                write_sheets(map(PatientRecord.tables, records), open_file(""), TABLES)
            else:
                write_csv_files(map(PatientRecord.tables, records), open_file, TABLES)

    @property
    def is_incomplete(self) -> bool:
        return any(sample.count for sample in self.left_out.values())

    def report(self) -> None:
        for lacking, sample in self.left_out.items():
            if sample.count:
                log.error(
                    "%d notes have no %s, so they are in no record. Fill it in: %s", sample.count, lacking, sample
                )
        if later := self.counts["later"]:
            log.info("%d notes are later than %s, and are left out", later, self.as_of)
        log.info("Patients: %d, of whom %d have an alert", self.counts["patients"], self.counts["alerts"])

    def _has_place(self, note: NoteResult) -> bool:
        if lacking := "patient" if not note.patient else "date" if not note.date else "":
            self.left_out[lacking].add(note.id)
            return False
        is_later = bool(self.as_of) and note.date > str(self.as_of)
        self.counts["later"] += is_later
        return not is_later

    def _counted(self, record: PatientRecord) -> PatientRecord:
        self.counts["patients"] += 1
        self.counts["alerts"] += any(row["alert"] for row in record.medications)
        return record
