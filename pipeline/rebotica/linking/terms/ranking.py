"""A confidence for each candidate: logistic regression over what the linker's method looks at."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass

import numpy as np
from rapidfuzz.distance import OSA

from rebotica.linking.terms.candidates import Retriever, TermCandidate
from rebotica.linking.terms.look_alikes import is_look_alike
from rebotica.linking.terms.matcher import Matcher
from rebotica.linking.terms.queries import Origin
from rebotica.linking.terms.stored import LinkerLayout
from rebotica.terminology.keys import Keys, near_miss, same_name

BIAS = "bias"
# Beyond the closest few, no candidate has a chance, and comparing their words takes time.
_COMPARED = 8
_SHORT_NAME = 5
_SURE = 8.0
Features = dict[str, float]


@dataclass(frozen=True)
class TermRanker:
    """Without weights, only the same name counts."""

    layout: LinkerLayout
    weights: Mapping[str, float]
    retriever: Retriever
    labels: Mapping[str, Set[str]]
    matcher: Matcher | None
    keys: Keys

    def __call__(self, candidates: Sequence[TermCandidate], label: str) -> list[tuple[TermCandidate, float]]:
        """The best candidate of each code, with its confidence, the likeliest first."""
        if self.layout.guarded and all(map(self.is_ruled_out, candidates[:_COMPARED])):
            scored = [(candidate, 0.0) for candidate in candidates[:_COMPARED]]
        elif self.weights:
            described = self.describe(candidates, label)
            scored = [(candidate, self._confidence(candidate, features)) for candidate, features in described]
        else:
            scored = [(candidate, float(_is_same(candidate) and not candidate.outranked)) for candidate in candidates]
        best: dict[str, tuple[TermCandidate, float]] = {}
        for candidate, confidence in sorted(scored, key=lambda pair: (-pair[1], pair[0].outranked)):
            best.setdefault(candidate.term.code, (candidate, confidence))
        return list(best.values())

    def describe(self, candidates: Sequence[TermCandidate], label: str) -> list[tuple[TermCandidate, Features]]:
        if self.layout.method in ("features", "mix"):
            candidates = candidates[:_COMPARED]
            rows = [self._features(candidate, candidates, label) for candidate in candidates]
        else:
            rows = [
                {"similarity": found.similarity} if self.layout.method == "levenshtein" else {} for found in candidates
            ]
        if self.matcher and candidates:
            odds = self.matcher([(candidate.query.text, candidate.term.text) for candidate in candidates])
            for candidate, row, value in zip(candidates, rows, odds.tolist(), strict=True):
                is_settled = self.layout.method == "mix" and _is_same(candidate)
                row["bpool"] = 0.0 if is_settled else min(value, _SURE) / _SURE
        return list(zip(candidates, rows, strict=True))

    def is_ruled_out(self, candidate: TermCandidate) -> bool:
        if candidate.outranked or self.retriever.is_retired(candidate):
            return True
        if self.layout.guarded:
            query, term = candidate.query, candidate.term
            return query.has_more_parts_than(term.key) or is_look_alike(query.key, term.key, self.keys)
        cores = self.keys.core(candidate.query.key), self.keys.core(candidate.term.key)
        return self.layout.method in ("features", "mix") and near_miss(*cores)

    def _confidence(self, candidate: TermCandidate, features: Features) -> float:
        return 0.0 if self.is_ruled_out(candidate) else probability(self.weights, features)

    def _features(self, candidate: TermCandidate, others: Sequence[TermCandidate], label: str) -> Features:
        query, term, is_same = candidate.query, candidate.term, _is_same(candidate)
        rivals = [other for other in others if other.term.code != term.code and not other.outranked]
        own_core, term_core = self.keys.core(query.key), self.keys.core(term.key)
        own_words, term_words = set(own_core.split()), set(term_core.split())
        edits = OSA.distance(query.key.replace(" ", ""), term.key.replace(" ", ""))
        known_labels = self.labels.get(term.code)
        features = {
            "similarity": 2 * candidate.similarity,
            "same": is_same,
            "same_core": not is_same and same_name(own_core, term_core),
            "one_edit": not is_same and edits == 1,
            "two_edits": not is_same and edits == 2,
            "short": not is_same and len(query.key) <= _SHORT_NAME,
            "same_start": query.key[0] == term.key[:1] or is_same,
            "query_covered": 1.0 if is_same else _weakest_word(own_words, term_words),
            "term_covered": 1.0 if is_same else _weakest_word(term_words, own_words),
            "margin": 2 * (candidate.similarity - max((rival.similarity for rival in rivals), default=0.5)),
            "beaten": any(rival.query.origin == Origin.MENTION and _is_same(rival) for rival in rivals),
            "first": candidate.term.code == others[0].term.code,
            "learnt": bool(known_labels),
            "other_label": bool(label and known_labels and label not in known_labels),
            "substance": 1.0 if known_labels else self.retriever.substance_share(term.code),
            f"from_{query.origin}": True,
        }
        return {name: float(value) for name, value in features.items()}


def probability(weights: Mapping[str, float], features: Features) -> float:
    odds = weights[BIAS] + sum(weights.get(name, 0) * value for name, value in features.items())
    return float(1 / (1 + np.exp(-odds)))


def _is_same(candidate: TermCandidate) -> bool:
    return same_name(candidate.query.key, candidate.term.key)


def _weakest_word(words: Set[str], others: Set[str]) -> float:
    """How well the word that is matched worst is matched. A salt or a modifier on one side alone gives a low value."""
    return min(
        (max((OSA.normalized_similarity(word, other) for other in others), default=0) for word in words), default=0
    )
