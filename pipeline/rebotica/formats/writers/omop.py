"""The NOTE_NLP table of the OMOP Common Data Model 5.4."""

import logging
import re
import zlib
from collections.abc import Iterable, Sequence
from itertools import count

from rebotica.bundled import RELEASE
from rebotica.document import DETAILS, SNOMED_CT
from rebotica.formats.scratch import FirstSeen
from rebotica.formats.writers.athena import Vocabulary
from rebotica.formats.writers.results import NoteResult, Opener, Row, as_plain_cell, csv_writer

log = logging.getLogger("rebotica")
FILES = NOTE_NLP, NOTE_IDS = "note_nlp.csv", "note_ids.csv"
_FIELDS = (
    *("note_nlp_id", "note_id", "section_concept_id", "snippet", "offset", "lexical_variant"),
    *("note_nlp_concept_id", "note_nlp_source_concept_id", "nlp_system", "nlp_date", "nlp_datetime"),
    *("term_exists", "term_temporal", "term_modifiers"),
)
_MODIFIERS = (
    *("type", "role", "status", "section", "code", "system", "ingredients", "atc"),
    *(*DETAILS, "amount", "amount_unit", "per_day"),
)
_LONGEST_TEXT, _LONGEST_MODIFIER, _LONGEST_MODIFIERS = 250, 200, 2000
_WHOLE_NUMBER = re.compile(r"([0-9]{1,18})(?:[.,]0+)?")
# Far from the numbers that a NOTE table starts with, and within a 32-bit integer.
_MADE_UP_IDS = range(1_000_000_000, 2**31)


def write_omop(
    notes: Iterable[NoteResult], open_file: Opener, kept: Sequence[str], vocabulary: Vocabulary | None
) -> None:
    note_ids, row_ids = _NoteIds(), count(1)
    with csv_writer(open_file(NOTE_NLP)) as table, csv_writer(open_file(NOTE_IDS)) as key:
        table.writerow(_FIELDS)
        key.writerow(map(as_plain_cell, ["note_id", "document", *kept]))
        for note in notes:
            note_id = note_ids.of(note.id)
            key.writerow(map(as_plain_cell, [note_id, note.id, *note.kept.values()]))
            for row in note.rows:
                for concept_ids in _concept_ids(row, vocabulary):
                    table.writerow([next(row_ids), note_id, *_cells(note, row, concept_ids)])
    if note_ids.made_up:
        log.warning(
            "%d notes have ids that are not distinct integers, so their note_id is made up. %s says which is which.",
            note_ids.made_up,
            NOTE_IDS,
        )
    if not vocabulary:
        log.info("Every concept_id is 0. --vocabulary maps the codes through your Athena download.")


class _NoteIds:
    """An id that is an integer is the note_id. Any other gets a number that follows from it, and so is stable."""

    def __init__(self) -> None:
        self._taken, self.made_up = FirstSeen(), 0

    def of(self, name: str) -> int:
        whole = _WHOLE_NUMBER.fullmatch(name)
        if whole and self._taken.earlier(int(whole[1]), "") is None:
            return int(whole[1])
        self.made_up += 1
        numbers = (_MADE_UP_IDS[place % len(_MADE_UP_IDS)] for place in count(zlib.crc32(name.encode())))
        return next(number for number in numbers if self._taken.earlier(number, "") is None)


def _concept_ids(row: Row, vocabulary: Vocabulary | None) -> list[tuple[int, int]]:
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
    return [*found, *provenance, "Y" if holds else "N", row["status"] if holds else None, _modifiers(row)]


def _snippet(text: str, row: Row) -> str:
    """The mention's sentence or, if that is too long, the words on either side. It starts no formula."""
    words = row["sentence"]
    if not words or len(words) > _LONGEST_TEXT:
        margin = max(_LONGEST_TEXT - (row["end"] - row["start"]), 0) // 2
        words = text[max(row["start"] - margin, 0) : row["end"] + margin]
    return " ".join(words.split()).lstrip("=+-@ ")[:_LONGEST_TEXT]


def _modifiers(row: Row) -> str:
    facts = row | {"status": row["status"] or "unsure"}
    pairs = (f"{name}={_modifier(facts[name])}" for name in _MODIFIERS if facts[name] is not None)
    return ";".join(pairs)[:_LONGEST_MODIFIERS]


def _modifier(value: object) -> str:
    words = f"{value:.15g}" if isinstance(value, float) else str(value).replace(";", ",")
    return " ".join(words.split())[:_LONGEST_MODIFIER]
