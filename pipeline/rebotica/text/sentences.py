"""The sentence splitter. In doubt it does not split, since a mention cannot cross a sentence."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from operator import attrgetter

from rebotica.document import Document, Sentence, Token
from rebotica.text import boundaries
from rebotica.text.attachments import without_attachments
from rebotica.text.folding import fold
from rebotica.text.lines import find_lines
from rebotica.text.tokens import tokenize

_LINE_BREAK = re.compile(r"\r\n?|[\n\f\v\x85\u2028\u2029]")
_STOPS = frozenset(".?!")


def segment(document: Document) -> Document:
    """The stage that adds tokens and sentences."""
    tokens = tokenize(without_attachments(document.text))
    return replace(document, tokens=tokens, sentences=split_sentences(document.text, tokens))


def split_sentences(text: str, tokens: Sequence[Token]) -> tuple[Sentence, ...]:
    """A sentence ends at a full stop or with its line. A line break inside a sentence is therefore only a wrap."""
    stops = (index for index, token in enumerate(tokens[:-1]) if token.form in _STOPS)
    cuts = {index + 1 for index in stops if _ends_sentence(tokens, index)}
    cuts.update(bisect_left(tokens, line.start, key=attrgetter("start")) for line in find_lines(text))
    return _between(sorted(cuts), len(tokens))


def split_at_empty_lines(text: str, tokens: Sequence[Token]) -> tuple[Sentence, ...]:
    """The sentences of a text that came from CoNLL."""
    gaps = (text[previous.end : token.start] for previous, token in pairwise(tokens))
    return _between((index for index, gap in enumerate(gaps, 1) if len(_LINE_BREAK.findall(gap)) > 1), len(tokens))


def _between(cuts: Iterable[int], count: int) -> tuple[Sentence, ...]:
    return tuple(Sentence(first, stop) for first, stop in pairwise([0, *cuts, count]) if first < stop)


def _ends_sentence(tokens: Sequence[Token], index: int) -> bool:
    if tokens[index + 1].glued or tokens[index + 1].form[0].islower():
        return False
    word = tokens[max(index - 1, 0)]
    # A lone letter is an initial (E. Coli, A.I.N.E.), unless it ends a unit (U/L) or a figure (38ºC).
    is_initial = len(word.form) == 1 and word.form.isalpha() and (not word.glued or tokens[index - 2].form == ".")
    return not is_initial and fold(word.form) not in boundaries.INSIDE_NAMES
