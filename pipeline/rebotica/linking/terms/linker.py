"""The stage that gives mentions their codes, or declines to."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from functools import lru_cache

from rebotica.document import NO_CONCEPT, Concept, Document, Mention, changed
from rebotica.linking.terms import lexicon
from rebotica.linking.terms.candidates import Retriever
from rebotica.linking.terms.matcher import Matcher
from rebotica.linking.terms.queries import DocumentQueries, Glossary, Query
from rebotica.linking.terms.ranking import TermRanker
from rebotica.linking.terms.stored import LinkerLayout, StoredLinker
from rebotica.terminology.index import TermIndex
from rebotica.terminology.keys import same_name, spelling

CACHED_MENTIONS = 8192
_RUNNERS_UP = 9


class TermLinker:
    """A spelling that training has seen keeps its code. Any other is matched against all the terms.

    Release 1's models and the papers' methods run on this class as it is, so what it answers must not change.
    `held` are the model's own indexes, in the order in which they name concepts, and `given` are the user's.
    """

    def __init__(
        self,
        settings: LinkerLayout,
        stored: StoredLinker,
        held: Sequence[TermIndex],
        given: Sequence[TermIndex] = (),
        matcher: Matcher | None = None,
    ) -> None:
        self.settings, self.stored, self.given = settings, stored, given
        self.threshold, self.keys = stored.threshold, stored.keys
        self.lexicon = lexicon.Lexicon(stored.senses, settings.strict_lexicon)
        self.glossary = Glossary(stored.glossary, self.keys, stored.glossary_entries, settings.guarded)
        self.indexes = [*given, *held]
        # A list that the model knows and the user gives again would only be searched twice.
        searched = [*given, *(index for index in held if not any(map(index.repeats, given)))]
        self.retriever = Retriever(searched, stored.substance_shares, settings)
        self.ranker = TermRanker(settings, stored.weights, self.retriever, self.lexicon.labels, matcher, self.keys)
        self._search = lru_cache(CACHED_MENTIONS)(self._search_afresh)
        self._name = lru_cache(CACHED_MENTIONS)(self._name_afresh)
        self._known = lru_cache(CACHED_MENTIONS)(self._known_afresh)

    def __call__(self, document: Document, runners_up: bool = True) -> Document:
        """Without `runners_up` the codes are the same, and a known spelling needs no search."""
        linked = []
        for mention, ranked in zip(document.mentions, self.rank(document, runners_up), strict=True):
            is_sure = bool(ranked) and (ranked[0].confidence or -1) >= self.threshold
            concept = ranked[0] if is_sure and mention.label not in self.settings.uncoded_labels else None
            others = ranked[bool(concept) :][:_RUNNERS_UP] if runners_up else ()
            linked.append(changed(mention, concept=concept, candidates=tuple(others)))
        return replace(document, mentions=tuple(linked))

    def lookup(self, term: str) -> list[Concept]:
        return next(self.rank(Document("", term, mentions=(Mention(0, len(term), "", term),))))

    def rank(self, document: Document, runners_up: bool = True) -> Iterator[list[Concept]]:
        """For each mention, a concept for each candidate code, the one to answer with first."""
        names = self.queries_of(document)
        for mention in document.mentions:
            ranked = list(self._known(mention.text, self._context(document.text, mention), mention.label))
            if ranked and (defined := self._as_defined(names.definition(mention.text), mention.label)):
                # The writer's own definition outweighs what the abbreviation meant in other documents.
                ranked = [defined, *ranked] if defined.code != ranked[0].code else ranked
            if runners_up or not ranked:
                ranked += self._search(names.queries(mention.text), mention.label)
            yield distinct(ranked)

    def queries_of(self, document: Document) -> DocumentQueries:
        return DocumentQueries(document, self.glossary)

    def name_of(self, code: str) -> str:
        """A concept's term: from the user's terminologies, or else the model's, or else its commonest spelling."""
        if code == NO_CONCEPT:
            return ""
        return self._name(code)

    def names_of(self, code: str) -> list[str]:
        """All of a concept's terms, those from the corpus first."""
        if code == NO_CONCEPT:
            return []
        indexes = sorted(self.indexes, key=lambda index: index.source != lexicon.SOURCE)
        return list(dict.fromkeys(term.text for index in indexes for term in index.with_code(code)))

    def _name_afresh(self, code: str) -> str:
        return next((terms[0].text for index in self.indexes if (terms := index.with_code(code))), "")

    def _context(self, text: str, mention: Mention) -> frozenset[str]:
        return frozenset(lexicon.context_of(text, mention) if self.lexicon.is_ambiguous(mention.text) else ())

    def _as_defined(self, definition: Query | None, label: str) -> Concept | None:
        if not definition:
            return None
        known = [concept for concept in self._known(definition.text, frozenset(), label) if concept.code != NO_CONCEPT]
        found = known or self._search((definition,), label)
        is_its_name = found and found[0].confidence and same_name(definition.key, self.keys.of(found[0].term))
        return found[0] if is_its_name else None

    def _known_afresh(self, text: str, context: Set[str], label: str) -> tuple[Concept, ...]:
        """The codes that need no search: from a user's own table, then from training."""
        precision = self.stored.lexicon_precision
        learnt = [
            self._concept(sense.code, sense.text, lexicon.SOURCE, share * precision)
            for sense, share in self.lexicon.look_up(text, context, label)
        ]
        # A terminology may well have a concept that did not exist when the corpus was annotated.
        lacks_concept = bool(learnt) and learnt[0].code == NO_CONCEPT
        for index in self.indexes:
            if index.own or (lacks_concept and index in self.given):
                terms = [term for term in index.with_key(self.keys.of(text)) if spelling(term.text) == spelling(text)]
                terms = [term for term in terms if term.text == text] or terms
                listed = list(dict.fromkeys(term.code for term in terms))
                if len(listed) == 1 and not (learnt and learnt[0].code == listed[0]):
                    return (self._concept(listed[0], terms[0].text, index.source, precision), *learnt)
        return tuple(learnt)

    def _search_afresh(self, queries: tuple[Query, ...], label: str) -> tuple[Concept, ...]:
        ranked = self.ranker(self.retriever(queries), label)[: _RUNNERS_UP + 1]
        return tuple(
            self._concept(found.term.code, found.term.text, found.terminology.source, sure) for found, sure in ranked
        )

    def _concept(self, code: str, term: str, source: str, confidence: float) -> Concept:
        return Concept(code, self.name_of(code), term, source, round(confidence, 3), self.retriever.is_inactive(code))


def distinct(ranked: Sequence[Concept]) -> list[Concept]:
    """The first concept of each code."""
    best: dict[str, Concept] = {}
    for concept in ranked:
        best.setdefault(concept.code, concept)
    return list(best.values())
