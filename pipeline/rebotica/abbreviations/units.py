"""The units that an inventory's sources name, as the reader of quantities reports them."""

from collections.abc import Iterable
from functools import cache

from rebotica.abbreviations.inventory import StoredInventory
from rebotica.abbreviations.surroundings import Figure
from rebotica.text.quantities import NoteQuantities, shipped_grammar


def with_unit_codes(inventory: StoredInventory) -> StoredInventory:
    """With UCUM codes for the units as they are written. One that the reader does not know is left out."""
    senses = [sense.model_copy(update={"units": _codes(sense.units)}) for sense in inventory.senses]
    used = {group for sense in senses for group in sense.measures}
    measures = {group: _codes(units) for group, units in inventory.measures.items() if group in used}
    return StoredInventory(senses=senses, measures=measures, topics=inventory.topics)


def _codes(units: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted({code for unit in units for code in _codes_of(unit)}))


@cache
def _codes_of(written: str) -> frozenset[str]:
    """A unit's use is left out, since many other units share it."""
    quantity = NoteQuantities(f" 2 {written}", shipped_grammar()).after(0)
    if quantity and quantity.unit:
        return frozenset(filter(None, [quantity.unit.ucum]))
    figure = Figure.of(quantity)
    return figure.units if figure else frozenset()
