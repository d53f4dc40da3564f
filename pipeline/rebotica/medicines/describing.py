"""What follows from a substance's name and code: its ingredients, its ATC codes and its Spanish name."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from rebotica.document import CHEBI, SNOMED_CT, SUBSTANCES, Document, Mention
from rebotica.medicines.catalogue import Catalogue
from rebotica.medicines.context import Context
from rebotica.medicines.finding import Finder
from rebotica.medicines.medicine import ANALYTE, NETWORK, TYPO, Medicine
from rebotica.medicines.spelling import plain

_REVIEWED = "corrections"
_SURE = 0.9


class Describer:
    def __init__(
        self, catalogue: Catalogue, context: Context, finder: Finder, display_of: Callable[[str], str]
    ) -> None:
        self._catalogue, self._context, self._finder, self._display_of = catalogue, context, finder, display_of

    def __call__(self, document: Document) -> Document:
        substances = [mention for mention in document.mentions if mention.layer in ("", SUBSTANCES)]
        in_context: dict[tuple[int, int], Medicine] = {}
        if any(len(self._catalogue.senses(mention.text)) > 1 for mention in substances):
            in_context = {(start, end): sense for (start, end, _), sense in self._finder.names_in(document)}
        described = [
            self._describe(document.text, mention, in_context) if mention.layer in ("", SUBSTANCES) else mention
            for mention in document.mentions
        ]
        return replace(document, mentions=tuple(described))

    def _describe(self, text: str, mention: Mention, in_context: dict[tuple[int, int], Medicine]) -> Mention:
        concept = mention.concept
        if concept and concept.system in (SNOMED_CT, CHEBI) and (display := self._display_of(concept.code)):
            concept = replace(concept, display=display)
        senses = self._catalogue.senses(mention.text)
        medicine = senses[0] if len(senses) == 1 else in_context.get((mention.start, mention.end))
        medicine = self._of_code(mention, medicine) if _code_decides(mention, senses) else medicine
        medicine = medicine or _coded_as(mention, senses)
        if not medicine or medicine.kind == ANALYTE or self._is_something_else(text, mention, medicine):
            return replace(mention, concept=concept)
        atc = self._atc_of_use(text, mention, medicine)
        return replace(mention, concept=concept, ingredients=medicine.ingredients, atc=atc)

    def _of_code(self, mention: Mention, named: Medicine | None) -> Medicine | None:
        if named and named.code == mention.code:
            return named
        display = self._display_of(mention.code or "")
        coded = next((sense for sense in self._catalogue.senses(display) if sense.match != TYPO), None)
        return coded or (named if named and not display and not named.code else None)

    def _is_something_else(self, text: str, mention: Mention, medicine: Medicine) -> bool:
        """A word that is seldom a medicine or just looks like one, or an abbreviation the linker read otherwise."""
        is_common = medicine.needs == NETWORK and plain(medicine.name) in self._catalogue.stored.ordinary_words
        is_far_fetched = medicine.ambiguous or medicine.label != mention.label or " " in mention.text
        if is_common or (medicine.match == TYPO and is_far_fetched and not mention.concept):
            return not (self._context.has_dose(text, mention.end) or self._context.has_cue(text, mention.start))
        is_coded_otherwise = bool(
            mention.concept and mention.concept.system == SNOMED_CT and mention.code != medicine.code
        )
        is_doubtful = medicine.ambiguous and mention.text.isupper() and len(mention.text) <= 4
        return is_doubtful and is_coded_otherwise and not self._context.has_dose(text, mention.end)

    def _atc_of_use(self, text: str, mention: Mention, medicine: Medicine) -> tuple[str, ...]:
        known = self._catalogue.meaning(medicine.name)
        if not known.other_atc:
            return medicine.atc
        beside = self._context.words_beside(text, mention.start, mention.end)
        for beginnings, words in self._catalogue.wording.uses.items():
            codes = (*medicine.atc, known.atc, *known.other_atc.split())
            fitting = [code for code in codes if code.startswith(tuple(beginnings.split()))]
            if fitting and beside & words:
                return (fitting[0],)
        return medicine.atc


def _code_decides(mention: Mention, senses: Sequence[Medicine]) -> bool:
    """A reviewer's code outweighs the name, and a sure code stands in for a name that no list has."""
    if not mention.concept:
        return False
    return mention.concept.source == _REVIEWED or (not senses and (mention.concept.confidence or 0) >= _SURE)


def _coded_as(mention: Mention, senses: Sequence[Medicine]) -> Medicine | None:
    return next((sense for sense in senses if sense.code and sense.code == mention.code), None)
