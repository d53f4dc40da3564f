"""The numbers that follow from a mention's own cells, for when a person has edited them."""

from dataclasses import replace
from functools import cache
from typing import Any

from rebotica import bundled
from rebotica.document import FACTS, LOINC, Clause, Document, Mention
from rebotica.facts.details.stage import Details
from rebotica.manifest import MEASUREMENTS, QUANTITIES
from rebotica.measurements.measures import load_measures
from rebotica.parts import read_part

_NUMBERS = [column.name for column in FACTS if column.source == "number"]


def numbers_of(mention: Mention) -> dict[str, Any]:
    """Each column that is worked out from words. The cells are read as if a note had them after the name."""
    cells = (mention.dose, mention.frequency) if mention.role == "medication" else (mention.value, mention.unit)
    text = " ".join(filter(None, ["name", *cells]))
    alone = replace(mention, start=0, end=len("name"), text="name", status="present", evidence=(), fragments=())
    (read,) = _shipped_details()(Document("", text, mentions=(alone,), clauses=(Clause(0, len(text)),))).mentions
    return {name: getattr(read, name) for name in _NUMBERS}


@cache
def _shipped_details() -> Details:
    measures = load_measures(read_part(bundled.DEFAULT_MODEL / MEASUREMENTS))
    return Details(
        read_part(bundled.DEFAULT_MODEL / QUANTITIES),
        measures,
        lambda mention: "measurement" if mention.concept and mention.concept.system == LOINC else "substance",
    )
