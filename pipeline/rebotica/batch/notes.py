"""The notes of a run, one at a time: from a folder, a file, a table or standard input."""

import hashlib
import logging
import re
import stat
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from rebotica.batch.run_headers import RunHeaders
from rebotica.batch.stamps import StampFinder, short_digest
from rebotica.errors import ReboticaError
from rebotica.formats.brat.header import NoteHeader, is_header, read_header
from rebotica.formats.corpus import track_folder
from rebotica.formats.files import decode, encoding_of, name_in, read_lines, walk
from rebotica.formats.notes import tables as note_tables
from rebotica.formats.notes.dates import read_date
from rebotica.formats.notes.header import Columns, NoteRow
from rebotica.formats.scratch import FirstSeen
from rebotica.formats.tables import table_encoding

log = logging.getLogger("rebotica")
STANDARD_STREAM = Path("-")
LARGEST_NOTE = 20_000_000
_TOO_LARGE = f"larger than the limit of {LARGEST_NOTE // 10**6} MB for one note. Split it"
_LONGEST_NAME = 150
_UNSAFE_IN_NAME = re.compile(r'[\x00-\x1f/\\:*?"<>|%]|^[. ]|[. ]$|^(?i:(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))).')
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d+")
_MOST_WORDS_IN_BARE_ID = 3
_IGNORES_ANN = (
    "%s: its .ann files, and any corrections in them, are ignored, since only the texts are read. "
    "To keep them, run 'rebotica link' on it instead."
)


@dataclass(frozen=True)
class Note:
    """`name` is its path under OUT, without a suffix. `ann` holds the lines of the .ann file that came with it."""

    id: str
    name: str
    origin: str
    text: str = field(repr=False)
    ann: tuple[str, ...] = field(default=(), repr=False)
    by_model: bool = False  # the .ann file is as a model left it
    encoding: str = ""
    cells: tuple[str, ...] = field(default=(), repr=False)  # under `Carried.headings`
    patient: str = field(default="", repr=False)
    date: str = field(default="", repr=False)
    time: str = field(default="", repr=False)
    row: int = 0  # its place in its table

    def for_worker(self) -> "Note":
        """A worker may be on another machine, and has no need to know whose note it is."""
        return replace(self, cells=(), patient="", date="", time="") if self.cells else self


@dataclass(frozen=True)
class Failure:
    message: str


@dataclass(frozen=True)
class Carried:
    """The headings of the columns that go from a table of notes to its results."""

    kept: tuple[str, ...] = ()
    patient: str | None = None
    date: str | None = None

    @cached_property
    def headings(self) -> tuple[str, ...]:
        others = dict.fromkeys(name for name in (self.patient, self.date) if name and name not in self.kept)
        return (*self.kept, *others)

    def header_of(self, note: Note) -> str:
        """The line that keeps a note's cells in its .ann file, or nothing if it has none."""
        if not self.headings:
            return ""
        about = {name: getattr(note, name) for name in ("id", "row", "patient", "date", "time")}
        columns = dict(zip(self.headings, note.cells, strict=True))
        return NoteHeader(**about, columns=columns, patient_column=self.patient, date_column=self.date).line()


@dataclass(frozen=True)
class Source:
    path: Path
    id_column: str | None = None
    text_column: str | None = None
    carried: Carried = field(default_factory=Carried)
    encoding: str | None = None
    with_ann: bool = False

    def __post_init__(self) -> None:
        if self.path != STANDARD_STREAM and not self.path.exists():
            raise ReboticaError(f"{self.path}: no such file or folder. Check the path.")
        if self.with_ann and (self.is_table or self.path == STANDARD_STREAM):
            raise ReboticaError(f"{self.path}: not brat. Give a folder of .txt and .ann files.")
        if self._columns != Columns() and not self.is_table:
            raise ReboticaError(f"{self.path}: only a table's file has columns. Give the table itself.")
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError as error:
            raise ReboticaError(f"--encoding {self.encoding}: unknown. Try utf-8, utf-16, cp1252 or cp850.") from error

    @property
    def is_table(self) -> bool:
        is_named = self.path.suffix.lower() in note_tables.SUFFIXES or self._columns != Columns()
        return is_named and self.path.is_file()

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
        return Carried(tuple(self._headers.headings), self._headers.patient_column, self._headers.date_column)

    @cached_property
    def _headers(self) -> RunHeaders:
        return RunHeaders.of(self.folder)

    def count(self, outputs: list[Path]) -> int | None:
        """How many notes there are, where that can be told without reading them."""
        if not self.path.is_dir():
            return None if self.is_table else 1
        if not (found := sum(isinstance(path, Path) for path in self._files(outputs, quiet=True))):
            raise ReboticaError(
                f"{self.path}: no .txt files, but for any results. Give a folder of notes, one file or a table."
            )
        return found

    def notes(self, outputs: list[Path]) -> Iterator[Note | Failure]:
        """`outputs` are this run's files and folders, which may lie inside this source."""
        seen, is_table = FirstSeen(), self.is_table
        for note in self._from_table() if is_table else self._from_files(outputs):
            if isinstance(note, Failure):
                yield note
            elif first := seen.earlier(note.id, note.origin.rpartition(", ")[2] if is_table else "another file"):
                yield Failure(f"{note.origin}: the id {note.id!r} repeats that of {first}. Make it unique.")
            else:
                yield note

    @property
    def _columns(self) -> Columns:
        return Columns(self.id_column, self.text_column, self.carried.headings)

    def _files(self, outputs: list[Path], quiet: bool = False) -> Iterator[Path | Failure]:
        """Without the results that any run has left in a subfolder, unless their .ann files are what is wanted."""
        root = self.folder
        inside = [
            root / out.resolve().relative_to(root.resolve())
            for out in outputs
            if root.resolve() in out.resolve().parents
        ]
        unreadable: list[OSError] = []
        finder, results = StampFinder(), Counter[Path]()
        for path in walk(root, ".txt", onerror=unreadable.append, quiet=quiet):
            if any(map(path.is_relative_to, inside)):
                continue
            holders = () if self.with_ann or path.parent == root else finder.find(path)
            if holder := next((folder for folder, _ in holders if root.absolute() in folder.parents), None):
                results[root / holder.relative_to(root.absolute())] += 1
            else:
                yield path
        for holder, count in () if quiet else results.items():
            log.info("%s: its %d texts are an earlier run's results, and are left out", holder, count)
        yield from (Failure(f"{error.filename}: {error.strerror}. Check its permissions.") for error in unreadable)

    def _from_files(self, outputs: list[Path]) -> Iterator[Note | Failure]:
        finder, has_warned = StampFinder(), self.with_ann
        for path in self._in_order(self._files(outputs)) if self.path.is_dir() else [self.path]:
            try:
                if not has_warned and isinstance(path, Path) and (has_warned := path.with_suffix(".ann").exists()):
                    log.warning(_IGNORES_ANN, self.path)
                yield path if isinstance(path, Failure) else self._read(path, finder)
            except ReboticaError as error:
                yield Failure(str(error))
            except OSError as error:
                yield Failure(f"{error.filename}: {error.strerror}. Check the file and its permissions.")

    def _in_order(self, files: Iterable[Path | Failure]) -> Iterable[Path | Failure]:
        """A run's notes come in the order of the table that it was made from."""
        if not (rows := self._headers.rows if self.with_ann else None):
            return files
        return sorted(files, key=lambda path: rows.get(name_in(self.folder, path), 0) if isinstance(path, Path) else 0)

    def _with_header(self, note: Note) -> Note:
        header = read_header(note.ann, note.origin) or NoteHeader(id=note.id)
        # Runs of several tables may share a folder, and name these two columns differently.
        cells = {self.carries.patient: header.patient, self.carries.date: header.date, **header.columns}
        return replace(
            note,
            **header.model_dump(include={"row", "patient", "date", "time"}),
            id=header.id if file_name(header.id) == note.name else note.id,
            ann=tuple(line for line in note.ann if not is_header(line)),
            cells=tuple(cells.get(heading, "") for heading in self.carries.headings),
        )

    def _read(self, path: Path, finder: StampFinder) -> Note:
        if path == STANDARD_STREAM:
            name, origin, data = "stdin", "standard input", sys.stdin.buffer.read(LARGEST_NOTE + 1)
        else:
            name, origin, about = name_in(self.folder, path), str(path), path.stat()
            if path != self.path and not stat.S_ISREG(about.st_mode):  # a pipe would block the run
                raise ReboticaError(f"{path}: not an ordinary file. Remove it.")
            with path.open("rb") as file:
                is_small = stat.S_ISREG(about.st_mode) and about.st_size <= LARGEST_NOTE
                data = file.read() if is_small else file.read(LARGEST_NOTE + 1)
        if len(data) > LARGEST_NOTE:
            raise ReboticaError(f"{origin}: {_TOO_LARGE}.")
        ann: tuple[str, ...] = ()
        by_model = False
        if self.with_ann:
            beside = next(filter(Path.exists, map(path.with_suffix, (".ann", ".ANN"))), path.with_suffix(".ann"))
            origin, ann, found = str(beside), tuple(read_lines(beside)), short_digest(beside.read_bytes())
            by_model = any(stamp.by_model and stamp.ann == found for _, stamp in finder.find(beside))
        # A name that is not UTF-8 stays as it is on disk, but a table needs it as text.
        readable = name.encode(errors="surrogateescape").decode(errors="backslashreplace")
        encoding = self.encoding or encoding_of(data)
        note = Note(readable, name, origin, decode(data, path, encoding), ann, by_model, encoding)
        return self._with_header(note) if self.with_ann else note

    def _from_table(self) -> Iterator[Note | Failure]:
        position, encoding = 0, ""
        try:
            for position, row in enumerate(note_tables.read_note_rows(self.path, self._columns, self.encoding), 1):
                if position == 1 and self.path.suffix.lower() not in note_tables.BINARY_SUFFIXES:
                    encoding = table_encoding(self.path, self.encoding, may_hold_nul=True)
                yield self._note_of(row, str(position) if row.id is None else row.id.strip(), encoding)
        except ReboticaError as error:
            if not position:
                raise
            yield Failure(f"{error} The rows from there on were not read.")

    def _note_of(self, row: NoteRow, name: str, encoding: str) -> Note | Failure:
        origin, carried = f"{self.path}, row {row.number}", self.carried
        if fault := row.fault or _fault(name, row):
            return Failure(f"{origin}: {fault}.")
        cells: dict[str | None, str] = dict(zip(carried.headings, row.carried, strict=True))
        patient, written = cells.get(carried.patient, "").strip(), cells.get(carried.date, "").strip()
        if _ROUNDED.fullmatch(patient):
            return Failure(f"{origin}: a spreadsheet has rounded its patient's id. Export that column as text.")
        day = read_date(written)
        if written and not day:
            return Failure(f"{origin}: its date cannot be read. In every row, write 31/01/2025 or 2025-01-31.")
        date = day.isoformat() if day else ""
        if carried.date and carried.date not in carried.kept:
            cells[carried.date] = date
        note = Note(name, file_name(name), origin, row.text, (), False, encoding, (*cells.values(),), patient, date)
        return replace(note, row=row.number)


def _fault(name: str, row: NoteRow) -> str:
    if not name:
        return "its id is empty. Give it one"
    if _ROUNDED.fullmatch(name):
        return "a spreadsheet has rounded its id. Export that column as text"
    if any(map(_NOT_TEXT.search, (name, row.text, *row.carried))):
        return "a cell holds a NUL, or a byte of another encoding, so it is not text. Export it again"
    if not row.text.strip() and len(name.split()) > _MOST_WORDS_IN_BARE_ID:
        return "it has words where its id should be, and no note. Check that its cells have not shifted"
    return _TOO_LARGE if len(row.text.encode()) > LARGEST_NOTE else ""


def file_name(note_id: str) -> str:
    """An id as one file name that any system takes. Different ids give different names."""
    name = _UNSAFE_IN_NAME.sub(lambda match: f"%{ord(match[0]):02X}", note_id)
    if len(name.encode()) <= _LONGEST_NAME:
        return name
    return f"{name.encode()[:_LONGEST_NAME].decode(errors='ignore')}%%{hashlib.sha256(name.encode()).hexdigest()[:16]}"
