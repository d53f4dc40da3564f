"""Writing results so that a stopped run goes on, and nothing that a person wrote is lost.

Each result has a stamp in a hidden folder: which job made it, and its checksum. The old result goes first, then the
stamp is written, then the new result. So at any instant a result that differs from its stamp was changed by hand.
"""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from enum import Enum, auto
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from rebotica.batch.notes import Note
from rebotica.batch.stamps import DIGITS, HIDDEN, Stamp, Stamps, short_digest
from rebotica.errors import ReboticaError
from rebotica.formats.brat.scheme import CONFIGURATION, Scheme, definitions_in, format_configuration
from rebotica.formats.files import read_text, write_text
from rebotica.formats.ownership import refusal

# The workers of a killed run hold its lock for a moment.
_SECONDS_TO_WAIT = 3
_OTHER_CONFIGURATIONS = ("visual.conf", "tools.conf", "kb_shortcuts.conf")


class State(Enum):
    TO_DO = auto()
    DONE = auto()
    CORRECTED = auto()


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


def untouched(folder: Path) -> dict[str, bool]:
    """For each note that a run wrote in a brat folder, whether its .ann file is still as it was written."""
    return {name: _checksum(folder / f"{name}.ann") == stamp.ann for name, stamp in Stamps(folder)}


def _checksum(path: Path) -> str | None:
    try:
        return short_digest(path.read_bytes())
    except FileNotFoundError:
        return None


class BratFolder:
    def __init__(self, folder: Path, overwrite: bool) -> None:
        if folder.is_file():
            raise ReboticaError(f"{folder}: a file, but brat results need a folder. Give another name.")
        self.folder, self.overwrite = folder, overwrite
        self.hidden = folder / HIDDEN

    @contextmanager
    def opened(self) -> Iterator[None]:
        with locked(self.hidden, self.folder):
            self._stamps = Stamps(self.folder)
            if self._stamps.needs_saving:
                self._stamps.save()
            yield
            self._stamps.save()

    def state(self, note: Note, job: str) -> State:
        self._stamps.mark_seen(note.name)
        known = self._stamps.get(note.name)
        if not known or known.job != job[:DIGITS]:
            return State.TO_DO
        text, ann = self._paths(note.name)
        if (found := _checksum(ann)) != known.ann:
            return State.TO_DO if self.overwrite or not found else State.CORRECTED
        return State.DONE if _checksum(text) == known.text else State.TO_DO

    def write(self, note: Note, job: str, annotations: str, with_text: bool = True, by_model: bool = True) -> None:
        self._stamps.mark_seen(note.name)
        text, ann = self._paths(note.name)
        known = self._stamps.get(note.name)
        new = Stamp(job[:DIGITS], short_digest(note.text), short_digest(annotations), by_model)
        ours = {ann: (new.ann, known and known.ann), text: (new.text, known and known.text)}
        present = {path: found for path in ((ann, text) if with_text else (ann,)) if (found := _checksum(path))}
        if ann in present and not known:
            self._check_own_name(note)
        for path, found in present.items():
            if found not in ours[path]:
                if not self.overwrite:
                    raise refusal(path)
                self._set_aside(path)
        for path in present:
            path.unlink(missing_ok=True)
        self._stamps.add(note.name, new)
        if with_text:
            write_text(text, note.text)
        write_text(ann, annotations)

    def leftovers(self) -> list[str]:
        """The results whose notes this run has not seen."""
        names = []
        for name in self._stamps.unseen():
            if any(map(Path.exists, self._paths(name))):
                names.append(name)
            else:
                self._stamps.forget(name)
        return names

    def prune(self, names: Iterable[str]) -> None:
        for name in names:
            for path in filter(Path.exists, self._paths(name)):
                self._set_aside(path)
            self._stamps.forget(name)

    def configure(self, types: Scheme | Iterable[str], sources: Sequence[Path] = ()) -> bool:
        """Write annotation.conf, with the user's own definitions in `sources`, the folders that notes came from.

        A configuration that a person wrote in this folder is kept. Give whether brat now knows every type.
        """
        scheme = types if isinstance(types, Scheme) else Scheme(set(types))
        path, stamp = self.folder / CONFIGURATION, self.hidden / CONFIGURATION
        old = path.read_bytes().decode(errors="replace") if path.exists() else ""
        is_our_copy = stamp.exists() and stamp.read_text() == short_digest(old)
        if old and not is_our_copy and not definitions_in(old):
            return format_configuration(scheme, old) == old
        given = [read_text(folder / CONFIGURATION) for folder in sources if (folder / CONFIGURATION).is_file()]
        for earlier in filter(None, map(definitions_in, [old, *given])):
            scheme = scheme | earlier
        base = next((own for own in [*given, old] if own and not definitions_in(own)), "")
        if (new := format_configuration(scheme, base)) != old:
            path.unlink(missing_ok=True)
            if base:
                write_text(stamp, short_digest(new))
            write_text(path, new)
        for source in (folder / name for folder in sources for name in _OTHER_CONFIGURATIONS):
            if source.is_file() and not (self.folder / source.name).exists():
                shutil.copyfile(source, self.folder / source.name)
        return True

    def _check_own_name(self, note: Note) -> None:
        ann = self._paths(note.name)[1]
        for other in self._stamps.alike(note.name):
            if (path := self._paths(other)[1]).exists() and path.samefile(ann):
                raise ReboticaError(f"{note.origin}: this file system takes its name for {other!r}. Rename one.")

    def _set_aside(self, path: Path) -> None:
        set_aside(path, self.hidden / "replaced" / path.relative_to(self.folder))

    def _paths(self, name: str) -> tuple[Path, Path]:
        return self.folder / f"{name}.txt", self.folder / f"{name}.ann"
