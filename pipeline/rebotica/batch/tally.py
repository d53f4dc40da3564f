"""What a run did, and what its user should know of it."""

import codecs
import logging
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from rebotica.batch.notes import Note
from rebotica.formats.notes import damage
from rebotica.formats.notes.cells import is_empty_mark
from rebotica.formats.notes.markup import Markup, markup_in

log = logging.getLogger("rebotica")
_MOST_NAMED = 10
_ENCODING_NAMES = {"utf-8": "UTF-8", "utf-16": "UTF-16", "cp1252": "Windows-1252"}
# An accented Spanish letter in UTF-8, as Windows-1252 shows it.
_GARBLED = re.compile("Ã[¡©\xad³º±¼‰“š‘]")


@dataclass
class Sample:
    """A count, and the names of the first that were counted."""

    count: int = 0
    names: list[str] = field(default_factory=list)

    def add(self, name: str) -> None:
        self.count += 1
        if len(self.names) < _MOST_NAMED:
            self.names.append(name)

    def __str__(self) -> str:
        more = self.count - len(self.names)
        return "; ".join(self.names) + (f"; and {more} more" if more else "")

    def notes(self, verb_of_one: str = "has", verb_of_many: str = "have") -> str:
        return f"1 note {verb_of_one}" if self.count == 1 else f"{self.count} notes {verb_of_many}"


@dataclass
class Tally:
    written: int = 0
    skipped: int = 0
    corrected: int = 0
    failed: int = 0
    is_incomplete: bool = False  # for a cause that is no one note's
    inactive_codes: set[str] = field(default_factory=set)
    foreign_labels: Counter[str] = field(default_factory=Counter)
    kept_by_hand: int = 0
    encodings: Counter[str] = field(default_factory=Counter)
    # ASCII reads alike as UTF-8 and as Windows-1252, so such a note is never the odd one out.
    accented: dict[str, Sample] = field(default_factory=lambda: defaultdict(Sample))
    garbled: Sample = field(default_factory=Sample)
    misread: dict[str, Sample] = field(default_factory=lambda: defaultdict(Sample))  # by their likely encoding
    with_tick_boxes: Sample = field(default_factory=Sample)
    longest: Sample = field(default_factory=Sample)
    greatest_length: int = 0
    without_patient: Sample = field(default_factory=Sample)
    empty: Sample = field(default_factory=Sample)
    unreadable_dates: Sample = field(default_factory=Sample)
    with_markup: dict[Markup, Sample] = field(default_factory=lambda: defaultdict(Sample))

    def count_faults(self, note: Note, needs_patient: bool) -> None:
        """Count what is amiss with a note that is annotated all the same."""
        self._count_encoding(note)
        if is_empty_mark(note.text):
            self.empty.add(note.origin)
        if len(note.text) > self.greatest_length:
            self.greatest_length, self.longest = len(note.text), Sample()
        if len(note.text) == self.greatest_length:
            self.longest.add(note.origin)
        if damage.has_empty_tick_box(note.text):
            self.with_tick_boxes.add(note.origin)
        if needs_patient and not note.patient:
            self.without_patient.add(note.origin)
        if note.has_unreadable_date:
            self.unreadable_dates.add(note.origin)
            self.is_incomplete = True
        if not note.ann and (markup := markup_in(note.text)):
            self.with_markup[markup].add(note.origin)

    def _count_encoding(self, note: Note) -> None:
        if note.encoding:
            name = codecs.lookup(note.encoding).name
            self.encodings[name := _ENCODING_NAMES.get(name, name)] += 1
            if name != "UTF-8" or not note.text.isascii():
                self.accented[name].add(note.origin)
            if name == "Windows-1252" and (likely := damage.likely_encoding(note.text)):
                self.misread[likely].add(note.origin)
        if _GARBLED.search(note.text):
            self.garbled.add(note.origin)

    def report(self) -> None:
        self._report_encodings()
        self._report_faults()
        if self.foreign_labels:
            log.warning(
                "The model lacks these labels, so their mentions were given no code: %s. --layers adds labels.",
                ", ".join(f"{label} ({count})" for label, count in sorted(self.foreign_labels.items())),
            )
        if self.kept_by_hand:
            log.warning(
                "%d mentions keep a code or fact from IN that the model would change. --recode replaces them.",
                self.kept_by_hand,
            )
        if self.inactive_codes:
            log.warning("These learnt codes are inactive in your release: %s", ", ".join(sorted(self.inactive_codes)))
        if self.corrected:
            log.warning(
                "%d .ann files were corrected by hand, and are kept. --overwrite replaces them.", self.corrected
            )
        log.info("Notes: %d written, %d done before, %d failed", self.written, self.skipped, self.failed)

    def _report_faults(self) -> None:
        if self.empty.count:
            log.warning("%s no text: %s", self.empty.notes(), self.empty)
        if self.greatest_length in damage.USUAL_LENGTH_LIMITS:
            message = "No note is longer than %d characters, so the export may have cut these short. Check them: %s"
            log.warning(message, self.greatest_length, self.longest)
        if self.with_tick_boxes.count:
            message = "%s empty tick boxes, and a record may list what stands beside one. Check them: %s"
            log.warning(message, self.with_tick_boxes.notes(), self.with_tick_boxes)
        if self.without_patient.count:
            log.warning("%s no patient: %s", self.without_patient.notes(), self.without_patient)
        if self.unreadable_dates.count:
            log.error(
                "%s a date that cannot be read, so the results have none. Write 31/01/2025 or "
                "2025-01-31, or give --date-order month-first. They are: %s",
                self.unreadable_dates.notes(),
                self.unreadable_dates,
            )
        for markup, sample in self.with_markup.items():
            is_escaped = markup == Markup.ESCAPED
            notes = sample.notes("holds", "hold") if is_escaped else sample.notes("looks like", "look like")
            message = "%s %s, so the facts may be wrong. Give --markup %s. They are: %s"
            log.warning(message, notes, "a literal \\n" if is_escaped else markup.upper(), markup, sample)

    def _report_encodings(self) -> None:
        if self.encodings:
            log.info("Encodings: %s", ", ".join(f"{count} {name}" for name, count in self.encodings.most_common()))
        if len(self.encodings) > 1:
            counts = {name: sample.count for name, sample in self.accented.items()}
            counts = counts if len(counts) > 1 else self.encodings
            usual = max(counts, key=lambda name: (counts[name], name == "UTF-8"))
            for name, sample in self.accented.items():
                if name != usual:
                    log.warning("Read as %s, unlike most notes, so check their accents: %s", name, sample)
        for name, sample in self.misread.items():
            message = "%s like %s, so names with accents are missed. Give --encoding %s. They are: %s"
            log.warning(message, sample.notes("looks", "look"), name, name, sample)
        if self.garbled.count:
            log.warning(
                "%s garbled accents, so names with accents are missed. One Windows character in a UTF-8 "
                "file does that: save them again as UTF-8. They are: %s",
                self.garbled.notes(),
                self.garbled,
            )
