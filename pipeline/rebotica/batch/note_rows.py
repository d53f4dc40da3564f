"""Notes that are the rows of a table, each with its patient and date."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from rebotica.batch.notes import LARGEST_NOTE, TOO_LARGE, Failure, Note, file_name
from rebotica.errors import ReboticaError
from rebotica.formats.notes import dates, tables
from rebotica.formats.notes.cells import is_empty_mark, patient_id
from rebotica.formats.notes.header import NoteRow
from rebotica.formats.tables import table_encoding

if TYPE_CHECKING:
    from rebotica.batch.source import Source

_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d+")
_MOST_WORDS_IN_BARE_ID = 3


class NoteRows:
    def __init__(self, source: "Source") -> None:
        self._source, self._date_order = source, source.date_order

    def __iter__(self) -> Iterator[Note | Failure]:
        path, encoding = self._source.path, ""
        for position, row in enumerate(self._rows(), 1):
            if isinstance(row, Failure):
                yield row
                continue
            if position == 1 and path.suffix.lower() not in tables.BINARY_SUFFIXES:
                encoding = table_encoding(path, self._source.encoding, may_hold_nul=True)
            name = str(position) if row.id is None else row.id.strip()
            origin = f"{path}, row {row.number}"
            fault = row.fault or _fault(name, row) or self._fault_of_id(row)
            yield Failure(f"{origin}: {fault}.") if fault else self._note_of(row, name, origin, encoding)

    def _rows(self) -> Iterator[NoteRow | Failure]:
        """A fault before the first row ends the run. After it, the rows that were read are done."""
        source, row = self._source, None
        try:
            for row in tables.read_note_rows(source.path, source.columns, source.encoding):
                yield row
        except ReboticaError as error:
            if row is None:
                raise
            yield Failure(f"{error} The rows from there on were not read.")

    def _fault_of_id(self, row: NoteRow) -> str:
        if not self._source.needs_own_ids:
            return ""
        if row.id is None:
            raise ReboticaError(
                f"{self._source.path}: it has no ids, so --append would take its rows for the earlier rows with "
                "the same numbers. Give --id-column."
            )
        return "its id is a mark for an empty cell. Give it one" if is_empty_mark(row.id) else ""

    def _note_of(self, row: NoteRow, name: str, origin: str, encoding: str) -> Note | Failure:
        carried = self._source.carried
        cells = dict(zip(carried.headings, row.carried, strict=True))
        patient = patient_id(cells[carried.patient]) if carried.patient else ""
        if _ROUNDED.fullmatch(patient):
            return Failure(f"{origin}: a spreadsheet has rounded its patient's id. Export that column as text.")
        moment = self._moment(cells[carried.date]) if carried.date else dates.Moment()
        day, time = moment or dates.Moment()
        if carried.patient:
            cells[carried.patient] = patient
        if carried.date and carried.date not in carried.kept:
            cells[carried.date] = day
        return Note(
            name,
            file_name(name),
            origin,
            row.text,
            encoding=encoding,
            cells=tuple(cells.values()),
            patient=patient,
            date=day,
            time=time,
            row=row.number,
            has_unreadable_date=moment is None,
        )

    def _moment(self, cell: str) -> dates.Moment | None:
        if not self._date_order and dates.depends_on_order(cell):
            self._date_order = dates.apparent_order(self._date_cells())
            if self._date_order == dates.DateOrder.MONTH_FIRST:
                raise ReboticaError(
                    f"{self._source.path}: the column '{self._source.carried.date}' looks month-first, as 3/14/2025 "
                    "is, and dates are read day first. Give --date-order month-first, or --date-order day-first."
                )
        return dates.read_moment(cell, self._date_order)

    def _date_cells(self) -> Iterator[str]:
        """A second reading of the table, which goes only as far as it takes to tell the order of its dates."""
        source = self._source
        place = source.carried.headings.index(source.carried.date or "")
        with suppress(ReboticaError):  # the first reading reports it
            rows = tables.read_note_rows(source.path, source.columns, source.encoding)
            yield from (row.carried[place] for row in rows if not row.fault)


def _fault(name: str, row: NoteRow) -> str:
    if not name:
        return "its id is empty. Give it one"
    if _ROUNDED.fullmatch(name):
        return "a spreadsheet has rounded its id. Export that column as text"
    if any(map(_NOT_TEXT.search, (name, row.text, *row.carried))):
        return "a cell holds a NUL, or a byte of another encoding, so it is not text. Export it again"
    if not row.text.strip() and len(name.split()) > _MOST_WORDS_IN_BARE_ID:
        return "it has words where its id should be, and no note. Check that its cells have not shifted"
    return TOO_LARGE if len(row.text.encode()) > LARGEST_NOTE else ""
