"""What a stored column tagger consists of, and how a sentence is shown to it."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel, Field

from rebotica.document import Sentence, Token
from rebotica.recognizers.tags import TagSet

KIND = "column-tagger"
SPELLING_NETWORK, CONTEXT_NETWORK, WORD_TABLES = "spelling.onnx", "context.onnx", "words.npz"
# The context network's input for the lengths of padded rows. Release 2's networks lack it.
LENGTHS = "lengths"
# What stands before a token. A line break counts as a space, so wrapping a text changes nothing. Stored networks
# have rows for other gaps too, which are never used.
SPACE, GLUED, SENTENCE_START = 0, 1, 3
GAPS = 2 * SENTENCE_START
# A spelling's vector, and the log-odds with which it hints at a mention, are kept as whole numbers of these steps.
VECTOR_STEP, HINT_STEP = 1 / 24, 1 / 8
# Every sentence is read as if it ended in one full stop, whatever it ends in.
FULL_STOP = "."
# Signs that can end a mention or tell its result, as in Ca++, Sintrom® and 40 %.
_MEANINGFUL_SIGNS = frozenset("+%®™°")
_OPENING_BRACKETS = {")": "(", "]": "["}


class ColumnLayout(BaseModel):
    """Model folders store this, so a new field needs a default that changes nothing."""

    columns: list[list[str]] = Field(min_length=1)
    skip_below: float = 0.0
    reach: int = 0
    least_chance: float = 0.0
    span_chance: float = 0.0

    def tag_sets(self) -> list[TagSet]:
        return [TagSet(labels, "BIOES") for labels in self.columns]


def without_outer_punctuation(tokens: Sequence[Token], sentence: Sentence) -> Sentence:
    """A sentence less its bullet, quotes and closing signs. A bracket stays if its pair does. It may be empty."""
    first, stop = sentence
    while first < stop and not tokens[first].form[0].isalnum():
        first += 1
    end = stop
    while first < stop and not _can_end(tokens[stop - 1].form):
        stop -= 1
    for place in range(stop, end):
        if opening := _OPENING_BRACKETS.get(tokens[place].form):
            forms = [token.form for token in tokens[first:place]]
            return Sentence(first, place + 1 if forms.count(opening) > forms.count(tokens[place].form) else stop)
    return Sentence(first, stop)


def _can_end(form: str) -> bool:
    return form[0].isalnum() or form in _MEANINGFUL_SIGNS


def ranges(firsts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """All the numbers of several ranges, one range after another."""
    lengths = stops - firsts
    return np.repeat(stops - lengths.cumsum(), lengths) + np.arange(lengths.sum())
