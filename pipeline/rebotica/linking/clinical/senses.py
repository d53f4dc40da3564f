"""A name as the senses of its words, in Spanish or English: 'nefrectomía' and 'excision of kidney' have the same."""

import hashlib
import re
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import pairwise

from rebotica.linking.clinical.stored import SenseTables
from rebotica.terminology.keys import Keys
from rebotica.text.folding import CACHED_WORDS, RECENT_WORDS, clean, fold

_WORD = re.compile(r"[^\W\d_]+|\d+")
# Most names have no other letters outside ASCII, and replacing these is much quicker than folding each word.
_SPANISH_LETTERS = (*zip("áéíóúü", "aeiouu", strict=True), ("ñ", "gn"))
_SHARED_SPELLING = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        ("ph", "f"),
        ("(?<=.)h", ""),
        ("y", "i"),
        ("qu|k|z", "c"),
        ("ae(?=..)", "e"),
        ("^es(?=[ctpf])", "s"),
        ("m(?=[fmpb])", "n"),
        ("tion", "cion"),
        (r"(.)\1", r"\1"),
    )
]
_ANY_RESPELLING = re.compile("|".join(pattern.pattern for pattern, _ in _SHARED_SPELLING))
_INFLECTION = re.compile(r"(?:[aeo]s?|(?<![iu])s)$")
_DERIVATION = re.compile(
    r"(?:icament|alment|ament|acion|cion|idad|iti|ism|ated|ativ|iv|ad|ic|ical|al|ar|ari|os|ous|ium|um|us|is|i)$"
)
_SHORTEST_STEM, _SHORTEST_ROOT = 3, 5
_SHORTEST_STEMMED = 4  # in a shorter word, usually an acronym, every letter counts
_SHORTEST_HEAD = 4
_LONGEST_COMPOUND = 40
_LONGEST_PHRASE = 7


def plain_words(text: str) -> list[str]:
    """In lower case and without accents. Ñ stays apart, or años would be the plural of ano."""
    plain = text.lower()
    for letter, replacement in () if plain.isascii() else _SPANISH_LETTERS:
        plain = plain.replace(letter, replacement)
    if plain.isascii():
        return plain.split() if plain.replace(" ", "").isalpha() else _WORD.findall(plain)
    return [fold(word) for word in _WORD.findall(clean(text).lower().replace("ñ", "gn").replace("l·l", "l"))]


def spelling_of(text: str) -> str:
    return " ".join(plain_words(text))


def respelt(word: str) -> str:
    for pattern, replacement in _SHARED_SPELLING if _ANY_RESPELLING.search(word) else ():
        if pattern.search(word):  # few match, and a search costs half of a substitution
            word = pattern.sub(replacement, word)
    return word


@lru_cache(RECENT_WORDS)
def stem(word: str) -> str:
    """In a spelling that both languages share, without gender or number."""
    if len(word) < _SHORTEST_STEMMED or not word.isalpha():
        return word
    word = respelt(word)
    ending = _INFLECTION.search(word, max(_SHORTEST_STEM, len(word) - 2))
    return word[: ending.start()] if ending else word


def root(stemmed: str) -> str:
    """Without the ending that makes a noun, adjective or adverb of it."""
    ending = _DERIVATION.search(stemmed, _SHORTEST_ROOT)
    return stemmed[: ending.start()] if ending else stemmed


class Senses(Keys):
    """Keys whose words are senses. A word that the tables lack has its root for a sense."""

    def __init__(self, tables: SenseTables) -> None:
        super().__init__(())
        self.tables = tables
        self._phrase_starts = {tuple(phrase.split()[:2]) for phrase in tables.phrases}
        self._phrase_stems = {word: word for phrase in tables.phrases for word in phrase.split()}
        self._first_parts: dict[str, list[str]] = {}  # by their first two letters, the longest first
        for part in sorted(tables.first_parts, key=len, reverse=True):
            self._first_parts.setdefault(part[:2], []).append(part)
        self._last_parts = tuple(tables.last_parts)
        self._of_word = lru_cache(CACHED_WORDS)(self._of_word_afresh)

    @cached_property
    def identity(self) -> str:
        return hashlib.sha256(self.tables.model_dump_json().encode()).hexdigest()[:24]

    def of(self, text: str) -> str:
        return " ".join(self.of_words(plain_words(text)))

    def of_words(self, words: list[str]) -> tuple[str, ...]:
        """Each sense once, in the order of the words."""
        return tuple(dict.fromkeys(" ".join(self.by_word(words)).split()))

    def by_word(self, words: Sequence[str]) -> Sequence[str]:
        """The senses of each word or listed phrase, with spaces between them."""
        if not words:
            return ()
        stems, found = zip(*map(self._of_word, words))  # noqa: B905
        # At the end, a letter that is otherwise a function word names a kind: hepatitis A, vitamina E.
        if not found[-1] and len(words[-1]) == 1:
            found = (*found[:-1], words[-1])
        if self._phrase_starts.isdisjoint(pairwise(stems)):
            return found
        joined, position = [], 0
        while position < len(words):
            length, senses = self._phrase_at(stems, position) or (1, found[position])
            joined.append(senses)
            position += length
        return joined

    def _phrase_at(self, stems: Sequence[str], position: int) -> tuple[int, str] | None:
        if tuple(stems[position : position + 2]) not in self._phrase_starts:
            return None
        for length in range(min(_LONGEST_PHRASE, len(stems) - position), 1, -1):
            senses = self.tables.phrases.get(" ".join(stems[position : position + length]))
            if senses is not None:
                return length, senses
        return None

    def _of_word_afresh(self, word: str) -> tuple[str, str]:
        """Its stem, if a phrase has that, and its senses."""
        stemmed = stem(word)
        senses = self.tables.words.get(word)
        if senses is None:
            senses = self._whole(stemmed)
        if senses is None and len(stemmed) <= _LONGEST_COMPOUND:
            senses = self._compound(stemmed) or self._with_last_part(stemmed)
        return self._phrase_stems.get(stemmed, ""), root(stemmed) if senses is None else senses

    def _whole(self, stemmed: str) -> str | None:
        senses = self.tables.stems.get(stemmed)
        return self.tables.roots.get(root(stemmed)) if senses is None else senses

    def _compound(self, stemmed: str) -> str | None:
        """The senses of a word made of known parts alone: hiper-gluc-emia, toraco-abdominal."""
        for part in self._first_parts.get(stemmed[:2], ()):
            if (cut := len(part)) > len(stemmed) - 2 or not stemmed.startswith(part):
                continue
            rests = [stemmed[cut:], stemmed[cut + 1 :]] if stemmed[cut] in "oi" else [stemmed[cut:]]
            for rest in rests:
                whole = self._whole(rest) if len(rest) >= _SHORTEST_HEAD else None
                if senses := self.tables.last_parts.get(rest) or whole or self._compound(rest):
                    return f"{self.tables.first_parts[part]} {senses}"
        return None

    def _with_last_part(self, stemmed: str) -> str | None:
        """Of a word whose ending alone is known: diverticul-itis."""
        for cut in range(_SHORTEST_HEAD, len(stemmed) - 2) if stemmed.endswith(self._last_parts) else ():
            if last := self.tables.last_parts.get(stemmed[cut:]):
                head = stemmed[:cut].removesuffix("o")
                return f"{self._whole(head) or root(head)} {last}"
        return None
