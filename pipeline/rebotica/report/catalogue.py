"""What the model knows of a run's mentions and brat files do not hold: names, confidence, and why there is no code."""

from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from enum import StrEnum
from functools import cache
from typing import Any, NamedTuple

from rebotica import bundled
from rebotica.document import NO_CONCEPT, Concept, Document, Mention
from rebotica.evaluation.scores import UNSCORED_LABEL
from rebotica.layers import in_order
from rebotica.manifest import open_model
from rebotica.model import Model
from rebotica.options import Options
from rebotica.pipeline import run_stages
from rebotica.report.case_facts import CaseFacts, facts_of
from rebotica.report.cases import RunCase
from rebotica.report.groups import Groups
from rebotica.stage import Fills
from rebotica.text.folding import fold

_MOST_SYNONYMS = 20
_LONGEST_NAME = 300
_LEAST_OFFERED = 0.005  # a lower confidence would be shown as 0.00
_ROLES_OF_MEDICINES = ("medication", "allergen")  # so that potassium in a blood test gets no ATC code


class WhyNoCode(StrEnum):
    UNCLEAR = "unclear"  # mentions of this type get none
    NO_CONCEPT = "null"
    DECLINED = "declined"  # the linker is not sure enough of any
    ABSENT = "absent"  # the linker would give one, but the file has none


class Form(NamedTuple):
    """What mentions with the same type, spelling and code share. The page stores it once for all of them."""

    label: str
    text: str
    code: str
    confidence: float | None = None  # in the code or, without one, in the closest
    why: WhyNoCode | None = None
    closest: str = ""
    ingredients: tuple[str, ...] = ()
    atc: tuple[str, ...] = ()
    atc_of_parts: tuple[str, ...] = ()
    cie10: str = ""


class ShownCase(NamedTuple):
    version: str
    forms: list[Form]  # of the case's mentions, in their order
    facts: CaseFacts


class _LinkedForm(NamedTuple):
    form: Form
    agrees: bool  # the model gives the file's code, or both give none


class RunCatalogue:
    """Each spelling is linked once, alone, which keeps large runs quick. A note is linked only where that disagrees."""

    def __init__(self, options: Options, labels: Iterable[str]) -> None:
        manifest = open_model(options.model or bundled.DEFAULT_MODEL).manifest
        self.layer_labels = {name: entry.labels for name, entry in manifest.layers.items()}
        held = set(labels)
        needed = [name for name, own in self.layer_labels.items() if held.intersection(own)]
        # Facts bring the Spanish names and the ingredients.
        self.model = Model(replace(options, layers=tuple(needed), facts=True))
        self.groups = Groups(self.model)
        self.fact_model = copy(self.model)  # facts need no runners-up, whose search takes most of a linker's time
        self.fact_model.layers = replace(self.model.layers, runners_up=False)
        self.about = cache(self._about)
        self._linked_alone = cache(self._link_alone)
        self._latest: dict[str, ShownCase] = {}

    def form_of(self, mention: Mention) -> Form:
        return self._linked_alone(mention.label, mention.text, mention.code or "").form

    def shown(self, case: RunCase) -> ShownCase:
        known = self._latest.get(case.id)
        return known if known and known.version == case.version else self.read(case)

    def keep(self, case: RunCase) -> None:
        """Remember what the case shows, until it changes."""
        self._latest[case.id] = self.shown(case)

    def read(self, case: RunCase) -> ShownCase:
        facts = facts_of(self.fact_model, case)
        forms = map(self._with_mappings, self._forms_of(case), facts.mentions.values())
        return ShownCase(case.version, list(forms), facts)

    def _about(self, code: str) -> dict[str, Any]:
        """A concept's name to show, and the other names by which a search finds it."""
        term = self.model.name_of(code)
        display = self._display(code) or term
        synonyms = [synonym for names in self._from_linkers("names_of", code) for synonym in names]
        others = {fold(other): other for other in (term, *synonyms[:_MOST_SYNONYMS]) if other}
        others.pop(fold(display), None)
        return {"name": display, "term": term, "synonyms": list(others.values())}

    def search(self, words: str, label: str) -> list[dict[str, Any]]:
        """The concepts of the label's layer for a name, the likeliest first; or the concept of a code."""
        words = " ".join(words.split())[:_LONGEST_NAME]
        linker = self.model.layers.of(label).linker
        found = linker.lookup(words) if words else []
        if self.model.formulary:
            found = self.model.formulary.lookup(words, found)
        if self.model.corrections:
            found = self.model.corrections.lookup(words, found)
        # A user's own code may be a word too.
        if self.model.name_of(words) and all(concept.code != words for concept in found):
            found = [Concept(words), *(() if words.isdecimal() else found)]
        rows = []
        for concept in filter(_is_worth_offering, found):
            is_doubtful = label == UNSCORED_LABEL or (concept.confidence or 0) < linker.threshold
            row = {"code": concept.code, "confidence": concept.confidence, "inactive": concept.inactive}
            rows.append(row | {"doubtful": is_doubtful and concept.code != words} | self.about(concept.code))
        return rows

    def _forms_of(self, case: RunCase) -> list[Form]:
        mentions = tuple(replace(m, layer=self.model.layers.of(m.label).name) for m in case.mentions.values())
        document = Document(case.id, case.text, mentions=mentions)
        found = [self._linked_alone(m.label, m.text, m.code or "") for m in mentions]
        if not all(each.agrees for each in found):
            ordered = in_order(mentions)
            linked = dict(zip(ordered, self._linked(replace(document, mentions=ordered)), strict=True))
            found = [_linked_form(mention, linked[mention]) for mention in mentions]
        return [each.form for each in found]

    def _with_mappings(self, form: Form, mention: Mention) -> Form:
        if mention.role in _ROLES_OF_MEDICINES:
            parts = tuple(self.groups.atc_of_parts(mention.ingredients))
            return form._replace(ingredients=mention.ingredients, atc=mention.atc, atc_of_parts=parts)
        return form._replace(cie10=mention.cie10) if mention.cie10 else form

    def _link_alone(self, label: str, text: str, code: str) -> _LinkedForm:
        layer = self.model.layers.of(label)
        mention = Mention(0, len(text), label, text, Concept(code) if code else None, layer=layer.name)
        if not text.strip() or len(text) > _LONGEST_NAME:
            return _LinkedForm(_linked_form(mention, replace(mention, concept=None)).form, True)
        alone = Document("", text, mentions=(mention,))
        # The quick way skips the search for runners-up. It will do if it gives the code that the file has.
        if code and (linked := layer.linker(alone, False).mentions[0]).code == code:
            return _linked_form(mention, linked)
        return _linked_form(mention, self._linked(alone)[0])

    def _linked(self, document: Document) -> tuple[Mention, ...]:
        return run_stages(self.model, [document], given=[Fills.MENTIONS, Fills.FACTS])[0].mentions

    def _display(self, code: str) -> str:
        """A clinical linker names its own concepts, and the medicines part names substances."""
        clinical = next(filter(None, self._from_linkers("display_of", code)), "")
        return clinical or (self.model.medicines.display_of(code) if self.model.medicines else "")

    def _from_linkers(self, method: str, code: str) -> list[Any]:
        linkers = [layer.linker for layer in self.model.layers.chosen]
        return [getattr(linker, method)(code) for linker in linkers if hasattr(linker, method)]


def _is_worth_offering(concept: Concept) -> bool:
    return concept.code != NO_CONCEPT and (concept.confidence is None or concept.confidence >= _LEAST_OFFERED)


def _linked_form(written: Mention, linked: Mention) -> _LinkedForm:
    code = written.code or ""
    ranked = [concept for concept in (linked.concept, *linked.candidates) if concept]
    wanted = (concept for concept in ranked if (concept.code == code if code else concept.code != NO_CONCEPT))
    scored = next(wanted, Concept(""))
    why = _why_no_code(written.label, code, linked.code)
    form = Form(written.label, written.text, code, scored.confidence, why, closest="" if code else scored.code)
    return _LinkedForm(form, linked.code == written.code)


def _why_no_code(label: str, code: str, linked_code: str | None) -> WhyNoCode | None:
    if code:
        return WhyNoCode.NO_CONCEPT if code == NO_CONCEPT else None
    if label == UNSCORED_LABEL:
        return WhyNoCode.UNCLEAR
    return WhyNoCode.ABSENT if linked_code else WhyNoCode.DECLINED
