"""The form in which mentions and terms are compared, whether they are Spanish or English."""

import hashlib
import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise

from rebotica.terminology.first_translations import FIRST_TRANSLATIONS
from rebotica.text.folding import CACHED_WORDS, FUNCTION_WORDS, cognate, fold
from rebotica.text.tokens import words

_FUNCTION_WORDS = FUNCTION_WORDS | {"and", "of", "the", "to", "with"}
_NUMERALS = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii", "xiii")
_GREEK = frozenset(map(cognate, ("alfa", "beta", "gamma", "delta", "kappa", "lambda")))
_LONGEST_MARK = 3
_SHORTEST_CORE = 3
_CACHED_NAMES = 2048
_LONGEST_UNCHANGED = 5
_GENERIC_WORDS = (
    "ac acs acido anticuerpo autoanticuerpo antigeno proteina enzima hormona inmunoglobulina cadena ligera tipo "
    "tincion stain serica serico total human material agent agente solucion forte retard depot colirio"
)


class Keys:
    """Makes one model's keys.

    `translations` pair a Spanish word with its English. `rewrites` pair a pattern with its replacement, and apply
    first, to the folded words of the whole name.
    """

    def __init__(self, translations: Iterable[tuple[str, str]], rewrites: Iterable[tuple[str, str]] = ()) -> None:
        self.rewrites = tuple(rewrites)
        self._patterns = [(re.compile(pattern), replacement) for pattern, replacement in self.rewrites]
        self.translations = tuple((spanish, english) for spanish, english in translations)
        numbers = {numeral: str(number) for number, numeral in enumerate(_NUMERALS, 1)}
        self._english = {fold(spanish): english for spanish, english in self.translations} | numbers | {"alpha": "alfa"}
        self._word_key = lru_cache(CACHED_WORDS)(self._word_key_afresh)
        self._key = lru_cache(_CACHED_NAMES)(self._key_afresh)
        self._generic = frozenset(map(self._word_key, _GENERIC_WORDS.split())) | _FUNCTION_WORDS

    @property
    def identity(self) -> str:
        """Equal for those that make equal keys."""
        return hashlib.sha256(ascii((self.translations, self.rewrites)).encode()).hexdigest()[:24]

    def of(self, text: str) -> str:
        """Words in a spelling that both languages share. A function word stays at either end: 'vitamina A'."""
        return self._key(text)

    def _key_afresh(self, text: str) -> str:
        folded = [fold(word) for word in words(text)]
        if self._patterns:
            folded = self._rewritten(" ".join(folded)).split() or folded
        inner = [
            word
            for word, following in pairwise(folded[1:])
            if word not in _FUNCTION_WORDS or (len(word) == 1 and following.isdigit())
        ]
        return " ".join(map(self._word_key, folded[:1] + inner + folded[1:][-1:]))

    def core(self, key: str) -> str:
        """Without the words that say what kind of thing it is, or how it is sold: 'anticuerpos ANA', 'Seprin forte'."""
        kept = [word for word in key.split() if word not in self._generic or len(word) == 1]
        return " ".join(kept) if len("".join(kept)) >= _SHORTEST_CORE else key

    def _rewritten(self, name: str) -> str:
        for pattern, replacement in self._patterns:
            if pattern.search(name):  # few match, and a search costs half of a substitution
                name = pattern.sub(replacement, name)
        return name

    def _word_key_afresh(self, folded: str) -> str:
        key = cognate(self._english.get(folded, folded))
        # Ammonium and amonio, platinum and platino.
        return key.replace("nm", "m").removesuffix("um") if len(key) > _LONGEST_UNCHANGED else key


FIRST_KEYS = Keys(FIRST_TRANSLATIONS)


def term_key(text: str) -> str:
    """Release 1's key, which never changes. To search an index, use its own `keys`."""
    return FIRST_KEYS.of(text)


@lru_cache(_CACHED_NAMES)
def spelling(text: str) -> str:
    """Without case, accents, spaces or punctuation."""
    return "".join(map(fold, words(text)))


def unordered(key: str) -> str:
    return " ".join(sorted(key.split()))


def same_name(key: str, other: str) -> bool:
    """Whether two keys differ in nothing but word order or spacing."""
    if unordered(key) == unordered(other):
        return _numbers(key) == _numbers(other)
    return key.replace(" ", "") == other.replace(" ", "") and _numbers(key) == _numbers(other)


def near_miss(key: str, other: str) -> bool:
    """Whether they differ in a number, letter or acronym, which names another substance: B1 and B12, IgG and IgM."""
    return not same_name(key, other) and (_marks(key) != _marks(other) or _numbers(key) != _numbers(other))


def _numbers(key: str) -> list[str]:
    return [word for word in key.split() if word.isdigit()]


def _marks(key: str) -> set[str]:
    return {word for word in key.split() if len(word) <= _LONGEST_MARK or word in _GREEK}
