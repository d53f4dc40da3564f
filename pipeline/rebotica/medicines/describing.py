"""The stage that gives a substance its ingredients, its Spanish name, and the ATC code of its usual route."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache

from rebotica.abbreviations.inventory import Needs
from rebotica.abbreviations.senses import short_form_at
from rebotica.document import CHEBI, SNOMED_CT, Document, Mention, changed
from rebotica.layers import Layers
from rebotica.manifest import CORRECTIONS
from rebotica.medicines.catalogue import MedicineCatalogue
from rebotica.medicines.choosing import PossibleName, choose_senses
from rebotica.medicines.context import NameContext
from rebotica.medicines.medicine import ANALYTE, BRAND, TYPO, Contents, Medicine
from rebotica.medicines.spelling import plain
from rebotica.text.folding import RECENT_WORDS

_SURE_CODE = 0.9


class Describer:
    def __init__(self, catalogue: MedicineCatalogue, display_of: Callable[[str], str]) -> None:
        self._catalogue, self._display_of = catalogue, display_of
        self._with_display = lru_cache(RECENT_WORDS)(lambda concept, display: replace(concept, display=display))

    def __call__(self, document: Document, layers: Layers) -> Document:
        """In the substances' layer, a label of an unknown kind gets ingredients only for a medicine's own name."""
        mentions, kind_of, own_layer = list(document.mentions), layers.kind_of, ("", layers.of_kind("substance").name)
        places = [
            place
            for place, mention in enumerate(mentions)
            if (kind := kind_of(mention.label)) == "substance" or (kind == "other" and mention.layer in own_layer)
        ]
        names = [self._name(document, mentions[place]) for place in places]
        context = NameContext(document, self._catalogue.words)
        in_doubt = any(len(name.senses) > 1 for name in names)
        chosen = choose_senses(context, names) if in_doubt else [None] * len(names)
        for place, (_, _, senses, _), in_context in zip(places, names, chosen, strict=True):
            mention = mentions[place]
            if kind_of(mention.label) == "substance":
                medicine = self._meant(context, mention, senses, senses[0] if len(senses) == 1 else in_context)
                if medicine and not senses and _is_rejected_sense(document, mention, medicine):
                    medicine = None
            else:
                medicine = senses[0] if len(senses) == 1 and senses[0].is_own_name else None
            mentions[place] = self._described(mention, medicine)
        return replace(document, mentions=tuple(mentions))

    def of_code(self, code: str) -> Medicine | None:
        """The drug or the class that a concept is, by its Spanish name."""
        senses = self._catalogue.senses(self._display_of(code))
        return next((sense for sense in senses if sense.match != TYPO), None)

    def _name(self, document: Document, mention: Mention) -> PossibleName:
        return PossibleName(mention.start, mention.end, self._catalogue.senses_at(document, mention))

    def _meant(
        self, context: NameContext, mention: Mention, senses: Sequence[Medicine], named: Medicine | None
    ) -> Medicine | None:
        if _code_decides(mention, senses) and not (named and named.code == mention.code):
            is_unknown_code = not self._display_of(mention.code or "")
            return named if is_unknown_code and named and not named.code else self.of_code(mention.code or "")
        medicine = named or next((sense for sense in senses if sense.code and sense.code == mention.code), None)
        if medicine and self._may_be_word(mention, medicine):
            return medicine if context.has_dose(mention.end) or context.has_cue(mention.start) else None
        return medicine

    def _may_be_word(self, mention: Mention, medicine: Medicine) -> bool:
        """True of a word that is seldom a medicine, and of one that only looks like a misspelt medicine."""
        if medicine.needs == Needs.RECOGNIZER and plain(medicine.name) in self._catalogue.stored.ordinary_words:
            return True
        if medicine.kind == BRAND and mention.text in self._catalogue.words.ordinary_words:
            return True
        is_far_fetched = medicine.ambiguous or medicine.label != mention.label or " " in mention.text
        return medicine.match == TYPO and is_far_fetched and not mention.concept

    def _described(self, mention: Mention, medicine: Medicine | None) -> Mention:
        concept = mention.concept
        if concept and concept.system in (SNOMED_CT, CHEBI) and (display := self._display_of(concept.code)):
            concept = self._with_display(concept, display)
        contents = Contents(medicine.ingredients, medicine.atc) if medicine and medicine.kind != ANALYTE else Contents()
        if concept is mention.concept and contents == (mention.ingredients, mention.atc):
            return mention
        return changed(mention, concept=concept, ingredients=contents.ingredients, atc=contents.atc)


def _code_decides(mention: Mention, senses: Sequence[Medicine]) -> bool:
    """A reviewer's code outweighs the name, and a sure code stands in for a name that no list has."""
    if not mention.concept:
        return False
    return mention.concept.source == CORRECTIONS or (not senses and (mention.concept.confidence or 0) >= _SURE_CODE)


def _is_rejected_sense(document: Document, mention: Mention, medicine: Medicine) -> bool:
    """PharmaCoNER gives the stain PAS the code of the drug PAS, and a stain has no ingredients."""
    form = short_form_at(document, mention.start, mention.end)
    if not form or (mention.concept and mention.concept.source == CORRECTIONS):
        return False
    return any(sense.long_form == medicine.name for sense in form.senses[1:])
