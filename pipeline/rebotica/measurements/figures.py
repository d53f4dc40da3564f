"""The figure of a measurement's name, and the values that it gives."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from rebotica.measurements.measures import Measure, Measures
from rebotica.measurements.scales import ScaledValue, scaled_value
from rebotica.text.quantities import NoteQuantities, Quantity

_REACH = 90
_MOST_UNKNOWN_WORDS = 3
_BORDERS = frozenset([",", "(", "->", "→"])
_GRADE = re.compile(r"[iv]{1,3}(?:\s?-\s?[iv]{1,3})?(?![a-z])")
_LAST_TERM = re.compile(r"(\w+|[^\w\s]|\A)\s*\Z")
_SENTENCE_END = re.compile(r"\.\s+[^\W\d_]")


class MeasuredValue(NamedTuple):
    """The figures `text[start:end]` as a value of one measure. A range or a bound has no amount."""

    measure: Measure
    start: int
    end: int
    amount: float | None
    unit: str | None


def values_of(measure: Measure, figure: Quantity) -> list[MeasuredValue]:
    """One for each row that the figure gives, or none if it is implausible."""
    unit = figure.unit.ucum if figure.unit else None
    if figure.unit and not unit:
        return []
    if measure.components:
        return _component_values(measure, figure, unit)
    is_out_of = figure.joint == "/" and figure.numbers[1:] == (measure.scales[0].high,)  # Glasgow 14/15
    if figure.joint in ("/", "+") and not is_out_of:
        return []
    scaled = scaled_value(measure.scales, figure.readings or figure.numbers[:1], unit)
    if not scaled:
        return []
    is_exact = not figure.comparator and (is_out_of or not figure.joint)
    return [_value(measure, figure, (figure.start, figure.figures_end), scaled, is_exact)]


def _component_values(measure: Measure, figure: Quantity, unit: str | None) -> list[MeasuredValue]:
    """The figures must fall, and share a scale: `120/8` is a slip."""
    if (
        figure.joint not in ("/", "-")
        or len(figure.numbers) not in (2, 3)
        or (figure.joint == "-" and not _falls(figure))
    ):
        return []
    upper, lower = (
        scaled_value(part.scales, [n], unit) for part, n in zip(measure.components, figure.numbers, strict=False)
    )
    if not upper or not lower or upper.amount <= lower.amount:
        return []
    if (upper.amount == figure.numbers[0]) != (lower.amount == figure.numbers[1]):
        return []
    spans = ((figure.start, figure.spans[0][1]), figure.spans[1])
    parts = zip(measure.components, spans, (upper, lower), strict=True)
    return [_value(part, figure, span, scaled, not figure.comparator) for part, span, scaled in parts]


def _falls(figure: Quantity) -> bool:
    return len(figure.numbers) == 2 and (figure.numbers[0] or 0) > (figure.numbers[1] or 0)


def _value(
    measure: Measure, figure: Quantity, span: tuple[int, int], scaled: ScaledValue, is_exact: bool
) -> MeasuredValue:
    """A unit that the note leaves out depends on the specimen, and is mapped later."""
    return MeasuredValue(measure, *span, scaled.amount if is_exact else None, scaled.unit if figure.unit else None)


class FigureFinder:
    """Finds, in one note, the figure that belongs to a name at `text[start:end]`."""

    def __init__(self, quantities: NoteQuantities, measures: Measures) -> None:
        self._quantities, self._measures = quantities, measures
        self._lead, self._stop = measures.words["lead"], measures.words["stop"]

    def figure(self, measure: Measure, start: int, end: int) -> Quantity | None:
        if self._quantities.text[start].isdecimal():  # `83 kg` is its own name
            candidates = self._quantities.between(start, end)[:1]
            return next((each for each in candidates if values_of(measure, each)), None)
        return self._after(measure, end) or self._before(measure, start)

    def further(self, measure: Measure, figure: Quantity) -> Iterator[Quantity]:
        """The later figures of a vital sign that need no name: `88% sin oxígeno, 95% con gafas`."""
        words_after_border = words = 0
        for start, _, word, quantity in (
            self._quantities.terms(figure.end, figure.end + _REACH) if measure.is_vital else ()
        ):
            if quantity and quantity.kind == "amount":
                is_telling = (quantity.unit or measure.components) and not quantity.comparator
                if words_after_border or not is_telling or not values_of(measure, quantity):
                    return
                yield quantity
                words = 0
            elif word in _BORDERS or word in self._measures.words["and"]:
                words_after_border = 0
            elif word in self._measures.by_name or (word == "." and self._ends_reach(measure, word, None, start, 0)):
                return
            elif not quantity and word.isalpha() and word not in self._measures.words["before_further"]:
                words, words_after_border = words + 1, words_after_border + 1
                if words > _MOST_UNKNOWN_WORDS:
                    return

    def is_change(self, figure: Quantity) -> bool:
        """`5 kilos más`."""
        folded = self._quantities.folded
        is_weight = figure.unit is not None and figure.unit.ucum == "kg"
        return is_weight and self._measures.change_pattern.match(folded.text, folded.inward(figure.end)) is not None

    def _after(self, measure: Measure, end: int) -> Quantity | None:
        """Past unknown words or another figure, only its unit or its shape shows a figure to be the name's."""
        unknown = depth = 0
        is_led = True
        for start, _, word, quantity in self._quantities.terms(end, end + _REACH):
            if figure := self._figure_at(measure, start, word, quantity):
                is_sure = not unknown or (is_led and (figure.unit or measure.components))
                if is_sure and values_of(measure, figure):
                    return figure
                if not (figure.unit or figure.is_year or depth > 0):
                    return None
                unknown, is_led = unknown + (not figure.is_year and depth <= 0), True
            elif self._ends_reach(measure, word, quantity, start, depth):
                return None
            else:
                depth += (word == "(") - (word == ")")
                is_led = quantity is not None or not word.isalpha() or word in self._lead
                unknown += not is_led and depth <= 0
            if unknown > _MOST_UNKNOWN_WORDS:
                break
        return None

    def _figure_at(self, measure: Measure, start: int, word: str, quantity: Quantity | None) -> Quantity | None:
        if quantity and quantity.kind == "amount":
            return self._signed(quantity) if measure.is_signed else quantity
        return self._grade(start) if measure.is_graded and word in self._measures.grades else None

    def _ends_reach(self, measure: Measure, word: str, quantity: Quantity | None, start: int, depth: int) -> bool:
        if quantity:
            return quantity.kind not in ("time", "duration")
        if word == ".":
            return bool(_SENTENCE_END.match(self._quantities.text, start))
        if not word.isalpha():
            return word in ",;" and depth <= 0
        if word in self._lead or depth > 0:
            return False
        senses = self._measures.by_name.get(word, ())
        return word in self._stop or any(sense.measure is not measure for sense in senses)

    def _before(self, measure: Measure, start: int) -> Quantity | None:
        """`con 15.000 leucocitos`, `78 kg de peso`. In `Hb 12 leucocitos` the figure is another's."""
        quantities = self._quantities
        if not any(map(str.isdecimal, quantities.text[max(start - 16, 0) : start])):
            return None
        figure = quantities.before(start)
        figure, is_joined = figure or quantities.ending_at(start), figure is not None
        if not figure or not values_of(measure, figure) or (measure.is_vital and not figure.unit and not is_joined):
            return None
        return figure if (is_joined and measure.is_vital) or self._opens_phrase(figure.start) else None

    def opens_item(self, offset: int) -> bool:
        """Whether no name stands right before a figure, since it would be that name's."""
        last = self._term_before(offset)
        if last == ":":
            return (
                self._term_before(max(self._quantities.text.rfind(":", 0, offset), 0))
                in self._measures.words["vital_signs"]
            )
        return last in (",", ";", ".", "") or last in self._measures.words["and"]

    def _opens_phrase(self, offset: int) -> bool:
        last = self._term_before(offset)
        return not last.isalnum() or last in self._measures.words["before_figure"]

    def _term_before(self, offset: int) -> str:
        folded = self._quantities.folded
        end = folded.inward(offset)
        last = _LAST_TERM.search(folded.text[max(end - 24, 0) : end])
        return last[1] if last else ""

    def _signed(self, figure: Quantity) -> Quantity:
        if self._quantities.text[figure.start - 1] not in "-−–":
            return figure
        return replace(figure, start=figure.start - 1, numbers=tuple(n and -n for n in figure.numbers), readings=())

    def _grade(self, start: int) -> Quantity:
        """`II`, or the range `II-III`."""
        folded = self._quantities.folded
        grade = _GRADE.match(folded.text, folded.inward(start))
        written = grade[0] if grade else ""
        numbers = tuple(self._measures.grades.get(each.strip()) for each in written.split("-"))
        end = start + len(written)
        return Quantity("amount", start, end, numbers, joint="-" * (len(numbers) > 1), figures_end=end)
