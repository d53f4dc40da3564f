"""The groups by which the page finds mentions and patients: classes of drugs, and CIE-10's chapters and blocks."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache, cached_property

from rebotica.mapping.cie10.classification import Classification
from rebotica.mapping.cie10.coder import CATEGORY
from rebotica.model import Model


class Groups:
    def __init__(self, model: Model) -> None:
        self._model = model
        self.above_diagnosis = cache(self._above_diagnosis)

    @cached_property
    def classification(self) -> Classification:
        return self._model.load_diagnoses().classification

    @cached_property
    def drug_classes(self) -> list[dict[str, object]]:
        """Each class's Spanish name, its other spellings, and the beginnings of its members' ATC codes."""
        medicines = self._model.medicines
        if not medicines:
            return []
        spellings = defaultdict(set)
        for senses in medicines.catalogue.stored.entries.values():
            for written, _, name, *_ in senses:
                spellings[name].add(written)
        return [
            {"name": name, "atc": atc, "words": sorted(spellings[name])} for name, atc in medicines.classes().items()
        ]

    def atc_of_parts(self, ingredients: Iterable[str]) -> list[str]:
        """A combination has a code of its own, and is in the class of each of its ingredients too."""
        names, medicines = list(ingredients), self._model.medicines
        return [code for name in names for code in medicines.atc_of(name)[:1]] if medicines and len(names) > 1 else []

    def _above_diagnosis(self, code: str) -> dict[str, str]:
        """The names of a code, and of its category, blocks and chapter."""
        category = code[:CATEGORY]
        ranges = [each for each in self._ranges if each[:CATEGORY] <= category <= each[-CATEGORY:]]
        return {each: name for each in (*ranges, category, code) if (name := self.classification.name_of(each))}

    @cached_property
    def _ranges(self) -> list[str]:
        return self.classification.ranges()
