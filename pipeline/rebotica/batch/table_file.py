"""The files that hold the results of many notes. They take the place of the old ones only when all are whole."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from pathlib import Path
from typing import IO

from rebotica.batch.ledger import State, locked, set_aside
from rebotica.batch.notes import Note
from rebotica.batch.row_store import RowStore
from rebotica.batch.stamps import HIDDEN
from rebotica.errors import ReboticaError
from rebotica.formats.files import replacing, write_text
from rebotica.formats.ownership import guard_file
from rebotica.formats.writers.results import Opener
from rebotica.parts import checksum


class TableFiles:
    def __init__(self, paths: dict[str, Path], overwrite: bool) -> None:
        self.paths, self.overwrite = paths, overwrite
        self.first = next(iter(self.paths.values()))
        if self.first.parent.is_file():
            raise ReboticaError(f"{self.first.parent}: a file, but these results need a folder. Give another name.")
        self.hidden = self.first.parent / HIDDEN / "tables" / self.first.name
        self._stamp = self.hidden / "table.json"
        for path in self.paths.values():
            guard_file(path, self._is_ours, overwrite)

    @contextmanager
    def opened(self) -> Iterator[None]:
        with locked(self.hidden, self.first), closing(RowStore(self.hidden)) as self.store:
            yield

    def state(self, note: Note, job: str) -> State:
        return State.DONE if job in self.store else State.TO_DO

    @contextmanager
    def replaced(self) -> Iterator[Opener]:
        """An old file that is not written anew goes too: it would pass for a part of these results."""
        partials: dict[Path, Path] = {}
        with ExitStack() as renames:
            with ExitStack() as files:

                @cache
                def open_file(name: str) -> IO[bytes]:
                    partials[self.paths[name]] = renames.enter_context(replacing(self.paths[name]))
                    return files.enter_context(partials[self.paths[name]].open("wb"))

                yield open_file
            checksums = {path.name: checksum(partial) for path, partial in partials.items()}
            for path in filter(Path.exists, self.paths.values()):
                if not self._is_ours(path):  # also if it was changed while the run went on
                    set_aside(path, self.hidden / "replaced" / path.name)
                path.unlink(missing_ok=True)
            write_text(self._stamp, json.dumps({"checksums": checksums}, sort_keys=True))

    def _is_ours(self, path: Path) -> bool:
        try:
            stamp = json.loads(self._stamp.read_bytes())
        except (FileNotFoundError, ValueError):
            return False
        release_1 = stamp.get("checksum")
        return checksum(path) == stamp.get("checksums", {}).get(path.name, release_1)
