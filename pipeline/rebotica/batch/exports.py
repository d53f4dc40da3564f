"""The formats that hold many notes in a file: which files each has, and how notes become them."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any, Protocol

from rebotica.batch.notes import Carried, Note
from rebotica.document import columns_of
from rebotica.errors import ReboticaError, require
from rebotica.formats.headers import plain_heading
from rebotica.formats.writers import fhir, omop
from rebotica.formats.writers.athena import Vocabulary
from rebotica.formats.writers.results import Format, NoteResult, Opener, write_rows
from rebotica.model import Model


def check_options(kind: Format, carried: Carried, with_facts: bool, vocabulary: Path | None) -> None:
    if kind == Format.PARQUET:
        require("pyarrow", "tables")
    if vocabulary and kind != Format.OMOP:
        raise ReboticaError("--vocabulary serves only for OMOP. Add --format omop.")
    if kind == Format.FHIR:
        if set(carried.kept) - {carried.patient, carried.date}:
            raise ReboticaError("FHIR has no place for --keep-column. Give --patient-column and --date-column.")
        return
    taken = {*(("note_id", "document") if kind == Format.OMOP else columns_of(with_facts or kind == Format.BRAT))}
    for heading in carried.headings:
        if plain_heading(heading) in taken:
            raise ReboticaError(
                f"The results would have two columns named '{heading}'. Name it once, or rename it in your table."
            )
        taken.add(plain_heading(heading))


class Reducer(Protocol):
    """What takes the place of a format's own writer, and makes something else of the notes' rows."""

    def files(self, out: Path) -> dict[str, Path]: ...

    def write(self, notes: Iterable[NoteResult], open_file: Opener, model: Model) -> None: ...


@dataclass(frozen=True)
class Export:
    kind: Format
    model: Model
    with_facts: bool = False
    carried: Carried = field(default_factory=Carried)
    vocabulary: Vocabulary | None = None
    identifier_system: str = fhir.PATIENT_SYSTEM
    reducer: Reducer | None = None

    def today(self) -> str:
        """Only OMOP dates its rows. SOURCE_DATE_EPOCH is the usual way to ask a program for the same bytes."""
        if self.kind != Format.OMOP:
            return ""
        fixed = os.environ.get("SOURCE_DATE_EPOCH", "")
        return (datetime.fromtimestamp(int(fixed), UTC).date() if fixed.isdecimal() else date.today()).isoformat()

    def result(self, note: Note, stored: Any, processed: str) -> NoteResult:
        kept = {heading: cell or None for heading, cell in zip(self.carried.headings, note.cells, strict=True)}
        rows, directions = (stored["rows"], stored["directions"]) if isinstance(stored, dict) else (stored, ())
        return NoteResult(note.id, note.text, rows, kept, note.patient, note.date, processed, directions)

    def write(self, notes: Iterable[NoteResult], open_file: Opener) -> None:
        """A format of one table asks for the file of no name."""
        if self.reducer:
            self.reducer.write(notes, open_file, self.model)
        elif self.kind == Format.OMOP:
            omop.write_omop(notes, open_file, self.carried.headings, self.vocabulary)
        elif self.kind == Format.FHIR:
            is_normal = self.model.diagnoses.is_normal if self.model.diagnoses else None
            fhir.write_fhir(notes, open_file, self.model.stored.manifest, self.identifier_system, is_normal)
        else:
            rows = ({**row, **note.kept} for note in notes for row in note.rows)
            write_rows(rows, self.kind, open_file(""), (*columns_of(self.with_facts), *self.carried.headings))


def files_of(kind: Format, out: Path) -> dict[str, Path]:
    """For one table, `out` is the file itself if it has a suffix, and else a folder for it."""
    if kind.is_one_table:
        return {"": out if out.suffix and not out.is_dir() else out / f"mentions.{kind}"}
    return {name: out / name for name in (omop.FILES if kind == Format.OMOP else fhir.FILES)}
