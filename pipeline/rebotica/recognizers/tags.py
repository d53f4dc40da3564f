"""Spans as tags, and the best sequence of tags for a network's scores."""

from collections.abc import Iterable, Sequence

import numpy as np

from rebotica.recipes.settings import Scheme
from rebotica.recognizers.spans import Span

OUTSIDE = 0
_FORBIDDEN = -1e4


class TagSet:
    """Tag 0 is outside; then each label has one tag for each position of the scheme."""

    def __init__(self, labels: Sequence[str], scheme: Scheme) -> None:
        self.positions = scheme.replace("O", "")
        self.tags = [("O", "")] + [(position, label) for label in labels for position in self.positions]
        self._ids = {tag: index for index, tag in enumerate(self.tags)}

    def __len__(self) -> int:
        return len(self.tags)

    def encode(self, spans: Iterable[Span], length: int) -> list[int]:
        ids = [OUTSIDE] * length
        for first, stop, label in spans:
            inside = self._ids["I", label]
            begin = self._ids.get(("B", label), inside)
            ids[first:stop] = [inside] * (stop - first)
            ids[stop - 1] = self._ids.get(("E", label), inside)
            ids[first] = self._ids.get(("S", label), begin) if stop - first == 1 else begin
        return ids

    def encode_one(self, label: str, length: int) -> list[int]:
        """The tags of a mention that stands alone."""
        return self.encode([Span(0, length, label)], length)

    def decode(self, ids: np.ndarray) -> list[Span]:
        spans: list[Span] = []
        for index in np.flatnonzero(ids).tolist():
            position, label = self.tags[ids[index]]
            if position in "IE" and spans and spans[-1].stop == index and spans[-1].label == label:
                spans[-1] = spans[-1]._replace(stop=index + 1)
            else:
                spans.append(Span(index, index + 1, label))
        return spans

    def constraints(self) -> np.ndarray:
        """A large penalty for each pair of tags that the scheme rules out."""
        allowed = [[self._may_follow(before, after) for after in self.tags] for before in self.tags]
        return np.where(allowed, 0, _FORBIDDEN).astype(np.float32)

    def _may_follow(self, before: tuple[str, str], after: tuple[str, str]) -> bool:
        if "B" not in self.positions:
            return True
        if after[0] in "IE":
            return before[0] in "BI" and before[1] == after[1]
        return "E" not in self.positions or before[0] not in "BI"


class Viterbi:
    """Decodes a sentence as if an outside tag stood before and after it."""

    # Where 'outside' leads by this much, no path through another tag wins in practice.
    _DECISIVE_MARGIN = 10.0

    def __init__(self, tags: TagSet, transitions: np.ndarray) -> None:
        self.transitions = transitions.astype(np.float32) + tags.constraints()

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        return self.best_tags([scores])[0]

    def best_tags(self, sentences: Sequence[np.ndarray]) -> list[np.ndarray]:
        """For each sentence's scores. Only the stretches in doubt need the search."""
        found = [np.zeros(len(scores), np.int64) for scores in sentences]
        stretches = [(row, part) for row, scores in enumerate(sentences) for part in self._in_doubt(scores)]
        paths = self.search_all([sentences[row][part] for row, part in stretches])
        for (row, part), path in zip(stretches, paths, strict=True):
            found[row][part] = path
        return found

    def search_all(self, stretches: Sequence[np.ndarray]) -> list[list[int]]:
        """The best path through each. They advance together, the longest first, and each drops out at its end."""
        if not stretches:
            return []
        lengths = np.array([len(scores) for scores in stretches])
        order = np.argsort(-lengths, kind="stable")
        firsts = (lengths.cumsum() - lengths)[order]
        still_going = np.searchsorted(-lengths[order], -np.arange(lengths.max()))
        scores = np.concatenate(stretches)
        came_from = np.zeros(scores.shape, np.int32)
        arriving = np.ascontiguousarray(self.transitions.T)
        best = self.transitions[OUTSIDE] + scores[firsts]
        for step, count in enumerate(still_going[1:].tolist(), 1):
            tokens = firsts[:count] + step
            paths = best[:count, None, :] + arriving
            came_from[tokens] = paths.argmax(axis=2)
            reached = paths.max(axis=2) + scores[tokens]
            best[:count] = reached - reached.max(axis=1, keepdims=True)  # keeps float32 precise over a long stretch
        last_tags = (best + self.transitions[:, OUTSIDE]).argmax(axis=1)
        found: list[list[int]] = [[] for _ in stretches]
        for index, first, tag in zip(order.tolist(), firsts.tolist(), last_tags.tolist(), strict=True):
            for token in reversed(range(first, first + lengths[index])):
                found[index].append(tag)
                tag = came_from.item(token, tag)
        return [path[::-1] for path in found]

    def _in_doubt(self, scores: np.ndarray) -> list[slice]:
        in_doubt = scores[:, 1:].max(axis=1, initial=-np.inf) + self._DECISIVE_MARGIN > scores[:, OUTSIDE]
        edges = np.flatnonzero(np.diff(in_doubt, prepend=False, append=False))
        return [slice(first, stop) for first, stop in edges.reshape(-1, 2).tolist()]
