"""The one reader of numbers, units, schedules, durations and times."""

from rebotica.text.quantities.grammar import Grammar, read_grammar, shipped_grammar
from rebotica.text.quantities.note import NoteQuantities, quantities_of, with_quantities
from rebotica.text.quantities.values import Length, Quantity, Schedule, Time, Unit

__all__ = [
    "Grammar",
    "Length",
    "NoteQuantities",
    "Quantity",
    "Schedule",
    "Time",
    "Unit",
    "quantities_of",
    "read_grammar",
    "shipped_grammar",
    "with_quantities",
]
