"""The part `measurements` of a model: how notes name each measurement, and the scales of all tests."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from rebotica.document import NO_CONCEPT, Mention
from rebotica.measurements.scales import Scale, Scales
from rebotica.parts import Part
from rebotica.text.folded import Folded
from rebotica.text.quantities import Quantity
from rebotica.text.quantities.words import WordFile, any_of, by_spelling, entries, one_line, read_words

KIND = "measurements"
MEASURES_FILE, SCALES_FILE = "measures.toml", "scales.tsv"


class StoredMeasure(WordFile):
    display: str
    names: str = ""
    names_with_unit: str = ""
    names_among_vitals: str = ""
    telling_units: tuple[str, ...] = ()
    not_after: str = ""
    components: tuple[str, ...] = ()
    is_vital: bool = False
    is_signed: bool = False
    is_graded: bool = False


class MeasureWords(WordFile):
    measures: list[StoredMeasure]
    grades: dict[str, int]
    words: dict[str, str]
    specimens: dict[str, str]
    variants: dict[str, str]
    uncoded_tests: dict[str, str]


class Measure(NamedTuple):
    """A blood pressure has two `components`, one for each figure of `120/80`."""

    display: str
    scales: Sequence[Scale]
    components: tuple["Measure", ...]
    not_after: frozenset[str]
    is_vital: bool
    is_signed: bool
    is_graded: bool


class MeasureName(NamedTuple):
    """What a name may stand for, and what it `needs` beside a plausible figure."""

    measure: Measure
    needs: Literal["nothing", "unit", "vitals"]


class Measures:
    def __init__(self, words: MeasureWords, scales: Scales) -> None:
        self.scales, self.grades = scales, words.grades
        self.words = {name: frozenset(entries(listed)) for name, listed in words.words.items()}
        self.specimens, self.variants = by_spelling(words.specimens, str), by_spelling(words.variants, str)
        self._uncoded_tests = by_spelling(words.uncoded_tests, str)
        stored = {measure.display: measure for measure in words.measures}
        self.by_display = {display: self._measure(stored, display) for display in stored}
        self.by_name: dict[str, list[MeasureName]] = defaultdict(list)
        self._by_unit: dict[str, Measure] = {}
        for display, each in stored.items():
            measure = self.by_display[display]
            self._by_unit |= dict.fromkeys(each.telling_units, measure)
            lists = (("nothing", each.names), ("unit", each.names_with_unit), ("vitals", each.names_among_vitals))
            for needs, listed in lists:
                for name in entries(listed):
                    self.by_name[name].append(MeasureName(measure, needs))  # type: ignore[arg-type]

    @property
    def plain_names(self) -> list[str]:
        """The names that can be taken for nothing else."""
        return [name for name, senses in self.by_name.items() if len(name) > 1 and senses[0].needs == "nothing"]

    def of_figure(self, figure: Quantity) -> Measure | None:
        """What a figure without a name may measure. A bare pair may be a pressure."""
        if figure.unit:
            return self._by_unit.get(figure.unit.ucum or "")
        return self._by_unit.get("mm[Hg]") if figure.joint == "/" else None

    def test_of(self, mention: Mention) -> str:
        """Its name in the scales. Only a mention without a code is known by its own words."""
        if mention.concept and mention.concept.code != NO_CONCEPT:
            return self.scales.test_of(mention.concept)
        name = one_line(Folded(mention.text).text)
        senses = self.by_name.get(name, ())
        return self._uncoded_tests.get(name) or (senses[0].measure.display if len(senses) == 1 else "")

    @cached_property
    def name_pattern(self) -> re.Pattern[str]:
        """A name with the character before it. A search is much quicker if it starts at a character than at `\\b`."""
        return re.compile(rf"[^\w/-]({any_of(self.by_name)})")

    @cached_property
    def specimen_pattern(self) -> re.Pattern[str]:
        return re.compile(rf"\b{any_of(self.specimens)}")

    @cached_property
    def variant_pattern(self) -> re.Pattern[str]:
        return re.compile(rf"[\s-]+({any_of(self.variants)})")

    @cached_property
    def change_pattern(self) -> re.Pattern[str]:
        return re.compile(rf"\s+(?:\w+\s+\w+\s+)?{any_of(self.words['after_change'])}")

    def _measure(self, stored: dict[str, StoredMeasure], display: str) -> Measure:
        each = stored[display]
        components = tuple(self._measure(stored, component) for component in each.components)
        not_after, scales = frozenset(entries(each.not_after)), self.scales.of_test(display)
        return Measure(display, scales, components, not_after, each.is_vital, each.is_signed, each.is_graded)


def load_measures(part: Part) -> Measures:
    if part.kind != KIND:
        raise part.unknown_kind()
    return _read_once(part.folder, tuple(part.record.files.values()))


@lru_cache(2)
def _read_once(folder: Path, checksums: tuple[str, ...]) -> Measures:
    """The layer and the facts share one copy."""
    return Measures(read_words(folder / MEASURES_FILE, MeasureWords), Scales(folder / SCALES_FILE))
