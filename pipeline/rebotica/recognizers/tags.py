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
        """The best tags. Only the stretches in doubt, a few words in a hundred, need the search."""
        ids = np.zeros(len(scores), np.int64)
        in_doubt = scores[:, 1:].max(axis=1, initial=-np.inf) + self._DECISIVE_MARGIN > scores[:, OUTSIDE]
        if in_doubt.any():
            edges = np.flatnonzero(np.diff(in_doubt, prepend=False, append=False))
            for first, stop in edges.reshape(-1, 2):
                ids[first:stop] = self.search(scores[first:stop])
        return ids

    def search(self, scores: np.ndarray) -> list[int]:
        best = self.transitions[OUTSIDE] + scores[0]
        came_from = []
        for step in scores[1:]:
            paths = best[:, None] + self.transitions
            came_from.append(paths.argmax(axis=0))
            best = paths.max(axis=0) + step
            best -= best.max()  # keeps float32 precise over a very long stretch
        path = [int((best + self.transitions[:, OUTSIDE]).argmax())]
        for previous in reversed(came_from):
            path.append(int(previous[path[-1]]))
        return path[::-1]
