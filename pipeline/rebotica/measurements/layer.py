"""The recognizer and the linker of measurements. A name is a mention only where a plausible figure goes with it."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from typing import NamedTuple

from rebotica.document import LOINC, Concept, Document, Mention, changed
from rebotica.measurements.figures import FigureFinder, values_of
from rebotica.measurements.measures import Measure, MeasureName, Measures
from rebotica.measurements.scales import in_specimens, scaled_value
from rebotica.measurements.specimens import Specimens
from rebotica.text.folded import Folded
from rebotica.text.quantities import NoteQuantities, Quantity, quantities_of
from rebotica.text.quantities.words import one_line

_VITALS_REACH = 45
_WORDS_BEFORE = re.compile(r"[a-z]+|[.,;]\s")
_MOST_WORDS_BEFORE = 5
_DIGIT = re.compile(r"\d")
_TELLING_FIGURE = (
    r"\d(?<!\d.)(?<!\d/.)(?:\d\d?/\d\d\d?(?![\d/])|[\d.,']*+ (?=<body_unit>|o<letters_end>)"
    r"|(?<=[89])\d %(?= (?:[,;.)]|<on_air>|\Z)))"
)
# Without a name, a figure must be one that few other things have.
_UNNAMED_RANGES = {
    "kg": (2, 250),
    "cm": (135, 215),
    "m": (1.35, 2.15),
    "Cel": (34, 43),
    "L/min": (30, 300),
    "%": (80, 100),
}
_LOWEST_UNNAMED_PRESSURE, _LIGHTEST_ADULT = 75, 30
_AMONG_VITALS = ("cm", "m", "/min", "%", None)


class Sighting(NamedTuple):
    """A name, or a figure that needs none, with its measure. `needs_vitals` if only another vital sign confirms it."""

    start: int
    end: int
    measure: Measure
    figure: Quantity
    needs_vitals: bool


class MeasurementRecognizer:
    def __init__(self, measures: Measures, label: str) -> None:
        self._measures, self._label = measures, label

    def __call__(self, documents: Sequence[Document]) -> list[tuple[Mention, ...]]:
        return [self._mentions(document) for document in documents]

    def _mentions(self, document: Document) -> tuple[Mention, ...]:
        quantities = quantities_of(document)
        finder = FigureFinder(quantities, self._measures)
        # Of two names of one figure, as in `presión arterial (PA) 120/80`, the first is kept.
        by_figure: dict[int, Sighting] = {}
        further: set[int] = set()
        for sighting in self._named(quantities, finder):
            if by_figure.setdefault(sighting.figure.start, sighting) is sighting:
                further.update(figure.start for figure in finder.further(sighting.measure, sighting.figure))
        for sighting in self._unnamed(quantities, finder, by_figure.keys() | further):
            if sighting.start not in further:
                by_figure[sighting.start] = sighting
                further.update(figure.start for figure in finder.further(sighting.measure, sighting.figure))
        found = _confirmed(
            sorted(
                (each for each in by_figure.values() if not finder.is_change(each.figure)), key=lambda each: each.start
            )
        )
        return tuple(Mention(each.start, each.end, self._label, document.text[each.start : each.end]) for each in found)

    def _named(self, quantities: NoteQuantities, finder: FigureFinder) -> Iterator[Sighting]:
        folded = quantities.folded
        for found in self._measures.name_pattern.finditer(" " + folded.text):
            first, last, name = found.start(), found.end() - 1, one_line(found[1])
            senses = self._measures.by_name[name]
            if not senses[0].measure.is_graded and not _DIGIT.search(
                folded.text, max(first - 16, 0), last + _reach(name)
            ):
                continue
            sighting = sighting_of(senses, finder, folded.outward(first), folded.outward(last))
            if sighting and not _is_blocked(sighting.measure, folded, first) and _is_own_word(name, sighting):
                yield sighting

    def _unnamed(self, quantities: NoteQuantities, finder: FigureFinder, taken: Set[int]) -> Iterator[Sighting]:
        """`83 kg`, `18 rpm`, and among other vital signs `120/80`."""
        folded = quantities.folded
        for digits in quantities.grammar.pattern(_TELLING_FIGURE).finditer(folded.text):
            offset = folded.outward(digits.start())
            figure = quantities.around(offset) if offset not in taken else None
            measure = figure and figure.start not in taken and self._measures.of_figure(figure)
            if (
                figure
                and measure
                and _needs_no_name(figure, measure, folded)
                and (_has_body_unit(figure) or finder.opens_item(figure.start))
            ):
                yield Sighting(figure.start, figure.end, measure, figure, _may_be_something_else(figure, folded))


def _has_body_unit(figure: Quantity) -> bool:
    return figure.unit is not None and figure.unit.ucum != "%"


def _may_be_something_else(figure: Quantity, folded: Folded) -> bool:
    """`40º` may be an angle, and `(4 kg)` what was lost."""
    unit = figure.unit.ucum if figure.unit else None
    if unit == "Cel":
        return not folded.text.endswith("c", 0, folded.inward(figure.end))
    if unit == "kg":
        return (figure.amount or 0) < _LIGHTEST_ADULT and folded.original.endswith("(", 0, figure.start)
    return unit in _AMONG_VITALS


def _is_telling(figure: Quantity) -> bool:
    """Whether it has a unit, and in it a value that few other things have."""
    low, high = _UNNAMED_RANGES.get(figure.unit.ucum or "", (0, 300)) if figure.unit else (1, 0)
    return low <= (figure.numbers[0] or 0) <= high


def _needs_no_name(figure: Quantity, measure: Measure, folded: Folded) -> bool:
    is_pressure = not figure.unit and (figure.numbers[0] or 0) >= _LOWEST_UNNAMED_PRESSURE
    if not folded.original[figure.start].isdecimal() or not (is_pressure or _is_telling(figure)):
        return False
    return bool(values_of(measure, figure)) and not _is_blocked(measure, folded, folded.inward(figure.start))


def sighting_of(senses: Sequence[MeasureName], finder: FigureFinder, start: int, end: int) -> Sighting | None:
    """The first sense that has a figure: `TA` is a pressure before `120/80`, and a temperature before `38`."""
    for measure, needs in senses:
        figure = finder.figure(measure, start, end)
        if figure and (figure.unit or needs != "unit"):
            return Sighting(start, end, measure, figure, needs == "vitals" and not _is_telling(figure))
    return None


def _reach(name: str) -> int:
    return 6 if len(name) == 1 else 60


def _is_own_word(name: str, sighting: Sighting) -> bool:
    """A name of one or two letters stands before its figure. One letter stands close to it, but not as in T38."""
    distance = sighting.figure.start - sighting.end
    return len(name) > 2 or distance >= (0 if len(name) == 2 else 1)


def _is_blocked(measure: Measure, folded: Folded, start: int) -> bool:
    """Whether a word such as `pérdida` stands shortly before, in the same phrase."""
    if not measure.not_after or (folded.text[start - 1 : start] == "(" and folded.text[start].isalpha()):
        return False
    for word in reversed(_WORDS_BEFORE.findall(folded.text, max(start - 50, 0), start)[-_MOST_WORDS_BEFORE:]):
        if word in measure.not_after:
            return True
        if not word.isalpha():
            break
    return False


def _confirmed(sightings: Sequence[Sighting]) -> list[Sighting]:
    sure = [each for each in sightings if each.measure.is_vital and not each.needs_vitals]
    starts = [each.start for each in sure]

    def has_company(sighting: Sighting) -> bool:
        place = bisect_left(starts, sighting.start)
        gaps = (
            max(each.start - sighting.figure.end, sighting.start - each.figure.end)
            for each in sure[max(place - 1, 0) : place + 1]
        )
        return any(gap <= _VITALS_REACH for gap in gaps)

    return [each for each in sightings if not each.needs_vitals or has_company(each)]


def named_sighting(measures: Measures, quantities: NoteQuantities, mention: Mention) -> Sighting | None:
    """Of a mention that may have been made by a person. Its code, if it has one, says what is measured."""
    finder = FigureFinder(quantities, measures)
    if coded := measures.by_display.get(measures.scales.test_of(mention.concept)):
        senses = [MeasureName(coded, "nothing")]
    elif mention.text[:1].isdecimal():
        implied = map(measures.of_figure, quantities.between(mention.start, mention.end))
        senses = [MeasureName(measure, "nothing") for measure in implied if measure]
    else:
        senses = measures.by_name.get(one_line(Folded(mention.text).text), [])
    return sighting_of(senses, finder, mention.start, mention.end) if mention.text else None


class MeasurementLinker:
    """A measurement's concept is its LOINC code. It has none where the specimen or the unit leaves that in doubt."""

    threshold = 0.0

    def __init__(self, measures: Measures) -> None:
        self._measures = measures

    def __call__(self, document: Document, runners_up: bool = True) -> Document:
        quantities, specimens = quantities_of(document), Specimens(document, self._measures)
        unlinked = (changed(m, concept=None, candidates=()) if m.concept else m for m in document.mentions)
        mentions = (changed(m, concept=self._concept(m, quantities, specimens)) for m in unlinked)
        return replace(document, mentions=tuple(mentions))

    def lookup(self, term: str) -> list[Concept]:
        senses = self._measures.by_name.get(one_line(Folded(term).text), [])
        codes = {scale.loinc: measure for measure, _ in senses for scale in measure.scales if scale.loinc}
        return [_concept(code, measure, term, 1 / len(codes)) for code, measure in codes.items()]

    def name_of(self, code: str) -> str:
        test = self._measures.scales.test_of(Concept(code))
        return test if test in self._measures.by_display else ""

    def _concept(self, mention: Mention, quantities: NoteQuantities, specimens: Specimens) -> Concept | None:
        senses = self._measures.by_name.get(mention.text.lower(), ())
        if len(senses) == 1 and (code := _only_code(senses[0].measure)):
            return _concept(code, senses[0].measure, mention.text)
        sighting = named_sighting(self._measures, quantities, mention)
        if sighting is None:
            return next((concept for concept in self.lookup(mention.text) if concept.confidence == 1), None)
        measure, figure = sighting.measure, sighting.figure
        if code := _only_code(measure):
            return _concept(code, measure, mention.text)
        scales = in_specimens(measure.scales, specimens.of(mention.start, mention.end))
        scaled = scaled_value(scales, figure.readings or figure.numbers[:1], figure.unit and figure.unit.ucum)
        return _concept(scaled.loinc, measure, mention.text) if scaled and scaled.loinc else None


def _only_code(measure: Measure) -> str:
    """The code of a measure that has one, whatever its unit and specimen."""
    first, *others = measure.scales
    return first.loinc if not first.specimen and all(scale.loinc == first.loinc for scale in others) else ""


def _concept(code: str, measure: Measure, term: str, confidence: float = 1.0) -> Concept:
    return Concept(code, measure.display, term, "measurements", confidence, system=LOINC, display=measure.display)
