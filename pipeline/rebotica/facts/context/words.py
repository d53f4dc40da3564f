"""What the network knows of a word: its vector, its affixes, its shape, and the class of the phrase that it is in."""

import zlib
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from itertools import compress, count
from operator import and_
from pathlib import Path
from typing import TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict, RootModel

from rebotica.facts.headings import listed
from rebotica.recognizers.words.features import word_key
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

    def of_word(self, word: str) -> tuple[int, bool, bool]:
        """The class of the word alone, and whether it is the first or the second word of any longer phrase."""
        number, is_first = self._index.alone(word)
        return number or 0, is_first, bool(self._second_words.alone(word)[0])

    def longer_phrases(
        self, words: Sequence[str], are_first: Sequence[bool], are_second: Sequence[bool]
    ) -> Iterator[tuple[int, int, int]]:
        """The first word, the stop and the class of each phrase of several words. The flags are `of_word`'s."""
        stop = 0
        for first in compress(count(), map(and_, are_first, are_second[1:])):
            if first >= stop and (found := self._index.longest(words, first)) and found[0] > first + 1:
                stop = found[0]
                yield first, *found

    def names_in(self, words: Sequence[str]) -> list[str]:
        return [self.names[number] for _, _, number in phrases_in(self._index, words)]


def phrases_in(index: PhraseIndex[T], words: Sequence[str]) -> Iterator[tuple[int, int, T]]:
    """The longest phrase at each of the folded words, from left to right and without overlaps."""
    stop = 0
    for first in range(len(words)):
        if first >= stop and index.may_start(words[first]) and (found := index.longest(words, first)):
            stop, value = found
            yield first, stop, value


class ContextVocabulary:
    """Words, the commonest first, and their vectors in whole steps. The first row of `vectors` is an unknown word's."""

    def __init__(self, words: Sequence[str], vectors: np.ndarray) -> None:
        self.vectors = vectors
        # A dictionary of the words would take twelve times the memory of their sorted hashes.
        hashes = np.fromiter(map(hash, words), np.int64, len(words))
        order = hashes.argsort()
        self._hashes, self._rows = hashes[order].data, (order + 1).astype(np.uint16).data

    @classmethod
    def read(cls, path: Path) -> "ContextVocabulary":
        with np.load(path) as arrays:
            return cls(arrays["words"].tobytes().decode().split("\n"), arrays["vectors"])

    def numbers_of(self, form: str) -> tuple[int, ...]:
        """The word's row among the vectors, its own embedding, three affixes and its shape."""
        key = word_key(form)
        place = bisect_right(self._hashes, hash(key)) - 1
        row = self._rows[place] if self._hashes[place] == hash(key) else 0
        own = row if row < EMBEDDED_WORDS else 0
        return row, own, _bucket(key[:5] + "-"), _bucket("-" + key[-2:]), _bucket("-" + key[-4:]), _shape(form)


def write_vocabulary(path: Path, words: Sequence[str], vectors: np.ndarray) -> None:
    np.savez(path, words=np.frombuffer("\n".join(words).encode(), np.uint8), vectors=vectors)


def _bucket(affix: str) -> int:
    return 1 + zlib.crc32(affix.encode("utf-8", "replace")) % (AFFIX_BUCKETS - 1)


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
