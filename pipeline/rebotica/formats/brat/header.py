"""What a table said of a note besides its text, kept as a comment at the top of the note's .ann file.

It travels with the file, so a copy of a few cases is a run too. The comment is its own target, so that no id dangles.
"""

import json
import re
from collections.abc import Iterable

from pydantic import BaseModel, ValidationError

from rebotica.errors import ReboticaError

_START = "#0\tNote #0\t"
_LINE = re.compile(r"\s*#\S*\s+Note +#\S*\s+(\{.*)")


class NoteHeader(BaseModel):
    """`row` is the note's place in its table, which orders the notes of one day. `columns` are the carried cells."""

    id: str
    row: int = 0
    patient: str = ""
    date: str = ""
    time: str = ""
    columns: dict[str, str] = {}
    patient_column: str | None = None
    date_column: str | None = None

    def line(self) -> str:
        """JSON's escapes keep out every character at which brat would end the line."""
        return f"{_START}{json.dumps(self.model_dump(exclude_defaults=True))}\n"


def is_header(line: str) -> bool:
    return _LINE.match(line) is not None


def read_header(lines: Iterable[str], name: object) -> NoteHeader | None:
    found = next(filter(None, map(_LINE.match, lines)), None)
    try:
        return NoteHeader.model_validate_json(found[1]) if found else None
    except ValidationError as error:
        raise ReboticaError(
            f"{name}: the line with its patient and date is damaged. Restore that line, or delete it."
        ) from error
