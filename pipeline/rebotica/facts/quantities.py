"""The grammar of figures in folded text: amounts with their units, schedules, lengths of time and dates."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from rebotica.facts.numbers import DIGITS, FRACTION, SPELLED, number_of
from rebotica.facts.rules import Unit, listed
from rebotica.text.folded import WORD

_END = r"(?![a-z])"
_HOURS = r"(?:horas?|hores|hrs?|hs|h)"
_DAYS = r"(?:dias?|dies|d)"
_WEEKS = r"(?:semanas?|setman(?:a|es)|sems?|set)"
_MONTHS = r"(?:meses|mesos|mes)"
_MINUTES = r"(?:minutos?|minuts?|min)"
_YEARS = r"(?:anos?|anys?)"
_PERIOD = rf"(?:{_HOURS}|{_DAYS}|{_WEEKS}|{_MONTHS}|{_MINUTES}|{_YEARS}){_END}"
_DAYS_IN = {_HOURS: 1 / 24, _DAYS: 1, _WEEKS: 7, _MONTHS: 30, _MINUTES: 1 / 1440, _YEARS: 365}
_COUNT = rf"(?:\d{{1,3}}|{SPELLED})"
_COUNTS = rf"{_COUNT}(?:\s*(?:-|a|o|u|(?<=[468])/(?=\d))\s*{_COUNT})?"
_INTAKE = rf"(?:{FRACTION}|\d{{1,4}}(?:[.,']\d{{1,2}}(?!\d))?)"
_INTAKE_WITH_UNIT = rf"{_INTAKE}(?:\s?(?:mg|mcg|ui|u)(?![a-z]))?"
_MONTH_NAME = "(?:enero|febrero|marzo|abril|mayo|junio|julio|agosto|sep?tiembre|octubre|noviembre|diciembre)"

_DAY, _MONTH, _YEAR = r"(?:[0-2]?\d|3[01])", r"(?:0?[1-9]|1[0-2])", r"(?:19|20)\d\d"
_NO_MORE_DIGITS = r"(?![\d.,]\d|\d)"
_FROM_THEN = "hace|fa|tras|a los|a las|al cabo de|despues de|dentro de|en"
_BEFORE_THEN = "antes|despues|abans|previ[oa]s|mas tarde|de seguimiento|de evolucion|de edad|de vida"
# Figures that are no dose, result or duration.
_DATES = (
    rf"{_YEAR} ?[-/] ?20\d\d(?!\s?[mu])",  # 2015-2018
    r"\d{4}-\d\d-\d\d",
    rf"{_DAY}(?:/{_MONTH}/|\.{_MONTH}\.)(?:\d{{4}}|\d\d)(?!\d|\s?mg)",
    r"\d\d?-(?:\d\d?-\d{4}|0[1-9]-\d\d|1[12]-[12]\d)(?!\d)",  # but 10-10-10 is a schedule
    rf"\d\d?/{_YEAR}(?!\d|\s?[mu])",
    rf"{_DAY}/0[1-9]{_NO_MORE_DIGITS}",  # but 12/11 may be two results
    rf"(?:el|del|desde el|dia) {_DAY}/{_MONTH}(?:/\d{{4}}|/\d\d)?{_NO_MORE_DIGITS}",
    rf"(?:\d\d? de )?{_MONTH_NAME}{_END}(?:(?: del?)? \d{{4}})?",
    rf"(?:en|desde|ano) {_YEAR}(?!\d|\s?[mnpu])",
    rf"(?:durante |en )?{_COUNTS}\s*{_MINUTES}{_END}",
    r"1(?:/6)? ?m(?![a-z\d])",  # the molarity of bicarbonate
    rf"(?:a las? )?\d\d?:\d\d(?:\s?{_HOURS}{_END})?",
    rf"a l[ae]s \d\d?(?:\.\d\d)?\s?{_HOURS}{_END}",
    rf"(?:de las|pasadas|de|ultim[oa]s|primer[oa]s)\s+{_COUNTS}\s*{_HOURS}{_END}",
    rf"(?:{_FROM_THEN})\s+(?:un[oa]s\s+)?{_COUNTS}\s*{_PERIOD}",
    rf"{_COUNTS}\s*{_PERIOD}\s+(?:{_BEFORE_THEN}){_END}",
    # días 1, 8 y 15
    rf"(?:dias?|ciclo|semana|d)\s?\+?\d\d?(?:(?:\s?-\s?|, ?| y | al? )\d\d?){{0,4}}"
    rf"{_NO_MORE_DIGITS}(?!\s?[mgu]|\s?-\d)",
    r"\d\d?\.?(?:o|a|er)(?= (?:dia|ciclo|linea|dosis|hora|semana|mes))",  # 5º día
)
_INTAKES = rf"{_INTAKE_WITH_UNIT}(?:\s?-\s?{_INTAKE_WITH_UNIT}){{2,4}}(?![\d])|[012]/[012]/[012](?:/[012])?(?![\d/])"
_INTERVAL = (
    rf"(?:cada|c\s?[/.-]?|q|/)\s*{_COUNTS}\s*{_PERIOD}|(?:cada|c\s?/)\s*(?:{_PERIOD}|(?:4|6|8|12|24|48|72)(?!\d))"
)
_TIMES = (
    rf"{_COUNTS}\s*(?:veces|vez|vegades|vegada|cops?|tomas?|dosis|dias?|v|x)\s*"
    rf"(?:(?:al|a la|por|per|cada|en el|/)\s*{_PERIOD}|dia{_END}|diari[oa]s?{_END}|semanal(?:es)?{_END})"
    rf"|(?:repartid[oa]s?\s+|dividid[oa]s?\s+)?en\s+{_COUNTS}\s*(?:tomas|dosis|preses){_END}(?:\s+(?:diarias|al dia))?"
)
_PER_PERIOD = rf"/\s*(?:{_DAYS}|{_WEEKS}|{_MONTHS}|noche){_END}"
_DURATION = (
    rf"(?:(?:durante|durant|por|x)\s*(?:(?:un[oa]s|otr[oa]s|l[oa]s|al menos)\s+)?)?"
    rf"(?!una dosis)(?P<length>{_COUNTS}\s*(?:{_PERIOD}|(?:ciclos?|cicles?|sesiones|dosis){_END}))"
)
_BOUND = r"(?:[<>]\s?=?|[≤≥]|(?:menor|mayor|inferior|superior)(?:es)?\s+(?:de|a|que)|(?:menos|mas)\s+de)\s*"
_FIGURES = (
    rf"(?:{_BOUND})?(?:{FRACTION}|{DIGITS})"
    rf"(?:(?:\s?[-/+]\s?|\s[ao]\s){DIGITS}(?![\d]|\s*{_PERIOD}|\s?-\s?[\d½]|/\d\d/)){{0,3}}"
    r"(?:\s?(?:millones|millon|mill|mil)(?![a-z])(?: de)?)?"
)
_POWER = r"(?:[x*]\s?)?10\s?(?:\^|e|\*)\s?\d\d?|[x*]\s?10[3-9](?:2)?"
_MULTIPLES = {"millones": 1e6, "millon": 1e6, "mill": 1e6, "mil": 1e3}
_MULTIPLE = re.compile(r"\s?(mil[a-z]*)(?: de)?$")
_UNIT_PART = re.compile(r"[^/·]+")
_PER = re.compile(r"\s+por\s+|(?<!\d)\s+(?=kg|m2)|\.(?=[a-z]+\s?-1)")


class Measure(NamedTuple):
    """What a unit says: its UCUM code, and whether it suits a `dose`, a count of a `form`, a `level`, or `either`."""

    ucum: str | None
    use: str


class Grammar:
    """`scan` matches one figure, word or sign; the name of the outer group tells which."""

    def __init__(self, units: Sequence[Unit]) -> None:
        self._units = {
            spelling.replace(" ", "").replace(".", ""): (code, unit.kind)
            for unit in units
            for code, spellings in unit.spellings.items()
            for spelling in listed(spellings)
        }
        above = _any_unit(units, "quantity", "volume", "form", "measure")
        below = _any_unit(units, "quantity", "volume", "body", "time")
        per = rf"\s?[/·]\s?(?:\d{{1,3}}(?:[.,]\d\d)?\s?(?=ml|m2))?{below}|\s+(?:por\s+)?(?:kg|kilo|m2){_END}"
        per += r"|[.·](?:kg|min|h|ml)\s?-1"
        per_day = rf"\s?/\s?(?:{_DAYS}|24\s?{_HOURS}){_END}"
        # In 10 mg/160 mg, two strengths make one dose.
        second_strength = rf"\s?/\s?{DIGITS}\s?(?:mg|mcg|ug|ui|g){_END}"
        unit = rf"(?:{above}|{_POWER}|(?=\s?/\s?(?:mm|[umd]?l{_END}|mc|campo)))(?:{per}){{0,3}}"
        amount = (
            rf"(?P<figures>{_FIGURES}|{SPELLED}(?=\s+{above}))"
            rf"(?:(?:\s*[*↑↓|]|\s+[hl](?=\s))*\s*(?P<unit>{unit})(?P<second>(?:{second_strength})+)?"
            rf"(?=(?P<daily>{per_day})?))?"
        )
        # How any figure may start. Most words fail this at once, and are not tried against each pattern.
        openers = rf"[\d½¼¾<>≤≥/]|{SPELLED}|{_MONTH_NAME}|[cqxd](?![a-z])|a l|al c|(?:en|de|fa|por|mas|ano|dias?) "
        openers += "|auc|del? |el |cada|desde|hace|tras|desp|dentro|pasadas"
        openers += "|ultim|primer|ciclo|semana|repart|divid|duran|men|mayor|infer|super"
        figures = {
            "dose": r"auc\s?(?:=|de)?\s?\d(?:[.,]\d)?",
            "times": _TIMES,
            "date": "|".join(_DATES),
            "intakes": _INTAKES,
            "interval": _INTERVAL,
            "period": _PER_PERIOD,
            "duration": _DURATION + r"(?!\s?/\s?\d|\s+[mgu][a-z]{0,3}/)",
            "amount": amount,
        }
        any_figure = "|".join(f"(?P<{name}>{pattern})" for name, pattern in figures.items())
        self.scan = re.compile(
            rf"(?=\S)(?:(?={openers})(?:{any_figure})|(?P<word>{WORD})|(?P<sign>-{{1,3}}>|=>|\.+|\S))"
        )

    def measure(self, written: str) -> Measure:
        """Of a unit that `scan` matched."""
        parts = [
            part.replace(" ", "").replace(".", "")
            for part in _UNIT_PART.findall(_PER.sub("/", written).replace("-1", ""))
        ]
        known = [self._units.get(part) or _scaled(part) for part in parts]
        if written.lstrip().startswith("/"):
            known.insert(0, ("", "measure"))
        codes, kinds = zip(*known, strict=True)
        ucum = None if None in codes else "/".join(map(str, codes))
        if kinds[0] == "measure":
            return Measure(ucum, "either" if codes == ("%",) else "level")
        if kinds[0] == "form":
            return Measure(ucum, "form")
        if codes[0] in ("mU", "m[iU]") and "volume" not in kinds and "min" not in codes:
            # Of a dose, MUI are millions of units.
            return Measure(ucum and "10*6." + ucum.removeprefix("m"), "dose")
        if codes[:2] == ("mL", "min"):  # a clearance
            return Measure(ucum, "level")
        if "pack" in kinds:
            return Measure(ucum, "either")
        return Measure(ucum, "level" if {"volume", "quantity"} & set(kinds[1:]) else "dose")


def _any_unit(units: Sequence[Unit], *kinds: str) -> str:
    spellings = [s for unit in units if unit.kind in kinds for ways in unit.spellings.values() for s in listed(ways)]
    escaped = (re.escape(spelling) for spelling in sorted(spellings, key=len, reverse=True))
    return "(?:{}){}".format("|".join(escaped).replace(r"\ ", r"\s+"), _END)


def _scaled(part: str) -> tuple[str | None, str]:
    """A part of a unit that holds a figure: x10^9, 5 ml, 1,73 m2."""
    if power := re.fullmatch(r"[x*]?10[\^e*]?(\d\d?)", part):
        return f"10*{power[1]}", "measure"
    if volume := re.fullmatch(r"(\d+)ml", part):
        return f"({volume[1]}.mL)", "pack"
    return ("{1.73_m2}", "volume") if re.fullmatch(r"1,?73m2", part) else (None, "body")


def amount_of(figures: str, context: str) -> float | None:
    if multiple := _MULTIPLE.search(figures):
        number = number_of(figures[: multiple.start()], context)
        return number and number * _MULTIPLES[multiple[1]]
    return number_of(figures, context)


def doses_a_day(kind: str, written: str) -> float | None:
    """Of a schedule that `scan` matched. A range, such as `cada 6-8 h`, has none."""
    if kind == "intakes":
        intakes = re.split("-" if "-" in written else "/", written)
        return float(sum(bool(re.search("[1-9½¼¾]", intake)) for intake in intakes))
    counts = [number_of(count) for count in re.findall(rf"\d+|(?<![a-z]){SPELLED}(?=.)", written)]
    if len(counts) > 1 or 0 in counts:
        return None
    count = counts[0] if counts and counts[0] else 1
    last_word = re.split(r"[^a-z]", written)[-1].removesuffix("les").removesuffix("l")
    days = next((days for period, days in _DAYS_IN.items() if re.fullmatch(period, last_word)), None)
    if kind == "times":
        return round(count / (days or 1), 4)
    usual_days = 1 / 24 if written[-1].isdigit() else 1
    return round(1 / (count * (days or usual_days)), 4)
