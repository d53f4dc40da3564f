"""What RPCN (Ion, Păiș and Mitrofan) does unlike the other networks: more features, voting windows, and rules."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from rebotica.document import Token
from rebotica.recognizers.spans import Span
from rebotica.recognizers.words.features import (
    CHARACTERS,
    DASH_PREFIX,
    SUBSTANCE_LIKE,
    WORD_LENGTH,
    Featurizer,
    TaggerInput,
    character_ids,
)
from rebotica.recognizers.words.neural import NeuralRecognizer, Window
from rebotica.recognizers.words.rpcn_rules import apply_rules
from rebotica.text.folding import cognate, fold, strip_accents

END_LENGTH = 5
_SUBSTANCE_LIKE = re.compile(r"[A-Za-z]+-?\d|[A-Z][a-z]*[A-Z]|\d+[a-z]?-?[A-Z][A-Za-z]")


class RpcnFeaturizer(Featurizer):
    def passage(self, tokens: Sequence[Token], overrides: Mapping[str, str] | None = None) -> TaggerInput:
        passage = super().passage(tokens, overrides)
        self._add_shape_bits(tokens, passage.columns)
        return passage

    def _spell(self, form: str) -> dict[str, np.ndarray]:
        labels = len(self.vocabulary.labels)
        odds = self.vocabulary.word_odds.get(cognate(form), [1 / labels] * labels + [0.0])
        own = {"word_odds": np.array(odds, np.float32), "index_hot": relative_index_hot(strip_accents(form))}
        return super()._spell(form) | own

    @cached_property
    def _dash_prefixes(self) -> set[str]:
        return set(self.vocabulary.dash_prefixes)

    def _add_shape_bits(self, tokens: Sequence[Token], columns: np.ndarray) -> None:
        starts = [index for index, token in enumerate(tokens) if not (index and token.glued)]
        for first, stop in zip(starts, [*starts[1:], len(tokens)], strict=True):
            written = "".join(token.form for token in tokens[first:stop])
            columns[first:stop, SUBSTANCE_LIKE] = bool(_SUBSTANCE_LIKE.search(written[:WORD_LENGTH]))
            for index in range(first, stop - 1):
                columns[index, DASH_PREFIX] = fold(tokens[index].form) in self._dash_prefixes


class RpcnRecognizer(NeuralRecognizer):
    """A window starts at every word, and a word's tag is the vote of all the windows that hold it."""

    def spans(self, sentences: Sequence[Sequence[Token]]) -> list[list[Span]]:
        found = zip(super().spans(sentences), sentences, strict=True)
        return [apply_rules(spans, tokens, self.featurizer) for spans, tokens in found]

    def _stride(self) -> int:
        return 1

    def _join(self, length: int, windows: Sequence[Window]) -> np.ndarray:
        votes = np.zeros((length, len(self.tags)), np.float32)
        for first, scores in windows:
            votes[first : first + len(scores)] += np.exp(_log_softmax(scores))
        return np.log(votes + 1e-9)


def relative_index_hot(word: str) -> np.ndarray:
    """RPCN's affixes: each of the first and last five characters adds 1 / (its index + 1) to its own position."""
    vector = np.zeros(CHARACTERS, np.float32)
    for index in sorted({*range(len(word))[:END_LENGTH], *range(len(word))[-END_LENGTH:]}):
        vector[character_ids(word[index], 1)] += 1 / (index + 1)
    return vector


def _log_softmax(scores: np.ndarray) -> np.ndarray:
    shifted = scores - scores.max(axis=-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))
