"""Copies of a word that ignore what should not matter: Unicode form, accents, case, Spanish or English spelling."""

import re
import unicodedata
from functools import lru_cache
from operator import itemgetter

from rebotica.text import boundaries

INVISIBLE = "\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff"
COMBINING = "\u0300-\u036f"
# Enough for the common words. Each worker has its own caches, which larger ones would swell for thousands of notes.
CACHED_WORDS = 1 << 14
RECENT_WORDS = 1 << 12  # enough for a cache that stands behind a larger one
_INVISIBLE = re.compile(f"[{INVISIBLE}]")
_COMBINING = re.compile(f"[{COMBINING}]")

FUNCTION_WORDS = boundaries.FUNCTION_WORDS

_GREEK = str.maketrans({"α": "alfa", "β": "beta", "γ": "gamma", "δ": "delta", "κ": "kappa", "λ": "lambda"})
_SHARED_LETTERS = (("ph", "f"), ("h", ""), ("y", "i"), ("qu", "c"), ("k", "c"), ("z", "c"))
_DIPHTHONG = re.compile("[ao]e(?=..)")
_M_BEFORE_LABIAL = re.compile("m(?=[fmpb])")
_DOUBLE_LETTER = re.compile(r"(.)\1")
_LATIN_OPENINGS = ("esc", "est", "esp", "esf")


def clean(text: str) -> str:
    """Composed, and without invisible characters."""
    return text if text.isascii() else unicodedata.normalize("NFC", _INVISIBLE.sub("", text))


def strip_accents(text: str) -> str:
    """Of one word. A sign that is only an accent, such as ´, stays as it is."""
    if text.isascii():
        return text
    return _COMBINING.sub("", unicodedata.normalize("NFKD", text)).replace(" ", "") or text


@lru_cache(RECENT_WORDS)
def fold(word: str) -> str:
    """Lower case without accents. Writers use ß for beta."""
    return strip_accents(word.replace("ß", "β")).lower()


@lru_cache(RECENT_WORDS)
def cognate(word: str) -> str:
    """A spelling that Spanish and English cognates and plurals mostly share: hidroclorotiazida, hydrochlorothiazide."""
    word = fold(word)
    if not word.isascii():
        word = word.translate(_GREEK)
    # In a short word, usually an acronym, every letter counts.
    if len(word) <= 4 or not word.isalpha():
        return word
    for letters, shared in _SHARED_LETTERS:
        word = word.replace(letters, shared)
    word = _DIPHTHONG.sub("e", word)
    if word.startswith(_LATIN_OPENINGS):
        word = word[1:]
    return _without_ending(_DOUBLE_LETTER.sub(itemgetter(1), _M_BEFORE_LABIAL.sub("n", word)))


def _without_ending(word: str) -> str:
    if len(word) > 5 and word.endswith("ium"):
        word = word[:-2] + "o"
    if len(word) > 4:
        word = word.removesuffix("s")
    return word[:-1] if len(word) > 4 and word[-1] in "aeo" else word
