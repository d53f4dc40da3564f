"""Proposing terms for a mention, by Levenshtein distance between characters and between words (Xiong et al.)."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from rebotica.document import NO_CONCEPT
from rebotica.linking.terms import lexicon
from rebotica.linking.terms.queries import Origin, Query
from rebotica.linking.terms.stored import LinkerLayout
from rebotica.terminology import codes
from rebotica.terminology.index import Entry, TermIndex
from rebotica.terminology.keys import same_name, spelling, unordered

# The trigram index hands on this many terms for each that is wanted.
_SHORTLIST_FACTOR = 1.5
# A guarded linker accepts only small slips, and a term that shares fewer trigrams is no such.
_LEAST_SHARED = 0.45
_CONCEPTS_WITH_SYNONYMS = 3
_SYNONYMS_A_CONCEPT = 5
_CACHED_CODES = 1 << 14


class TermCandidate(NamedTuple):
    query: Query
    term: Entry
    terminology: TermIndex
    similarity: float
    outranked: bool = False  # another code has the same name and a better claim to it

    @property
    def is_learnt(self) -> bool:
        return self.terminology.source == lexicon.SOURCE


def similarity(key: str, other: str) -> float:
    """The best of the character-level measure, with or without word order and spaces, and the word-level one."""
    best = Levenshtein.normalized_similarity(key.replace(" ", ""), other.replace(" ", ""))
    if " " in key and " " in other:
        by_words = Levenshtein.normalized_similarity(key.split(), other.split())
        return max(best, by_words, Levenshtein.normalized_similarity(unordered(key), unordered(other)))
    return best


class Retriever:
    """`substance_shares` gives, for each family of ids, the share that are substances and not products."""

    def __init__(self, indexes: Sequence[TermIndex], substance_shares: Mapping[str, float], layout: LinkerLayout):
        self.indexes, self.substance_shares = indexes, substance_shares
        self.size, self.synonyms, self._is_guarded = layout.candidates, layout.synonyms, layout.guarded
        self.ambiguous: Set[str] = frozenset()  # spellings that name nothing without a context
        self._releases = [index for index in indexes if len(index.arrays["inactive"])]
        self._standing = lru_cache(_CACHED_CODES)(self._standing_afresh)

    def __call__(self, queries: Sequence[Query]) -> list[TermCandidate]:
        """The most similar first."""
        found = [candidate for query in queries for candidate in self._matches(query) if self._is_usable(candidate)]
        found = self._distinct(sorted(found, key=lambda candidate: -candidate.similarity))
        if self.synonyms:
            found = self._distinct([*found[: self.size], *self._synonyms(found)])
        return found if self.synonyms else found[: self.size]

    def with_same_name(self, query: Query) -> TermCandidate | None:
        """The code with the best claim to this very name."""
        terms = [(term, index) for index in self.indexes for term in index.with_key(query.key)]
        found = [TermCandidate(query, term, index, 1.0) for term, index in terms if same_name(query.key, term.key)]
        usable = [candidate for candidate in found if self._is_usable(candidate) and not self.is_retired(candidate)]
        return self._distinct(usable)[0] if usable else None

    def is_ambiguous(self, text: str) -> bool:
        return bool(self.ambiguous) and spelling(text) in self.ambiguous

    def is_retired(self, candidate: TermCandidate) -> bool:
        """A learnt code is still given when it is inactive, but a listed one is not."""
        return not candidate.is_learnt and self.is_inactive(candidate.term.code)

    def substance_share(self, code: str) -> float:
        return self.substance_shares.get(codes.family(code), 0.5)

    def is_inactive(self, code: str) -> bool:
        return any(index.is_inactive(code) for index in self._releases)

    def _matches(self, query: Query) -> Iterator[TermCandidate]:
        for index in self.indexes:
            if query.origin == Origin.GLOSSARY:
                terms = index.with_key(query.key)
            else:
                terms = index.shortlist(query.key, int(self.size * _SHORTLIST_FACTOR), _LEAST_SHARED * self._is_guarded)
            for term in terms:
                yield TermCandidate(query, term, index, similarity(query.key, term.key))

    def _is_usable(self, candidate: TermCandidate) -> bool:
        """That one name has no concept says nothing of a similar one."""
        if candidate.is_learnt and self.is_ambiguous(candidate.term.text):
            return False
        return candidate.term.code != NO_CONCEPT or (
            candidate.query.origin == Origin.MENTION and same_name(candidate.query.key, candidate.term.key)
        )

    def _synonyms(self, found: Sequence[TermCandidate]) -> Iterator[TermCandidate]:
        """The other terms of the closest concepts, which the paper's STS2 adds."""
        closest: dict[str, Query] = {}
        for candidate in found:
            if len(closest) < _CONCEPTS_WITH_SYNONYMS and candidate.term.code != NO_CONCEPT:
                closest.setdefault(candidate.term.code, candidate.query)
        for code, query in closest.items():
            terms = [(term, index) for index in self.indexes for term in index.with_code(code)]
            for term, index in terms[:_SYNONYMS_A_CONCEPT]:
                yield TermCandidate(query, term, index, similarity(query.key, term.key))

    def _distinct(self, found: Sequence[TermCandidate]) -> list[TermCandidate]:
        """One candidate for each code under each name. Where codes share a name, the best claim comes first."""
        room = self.size + self.synonyms * _CONCEPTS_WITH_SYNONYMS * _SYNONYMS_A_CONCEPT
        by_name: dict[tuple[str, bool], dict[str, list[TermCandidate]]] = {}
        for candidate in found:
            name = (unordered(candidate.term.key), candidate.query.origin == Origin.MENTION)
            if name in by_name or len(by_name) < room:
                by_name.setdefault(name, defaultdict(list))[candidate.term.code].append(candidate)
        distinct = []
        for rivals in by_name.values():
            ranked = sorted(rivals.values(), key=self._claim, reverse=True) if len(rivals) > 1 else rivals.values()
            distinct += [same[0]._replace(outranked=True) if place else same[0] for place, same in enumerate(ranked)]
        return distinct

    def _claim(self, same: Sequence[TermCandidate]) -> tuple[float, ...]:
        is_own = any(candidate.terminology.own for candidate in same)
        if self._is_guarded:
            # DrugCentral gives a name to its product, its substance and its salt. Another list tells which is meant.
            sources = {candidate.terminology.source for candidate in same}
            is_current = not self.is_inactive(same[0].term.code)
            # Where they disagree, the last list is dm+d, whose ids are the newest.
            agreement = (lexicon.SOURCE in sources, is_current, len(sources), self.indexes[-1].source in sources)
            return same[0].similarity, is_own, *agreement, *self._standing(same[0].term.code)
        return same[0].similarity, is_own, *self._standing(same[0].term.code)

    def _standing_afresh(self, code: str) -> tuple[float, ...]:
        holders = [index for index in self.indexes if index.with_code(code)]
        return (
            code != NO_CONCEPT,
            any(index.source == lexicon.SOURCE for index in holders),
            not self.is_inactive(code),
            not any(index.is_product(code) for index in self.indexes),
            not codes.is_national(code),
            len({index.source for index in holders}),
            self.substance_share(code),
        )
