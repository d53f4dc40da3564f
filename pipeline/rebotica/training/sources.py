"""The files of resources/sources, each of which lies in the folder of the part that it builds.

All are UTF-8, and a line that starts with `# ` is a comment. There are three kinds:

- A **table** (`.tsv`) has a header. A cell with several values parts them with ` | `. What a row says of itself
  stands in a named column, never in a mark on a word. Empty cells at the end of a row may be left out.
- A **list** (`.txt`) has an entry a line.
- **Labelled text** (`.txt`) marks a mention as `[words|tags]`, with spaces between tags. Marks may nest.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, NamedTuple, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from rebotica.errors import ReboticaError
from rebotica.formats.records import describe

Several = Annotated[tuple[str, ...], BeforeValidator(lambda cell: cell.split(" | ") if isinstance(cell, str) else cell)]
_MARK = re.compile(r"\[|\|([^][|]*)\]")


class SourceRow(BaseModel):
    """A table's schema extends this with a field for each column. An empty cell takes the field's default."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class Mark(NamedTuple):
    start: int
    end: int
    tags: tuple[str, ...]


R = TypeVar("R", bound=SourceRow)


def read_list(path: Path) -> list[str]:
    return [line for _, line in _numbered_lines(path)]


def read_table(path: Path, schema: type[R]) -> list[R]:
    (_, header), *lines = _numbered_lines(path)
    names, rows = header.split("\t"), []
    for number, line in lines:
        cells = [cell.strip() for cell in line.split("\t")]
        if len(cells) > len(names):
            raise ReboticaError(f"{path}, line {number}: it has more cells than the header. Remove a tab.")
        try:
            rows.append(schema.model_validate({name: cell for name, cell in zip(names, cells, strict=False) if cell}))
        except ValidationError as error:
            raise ReboticaError(f"{path}, line {number}: {describe(error)}. Correct the row.") from error
    return rows


def unmark(marked: str) -> tuple[str, list[Mark]]:
    """The plain text, and its marks in the order in which they start. A ValueError says that brackets do not pair."""
    text, position = "", 0
    starts: list[int] = []
    marks = []
    for sign in _MARK.finditer(marked):
        text += marked[position : sign.start()]
        position = sign.end()
        if sign[0] == "[":
            starts.append(len(text))
        elif starts:
            marks.append(Mark(starts.pop(), len(text), tuple(sign[1].split())))
        else:
            raise ValueError("a mark is closed that was not opened")
    if starts:
        raise ValueError("a mark is not closed")
    return text + marked[position:], sorted(marks)


def _numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    lines = enumerate(path.read_text(encoding="utf-8").splitlines(), 1)
    return ((number, line) for number, line in lines if line.strip() and not line.startswith("# "))
