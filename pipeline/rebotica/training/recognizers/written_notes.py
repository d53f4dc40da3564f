"""Labelled notes, made from model-written text whose {slots} are filled anew each time.

A template is a line of labelled text, in which ⏎ ends a line of the note. Its tags are those of `LABELS`.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from random import Random

from rebotica import bundled
from rebotica.document import Document, Mention
from rebotica.training.sources import Several, SourceRow, read_list, read_table, unmark

LABELS = {
    "dis": "ENFERMEDAD",
    "sym": "SINTOMA",
    "proc": "PROCEDIMIENTO",
    "chem": "NORMALIZABLES",
    "prot": "PROTEINAS",
    "unclear": "UNCLEAR",
}
SHARED_SOURCES = bundled.SOURCES / "recognizers"
_TAGS = {label: tag for tag, label in LABELS.items()}
_SLOT = re.compile(r"\{(\w+)\}")
_WORD = re.compile(r"(?<![|\w])[^\W\d_]{4,}")
_RESERVED = re.compile(r"[][|{}]")
_LINE_OPENING = re.compile(r"(?:^|⏎|\. )\W*\w")
_UNACCENTED = str.maketrans("áéíóúüàèòÁÉÍÓÚÜÀÈÒ", "aeiouuaeoAEIOUUAEO")
_CLIPPING_NOTES, _CLIPPED_WORDS = 0.3, 0.6
_MISSPELT_WORDS, _SHORTEST_MISSPELT = 0.025, 7
_RECASED_NAMES = 0.2


class _SlotRow(SourceRow):
    slot: str
    choices: Several


class _ClippingRow(SourceRow):
    word: str
    clipped: Several


def _in_capitals(text: str) -> str:
    return "".join(upper if len(upper := letter.upper()) == 1 else letter for letter in text)


# The ways in which a note is typed, and how often. Each keeps the note's length, and so its offsets.
_STYLES: dict[Callable[[str], str], int] = {
    str: 11,
    _in_capitals: 5,
    lambda text: text.translate(_UNACCENTED).lower(): 3,
}


def marked(name: str, label: str) -> str:
    """A name as a slot's choice. A label that templates have no tag for leaves it unmarked."""
    return f"[{name}|{_TAGS[label]}]" if label in _TAGS else name


def can_fill_a_slot(name: str) -> bool:
    return not _RESERVED.search(name)


def labelled_document(name: str, labelled: str) -> Document:
    """It has mentions, and no tokens yet. Its lines are set apart, so that each is a sentence."""
    text, marks = unmark(labelled.replace("⏎", "\n\n"))
    tagged = ((start, end, tags[0]) for start, end, tags in marks if tags[0] in LABELS)
    return Document(name, text, mentions=tuple(Mention(a, b, LABELS[tag], text[a:b]) for a, b, tag in tagged))


def read_notes(path: Path) -> list[Document]:
    """Labelled text that has no slots."""
    return [labelled_document(f"{path.stem}-{number}", line) for number, line in enumerate(read_list(path), 1)]


class NoteWriter:
    """`names` gives the choices of the slots that the table lacks, such as the names of medicines."""

    def __init__(self, names: Mapping[str, Sequence[str]], seed: int = 0) -> None:
        self._choices = {row.slot: row.choices for row in read_table(SHARED_SOURCES / "slots.tsv", _SlotRow)}
        self._clippings = {row.word: row.clipped for row in read_table(SHARED_SOURCES / "clippings.tsv", _ClippingRow)}
        self._names, self._random = names, Random(seed)

    def write(self, path: Path, count: int) -> list[Document]:
        """Each template of the file in turn, with other names, numbers, slips and letter case every time."""
        templates = read_list(path)
        return [self.note(f"{path.stem}-{number}", templates[number % len(templates)]) for number in range(count)]

    def note(self, name: str, template: str) -> Document:
        clipped_share = _CLIPPED_WORDS if self._random.random() < _CLIPPING_NOTES else 0
        labelled = _WORD.sub(lambda word: self._as_typed(word, clipped_share), self._filled(template))
        document = labelled_document(name, _LINE_OPENING.sub(lambda start: _in_capitals(start[0]), labelled))
        text = self._random.choices(list(_STYLES), list(_STYLES.values()))[0](document.text)
        return Document(name, text, mentions=tuple(_in_text(text, document.mentions)))

    def _filled(self, template: str) -> str:
        return _SLOT.sub(lambda slot: self._choice(slot[1]), template)

    def _choice(self, slot: str) -> str:
        if slot not in self._names:
            return self._filled(self._random.choice(self._choices[slot]))
        name = self._random.choice(self._names[slot])
        if self._random.random() < _RECASED_NAMES:
            return re.sub(r"^\[?\w(?=[a-zá-ú]{3})", lambda first: first[0].swapcase(), name)
        return name

    def _as_typed(self, found: re.Match[str], clipped_share: float) -> str:
        word = found[0]
        if word.lower() in self._clippings and self._random.random() < clipped_share:
            clipped = self._random.choice(self._clippings[word.lower()])
            # A mention does not take in the full stop of its last word.
            return clipped if found.string.startswith(" ", found.end()) else clipped.removesuffix(".")
        if len(word) >= _SHORTEST_MISSPELT and self._random.random() < _MISSPELT_WORDS:
            place = self._random.randrange(2, len(word) - 1)
            return (
                word[:place] + self._random.choice([word[place + 1], word[place + 1] + word[place]]) + word[place + 2 :]
            )
        return word


def _in_text(text: str, mentions: Iterable[Mention]) -> Iterable[Mention]:
    return (Mention(m.start, m.end, m.label, text[m.start : m.end]) for m in mentions)
