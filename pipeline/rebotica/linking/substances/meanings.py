"""Which of its meanings an abbreviation has, by the unit after it, its neighbours, its case and the note."""

import math
import re
from collections.abc import Sequence, Set
from functools import cached_property
from typing import NamedTuple

from pydantic import BaseModel

from rebotica.document import Mention
from rebotica.terminology.keys import spelling
from rebotica.text.folding import fold
from rebotica.text.tokens import words

# Evidence, in log-odds against a meaning that the inventory lacks.
_DEFINED = 5.0
_BEING_DEFINED = 12.0  # in the brackets of the definition itself
_UNIT = 4.0
_VALUE = 2.5
_RIVALS_MEASURE = -4.0
_ODD_MEASURE = -1.5  # writers often get a unit wrong
_ADJACENT_CUE = 3.0
_FARTHER_CUE = 1.5
_MOST_FROM_CUES = 6.0
_OTHER_CASE = -1.5
_NAMED_IN_NOTE = 1.5

_REACH = 70
_ADJACENT_WORDS = 2
_LONGEST_WHOLE_CUE = 4
_CASED_LETTERS = 3
_SENTENCE_END = re.compile(r"(?<=[^\s.]{2})\.\s+(?=[^\W\d_])|\n\s*\n")
_MEASURE = re.compile(
    r"[+)]{0,3}[ \t]*(?:[:=]|(?P<at>a|hasta)\b|(?:(?:es|era|fue) )?de\b|en\b|\.{2,})?[ \t]*[(<>≤≥]?[ \t]*"
    r"(?P<number>\d+(?:[.,]\d+)?)(?:-[\d.,]+)?[ \t*]*(?P<unit>(?:%|[^\W\d_]+2?)(?:[ ]?/[ ]?\w+){0,2})?",
    re.IGNORECASE,
)
_MEASURE_BEFORE = re.compile(r"\d ?(?P<unit>[^\W\d_]+(?:/\w+){0,2}) de $", re.IGNORECASE)
_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}")


class Meaning(BaseModel):
    """One thing that some abbreviations stand for. It gets the code of its name, which a disease or a test lacks."""

    forms: list[str]
    name: str
    is_substance: bool = True
    prior: float = 0.0
    units: str = ""
    values: tuple[float, float] | None = None  # what may follow it with no unit
    cues: str = ""  # folded words; a long one also stands for those that begin with it
    codes: dict[str, str] = {}  # what training gave each spelling where it had this meaning


class Inventory(BaseModel):
    """`@name` among a meaning's units or cues stands for the words of that set."""

    meanings: list[Meaning] = []
    sets: dict[str, str] = {}


class Surroundings(NamedTuple):
    """`neighbours` are folded, and each has its distance in words."""

    neighbours: dict[str, int]
    value: float | None
    unit: str
    has_lower_case: bool


class Note:
    """A text whose words are read once, and only if an abbreviation needs them."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._names: dict[str, bool] = {}

    def uses(self, name: str) -> bool:
        if name not in self._names:
            self._names[name] = name.lower() in self._lowered or fold(name) in self._lowered
        return self._names[name]

    @cached_property
    def _lowered(self) -> str:
        return self.text.lower()


class Meanings:
    def __init__(self, inventory: Inventory) -> None:
        self._sets = inventory.sets
        self._expanded: dict[str, frozenset[str]] = {}
        self._by_spelling: dict[str, list[Meaning]] = {}
        for meaning in inventory.meanings:
            for spelt in {spelling(form) for form in meaning.forms}:
                self._by_spelling.setdefault(spelt, []).append(meaning)
        self.spellings = self._by_spelling.keys()
        self._all_units = self._words(" ".join({meaning.units for meaning in inventory.meanings}))

    def of(self, text: str) -> Sequence[Meaning]:
        return self._by_spelling.get(spelling(text), ())

    def weigh(self, note: Note, mention: Mention, defined: Meaning | None = None) -> list[tuple[Meaning, float]]:
        """Each meaning of the mention with its probability, the likeliest first."""
        written = mention.text
        around = self._surroundings(note.text, mention.start, mention.end)
        weights = []
        meanings = self.of(written)
        around.neighbours.pop(spelling(written), None)  # the same letters nearby may well mean something else
        definition = _BEING_DEFINED if note.text[mention.start - 1 : mention.start] == "(" else _DEFINED
        is_claimed = any(self._fits(meaning, around) for meaning in meanings)
        for meaning in meanings:
            odds = self._from_measure(meaning, around, is_claimed) + self._from_cues(meaning, around)
            if around.has_lower_case and _is_in_other_case(written, meaning):
                odds += _OTHER_CASE
            if defined:
                odds += definition * (meaning is defined)
            else:
                odds += meaning.prior + _NAMED_IN_NOTE * note.uses(meaning.name)
            weights.append((meaning, math.exp(odds)))
        total = 1 + sum(weight for _, weight in weights)
        return sorted(((meaning, weight / total) for meaning, weight in weights), key=lambda pair: -pair[1])

    def _surroundings(self, text: str, start: int, end: int) -> Surroundings:
        left, right = text[max(start - _REACH, 0) : start], text[end : end + _REACH]
        before = _SENTENCE_END.split(left + "x")[-1][:-1]
        after = _SENTENCE_END.split("xx" + right)[0][2:]
        neighbours: dict[str, int] = {}
        for side in (words(before)[::-1], words(after)):
            for distance, word in enumerate((fold(word) for word in side if word.isalpha()), 1):
                neighbours[word] = min(distance, neighbours.get(word, distance))
        value, unit = None, ""
        if measure := _MEASURE.match(right):
            unit = self._known_unit(measure["unit"] or "")
            # 'FA a 130' is a rate, and no result.
            value = None if measure["at"] else _number(measure["number"])
        elif measure := _MEASURE_BEFORE.search(left):
            unit = self._known_unit(measure["unit"])
        return Surroundings(neighbours, value, unit, any(map(str.islower, before + after)))

    def _known_unit(self, written: str) -> str:
        """As much of it as is a unit: 'mg/dl' whole, but 'mg' of 'mg/8h'."""
        parts = fold(written.replace(" ", "")).replace("μ", "u").replace("mc", "u").split("/")
        longest_first = ("/".join(parts[:length]) for length in range(len(parts), 0, -1))
        return next((unit for unit in longest_first if unit in self._all_units), "")

    def _fits(self, meaning: Meaning, around: Surroundings) -> bool:
        if around.unit or around.value is None or not meaning.values:
            return around.unit in self._words(meaning.units)
        return meaning.values[0] <= around.value <= meaning.values[1]

    def _from_measure(self, meaning: Meaning, around: Surroundings, is_claimed: bool) -> float:
        """`is_claimed` if the measure fits any of the meanings."""
        if self._fits(meaning, around):
            return _UNIT if around.unit else _VALUE
        if not around.unit and around.value is None:
            return 0.0
        return _RIVALS_MEASURE if is_claimed and (around.unit or meaning.values) else _ODD_MEASURE

    def _from_cues(self, meaning: Meaning, around: Surroundings) -> float:
        cues = self._words(meaning.cues)
        distances = [distance for word, distance in around.neighbours.items() if _is_cue(word, cues)]
        evidence = sum(_ADJACENT_CUE if distance <= _ADJACENT_WORDS else _FARTHER_CUE for distance in distances)
        return min(evidence, _MOST_FROM_CUES)

    def _words(self, listed: str) -> frozenset[str]:
        if listed not in self._expanded:
            groups = [self._words(self._sets[word]) if word[0] == "@" else {word} for word in listed.split()]
            self._expanded[listed] = frozenset().union(*groups)
        return self._expanded[listed]


def _is_cue(word: str, cues: Set[str]) -> bool:
    return word in cues or any(word[:length] in cues for length in range(_LONGEST_WHOLE_CUE + 1, len(word)))


def _is_in_other_case(written: str, meaning: Meaning) -> bool:
    letters = "".join(words(written))
    return len(letters) <= _CASED_LETTERS and all(letters != "".join(words(form)) for form in meaning.forms)


def _number(written: str) -> float:
    return float(written.replace(".", "") if _THOUSANDS.fullmatch(written) else written.replace(",", "."))
