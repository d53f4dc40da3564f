"""What a stored column tagger consists of, and how tokens are joined."""

import re
from operator import attrgetter

import numpy as np
from pydantic import BaseModel, Field

from rebotica.document import Document
from rebotica.recognizers.tags import TagSet

KIND = "column-tagger"
SPELLING_NETWORK, CONTEXT_NETWORK, WORD_TABLES = "spelling.onnx", "context.onnx", "words.npz"
# What stands before a token. The first token of a sentence has SENTENCE_START added.
SPACE, GLUED, LINE_BREAK, SENTENCE_START = range(4)
GAPS = 2 * SENTENCE_START
# A spelling's vector, and the log-odds with which it hints at a mention, are kept as whole numbers of these steps.
VECTOR_STEP, HINT_STEP = 1 / 24, 1 / 8
_LINE_BREAK = re.compile(r"[\n\r\f\v\x85\u2028\u2029]")


class ColumnLayout(BaseModel):
    """Model folders store this, so a new field needs a default that changes nothing."""

    columns: list[list[str]] = Field(min_length=1)
    skip_below: float = 0.0
    least_chance: float = 0.0

    def tag_sets(self) -> list[TagSet]:
        return [TagSet(labels, "BIOES") for labels in self.columns]


def gaps_of(document: Document) -> np.ndarray:
    tokens = document.tokens
    gaps = np.fromiter(map(attrgetter("glued"), tokens), np.int64, len(tokens))
    starts = np.fromiter(map(attrgetter("start"), tokens), np.int64, len(tokens))
    after_breaks = starts.searchsorted([found.start() for found in _LINE_BREAK.finditer(document.text)])
    gaps[after_breaks[after_breaks < len(tokens)]] = LINE_BREAK
    gaps[:1] = LINE_BREAK
    gaps[[sentence.first for sentence in document.sentences]] += SENTENCE_START
    return gaps


def ranges(firsts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """All the numbers of several ranges, one range after another."""
    lengths = stops - firsts
    return np.repeat(stops - lengths.cumsum(), lengths) + np.arange(lengths.sum())
