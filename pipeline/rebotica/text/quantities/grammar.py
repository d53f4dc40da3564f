"""The patterns of quantities, filled with a model's words."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property, lru_cache
from pathlib import Path

from rebotica import bundled
from rebotica.text.folding import CACHED_WORDS, FUNCTION_WORDS
from rebotica.text.quantities.patterns import FRAGMENTS, SHAPES, TIME_FIGURES, Shape
from rebotica.text.quantities.units import Units
from rebotica.text.quantities.values import DoseSchedule, Length, Time
from rebotica.text.quantities.words import GrammarWords, any_of, by_spelling, entries, read_words

PART = "quantities"
GRAMMAR_FILE = "grammar.toml"
DIGIT, SIGNS_IN_FIGURES = "0", ("/", "-", ".", ":")
_PLACEHOLDER = re.compile(r"(?<!\(\?P)(?<!\(\?)<([a-z_]+)>")
_PAST_FUNCTION_WORDS = re.compile(rf"(?:\s++{any_of(FUNCTION_WORDS)})*+\s*+([a-z]+|.)")
_REACH_OF_FUNCTION_WORDS = 120
_FIRST_WORD = re.compile(r"[a-z]+|.")


class Grammar:
    """A pattern is compiled when it is first needed, since a run without facts needs few."""

    def __init__(self, words: GrammarWords) -> None:
        self.numbers = by_spelling(words.numbers, float)
        self.multiples = by_spelling(words.multiples, float)
        self.comparators = by_spelling(words.comparators, str) | {"≤": "<=", "≥": ">="}
        self.periods = by_spelling(words.periods, str)
        self.months = by_spelling(words.months, int) | by_spelling(words.short_months, int)
        self.weekdays = by_spelling(words.weekdays, int)
        self.moments = by_spelling(words.moments, str)
        self.time_words = by_spelling(words.tenses, lambda tense: Time(tense=tense))
        self.time_words |= by_spelling(words.days_away, lambda days: Time(away=Length(int(days), "d")))
        self.schedules = {
            spelling: DoseSchedule(group.form, group.times, group.period, group.unit)
            for group in words.schedules
            for spelling in entries(group.words)
        }
        self.column_moments = frozenset(entries(words.words["column_moment"]))
        self.column_times = dict.fromkeys(entries(words.words["column_earlier"]), Time(tense="earlier"))
        self.column_times |= dict.fromkeys(entries(words.words["column_now"]), Time(away=Length(0, "d")))
        self.units = Units(words)
        self._lists = {name: entries(listed) for name, listed in words.words.items()} | self._derived_lists(words)
        self.pattern = cache(self._compile)
        self.may_open = lru_cache(CACHED_WORDS)(self._may_open)
        self._expanded = cache(self._expand_name)
        self.shapes_at: dict[str, list[Shape]] = defaultdict(list)
        for shape in SHAPES:
            for opener in set().union(*map(self._openers, shape.openers.split())):
                self.shapes_at[opener].append(shape)
        self.shapes_at = dict(self.shapes_at)
        self.figure_words = set().union(*map(self._openers, ("number", "comparator", "every", "auc"))) - FUNCTION_WORDS

    def opener_at(self, text: str, start: int, word: str) -> str:
        """The key of the shapes that may start at a word, if any may.

        Words such as `de` open many shapes and few quantities, so the first word after them that says anything must
        be a figure or one of the grammar's own.
        """
        end = start + len(word)
        if word[0].isdecimal():
            return DIGIT + text[end] if text[end : end + 1] in SIGNS_IN_FIGURES else DIGIT
        if word in FUNCTION_WORDS:
            following = _PAST_FUNCTION_WORDS.match(text, end, end + _REACH_OF_FUNCTION_WORDS)
            return word if following and following[1] in self._telling_words and word in self.shapes_at else ""
        if word in ".,":
            return word if text[end : end + 1].isdecimal() else ""
        opener = word.partition(".")[0]
        return opener if opener in self.shapes_at else ""

    def _may_open(self, word: str) -> bool:
        return word[0].isdecimal() or word.partition(".")[0] in self.shapes_at or word == "."

    @cached_property
    def _telling_words(self) -> set[str]:
        words = (_FIRST_WORD.findall(entry) for listed in self._lists.values() for entry in listed)
        return {word for listed in words for word in listed} | set("0123456789½¼¾/")

    @cached_property
    def time_telltale(self) -> re.Pattern[str]:
        """Every time holds a match, after a space or a sign, so a text without one need not be read for times."""
        phrases = (phrase for phrase, time in self.time_words.items() if time.tense != "baseline")
        words = any_of([*phrases, *self.months, *self.weekdays, *self._lists["ago"]])
        return re.compile(rf"\W(?:{words}|{self._expand(TIME_FIGURES)})")

    def _openers(self, name: str) -> set[str]:
        """The first word or sign of each entry of a list. A figure opens as `0`, with any sign that follows it."""
        if name.startswith("digit"):
            return {DIGIT + sign for sign in ([name[-1]] if name != "digit" else ["", *SIGNS_IN_FIGURES])}
        return {_FIRST_WORD.findall(entry)[0] for entry in self._lists.get(name, [name])}

    def _derived_lists(self, words: GrammarWords) -> dict[str, Sequence[str]]:
        units = {kind: list(by_spelling(table, str)) for kind, table in words.units.items()}
        periods = {unit: entries(listed) for unit, listed in words.periods.items()}
        per_period = {word: each.unit for word, each in self.schedules.items() if each.form == "period"}
        return {
            "number": list(self.numbers),
            "ten": [word for word, value in self.numbers.items() if 30 <= value < 100],
            "hundred": [word for word, value in self.numbers.items() if value >= 100],
            "multiple": list(self.multiples),
            "comparator": list(by_spelling(words.comparators, str)),
            "period": list(self.periods),
            "long_period": [word for word, unit in self.periods.items() if unit not in ("min", "h")],
            "minute": periods["min"],
            "hour": periods["h"],
            "day_word": periods["d"],
            "month_word": periods["mo"],
            "year_word": periods["a"],
            "month": list(by_spelling(words.months, int)),
            "short_month": list(by_spelling(words.short_months, int)),
            "weekday": list(self.weekdays),
            "moment": list(self.moments),
            "time_word": list(self.time_words),
            "schedule": list(self.schedules),
            "per_period": list(per_period),
            "daily": [word for word, unit in per_period.items() if unit == "d"],
            "intake_unit": [*entries(words.units["quantity"]["U"]), *units["form"]],
            "body_unit": units["body"],
            "form_unit": units["form"],
            "dose_unit": [*units["quantity"], *units["volume"], *units["form"]],
            "upper_unit": [word for kind, listed in units.items() if kind != "per" for word in listed],
            "lower_unit": [*units["quantity"], *units["volume"], *units["per"], *entries(words.words["body_weight"])],
        }

    def _compile(self, pattern: str) -> re.Pattern[str]:
        return re.compile(self._expand(pattern))

    def _expand(self, pattern: str) -> str:
        return _PLACEHOLDER.sub(lambda name: self._expanded(name[1]), pattern.replace(" ", r"\s*+"))

    def _expand_name(self, name: str) -> str:
        return f"(?:{self._expand(FRAGMENTS[name])})" if name in FRAGMENTS else any_of(self._lists[name])


def read_grammar(folder: Path) -> Grammar:
    path = folder / GRAMMAR_FILE
    return _read_once(path, path.stat().st_mtime_ns)


@lru_cache(4)
def _read_once(path: Path, changed: int) -> Grammar:
    """Models that share the file share its compiled patterns."""
    return Grammar(read_words(path, GrammarWords))


@cache
def shipped_grammar() -> Grammar:
    return read_grammar(bundled.DEFAULT_MODEL / PART)
