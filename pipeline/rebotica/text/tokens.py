"""The clinical tokenizer: it splits at punctuation and between letters and digits, and keeps exact offsets."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import accumulate, chain, repeat
from operator import not_

from rebotica.document import Token
from rebotica.text.folding import COMBINING, INVISIBLE, clean

_TOKEN = re.compile(
    rf"[^\W\d_]+(?:[{INVISIBLE}]*(?:[{COMBINING}]+[^\W\d_]*|(?<=[{INVISIBLE}])[^\W\d_]+))*"
    rf"|\d+(?:[{INVISIBLE}]+\d+)*"
    rf"|[^\s{INVISIBLE}][{COMBINING}]*"
)
_NOT_PLAIN = re.compile(f"[{INVISIBLE}{COMBINING}]")
_PLAIN_TOKEN = re.compile(r"([^\W\d_]+|\d+|\S)")
_as_token = partial(tuple.__new__, Token)
_SPACE = re.compile(r"\s")
_CHARACTERS_AT_ONCE = 1 << 16


def tokenize(text: str) -> tuple[Token, ...]:
    if _NOT_PLAIN.search(text) or not unicodedata.is_normalized("NFC", text):
        return tokens_at(text, map(re.Match.span, _TOKEN.finditer(text)))
    return tuple(chain.from_iterable(_plain_tokens(text)))


def _plain_tokens(text: str) -> Iterator[Iterable[Token]]:
    """The same tokens, faster, for text in which a token's form is just what is written.

    A long text is split a stretch at a time, and equal forms share one string, so that it needs less memory.
    """
    forms: dict[str, str] = {}
    start = 0
    while start < len(text):
        space = _SPACE.search(text, start + _CHARACTERS_AT_ONCE)
        end = space.start() if space else len(text)
        pieces = _PLAIN_TOKEN.split(text[start:end])  # a gap, a form, a gap, and so on
        edges = list(accumulate(map(len, pieces), initial=start))
        glued = [False, *map(not_, pieces[2:-1:2])]
        own = map(forms.setdefault, pieces[1::2], pieces[1::2]) if len(text) > _CHARACTERS_AT_ONCE else pieces[1::2]
        yield map(_as_token, zip(edges[1:-1:2], edges[2::2], own, glued, repeat(""), repeat("")))
        start = end


def tokens_at(text: str, spans: Iterable[tuple[int, int]]) -> tuple[Token, ...]:
    tokens = []
    previous_end = -1
    for start, end in spans:
        glued = start == previous_end or (
            previous_end > 0 and text[start - 1] != " " and not _SPACE.search(text, previous_end, start)
        )
        tokens.append(Token(start, end, clean(text[start:end]) or text[start:end], glued))
        previous_end = end
    return tuple(tokens)


def words(text: str) -> list[str]:
    """The forms of the tokens that are not punctuation."""
    return [form for form in _TOKEN.findall(clean(text)) if form[0].isalnum()]
