"""The record of a brat folder's results: for each note, the job that made them and their checksums.

It is one file with a line of JSON for each note. A run appends to it, a later line wins, and a run that ends sorts it.
"""

import hashlib
import json
import os
import shutil
import unicodedata
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from rebotica.formats.files import replacing
from rebotica.formats.scratch import scratch_database

HIDDEN = ".rebotica"
_STAMPS = "stamps.jsonl"
_RELEASE_1_STAMPS = "done"  # a file for each note
DIGITS = 20  # of a SHA-256. Release 1 kept them all, so its stamps need only be cut.
_SELECT = "SELECT name, job, text, ann, by_model FROM stamps"


class Stamp(NamedTuple):
    job: str
    text: str
    ann: str
    by_model: bool  # no code or fact in it was set by a person


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="surrogatepass")).hexdigest()


def short_digest(content: str | bytes) -> str:
    return hashlib.sha256(content.encode() if isinstance(content, str) else content).hexdigest()[:DIGITS]


def has_stamps(folder: Path) -> bool:
    return any(os.access(folder / HIDDEN / name, os.R_OK) for name in (_STAMPS, _RELEASE_1_STAMPS))


def append(path: Path, data: bytes) -> None:
    with path.open("ab") as file:
        file.write(data)


class Stamps:
    """Reading changes nothing on disk. Only the holder of the folder's lock may call `add` and `save`."""

    def __init__(self, folder: Path) -> None:
        self._path, self._old_folder = folder / HIDDEN / _STAMPS, folder / HIDDEN / _RELEASE_1_STAMPS
        self._database = scratch_database(
            "stamps (name PRIMARY KEY, folded, job, text, ann, by_model)", "seen (name PRIMARY KEY)"
        )
        self._database.execute("CREATE INDEX alike ON stamps (folded)")
        self.needs_saving = self._old_folder.exists()  # before anything is added
        for name, stamp in chain(self._stored(), self._from_release_1()):
            self._set(name, stamp)

    def __del__(self) -> None:
        self._database.close()

    def __iter__(self) -> Iterator[tuple[str, Stamp]]:
        for name, job, text, ann, by_model in self._database.execute(f"{_SELECT} ORDER BY name"):
            yield os.fsdecode(name), Stamp(job, text, ann, bool(by_model))

    def get(self, name: str) -> Stamp | None:
        found = self._database.execute(f"{_SELECT} WHERE name = ?", (os.fsencode(name),)).fetchone()
        return Stamp(found[1], found[2], found[3], bool(found[4])) if found else None

    def alike(self, name: str) -> list[str]:
        """The names that some file systems take for this one."""
        rows = self._database.execute("SELECT name FROM stamps WHERE folded = ?", (_folded(name),))
        return [os.fsdecode(other) for (other,) in rows]

    def add(self, name: str, stamp: Stamp) -> None:
        append(self._path, _line(name, stamp))
        self._set(name, stamp)

    def mark_seen(self, name: str) -> None:
        self._database.execute("INSERT OR IGNORE INTO seen VALUES (?)", (os.fsencode(name),))

    def unseen(self) -> list[str]:
        rows = self._database.execute("SELECT name FROM stamps WHERE name NOT IN seen ORDER BY name")
        return [os.fsdecode(name) for (name,) in rows]

    def forget(self, name: str) -> None:
        self._database.execute("DELETE FROM stamps WHERE name = ?", (os.fsencode(name),))

    def save(self) -> None:
        with replacing(self._path) as partial, partial.open("wb") as file:
            file.writelines(_line(name, stamp) for name, stamp in self)
        if self._old_folder.exists():
            shutil.rmtree(self._old_folder)
        self.needs_saving = False

    def _set(self, name: str, stamp: Stamp) -> None:
        values = (os.fsencode(name), _folded(name), *stamp)
        self._database.execute("INSERT OR REPLACE INTO stamps VALUES (?, ?, ?, ?, ?, ?)", values)

    def _stored(self) -> Iterator[tuple[str, Stamp]]:
        if not self._path.exists():
            return
        with self._path.open("rb") as file:
            for line in file:
                self.needs_saving |= not line.endswith(b"\n")  # a kill or a full disk cut it short
                try:
                    name, job, text, ann, by_model = json.loads(line)
                except (ValueError, TypeError):
                    continue
                yield str(name), Stamp(str(job), str(text), str(ann), bool(by_model))

    def _from_release_1(self) -> Iterator[tuple[str, Stamp]]:
        for path in self._old_folder.rglob("*.json"):
            try:
                old = json.loads(path.read_bytes())
                job, text, ann = (old[key][:DIGITS] for key in ("job", ".txt", ".ann"))
            except (OSError, ValueError, KeyError, TypeError):
                continue
            # The commands that run no model gave the checksum as the job.
            yield path.relative_to(self._old_folder).as_posix().removesuffix(".json"), Stamp(job, text, ann, job != ann)


class StampFinder:
    """Tells the files that a run wrote, in whichever folder above them it left its record."""

    def __init__(self) -> None:
        self._folder: Path | None = None
        self._above: dict[Path, Stamps] = {}

    def find(self, path: Path) -> Iterator[tuple[Path, Stamp]]:
        """The result folders that hold a file, the nearest first, each with its stamp for the file."""
        if path.parent != self._folder:
            self._folder = path.parent
            holders = filter(has_stamps, path.absolute().parents)
            self._above = {folder: self._above.get(folder) or Stamps(folder) for folder in holders}
        for folder, stamps in self._above.items():
            if stamp := stamps.get(path.absolute().relative_to(folder).with_suffix("").as_posix()):
                yield folder, stamp


def _line(name: str, stamp: Stamp) -> bytes:
    return f"{json.dumps([name, *stamp], separators=(',', ':'))}\n".encode()


def _folded(name: str) -> bytes:
    return os.fsencode(unicodedata.normalize("NFC", name).casefold())
