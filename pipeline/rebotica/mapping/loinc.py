"""A result's LOINC code, and the unit that the note left out. Both follow from its concept, specimen and value."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from rebotica.document import LOINC, Document, Mention
from rebotica.measurements.measures import Measures
from rebotica.measurements.scales import Scale, in_specimens, scaled_value
from rebotica.measurements.specimens import Specimens
from rebotica.text.folded import words_of
from rebotica.text.quantities import NoteQuantities, cells, quantities_of


class LoincMapper:
    """`own_codes` gives the code of each name in a user's table. It wins over ours."""

    def __init__(self, measures: Measures, own_codes: Mapping[tuple[str, ...], str]) -> None:
        self._measures, self._own_codes = measures, own_codes

    def __call__(self, document: Document) -> Document:
        if not any(_is_test(mention) or mention.loinc for mention in document.mentions):
            return document
        specimens, quantities = Specimens(document, self._measures), quantities_of(document)
        return replace(document, mentions=tuple(self._mapped(m, specimens, quantities) for m in document.mentions))

    def _mapped(self, mention: Mention, specimens: Specimens, quantities: NoteQuantities) -> Mention:
        if not _is_test(mention):
            return replace(mention, loinc=None) if mention.loinc else mention
        rows = [(row, self._cells(row, specimens, quantities)) for row in (mention, *mention.series)]
        if len(rows) == 1 and rows[0][1] == (mention.loinc, mention.amount_unit):
            return mention
        series = tuple(replace(row, loinc=loinc, amount_unit=unit) for row, (loinc, unit) in rows[1:])
        loinc, unit = rows[0][1]
        return replace(mention, loinc=loinc, amount_unit=unit, series=series)

    def _cells(self, row: Mention, specimens: Specimens, quantities: NoteQuantities) -> tuple[str | None, str | None]:
        """A row's `loinc` and `amount_unit`."""
        test = self._measures.test_of(row)
        own = self._own_code(row)
        figure = row.amount if row.amount is not None else cells.first_number_of(row.value)
        if row.value and row.concept and row.concept.system == LOINC and (not test or figure is None):
            return own or row.concept.code, row.amount_unit
        if not test or figure is None:
            return own, row.amount_unit
        scales = self._measures.scales.of_test(test)
        if any(scale.specimen for scale in scales):
            scales = in_specimens(scales, specimens.of(row.start, row.end), self._variant(row, scales, quantities))
        stated = (row.amount_unit or cells.level_unit_of(row.unit)) if row.unit else None
        scaled = scaled_value(scales, [figure], stated) if stated or not row.unit else None
        usual_unit = scaled.unit if scaled and row.amount is not None else None
        return own or (scaled.loinc if scaled else None), row.amount_unit if row.unit else usual_unit

    def _own_code(self, row: Mention) -> str | None:
        """By the note's words, or else by the concept's name."""
        if not self._own_codes:
            return None
        concept = row.concept
        # The note's words name neither a corrected concept nor one half of a blood pressure.
        is_renamed = concept and (
            concept.source == "corrections" or (concept.system == LOINC and concept.display != concept.name)
        )
        names = ["" if is_renamed else row.text, concept.display if concept else ""]
        return next(filter(None, (self._own_codes.get(tuple(words_of(name))) for name in names)), None)

    def _variant(self, row: Mention, scales: Sequence[Scale], quantities: NoteQuantities) -> str:
        """`calcio iónico` is not `calcio`, whether or not its mention takes in the second word."""
        folded, measures = quantities.folded, self._measures
        following = measures.variant_pattern.match(folded.text, folded.inward(row.end))
        if following:
            return measures.variants[" ".join(following[1].split())]
        own = measures.variants.get(
            folded.text[folded.inward(row.start) : folded.inward(row.end)].rpartition(" ")[2], ""
        )
        return own if any(scale.variant == own for scale in scales) else ""


def _is_test(mention: Mention) -> bool:
    return mention.role == "test" or mention.value is not None
