"""Labelled examples, whose format resources/sources/facts/README.md describes."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from rebotica.document import Kind
from rebotica.errors import ReboticaError
from rebotica.formats.files import read_text
from rebotica.training.sources import Mark, SourceRow, read_list, read_table, unmark

LINE_BREAK = "⏎"
# Each tag of a kind, with the mention's kind and role.
KIND_TAGS: dict[str, tuple[Kind, str | None]] = {
    "med": ("substance", "medication"),
    "alg": ("substance", "allergen"),
    "test": ("substance", "test"),
    "sub": ("substance", "other"),
    "unk": ("substance", None),
    "dis": ("finding", None),
    "sym": ("finding", None),
    "proc": ("procedure", None),
    "mea": ("measurement", None),
}
OUTCOME_TAGS = {
    "prn": "as_needed",
    "neg": "negated",
    "susp": "suspected",
    "plan": "planned",
    "cond": "conditional",
    "prev": "prevented",
    "other": "other_person",
    **{tag: tag for tag in ("stopped", "held", "finished", "past")},
}
RELATION_TAGS = {"r": "reason", "e": "adverse_effect"}


class Piece(NamedTuple):
    """A stretch of an example. It is a mention if it has tags, of which the first is its kind."""

    words: str
    tags: tuple[str, ...] = ()

    @property
    def outcome(self) -> str:
        return next((OUTCOME_TAGS[tag] for tag in self.tags if tag in OUTCOME_TAGS), "present")


Example = Sequence[Piece]


class CaseLabel(SourceRow):
    file: str
    sentence_start: int
    sentence_end: int
    start: int
    end: int
    tags: str


def parse_example(marked: str) -> Example:
    """A ValueError says what is wrong with it."""
    return _in_pieces(*unmark(marked.replace(LINE_BREAK, "\n")))


def _in_pieces(text: str, marks: Iterable[Mark]) -> Example:
    """Of marks that overlap, the first is kept."""
    pieces, position = [], 0
    for start, end, tags in marks:
        if not tags or tags[0] not in KIND_TAGS or not all(map(_is_further_tag, tags[1:])):
            raise ValueError(f"the tags {' '.join(tags)!r} are unknown")
        if start >= position:
            pieces += [Piece(text[position:start]), Piece(text[start:end], tags)]
            position = end
    return [piece for piece in (*pieces, Piece(text[position:])) if piece.words]


def _is_further_tag(tag: str) -> bool:
    return tag in OUTCOME_TAGS or tag.lstrip("".join(RELATION_TAGS)).isdigit()


def read_examples(folder: Path) -> Iterator[Example]:
    for path in sorted(folder.glob("*.txt")):
        for line in read_list(path):
            try:
                yield parse_example(line)
            except ValueError as error:
                raise ReboticaError(f"{path}: in the line that starts {line[:40]!r}, {error}. Correct it.") from error


def read_case_labels(path: Path, data: Path) -> Iterator[Example]:
    """Real sentences, which the table points at in the files under `data`."""
    rows = sorted(read_table(path, CaseLabel), key=lambda row: (row.file, row.sentence_start, row.start))
    for (file, start, end), labels in groupby(rows, key=lambda row: (row.file, row.sentence_start, row.sentence_end)):
        marks = [Mark(row.start - start, row.end - start, tuple(row.tags.split())) for row in labels]
        yield _in_pieces(read_text(data / file)[start:end], marks)
