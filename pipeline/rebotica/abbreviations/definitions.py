"""The abbreviations that a document defines, as 'long form (LF)' or 'LF (long form)'."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import compress, count, product
from operator import attrgetter
from typing import Any

from rebotica.document import Abbreviation, Document, Token
from rebotica.text.folding import FUNCTION_WORDS, fold, strip_accents

_SHORT_FORM_LENGTHS = range(2, 11)
_MOST_TOKENS = 12
_MOST_WORDS = 6
_UNSAFE_FOR_AB3P = re.compile("[^A-Za-z0-9]")
_AFTER_LONG_FORM = re.compile(r"\s*[)\]]|\s*[(\[]\s*[^\s,;:=]{1,12}\s*(?:[)\]]|[,;]\s*(?:por|del?|en)\s)")
_OPENING = frozenset("([")
_CLAUSE_MARKS = frozenset(".,;:()[]=")


def find_abbreviations(document: Document) -> Document:
    """The stage that fills `abbreviations`. It needs tokens."""
    found = []
    for before, inside in _brackets(document.tokens):
        last_word = before[max((index for index, token in enumerate(before) if not token.glued), default=0) :]
        for short, words in ((inside, before), (last_word, inside)):
            if _is_short_form(short_form := _written(short)) and (long := _long_form(short_form, words)):
                found.append(Abbreviation(short_form, _written(long), long[0].start, long[-1].end))
                break
    return replace(document, abbreviations=tuple(found))


def defined_forms(document: Document) -> list[tuple[str, str]]:
    """Each short form with its long form. 'Hormonas tiroideas (TSH: 4, T4: 1)' opens a list, and defines nothing."""
    return [
        (short_form, long_form)
        for short_form, long_form, _, end in document.abbreviations
        if _AFTER_LONG_FORM.match(document.text, end) and short_form not in long_form
    ]


def _brackets(tokens: Sequence[Token]) -> Iterator[tuple[Sequence[Token], Sequence[Token]]]:
    """For each opening bracket, the clause before it and the first clause in it."""
    for index in compress(count(), map(_OPENING.__contains__, map(attrgetter("form"), tokens))):
        inside = _clause(tokens[index + 1 : index + 1 + _MOST_TOKENS])
        before = _clause(tokens[max(index - _MOST_TOKENS, 0) : index][::-1])[::-1]
        if before and inside:
            yield before, inside


def _clause(tokens: Sequence[Token]) -> Sequence[Token]:
    return tokens[: next((index for index, token in enumerate(tokens) if token.form in _CLAUSE_MARKS), len(tokens))]


def _written(tokens: Sequence[Token]) -> str:
    return "".join(token.form if token.glued else f" {token.form}" for token in tokens).strip()


def _is_short_form(text: str) -> bool:
    is_word = text.istitle() and len(text) > 3 and text.isalpha()
    return len(text) in _SHORT_FORM_LENGTHS and " " not in text and text != text.lower() and not is_word


def _long_form(short_form: str, tokens: Sequence[Token]) -> Sequence[Token]:
    """The last words of `tokens` that spell the short form, if any do."""
    letters = Counter(letter for letter in fold(short_form) if letter.isalpha())
    starts = [
        index for index, token in enumerate(tokens) if token.form.isalpha() and fold(token.form) not in FUNCTION_WORDS
    ][-min(letters.total(), _MOST_WORDS) :]
    for position, start in enumerate(starts):
        words = [fold(tokens[index].form) for index in starts[position:]]
        if len(words) > 1 and _spells(letters, words):
            return tokens[start:]
    return _by_ab3p(short_form, tokens)


def _spells(letters: Counter[str], words: list[str]) -> bool:
    """Whether the initials, in any order, and at most one inner letter a word, make up the letters.

    Spanish notes use English abbreviations, whose order differs and which lack the e of 'específico'.
    """
    initials = [word[:2] if word[:3] in ("esc", "esf", "esp", "est") else word[0] for word in words]
    inner = Counter("".join(word[1:] for word in words))
    return letters.total() <= 2 * len(words) and any(
        Counter(choice) <= letters and letters - Counter(choice) <= inner for choice in product(*initials)
    )


def _by_ab3p(short_form: str, tokens: Sequence[Token]) -> Sequence[Token]:
    # Ab3P needs the letters of the short form to be in the long one, in order, and most brackets fail that.
    letters = iter(_ascii("".join(token.form for token in tokens)).lower())
    if not all(letter in letters for letter in _ascii(short_form).lower().removesuffix("s") if letter.isalpha()):
        return ()
    plain = [token._replace(form=_ascii(token.form)) for token in tokens]
    if finder := _ab3p():
        for pair in finder.get_abbrs(f"{_written(plain)} ({_ascii(short_form)})"):
            for start in range(len(tokens)):
                if _written(plain[start:]) == pair.long_form:
                    return tokens[start:]
    return ()


def _ascii(word: str) -> str:
    """Letters, digits and hyphens. Other signs make Ab3P print the patient's sentence on standard error."""
    return _UNSAFE_FOR_AB3P.sub("-", strip_accents(word.replace("β", "b").replace("α", "a")))


@cache
def _ab3p() -> Any:
    try:
        import pyab3p
    except ImportError:  # it has no build for this platform
        return None
    return pyab3p.Ab3p()
