"""The stage that gives diseases, symptoms and procedures their codes, or declines to."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache

from rebotica.abbreviations.senses import Wording, spell_out
from rebotica.abbreviations.stage import Abbreviations
from rebotica.document import Concept, Document, Mention, changed
from rebotica.linking.clinical.answers import SURE, Answers, RankedName, Ranking, best_of_each_code
from rebotica.linking.clinical.given import GivenTerms
from rebotica.linking.clinical.inventory import Inventory
from rebotica.linking.clinical.ranker import Ranker
from rebotica.linking.clinical.senses import Senses, spelling_of
from rebotica.linking.clinical.stored import StoredConcepts, StoredRanker

TRAINING = "training data"
_CACHED_CONCEPTS = 2048
_RUNNERS_UP = 9


class ClinicalLinker:
    def __init__(
        self,
        senses: Senses,
        concepts: StoredConcepts,
        ranker: StoredRanker,
        given: GivenTerms,
        abbreviations: Abbreviations,
        tags: Sequence[str] = (),
    ) -> None:
        self.senses, self.given, self._abbreviations, self._tags = senses, given, abbreviations, tags
        self.inventory = Inventory(concepts, senses.tables)
        self.ranker = Ranker(ranker)
        self.threshold = ranker.threshold
        self._concept = lru_cache(_CACHED_CONCEPTS)(self._concept_afresh)
        self._senses_of_display = lru_cache(_CACHED_CONCEPTS)(self._senses_of_display_afresh)
        self.answers = cache(self._answers_afresh)

    def __call__(self, document: Document, runners_up: bool = True) -> Document:
        return self.link_batch([document], runners_up)[0]

    def link_batch(self, documents: Sequence[Document], runners_up: bool = True) -> list[Document]:
        """Much quicker than linking each by itself, with the same results."""
        rankings = iter(self._rank(documents, floor=0 if runners_up else min(self.threshold, SURE)))
        return [
            replace(document, mentions=tuple([self._linked(m, next(rankings), runners_up) for m in document.mentions]))
            for document in documents
        ]

    def lookup(self, term: str) -> list[Concept]:
        [ranking] = self._rank([self._abbreviations.of_name(term)], floor=0)
        return list(map(self._concept, ranking))

    def name_of(self, code: str) -> str:
        """A concept's term: from the user's terminologies, or else the model's list, or else its Spanish name."""
        if given := self.given.terms_of(code):
            return given[0]
        stored = self.inventory.stored
        return stored.terms.get(code) or _joined(code, self.name_of) or stored.displays.get(code, "")

    def names_of(self, code: str) -> list[str]:
        """All the names of a concept, the Spanish ones first."""
        names = sorted(self.inventory.by_code.get(code, ()), key=lambda name: -name.own)
        texts = [self.display_of(code), *(name.text for name in names), *self.given.terms_of(code)]
        return list(dict.fromkeys(filter(None, texts)))

    def display_of(self, code: str) -> str:
        """The same in every layer, whatever the mention and the user's terminologies, if the model has the concept."""
        display = self.inventory.stored.displays.get(code) or _joined(code, self.display_of)
        return display or next(iter(self.given.terms_of(code)), "")

    def _rank(self, documents: Sequence[Document], floor: float) -> list[Ranking]:
        """For each mention, an answer for each code that it may have, the likeliest first."""
        wordings = [spell_out(document, mention, self._tags) for document in documents for mention in document.mentions]
        spellings = {text: spelling_of(text) for text in dict.fromkeys(one.text for each in wordings for one in each)}
        found = self.answers(floor).of(spellings.values())
        rankings = {text: found[spelling] for text, spelling in spellings.items()}
        return [_of_wordings(each, rankings) for each in wordings]

    def _linked(self, mention: Mention, ranking: Ranking, runners_up: bool) -> Mention:
        if not ranking and mention.concept is None and not mention.candidates:
            return mention
        is_sure = bool(ranking) and ranking[0].confidence >= self.threshold
        concept = self._concept(ranking[0]) if is_sure else None
        others = tuple(map(self._concept, ranking[is_sure:][:_RUNNERS_UP])) if runners_up else ()
        is_same = concept is mention.concept and others == mention.candidates
        return mention if is_same else changed(mention, concept=concept, candidates=others)

    def _answers_afresh(self, floor: float) -> Answers:
        return Answers(self.senses, self.inventory, self.ranker, self.given, self._senses_of_display, floor)

    def _senses_of_display_afresh(self, code: str) -> list[str]:
        return self.senses.of(self.display_of(code)).split()

    def _concept_afresh(self, answer: RankedName) -> Concept:
        code = answer.name.code
        source = TRAINING if answer.name.own or not answer.name.source else answer.name.source
        is_inactive = self.given.is_inactive(code)
        term, display = self.name_of(code), self.display_of(code)
        return Concept(code, term, answer.name.text, source, answer.confidence, is_inactive, display=display)


def _joined(code: str, name_of: Callable[[str], str]) -> str:
    """The name of a composite whose parts all have one."""
    names = list(map(name_of, code.split("+"))) if "+" in code else []
    return " + ".join(names) if all(names) else ""


def _of_wordings(wordings: Sequence[Wording], rankings: Mapping[str, Ranking]) -> Ranking:
    """Where nothing decides an abbreviation, each of its senses gives answers, and none of them is sure."""
    if len(wordings) == 1 and wordings[0].share == 1:
        return rankings[wordings[0].text]
    return best_of_each_code(
        [
            RankedName(name, round(confidence * wording.share, 3))
            for wording in wordings
            for name, confidence in rankings[wording.text]
        ]
    )
