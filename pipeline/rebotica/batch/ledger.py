"""Writing results so that a stopped run goes on, and nothing that a person wrote is lost.

Each result has a stamp in a hidden folder: which job made it, and its checksum. The old result goes first, then the
stamp is written, then the new result. So at any instant a result that differs from its stamp was changed by hand.
"""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum, auto
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from rebotica.batch.notes import Note
from rebotica.errors import ReboticaError
from rebotica.formats.brat_scheme import Scheme, definitions_in, format_configuration
from rebotica.formats.files import write_text
from rebotica.parts import checksum

HIDDEN = ".rebotica"
# The workers of a killed run hold its lock for a moment.
_SECONDS_TO_WAIT = 3


class State(Enum):
    TO_DO = auto()
    DONE = auto()
    CORRECTED = auto()


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()


def read_stamp(path: Path) -> dict[str, Any]:
    try:
        return json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return {}


@contextmanager
def locked(hidden: Path, out: Path) -> Iterator[None]:
    hidden.mkdir(parents=True, exist_ok=True)
    lock = FileLock(hidden / "lock", timeout=_SECONDS_TO_WAIT)
    try:
        lock.acquire()
    except Timeout as error:
        raise ReboticaError(f"{out}: another run is writing there. Wait for it, or choose another place.") from error
    try:
        yield
    finally:
        lock.release()


def set_aside(path: Path, backup: Path) -> None:
    backup.parent.mkdir(parents=True, exist_ok=True)
    numbered = (backup.with_name(f"{backup.name}.{number}") for number in count(1))
    path.rename(next(place for place in numbered if not place.exists()))


def refusal(path: Path) -> ReboticaError:
    return ReboticaError(f"{path}: written or corrected by someone else, so it is kept. --overwrite replaces it.")


class BratFolder:
    def __init__(self, folder: Path, overwrite: bool) -> None:
        if folder.is_file():
            raise ReboticaError(f"{folder}: a file, but brat results need a folder. Give another name.")
        self.folder, self.overwrite = folder, overwrite
        self.hidden = folder / HIDDEN

    def state(self, note: Note, job: str) -> State:
        stamp, text, ann = self._paths(note)
        known = read_stamp(stamp)
        if known.get("job") != job or not ann.exists():
            return State.TO_DO
        if checksum(ann) != known[".ann"]:
            return State.TO_DO if self.overwrite else State.CORRECTED
        return State.DONE if text.exists() and checksum(text) == known[".txt"] else State.TO_DO

    def write(self, note: Note, job: str, annotations: str, with_text: bool = True) -> None:
        stamp, text, ann = self._paths(note)
        known, new = (
            read_stamp(stamp),
            {"id": note.id, "job": job, ".txt": digest(note.text), ".ann": digest(annotations)},
        )
        if known.get("id", note.id) != note.id:
            raise ReboticaError(f"{note.origin}: this file system takes its name for {known['id']!r}. Rename one.")
        present = {path: checksum(path) for path in ((ann, text) if with_text else (ann,)) if path.exists()}
        for path, found in present.items():
            if found not in (known.get(path.suffix), new[path.suffix]):
                if not self.overwrite:
                    raise refusal(path)
                set_aside(path, self.hidden / "replaced" / path.relative_to(self.folder))
        for path in present:
            path.unlink(missing_ok=True)
        write_text(stamp, json.dumps(new))
        if with_text:
            write_text(text, note.text)
        write_text(ann, annotations)

    def configure(self, scheme: Scheme) -> None:
        path = self.folder / "annotation.conf"
        old = path.read_text(encoding="utf-8", errors="replace") if path.exists() else ""
        if not old or definitions_in(old):
            write_text(path, format_configuration(scheme, old))

    def _paths(self, note: Note) -> tuple[Path, Path, Path]:
        return (
            self.hidden / "done" / f"{note.name}.json",
            self.folder / f"{note.name}.txt",
            self.folder / f"{note.name}.ann",
        )
