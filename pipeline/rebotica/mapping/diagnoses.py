"""The stage that fills `cie10`, `broader_code` and `broader_display`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from rebotica.document import NO_CONCEPT, Concept, Document, Kind, Mention
from rebotica.linking.clinical.senses import Senses, plain_words, spelling_of
from rebotica.mapping.broader import BroaderConcepts
from rebotica.mapping.cie10.classification import Classification
from rebotica.mapping.cie10.coder import CATEGORY, Coder
from rebotica.mapping.cie10.references import CodedFinding, with_references_resolved
from rebotica.mapping.cie10.stored import StoredClassification, StoredCoder
from rebotica.mapping.reading import Reader

_CACHED_WORDINGS = 8192
_LONGEST_WORDING = 300
_TAGS: dict[Kind, tuple[str, ...]] = {"finding": ("disorder", "finding"), "procedure": ("procedure",)}
_CORRECTED = "corrections"


class Diagnoses:
    """`given` holds the names of each code in a user's own CIE-10 table. They win over the model's."""

    def __init__(
        self,
        stored: StoredCoder,
        load_classification: Callable[[], StoredClassification],
        given: Mapping[str, Sequence[str]],
    ) -> None:
        reader = Reader(Senses(stored.senses), stored.implied)
        self._stored, self._coder, self._broader = stored, Coder(stored, reader), BroaderConcepts(stored, reader)
        self._given = _codes_by_spelling(given)
        self.classification = Classification(load_classification, self.codes_of, given)
        self._phrases = lru_cache(_CACHED_WORDINGS)(reader.phrases)
        self._codes = lru_cache(_CACHED_WORDINGS)(self._codes_afresh)
        self._reference = lru_cache(_CACHED_WORDINGS)(self._reference_afresh)
        self._broader_code = lru_cache(_CACHED_WORDINGS)(self._broader_afresh)

    def __call__(self, document: Document, kind_of: Callable[[Mention], Kind]) -> Document:
        mentions = list(document.mentions)
        kinds = {place: kind for place, mention in enumerate(mentions) if (kind := kind_of(mention)) in _TAGS}
        wordings = {place: _wording_of(mentions[place], kind, document) for place, kind in kinds.items()}
        places = [place for place, kind in kinds.items() if kind == "finding"]
        findings = [self._finding(mentions[place], wordings[place]) for place in places]
        codes = dict(zip(places, with_references_resolved(findings), strict=True))
        for place, kind in kinds.items():
            mentions[place] = self._with_codes(mentions[place], kind, wordings[place], codes.get(place, ()))
        return replace(document, mentions=tuple(mentions))

    def codes_of(self, text: str) -> tuple[str, ...]:
        """The CIE-10 codes of a diagnosis or symptom whose abbreviations are spelt out."""
        return self._codes(text[:_LONGEST_WORDING])

    def is_normal(self, text: str) -> bool:
        """Whether the words state a normal finding, as 'afebril' and 'abdomen blando' do."""
        return not self.codes_of(text) and self._coder.is_normal(self._phrases(text[:_LONGEST_WORDING]))

    def _finding(self, mention: Mention, wording: str) -> CodedFinding:
        codes = self._codes_of_mention(mention, wording)
        senses, refers_to = self._reference(wording) if codes else (frozenset(), "")
        return CodedFinding(tuple(codes), senses, "" if _is_chosen(mention.concept) else refers_to, mention.status)

    def _reference_afresh(self, wording: str) -> tuple[frozenset[str], str]:
        return self._coder.reference(self._phrases(wording))

    def _with_codes(self, mention: Mention, kind: Kind, wording: str, codes: Sequence[str]) -> Mention:
        cie10 = "+".join(codes) or None
        broader = self._broader_code(wording, kind) if mention.code in (None, NO_CONCEPT) else None
        if (cie10, broader) == (mention.cie10, mention.broader_code):
            return mention
        display = self._stored.displays[broader] if broader else None
        return replace(mention, cie10=cie10, broader_code=broader, broader_display=display)

    def _codes_of_mention(self, mention: Mention, wording: str) -> Sequence[str]:
        """The words decide, since they may say more than the concept. A concept that a person chose outranks them."""
        of_words = self.classification.typed_in(mention.text) or self.codes_of(wording)
        concept = mention.concept
        if not concept or concept.code == NO_CONCEPT:
            return of_words
        if not _is_chosen(concept):
            return of_words or (() if self.is_normal(wording) else self._codes_of_concept(concept))
        of_concept = self._codes_of_concept(concept)
        agrees = _categories(of_words) == _categories(of_concept)
        return of_words if agrees or not (of_concept or concept.name) else of_concept

    def _codes_of_concept(self, concept: Concept) -> Sequence[str]:
        listed = self._stored.of_concepts.get(concept.code)
        return listed.split("+") if listed else self.codes_of((concept.display or concept.name).replace("+", ","))

    def _codes_afresh(self, text: str) -> tuple[str, ...]:
        words = plain_words(text)
        if given := self._given.get(" ".join(words)):
            return (given,)
        codes = self._coder.codes(words, self._phrases(text))
        if not codes and not self._coder.is_normal(self._phrases(text)):
            respelt = self._coder.respelt(text)
            codes = self._coder.codes(respelt.split(), self._phrases(respelt)) if respelt.split() != words else []
        return tuple(codes)

    def _broader_afresh(self, wording: str, kind: Kind) -> str | None:
        phrases = self._phrases(wording)
        codes = [*self.codes_of(wording)[:1], *self._coder.codes((), phrases[:1])] if kind == "finding" else []
        return self._broader.of(phrases, kind, _categories(codes))


def _is_chosen(concept: Concept | None) -> bool:
    """Whether a person gave it, in a review or as a correction that the model has learnt."""
    return concept is not None and (concept.confidence is None or concept.source == _CORRECTED)


def _wording_of(mention: Mention, kind: Kind, document: Document) -> str:
    return mention.text[:_LONGEST_WORDING]


def _categories(codes: Sequence[str]) -> list[str]:
    return [code[:CATEGORY] for code in codes]


def _codes_by_spelling(given: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """A title that a code shares with those under it is the shortest code's."""
    codes = sorted((code for code in given if "-" not in code), key=len, reverse=True)
    return {spelling_of(name): code for code in codes for name in given[code]}
