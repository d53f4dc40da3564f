"""The sentence splitter. In doubt it does not split, since a mention cannot cross a sentence."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from rebotica.document import Document, Sentence, Token
from rebotica.text.attachments import without_attachments
from rebotica.text.folding import fold
from rebotica.text.tokens import tokenize

_ABBREVIATIONS = frozenset(
    re.findall(r"\w+", "ac acs ag anti antic aprox bil dr dra fact fig fosf hb ig inh prot sp spp sr sra st sulf vit")
)
_BULLETS = frozenset("-*•·–")
_LINE_BREAK = re.compile(r"\r\n?|[\n\f\v\x85\u2028\u2029]")
# Editors wrap at more columns than this, so a shorter line was ended on purpose.
_SHORT_LINE = 40


def segment(document: Document) -> Document:
    """The stage that adds tokens and sentences."""
    tokens = tokenize(without_attachments(document.text))
    return replace(document, tokens=tokens, sentences=split_sentences(document.text, tokens))


def split_sentences(text: str, tokens: Sequence[Token]) -> tuple[Sentence, ...]:
    sentences = []
    first = line_first = 0
    for index in range(1, len(tokens)):
        token, previous = tokens[index], tokens[index - 1]
        if token.glued:
            continue
        gap = text[previous.end : token.start]
        breaks = 0 if gap == " " else len(_LINE_BREAK.findall(gap))
        if (
            breaks > 1
            or (previous.form in ".?!" and _ends_sentence(tokens, index - 1))
            or (breaks and _starts_item(tokens[line_first:index], token))
        ):
            sentences.append(Sentence(first, index))
            first = index
        if breaks:
            line_first = index
    if tokens:
        sentences.append(Sentence(first, len(tokens)))
    return tuple(sentences)


def split_at_empty_lines(text: str, tokens: Sequence[Token]) -> tuple[Sentence, ...]:
    """The sentences of a text that came from CoNLL."""
    gaps = (text[previous.end : token.start] for previous, token in pairwise(tokens))
    cuts = [index for index, gap in enumerate(gaps, 1) if len(_LINE_BREAK.findall(gap)) > 1]
    return tuple(Sentence(first, stop) for first, stop in pairwise([0, *cuts, len(tokens)]) if first < stop)


def _ends_sentence(tokens: Sequence[Token], index: int) -> bool:
    if tokens[index + 1].form[0].islower():
        return False
    word = tokens[max(index - 1, 0)]
    # A lone letter is an initial (E. Coli, A.I.N.E.), unless it ends a unit (U/L) or a figure (38ºC).
    is_initial = len(word.form) == 1 and word.form.isalpha() and (not word.glued or tokens[index - 2].form == ".")
    return not is_initial and fold(word.form) not in _ABBREVIATIONS


def _starts_item(line: Sequence[Token], token: Token) -> bool:
    """Whether a line break before the token opens a list item or follows a heading, as opposed to wrapping."""
    if token.form in _BULLETS:
        return True
    is_short = sum(len(word.form) + (not word.glued) for word in line) < _SHORT_LINE
    return is_short and len(token.form) > 3 and token.form.istitle() and line[-1].form not in ".-"
