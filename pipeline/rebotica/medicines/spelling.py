"""The forms in which names are compared, and Spanish spellings for names that come without accents."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from rebotica.text.folding import RECENT_WORDS, clean, fold

_WORD = re.compile(r"[^\W\d_]+|\d+")
_CATALAN_DOUBLE_L = re.compile(r"(?<=[^\W\d_]l)[·•.](?=l[^\W\d_])", re.IGNORECASE)
_CATALAN_OF = re.compile(r"(?<= )d['’]", re.IGNORECASE)
_GREEK = str.maketrans({"α": "alfa", "β": "beta", "γ": "gamma"})
OF = "de"
_LONGEST_ACRONYM = 4
_LETTERS = str.maketrans({"h": "", "y": "i", "v": "b", "k": "c", "z": "c"})
_GROUPS = {"qu": "c", "ge": "je", "gi": "ji", "mf": "nf", "mp": "np", "mb": "nb", "ium": "io"}
_ALIKE = re.compile(r"qu|g[ei]|m[fpb]|ium$|^e(?=s[cpt])|(.)(?=\1)")
# Catalan drops the n before a final vowel: ibuprofè, cisplatí.
_CATALAN_ENDINGS = {"è": "eno", "í": "ino", "à": "ano"}
_ACCENTS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        ("^acido(s?)$", r"ácido\1"),
        ("(?<=...)an$", "án"),
        ("(?<=...)on$", "ón"),
        ("(?<=[a-z]{4})en$", "én"),
        ("(?<=[aeo])ina$", "ína"),
        ("osido(s?)$", r"ósido\1"),
        ("(?<=...)ogeno(s?)$", r"ógeno\1"),
        ("(?<![a-z]{6})oxido$", "óxido"),
    )
]
_STRESSED_BEFORE_ICO = re.compile(r"[aeiou](?=[^aeiouáéíóú]+ic[oa]s?$)")
_ACUTE = str.maketrans("aeiou", "áéíóú")


def words_of(text: str) -> list[str]:
    """Runs of letters and of digits, without the "de" that may or may not stand between them."""
    if text.isalpha() and text.isascii():
        return [text]
    words = _WORD.findall(_CATALAN_DOUBLE_L.sub("", _CATALAN_OF.sub("de ", clean(text))))
    return words[:1] + [word for word in words[1:-1] if word.lower() != OF] + words[1:][-1:]


def plain(word: str) -> str:
    return word.lower() if word.isascii() else _plain_letters(word)


@lru_cache(RECENT_WORDS)
def _plain_letters(word: str) -> str:
    return fold(word).translate(_GREEK)


@lru_cache(RECENT_WORDS)
def sound(word: str) -> str:
    """A spelling that Spanish, Catalan and English mostly share: amlodipino, amlodipí, amlodipine."""
    if len(word) <= _LONGEST_ACRONYM:
        return plain(word)
    spelt = plain(word[:-1] + _CATALAN_ENDINGS.get(word[-1].lower(), word[-1]))
    spelt = _ALIKE.sub(lambda letters: _GROUPS.get(letters[0], ""), spelt.replace("ph", "f").translate(_LETTERS))
    return spelt[:-1] + {"m": "n", "a": "", "e": "", "o": ""}.get(spelt[-1:], spelt[-1:])


def sounds_as_plain(word: str, key: str) -> bool:
    """Whether its accents change nothing of its sound. `key` is its plain form."""
    return len(word) == len(key) and word[-1].lower() not in _CATALAN_ENDINGS


def key_of(words: Iterable[str]) -> str:
    return "".join(map(plain, words))


def sound_of(words: Iterable[str]) -> str:
    return "".join(map(sound, words))


def openings_of(words: Sequence[str]) -> list[str]:
    """The sounds of a name's first word, of its first two, and so on, short of the whole."""
    return [sound_of(words[:count]) for count in range(1, len(words))]


def with_accents(word: str) -> str:
    """By the endings of drug names. The word is in lower case."""
    if not (word.isascii() and word.isalpha()):
        return word
    for pattern, replacement in _ACCENTS:
        word = pattern.sub(replacement, word)
    return _STRESSED_BEFORE_ICO.sub(lambda vowel: vowel[0].translate(_ACUTE), word)
