"""A test's or a measurement's cells: a row for each of its results."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from rebotica.document import Document, Mention
from rebotica.facts.details.pieces import NotePiece, PieceCutter, Span
from rebotica.facts.details.results import with_unit_of
from rebotica.facts.details.rows import DetailRow
from rebotica.facts.details.series import TimedResult, timed_results
from rebotica.facts.details.tables import Tables
from rebotica.facts.details.times import Times, span_of
from rebotica.facts.details.vocabulary import DetailVocabulary
from rebotica.measurements.figures import FigureFinder, MeasuredValue, values_of
from rebotica.measurements.layer import named_sighting
from rebotica.measurements.measures import Measures
from rebotica.measurements.scales import scaled_value
from rebotica.text.quantities import Quantity, quantities_of

_REACH_OF_SERIES = 160
_GOAL_BEFORE = r"\b(?:<goal>|<if_so>)[\s:(]*+(?:(?:<of>|<article>|<one>|<has>) ){0,2}\Z"
_GOAL_BETWEEN = r"\b<goal>"


class ValueReader:
    """Reads the results of one note."""

    def __init__(
        self,
        document: Document,
        vocabulary: DetailVocabulary,
        measures: Measures,
        cutter: PieceCutter,
        times: Times,
        tables: Tables,
    ) -> None:
        self._document, self._quantities, self._words = document, quantities_of(document), vocabulary.words
        self._measures, self._cutter, self._times, self._tables = measures, cutter, times, tables

    def of_substance(
        self, mention: Mention, number: int, result: NotePiece, pieces: Sequence[NotePiece], at: int
    ) -> list[DetailRow]:
        """`result` is the first, and stands among the pieces of the name at `at`, in the clause with that number."""
        figure = result.quantity
        if self._is_goal(mention, number, result.start):
            return []
        if not figure:
            row = DetailRow({"value": (result.start, result.end)})
            return self._timed([row], [self._times.of(mention, number)], mention, number)
        before = [piece for piece in pieces[at + 1 : at + 16] if piece.end <= figure.start]
        after = [piece for piece in pieces[at + 1 : at + 60] if piece.start >= figure.end]
        results = self._series(mention, number, figure, before, after, lambda other: _is_alike(figure, other))
        rows = [self._substance_row(mention, with_unit_of(each.figure, _unit_giver(results))) for each in results]
        return self._timed(rows, [span_of(each.time) for each in results], mention, number)

    def of_measurement(self, mention: Mention, number: int) -> list[DetailRow]:
        sighting = named_sighting(self._measures, self._quantities, mention)
        if not sighting or self._is_goal(mention, number, sighting.figure.start):
            return []
        figure, measure = sighting.figure, sighting.measure
        end = min(max(self._document.clauses[number].end, figure.end), figure.end + _REACH_OF_SERIES)
        before = self._cutter.cut(mention.end, figure.start) if figure.start - mention.end > 3 else []
        further = list(FigureFinder(self._quantities, self._measures).further(measure, figure))
        passed = further[-1].end if further else max(figure.end, mention.end)
        after = (
            [piece for piece in self._cutter.cut(figure.end, passed) if piece.kind not in ("word", "stop")]
            if further
            else []
        )
        after += self._cutter.until_unknown_word(passed, end)
        results = self._series(
            mention, number, figure, before, after, lambda other: bool(values_of(measure, other)), further
        )
        values = [(each, value) for each in results for value in values_of(measure, each.figure)]
        rows = [_measurement_row(mention, each.figure, value) for each, value in values]
        return self._timed(rows, [span_of(each.time) for each, _ in values], mention, number)

    def _series(
        self,
        mention: Mention,
        number: int,
        figure: Quantity,
        before: Sequence[NotePiece],
        after: Sequence[NotePiece],
        fits: Callable[[Quantity], bool],
        evident: Sequence[Quantity] = (),
    ) -> list[TimedResult]:
        if in_columns := self._tables.results(number):
            return [TimedResult(*each) for each in in_columns]
        time = next((piece for piece in reversed(before) if piece.kind == "time" and self._dates(piece, mention)), None)
        results = timed_results(TimedResult(figure, time), after, self._words, fits, evident)
        first = results[0]
        return [
            first if not first.time or self._dates(first.time, mention) else first._replace(time=None),
            *results[1:],
        ]

    def _dates(self, time: NotePiece, mention: Mention) -> bool:
        """`basal` makes a creatinine an earlier one, but not a saturation."""
        tense = time.quantity.time.tense if time.quantity and time.quantity.time else ""
        if tense != "baseline":
            return tense != "within"
        folded = self._quantities.folded
        name = folded.text[folded.inward(mention.start) : folded.inward(mention.end)].split()
        return time.text in self._words["always_earlier"] or not self._words["has_baseline"].isdisjoint(name[:1])

    def _timed(
        self, rows: list[DetailRow], times: Sequence[Span | None], mention: Mention, number: int
    ) -> list[DetailRow]:
        """The first result may have the time that opens its sentence, or heads its list."""
        opening = None if not rows or times[0] else self._times.before(mention, number) or self._times.above(number)
        first_value = rows[0].spans.get("unit") or rows[0].spans["value"] if rows else (0, 0)
        for place, (row, time) in enumerate(zip(rows, times, strict=True)):
            is_first = place == 0 or (
                place == 1 and row.numbers.get("concept") and row.spans["value"][0] <= first_value[1] + 3
            )
            if time := time or (opening if is_first else None):
                row.spans["when"] = time
        return rows

    def _is_goal(self, mention: Mention, number: int, figure_start: int) -> bool:
        """`objetivo de LDL < 55`, `si K > 5,5`, `INR objetivo 2-3`."""
        folded, pattern = self._quantities.folded, self._quantities.grammar.pattern
        start, end = folded.inward(mention.start), folded.inward(mention.end)
        earliest = max(start - 30, folded.inward(self._document.clauses[number].start))
        if pattern(_GOAL_BEFORE).search(folded.text, earliest, start):
            return True
        goal = pattern(_GOAL_BETWEEN).search(folded.text, end, folded.inward(figure_start))
        return goal is not None and ")" not in folded.text[goal.end() : folded.inward(figure_start)]

    def _substance_row(self, mention: Mention, figure: Quantity) -> DetailRow:
        row = DetailRow({"value": (figure.start, figure.figures_end)})
        ucum, amount = None, figure.amount
        if figure.unit:
            daily = self._daily_output(figure)
            row.spans["unit"] = figure.unit_start, daily.end if daily else figure.end
            ucum = figure.unit.of_level(is_daily=daily is not None)
        if len(figure.readings) > 1 and not figure.comparator:
            scales = self._measures.scales.of_test(self._measures.test_of(mention))
            plausible = [value for value in figure.readings if scaled_value(scales, [value], ucum)]
            amount = plausible[0] if len(plausible) == 1 else amount
        row.numbers = {"amount": amount, "amount_unit": None if amount is None else ucum}
        return row

    def _daily_output(self, figure: Quantity) -> Quantity | None:
        """The `/24 h` of `1,2 g/24 h`."""
        if not self._document.text[figure.end : figure.end + 3].lstrip().startswith("/"):
            return None
        period = self._quantities.after(figure.end)
        return period if period and period.schedule and period.schedule.days == 1 else None


def _is_alike(figure: Quantity, other: Quantity) -> bool:
    """Whether another figure could be a result of the same test. A range or a bound beside a result is a reference."""
    has_its_unit = not other.unit or (
        other.unit == figure.unit if figure.unit else other.unit.use in ("level", "either")
    )
    return has_its_unit and not other.joint and not other.is_year


def _unit_giver(results: Sequence[TimedResult]) -> Quantity | None:
    return next((each.figure for each in results if each.figure.unit), None)


def _measurement_row(mention: Mention, figure: Quantity, value: MeasuredValue) -> DetailRow:
    row = DetailRow({"value": (value.start, value.end)})
    row.numbers = {"amount": value.amount, "amount_unit": None if value.amount is None else value.unit}
    if figure.unit:
        row.spans["unit"] = figure.unit_start, figure.end
    if mention.concept:
        row.numbers["concept"] = replace(mention.concept, display=value.measure.display)
    return row
