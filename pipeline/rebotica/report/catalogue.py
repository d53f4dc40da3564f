"""What the model knows of a run's mentions and brat files do not hold: names, confidence, and why there is no code."""

from collections.abc import Iterable
from dataclasses import replace
from enum import StrEnum
from functools import cache
from typing import Any, NamedTuple

from rebotica import bundled
from rebotica.document import NO_CONCEPT, Concept, Document, Mention
from rebotica.evaluation.scores import UNSCORED_LABEL
from rebotica.layers import in_order
from rebotica.manifest import open_model
from rebotica.model import Model, Options
from rebotica.pipeline import run_stages
from rebotica.report.cases import Case
from rebotica.stage import Fills
from rebotica.text.folding import fold

_MOST_SYNONYMS = 20
_LONGEST_NAME = 300
_ROLES_OF_MEDICINES = ("medication", "allergen")  # potassium that is measured has no ATC code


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


class _Reading(NamedTuple):
    form: Form
    agrees: bool  # the model gives the file's code, or like the file none


class Catalogue:
    """Each spelling is linked once, alone, which keeps large runs quick. A note is linked only where that disagrees."""

    def __init__(self, options: Options, labels: Iterable[str]) -> None:
        manifest = open_model(options.model or bundled.DEFAULT_MODEL).manifest
        self.layer_labels = {name: entry.labels for name, entry in manifest.layers.items()}
        held = set(labels)
        needed = [name for name, own in self.layer_labels.items() if held.intersection(own)]
        # Facts bring the Spanish names and the ingredients.
        self.model = Model(replace(options, layers=tuple(needed), facts=True))
        self.about = cache(self._about)
        self._alone = cache(self._read_alone)
        self._latest: dict[str, tuple[str, list[Form]]] = {}  # by case, with its version

    def form_of(self, mention: Mention) -> Form:
        return self._alone(mention.label, mention.text, mention.code or "").form

    def forms_of(self, case: Case) -> list[Form]:
        """Of the case's mentions, in their order."""
        if case.id not in self._latest or self._latest[case.id][0] != case.version:
            self._latest[case.id] = (case.version, self._read_case(case))
        return self._latest[case.id][1]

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
        for concept in (concept for concept in found if concept.code != NO_CONCEPT):
            is_doubtful = label == UNSCORED_LABEL or (concept.confidence or 0) < linker.threshold
            row = {"code": concept.code, "confidence": concept.confidence, "inactive": concept.inactive}
            rows.append(row | {"doubtful": is_doubtful} | self.about(concept.code))
        return rows

    def _read_case(self, case: Case) -> list[Form]:
        mentions = tuple(replace(m, layer=self.model.layers.of(m.label).name) for m in case.mentions.values())
        document = Document(case.id, case.text, mentions=mentions)
        readings = [self._alone(m.label, m.text, m.code or "") for m in mentions]
        if not all(reading.agrees for reading in readings):
            ordered = in_order(mentions)
            linked = dict(zip(ordered, self._linked(replace(document, mentions=ordered)), strict=True))
            readings = [_reading(mention, linked[mention]) for mention in mentions]
        if not any(mention.role in _ROLES_OF_MEDICINES for mention in mentions):
            return [reading.form for reading in readings]
        return list(map(_with_contents, readings, self._described(document)))

    def _read_alone(self, label: str, text: str, code: str) -> _Reading:
        layer = self.model.layers.of(label)
        mention = Mention(0, len(text), label, text, Concept(code) if code else None, layer=layer.name)
        if not text.strip() or len(text) > _LONGEST_NAME:
            return _Reading(_reading(mention, replace(mention, concept=None)).form, True)
        alone = Document("", text, mentions=(mention,))
        # Without runners-up a known spelling needs no search, and mostly that gives the run's code.
        if code and (linked := layer.linker(alone, False).mentions[0]).code == code:
            return _reading(mention, linked)
        return _reading(mention, self._linked(alone)[0])

    def _linked(self, document: Document) -> tuple[Mention, ...]:
        return run_stages(self.model, [document], given=[Fills.MENTIONS, Fills.FACTS])[0].mentions

    def _described(self, document: Document) -> tuple[Mention, ...]:
        """With ingredients and ATC codes. These need the note: eye drops have another code than tablets."""
        return self.model.map_atc(self.model.describe(document)).mentions

    def _display(self, code: str) -> str:
        """A clinical linker names its own concepts, and the medicines part names substances."""
        clinical = next(filter(None, self._from_linkers("display_of", code)), "")
        return clinical or (self.model.medicines.display_of(code) if self.model.medicines else "")

    def _from_linkers(self, method: str, code: str) -> list[Any]:
        linkers = [layer.linker for layer in self.model.layers.chosen]
        return [getattr(linker, method)(code) for linker in linkers if hasattr(linker, method)]


def _with_contents(reading: _Reading, described: Mention) -> Form:
    """Ingredients follow from the words, so they would contradict a code that a person has put right."""
    if described.role not in _ROLES_OF_MEDICINES or (reading.form.code and not reading.agrees):
        return reading.form
    return reading.form._replace(ingredients=described.ingredients, atc=described.atc)


def _reading(written: Mention, linked: Mention) -> _Reading:
    code = written.code or ""
    ranked = [concept for concept in (linked.concept, *linked.candidates) if concept]
    wanted = (concept for concept in ranked if (concept.code == code if code else concept.code != NO_CONCEPT))
    scored = next(wanted, Concept(""))
    why = _why(written.label, code, linked.code)
    form = Form(written.label, written.text, code, scored.confidence, why, closest="" if code else scored.code)
    return _Reading(form, linked.code == written.code)


def _why(label: str, code: str, linked_code: str | None) -> WhyNoCode | None:
    if code:
        return WhyNoCode.NO_CONCEPT if code == NO_CONCEPT else None
    if label == UNSCORED_LABEL:
        return WhyNoCode.UNCLEAR
    return WhyNoCode.ABSENT if linked_code else WhyNoCode.DECLINED
