"""The gota of 'Xalatan 1 gota' is no gout, and the ampollas of '2 ampollas de Nolotil' are no blisters."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

from rebotica.document import Document, Kind, Mention
from rebotica.text.folding import fold
from rebotica.text.quantities import quantities_of

_FARTHEST_DRUG = 30  # characters


def without_dose_forms(document: Document, kind_of: Callable[[str], Kind]) -> Document:
    """Without the findings that are what a drug's dose is counted in. 'DM tipo 2 gota' has no drug, and keeps both."""
    forms = set()
    for one, other in pairwise(document.mentions):
        if one.label != other.label and other.start - one.end <= _FARTHEST_DRUG:
            kinds = kind_of(one.label), kind_of(other.label)
            if "substance" in kinds and "finding" in kinds:
                finding = one if kinds[0] == "finding" else other
                if _is_dose_form(finding, document):
                    forms.add((finding.start, finding.end))
    if not forms:
        return document
    kept = (m for m in document.mentions if (m.start, m.end) not in forms or kind_of(m.label) != "finding")
    return replace(document, mentions=tuple(kept))


def _is_dose_form(mention: Mention, document: Document) -> bool:
    quantities, word = quantities_of(document), mention.text
    unit = quantities.grammar.units.read(fold(word), word) if word.isalpha() else None
    quantity = quantities.around(mention.start) if unit and unit.use == "form" else None
    return bool(quantity and quantity.unit and quantity.unit_start == mention.start)
