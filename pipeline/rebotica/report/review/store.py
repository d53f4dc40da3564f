"""A run under review. The files are the only record, and a save needs the version that the page showed."""

import logging
import os
import secrets
import shutil
import threading
from collections import OrderedDict, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict

from rebotica.batch.ledger import locked
from rebotica.batch.stamps import HIDDEN
from rebotica.errors import ReboticaError
from rebotica.formats.brat.scheme import CONFIGURATION, definitions_in, format_configuration
from rebotica.formats.files import replacing, write_text
from rebotica.options import Options
from rebotica.progress import track
from rebotica.report.bundle import Bundle, Json
from rebotica.report.cases import (
    CaseFiles,
    RunCase,
    case_files,
    labels_in,
    parse_case,
    read_all,
    split_lines,
    version_of,
)
from rebotica.report.catalogue import RunCatalogue
from rebotica.report.review.ann_file import AnnLine
from rebotica.report.review.edits import Edit, edited

log = logging.getLogger("rebotica")
_STEPS_TO_UNDO = 500


class Change(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    case: str
    version: str
    edits: list[Edit]


class Conflict(ReboticaError):
    def __init__(self, names: Sequence[str]) -> None:
        super().__init__(f"{names[0]} was changed elsewhere, in another tab or program.")
        self.names = names


class _Write(NamedTuple):
    """New content for a case's .ann file, if the case is still at `version`."""

    name: str
    version: str
    content: bytes


class Store:
    """Hold `lock` around each use: the linkers' caches are not made for threads either."""

    def __init__(self, run: Path, options: Options) -> None:
        self.run, self.lock = run, threading.Lock()
        self._files = {files.id: files for files in self._own(case_files(run))}
        self.catalogue = RunCatalogue(options, labels_in(self._files.values()))
        self._is_known_code = cache(self.catalogue.model.name_of)
        self._states = {name: _state(files) for name, files in self._files.items()}
        self._cases = {case.id: case for case in read_all(list(self._files.values()), self._is_known_code)}
        self._has_facts = any(case.file.stated or case.has_place_in_record for case in self._cases.values())
        self._undoing: OrderedDict[str, list[_Write]] = OrderedDict()
        for case in track(self._cases.values(), "Naming concepts", len(self._cases)):
            self.catalogue.keep(case)  # now, so that the first page comes quickly

    def bundle(self, names: Iterable[str] | None = None) -> Bundle:
        """The cases as their files now are. One that can no longer be read is shown as it was, with the reason."""
        bundle = Bundle(self.catalogue)
        asked = list(self._files if names is None else self._known(names))
        for name in asked:
            problem = ""
            try:
                # Reading every file would slow a large run's page. A save never relies on this shortcut.
                if names is not None or _state(self._files[name]) != self._states[name]:
                    self._reread(name)
            except (ReboticaError, OSError) as error:
                problem = describe(error)
            case = self._cases[name]
            self.catalogue.keep(case)
            bundle.add(case, (), _editing_details(case), version=case.version, problem=problem)
        for case in self._of_same_patients(asked):
            bundle.add_to_record(case, self.catalogue.shown(case).facts.note)
        return bundle

    def save(self, changes: Sequence[Change]) -> str:
        """Returns the name under which `undo` takes the changes back."""
        names = self._known(change.case for change in changes)
        if len(set(names)) < len(names):
            raise ReboticaError("A case is named twice in one save. Reload the page.")
        with self._writing():
            self._expect({change.case: change.version for change in changes})
            writes = []
            for change in changes:
                case = self._cases[change.case]
                content = edited(case, self._files[change.case], change.edits, self.catalogue, self._has_facts)
                writes.append(_Write(change.case, change.version, content.encode()))
            step = self._write_all(writes)
            with suppress(OSError):  # the decisions are saved, and brat only warns of a type that it does not know
                self._configure(writes)
            return step

    def undo(self, step: str) -> tuple[str, list[str]]:
        """Returns the name under which this in turn is undone, and the cases that it changed."""
        if step not in self._undoing:
            raise ReboticaError("This step can no longer be undone. Correct it by hand.")
        writes = self._undoing[step]
        with self._writing():
            self._expect({write.name: write.version for write in writes})
            return self._write_all(writes), [write.name for write in writes]

    def _of_same_patients(self, names: Iterable[str]) -> list[RunCase]:
        """The other cases of those cases' patients."""
        own = set(names)
        patients = {header.patient for name in own if (header := self._cases[name].header)}
        others = (case for name, case in self._cases.items() if patients and name not in own)
        return [case for case in others if case.header and case.header.patient in patients]

    def _own(self, found: Sequence[CaseFiles]) -> list[CaseFiles]:
        own = [files for files in found if self._is_inside(files)]
        if not own:
            raise ReboticaError(f"{self.run}: its files are links to other places. Review the folder that holds them.")
        if len(own) < len(found):
            log.warning("%s: cases that are links to other places are left out: %d", self.run, len(found) - len(own))
        return own

    def _is_inside(self, files: CaseFiles) -> bool:
        root = self.run.resolve()
        return all(path.resolve().is_relative_to(root) for path in (files.text, files.ann))

    def _known(self, names: Iterable[str]) -> list[str]:
        """A request gives only ids to look up, never a path."""
        names = list(names)
        if not all(name in self._files for name in names):
            raise ReboticaError(f"{self.run}: it has no such case. Reload the page.")
        return names

    def _read(self, name: str) -> tuple[bytes, bytes]:
        files = self._files[name]
        if not self._is_inside(files):
            raise ReboticaError(f"{files.ann}: the case now links to a place outside the run. Put its files back.")
        return files.text.read_bytes(), files.ann.read_bytes()

    def _reread(self, name: str) -> RunCase:
        state, contents = _state(self._files[name]), self._read(name)
        if version_of(*contents) != self._cases[name].version:
            self._cases[name] = parse_case(self._files[name], *contents, self._is_known_code)
        self._states[name] = state
        return self._cases[name]

    def _expect(self, versions: dict[str, str]) -> None:
        if changed := [name for name, version in versions.items() if self._reread(name).version != version]:
            raise Conflict(changed)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """Keeps out `annotate` and other reviews of the same folder."""
        hidden = self.run / HIDDEN
        if hidden.is_symlink():
            raise ReboticaError(f"{hidden}: a link to another place. Remove it.")
        with locked(hidden, self.run):
            yield

    def _configure(self, writes: Sequence[_Write]) -> None:
        """Tell brat of new types, if annotation.conf is as `annotate` wrote it."""
        path = self.run / CONFIGURATION
        if path.is_symlink() or not path.is_file():
            return
        old = path.read_text(encoding="utf-8", errors="replace")
        if scheme := definitions_in(old):
            for write in writes:
                scheme.add_lines(split_lines(write.content.decode()))
            if (new := format_configuration(scheme)) != old:
                write_text(path, new)

    def _write_all(self, writes: Sequence[_Write]) -> str:
        """All or none: after a failure, what was already written is taken back."""
        reverse: list[_Write] = []
        try:
            for write in writes:
                reverse.append(self._write(write))
        except (ReboticaError, OSError):
            for write in reverse:
                with suppress(ReboticaError, OSError):
                    self._write(write)
            raise
        step = secrets.token_hex(8)
        self._undoing[step] = reverse
        if len(self._undoing) > _STEPS_TO_UNDO:
            self._undoing.popitem(last=False)
        return step

    def _write(self, write: _Write) -> _Write:
        """Returns the write that takes this one back."""
        path = self._files[write.name].ann.resolve()
        if not os.access(path, os.W_OK):
            raise ReboticaError(f"{path}: it is read-only. Check its permissions.")
        with replacing(path) as partial:
            partial.unlink(missing_ok=True)
            with partial.open("xb") as file:
                file.write(write.content)
                file.flush()
                os.fsync(file.fileno())
            shutil.copymode(path, partial)
            # An editor takes no lock of ours, so look again at the last moment.
            text, before = self._read(write.name)
            if version_of(text, before) != write.version:
                raise Conflict([write.name])
        return _Write(write.name, version_of(text, write.content), before)


def describe(error: ReboticaError | OSError) -> str:
    if isinstance(error, OSError):
        return (
            f"{error.filename or 'The file'}: {error.strerror}. Check the folder, its permissions and its free space."
        )
    return str(error)


def _state(files: CaseFiles) -> list[tuple[int, int, int]]:
    return [(stat.st_ino, stat.st_ctime_ns, stat.st_mtime_ns) for stat in (files.text.stat(), files.ann.stat())]


def _editing_details(case: RunCase) -> dict[str, Json]:
    """Each mention's brat id, and the lines of other people and programs that refer to it."""
    foreign, spans = defaultdict(list), case.file.spans
    for line in (AnnLine.parse(written) for written in split_lines(case.ann) if not written.startswith("T")):
        for key in line.targets:
            if key in case.mentions and line.is_foreign_to(case.mentions[key], spans):
                foreign[key].append(line.written)
    return {key: {"key": key, "foreign": foreign[key]} for key in case.mentions}
