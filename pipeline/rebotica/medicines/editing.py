"""Adding names to the stored tables."""

import re
from collections.abc import Sequence

from rebotica.abbreviations.inventory import Needs
from rebotica.medicines.medicine import ANALYTE, CHEMICAL, GENERIC, MIXTURE, PROTEIN, SHORTHAND
from rebotica.medicines.spelling import key_of, openings_of, sound, sound_of, words_of
from rebotica.medicines.stored import KnownSubstance, NameEntry, StoredNames

SHORTEST_SOUND = 5
# PharmaCoNER labels antibodies, peptide hormones and blood's proteins as proteins, and other peptide drugs not.
_PROTEIN = re.compile(
    r"mab\b|^insulina|interfer[oó]n|globulina|poetina|poyetina|cog\b|^factor|albúmina|toxina botul|glucagón|fibrinógeno"
    r"|calcitonina|tropina alfa|somatropina|somatostatina|antitrombina|estreptoquinasa|leucina\b(?<=[a-z]{11})"
)


def label_of(ingredient: str) -> str:
    if ingredient.startswith("vacuna"):
        return MIXTURE
    return PROTEIN if _PROTEIN.search(ingredient) else CHEMICAL


class NamesEditor:
    def __init__(self, stored: StoredNames) -> None:
        """The tables are unpacked into dictionaries, which `stored` then holds."""
        self.stored = stored
        stored.entries = self._entries = dict(stored.entries)
        stored.meanings = self._meanings = dict(stored.meanings)
        stored.sounds = self._sounds = dict(stored.sounds)
        self._openings = set(stored.openings)
        self._combinations = {frozenset(name.split("+")): name for name in stored.meanings if "+" in name}

    def entries(self, name: str) -> list[NameEntry]:
        return list(self._entries.get(key_of(words_of(name)), ()))

    def generic(self, words: Sequence[str]) -> str | None:
        """The ingredient that has this name, or one that sounds like it."""
        words = words_of(" ".join(words))
        for key in (key_of(words), self._sounds.get(sound_of(words), "")):
            for entry in self._entries.get(key, ()):
                if entry.kind == GENERIC:
                    return entry.meaning
        return None

    def meaning(self, name: str) -> KnownSubstance:
        return self._meanings.get(name, KnownSubstance())

    def amend(self, name: str, **fields: str) -> None:
        self._meanings[name] = self.meaning(name)._replace(**fields)

    def combine(self, ingredients: Sequence[str]) -> str:
        """The name of these together. Its ingredients keep the order in which they were first given."""
        distinct = list(dict.fromkeys(ingredients))
        name = self._combinations.setdefault(frozenset(distinct), "+".join(distinct))
        self._meanings.setdefault(name, KnownSubstance())
        return name

    def add_ingredient(self, name: str, needs: int = Needs.NOTHING) -> None:
        self.amend(name, label=self.meaning(name).label or label_of(name))
        self.add(NameEntry(name, GENERIC, name, needs))

    def add(self, entry: NameEntry, replace: bool = False) -> None:
        """A name has one sense as an analyte and one as a medicine; only shorthand has more. The first given stays."""
        words = words_of(entry.written)
        senses = self._entries.setdefault(key_of(words), [])
        rivals = [sense for sense in senses if _are_rivals(sense, entry)]
        if rivals and not replace:
            return
        senses[:] = [*(sense for sense in senses if sense not in rivals), entry]
        if entry.needs != Needs.RECOGNIZER:
            self._openings.update(openings_of(words))
        elif len(words) > 1:
            return
        if entry.kind != SHORTHAND and entry.needs in (Needs.NOTHING, Needs.RECOGNIZER):
            self._add_sound(sound_of(words), key_of(words), entry)

    def finish(self) -> StoredNames:
        self.stored.openings = frozenset(self._openings)
        self.stored.opening_words = frozenset(
            word for word in self.stored.ordinary_words if word in self._entries or sound(word) in self._openings
        )
        return self.stored

    def _add_sound(self, spelt: str, key: str, entry: NameEntry) -> None:
        if len(spelt) < SHORTEST_SOUND:
            return
        earlier = self._sounds.setdefault(spelt, key)
        senses = self._entries.get(earlier, ())
        # An ingredient keeps its sound against a brand.
        if senses and all(sense.meaning != entry.meaning and sense.kind == entry.kind for sense in senses):
            self._sounds[spelt] = ""


def _are_rivals(one: NameEntry, other: NameEntry) -> bool:
    if SHORTHAND in (one.kind, other.kind) and one.needs and other.needs and one.meaning != other.meaning:
        return False
    return (one.kind == ANALYTE) == (other.kind == ANALYTE)
