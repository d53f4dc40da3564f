"""The stage that gives mentions their codes, or declines to."""

from collections.abc import Sequence, Set
from dataclasses import replace
from functools import lru_cache

from rebotica.document import NO_CONCEPT, Concept, Document, Mention
from rebotica.formats.records import read_record
from rebotica.linking import lexicon
from rebotica.linking import stored as files
from rebotica.linking.candidates import Retriever
from rebotica.linking.index import TermIndex
from rebotica.linking.keys import same_name, spelling
from rebotica.linking.matcher import Matcher
from rebotica.linking.queries import DocumentQueries, Glossary, Query
from rebotica.linking.ranking import Ranker
from rebotica.linking.stored import LinkerLayout, StoredLinker
from rebotica.parts import Part
from rebotica.runtime import OnnxScorer

_CACHED_MENTIONS = 4096
_RUNNERS_UP = 9


class Linker:
    """A spelling that training has seen keeps its code. Any other is matched against all the terms."""

    def __init__(
        self, settings: LinkerLayout, stored: StoredLinker, matcher: Matcher | None, given: Sequence[TermIndex] = ()
    ) -> None:
        self.settings, self.stored, self.given = settings, stored, given
        self.threshold, self.keys = stored.threshold, stored.keys
        self.lexicon = lexicon.Lexicon(stored.senses)
        self.glossary = Glossary(stored.glossary, self.keys)
        held = [*(terms.terminology() for terms in stored.lists), self.lexicon.terminology()]
        self.indexes = [*given, *(TermIndex.build(terminology, self.keys) for terminology in held)]
        # A list that the model knows and the user gives again would only be searched twice.
        searched = [index for index in self.indexes if index in given or not any(map(index.repeats, given))]
        self.retriever = Retriever(searched, stored.substance_shares, settings.candidates, settings.synonyms)
        self.ranker = Ranker(settings.method, stored.weights, self.retriever, self.lexicon.labels, matcher, self.keys)
        self._search = lru_cache(_CACHED_MENTIONS)(self._search_afresh)
        self._known = lru_cache(_CACHED_MENTIONS)(self._known_afresh)

    @classmethod
    def load(cls, part: Part, given: Sequence[TermIndex] = (), medicines: object = None) -> "Linker":
        stored = read_record(part.folder / files.LINKER_FILE, StoredLinker)
        matcher = Matcher(OnnxScorer(part.folder / files.MATCHER)) if "bpool" in stored.weights else None
        return cls(part.settings(LinkerLayout), stored, matcher, given)

    def __call__(self, document: Document, runners_up: bool = True) -> Document:
        """Without `runners_up` the codes are the same, and a known spelling needs no search."""
        names = DocumentQueries(document, self.glossary)
        linked = []
        for mention in document.mentions:
            ranked = self.rank(mention, document.text, names, runners_up)
            is_sure = bool(ranked) and (ranked[0].confidence or -1) >= self.threshold
            concept = ranked[0] if is_sure and mention.label not in self.settings.uncoded_labels else None
            others = ranked[bool(concept) :][:_RUNNERS_UP] if runners_up else ()
            linked.append(replace(mention, concept=concept, candidates=tuple(others)))
        return replace(document, mentions=tuple(linked))

    def lookup(self, term: str) -> list[Concept]:
        return self.rank(Mention(0, len(term), "", term), term, DocumentQueries(Document("", term), self.glossary))

    def rank(self, mention: Mention, text: str, names: DocumentQueries, runners_up: bool = True) -> list[Concept]:
        """A concept for each candidate code, the one to answer with first."""
        context = lexicon.context_of(text, mention) if self.lexicon.is_ambiguous(mention.text) else ()
        ranked = list(self._known(mention.text, frozenset(context)))
        if ranked and (definition := names.definition(mention.text)):
            # The writer's own definition outweighs what the abbreviation meant in other documents.
            defined = [concept for concept in self._known(definition.text, frozenset()) if concept.code != NO_CONCEPT]
            found = defined or self._search((definition,), mention.label)
            if found and found[0].confidence and same_name(definition.key, self.keys.of(found[0].term)):
                ranked = [found[0], *ranked] if found[0].code != ranked[0].code else ranked
        if runners_up or not ranked:
            ranked += self._search(names.queries(mention.text), mention.label)
        best: dict[str, Concept] = {}
        for concept in ranked:
            best.setdefault(concept.code, concept)
        return list(best.values())

    def name_of(self, code: str) -> str:
        """A concept's term: from the user's terminologies, or else the model's, or else its commonest spelling."""
        if code == NO_CONCEPT:
            return ""
        return next((terms[0].text for index in self.indexes if (terms := index.with_code(code))), "")

    def _known_afresh(self, text: str, context: Set[str]) -> tuple[Concept, ...]:
        """The codes that need no search: from a user's own table, then from training."""
        precision = self.stored.lexicon_precision
        learnt = [
            self._concept(sense.code, sense.text, lexicon.SOURCE, share * precision)
            for sense, share in self.lexicon.look_up(text, context)
        ]
        # A terminology may well have a concept that did not exist when the corpus was annotated.
        lacks_concept = bool(learnt) and learnt[0].code == NO_CONCEPT
        for index in self.indexes[:-1]:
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
