"""Patterns, each of which stands for many examples. resources/sources/facts/README.md describes their format."""

import re
from pathlib import Path
from random import Random

from rebotica.errors import ReboticaError
from rebotica.training.facts.examples import Example, parse_example
from rebotica.training.sources import SourceRow, read_list, read_table

_SLOT = re.compile(r"<([a-z_]+)>")
_INNERMOST_CHOICE = re.compile(r"\{([^{}]*)\}")
_BAR_OUTSIDE_MARK = re.compile(r"\|(?![^][|]*\])")
_STRAY_SPACE = re.compile(r"^ +| +(?=[ .,;:)⏎]|$)|(?<=[(⏎]) +")


class Slot(SourceRow):
    name: str
    wording: str


class Patterns:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.lines = [line for path in sorted(folder.glob("*.txt")) for line in read_list(path)]
        self._slots = {slot.name: slot.wording for slot in read_table(folder / "slots.tsv", Slot)}

    def example(self, line: str, random: Random) -> Example:
        try:
            expanded = _STRAY_SPACE.sub("", self.expand(line, random))
            return parse_example(expanded[0].upper() + expanded[1:])
        except (KeyError, ValueError) as error:
            raise ReboticaError(f"{self._folder}: the line that starts {line[:40]!r} is faulty ({error}).") from error

    def expand(self, line: str, random: Random) -> str:
        """The line with one choice made in each pair of braces, and each slot filled."""
        count = 1
        while count:
            line, count = _INNERMOST_CHOICE.subn(lambda found: random.choice(_BAR_OUTSIDE_MARK.split(found[1])), line)
        line = _SLOT.sub(lambda slot: self.expand(f"{{{self._slots[slot[1]]}}}", random), line)
        return line
