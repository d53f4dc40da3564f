"""A note on its way through a run, and the columns that go with it."""

import hashlib
import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from rebotica.formats.brat.header import NoteHeader

STANDARD_STREAM = Path("-")
LARGEST_NOTE = 20_000_000
TOO_LARGE = f"larger than the limit of {LARGEST_NOTE // 10**6} MB for one note. Split it"
_LONGEST_NAME = 150
_UNSAFE_IN_NAME = re.compile(r'[\x00-\x1f/\\:*?"<>|%]|^[. ]|[. ]$|^(?i:(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))).')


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
    has_unreadable_date: bool = False

    def for_worker(self) -> "Note":
        """A worker may be on another machine, and has no need to know whose note it is."""
        return Note(self.id, self.name, self.origin, self.text, self.ann, self.by_model)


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

    def header_of(self, note: Note, with_row: bool = True) -> str:
        """The line that keeps a note's cells in its .ann file, or nothing if it has none."""
        if not self.headings:
            return ""
        about = {name: getattr(note, name) for name in ("id", "patient", "date", "time", *["row"] * with_row)}
        columns = dict(zip(self.headings, note.cells, strict=True))
        return NoteHeader(**about, columns=columns, patient_column=self.patient, date_column=self.date).line()


def file_name(note_id: str) -> str:
    """An id as one file name that any system takes. Different ids give different names."""
    name = _UNSAFE_IN_NAME.sub(lambda match: f"%{ord(match[0]):02X}", note_id)
    if len(name.encode()) <= _LONGEST_NAME:
        return name
    return f"{name.encode()[:_LONGEST_NAME].decode(errors='ignore')}%%{hashlib.sha256(name.encode()).hexdigest()[:16]}"
