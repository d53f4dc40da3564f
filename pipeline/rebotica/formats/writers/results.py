"""What every writer is given, and the CSV cells that they share."""

import csv
import io
import re
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from rebotica.formats.quotes import LONGEST_CELL

if TYPE_CHECKING:
    from rebotica.formats.writers.athena import AthenaVocabulary
    from rebotica.model import Model

Row = dict[str, Any]
Opener = Callable[[str], IO[bytes]]  # gives the file of that name, the same one each time
_FORMULA_START = re.compile(r"(?:^|(?<=;))(?=\s*[-=+@])")
_BEFORE_FORMULA = re.compile(r"(?:^|(?<=;))'(?=\s*[-=+@])")
_NEGATIVE_NUMBER = re.compile(r"-\d+(?:[.,]\d+)?")


@dataclass(frozen=True)
class NoteResult:
    """A note's rows, with what its own table says of it. Dates are ISO."""

    id: str
    text: str = field(repr=False)
    rows: Sequence[Row] = field(repr=False)
    kept: Mapping[str, str | None] = field(default_factory=dict, repr=False)
    patient: str = field(default="", repr=False)
    date: str = ""
    processed: str = ""


@dataclass(frozen=True)
class EarlierResults:
    """The files that a run appends to, and the ids of the notes and patients that this run writes."""

    paths: Mapping[str, Path]
    new_notes: Container[str]
    new_patients: Container[str]


@dataclass(frozen=True)
class ExportSettings:
    """All that a writer needs besides the notes."""

    model: "Model"
    columns: Sequence[str]  # the keys of each row
    carried: Sequence[str] = ()  # the keys of each note's `kept`
    vocabulary: "AthenaVocabulary | None" = None
    identifier_system: str = ""
    earlier: EarlierResults | None = None


@contextmanager
def csv_writer(file: IO[bytes], encoding: str = "utf-8") -> Iterator[Any]:
    text = io.TextIOWrapper(file, encoding, newline="")
    try:
        yield csv.writer(text)
    finally:
        text.detach()


def csv_rows(path: Path) -> Iterator[list[str]]:
    """The rows of a file that `csv_writer` wrote."""
    csv.field_size_limit(LONGEST_CELL)
    with path.open(encoding="utf-8-sig", newline="") as text:
        yield from csv.reader(text, strict=True)


def as_plain_cell(value: object) -> object:
    """An apostrophe stops a spreadsheet from running a cell. A Spanish Excel also starts one after each semicolon."""
    if not isinstance(value, str) or _NEGATIVE_NUMBER.fullmatch(value):
        return value
    may_be_formula = ";" in value or not value[:1].isalnum()
    return _FORMULA_START.sub("'", value) if may_be_formula else value


def from_plain_cell(cell: str) -> str:
    """The text that `as_plain_cell` was given."""
    return _BEFORE_FORMULA.sub("", cell) if "'" in cell else cell
