"""The clinical tokenizer: it splits at punctuation and between letters and digits, and keeps exact offsets."""

import re
import unicodedata
from collections.abc import Iterable
from functools import partial
from itertools import accumulate, repeat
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


def tokenize(text: str) -> tuple[Token, ...]:
    if _NOT_PLAIN.search(text) or not unicodedata.is_normalized("NFC", text):
        return tokens_at(text, map(re.Match.span, _TOKEN.finditer(text)))
    return _plain_tokens(text)


def _plain_tokens(text: str) -> tuple[Token, ...]:
    """The same tokens, faster, for text in which a token's form is just what is written."""
    pieces = _PLAIN_TOKEN.split(text)  # a gap, a form, a gap, and so on
    edges = list(accumulate(map(len, pieces)))
    glued = list(map(not_, pieces[:-1:2]))
    if glued:
        glued[0] = False
    fields = zip(edges[:-1:2], edges[1::2], pieces[1::2], glued, repeat(""), repeat(""))
    return tuple(map(_as_token, fields))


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
