"""What the model knows of a run's mentions and brat files do not hold: names, confidence, and why there is no code."""

from collections.abc import Iterable
from dataclasses import replace
from enum import StrEnum
from functools import cache
from typing import Any, NamedTuple

from rebotica import bundled
from rebotica.document import NO_CONCEPT, SUBSTANCES, Concept, Document, Mention
from rebotica.evaluation.scores import UNSCORED_LABEL
from rebotica.manifest import open_model
from rebotica.model import Model, Options
from rebotica.pipeline import run_stages
from rebotica.stage import Fills
from rebotica.text.folding import fold

_MOST_SYNONYMS = 20
_LONGEST_NAME = 300


class WhyNoCode(StrEnum):
    UNCLEAR = "unclear"  # mentions of this type get none
    NO_CONCEPT = "null"
    DECLINED = "declined"  # the linker is not sure enough of any
    ABSENT = "absent"  # the linker would give one, but the file has none


class Form(NamedTuple):
    """All that is alike in mentions with the same type, spelling and code."""

    label: str
    text: str
    code: str
    confidence: float | None = None  # in the code or, without one, in the closest
    why: WhyNoCode | None = None
    closest: str = ""
    ingredients: tuple[str, ...] = ()
    atc: tuple[str, ...] = ()


class Catalogue:
    """Each spelling is linked once, without its note, which keeps large runs quick."""

    def __init__(self, options: Options, labels: Iterable[str]) -> None:
        manifest = open_model(options.model or bundled.DEFAULT_MODEL).manifest
        self.layer_labels = {name: entry.labels for name, entry in manifest.layers.items()}
        held = set(labels)
        needed = [name for name, own in self.layer_labels.items() if held.intersection(own)]
        # Facts bring the Spanish names and the ingredients.
        self.model = Model(replace(options, layers=tuple(needed), facts=True))
        self._forms: dict[tuple[str, str, str], Form] = {}
        self.about = cache(self._about)

    def form_of(self, mention: Mention) -> Form:
        key = (mention.label, mention.text, mention.code or "")
        if key not in self._forms:
            self._forms[key] = self._work_out(*key)
        return self._forms[key]

    def _about(self, code: str) -> dict[str, Any]:
        """A concept's name to show, and the other names by which a search finds it."""
        term = self.model.name_of(code)
        display = self._display(code, term) or term
        synonyms = [synonym for names in self._from_linkers("names_of", code) for synonym in names]
        others = {fold(other): other for other in (term, *synonyms[:_MOST_SYNONYMS]) if other}
        others.pop(fold(display), None)
        return {"name": display, "term": term, "synonyms": list(others.values())}

    def search(self, words: str, label: str) -> list[dict[str, Any]]:
        """The concepts of the label's layer for a name, the likeliest first; or the concept of a code."""
        words = " ".join(words.split())[:_LONGEST_NAME]
        linker = self.model.layers.of(label).linker
        found = linker.lookup(words) if words else []
        for own in filter(None, (self.model.formulary, self.model.corrections)):
            found = own.lookup(words, found)
        # A user's own code may be a word too.
        if self.model.name_of(words) and all(concept.code != words for concept in found):
            found = [Concept(words), *(() if words.isdecimal() else found)]
        rows = []
        for concept in (concept for concept in found if concept.code != NO_CONCEPT):
            is_doubtful = label == UNSCORED_LABEL or (concept.confidence or 0) < linker.threshold
            row = {"code": concept.code, "confidence": concept.confidence, "inactive": concept.inactive}
            rows.append(row | {"doubtful": is_doubtful} | self.about(concept.code))
        return rows

    def _work_out(self, label: str, text: str, code: str) -> Form:
        if not text.strip() or len(text) > _LONGEST_NAME:
            return Form(label, text, code, why=_why(label, code, None))
        layer = self.model.layers.of(label)
        alone = Document("", text, mentions=(Mention(0, len(text), label, text, layer=layer.name),))
        # Without runners-up a known spelling needs no search, and mostly that gives the run's code.
        (linked,) = layer.linker(alone, False).mentions if code else alone.mentions
        if not code or linked.code != code:
            (linked,) = run_stages(self.model, [alone], given=[Fills.MENTIONS, Fills.FACTS])[0].mentions
        ranked = [concept for concept in (linked.concept, *linked.candidates) if concept]
        if code:
            scored = next((concept for concept in ranked if concept.code == code), None)
        else:
            scored = next((concept for concept in ranked if concept.code != NO_CONCEPT), None)
        form = Form(label, text, code, scored.confidence if scored else None, _why(label, code, linked.code))
        if scored and not code:
            form = form._replace(closest=scored.code)
        if linked.layer != SUBSTANCES:
            return form
        described = self._described(replace(linked, concept=(scored or Concept(code)) if code else None))
        return form._replace(ingredients=described.ingredients, atc=described.atc)

    def _display(self, code: str, term: str) -> str:
        """A clinical linker names its own concepts, and the medicines part names substances."""
        if clinical := next(filter(None, self._from_linkers("display_of", code)), ""):
            return clinical
        described = self._described(Mention(0, 0, "", "", Concept(code, term))).concept
        return described.display if described else ""

    def _from_linkers(self, method: str, code: str) -> list[Any]:
        linkers = [layer.linker for layer in self.model.layers.chosen]
        return [getattr(linker, method)(code) for linker in linkers if hasattr(linker, method)]

    def _described(self, mention: Mention) -> Mention:
        if not self.model.medicines:
            return mention
        alone = Document("", mention.text, mentions=(replace(mention, layer=SUBSTANCES),))
        return self.model.medicines.describe(alone).mentions[0]


def _why(label: str, code: str, linked_code: str | None) -> WhyNoCode | None:
    if code:
        return WhyNoCode.NO_CONCEPT if code == NO_CONCEPT else None
    if label == UNSCORED_LABEL:
        return WhyNoCode.UNCLEAR
    return WhyNoCode.ABSENT if linked_code else WhyNoCode.DECLINED
