"""Running any of the networks over a document: windows, batches and decoding."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np

from rebotica.document import Document, Mention, Token
from rebotica.recognizers.spans import Span, to_mentions
from rebotica.recognizers.tags import TagSet, Viterbi
from rebotica.recognizers.words.features import Featurizer

T = TypeVar("T")
Scorer = Callable[[dict[str, np.ndarray]], np.ndarray]
Window = tuple[int, np.ndarray]  # its first token, and its scores
_BATCH_TOKENS = 2048
_PADDING_ALLOWED = 48
_SENTENCES_AT_ONCE = 256


def window_starts(length: int, window: int, stride: int) -> list[int]:
    """The starts of full windows that cover a sentence."""
    return [*range(0, length - window, stride), max(length - window, 0)]


def batches(items: Sequence[T], length: Callable[[T], int], tokens: int, padding: float) -> Iterator[list[T]]:
    """Group items of similar length into batches, with limits on a batch's size and on its padding."""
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


class NeuralRecognizer:
    """Each document is scored by itself, because int8 scales depend on the batch and a result must not."""

    def __init__(self, featurizer: Featurizer, scorer: Scorer) -> None:
        self.featurizer = featurizer
        self.scorer = scorer
        self.tags = TagSet(featurizer.vocabulary.labels, featurizer.layout.scheme)
        self.viterbi = Viterbi(self.tags, np.array(featurizer.vocabulary.transitions))

    def __call__(self, documents: Sequence[Document]) -> list[tuple[Mention, ...]]:
        return [self._find(document) for document in documents]

    def _find(self, document: Document) -> tuple[Mention, ...]:
        spans: list[Span] = []
        for offset in range(0, len(document.sentences), _SENTENCES_AT_ONCE):
            bounds = document.sentences[offset : offset + _SENTENCES_AT_ONCE]
            sentences = [document.tokens[first:stop] for first, stop in bounds]
            for (first, _), found in zip(bounds, self.spans(sentences), strict=True):
                spans += [span.shifted(first) for span in found]
        return to_mentions(document, spans)

    def spans(self, sentences: Sequence[Sequence[Token]]) -> list[list[Span]]:
        return [self.tags.decode(ids) for ids in self.viterbi.best_tags(self.score(sentences))]

    def score(self, sentences: Sequence[Sequence[Token]]) -> list[np.ndarray]:
        """Each word's tag scores."""
        window = self.featurizer.window
        passages = [self.featurizer.passage(tokens) for tokens in sentences]
        cuts = [
            (index, first, min(window, len(tokens)))
            for index, tokens in enumerate(sentences)
            for first in window_starts(len(tokens), window, self._stride())
        ]
        scored: list[list[Window]] = [[] for _ in sentences]
        for batch in batches(cuts, lambda cut: cut[2], _BATCH_TOKENS, _PADDING_ALLOWED):
            inputs = self.featurizer.collate([passages[index].cut(first, first + size) for index, first, size in batch])
            for (index, first, size), padded in zip(batch, self.scorer(inputs), strict=True):
                scored[index].append((first, padded[:size]))
        return [self._join(len(tokens), windows) for tokens, windows in zip(sentences, scored, strict=True)]

    def _stride(self) -> int:
        margin = self.featurizer.window // 8
        return self.featurizer.window - 2 * margin

    def _join(self, length: int, windows: Sequence[Window]) -> np.ndarray:
        """A word's scores come from the window where it is most central."""
        if len(windows) == 1:
            return windows[0][1]
        joined = np.zeros((length, len(self.tags)), np.float32)
        centrality = np.full(length, -1)
        for first, scores in windows:
            positions = np.arange(len(scores))
            depth = np.minimum(positions, positions[::-1])
            is_better = depth > centrality[first + positions]
            joined[first + positions[is_better]] = scores[is_better]
            centrality[first + positions[is_better]] = depth[is_better]
        return joined
