"""The NOTE_NLP table of the OMOP Common Data Model 5.4."""

import hashlib
import logging
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from datetime import date
from itertools import chain, count, islice
from pathlib import Path

from rebotica.bundled import RELEASE
from rebotica.document import FACTS, SNOMED_CT
from rebotica.formats.notes.cells import plain_id
from rebotica.formats.scratch import scratch_database
from rebotica.formats.writers.athena import AthenaVocabulary
from rebotica.formats.writers.results import (
    EarlierResults,
    ExportSettings,
    NoteResult,
    Opener,
    Row,
    as_plain_cell,
    csv_rows,
    csv_writer,
    from_plain_cell,
)
from rebotica.formats.writers.tables import CSV
from rebotica.text.quantities.cells import is_earlier

log = logging.getLogger("rebotica")
FILES = NOTE_NLP, NOTE_IDS = "note_nlp.csv", "note_ids.csv"
KEY_COLUMNS = ("note_id", "document")
_FIELDS = (
    *("note_nlp_id", "note_id", "section_concept_id", "snippet", "offset", "lexical_variant"),
    *("note_nlp_concept_id", "note_nlp_source_concept_id", "nlp_system", "nlp_date", "nlp_datetime"),
    *("term_exists", "term_temporal", "term_modifiers"),
)
# These come first, as in earlier releases, and every other fact follows. The sentence is the snippet, and a concept's
# name is in the vocabulary.
_FIRST_MODIFIERS = ("type", "role", "status", "section", "code")
_MODIFIERS = (
    *_FIRST_MODIFIERS,
    *(fact.name for fact in FACTS if fact.name not in (*_FIRST_MODIFIERS, "sentence", "display")),
)
_LONGEST_TEXT, _LONGEST_MODIFIER, _LONGEST_MODIFIERS = 250, 200, 2000
_WHOLE_NUMBER = re.compile(r"([0-9]{1,18})(?:[.,]0+)?")
_LARGEST_INTEGER = 2**31 - 1  # of the CDM's type `integer`
# These are far from the numbers that a NOTE table starts with.
_MADE_UP_IDS = range(1_000_000_000, _LARGEST_INTEGER + 1)


def write_omop(notes: Iterable[NoteResult], open_file: Opener, settings: ExportSettings) -> None:
    with (
        csv_writer(open_file(NOTE_NLP)) as table,
        csv_writer(open_file(NOTE_IDS)) as key,
        closing(_OmopIds()) as ids,
    ):
        key_columns = [*KEY_COLUMNS, *settings.carried]
        table.writerow(_FIELDS)
        key.writerow(map(as_plain_cell, key_columns))
        if earlier := settings.earlier:
            key.writerows(_earlier_notes(earlier, key_columns, ids))
            table.writerows(_earlier_rows(earlier, ids))
        for note in notes:
            note_id = ids.of_note(note.id)
            key.writerow(map(as_plain_cell, [note_id, note.id, *note.kept.values()]))
            for row in note.rows:
                for concept_ids in _concept_ids(row, settings.vocabulary):
                    cells = [note_id, *_cells(note, row, concept_ids)]
                    table.writerow([ids.of_row(cells), *cells])
    ids.report()
    if not settings.vocabulary:
        log.info("Every concept_id is 0. --vocabulary maps the codes through your Athena download.")


def columns_in(paths: dict[str, Path]) -> list[str]:
    return list(map(from_plain_cell, next(csv_rows(paths[NOTE_IDS]), [])))


class _OmopIds:
    """The note_id of each note and the note_nlp_id of each row. Those that an earlier run gave stay as they are."""

    def __init__(self) -> None:
        self._database = scratch_database(
            "notes (note_id PRIMARY KEY)",
            "replaced (note_id PRIMARY KEY, name)",
            "rows (cells, row_id, PRIMARY KEY (cells, row_id))",
        )
        self._database.execute("CREATE INDEX names ON replaced (name)")
        self._last_row_id = self._made_up = self._too_large = 0
        self._has_replaced = False

    def add_earlier_note(self, name: str, note_id: int, is_replaced: bool) -> None:
        self._take(note_id)
        if is_replaced:
            self._has_replaced = True
            self._database.execute("INSERT OR IGNORE INTO replaced VALUES (?, ?)", (note_id, plain_id(name)))

    def add_earlier_row(self, row_id: int, cells: Sequence[str]) -> bool:
        """Give whether the row stays, which it does unless its note is replaced."""
        self._last_row_id = max(self._last_row_id, row_id)
        if not self._database.execute("SELECT 1 FROM replaced WHERE note_id = ?", (int(cells[0]),)).fetchone():
            return True
        self._database.execute("INSERT INTO rows VALUES (?, ?)", (_identity(cells), row_id))
        return False

    def of_note(self, name: str) -> int:
        """An id that is an integer is the note_id. Any other gets a number that follows from it, and so is stable."""
        own = _own_number(name)
        if (note_id := self._earlier_id(name)) is None:
            made_up = (_MADE_UP_IDS[place % len(_MADE_UP_IDS)] for place in count(zlib.crc32(name.encode())))
            note_id = next(filter(self._take, chain([] if own is None else [own], made_up)))
        self._made_up += note_id != own
        self._too_large += note_id > _LARGEST_INTEGER
        return note_id

    def of_row(self, cells: Sequence[object]) -> int:
        """A row that a replaced note still has keeps its id. Any other gets one that no earlier row had."""
        if self._has_replaced:
            identity = _identity(cells)
            (row_id,) = self._database.execute("SELECT min(row_id) FROM rows WHERE cells = ?", (identity,)).fetchone()
            if row_id is not None:
                self._database.execute("DELETE FROM rows WHERE cells = ? AND row_id = ?", (identity, row_id))
                return row_id
        self._last_row_id += 1
        return self._last_row_id

    def report(self) -> None:
        if self._made_up:
            log.warning(
                "%d notes have ids that are not distinct integers, so their note_id is made up. "
                "%s says which is which.",
                self._made_up,
                NOTE_IDS,
            )
        if self._too_large:
            log.warning(
                "%d notes have a note_id over %d, which the CDM's 32-bit integer cannot hold. "
                "Make that column a bigint before you load them, or give other ids with --id-column.",
                self._too_large,
                _LARGEST_INTEGER,
            )

    def close(self) -> None:
        self._database.close()

    def _earlier_id(self, name: str) -> int | None:
        """It is given out once, since one run may have both 42 and 42.0."""
        query = "SELECT min(note_id) FROM replaced WHERE name = ?"
        (note_id,) = self._database.execute(query, (plain_id(name),)).fetchone()
        self._database.execute("DELETE FROM replaced WHERE note_id = ?", (note_id,))
        return note_id

    def _take(self, note_id: int) -> bool:
        return bool(self._database.execute("INSERT OR IGNORE INTO notes VALUES (?)", (note_id,)).rowcount)


def _own_number(name: str) -> int | None:
    whole = _WHOLE_NUMBER.fullmatch(name)
    return int(whole[1]) if whole else None


def _identity(cells: Sequence[object]) -> bytes:
    """What a row says, apart from when and by which release it was written. `cells` start with the note_id."""
    named = zip(_FIELDS[1:], cells, strict=True)
    said = ("" if cell is None else str(cell) for name, cell in named if not name.startswith("nlp_"))
    return hashlib.sha256("\0".join(said).encode()).digest()


def _earlier_notes(earlier: EarlierResults, columns: Sequence[str], ids: _OmopIds) -> Iterator[list[object]]:
    for row in CSV.read_rows(earlier.paths[NOTE_IDS]):
        is_replaced = row["document"] in earlier.new_notes
        ids.add_earlier_note(row["document"], int(row["note_id"]), is_replaced)
        if not is_replaced:
            yield [as_plain_cell(row[column]) for column in columns]


def _earlier_rows(earlier: EarlierResults, ids: _OmopIds) -> Iterator[list[str]]:
    rows = islice(csv_rows(earlier.paths[NOTE_NLP]), 1, None)
    return (row for row in rows if ids.add_earlier_row(int(row[0]), row[1:]))


def _concept_ids(row: Row, vocabulary: AthenaVocabulary | None) -> list[tuple[int, int]]:
    """A mention has a row for each standard concept of its code, or of each part of a composite."""
    if not vocabulary or row["system"] != SNOMED_CT:
        return [(0, 0)]
    pairs = dict.fromkeys(pair for code in row["code"].split("+") for pair in vocabulary.concepts(code))
    return [pair for pair in pairs if any(pair)] or [(0, 0)]


def _cells(note: NoteResult, row: Row, concept_ids: tuple[int, int]) -> list[object]:
    """The fields that follow the two ids."""
    holds = row["status"] in ("present", "past")  # the CDM's "has or had"
    found = [0, _snippet(note.text, row), row["start"], row["text"][:_LONGEST_TEXT], *concept_ids]
    provenance = [f"rebotica {RELEASE}", note.processed, None]
    return [*found, *provenance, "Y" if holds else "N", _temporal(note, row) if holds else None, _modifiers(row)]


def _temporal(note: NoteResult, row: Row) -> str:
    """The CDM calls history past, even a disease that lasts. A drug or an allergy listed there is not history."""
    is_history = row["section"] == "history" and row["role"] not in ("medication", "allergen")
    day = date.fromisoformat(note.date) if note.date else None
    is_earlier_result = row["role"] == "test" and is_earlier(row["when"], day)
    return "past" if is_history or is_earlier_result else row["status"]


def _snippet(text: str, row: Row) -> str:
    """The mention's sentence or, if that is too long, the words on either side, less any leading formula sign."""
    words = row["sentence"]
    if not words or len(words) > _LONGEST_TEXT:
        margin = max(_LONGEST_TEXT - (row["end"] - row["start"]), 0) // 2
        words = text[max(row["start"] - margin, 0) : row["end"] + margin]
    return " ".join(words.split()).lstrip("=+-@ ")[:_LONGEST_TEXT]


def _modifiers(row: Row) -> str:
    facts = row | {"status": row["status"] or "unsure"}
    pairs = (f"{name}={_modifier(facts[name])}" for name in _MODIFIERS if facts[name] is not None)
    joined = ";".join(pairs)
    # A modifier that is cut short would state another value, so only whole ones are kept.
    return joined if len(joined) <= _LONGEST_MODIFIERS else joined[: _LONGEST_MODIFIERS + 1].rpartition(";")[0]


def _modifier(value: object) -> str:
    words = f"{value:.15g}" if isinstance(value, float) else str(value).replace(";", ",")
    return " ".join(words.split())[:_LONGEST_MODIFIER]
