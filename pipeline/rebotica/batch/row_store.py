"""Each note's rows, kept beside a table so that a stopped run goes on.

A store is gzip: members of whole lines, each a job, a date, the rows as JSON and the note's id as JSON, and then
its patient and moment if the rows serve for a record. One file has the rows of the last run that ended, and another
those that were worked out since.
"""

import gzip
import json
import shutil
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import IO, NamedTuple

from rebotica.batch.stamps import DIGITS, append
from rebotica.formats.files import replacing
from rebotica.formats.scratch import scratch_database

_FILES = ("rows.gz", "new-rows.gz")
_RELEASE_1_FOLDERS = "[0-9a-f][0-9a-f]"  # with a file for each note
_MEMBER_BYTES = 1 << 17
_SECONDS_UNSAVED = 0.5


class StoredRows(NamedTuple):
    job: str
    date: str  # of the run that worked the rows out, where the format wants it
    rows: str
    note: str = ""
    filed_under: tuple[str, ...] = ()  # the note's patient and moment, if these rows serve for a record

    def line(self) -> bytes:
        about = "\t".join(map(json.dumps, (self.note, *self.filed_under)))
        return f"{self.job[:DIGITS]}\t{self.date}\t{self.rows}\t{about}\n".encode()

    @classmethod
    def of_line(cls, line: bytes) -> "StoredRows":
        """Releases 1 and 2 kept the note's id only in its rows."""
        job, date, rows, *about = line.decode().split("\t")
        note, *filed_under = map(json.loads, about) if about else [_note_in(json.loads(rows))]
        return cls(job, date, rows, note, tuple(filed_under))


def _note_in(rows: list[dict[str, str]]) -> str:
    return next((row["document"] for row in rows), "")


def last_run_in(folder: Path) -> Iterator[StoredRows]:
    """The rows of the last run that ended, in the order of its table. Reading them takes no lock."""
    if (path := folder / _FILES[0]).exists():
        with path.open("rb") as file:
            while lines := _next_member(file):
                yield from map(StoredRows.of_line, lines)


class _Packer:
    def __init__(self, write: Callable[[bytes], object], level: int) -> None:
        self._write, self._level, self._lines = write, level, bytearray()

    def add(self, entry: StoredRows) -> None:
        self._lines += entry.line()
        if len(self._lines) >= _MEMBER_BYTES:
            self.flush()

    def flush(self) -> None:
        lines, self._lines = self._lines, bytearray()
        if lines:
            self._write(gzip.compress(lines, self._level, mtime=0))


class RowStore:
    """Only the holder of the folder's lock may open it."""

    def __init__(self, folder: Path) -> None:
        self._paths = [folder / name for name in _FILES]
        self._index = scratch_database("places (job PRIMARY KEY, file, start, line)")
        self._new = _Packer(lambda member: append(self._paths[1], member), level=1)
        self._saved = time.monotonic()
        self._member = lru_cache(4)(self._read_member)
        self._read_index(0)
        self._read_index(1)
        if old_folders := list(folder.glob(_RELEASE_1_FOLDERS)):
            self._take_from_release_1(old_folders)
            self._read_index(0)

    def __contains__(self, job: str) -> bool:
        return bool(self._places(job))

    def __getitem__(self, job: str) -> StoredRows:
        file, start, line = self._places(job)[0]
        return StoredRows.of_line(self._member(file, start)[line])

    def add(self, entry: StoredRows) -> None:
        self._new.add(entry)
        if time.monotonic() - self._saved > _SECONDS_UNSAVED:
            self._new.flush()
            self._saved = time.monotonic()

    def close(self) -> None:
        self._index.close()
        self._new.flush()

    @contextmanager
    def renewed(self) -> Iterator[Callable[[StoredRows], None]]:
        """Gives the call that keeps an entry. If all ends well, only those entries remain."""
        with replacing(self._paths[0]) as partial, partial.open("wb") as file:
            packer = _Packer(file.write, level=6)
            yield packer.add
            packer.flush()
        self._new.flush()
        self._paths[1].unlink(missing_ok=True)

    def _places(self, job: str) -> list[tuple[int, int, int]]:
        return self._index.execute("SELECT file, start, line FROM places WHERE job = ?", (job[:DIGITS],)).fetchall()

    def _read_index(self, number: int) -> None:
        """What follows a member that was cut short, or damaged, is dropped and worked out again."""
        if not self._paths[number].exists():
            return
        with self._paths[number].open("r+b") as file:
            start = 0
            while lines := _next_member(file):
                places = ((line[:DIGITS].decode(), number, start, place) for place, line in enumerate(lines))
                self._index.executemany("INSERT OR REPLACE INTO places VALUES (?, ?, ?, ?)", places)
                start = file.tell()
            file.truncate(start)

    def _read_member(self, number: int, start: int) -> list[bytes]:
        with self._paths[number].open("rb") as file:
            file.seek(start)
            return _next_member(file)

    def _take_from_release_1(self, folders: list[Path]) -> None:
        packer = _Packer(lambda member: append(self._paths[0], member), level=1)
        for path in (path for folder in folders for path in folder.glob("*.json")):
            try:
                old = json.loads(path.read_bytes())
                entry = StoredRows(old["job"], "", json.dumps(old["rows"]), _note_in(old["rows"]))
            except (ValueError, KeyError, TypeError):
                continue
            packer.add(entry)
        packer.flush()
        for folder in folders:
            shutil.rmtree(folder)


def _next_member(file: IO[bytes]) -> list[bytes]:
    """The lines of the member that starts here, or none if it is not whole. The file is left at its end."""
    unpacker, content = zlib.decompressobj(wbits=31), bytearray()
    try:
        while not unpacker.eof and (chunk := file.read(1 << 14)):
            content += unpacker.decompress(chunk)
    except zlib.error:
        return []
    file.seek(-len(unpacker.unused_data), 1)
    return bytes(content).splitlines() if unpacker.eof else []
