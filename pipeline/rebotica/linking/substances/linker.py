"""The linker that asks for evidence: of an abbreviation's meaning, of a bracket's being a synonym, of a typo."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

from rebotica.abbreviations.inventory import DEFINED, SUBSTANCE_KINDS
from rebotica.abbreviations.long_forms import fits_by_chance, has_initials_of, shared_stems
from rebotica.abbreviations.senses import SURE
from rebotica.abbreviations.stage import Abbreviations, shipped_abbreviations
from rebotica.document import NO_CONCEPT, AbbreviationSense, Concept, Document, Mention
from rebotica.linking.substances.clues import NoteClues
from rebotica.linking.substances.direct import FROM_REGISTER, CodeAnswer, DirectCodes, Route
from rebotica.linking.terms import lexicon
from rebotica.linking.terms.linker import CACHED_MENTIONS, TermLinker, distinct
from rebotica.linking.terms.matcher import Matcher
from rebotica.linking.terms.queries import DocumentQueries, Query
from rebotica.linking.terms.ranking import Features, probability
from rebotica.linking.terms.stored import LinkerLayout, StoredLinker
from rebotica.terminology.index import TermIndex
from rebotica.terminology.keys import same_name, spelling

if TYPE_CHECKING:
    from rebotica.medicines.stages import Medicines

_LONGEST_ABBREVIATION = 4
_LIKELY = 0.5
_SUREST = 0.999
_CONFIRMED = 0.8
# What is left of a name's usual meaning where the evidence is against it.
_DOUBTED = 0.1


class GuardedLinker(TermLinker):
    def __init__(
        self,
        settings: LinkerLayout,
        stored: StoredLinker,
        held: Sequence[TermIndex],
        given: Sequence[TermIndex] = (),
        matcher: Matcher | None = None,
        medicines: "Medicines | None" = None,
        abbreviations: Abbreviations | None = None,
    ) -> None:
        super().__init__(settings, stored, held, given, matcher)
        self._abbreviations = abbreviations
        self.retriever.ambiguous = stored.sense_codes.keys()
        self._codes = DirectCodes(self._spelt_afresh, self.retriever, self.glossary, medicines)
        self._names = DocumentQueries(Document("", ""), self.glossary)
        self._direct = lru_cache(CACHED_MENTIONS)(self._codes)
        self._searched = lru_cache(CACHED_MENTIONS)(self._searched_afresh)
        self._last_resort = lru_cache(CACHED_MENTIONS)(self._last_resort_afresh)
        self._spelt = lru_cache(CACHED_MENTIONS)(self._spelt_afresh)
        self._concept_of = lru_cache(CACHED_MENTIONS)(self._concept_of_afresh)

    def rank(self, document: Document, runners_up: bool = True) -> Iterator[list[Concept]]:
        clues = NoteClues(document)
        for mention in document.mentions:
            ranked = [self._concept_of(answer, mention.text) for answer in self.answers(mention, clues)]
            if runners_up:
                # They cannot be likelier than the answer leaves room for, nor than the answer.
                sure = (ranked[0].confidence or 0) if ranked else 0
                room = min(1 - sure, sure)
                others = [found._replace(share=found.share * room) for found in self._searched(mention.text, "")]
                ranked += [self._concept_of(answer, mention.text) for answer in others]
            yield distinct(ranked)

    def lookup(self, term: str) -> list[Concept]:
        return next(self.rank((self._abbreviations or shipped_abbreviations()).of_name(term)))

    def queries_of(self, document: Document) -> DocumentQueries:
        """Definitions and brackets are weighed here, and not by the ranker."""
        return self._names

    def answers(self, mention: Mention, clues: NoteClues) -> Sequence[CodeAnswer]:
        """The likeliest first."""
        spelt = self._spelt(mention.text, self._context(clues.text, mention), mention.label)
        senses = clues.senses(mention)
        if self._is_in_own_table(spelt):
            senses = tuple(sense for sense in senses if sense.kind == DEFINED)
        elif self.retriever.is_ambiguous(mention.text):
            return self._by_senses(mention, senses)
        usual = spelt or self._by_name(mention.text, mention.label)
        if senses and _is_surely_no_substance(senses[0]):
            return _doubted(usual)
        if usual and usual[0].route in FROM_REGISTER and self._codes.is_doubtful(mention, clues.has_dose(mention)):
            usual = _doubted(usual)
        long_form = clues.long_form(mention) if senses else ""
        if long_form and not (_is_likely(usual) and fits_by_chance(long_form, mention.text)):
            return self._by_definition(mention, long_form, usual)
        if _is_likely(usual):
            return usual
        beside = clues.other_name(mention.text)
        in_brackets = self._by_bracket(mention, beside) if beside else ()
        return [*(in_brackets or self._last_resort(mention.text, mention.label)), *usual]

    def evidence(self, answer: CodeAnswer, text: str) -> Features:
        """What the confidence of a code that needed no search rests on."""
        names = (text, answer.term) if answer.route == Route.ABBREVIATION else (text,)
        features = {
            answer.route.value: True,
            "support": max(self.lexicon.times_seen(name, answer.code) for name in names) ** 0.25,
            "short": len(spelling(text)) <= _LONGEST_ABBREVIATION,
            "length": min(len(text), 30) / 30,
        }
        return {name: float(value) for name, value in features.items()}

    def _concept_of_afresh(self, answer: CodeAnswer, text: str) -> Concept:
        if answer.route == Route.SEARCH:
            precision = 1.0
        elif self.stored.direct_weights and not self._is_in_own_table([answer]):
            precision = min(probability(self.stored.direct_weights, self.evidence(answer, text)), _SUREST)
        else:
            precision = self.stored.lexicon_precision
        concept = self._concept(answer.code, answer.term, answer.source, answer.share * precision)
        # A combination's code is made of its ingredients', and no list names it.
        return concept if concept.name or answer.code == NO_CONCEPT else replace(concept, name=answer.term)

    def _spelt_afresh(self, text: str, context: frozenset[str] = frozenset(), label: str = "") -> list[CodeAnswer]:
        precision = self.stored.lexicon_precision
        answers = [
            CodeAnswer(known.code, known.term, known.source, Route.LEARNT, min((known.confidence or 0) / precision, 1))
            for known in self._known(text, context, label)
        ]
        return self._confirmed(text, answers) if len(answers) > 1 and lexicon.is_spelt_out(text) else answers

    def _confirmed(self, name: str, answers: list[CodeAnswer]) -> list[CodeAnswer]:
        """Where a corpus gives a full name several codes, the one that a list has wins, if no other is commoner."""
        lists = [index for index in self.indexes if index.source != lexicon.SOURCE]
        listed = [answer for answer in answers if any(index.with_code(answer.code) for index in lists)]
        most_seen = max(self.lexicon.times_seen(name, answer.code) for answer in answers)
        if answers[0].source != lexicon.SOURCE or len(listed) != 1:
            return answers
        if self.lexicon.times_seen(name, listed[0].code) < most_seen:
            return answers
        others = [answer for answer in answers if answer is not listed[0]]
        return [listed[0]._replace(share=_CONFIRMED), *_doubted(others)]

    def _is_in_own_table(self, answers: Sequence[CodeAnswer]) -> bool:
        return bool(answers) and any(index.own and index.source == answers[0].source for index in self.indexes)

    def _by_name(self, name: str, label: str) -> Sequence[CodeAnswer]:
        direct = self._direct(name)
        return [direct] if direct else self._searched(name, label)

    def _last_resort_afresh(self, name: str, label: str) -> list[CodeAnswer]:
        """A kind of name is said to have no concept only under a label whose corpus says that of some names."""
        if self.stored.no_concept is None or self._spelt(name) or self._direct(name):
            return []
        patterns = self.stored.no_concept if label in self.lexicon.labels.get(NO_CONCEPT, ()) else ()
        return list(filter(None, [self._codes.last_resort(name, patterns)]))

    def _searched_afresh(self, name: str, label: str) -> list[CodeAnswer]:
        """A name that is known for a substance of its own is no typo of another's."""
        is_own_name, core = self._codes.is_own_name(name), self.keys.core(Query.of(name, self.keys).key)
        answers = []
        for found in self._search(self._names.queries(name), label):
            is_look_alike = is_own_name and not same_name(core, self.keys.core(self.keys.of(found.term)))
            share = 0 if is_look_alike else found.confidence or 0
            answers.append(CodeAnswer(found.code, found.term, found.source, Route.SEARCH, share))
        return sorted(answers, key=lambda answer: -answer.share)

    def _by_senses(self, mention: Mention, senses: Sequence[AbbreviationSense]) -> Sequence[CodeAnswer]:
        """Senses that have one code add their probabilities."""
        by_code: dict[str, CodeAnswer] = {}
        for sense in senses:
            if found := self._code_of(sense, mention):
                earlier = by_code.get(found.code, found._replace(share=0))
                by_code[found.code] = earlier._replace(share=earlier.share + found.share * sense.probability)
        return sorted(by_code.values(), key=lambda answer: -answer.share)

    def _code_of(self, sense: AbbreviationSense, mention: Mention) -> CodeAnswer | None:
        """The code that training gave the short form in this sense, or else the code of its long form."""
        if sense.kind == DEFINED:
            defined = self._by_name(sense.long_form, mention.label)
            return defined[0]._replace(route=Route.DEFINITION) if _is_likely(defined) else None
        if learnt := self.stored.sense_codes[spelling(mention.text)].get(sense.long_form):
            return CodeAnswer(learnt, sense.long_form, lexicon.SOURCE, Route.ABBREVIATION)
        found = self._direct(sense.long_form)
        return found._replace(route=Route.ABBREVIATION) if found and found.route != Route.TYPO else None

    def _by_definition(self, mention: Mention, long_form: str, usual: Sequence[CodeAnswer]) -> Sequence[CodeAnswer]:
        """The writer's own definition outweighs what the abbreviation means elsewhere."""
        defined = self._by_name(long_form, mention.label)
        if _is_likely(defined) and defined[0].code != NO_CONCEPT:
            if _is_likely(usual) and usual[0].code == defined[0].code:
                return usual
            return [defined[0]._replace(route=Route.DEFINITION), *_doubted(usual)]
        means_another = usual and has_initials_of(long_form, mention.text) and not self._may_define(long_form, usual[0])
        return _doubted(usual) if means_another else usual

    def _may_define(self, long_form: str, answer: CodeAnswer) -> bool:
        """Whether a long form that has no code itself could be another wording of this concept's names."""
        names = self.names_of(answer.code)
        groups = self.glossary.groups(Query.of(answer.term, self.keys))
        names += [name.text for group in groups for name in group]
        spelt_out = [name for name in names if lexicon.is_spelt_out(name)]
        return not spelt_out or any(shared_stems(name, long_form) for name in spelt_out)

    def _by_bracket(self, mention: Mention, beside: Mention) -> Sequence[CodeAnswer]:
        if self._codes.is_own_name(mention.text) or self.retriever.is_ambiguous(beside.text):
            return []
        found = self._direct(beside.text)
        return [found._replace(route=Route.BRACKET)] if found and found.code != NO_CONCEPT else []


def _is_surely_no_substance(sense: AbbreviationSense) -> bool:
    return sense.is_backed and sense.probability >= SURE and sense.kind not in SUBSTANCE_KINDS


def _is_likely(answers: Sequence[CodeAnswer]) -> bool:
    return bool(answers) and answers[0].share >= _LIKELY


def _doubted(answers: Sequence[CodeAnswer]) -> list[CodeAnswer]:
    return [answer._replace(share=answer.share * _DOUBTED) for answer in answers]
