"""Writing a run's notes to its table, or to its OMOP or FHIR files: in place of the earlier ones, or after them."""

import csv
import logging
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from zipfile import BadZipFile

from rebotica.batch.exports import Done, Export
from rebotica.batch.notes import Note
from rebotica.batch.row_store import RowStore, StoredRows, last_run_in
from rebotica.batch.stamps import DIGITS
from rebotica.batch.table_file import TableFiles
from rebotica.errors import ReboticaError
from rebotica.formats.notes.cells import plain_id
from rebotica.formats.scratch import FirstSeen, Shelf
from rebotica.formats.writers.results import EarlierResults

log = logging.getLogger("rebotica")
_Keep = Callable[[StoredRows], None]
_DAMAGE = (ValueError, LookupError, TypeError, csv.Error, BadZipFile)


class _NoteIds:
    """Tonight's export may write as 42.0 the id that last night's wrote as 42."""

    def __init__(self) -> None:
        self._seen = FirstSeen()

    def add(self, note_id: str) -> None:
        self._seen.add(plain_id(note_id))

    def __contains__(self, note_id: object) -> bool:
        return plain_id(str(note_id)) in self._seen


class TableOutput:
    """`job` stands for the run's model and options."""

    def __init__(self, files: TableFiles, export: Export, job: str, append: bool) -> None:
        self.files, self._export, self._job, self._append = files, export, job[:DIGITS], append

    @contextmanager
    def opened(self) -> Iterator[None]:
        with self.files.locked(), closing(RowStore(self.files.hidden)) as self.store:
            self.earlier_paths = self.files.existing()
            if self._append and self.earlier_paths:
                self._check_earlier()
            elif self._append:
                log.info("%s: it has no earlier results to append to, so these are its first", self._name)
            yield

    def write(self, done: Done) -> None:
        with self.store.renewed() as keep:
            if not self.earlier_paths:
                self._write(self._kept(done, keep))
            elif self._append:
                self._write_after_earlier(done, keep)
            else:
                self._write_over_earlier(done, keep)

    def _kept(self, done: Done, keep: _Keep, ids: _NoteIds | None = None) -> Done:
        """Each note is kept in the store, and added to `ids`, as it passes."""
        for note, stored in done:
            keep(stored := self._export.filed(note, stored))
            if ids is not None:
                ids.add(note.id)
            yield note, stored

    def _write(self, done: Done, earlier: EarlierResults | None = None) -> None:
        with self.files.replaced(format=self._export.name, job=self._job) as open_file:
            self._export.write(done, open_file, earlier)

    def _write_over_earlier(self, done: Done, keep: _Keep) -> None:
        ids = _NoteIds()
        self._write(self._kept(done, keep, ids))
        if gone := sum(bool(stored.note) and stored.note not in ids for stored in last_run_in(self.files.hidden)):
            remedy = "Give all the notes" if self._export.reducer else "--append keeps earlier results"
            message = "%s: the results of %d earlier notes are gone, since this run did not have those notes. %s."
            log.warning(message, self._name, gone, remedy)

    def _write_after_earlier(self, done: Done, keep: _Keep) -> None:
        """The new notes wait on disk, since the earlier results that they replace are known only when all are done."""
        ids, patients = _NoteIds(), FirstSeen()
        with closing(Shelf[tuple[Note, StoredRows]]()) as waiting:
            for note, stored in done:
                waiting.put(note.id, (note, stored))
                ids.add(note.id)
                patients.add(note.patient)
            replaced = 0
            for stored in last_run_in(self.files.hidden):
                if stored.note in ids:
                    replaced += 1
                else:
                    keep(stored)
            with self._damage_reported():
                self._write(self._kept(waiting, keep), EarlierResults(self.earlier_paths, ids, patients))
        log.info("%s: appended to. %d notes that it already had were replaced.", self._name, replaced)

    def _check_earlier(self) -> None:
        stamp, names = self.files.stamp, {path.name for path in self.earlier_paths.values()}
        if stamp.get("format", self._export.name) != self._export.name:
            raise ReboticaError(
                f"{self._name}: it holds {stamp['format']}, so --append cannot add {self._export.name}."
            )
        if missing := [name for name in stamp.get("checksums", ()) if name not in names]:
            raise ReboticaError(f"{self._name}: its {missing[0]} is missing, and --append needs it. Put it back.")
        with self._damage_reported():
            unlike = self._export.unlike_columns(self.earlier_paths)
        if unlike:
            raise ReboticaError(
                f"{self._name}: it and this run differ in {len(unlike)} columns, so nothing is appended. Give the "
                "same --facts, --keep-column, --patient-column and --date-column as the run that wrote it."
            )
        if stamp.get("job", self._job) != self._job:
            log.warning(
                "%s: its earlier results are of another model or other options, and stay as they are", self._name
            )

    @contextmanager
    def _damage_reported(self) -> Iterator[None]:
        """With --overwrite, the earlier files may be ones that another program has saved."""
        try:
            yield
        except _DAMAGE as error:
            raise ReboticaError(
                f"{self._name}: not as rebotica writes it, so nothing is appended. Put back the last run's files."
            ) from error

    @property
    def _name(self) -> object:
        return self.files.first if len(self.files.paths) == 1 else self.files.first.parent
