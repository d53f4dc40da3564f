"""Labelled hospital notes, made by filling model-written templates with the names of medicines."""

import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from rebotica import bundled
from rebotica.document import Document, Mention
from rebotica.formats.files import read_lines, read_text, walk, write_text
from rebotica.text.folding import strip_accents

TEMPLATES = bundled.SOURCES / "substances-recognizer" / "notes"
_LABELS = {None: "NORMALIZABLES", "P": "PROTEINAS", "U": "UNCLEAR"}
_MARK = re.compile(r"\{(?P<slot>\w+)\}|\[(?P<words>[^\[\]|]+)(?:\|(?P<label>[PU]))?\]")
_TITLE = re.compile(r"^===.*\n", re.MULTILINE)
_ANY_DRUG = {"generic": 10, "brand": 8, "shorthand": 1, "combination": 1}
_TYPO_SHARE = 0.04
_RECASED_SHARE = 0.25
_SHORTEST_MISSPELT = 7


class Name(NamedTuple):
    text: str
    kind: str  # generic, brand, shorthand, class, regimen or analyte
    label: str
    is_ambiguous: bool


class _Piece(NamedTuple):
    text: str
    label: str = ""


def read_names(path: Path) -> list[Name]:
    """A table with a header and the four fields of a name."""
    rows = (line.split("\t") for line in read_lines(path)[1:] if line)
    return [Name(text, kind, label, flag == "1") for text, kind, label, flag in rows]


def write_names(path: Path, names: Iterable[Name]) -> None:
    rows = (f"{name.text}\t{name.kind}\t{name.label}\t{name.is_ambiguous:d}\n" for name in names)
    write_text(path, "name\tkind\tlabel\tis_ambiguous\n" + "".join(rows))


def read_templates(folder: Path = TEMPLATES) -> list[str]:
    """A file's notes each follow a title line that starts with ===."""
    return [note for path in walk(folder, ".txt") for note in _TITLE.split(read_text(path))[1:]]


def generate_notes(names: Iterable[Name], count: int, seed: int = 0, folder: Path = TEMPLATES) -> list[Document]:
    """Each template in turn, with other names, numbers and letter case every time."""
    templates = read_templates(folder)
    writer = _Writer(names, folder, random.Random(seed))
    return [writer.write(f"note-{number}", templates[number % len(templates)]) for number in range(count)]


def _without_accents(text: str) -> str:
    return re.sub(r"\w+", lambda word: strip_accents(word[0]), text)


def _in_capitals(text: str) -> str:
    return _without_accents(text).upper()


def _in_haste(text: str) -> str:
    return _without_accents(text).lower()


_STYLES: dict[Callable[[str], str], int] = {str: 14, _in_capitals: 3, _in_haste: 2, _without_accents: 1}


class _Writer:
    def __init__(self, names: Iterable[Name], folder: Path, chance: random.Random) -> None:
        self._chance = chance
        self._names: dict[str, list[Name]] = defaultdict(list)
        for name in names:
            self._names[name.kind].append(name)
        rows = [line.split("\t") for line in read_lines(folder / "slots.tsv") if line and not line.startswith("#")]
        self._fillers = {slot: choices for slot, *choices in rows}

    def write(self, name: str, template: str) -> Document:
        style = self._chance.choices(list(_STYLES), list(_STYLES.values()))[0]
        text, mentions = "", []
        for piece in self._pieces(template):
            words = style(piece.text)
            if piece.label:
                mentions.append(Mention(len(text), len(text) + len(words), piece.label, words))
            text += words
        return Document(name, text, mentions=tuple(mentions))

    def _pieces(self, template: str) -> Iterable[_Piece]:
        done = 0
        for mark in _MARK.finditer(template):
            yield _Piece(template[done : mark.start()])
            yield self._fill(mark["slot"]) if mark["slot"] else _Piece(mark["words"], _LABELS[mark["label"]])
            done = mark.end()
        yield _Piece(template[done:])

    def _fill(self, slot: str) -> _Piece:
        if slot in self._fillers:
            return _Piece(self._chance.choice(self._fillers[slot]))
        if slot == "drug":
            slot = self._chance.choices(list(_ANY_DRUG), list(_ANY_DRUG.values()))[0]
        if slot == "combination":
            return self._combination()
        name = self._chance.choice(self._names["shorthand" if slot == "short" else slot])
        return _Piece(self._as_typed(name.text), name.label)

    def _combination(self) -> _Piece:
        plain = self._chance.sample(self._names["generic"], 2)
        if any(name.label != _LABELS[None] or " " in name.text for name in plain):
            return self._combination()
        return _Piece(self._chance.choice("//-").join(name.text for name in plain), _LABELS[None])

    def _as_typed(self, name: str) -> str:
        is_word = name.isalpha() and name[1:].islower()
        if is_word and len(name) >= _SHORTEST_MISSPELT and self._chance.random() < _TYPO_SHARE:
            place = self._chance.randrange(2, len(name) - 1)
            dropped = name[:place] + name[place + 1 :]
            swapped = name[:place] + name[place + 1] + name[place] + name[place + 2 :]
            name = self._chance.choice([dropped, swapped])
        if is_word and self._chance.random() < _RECASED_SHARE:
            return name[0].swapcase() + name[1:]
        return name
