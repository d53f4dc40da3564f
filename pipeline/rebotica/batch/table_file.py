"""The files that hold the results of many notes. They take the place of the old ones only when all are whole.

Each new file is written beside the old one. Then a pending stamp lists them, they are renamed, and it becomes the
stamp. A run that is stopped before the pending stamp leaves the old files, and after it the next run does the rest.
"""

import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import IO, Any

from rebotica.batch.ledger import locked, set_aside
from rebotica.batch.stamps import HIDDEN
from rebotica.errors import ReboticaError
from rebotica.formats.files import PARTIAL_SUFFIX, write_text
from rebotica.formats.ownership import guard_file
from rebotica.formats.writers.results import Opener
from rebotica.parts import checksum


class TableFiles:
    def __init__(self, paths: dict[str, Path], overwrite: bool) -> None:
        self.paths = paths
        self.first = next(iter(self.paths.values()))
        if self.first.parent.is_file():
            raise ReboticaError(f"{self.first.parent}: a file, but these results need a folder. Give another name.")
        self.hidden = hidden_beside(self.first)
        self._stamp, self._pending = self.hidden / "table.json", self.hidden / "pending.json"
        if self._pending.exists():
            with self.locked():
                pass
        for path in self.paths.values():
            guard_file(path, self.is_ours, overwrite)

    @contextmanager
    def locked(self) -> Iterator[None]:
        with locked(self.hidden, self.first):
            if self._pending.exists():
                self._put_in_place()
            yield

    @property
    def stamp(self) -> dict[str, Any]:
        """What the last run that ended said of its files: their `checksums`, its `format` and its `job`."""
        try:
            return json.loads(self._stamp.read_bytes())
        except (FileNotFoundError, ValueError):
            return {}

    def existing(self) -> dict[str, Path]:
        return {name: path for name, path in self.paths.items() if path.exists() and path.stat().st_size}

    @contextmanager
    def replaced(self, **about: str) -> Iterator[Opener]:
        """`about` goes into the stamp."""
        written: dict[Path, IO[bytes]] = {}
        try:
            with ExitStack() as files:

                @cache
                def open_file(name: str) -> IO[bytes]:
                    path = self.paths[name]
                    written[path] = files.enter_context(_partial(path).open("wb"))
                    return written[path]

                yield open_file
                for file in written.values():  # they may soon be the only copy of earlier nights' results
                    file.flush()
                    os.fsync(file.fileno())
            checksums = {path.name: checksum(_partial(path)) for path in written}
            write_text(self._pending, json.dumps({"checksums": checksums, **about}, sort_keys=True))
            self._put_in_place()
        finally:
            if not self._pending.exists():
                for path in self.paths.values():
                    _partial(path).unlink(missing_ok=True)

    def _put_in_place(self) -> None:
        """An old file that is not written anew goes too, since it would pass for a part of these results."""
        new_names = json.loads(self._pending.read_bytes())["checksums"]
        for path in self.paths.values():
            is_new = path.name in new_names
            if is_new and not _partial(path).exists():  # a stopped run has renamed it
                continue
            if path.exists() and not self.is_ours(path):  # it may have been changed while the run went on
                set_aside(path, self.hidden / "replaced" / path.name)
            if is_new:
                _partial(path).replace(path)
            else:
                path.unlink(missing_ok=True)
        self._pending.replace(self._stamp)

    def is_ours(self, path: Path) -> bool:
        stamp = self.stamp
        expected = stamp.get("checksums", {}).get(path.name, stamp.get("checksum"))  # release 1 had one file
        return expected is not None and checksum(path) == expected


def hidden_beside(path: Path) -> Path:
    """The folder with a table's stamp and its stored rows."""
    return path.parent / HIDDEN / "tables" / path.name


def _partial(path: Path) -> Path:
    return path.with_name(path.name + PARTIAL_SUFFIX)
