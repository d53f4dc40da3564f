"""Comparing a note's long form with its short form, and with the names that the inventory has for it."""

from collections import Counter
from functools import lru_cache

from rebotica.terminology.keys import spelling
from rebotica.text.folding import FUNCTION_WORDS, RECENT_WORDS, cognate, fold
from rebotica.text.tokens import words

_STEM_LENGTH = 5
_SHORTEST_WORD = 4


def shared_stems(name: str, other: str) -> float:
    """The share of the longer name's words that begin like one of the other's."""
    stems, other_stems = _stems(name), _stems(other)
    return len(stems & other_stems) / max(len(stems), len(other_stems), 1)


def are_alike(name: str, other: str) -> bool:
    """Whether one has all the words of the other. 'Enfermedad periodontal' is unlike 'enfermedad de Parkinson'."""
    stems, other_stems = _stems(name), _stems(other)
    return bool(stems and other_stems) and (stems <= other_stems or other_stems <= stems)


def fits_by_chance(long_form: str, short_form: str) -> bool:
    """True of a class before one of its members, 'hormonas tiroideas (TSH)', and of a long form that is cut short."""
    is_class = all(word.endswith("s") for word in long_form.split()[:2]) and not short_form.endswith("s")
    initials = {fold(word)[0] for word in words(long_form)}
    return is_class or spelling(short_form)[:1] not in initials


def has_initials_of(long_form: str, short_form: str) -> bool:
    """Whether initials make up most of it. Ab3P also finds letters inside words, as in 'autoinmunidad (ANA)'."""
    initials = Counter(word[0] for word in map(fold, words(long_form)) if word not in FUNCTION_WORDS)
    letters = Counter(spelling(short_form))
    return 2 * (initials & letters).total() > letters.total()


@lru_cache(RECENT_WORDS)
def _stems(name: str) -> frozenset[str]:
    long_words = (word for word in words(name.replace("-", "")) if len(word) >= _SHORTEST_WORD)
    return frozenset(cognate(word)[:_STEM_LENGTH] for word in long_words)
