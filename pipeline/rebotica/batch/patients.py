"""Patients' records as the output of a run: its notes are set aside on disk, and workers reduce them by patient."""

import logging
import zlib
from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache
from itertools import chain, groupby, islice
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from rebotica.batch.notes import Failure
from rebotica.batch.row_store import StoredRows
from rebotica.batch.tally import Sample
from rebotica.batch.task import held_model, read_stored_rows
from rebotica.batch.workers import available_cores, in_order, start_workers
from rebotica.document import Direction, columns_of
from rebotica.formats.scratch import compressed, scratch_database
from rebotica.formats.writers import fhir
from rebotica.formats.writers.record_tables import write_csv_files, write_sheets
from rebotica.formats.writers.registry import Format
from rebotica.formats.writers.results import Opener
from rebotica.model import Model
from rebotica.options import Options
from rebotica.patients.reconciling import Reconciler
from rebotica.patients.record import TABLES, DatedNote, RecordTables, owned_by
from rebotica.progress import track

log = logging.getLogger("rebotica")
_EMPTY_ROW = dict.fromkeys(columns_of(with_facts=True))
_GROUP_NOTES = 128


class Chart(NamedTuple):
    """One patient's notes, each an id, a moment and its packed rows. A worker is not told whose they are."""

    notes: list[tuple[str, str, bytes]]

    @property
    def origin(self) -> str:
        return f"The record of the patient of note {self.notes[0][0]}"

    def unpacked(self) -> Iterator[DatedNote]:
        for note, moment, packed in self.notes:
            rows, directions = read_stored_rows(zlib.decompress(packed).decode())
            yield DatedNote(note, moment, [_EMPTY_ROW | row for row in rows], list(map(Direction._make, directions)))


class Charts:
    """Memory holds a few patients' notes at a time, in whatever order the notes came."""

    def __init__(self) -> None:
        self._database = scratch_database("places (patient, number, PRIMARY KEY (patient, number))")
        self._database.execute("CREATE TABLE notes (number INTEGER PRIMARY KEY, id, moment, packed)")

    def add(self, stored: StoredRows) -> None:
        patient, moment = stored.filed_under
        note = stored.note, moment, compressed(stored.rows.encode())
        number = self._database.execute("INSERT INTO notes VALUES (NULL, ?, ?, ?)", note).lastrowid
        self._database.execute("INSERT INTO places VALUES (?, ?)", (patient, number))

    def __len__(self) -> int:
        return self._database.execute("SELECT count(DISTINCT patient) FROM places").fetchone()[0]

    def groups(self) -> Iterator[tuple[list[str], list[Chart]]]:
        """Some patients, in the order of their ids, and their charts."""
        query = (
            "SELECT patient, id, moment, packed FROM places CROSS JOIN notes USING (number) ORDER BY patient, number"
        )
        patients: list[str] = []
        charts: list[Chart] = []
        size = 0
        for patient, notes in groupby(self._database.execute(query), itemgetter(0)):
            patients.append(patient)
            charts.append(Chart([note[1:] for note in notes]))
            if (size := size + len(charts[-1].notes)) >= _GROUP_NOTES:
                yield patients, charts
                patients, charts, size = [], [], 0
        if charts:
            yield patients, charts

    def close(self) -> None:
        self._database.close()


@dataclass(frozen=True)
class ReconcilingTask:
    """The work on a group of patients, wherever it runs."""

    options: Options
    fingerprint: str
    as_of: date | None

    def __call__(self, charts: Sequence[Chart]) -> list[RecordTables | Failure]:
        reconciler = _reconciler(held_model(self.options, self.fingerprint))
        return [self._attempt(reconciler, chart) for chart in charts]

    def _attempt(self, reconciler: Reconciler, chart: Chart) -> RecordTables | Failure:
        try:
            return reconciler.tables_of(chart.unpacked(), self.as_of)
        except Exception as error:  # one patient must not end the run, and the error's own words may quote a note
            return Failure(f"{chart.origin} could not be made ({type(error).__name__}). Check the notes' dates.")


_reconciler = lru_cache(1)(Reconciler)


@dataclass
class RecordWriter:
    kind: Format
    as_of: date | None = None
    identifier_system: str = fhir.PATIENT_SYSTEM
    workers: int | None = None
    scheduler: str | None = None
    counts: Counter[str] = field(default_factory=Counter)
    left_out: dict[str, Sample] = field(default_factory=lambda: {"patient": Sample(), "date": Sample()})

    def files(self, out: Path) -> dict[str, Path]:
        if self.kind == Format.XLSX:
            return {"": out if out.suffix and not out.is_dir() else out / "patients.xlsx"}
        return {name: out / name for name in (fhir.FILES if self.kind == Format.FHIR else map("{}.csv".format, TABLES))}

    def write(self, notes: Iterable[StoredRows], open_file: Opener, model: Model) -> None:
        with closing(Charts()) as charts:
            for stored in filter(self._has_place, notes):
                charts.add(stored)
            with closing(self._reconciled(charts, model)) as reconciled:
                records = track(reconciled, "Patients", len(charts))
                if self.kind == Format.FHIR:
                    fhir.write_fhir_records(records, open_file, self.identifier_system)
                elif self.kind == Format.XLSX:
                    write_sheets(map(itemgetter(1), records), open_file(""), TABLES)
                else:
                    write_csv_files(map(itemgetter(1), records), open_file, TABLES)

    @property
    def is_incomplete(self) -> bool:
        return bool(self.counts["failed"]) or any(sample.count for sample in self.left_out.values())

    def report(self) -> None:
        for lacking, sample in self.left_out.items():
            if sample.count:
                log.error(
                    "%d notes have no %s, so they are in no record. Fill it in: %s", sample.count, lacking, sample
                )
        if later := self.counts["later"]:
            log.info("%d notes are later than %s, and are left out", later, self.as_of)
        log.info("Patients: %d, %d with an alert", self.counts["patients"], self.counts["alerts"])

    def _has_place(self, stored: StoredRows) -> bool:
        patient, moment = stored.filed_under
        if lacking := "patient" if not patient else "date" if not moment else "":
            self.left_out[lacking].add(stored.note)
            return False
        is_later = bool(self.as_of) and moment[:10] > str(self.as_of)
        self.counts["later"] += is_later
        return not is_later

    def _reconciled(self, charts: Charts, model: Model) -> Generator[tuple[str, RecordTables], None, None]:
        task, groups = ReconcilingTask(model.options, model.fingerprint(), self.as_of), charts.groups()
        first = list(islice(groups, self.workers or available_cores()))
        with closing(start_workers(task, len(first), self.scheduler)) as workers:
            for patients, outcomes in in_order(workers, chain(first, groups)):
                for patient, outcome in zip(patients, outcomes, strict=True):
                    if isinstance(outcome, Failure):
                        self.counts["failed"] += 1
                        log.error("%s", outcome.message)
                    else:
                        self._count(outcome)
                        yield patient, owned_by(patient, outcome)

    def _count(self, tables: RecordTables) -> None:
        self.counts["patients"] += 1
        self.counts["alerts"] += any(row["alert"] for row in tables["medications"])
        self.counts.update({name: len(rows) for name, rows in tables.items()})
