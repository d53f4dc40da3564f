"""The value of each shape of quantity. Offsets are into the folded text."""

import re
from functools import cached_property

from rebotica.text.folded import Folded
from rebotica.text.quantities.grammar import Grammar
from rebotica.text.quantities.numbers import decimal_sign_of, has_two_readings, two_readings, value_of
from rebotica.text.quantities.values import DoseSchedule, Length, Quantity, Time, Unit
from rebotica.text.quantities.words import one_line

Match = re.Match[str]
_NUMBER = r"<fraction>|<digits>|<spelled>"
_INTAKE = r"(?P<number><fraction>|\d+(?:[.,']\d+)?)\s?(?P<unit><common_unit>|<intake_unit>)?"
_MOST_TABLETS = 4
_FIRST_YEAR_OF_TWO_DIGITS = 1950


class QuantityReader:
    """A method that gives None leaves its words to the shapes after it."""

    def __init__(self, folded: Folded, grammar: Grammar) -> None:
        self._folded, self._grammar = folded, grammar

    def read(self, opener: str, start: int, limit: int) -> Quantity | None:
        text, compiled = self._folded.text, self._grammar.pattern
        for reader, _, pattern, needs in self._grammar.shapes_at[opener]:
            match = (not needs or compiled(needs).match(text, start, limit)) and compiled(pattern).match(
                text, start, limit
            )
            if match and (quantity := getattr(self, reader)(match)):
                return quantity
        return None

    def amount(self, match: Match) -> Quantity:
        quantity = Quantity("amount", match.start(), match.end("figures"), figures_end=match.end("figures"))
        if match["unit"] and (unit := self._unit(*match.span("unit"))):
            quantity.unit, quantity.unit_start, quantity.end = unit, match.start("unit"), match.end()
        if match["bound"]:
            bound = one_line(match["bound"])
            quantity.comparator = self._grammar.comparators.get(bound) or bound.replace(" ", "")
        self._read_numbers(quantity, match)
        if match["second"]:  # 10 mg/160 mg is one dose of two strengths
            quantity.numbers, quantity.joint, quantity.figures_end = (*quantity.numbers, None), "/", match.end()
        return quantity

    def spelled_amount(self, match: Match) -> Quantity:
        """`medio comprimido`, `uno o dos sobres`."""
        quantity = Quantity("amount", *match.span(), figures_end=match.end("figures"), unit_start=match.start("unit"))
        quantity.unit = self._unit(*match.span("unit"))
        self._read_numbers(quantity, match)
        return quantity

    def spelled_count(self, match: Match) -> Quantity:
        """`uno y medio`, `la mitad`."""
        count = self._number(match["share"]) if match["share"] else (self._number(match["whole"]) or 0) + 0.5
        return Quantity("amount", *match.span(), (count,), figures_end=match.end())

    def _read_numbers(self, quantity: Quantity, match: Match) -> None:
        text, (start, end) = match.string, match.span("numbers")
        if match["numbers"].isdecimal():
            quantity.spans = ((start, end),)
        else:
            figures = self._grammar.pattern(_NUMBER).finditer(text, start, match.end())
            quantity.spans = tuple(figure.span() for figure in figures if figure.end() <= end) or ((start, end),)
        written = [text[start:end] for start, end in quantity.spans]
        numbers = list(map(self._number, written))
        if len(numbers) > 1:
            quantity.joint = text[quantity.spans[0][1] : quantity.spans[1][0]].strip()
        elif has_two_readings(written[0]):
            is_dose = quantity.unit is not None and quantity.unit.use == "dose"
            numbers[0], quantity.readings = two_readings(written[0], lambda: self._decimal_sign, is_dose)
        if match["multiple"] or match["half"]:
            times, more = self._grammar.multiples.get(match["multiple"], 1), 0.5 * bool(match["half"])
            numbers, quantity.readings = [number and round(number * times + more, 6) for number in numbers], ()
        is_vague = match["half"] and quantity.unit and quantity.unit.use == "dose" and (numbers[0] or 0) > _MOST_TABLETS
        quantity.numbers = (None,) if is_vague else tuple(numbers)  # `100 mg y medio` may be a tablet and a half

    def plain_amount(self, match: Match) -> Quantity:
        """A dose that is no number in a unit, as `AUC 5`."""
        return Quantity("amount", *match.span(), unit=Unit(None, "dose"), figures_end=match.end())

    def half_more(self, match: Match) -> Quantity:
        """`comprimido y medio`."""
        return Quantity("amount", *match.span(), (1.5,), unit=self._unit(*match.span("unit")), figures_end=match.end())

    def intakes(self, match: Match) -> Quantity | None:
        if "-" not in match[0]:
            return _frequency(match, _of_intakes([float(intake) for intake in match[0].replace("/", " ").split()]))
        found = list(self._grammar.pattern(_INTAKE).finditer(match.string, *match.span()))
        intakes = [self._number(intake["number"]) or 0 for intake in found]
        units = [self._unit(*intake.span("unit")) for intake in found if intake["unit"]]
        spacings = {match.string[intake.end()].isspace() for intake in found[:-1]}
        if len(spacings) > 1:  # in `20 mg - 1-0-0` the first dash is a border
            return None
        has_strength_first = len(found) > 3 and (intakes[0] > _MOST_TABLETS or (found[0]["unit"] and len(units) == 1))
        if has_strength_first and max(intakes[1:]) < _MOST_TABLETS:  # 20-1-0-0
            return None
        quantity = _frequency(match, _of_intakes(intakes))
        quantity.unit = units[-1] if units else None
        return quantity

    def times(self, match: Match) -> Quantity:
        grammar = self._grammar
        unit = grammar.periods[match["period"]] if match["period"] else grammar.schedules[one_line(match["word"])].unit
        return _frequency(match, DoseSchedule("regular", self._one_count(match), unit=unit))

    def divided(self, match: Match) -> Quantity:
        return _frequency(match, DoseSchedule("divided", self._one_count(match)))

    def interval(self, match: Match) -> Quantity:
        said = match.groupdict()
        period = (self._number(said["count"]) or 0) + 0.5 * bool(said.get("half")) if said["count"] else 1
        most = self._number(said["most"]) if said.get("most") else None
        unit = self._grammar.periods.get(said["period"], "h")
        return _frequency(match, DoseSchedule("regular", 1 if period else None, period or 1, unit, most))

    def per_period(self, match: Match) -> Quantity:
        return _frequency(match, DoseSchedule("period", 1, unit=self._grammar.periods[match["period"]]))

    def schedule_words(self, match: Match) -> Quantity:
        return _frequency(match, self._grammar.schedules[one_line(match[0])])

    def moments(self, match: Match) -> Quantity:
        named = self._grammar.pattern(r"\b<moment>").findall(match[0])
        return _frequency(match, DoseSchedule.at(frozenset(self._grammar.moments[one_line(word)] for word in named)))

    def weekdays(self, match: Match) -> Quantity:
        count = len(set(self._weekdays(match)))
        return _frequency(match, DoseSchedule("weekdays", 7 - count if match.groupdict() else count, unit="wk"))

    def weekday_range(self, match: Match) -> Quantity:
        first, last = self._weekdays(match)
        count = (last - first) % 7 + 1
        return _frequency(
            match, DoseSchedule("period", 1) if count == 7 else DoseSchedule("weekdays", count, unit="wk")
        )

    def as_needed(self, match: Match) -> Quantity:
        return _frequency(match, DoseSchedule("as_needed"))

    def length(self, match: Match) -> Quantity:
        """`3 días` is a duration, unless a word after it makes it a time or an age."""
        is_minutes = self._grammar.periods.get(match["period"]) == "min"
        if match["age"] or is_minutes:
            return self.other(match)
        if match["before"] or match["after"]:
            return _time(match, Time(tense="earlier" if match["before"] else "after_event"))
        return self.duration(match)

    def duration(self, match: Match) -> Quantity:
        return Quantity("duration", match.start("length"), match.end(), length=self._length(match))

    def one_period(self, match: Match) -> Quantity:
        """`solo la primera semana`, `otro mes`."""
        return Quantity("duration", *match.span("length"), length=Length(1, self._grammar.periods[match["period"]]))

    def year_end(self, match: Match) -> Quantity:
        return _time(match, Time(month=12, day=31, tense="later"))

    def for_ever(self, match: Match) -> Quantity:
        return Quantity("duration", *match.span(), length=Length(float("inf"), "d"))

    def date(self, match: Match) -> Quantity:
        said = match.groupdict()
        year, month, day = (int(said[part]) if said.get(part) else None for part in ("year", "month", "day"))
        if year is not None and year < 100:
            year = _FIRST_YEAR_OF_TWO_DIGITS + (year - _FIRST_YEAR_OF_TWO_DIGITS) % 100
        return _time(match, Time(year, month or self._grammar.months.get(said.get("name") or ""), day))

    def weekday(self, match: Match) -> Quantity:
        return _time(match, Time(weekday=self._grammar.weekdays[match["weekday"]]))

    def time_words(self, match: Match) -> Quantity:
        return _time(match, self._grammar.time_words[one_line(match["words"])])

    def ago(self, match: Match) -> Quantity:
        length = self._length(match)
        return _time(match, Time(away=length and Length(-length.count, length.unit), tense="earlier"))

    def age(self, match: Match) -> Quantity:
        """`a los 52 años`."""
        return _time(match, Time(tense="earlier"))

    def clock(self, match: Match) -> Quantity:
        """A time of day."""
        return _time(match, Time())

    def after_event(self, match: Match) -> Quantity:
        """`a los 3 días`."""
        return _time(match, Time(tense="after_event"))

    def within(self, match: Match) -> Quantity:
        """`en 2 semanas`, which may be a time to come or how long something took."""
        return _time(match, Time(tense="within"))

    def clocks(self, match: Match) -> Quantity:
        """`a las 8 y a las 20 h`."""
        return _frequency(match, DoseSchedule("regular", len(re.findall(r"(?<![\d:.])\d+", match[0]))))

    def other(self, match: Match) -> Quantity:
        return Quantity("other", *match.span())

    @cached_property
    def _decimal_sign(self) -> str:
        return decimal_sign_of(self._folded.text)

    def _number(self, written: str) -> float | None:
        return value_of(one_line(written), self._grammar.numbers)

    def _one_count(self, match: Match) -> float | None:
        return None if match["most"] else self._number(match["count"]) or None

    def _length(self, match: Match) -> Length | None:
        """None for a range, and for a number of cycles."""
        said = match.groupdict()
        count = self._number(said["count"]) if said.get("count") else float(bool(said.get("half")))
        if not count or not said["period"] or said.get("most"):
            return None
        return Length(count + 0.5 * bool(said.get("half")), self._grammar.periods[said["period"]])

    def _weekdays(self, match: Match) -> list[int]:
        return [self._grammar.weekdays[word] for word in self._grammar.pattern(r"\b<weekday>").findall(match[0])]

    def _unit(self, start: int, end: int) -> Unit | None:
        folded = self._folded
        original = folded.original[folded.outward(start) : folded.outward(end)]
        return self._grammar.units.read(folded.text[start:end], original)


def _of_intakes(intakes: list[float]) -> DoseSchedule:
    return DoseSchedule("intakes", sum(map(bool, intakes)), intakes=tuple(intakes))


def _frequency(match: Match, schedule: DoseSchedule) -> Quantity:
    return Quantity("frequency", *match.span(), schedule=schedule)


def _time(match: Match, time: Time) -> Quantity:
    said = match.groupdict()
    bound = "since" if said.get("since") else "until" if said.get("until") else ""
    return Quantity("time", *match.span(), time=time._replace(bound=bound) if bound else time)
