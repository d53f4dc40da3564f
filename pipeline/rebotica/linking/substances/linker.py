"""The linker that asks for evidence: of an abbreviation's meaning, of a bracket's being a synonym, of a typo."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from rebotica.document import NO_CONCEPT, SUBSTANCES, Concept, Document, Mention
from rebotica.linking.substances.clues import NoteClues, fits_by_chance, has_initials_of, shared_stems
from rebotica.linking.substances.direct import FROM_REGISTER, Answer, DirectCodes, Medicines, Route
from rebotica.linking.substances.meanings import Meaning, Meanings
from rebotica.linking.terms import lexicon
from rebotica.linking.terms.linker import CACHED_MENTIONS, Linker, distinct
from rebotica.linking.terms.matcher import Matcher
from rebotica.linking.terms.queries import DocumentQueries, Query
from rebotica.linking.terms.ranking import Features, probability
from rebotica.linking.terms.stored import LinkerLayout, StoredLinker
from rebotica.terminology.index import TermIndex
from rebotica.terminology.keys import same_name, spelling

_LONGEST_ABBREVIATION = 4
_LIKELY = 0.5
_SURE_OF_MEANING = 0.7
_SUREST = 0.999
_CONFIRMED = 0.8
# What is left of a name's usual meaning where the evidence is against it.
_DOUBTED = 0.1


class GuardedLinker(Linker):
    def __init__(
        self,
        settings: LinkerLayout,
        stored: StoredLinker,
        held: Sequence[TermIndex],
        given: Sequence[TermIndex] = (),
        matcher: Matcher | None = None,
        medicines: Medicines | None = None,
    ) -> None:
        super().__init__(settings, stored, held, given, matcher)
        self.meanings = Meanings(stored.inventory)
        self.retriever.ambiguous = self.meanings.spellings
        self._codes = DirectCodes(self._spelt, self.retriever, self.glossary, medicines)
        self._names = DocumentQueries(Document("", ""), self.glossary)
        self._direct = lru_cache(CACHED_MENTIONS)(self._codes)
        self._searched = lru_cache(CACHED_MENTIONS)(self._searched_afresh)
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

    def without_other_meanings(self, document: Document) -> Document:
        """Without the uncoded substances that are something else where they stand, such as FA the arrhythmia."""
        clues = NoteClues(document)
        kept = [mention for mention in document.mentions if not self._is_no_substance(mention, clues)]
        return document if len(kept) == len(document.mentions) else replace(document, mentions=tuple(kept))

    def queries_of(self, document: Document) -> DocumentQueries:
        """Definitions and brackets are weighed here, and not by the ranker."""
        return self._names

    def answers(self, mention: Mention, clues: NoteClues) -> Sequence[Answer]:
        """The likeliest first."""
        spelt = self._spelt(mention.text, self._context(clues.note.text, mention), mention.label)
        long_form = clues.long_form(mention.text)
        if self.meanings.of(mention.text) and not self._is_in_own_table(spelt):
            return self._by_meaning(mention, long_form, clues)
        usual = spelt or self._by_name(mention.text, mention.label)
        if usual and usual[0].route in FROM_REGISTER and self._codes.is_doubtful(mention, clues.has_dose(mention)):
            usual = _doubted(usual)
        if long_form and not (_is_likely(usual) and fits_by_chance(long_form, mention.text)):
            return self._by_definition(mention, long_form, usual)
        if not _is_likely(usual) and (beside := clues.other_name(mention.text)):
            return [*self._by_bracket(mention, beside), *usual]
        return usual

    def evidence(self, answer: Answer, text: str) -> Features:
        """What the confidence of a code that needed no search rests on."""
        names = (text, answer.term) if answer.route == Route.ABBREVIATION else (text,)
        features = {
            answer.route.value: True,
            "support": max(self.lexicon.times_seen(name, answer.code) for name in names) ** 0.25,
            "short": len(spelling(text)) <= _LONGEST_ABBREVIATION,
            "length": min(len(text), 30) / 30,
        }
        return {name: float(value) for name, value in features.items()}

    def _is_no_substance(self, mention: Mention, clues: NoteClues) -> bool:
        if mention.concept or mention.layer != SUBSTANCES or not (meanings := self.meanings.of(mention.text)):
            return False
        long_form = clues.long_form(mention.text)
        defined = self._defined_meaning(meanings, long_form) if long_form else None
        weighed = self.meanings.weigh(clues.note, mention, defined)
        return sum(share for meaning, share in weighed if not meaning.is_substance) >= _SURE_OF_MEANING

    def _concept_of_afresh(self, answer: Answer, text: str) -> Concept:
        if answer.route == Route.SEARCH:
            precision = 1.0
        elif self.stored.direct_weights and not self._is_in_own_table([answer]):
            precision = min(probability(self.stored.direct_weights, self.evidence(answer, text)), _SUREST)
        else:
            precision = self.stored.lexicon_precision
        concept = self._concept(answer.code, answer.term, answer.source, answer.share * precision)
        # A combination's code is made of its ingredients', and no list names it.
        return concept if concept.name or answer.code == NO_CONCEPT else replace(concept, name=answer.term)

    def _spelt(self, text: str, context: frozenset[str] = frozenset(), label: str = "") -> list[Answer]:
        precision = self.stored.lexicon_precision
        answers = [
            Answer(known.code, known.term, known.source, Route.LEARNT, min((known.confidence or 0) / precision, 1))
            for known in self._known(text, context, label)
        ]
        return self._confirmed(text, answers) if len(answers) > 1 and lexicon.is_spelt_out(text) else answers

    def _confirmed(self, name: str, answers: list[Answer]) -> list[Answer]:
        """Where a corpus wavers between codes for a name in full, the one that a list has, if it is as common."""
        lists = [index for index in self.indexes if index.source != lexicon.SOURCE]
        listed = [answer for answer in answers if any(index.with_code(answer.code) for index in lists)]
        most_seen = max(self.lexicon.times_seen(name, answer.code) for answer in answers)
        if answers[0].source != lexicon.SOURCE or len(listed) != 1:
            return answers
        if self.lexicon.times_seen(name, listed[0].code) < most_seen:
            return answers
        others = [answer for answer in answers if answer is not listed[0]]
        return [listed[0]._replace(share=_CONFIRMED), *_doubted(others)]

    def _is_in_own_table(self, answers: Sequence[Answer]) -> bool:
        return bool(answers) and any(index.own and index.source == answers[0].source for index in self.indexes)

    def _by_name(self, name: str, label: str) -> Sequence[Answer]:
        direct = self._direct(name)
        return [direct] if direct else self._searched(name, label)

    def _searched_afresh(self, name: str, label: str) -> list[Answer]:
        """A name that is known for a substance of its own is no typo of another's."""
        is_own_name, core = self._codes.is_own_name(name), self.keys.core(Query.of(name, self.keys).key)
        answers = []
        for found in self._search(self._names.queries(name), label):
            is_look_alike = is_own_name and not same_name(core, self.keys.core(self.keys.of(found.term)))
            share = 0 if is_look_alike else found.confidence or 0
            answers.append(Answer(found.code, found.term, found.source, Route.SEARCH, share))
        return sorted(answers, key=lambda answer: -answer.share)

    def _by_meaning(self, mention: Mention, long_form: str, clues: NoteClues) -> Sequence[Answer]:
        meanings = self.meanings.of(mention.text)
        defined = self._defined_meaning(meanings, long_form) if long_form else None
        answers = []
        for meaning, share in self.meanings.weigh(clues.note, mention, defined):
            if found := self.code_of(meaning, mention.text):
                answers.append(found._replace(route=Route.ABBREVIATION, share=share))
        return self._by_definition(mention, long_form, answers) if long_form and not defined else answers

    def code_of(self, meaning: Meaning, abbreviation: str) -> Answer | None:
        """The code that training gave the abbreviation in this meaning, or else the code of the meaning's name."""
        if learnt := meaning.codes.get(spelling(abbreviation)):
            return Answer(learnt, meaning.name, lexicon.SOURCE, Route.LEARNT)
        found = self._direct(meaning.name)
        return found if found and found.route != Route.TYPO else None

    def _defined_meaning(self, meanings: Sequence[Meaning], long_form: str) -> Meaning | None:
        if named := self._direct(long_form):
            found = ((meaning, self._direct(meaning.name)) for meaning in meanings)
            return next((meaning for meaning, answer in found if answer and answer.code == named.code), None)
        closest = max(meanings, key=lambda meaning: shared_stems(meaning.name, long_form))
        return closest if shared_stems(closest.name, long_form) >= _LIKELY else None

    def _by_definition(self, mention: Mention, long_form: str, usual: Sequence[Answer]) -> Sequence[Answer]:
        """The writer's own definition outweighs what the abbreviation means elsewhere."""
        defined = self._by_name(long_form, mention.label)
        if _is_likely(defined) and defined[0].code != NO_CONCEPT:
            if _is_likely(usual) and usual[0].code == defined[0].code:
                return usual
            return [defined[0]._replace(route=Route.DEFINITION), *_doubted(usual)]
        means_another = usual and has_initials_of(long_form, mention.text) and not self._may_define(long_form, usual[0])
        return _doubted(usual) if means_another else usual

    def _may_define(self, long_form: str, answer: Answer) -> bool:
        """Whether a long form that has no code itself could be another wording of this concept's names."""
        names = self.names_of(answer.code)
        groups = self.glossary.groups(Query.of(answer.term, self.keys))
        names += [name.text for group in groups for name in group]
        spelt_out = [name for name in names if lexicon.is_spelt_out(name)]
        return not spelt_out or any(shared_stems(name, long_form) for name in spelt_out)

    def _by_bracket(self, mention: Mention, beside: Mention) -> Sequence[Answer]:
        if self._codes.is_own_name(mention.text) or self.meanings.of(beside.text):
            return []
        found = self._direct(beside.text)
        return [found._replace(route=Route.BRACKET)] if found and found.code != NO_CONCEPT else []


def _is_likely(answers: Sequence[Answer]) -> bool:
    return bool(answers) and answers[0].share >= _LIKELY


def _doubted(answers: Sequence[Answer]) -> list[Answer]:
    return [answer._replace(share=answer.share * _DOUBTED) for answer in answers]
