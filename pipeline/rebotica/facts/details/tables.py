"""Rows of a table, whose header says what each column holds: a meal of the day, or the time of a result."""

import re
from collections.abc import Iterator, Sequence

from rebotica.document import Document
from rebotica.facts.details.pieces import NotePiece, Span, frequency_piece
from rebotica.text.quantities import DoseSchedule, NoteQuantities, Quantity

_BORDER = re.compile(r"[|\t;]")
_WIDE_BORDER = re.compile(r"  +")
_LONGEST_TABLE = 60
_NO_INTAKE = ("", "-", "–", "—", "0")
_ONE_INTAKE = ("x", "X", "✓")
_MOST_TABLETS = 4


class Tables:
    """Reads the tables of one note. A row is a clause."""

    def __init__(self, document: Document, quantities: NoteQuantities) -> None:
        self._document, self._quantities = document, quantities
        self._rows: dict[int, list[Span]] = {}
        self._headings: dict[tuple[int, str], list[tuple[int, NotePiece]]] = {}

    def intakes(self, number: int) -> NotePiece | None:
        """The columns of meals in a row, as one schedule: `Enalapril 10 mg | 1 | 0 | ½`."""
        cells = self._cells(number)
        if len(cells) < 4:
            return None
        columns = [place for place, heading in self._header(number, "frequency")]
        chosen = [cells[place] for place in columns if place < len(cells)] or self._run_of_counts(cells)
        amounts = [self._intake(cell) for cell in chosen]
        intakes = tuple(amount.amount or 0 if amount else 0 for amount in amounts)
        written = [self._written(cell) for cell in chosen]
        if not any(intakes) or any(
            not amount and text not in _NO_INTAKE for amount, text in zip(amounts, written, strict=True)
        ):
            return None
        filled = [cell for cell, text in zip(chosen, written, strict=True) if text]
        piece = frequency_piece(
            filled[0][0], filled[-1][1], "#", DoseSchedule("intakes", sum(map(bool, intakes)), intakes=intakes)
        )
        assert piece.quantity
        piece.quantity.unit = next((amount.unit for amount in amounts if amount and amount.unit), None)
        return piece

    def results(self, number: int) -> list[tuple[Quantity, NotePiece]]:
        """Each figure of a row with the time that heads its column."""
        cells = self._cells(number)
        header = self._header(number, "time") if len(cells) > 2 else []
        found = []
        for place, heading in header:
            figures = self._quantities.between(*cells[place]) if place < len(cells) else []
            if figures and figures[0].kind == "amount":
                found.append((figures[0], heading))
        return found

    def _cells(self, number: int) -> list[Span]:
        if number not in self._rows:
            self._rows[number] = self._cells_of(number)
        return self._rows[number]

    def _columns(self, number: int, kind: str) -> list[tuple[int, NotePiece]]:
        if (number, kind) not in self._headings:
            self._headings[number, kind] = self._columns_of(number, kind)
        return self._headings[number, kind]

    def _cells_of(self, number: int) -> list[Span]:
        """Without white space around them. Borders that open or close the row make no cells."""
        text, (start, end) = self._document.text, self._document.clauses[number]
        border = _BORDER if _BORDER.search(text, start, end) else _WIDE_BORDER
        edges = [start, *(edge for found in border.finditer(text, start, end) for edge in found.span()), end]
        cells = [_trimmed(text, *cell) for cell in zip(edges[::2], edges[1::2], strict=True)]
        return cells[text.startswith("|", start) :]

    def _header(self, number: int, kind: str) -> list[tuple[int, NotePiece]]:
        """The columns of that kind, by the nearest row above that has several."""
        for above in range(number - 1, max(number - _LONGEST_TABLE, -1), -1):
            if len(self._cells(above)) < 2:
                break
            if len(columns := self._columns(above, kind)) > 1:
                # A header may leave the column of names without a heading.
                missing = columns[0][0] == 0
                return [(place + missing, heading) for place, heading in columns]
        return []

    def _columns_of(self, number: int, kind: str) -> list[tuple[int, NotePiece]]:
        return [
            (place, heading) for place, cell in enumerate(self._cells(number)) for heading in self._heading(cell, kind)
        ]

    def _heading(self, cell: Span, kind: str) -> Iterator[NotePiece]:
        folded, grammar = self._quantities.folded, self._quantities.grammar
        text = folded.text[folded.inward(cell[0]) : folded.inward(cell[1])]
        if kind == "frequency":
            if text in grammar.moments or text in grammar.column_moments:
                yield NotePiece(kind, *cell, text)
        elif text in grammar.column_times or any(
            found.as_time and (found.start, found.end) == cell for found in self._quantities.between(*cell)
        ):
            yield NotePiece(kind, *cell, text)

    def _run_of_counts(self, cells: Sequence[Span]) -> Sequence[Span]:
        """Without a header, three or four cells of small counts in a row can be nothing but the day's intakes."""
        run: list[Span] = []
        for cell in cells[1:]:
            amount = self._intake(cell)
            if self._written(cell) in _NO_INTAKE[1:] or (
                amount and not amount.unit and (amount.amount or 0) <= _MOST_TABLETS
            ):
                run.append(cell)
            elif len(run) < 3:
                run = []
            else:
                break
        has_gap = any(self._written(cell) in _NO_INTAKE for cell in run)
        return run if len(run) == 3 or (len(run) == 4 and has_gap) else []

    def _intake(self, cell: Span) -> Quantity | None:
        if self._written(cell) in _ONE_INTAKE:
            return Quantity("amount", *cell, (1.0,))
        found = self._quantities.between(*cell)
        return found[0] if len(found) == 1 and found[0].amount is not None and found[0].start == cell[0] else None

    def _written(self, cell: Span) -> str:
        return self._document.text[cell[0] : cell[1]]


def _trimmed(text: str, start: int, end: int) -> Span:
    written = text[start:end]
    first = start + len(written) - len(written.lstrip())
    return first, max(start + len(written.rstrip()), first)
