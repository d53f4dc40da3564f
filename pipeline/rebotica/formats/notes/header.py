"""Finding the header of a table of notes, and the columns that a run needs."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from rebotica.errors import ReboticaError

HEADER_WITHIN = 30
_USUAL_IDS = ("id", "document", "documento")
_USUAL_TEXTS = ("text", "texto", "note", "nota")
_ID_OR_DATE = re.compile(r"\s*[^\s\d]{0,12}\d\S{0,40}\s*")
_NUMBER = re.compile(r"^\d|\d\d")
_YEAR_OR_DATE = re.compile(r"(?<![^\s/-])(?:19|20)\d\d\b|\d\d?/\d\d?/\d\d")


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


class Header(NamedTuple):
    """A row that could be the header. Of two, the one of higher `merit` is."""

    merit: tuple[int, ...]
    place: int  # among the rows that hold anything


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
        """A title such as 'Nota;Exportado 2025' also has a cell that could head the notes."""
        places = [place for place, row in enumerate(rows[:HEADER_WITHIN]) if self.has_notes(row)]
        ranked = []
        for place in places:
            row, column = rows[place], _positions(rows[place], self.text, _USUAL_TEXTS)[0]
            wanted = [_positions(row, self.id, _USUAL_IDS), *(_positions(row, name) for name in self.carried)]
            recognised = sum(map(bool, wanted))
            is_dated_above_another = place != places[-1] and any(map(_YEAR_OR_DATE.search, row))
            is_title = is_dated_above_another or _is_title(row, rows[place + 1 :], column)
            # Where nothing else decides, the notes are the longer cells.
            length = sum(len(other[column]) for other in rows[places[-1] + 1 :] if len(other) > column)
            if recognised or self.text or not is_title:
                ranked.append((Header((recognised, not is_title), place), length))
        return max(ranked, key=lambda pair: (pair[0].merit, pair[1]))[0] if ranked else None

    def missing(self, path: Path) -> ReboticaError:
        # The first row is not quoted: without a header, it is a patient's note.
        wanted = " and ".join(f"'{name}'" for name in (self.id, self.text or "text") if name)
        return ReboticaError(f"{path}: no header with {wanted}. Name its columns with --id-column and --text-column.")


def filled_width(row: Sequence[str]) -> int:
    return next((width for width in range(len(row), 0, -1) if row[width - 1].strip()), 0)


def _is_title(row: Sequence[str], below: Sequence[Sequence[str]], text_column: int) -> bool:
    """A row that could be a header follows it; and it is dated, or narrower than the table, or stands over no notes."""
    places = [place for place, other in enumerate(below[:3]) if _are_names(other)]
    if not places:
        return False
    usual_width = Counter(map(filled_width, below)).most_common(1)[0][0]
    cells = [other[text_column] for other in below[places[0] + 1 :] if len(other) > text_column]
    heads_ids = bool(cells) and all(map(_ID_OR_DATE.fullmatch, cells))
    return any(map(_YEAR_OR_DATE.search, row)) or usual_width > filled_width(row) or heads_ids


def _are_names(row: Sequence[str]) -> bool:
    cells = [cell.strip() for cell in row if cell.strip()]
    return len(cells) > 1 and all(len(cell.split()) <= 4 and not _NUMBER.search(cell) for cell in cells)


def _positions(headings: Sequence[str], named: str | None, usual: Sequence[str] = ()) -> list[int]:
    if named in headings:
        return [position for position, heading in enumerate(headings) if heading == named]
    plain = list(map(plain_heading, headings))
    name = next((name for name in ([plain_heading(named)] if named else usual) if name in plain), None)
    return [position for position, heading in enumerate(plain) if heading == name]


def plain_heading(heading: str) -> str:
    letters = unicodedata.normalize("NFKD", heading[:200].casefold())
    return " ".join("".join(letter for letter in letters if not unicodedata.combining(letter)).split())
