"""The medicines part in memory: three stages, and the look-ups that other parts make."""

from collections.abc import Callable
from functools import cached_property

from rebotica.medicines.atc import AtcMapper
from rebotica.medicines.catalogue import MedicineCatalogue
from rebotica.medicines.describing import Describer
from rebotica.medicines.finding import NameFinder
from rebotica.medicines.medicine import ANALYTE, CLASS, TYPO, Contents, Medicine
from rebotica.medicines.stored import StoredNames
from rebotica.text.folded import words_of


class Medicines:
    def __init__(self, stored: StoredNames, read_displays: Callable[[], dict[str, str]]) -> None:
        self.catalogue = MedicineCatalogue(stored)
        self._read_displays = read_displays
        self.find = NameFinder(self.catalogue)
        self.describe = Describer(self.catalogue, self.display_of)
        self.map_atc = AtcMapper(self.catalogue)

    def senses(self, text: str) -> tuple[Medicine, ...]:
        """All that a name may stand for, the surest first."""
        return self.catalogue.senses(text)

    def lookup(self, text: str) -> Medicine | None:
        return next(iter(self.senses(text)), None)

    def contents_of_name(self, name: str, route: str | None = None) -> Contents:
        drugs = (sense for sense in self.senses(name) if sense.kind != ANALYTE and sense.match != TYPO)
        medicine = next(drugs, None)
        usual = Contents(medicine.ingredients, medicine.atc) if medicine else Contents()
        return usual._replace(atc=self.map_atc.by_route(usual, words_of(route or "")))

    def atc_of(self, ingredient: str) -> tuple[str, ...]:
        """Its usual code, and then those of its other routes and uses."""
        known = self.catalogue.meaning(ingredient)
        return tuple(filter(None, [*known.atc.split("+"), *known.other_atc.split()]))

    def classes(self) -> dict[str, tuple[str, ...]]:
        """By the Spanish name of each class of drugs: the ATC groups and codes that its members' codes begin with."""
        entries = (entry for senses in self.catalogue.stored.entries.values() for entry in senses)
        names = sorted({name for _, kind, name, *_ in entries if kind == CLASS})
        return {name: groups for name in names if (groups := self.atc_of(name))}

    def display_of(self, code: str) -> str:
        """A concept's one Spanish name, or nothing. Codes joined by + give names joined by +."""
        names = [self._displays.get(part.upper(), "") for part in code.split("+")]
        return "+".join(names) if all(names) else ""

    @cached_property
    def _displays(self) -> dict[str, str]:
        return self._read_displays()
