"""A result's LOINC code, and the unit that the note left out. Both follow from its concept, specimen and value."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from rebotica.document import LOINC, Document, Mention, changed
from rebotica.measurements.measures import Measures
from rebotica.measurements.scales import ARTERIAL, BLOOD, Scale, ScaledValue, in_specimens, scaled_value
from rebotica.measurements.specimens import Specimens
from rebotica.terminology.terms import Listed
from rebotica.text.folded import Folded, words_of
from rebotica.text.folding import FUNCTION_WORDS
from rebotica.text.quantities import NoteQuantities, cells, quantities_of
from rebotica.text.quantities.words import one_line


class OwnLoincTable:
    """A user's codes, by the words of a test's name and its specimen. A name that gives no specimen is of blood."""

    def __init__(self, rows: Iterable[Listed], measures: Measures) -> None:
        self._measures = measures
        self._codes: dict[tuple[frozenset[str], str], set[str]] = defaultdict(set)
        for row in rows:
            for name in row.names:
                self._codes[self._key(name)].add(row.code)

    def __bool__(self) -> bool:
        return bool(self._codes)

    def codes_of(self, row: Mention, specimen: str) -> set[str]:
        """By the note's words, or else by the concept's name."""
        concept = row.concept
        # The note's words name neither a corrected concept nor one half of a blood pressure.
        is_part = concept and concept.system == LOINC and concept.display != concept.name
        is_renamed = concept and (concept.source == "corrections" or is_part)
        names = [*([] if is_renamed else [row.text]), *([concept.display] if concept else [])]
        specimens = [specimen, BLOOD] if specimen == ARTERIAL else [specimen]
        keys = ((self._key(name)[0], each) for name in names for each in specimens)
        return next(filter(None, map(self._codes.get, keys)), set())

    def _key(self, name: str) -> tuple[frozenset[str], str]:
        folded, pattern = Folded(name).text, self._measures.specimen_pattern
        named = pattern.search(folded)
        words = frozenset(filter(str.isalnum, words_of(pattern.sub(" ", folded)))) - FUNCTION_WORDS
        return words or frozenset([folded]), self._measures.specimens[one_line(named[0])] if named else BLOOD


class LoincMapper:
    def __init__(self, measures: Measures, own_rows: Iterable[Listed] = ()) -> None:
        self._measures, self._own = measures, OwnLoincTable(own_rows, measures)

    def __call__(self, document: Document) -> Document:
        if not any(mention.value or mention.loinc for mention in document.mentions):
            return document
        specimens, quantities = Specimens(document, self._measures), quantities_of(document)
        mentions = (self._mapped(m, specimens, quantities) if m.value or m.loinc else m for m in document.mentions)
        return replace(document, mentions=tuple(mentions))

    def _mapped(self, row: Mention, specimens: Specimens, quantities: NoteQuantities) -> Mention:
        loinc, unit = self._cells(row, specimens, quantities) if row.value else (None, row.amount_unit)
        if not row.series and (loinc, unit) == (row.loinc, row.amount_unit):
            return row
        series = tuple(self._mapped(further, specimens, quantities) for further in row.series)
        return changed(row, loinc=loinc, amount_unit=unit, series=series)

    def _cells(self, row: Mention, specimens: Specimens, quantities: NoteQuantities) -> tuple[str | None, str | None]:
        """A result's `loinc` and `amount_unit`."""
        scales = self._measures.scales.of_test(self._measures.test_of(row))
        if not scales and not self._own:
            return _concepts_own_code(row), row.amount_unit
        has_specimen = not scales or bool(scales[0].specimen or scales[-1].specimen)
        of_row = specimens.of(row.start, row.end) if has_specimen else (BLOOD,)
        variant = self._variant(row, scales, quantities) if has_specimen else ""
        scaled = _scaled(row, in_specimens(scales, of_row, variant))
        loinc = scaled.loinc if scaled else _concepts_own_code(row) if row.amount is None or not scales else None
        if self._own and len(of_row) == 1 and not variant:
            loinc = _preferred(self._own.codes_of(row, of_row[0]), loinc, scales)
        usual_unit = scaled.unit if scaled and row.amount is not None else None
        return loinc, row.amount_unit if row.unit else usual_unit

    def _variant(self, row: Mention, scales: Sequence[Scale], quantities: NoteQuantities) -> str:
        """`calcio iónico` is not `calcio`, whether or not its mention takes in the second word."""
        folded, measures = quantities.folded, self._measures
        end = folded.inward(row.end)
        if following := measures.variant_pattern.match(folded.text, end):
            return measures.variants[one_line(following[1])]
        own = measures.variants.get(folded.text[folded.inward(row.start) : end].rpartition(" ")[2], "")
        return own if any(scale.variant == own for scale in scales) else ""


def _scaled(row: Mention, scales: Sequence[Scale]) -> ScaledValue | None:
    """A bound or a range is placed on a scale by its first figure."""
    figure = row.amount if row.amount is not None else cells.first_number_of(row.value)
    stated = (row.amount_unit or cells.level_unit_of(row.unit)) if row.unit else None
    return scaled_value(scales, [figure], stated) if stated or not row.unit else None


def _concepts_own_code(row: Mention) -> str | None:
    return row.concept.code if row.concept and row.concept.system == LOINC else None


def _preferred(own: set[str], ours: str | None, scales: Sequence[Scale]) -> str | None:
    """A user's code wins, unless we know it to be that of another unit of the same test."""
    unknown = own - {scale.loinc for scale in scales}
    return min(unknown) if len(unknown) == 1 and ours not in own else ours
