"""The medicines part in memory: two stages, and the look-ups that the substances' linker makes."""

from collections.abc import Callable
from functools import cached_property

from rebotica.document import Document
from rebotica.medicines.catalogue import Catalogue
from rebotica.medicines.context import Context
from rebotica.medicines.describing import Describer
from rebotica.medicines.finding import Finder
from rebotica.medicines.medicine import TYPO, Medicine
from rebotica.medicines.stored import StoredNames


class Medicines:
    def __init__(self, stored: StoredNames, read_displays: Callable[[], dict[str, str]]) -> None:
        self.catalogue = Catalogue(stored)
        self._read_displays = read_displays
        context = Context(stored.wording)
        self._finder = Finder(self.catalogue, context)
        self._describer = Describer(self.catalogue, context, self._finder, self.display_of)

    def find(self, document: Document) -> Document:
        return self._finder(document)

    def describe(self, document: Document) -> Document:
        return self._describer(document)

    def senses(self, text: str) -> tuple[Medicine, ...]:
        """All that a name may stand for, the surest first: Na is sodium before it is noradrenaline."""
        return self.catalogue.senses(text)

    def lookup(self, text: str) -> Medicine | None:
        return next(iter(self.senses(text)), None)

    def is_known_drug(self, text: str) -> bool:
        """Whether this is a drug's own name, so that it must not take the code of one that looks like it."""
        medicine = self.lookup(text)
        return bool(medicine and medicine.is_drug and medicine.match != TYPO and not medicine.ambiguous)

    def display_of(self, code: str) -> str:
        """A concept's one Spanish name, or nothing. Codes joined by + give names joined by +."""
        names = [self._displays.get(part.upper(), "") for part in code.split("+")]
        return "+".join(names) if all(names) else ""

    def codes(self) -> dict[str, str]:
        """The substance's id for each Spanish name of an ingredient, a class or an analyte that has one."""
        return {name: code for name, (code, *_) in self.catalogue.stored.meanings.items() if code}

    @cached_property
    def _displays(self) -> dict[str, str]:
        return self._read_displays()
