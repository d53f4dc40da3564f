"""What a brat run's files say of their notes: the columns that they carry, and the order of their table."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from rebotica.errors import ReboticaError
from rebotica.formats.brat.header import read_header
from rebotica.formats.files import name_in, read_lines, walk


@dataclass
class RunHeaders:
    headings: dict[str, None] = field(default_factory=dict)  # in the order in which they first come
    patient_column: str | None = None
    date_column: str | None = None
    rows: dict[str, int] = field(default_factory=dict)  # by the name of the note's files

    @classmethod
    def of(cls, folder: Path) -> "RunHeaders":
        found = cls()
        for path in walk(folder, ".ann", onerror=lambda _: None, quiet=True):
            with suppress(ReboticaError):  # a faulty file is reported when its note is read
                if path.is_file() and (header := read_header(read_lines(path), path)):
                    found.headings |= dict.fromkeys(header.columns)
                    found.patient_column = found.patient_column or header.patient_column
                    found.date_column = found.date_column or header.date_column
                    found.rows[name_in(folder, path)] = header.row
        return found
