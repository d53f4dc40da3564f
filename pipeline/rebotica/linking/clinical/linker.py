"""The stage that gives diseases, symptoms and procedures their codes, or declines to."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from rebotica.abbreviations.senses import spell_out
from rebotica.abbreviations.stage import Abbreviations
from rebotica.document import NO_CONCEPT, Concept, Document, Mention
from rebotica.linking.clinical.features import CONJUNCTIONS, opposed_to
from rebotica.linking.clinical.given import GivenTerms
from rebotica.linking.clinical.inventory import Inventory
from rebotica.linking.clinical.ranker import Ranker
from rebotica.linking.clinical.search import find_candidates
from rebotica.linking.clinical.senses import Senses, spelling_of
from rebotica.linking.clinical.stored import Name, StoredConcepts, StoredRanker

TRAINING = "training data"
_CACHED_MENTIONS = 8192
_RUNNERS_UP = 9
_SURE = 0.5
_SURE_PART = 0.8
_LONGEST_PAIR = 10


class Answer(NamedTuple):
    name: Name
    confidence: float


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
        self._without_concept = frozenset(concepts.without_concept)
        self._concept = lru_cache(_CACHED_MENTIONS)(self._concept_afresh)
        self._shown_senses = lru_cache(_CACHED_MENTIONS)(self._shown_senses_afresh)
        self._single = lru_cache(_CACHED_MENTIONS)(self._single_afresh)

    def __call__(self, document: Document, runners_up: bool = True) -> Document:
        linked = []
        for mention in document.mentions:
            answers = self.rank(document, mention)
            is_sure = bool(answers) and answers[0].confidence >= self.threshold
            concept = self._concept(answers[0]) if is_sure else None
            others = answers[is_sure:][:_RUNNERS_UP] if runners_up else ()
            linked.append(replace(mention, concept=concept, candidates=tuple(map(self._concept, others))))
        return replace(document, mentions=tuple(linked))

    def lookup(self, term: str) -> list[Concept]:
        document = self._abbreviations.of_name(term)
        return [self._concept(answer) for answer in self.rank(document, document.mentions[0])]

    def rank(self, document: Document, mention: Mention) -> Sequence[Answer]:
        """An answer for each code that the mention may have, the likeliest first."""
        wordings = spell_out(document, mention, self._tags)
        if len(wordings) == 1 and wordings[0].share == 1:
            return self._answers(spelling_of(wordings[0].text))
        answers = [
            Answer(name, round(confidence * wording.share, 3))
            for wording in wordings
            for name, confidence in self._answers(spelling_of(wording.text))
        ]
        return _best_of_each_code(answers)

    def name_of(self, code: str) -> str:
        """A concept's term: from the user's terminologies, or else the model's list, or else its Spanish name."""
        stored = self.inventory.stored
        if term := next(iter(self.given.terms_of(code)), "") or stored.terms.get(code):
            return term
        return self._joined([self.name_of(part) for part in _parts(code)]) or stored.displays.get(code, "")

    def names_of(self, code: str) -> list[str]:
        """All the names of a concept, the Spanish ones first."""
        names = sorted(self.inventory.by_code.get(code, ()), key=lambda name: -name.own)
        texts = [self.display_of(code), *(name.text for name in names), *self.given.terms_of(code)]
        return list(dict.fromkeys(filter(None, texts)))

    def display_of(self, code: str) -> str:
        """The same in every layer, whatever the mention and the user's terminologies, if the model has the concept."""
        display = self.inventory.stored.displays.get(code)
        display = display or self._joined([self.display_of(part) for part in _parts(code)])
        return display or next(iter(self.given.terms_of(code)), "")

    def unsure_pair(self, spelling: str) -> Answer | None:
        """The composite a+b for 'tos y fiebre' or 'dolor facial y ocular', where no one concept is sure."""
        words = spelling.split()
        if CONJUNCTIONS.isdisjoint(words) or any(answer.confidence >= _SURE for answer in self._single(spelling)):
            return None
        joints = [position for position, word in enumerate(words[:-1]) if position and word in CONJUNCTIONS]
        if len(joints) != 1 or len(words) > _LONGEST_PAIR:
            return None
        left, right = list(words[: joints[0]]), list(words[joints[0] + 1 :])
        first = self._surest([left])
        second = first and self._surest(_with_shared_head(left, right))
        if not first or not second or first.name.code == second.name.code:
            return None
        code, text = f"{first.name.code}+{second.name.code}", f"{first.name.text} + {second.name.text}"
        return Answer(Name(code, text, "", source=first.name.source), self.ranker.stored.composite_precision)

    def _surest(self, wordings: Iterable[list[str]]) -> Answer | None:
        for words in wordings:
            answers = self._single(" ".join(words))
            if not answers or "+" in answers[0].name.code or answers[0].confidence < _SURE_PART:
                continue
            # The name must have the side's last word, or 'dolor facial' would pass for 'dolor ocular'.
            if set(self.senses.of_words(words[-1:])) <= set(answers[0].name.key.split()):
                return answers[0]
        return None

    def _answers(self, spelling: str) -> Sequence[Answer]:
        answers = self._single(spelling)
        if spelling in self._without_concept and not (answers and answers[0].confidence >= _SURE):
            return _with(answers, Answer(Name(NO_CONCEPT, spelling, ""), self.ranker.stored.no_concept_precision))
        pair = self.unsure_pair(spelling)
        return _with(answers, pair) if pair else answers

    def _single_afresh(self, spelling: str) -> Sequence[Answer]:
        words = spelling.split()
        senses = self.senses.of_words(words)
        if not senses:
            return ()
        given = self.given.search(spelling, " ".join(senses))
        candidates = find_candidates(words, senses, self.inventory, given)
        if given.equal:
            candidates = [found for found in candidates if not self.given.is_inactive(found.name.code)]
        chances = zip(candidates, self.ranker(candidates), strict=True)
        answers = [Answer(found.name, round(chance, 3)) for found, chance in chances]
        if opposed := opposed_to(senses):
            # Annotators at times gave one side the other's code, and a user would see its display.
            answers = [answer for answer in answers if opposed.isdisjoint(self._shown_senses(answer.name.code))]
        return _best_of_each_code(answers)

    def _shown_senses_afresh(self, code: str) -> list[str]:
        return self.senses.of(self.display_of(code)).split()

    def _concept_afresh(self, answer: Answer) -> Concept:
        code = answer.name.code
        source = TRAINING if answer.name.own or not answer.name.source else answer.name.source
        is_inactive = self.given.is_inactive(code)
        term, display = self.name_of(code), self.display_of(code)
        return Concept(code, term, answer.name.text, source, answer.confidence, is_inactive, display=display)

    @staticmethod
    def _joined(names: Sequence[str]) -> str:
        return " + ".join(names) if all(names) else ""


def _parts(code: str) -> list[str]:
    return code.split("+") if "+" in code else []


def _with_shared_head(left: list[str], right: list[str]) -> Iterator[list[str]]:
    """The right side of a conjunction with the start of the left one before it, and then alone."""
    if len(left) > 1:
        yield left[:-1] + right
    yield right


def _with(answers: Sequence[Answer], other: Answer) -> Sequence[Answer]:
    lessened = [Answer(name, round(confidence * (1 - other.confidence), 3)) for name, confidence in answers]
    return _best_of_each_code([other, *lessened])


def _best_of_each_code(answers: Sequence[Answer]) -> tuple[Answer, ...]:
    best: dict[str, Answer] = {}
    for answer in sorted(answers, key=lambda answer: -answer.confidence):
        best.setdefault(answer.name.code, answer)
    return tuple(best.values())
