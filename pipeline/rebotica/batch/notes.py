"""The notes of a run, one at a time: from a folder, a file, a table or standard input."""

import hashlib
import re
import stat
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from rebotica.errors import ReboticaError
from rebotica.formats import note_tables
from rebotica.formats.corpus import track_folder
from rebotica.formats.files import decode, name_in, read_lines, walk

STANDARD_STREAM = Path("-")
LARGEST_NOTE = 20_000_000
_TOO_LARGE = f"larger than the limit of {LARGEST_NOTE // 10**6} MB for one note. Split it"
_LONGEST_NAME = 150
_UNSAFE_IN_NAME = re.compile(r'[\x00-\x1f/\\:*?"<>|%]|^[. ]|[. ]$|^(?i:(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))).')
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d+")


@dataclass(frozen=True)
class Note:
    """`name` is its path under OUT, without a suffix. `ann` holds the lines of the .ann file that came with it."""

    id: str
    name: str
    origin: str
    text: str = field(repr=False)
    ann: tuple[str, ...] = field(default=(), repr=False)


@dataclass(frozen=True)
class Failure:
    message: str


@dataclass(frozen=True)
class Source:
    path: Path
    columns: note_tables.Columns = field(default_factory=note_tables.Columns)
    encoding: str | None = None
    with_ann: bool = False

    def __post_init__(self) -> None:
        if self.path != STANDARD_STREAM and not self.path.exists():
            raise ReboticaError(f"{self.path}: no such file or folder. Check the path.")
        if self.with_ann and (self.is_table or self.path == STANDARD_STREAM):
            raise ReboticaError(f"{self.path}: not brat. Give a folder of .txt and .ann files.")
        if self.path.is_dir() and self.columns != note_tables.Columns():
            raise ReboticaError(f"{self.path}: a folder has no columns. Give the table itself.")
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError as error:
            raise ReboticaError(f"--encoding {self.encoding}: unknown. Try utf-8, utf-16, cp1252 or cp850.") from error

    @property
    def is_table(self) -> bool:
        is_named = self.path.suffix.lower() in note_tables.SUFFIXES or self.columns != note_tables.Columns()
        return is_named and self.path.is_file()

    def count(self, outputs: list[Path]) -> int | None:
        """How many notes there are, where that can be told without reading them."""
        if not self.path.is_dir():
            return None if self.is_table else 1
        if not (found := sum(isinstance(path, Path) for path in self._files(outputs))):
            raise ReboticaError(f"{self.path}: no .txt files. Give a folder of them, one file or a table.")
        return found

    def notes(self, outputs: list[Path]) -> Iterator[Note | Failure]:
        """`outputs` are folders whose files are results, even if they lie inside this source."""
        first_seen: dict[str, str] = {}
        for note in self._from_table() if self.is_table else self._from_files(outputs):
            if isinstance(note, Failure):
                yield note
            elif note.id in first_seen:
                yield Failure(
                    f"{note.origin}: the id {note.id!r} repeats that of {first_seen[note.id]}. Make it unique."
                )
            else:
                first_seen[note.id] = note.origin.rpartition(", ")[2] if self.is_table else "another file"
                yield note

    @property
    def _folder(self) -> Path:
        return track_folder(self.path, 1) if self.with_ann else self.path

    def _files(self, outputs: list[Path]) -> Iterator[Path | Failure]:
        root = self._folder
        inside = [
            root / out.resolve().relative_to(root.resolve())
            for out in outputs
            if root.resolve() in out.resolve().parents
        ]
        unreadable: list[OSError] = []
        yield from (
            path for path in walk(root, ".txt", onerror=unreadable.append) if not any(map(path.is_relative_to, inside))
        )
        yield from (Failure(f"{error.filename}: {error.strerror}. Check its permissions.") for error in unreadable)

    def _from_files(self, outputs: list[Path]) -> Iterator[Note | Failure]:
        folder = self._folder if self.path.is_dir() else self.path.parent
        for path in self._files(outputs) if self.path.is_dir() else [self.path]:
            try:
                yield path if isinstance(path, Failure) else self._read(folder, path)
            except ReboticaError as error:
                yield Failure(str(error))
            except OSError as error:
                yield Failure(f"{error.filename}: {error.strerror}. Check the file and its permissions.")

    def _read(self, folder: Path, path: Path) -> Note:
        if path == STANDARD_STREAM:
            name, origin, data = "stdin", "standard input", sys.stdin.buffer.read(LARGEST_NOTE + 1)
        else:
            name, origin = name_in(folder, path), str(path)
            if path != self.path and not stat.S_ISREG(path.stat().st_mode):  # a pipe would block the run
                raise ReboticaError(f"{path}: not an ordinary file. Remove it.")
            with path.open("rb") as file:
                data = file.read(LARGEST_NOTE + 1)
        if len(data) > LARGEST_NOTE:
            raise ReboticaError(f"{origin}: {_TOO_LARGE}.")
        ann: tuple[str, ...] = ()
        if self.with_ann:
            beside = next(filter(Path.exists, map(path.with_suffix, (".ann", ".ANN"))), path.with_suffix(".ann"))
            origin, ann = str(beside), tuple(read_lines(beside))
        # A name that is not UTF-8 stays as it is on disk, but a table needs it as text.
        readable = name.encode(errors="surrogateescape").decode(errors="backslashreplace")
        return Note(readable, name, origin, decode(data, path, self.encoding), ann)

    def _from_table(self) -> Iterator[Note | Failure]:
        position = 0
        try:
            for position, row in enumerate(note_tables.read_note_rows(self.path, self.columns, self.encoding), 1):
                origin, name = f"{self.path}, row {row.number}", str(position) if row.id is None else row.id.strip()
                fault = row.fault or _fault(name, row.text)
                yield Failure(f"{origin}: {fault}.") if fault else Note(name, file_name(name), origin, row.text)
        except ReboticaError as error:
            if not position:
                raise
            yield Failure(f"{error} The rows from there on were not read.")


def _fault(name: str, text: str) -> str:
    if not name:
        return "its id is empty. Give it one"
    if _ROUNDED.fullmatch(name):
        return "a spreadsheet has rounded its id. Export that column as text"
    if _NOT_TEXT.search(text) or _NOT_TEXT.search(name):
        return "binary, not text. Export it again"
    return _TOO_LARGE if len(text.encode()) > LARGEST_NOTE else ""


def file_name(note_id: str) -> str:
    """An id as one file name that any system takes. Different ids give different names."""
    name = _UNSAFE_IN_NAME.sub(lambda match: f"%{ord(match[0]):02X}", note_id)
    if len(name.encode()) <= _LONGEST_NAME:
        return name
    return f"{name.encode()[:_LONGEST_NAME].decode(errors='ignore')}%%{hashlib.sha256(name.encode()).hexdigest()[:16]}"
