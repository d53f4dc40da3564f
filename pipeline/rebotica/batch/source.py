"""The notes of a run, one at a time: from a folder, a file, a table or standard input."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from rebotica.batch.note_files import NoteFiles
from rebotica.batch.note_rows import NoteRows
from rebotica.batch.notes import STANDARD_STREAM, Carried, Failure, Note
from rebotica.batch.run_headers import RunHeaders
from rebotica.errors import ReboticaError
from rebotica.formats.corpus import track_folder
from rebotica.formats.notes import documents, tables
from rebotica.formats.notes.dates import DateOrder
from rebotica.formats.notes.header import Columns
from rebotica.formats.notes.markup import Markup
from rebotica.formats.scratch import FirstSeen


@dataclass(frozen=True)
class Source:
    path: Path
    id_column: str | None = None
    text_column: str | None = None
    carried: Carried = field(default_factory=Carried)
    encoding: str | None = None
    with_ann: bool = False  # it is a brat folder, and each note comes with its .ann file
    with_documents: bool = False
    markup: Markup | None = None
    date_order: DateOrder | None = None
    needs_own_ids: bool = False  # a row's number will not do, since another table's rows have the same numbers
    as_it_stands: bool = False  # a run's codes and facts hold, since they may come from a user's own model or cues

    def __post_init__(self) -> None:
        self._check_path()
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError as error:
            raise ReboticaError(f"--encoding {self.encoding}: unknown. Try utf-8, utf-16, cp1252 or cp850.") from error
        if self.date_order and not self.carried.date:
            raise ReboticaError("--date-order serves only for a table's dates. Add --date-column.")
        if self.with_ann and (self.markup or self.with_documents):
            raise ReboticaError(f"{self.path}: a run's texts are plain already. Leave out --markup and --documents.")
        if self.markup:
            self.markup.require_library()
        if self.with_documents:
            documents.require_libraries(*documents.KINDS.values())

    def _check_path(self) -> None:
        is_stream = self.path == STANDARD_STREAM
        if not is_stream and not self.path.exists():
            raise ReboticaError(f"{self.path}: no such file or folder. Check the path.")
        if self.with_ann and (self.is_table or is_stream):
            raise ReboticaError(f"{self.path}: not brat. Give a folder of .txt and .ann files.")
        if self.columns != Columns() and not self.is_table:
            raise ReboticaError(f"{self.path}: only a table's file has columns. Give the table itself.")
        if self.needs_own_ids and is_stream:
            raise ReboticaError("--append tells notes apart by their ids, and standard input has none. Give a file.")

    @cached_property
    def is_table(self) -> bool:
        is_named = self.path.suffix.lower() in tables.SUFFIXES or self.columns != Columns()
        return is_named and self.path.is_file()

    @property
    def columns(self) -> Columns:
        return Columns(self.id_column, self.text_column, self.carried.headings)

    @cached_property
    def folder(self) -> Path:
        if not self.path.is_dir():
            return self.path.parent
        return track_folder(self.path, 1) if self.with_ann else self.path

    @cached_property
    def carries(self) -> Carried:
        """The columns that were asked for or, of a brat run, those that its notes came with."""
        if not self.with_ann:
            return self.carried
        return Carried(tuple(self.run_headers.headings), self.run_headers.patient_column, self.run_headers.date_column)

    @cached_property
    def run_headers(self) -> RunHeaders:
        return RunHeaders.of(self.folder)

    def count(self, outputs: list[Path]) -> int | None:
        """How many notes there are, where that can be told without reading them."""
        if not self.path.is_dir():
            return None if self.is_table else 1
        return NoteFiles(self, outputs).count()

    def notes(self, outputs: list[Path]) -> Iterator[Note | Failure]:
        """`outputs` are this run's files and folders, which may lie inside this source."""
        seen = FirstSeen()
        for note in NoteRows(self) if self.is_table else NoteFiles(self, outputs):
            if isinstance(note, Failure):
                yield note
            elif first := seen.earlier(note.id, f"row {note.row}" if self.is_table else "another file"):
                yield Failure(f"{note.origin}: the id {note.id!r} repeats that of {first}. Make it unique.")
            elif self.as_it_stands:
                yield replace(note, by_model=False)
            else:
                yield _without_markup(note, self.markup) if self.markup else note


def _without_markup(note: Note, markup: Markup) -> Note | Failure:
    try:
        return replace(note, text=markup.plain_text(note.text, note.origin))
    except ReboticaError as error:
        return Failure(str(error))
