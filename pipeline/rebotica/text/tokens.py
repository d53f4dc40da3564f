"""The clinical tokenizer: it splits at punctuation and between letters and digits, and keeps exact offsets."""

import re
from collections.abc import Iterable

from rebotica.document import Token
from rebotica.text.folding import COMBINING, INVISIBLE, clean

_TOKEN = re.compile(
    rf"[^\W\d_]+(?:[{INVISIBLE}]*(?:[{COMBINING}]+[^\W\d_]*|(?<=[{INVISIBLE}])[^\W\d_]+))*"
    rf"|\d+(?:[{INVISIBLE}]+\d+)*"
    rf"|[^\s{INVISIBLE}][{COMBINING}]*"
)
_SPACE = re.compile(r"\s")


def tokenize(text: str) -> tuple[Token, ...]:
    return tokens_at(text, map(re.Match.span, _TOKEN.finditer(text)))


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
