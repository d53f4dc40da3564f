"""What the network knows of a word: its vector, its affixes, its shape, and the class of the phrase that it is in."""

import zlib
from array import array
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict, RootModel

from rebotica.facts.headings import listed
from rebotica.recognizers.words.features import word_key
from rebotica.text.folding import CACHED_WORDS, fold
from rebotica.text.phrase_index import PhraseIndex, spellings

T = TypeVar("T")
# The commonest words have an embedding of their own, besides the vector that every known word has.
EMBEDDED_WORDS = 7000
AFFIX_BUCKETS = 4096
SHAPES = 16
_YEAR, _SIGN, _WORD, _FIGURE, _DATE = 1, 6, 7, 13, 14
YEAR_SHAPES = frozenset([_YEAR, _DATE])
VECTOR_STEP = 1 / 64
_STRESSED_ENDINGS = tuple("óáéíÓÁÉÍ")  # `inició` is not `inicio`, nor is `sí` `si`


class WordClass(BaseModel):
    model_config = ConfigDict(extra="forbid")

    phrases: str
    tells: frozenset[str] = frozenset()


StoredClasses = RootModel[dict[str, WordClass]]


class ClassedPhrase(NamedTuple):
    """The words `first:stop`, which are of the class with this number. Classes are counted from 1."""

    first: int
    stop: int
    number: int
    tells: frozenset[str]


class WordClasses:
    def __init__(self, classes: Mapping[str, WordClass]) -> None:
        self.names = ["", *classes]
        self.tells = [frozenset[str](), *(each.tells for each in classes.values())]
        self._index: PhraseIndex[int] = PhraseIndex()
        self._second_words: PhraseIndex[bool] = PhraseIndex()
        for number, each in enumerate(classes.values(), 1):
            for slots in (slots for phrase in listed(each.phrases) for slots in spellings(phrase, {})):
                self._index.add(slots, number)
                if len(slots) > 1:
                    self._second_words.add(slots[1:2], True)
        self._entry = lru_cache(CACHED_WORDS)(self._entry_of)

    def _entry_of(self, word: str) -> tuple[int, bool, bool]:
        """The class of the word alone, and whether it is the first or the second word of any longer phrase."""
        found = self._index.longest([word])
        return found[1] if found else 0, self._index.reach([word, ""]) > 1, self._second_words.may_start(word)

    def find(self, words: Sequence[str]) -> list[ClassedPhrase]:
        """As `phrases_in` does, but the index is asked only where a phrase of several words may stand."""
        entries = [*map(self._entry, words), (0, False, False)]
        phrases, stop = [], 0
        for first, (number, is_opening, _) in enumerate(entries):
            if first < stop:
                continue
            if is_opening and entries[first + 1][2] and (found := self._index.longest(words, first)):
                stop = found[0]
                phrases.append(ClassedPhrase(first, *found, self.tells[found[1]]))
            elif number:
                phrases.append(ClassedPhrase(first, first + 1, number, self.tells[number]))
        return phrases


def phrases_in(index: PhraseIndex[T], words: Sequence[str]) -> Iterator[tuple[int, int, T]]:
    """The longest phrase at each of the folded words, from left to right and without overlaps."""
    stop = 0
    for first in range(len(words)):
        if first >= stop and index.may_start(words[first]) and (found := index.longest(words, first)):
            stop, value = found
            yield first, stop, value


class Spelling(NamedTuple):
    """`numbers` are the word's row among the vectors, its own embedding, three affixes and its shape."""

    folded: str
    numbers: bytes  # as 64-bit integers, which join into a table faster than tuples do


class ContextVocabulary:
    """Words, the commonest first, and their vectors in whole steps. The first row of `vectors` is an unknown word's."""

    def __init__(self, words: Sequence[str], vectors: np.ndarray) -> None:
        self.words, self.vectors = words, vectors
        self._rows = {word: row for row, word in enumerate(words, 1)}
        self.spelling = lru_cache(CACHED_WORDS)(self._spelling)

    @classmethod
    def read(cls, path: Path) -> "ContextVocabulary":
        with np.load(path) as arrays:
            return cls(arrays["words"].tobytes().decode().split("\n"), arrays["vectors"])

    def write(self, path: Path) -> None:
        np.savez(path, words=np.frombuffer("\n".join(self.words).encode(), np.uint8), vectors=self.vectors)

    def _spelling(self, form: str) -> Spelling:
        key = word_key(form)
        row = self._rows.get(key, 0)
        affixes = (_bucket(affix) for affix in (f"{key[:5]}-", f"-{key[-2:]}", f"-{key[-4:]}"))
        numbers = array("q", [row, row if row < EMBEDDED_WORDS else 0, *affixes, _shape(form)])
        return Spelling(fold(form), numbers.tobytes())


def _bucket(affix: str) -> int:
    return 1 + zlib.crc32(affix.encode(errors="replace")) % (AFFIX_BUCKETS - 1)


def _shape(form: str) -> int:
    """Numbers go by their digits, and words by their case and by whether their last vowel is stressed."""
    if form.isdigit():
        is_year = len(form) == 4 and form.startswith(("19", "20"))
        return _YEAR if is_year else _YEAR + min(len(form), 4)
    if form.isalpha():
        case = 0 if form.islower() else 1 if form.istitle() else 2
        return _WORD + case + 3 * form.endswith(_STRESSED_ENDINGS)
    if form[:1].isdigit():
        return _DATE if "2000" in form else _FIGURE
    return _SIGN
