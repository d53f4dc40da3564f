"""Finding the header of a table of notes, and the columns that a run needs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from rebotica.errors import ReboticaError
from rebotica.formats.headers import HEADER_WITHIN, Fit, Header, find_header, next_headings, plain_heading
from rebotica.formats.notes.words import WORDS

_USUAL_IDS, _USUAL_TEXTS = WORDS["id_headings"], WORDS["text_headings"]
_ID_OR_DATE = re.compile(r"\s*[^\s\d]{0,12}\d\S{0,40}\s*")


class NoteRow(NamedTuple):
    number: int
    id: str | None  # None if the table has no ids
    text: str
    carried: tuple[str, ...] = ()
    fault: str = ""

    @classmethod
    def faulty(cls, number: int, fault: str) -> "NoteRow":
        return cls(number, None, "", fault=fault)


class Layout(NamedTuple):
    """Where the columns stand."""

    id: int | None
    text: int
    carried: tuple[int, ...]

    def row(self, number: int, cells: Sequence[str]) -> NoteRow:
        """Cells that the row lacks are empty."""
        name, text, *carried = (
            None if column is None else cells[column] if column < len(cells) else ""
            for column in (self.id, self.text, *self.carried)
        )
        return NoteRow(number, name, text or "", tuple(cell or "" for cell in carried))


@dataclass(frozen=True)
class Columns:
    """The headings that the user named. Letter case, accents and outer spaces do not count."""

    id: str | None = None
    text: str | None = None
    carried: tuple[str, ...] = ()

    def has_notes(self, headings: Sequence[str]) -> bool:
        has_text = _positions(headings, self.text, _USUAL_TEXTS)
        return bool(has_text and (not self.id or _positions(headings, self.id)))

    def layout(self, headings: Sequence[str], path: Path) -> Layout:
        if not self.has_notes(headings):
            raise self.missing(path)
        found = [_positions(headings, self.id, _USUAL_IDS), _positions(headings, self.text, _USUAL_TEXTS)]
        for name in self.carried:
            if not (positions := _positions(headings, name)):
                raise ReboticaError(f"{path}: no column is headed '{name}'. Check the name against the header.")
            found.append(positions)
        if repeated := next((positions for positions in found if len(positions) > 1), None):
            raise ReboticaError(f"{path}: {len(repeated)} columns are headed '{headings[repeated[0]]}'. Rename one.")
        ids, texts, *carried = found
        return Layout(ids[0] if ids else None, texts[0], tuple(places[0] for places in carried))

    def header_among(self, rows: Sequence[Sequence[str]]) -> Header | None:
        """A title is never taken for the header, unless the user named the column that it has."""
        places = [place for place, row in enumerate(rows[:HEADER_WITHIN]) if self.has_notes(row)]
        header = find_header(rows, lambda place: self._fit(rows, place, places[-1]) if place in places else None)
        return header if header and (header.recognised or self.text or not header.is_title) else None

    def _fit(self, rows: Sequence[Sequence[str]], place: int, last_place: int) -> Fit:
        row, below = rows[place], rows[place + 1 :]
        column = _positions(row, self.text, _USUAL_TEXTS)[0]
        wanted = [_positions(row, self.id, _USUAL_IDS), *(_positions(row, name) for name in self.carried)]
        cells = [other[column] for other in below[(next_headings(below) or 0) + 1 :] if len(other) > column]
        heads_ids = bool(cells) and all(map(_ID_OR_DATE.fullmatch, cells))
        # Where nothing else decides, the notes are the longer cells.
        length = sum(len(other[column]) for other in rows[last_place + 1 :] if len(other) > column)
        return Fit(sum(map(bool, wanted)), heads_ids, (length,))

    def missing(self, path: Path) -> ReboticaError:
        # The first row is not quoted: without a header, it is a patient's note.
        wanted = " and ".join(f"'{name}'" for name in (self.id, self.text or "text") if name)
        return ReboticaError(f"{path}: no header with {wanted}. Name its columns with --id-column and --text-column.")


def _positions(headings: Sequence[str], named: str | None, usual: Sequence[str] = ()) -> list[int]:
    if named in headings:
        return [position for position, heading in enumerate(headings) if heading == named]
    plain = list(map(plain_heading, headings))
    name = next((name for name in ([plain_heading(named)] if named else usual) if name in plain), None)
    return [position for position, heading in enumerate(plain) if heading == name]
