"""An ingredient's name without its salt."""

from collections.abc import Sequence

from rebotica.medicines.spelling import sound
from rebotica.medicines.stored import MedicineWords


class Salts:
    """Words are compared by sound, so that sódico, sódica and sòdic are one."""

    def __init__(self, wording: MedicineWords) -> None:
        self._hydrates = set(map(sound, wording.hydrates))
        self._anions = {sound(anion): anion for anion in sorted(wording.anions)}
        self._bases = set(map(sound, wording.bases))
        self._metals = {sound(word): metal for metal, others in wording.metals.items() for word in (metal, *others)}

    def is_anion(self, word: str) -> bool:
        return sound(word) in self._anions

    def is_salt(self, word: str) -> bool:
        spelt = sound(word)
        return spelt in self._anions or spelt in self._metals or spelt in self._bases or spelt in self._hydrates

    def shorter_names(self, words: Sequence[str]) -> list[list[str]]:
        """The name with less and less of its salt. A metal's salt is the ingredient: calcio carbonato."""
        dry = [word for word in words if sound(word) not in self._hydrates] or list(words)
        if own := [word for word in dry if not self.is_salt(word)]:
            without_metal = [word for word in dry if sound(word) not in self._metals]
            return [dry, without_metal, own]
        if bases := [word for word in dry if sound(word) in self._bases]:
            return [dry, bases]
        anions = [self._anions[sound(word)] for word in dry if self.is_anion(word)]
        metals = [self._metals[sound(word)] for word in dry if sound(word) in self._metals]
        return [dry, [*anions, "de", *metals]] if len(anions) == len(metals) == 1 else [dry]
