"""A table of results. Each note's rows are also kept in the hidden folder, from which a stopped run goes on."""

import json
from collections.abc import Iterable
from pathlib import Path

from rebotica.batch.ledger import HIDDEN, State, digest, read_stamp, refusal, set_aside
from rebotica.batch.notes import Note
from rebotica.formats.files import replacing, write_text
from rebotica.formats.results import Format, Row, write_rows
from rebotica.parts import checksum


class TableFile:
    def __init__(self, out: Path, kind: Format, overwrite: bool) -> None:
        """`out` is the file itself if it has a suffix, and else a folder for it."""
        self.path = out if out.suffix and not out.is_dir() else out / f"mentions.{kind}"
        self.kind, self.overwrite = kind, overwrite
        self.hidden = self.path.parent / HIDDEN / "tables" / self.path.name
        self._stamp = self.hidden / "table.json"
        if self._is_foreign() and not overwrite:
            raise refusal(self.path)

    def state(self, note: Note, job: str) -> State:
        return State.DONE if read_stamp(self._kept(note)).get("job") == job else State.TO_DO

    def write(self, note: Note, job: str, rows: str) -> None:
        write_text(self._kept(note), json.dumps({"job": job, "rows": json.loads(rows)}))

    def rows(self, note: Note) -> list[Row]:
        return read_stamp(self._kept(note))["rows"]

    def assemble(self, rows: Iterable[Row], columns: tuple[str, ...]) -> None:
        with replacing(self.path) as partial:
            with partial.open("wb") as file:
                write_rows(rows, self.kind, file, columns)
            if self._is_foreign():  # also if it was changed while the run went on
                set_aside(self.path, self.hidden / "replaced" / self.path.name)
            self.path.unlink(missing_ok=True)
            write_text(self._stamp, json.dumps({"checksum": checksum(partial)}))

    def _is_foreign(self) -> bool:
        return self.path.exists() and checksum(self.path) != read_stamp(self._stamp).get("checksum")

    def _kept(self, note: Note) -> Path:
        name = digest(note.id)
        return self.hidden / name[:2] / f"{name[2:32]}.json"
