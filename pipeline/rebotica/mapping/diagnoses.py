"""The stage that fills `cie10`, `broader_code` and `broader_display`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache

from rebotica.abbreviations.senses import spell_out
from rebotica.abbreviations.stage import Abbreviations
from rebotica.document import NO_CONCEPT, Concept, Document, Kind, Mention, changed
from rebotica.linking.clinical.linker import TRAINING
from rebotica.linking.clinical.senses import Senses, spelling_of
from rebotica.mapping.broader import BroaderConcepts
from rebotica.mapping.cie10.causes import CausedMention, DrugCauses
from rebotica.mapping.cie10.classification import Classification
from rebotica.mapping.cie10.coder import CATEGORY, Coder, Coding
from rebotica.mapping.cie10.finder import DiagnosisFinder
from rebotica.mapping.cie10.references import CodedFinding, with_references_resolved
from rebotica.mapping.cie10.sites import SiteReader, refining_words
from rebotica.mapping.cie10.stored import StoredClassification, StoredCoder
from rebotica.mapping.reading import SenseReader

# The semantic tags of the concepts that a mention of each kind may have.
TAGS: dict[Kind, tuple[str, ...]] = {"finding": ("disorder", "finding"), "procedure": ("procedure", "regime/therapy")}
_CACHED_WORDINGS = 8192
_LONGEST_WORDING = 300
_UNCODED = (None, NO_CONCEPT)
_CORRECTED = "corrections"


class Diagnoses:
    """`given` holds the names of each code in a user's own CIE-10 table. They win over the model's."""

    def __init__(
        self,
        stored: StoredCoder,
        load_classification: Callable[[], StoredClassification],
        given: Mapping[str, Sequence[str]],
        abbreviations: Abbreviations,
    ) -> None:
        self._reader = SenseReader(Senses(stored.senses), stored.implied)
        self._stored, self._abbreviations, self._given = stored, abbreviations, _codes_by_spelling(given)
        self._coder = Coder(stored, self._reader)
        self._sites, self._causes = SiteReader(self._reader), DrugCauses(stored.cause_links)
        self._broader = BroaderConcepts(stored, self._reader, self._coder)
        self.classification = Classification(load_classification, self.codes_of, given, stored.subcodes)
        self._coding = lru_cache(_CACHED_WORDINGS)(self._coding_afresh)
        self._broader_code = lru_cache(_CACHED_WORDINGS)(self._broader_afresh)

    def __call__(self, document: Document, kind_of: Callable[[Mention], Kind]) -> Document:
        mentions = list(document.mentions)
        kinds = {place: kind for place, mention in enumerate(mentions) if (kind := kind_of(mention)) in TAGS}
        if not kinds:
            return document
        drugs = [mention for mention in mentions if mention.ingredients or mention.atc]
        findings, wordings = {}, {}
        for place, kind in kinds.items():
            mention = mentions[place]
            if kind == "finding" or mention.code in _UNCODED:
                wordings[place] = _wording_of(mention, kind, document)
            if kind == "finding":
                of_words = self._coding_of_words(mention, wordings[place], document, drugs)
                findings[place] = CodedFinding(self._beside_concept(of_words, mention.concept), mention.status)
        codes = dict(zip(findings, with_references_resolved(list(findings.values()), self._reader), strict=True))
        for place, kind in kinds.items():
            mention = mentions[place]
            broader = self._broader_code(wordings[place], kind) if mention.code in _UNCODED else None
            mentions[place] = self._with_codes(mention, "+".join(codes.get(place, ())) or None, broader)
        return replace(document, mentions=tuple(mentions))

    @cached_property
    def finder(self) -> DiagnosisFinder:
        return DiagnosisFinder(self._stored.findable, self._sites, self.classification)

    def codes_of(self, name: str) -> tuple[str, ...]:
        """The CIE-10 codes of a diagnosis or symptom that stands in no note."""
        return self._coding_of_name(name).codes

    def is_normal(self, name: str) -> bool:
        """Whether the words state a normal finding, as 'afebril' and 'abdomen blando' do."""
        return self._coding_of_name(name).is_normal

    def _coding_of_name(self, name: str) -> Coding:
        document = self._abbreviations.of_name(name)
        return self._coding(_wording_of(document.mentions[0], "finding", document))

    def _with_codes(self, mention: Mention, cie10: str | None, broader: str | None) -> Mention:
        if (cie10, broader) == (mention.cie10, mention.broader_code):
            return mention
        display = self._stored.displays[broader] if broader else None
        return changed(mention, cie10=cie10, broader_code=broader, broader_display=display)

    def _coding_of_words(self, mention: Mention, wording: str, document: Document, drugs: Sequence[Mention]) -> Coding:
        if typed := self.classification.typed_in(mention.text):
            return Coding((), tuple(typed))
        coding = self._coding(wording)
        if self._given and spelling_of(wording) in self._given:
            return coding
        caused = drugs and self._causes.split(mention, drugs, document.text)
        if caused and (induced := self._drug_induced(caused, coding, document)):
            return induced
        return self._in_place(coding, mention, wording, document) if coding.codes else coding

    def _drug_induced(self, caused: CausedMention, own: Coding, document: Document) -> Coding | None:
        """A name that has this very drug, as 'trombocitopenia por heparina' does, wins over that for any drug."""
        effect = _wording_of(caused.effect, "finding", document)
        plain = self._coding(effect).codes
        codings = (self._coding(f"{effect} {cause}") for cause in (caused.cause, self._stored.caused_by_drug))
        return next((each for each in codings if each.codes not in (plain, ())), None) if own.codes == plain else None

    def _beside_concept(self, of_words: Coding, concept: Concept | None) -> Coding:
        """The words decide, since they may say more than the concept. A concept that a person chose outranks them."""
        if not concept or concept.code == NO_CONCEPT:
            return of_words
        if concept.confidence is not None and concept.source != _CORRECTED:
            # Annotators coded a vague wording from its whole case, so their concept may not hold in another.
            is_decided = of_words.codes or of_words.is_normal or concept.source == TRAINING
            return of_words if is_decided else Coding(of_words.phrases, self._codes_of_concept(concept))
        codes = self._codes_of_concept(concept)
        is_known = codes or concept.name or concept.display
        return Coding((), codes) if is_known and _categories(codes) != _categories(of_words.codes) else of_words

    def _in_place(self, coding: Coding, mention: Mention, wording: str, document: Document) -> Coding:
        """A recognizer may stop before the site or the side, which still decide the code."""
        if site := self._sites.after(document, mention.end).words:
            sited = self._coding(longer := f"{wording} {site}")
            if len(sited.codes) >= len(coding.codes):
                wording, coding = longer, sited
        if words := refining_words(self._stored.refinements, coding.codes[0], mention.sentence or ""):
            refined = self._coding(f"{wording} {words}")
            return refined if _categories(refined.codes) == _categories(coding.codes) else coding
        return coding

    def _codes_of_concept(self, concept: Concept) -> tuple[str, ...]:
        if listed := self._stored.of_concepts.get(concept.code):
            return tuple(listed.split("+"))
        return self._coding(concept.display or concept.name).codes

    def _coding_afresh(self, wording: str) -> Coding:
        coding = self._coder(wording)
        given = self._given and self._given.get(spelling_of(wording))
        return Coding(coding.phrases, (given,)) if given else coding

    def _broader_afresh(self, wording: str, kind: Kind) -> str | None:
        coding = self._coding(wording) if kind == "finding" else Coding(self._reader.phrases(wording))
        return self._broader.of(coding, kind)


def _wording_of(mention: Mention, kind: Kind, document: Document) -> str:
    """With its abbreviations spelt out, unless nothing decides what they stand for."""
    wordings = spell_out(document, mention, TAGS[kind])
    return (mention.text if len(wordings) > 1 or wordings[0].share < 1 else wordings[0].text)[:_LONGEST_WORDING]


def _categories(codes: Sequence[str]) -> list[str]:
    return [code[:CATEGORY] for code in codes]


def _codes_by_spelling(given: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """A title that a code shares with those under it is the shortest code's."""
    codes = sorted((code for code in given if "-" not in code), key=len, reverse=True)
    return {spelling_of(name): code for code in codes for name in given[code]}
