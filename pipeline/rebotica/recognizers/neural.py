"""Running any of the networks over a document: windows, batches and decoding."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from rebotica.document import Document, Token
from rebotica.recognizers.features import Featurizer
from rebotica.recognizers.protocol import Span, to_mentions
from rebotica.recognizers.rpcn_rules import apply_rules
from rebotica.recognizers.tags import TagSet, Viterbi

T = TypeVar("T")
Scorer = Callable[[dict[str, np.ndarray]], np.ndarray]
_BATCH_TOKENS = 2048
_PADDING_ALLOWED = 48
_SENTENCES_AT_ONCE = 256


def window_starts(length: int, window: int, stride: int) -> list[int]:
    """The starts of full windows that cover a sentence."""
    return [*range(0, length - window, stride), max(length - window, 0)]


def batches(items: Sequence[T], length: Callable[[T], int], tokens: int, padding: float) -> Iterator[list[T]]:
    """Items of like length, up to a size and an amount of padding."""
    batch: list[T] = []
    real = 0
    for item in sorted(items, key=length):
        if batch and (length(item) * (len(batch) + 1) > tokens or length(item) * len(batch) - real > padding):
            yield batch
            batch, real = [], 0
        batch.append(item)
        real += length(item)
    if batch:
        yield batch


def log_softmax(scores: np.ndarray) -> np.ndarray:
    shifted = scores - scores.max(axis=-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))


class NeuralRecognizer:
    """A batch never holds two documents: int8 scales depend on the batch, and a result must not."""

    def __init__(self, featurizer: Featurizer, scorer: Scorer) -> None:
        self.featurizer = featurizer
        self.scorer = scorer
        self.tags = TagSet(featurizer.vocabulary.labels, featurizer.settings.scheme)
        self.viterbi = Viterbi(self.tags, np.array(featurizer.vocabulary.transitions))
        self._is_rpcn = featurizer.settings.kind == "rpcn"

    def __call__(self, document: Document) -> Document:
        spans: list[Span] = []
        for offset in range(0, len(document.sentences), _SENTENCES_AT_ONCE):
            bounds = document.sentences[offset : offset + _SENTENCES_AT_ONCE]
            sentences = [document.tokens[first:stop] for first, stop in bounds]
            for (first, _), tokens, scores in zip(bounds, sentences, self.score(sentences), strict=True):
                spans += [span.shifted(first) for span in self.decode(tokens, scores)]
        return replace(document, mentions=to_mentions(document, spans))

    def decode(self, tokens: Sequence[Token], scores: np.ndarray) -> list[Span]:
        spans = self.tags.decode(self.viterbi(scores))
        return apply_rules(spans, tokens, self.featurizer) if self._is_rpcn else spans

    def score(self, sentences: Sequence[Sequence[Token]]) -> list[np.ndarray]:
        """Each word's tag scores: from the window where it is most central or, in RPCN, by the vote of all."""
        window = self.featurizer.window
        margin = window // 8
        stride = 1 if self._is_rpcn else window - 2 * margin
        passages = [self.featurizer.passage(tokens) for tokens in sentences]
        totals = [np.zeros((len(tokens), len(self.tags)), np.float32) for tokens in sentences]
        centrality = [np.full(len(tokens), -1) for tokens in sentences]
        windows = [
            (index, first, min(window, len(tokens)))
            for index, tokens in enumerate(sentences)
            for first in window_starts(len(tokens), window, stride)
        ]
        for batch in batches(windows, lambda item: item[2], _BATCH_TOKENS, _PADDING_ALLOWED):
            inputs = self.featurizer.collate([passages[index].cut(first, first + size) for index, first, size in batch])
            for (index, first, size), padded in zip(batch, self.scorer(inputs), strict=True):
                scores, total = padded[:size], totals[index][first : first + size]
                if self._is_rpcn:
                    total += np.exp(log_softmax(scores))
                elif size == len(totals[index]):
                    total[:] = scores
                else:
                    depth = np.minimum(np.arange(size), np.arange(size)[::-1])
                    best = centrality[index][first : first + size]
                    total[depth > best] = scores[depth > best]
                    np.maximum(best, depth, out=best)
        return [np.log(total + 1e-9) for total in totals] if self._is_rpcn else totals
