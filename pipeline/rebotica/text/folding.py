"""Copies of a word that ignore what should not matter: Unicode form, accents, case, Spanish or English spelling."""

import re
import unicodedata
from functools import lru_cache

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
_SHARED_SPELLING = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        ("ph", "f"),
        ("h", ""),
        ("y", "i"),
        ("qu|k|z", "c"),
        ("[ao]e(?=..)", "e"),
        ("^es(?=[ctpf])", "s"),
        ("m(?=[fmpb])", "n"),
        (r"(.)\1", r"\1"),
        ("(?<=...)ium$", "io"),
        ("(?<=....)s$", ""),
        ("(?<=....)[aeo]$", ""),
    )
]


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
    word = fold(word).translate(_GREEK)
    # In a short word, usually an acronym, every letter counts.
    if len(word) > 4 and word.isalpha():
        for pattern, replacement in _SHARED_SPELLING:
            word = pattern.sub(replacement, word)
    return word
