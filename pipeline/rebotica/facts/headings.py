"""The words that open and end each kind of section."""

import re
from collections.abc import Iterable
from functools import lru_cache

from pydantic import BaseModel, ConfigDict

from rebotica.text.folded import words_of
from rebotica.text.folding import RECENT_WORDS
from rebotica.text.phrase_index import PhraseIndex, spellings
from rebotica.text.sections import Extent, HeadingMatch

_BETWEEN_PHRASES = re.compile(r",\s+|\s*\n\s*")
_OPENING_CHARACTERS = 60


class SectionKind(BaseModel):
    model_config = ConfigDict(extra="forbid")

    headings: str
    extent: Extent = "heading"
    tells: frozenset[str] = frozenset()


class StoredHeadings(BaseModel):
    """The file headings.toml, which explains its fields."""

    model_config = ConfigDict(extra="forbid")

    narrative: str
    none: str
    subheadings: str
    word_sets: dict[str, str]
    sections: dict[str, SectionKind]


def listed(phrases: str) -> list[str]:
    """The phrases of a stored list, which commas or line breaks part."""
    return [phrase for phrase in _BETWEEN_PHRASES.split(phrases.strip()) if phrase.strip(", ")]


class Headings:
    def __init__(self, stored: StoredHeadings) -> None:
        self.kinds = stored.sections
        self._word_sets = {name: frozenset(words.split()) for name, words in stored.word_sets.items()}
        self._headings: PhraseIndex[str] = PhraseIndex()
        self._openings: PhraseIndex[str] = PhraseIndex()
        self._subheadings: PhraseIndex[str] = PhraseIndex()
        self._denials: PhraseIndex[str] = PhraseIndex()
        for kind, section in stored.sections.items():
            self.add(listed(section.headings), kind)
        self._fill(self._openings, listed(stored.narrative), "narrative")
        self._fill(self._subheadings, listed(stored.subheadings), "subheading")
        self._fill(self._denials, listed(stored.none), "none")
        self._read = lru_cache(RECENT_WORDS)(self._read_heading)

    def add(self, phrases: Iterable[str], kind: str) -> None:
        self._fill(self._headings, phrases, kind)

    def _fill(self, index: PhraseIndex[str], phrases: Iterable[str], value: str) -> None:
        for phrase in phrases:
            for slots in spellings(phrase, self._word_sets):
                index.add(slots, value)

    def read_heading(self, label: str) -> HeadingMatch | None:
        return self._read(label)

    def _read_heading(self, label: str) -> HeadingMatch | None:
        words = _letters_of(label)
        found = self._headings.longest(words) if words else None
        if not found:
            return None
        stop, kind = found
        if stop < len(words) and stop == 1 and len(words[0]) < 3:  # `A` is a heading, and `A su llegada` is none
            return None
        return HeadingMatch(kind, self._word_sets["filler"].issuperset(words[stop:]))

    def extent_of(self, kind: str) -> Extent:
        return self.kinds[kind].extent

    def resumes_narrative(self, clause: str) -> bool:
        words = _letters_of(clause[:_OPENING_CHARACTERS])
        return bool(words and self._openings.longest(words))

    def says_none(self, words: str) -> bool:
        said = _letters_of(words[:_OPENING_CHARACTERS])
        found = self._denials.longest(said) if said else None
        return found is not None and self._word_sets["filler"].issuperset(said[found[0] :])

    def is_subheading(self, label: str) -> bool:
        words = _letters_of(label[:_OPENING_CHARACTERS])
        return any(self._subheadings.longest(words, start) for start in range(len(words)))


def _letters_of(text: str) -> list[str]:
    return [word for word in words_of(text) if word.isalpha()]
