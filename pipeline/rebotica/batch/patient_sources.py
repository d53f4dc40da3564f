"""What a record may be made from: a table of notes, a brat run, or a table of results with its stored rows."""

from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import groupby
from pathlib import Path

from rebotica.batch.exports import Reducer
from rebotica.batch.row_store import StoredRows, last_run_in
from rebotica.batch.source import Source
from rebotica.batch.table_edits import TableEdits
from rebotica.batch.table_file import TableFiles, hidden_beside
from rebotica.batch.task import Task
from rebotica.document import COLUMNS
from rebotica.errors import ReboticaError
from rebotica.formats.notes.header import Columns
from rebotica.formats.notes.tables import read_note_rows
from rebotica.formats.scratch import FirstSeen
from rebotica.formats.writers import tables
from rebotica.formats.writers.registry import Format
from rebotica.formats.writers.tables import ONLY_FILE
from rebotica.model import Model
from rebotica.options import Options
from rebotica.patients.reconciling import Reconciler

_TABLE_KINDS = {Format.CSV: tables.CSV, Format.JSONL: tables.JSONL, Format.PARQUET: tables.PARQUET}
_TABLE_KINDS |= {Format.XLSX: tables.XLSX}
_FOR_RECORDS = "--layers all --facts --patient-column NAME --date-column NAME"


def check_notes(source: Source) -> None:
    if source.is_table and _holds_results(source):
        raise ReboticaError(
            f"{source.path}: a table of results, but the folder .rebotica that was written beside it does not know it. "
            "A record needs that folder too. Give the table under its first name and with that folder, or the notes."
        )
    if source.carries.patient and source.carries.date:
        return
    if source.path.is_dir():
        raise ReboticaError(
            f"{source.path}: its notes have no patient and date. Give the table of notes, or a brat run or a table "
            f"that 'rebotica annotate' wrote from it with {_FOR_RECORDS}."
        )
    raise ReboticaError(f"{source.path}: a record needs patients and dates. Give --patient-column and --date-column.")


def _holds_results(source: Source) -> bool:
    """Results have a column `text` too, so each mention would pass for a note."""
    with suppress(ReboticaError):
        return any(read_note_rows(source.path, Columns(carried=COLUMNS), source.encoding))
    return False


def results_table_at(path: Path, encoding: str | None) -> "ResultsTable | None":
    """The table that `annotate` wrote as this file, or in this folder."""
    for table in (kind.paths(path)[ONLY_FILE] for kind in _TABLE_KINDS) if path.is_dir() else [path]:
        if table.is_file() and hidden_beside(table).is_dir():
            return ResultsTable(table, encoding)
    return None


class ResultsTable:
    """A table lacks the notes that have no mention, their times of day and their directions. Its store has them all."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        self.path, self._encoding, self._files = path, encoding, TableFiles({ONLY_FILE: path}, overwrite=True)

    def reduce(self, reducer: Reducer, out: Path, options: Options, overwrite: bool) -> None:
        files = TableFiles(reducer.files(out), overwrite)
        if self.path.resolve() in map(Path.resolve, files.paths.values()):
            raise ReboticaError(f"{self.path}: the records would be written over it. Give another place for them.")
        if self._files.stamp.get("format") not in _TABLE_KINDS:
            raise self._not_for_records()
        _, model = Task(options).loaded(for_records=True)
        with files.locked(), files.replaced() as open_file:
            is_as_written = self._files.is_ours(self.path)
            reducer.write(self._as_written() if is_as_written else self._as_edited(model), open_file, model)

    def _stored_notes(self) -> Iterator[StoredRows]:
        for stored in last_run_in(self._files.hidden):
            if not stored.filed_under:
                raise self._not_for_records()
            yield stored

    def _as_written(self) -> Iterator[StoredRows]:
        """A table that was appended to may be older than its store, so each of its notes is looked for."""
        known = FirstSeen()
        for stored in self._stored_notes():
            known.add(stored.note)
            yield stored
        rows = _TABLE_KINDS[self._files.stamp["format"]].read_rows(self.path)
        if not all(note in known for note, _ in groupby(row["document"] for row in rows)):
            raise ReboticaError(
                f"{self.path}: the folder .rebotica beside it lacks some of its notes. Give the notes, or annotate "
                "all of them again."
            )

    def _as_edited(self, model: Model) -> Iterator[StoredRows]:
        with closing(TableEdits(self.path, self._encoding, Reconciler(model).atc_of)) as edits:
            yield from map(edits.laid_over, self._stored_notes())
            edits.finish()

    def _not_for_records(self) -> ReboticaError:
        return ReboticaError(
            f"{self.path}: it was not annotated for a record. Give the notes, or annotate them all with {_FOR_RECORDS}."
        )
