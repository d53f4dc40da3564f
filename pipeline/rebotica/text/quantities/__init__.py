"""The one reader of numbers, units, schedules, durations and times."""

from rebotica.text.quantities.grammar import Grammar, read_grammar, shipped_grammar
from rebotica.text.quantities.note import NoteQuantities, quantities_of, with_quantities
from rebotica.text.quantities.values import DoseSchedule, Length, Quantity, Time, Unit

__all__ = [
    "DoseSchedule",
    "Grammar",
    "Length",
    "NoteQuantities",
    "Quantity",
    "Time",
    "Unit",
    "quantities_of",
    "read_grammar",
    "shipped_grammar",
    "with_quantities",
]
