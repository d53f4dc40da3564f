"""A run's results in a format that holds many notes: whether its options fit, and how notes become its files."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from itertools import starmap
from pathlib import Path
from typing import Protocol

from rebotica.batch.notes import STANDARD_STREAM, Carried, Note
from rebotica.batch.row_store import StoredRows
from rebotica.batch.task import read_stored_rows
from rebotica.document import FACT_COLUMNS, columns_of
from rebotica.errors import ReboticaError, require
from rebotica.formats.headers import plain_heading
from rebotica.formats.writers.athena import AthenaVocabulary
from rebotica.formats.writers.fhir import identifier_system_of
from rebotica.formats.writers.registry import Format, FormatWriter
from rebotica.formats.writers.results import EarlierResults, ExportSettings, NoteResult, Opener
from rebotica.model import Model

Done = Iterable[tuple[Note, StoredRows]]


class Reducer(Protocol):
    """What takes the place of a format's own writer, and makes something else of the notes' rows."""

    def files(self, out: Path) -> dict[str, Path]: ...

    def write(self, notes: Iterable[StoredRows], open_file: Opener, model: Model) -> None: ...


@dataclass(frozen=True)
class Destination:
    out: Path
    kind: Format = Format.BRAT
    stages: Path | None = None
    overwrite: bool = False
    prune: bool = False
    vocabulary: Path | None = None
    identifier_system: str | None = None
    reducer: Reducer | None = None
    append: bool = False

    @property
    def paths(self) -> dict[str, Path]:
        return self.reducer.files(self.out) if self.reducer else self.kind.paths(self.out)

    def serves_records(self, carried: Carried) -> bool:
        """A table of results with patients and dates may be given to `rebotica patients` later."""
        is_table_file = self.kind.is_one_table and self.out != STANDARD_STREAM
        return self.reducer is not None or (is_table_file and bool(carried.patient and carried.date))

    def check(self, asked: Carried, carried: Carried, with_facts: bool) -> None:
        """`asked` are the columns that the user named, and `carried` those that the notes come with."""
        writer = self.kind.writer
        self._check_options()
        if self.reducer:
            return
        if writer and writer.needs_package:
            require(*writer.needs_package)
        if not writer:  # a brat run may be exported with facts later
            _check_headings(carried, columns_of(with_facts=True))
        elif writer.carries_columns:
            _check_headings(carried, writer.own_columns or columns_of(with_facts))
        elif set(asked.kept) - {asked.patient, asked.date}:
            raise ReboticaError(
                f"{self.kind.upper()} has no place for --keep-column. Give --patient-column and --date-column."
            )

    def _check_options(self) -> None:
        for option, value in {"--vocabulary": self.vocabulary, "--identifier-system": self.identifier_system}.items():
            served = next(kind for kind in Format if kind.writer and option in kind.writer.options)
            if value is not None and self.kind != served:
                raise ReboticaError(f"{option} serves only for {served.upper()}. Add --format {served}.")
        if self.append and self.out == STANDARD_STREAM:
            raise ReboticaError("--append cannot add to standard output. Give a file or a folder.")
        if self.append and self.prune:
            raise ReboticaError("--append keeps earlier results, and --prune moves them away. Give one of the two.")


def _check_headings(carried: Carried, own_columns: Iterable[str]) -> None:
    taken = set(own_columns)
    for heading in carried.headings:
        if plain_heading(heading) in taken:
            raise ReboticaError(
                f"The results would have two columns named '{heading}'. Name it once, or rename it in your table."
            )
        taken.add(plain_heading(heading))


class Export:
    def __init__(self, destination: Destination, writer: FormatWriter, model: Model, carried: Carried) -> None:
        self.writer, self.reducer = writer, destination.reducer
        self.name = f"{destination.kind} records" if self.reducer else str(destination.kind)
        self.today = _today() if writer.dates_its_rows else ""
        vocabulary = AthenaVocabulary(destination.vocabulary) if destination.vocabulary else None
        system = identifier_system_of(destination.identifier_system, is_fhir=True)
        self._settings = ExportSettings(model, columns_of(model.options.facts), carried.headings, vocabulary, system)
        self._empty_row = dict.fromkeys(self._settings.columns)

    def filed(self, note: Note, stored: StoredRows) -> StoredRows:
        """With the note's id, and with its patient and moment if the model has read it for a record."""
        moment = f"{note.date}T{note.time}" if note.time else note.date
        return stored._replace(
            note=note.id, filed_under=(note.patient, moment) if self._settings.model.patients else ()
        )

    def write(self, done: Done, open_file: Opener, earlier: EarlierResults | None = None) -> None:
        if self.reducer:
            self.reducer.write((stored for _, stored in done), open_file, self._settings.model)
        else:
            self.writer.write(starmap(self._result, done), open_file, replace(self._settings, earlier=earlier))

    def _result(self, note: Note, stored: StoredRows) -> NoteResult:
        kept = {heading: cell or None for heading, cell in zip(self._settings.carried, note.cells, strict=True)}
        rows = [{**self._empty_row, **cells, "document": note.id} for cells in read_stored_rows(stored.rows)[0]]
        return NoteResult(note.id, note.text, rows, kept, note.patient, note.date, stored.date)

    def unlike_columns(self, paths: dict[str, Path]) -> list[str]:
        """The columns that only the earlier files, or only this run, has. A later release's new facts do not count."""
        if (earlier := self.writer.columns_in(paths)) is None:
            return []
        own = [*(self.writer.own_columns or self._settings.columns), *self._settings.carried]
        added = FACT_COLUMNS if "status" in earlier else ()
        return [name for name in earlier if name not in own] + [name for name in own if name not in (*earlier, *added)]


def _today() -> str:
    """SOURCE_DATE_EPOCH is the usual way to ask a program for the same bytes on any day."""
    fixed = os.environ.get("SOURCE_DATE_EPOCH", "")
    return (datetime.fromtimestamp(int(fixed), UTC).date() if fixed.isdecimal() else date.today()).isoformat()
