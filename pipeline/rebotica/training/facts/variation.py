"""Other ways in which an example could have been written, with the same labels."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from random import Random

from rebotica.facts.context.words import WordClasses
from rebotica.text.folded import words_of
from rebotica.text.folding import strip_accents
from rebotica.training.facts.examples import KIND_TAGS, Example, Piece
from rebotica.training.facts.patterns import Patterns

# In a pattern: any name, or one of a class; then `*` for several, and `+` for a dosage after each.
_ANY_NAME = re.compile(r"_([a-z_]*)(\*?)(\+?)")
# A name is swapped only for one of the same class, since `neumonía en 2015` is past and `diabetes en 2015` is not.
_NAME_CLASSES = ("acute", "chronic", "tumour", "reaction", "complaint", "analyte", "not_a_drug", "microbe")
_TELLING_CLASSES = frozenset(
    ["not", "without", "no_longer", "no_known_allergy", "normal_finding", "allergy", "material", "result", "negative"]
)
_SWAPPED, _LISTED, _DOSED = 0.5, 0.05, 0.1
_ACCENTED = re.compile("[áéíóúàèòÁÉÍÓÚ]")
_FULL_STOP = re.compile(r"[.;](?=\s|$)")
_MOST_JOINED = 3


def _without_accents(words: str) -> str:
    return _ACCENTED.sub(lambda letter: strip_accents(letter[0]), words)


# Each way of typing, with the share of notes that are typed so.
_TYPING: Sequence[tuple[float, Callable[[str], str]]] = (
    (0.12, str.upper),
    (0.12, str.lower),
    (0.25, _without_accents),
    (0.10, lambda words: _FULL_STOP.sub("", words)),
    (0.06, lambda words: words.replace(", ", " ")),
    (0.04, lambda words: words.replace(":", "")),
    (0.06, lambda words: words.replace("\n", " ")),
    (0.60, lambda words: words.replace("\t", " | ")),  # an example cannot hold a bar itself
)


class Names:
    """The names that mentions have, by their tag and class."""

    def __init__(self, mentions: Iterable[Piece], classes: WordClasses) -> None:
        self._classes = classes
        self._class_of: dict[str, str | None] = {}
        self._pools: dict[tuple[str, str], list[str]] = defaultdict(list)
        self.medicines: set[str] = set()
        for words, tag in sorted({(mention.words, mention.tags[0]) for mention in mentions}):
            if (name_class := self.class_of(words)) is not None:
                self._pools[tag, name_class].append(words)
                self._pools[tag, "any"].append(words)
            if tag in ("med", "alg"):
                self.medicines.add(words.lower())

    def class_of(self, name: str) -> str | None:
        """None for a name that itself bears on its status, as `exfumador` does."""
        if name not in self._class_of:
            found = self._classes.names_in(words_of(name))
            name_class = "+".join(each for each in _NAME_CLASSES if each in found)
            self._class_of[name] = name_class if _TELLING_CLASSES.isdisjoint(found) else None
        return self._class_of[name]

    def any_of(self, tag: str, name_class: str, random: Random) -> str:
        """Any medicine may be an allergen."""
        pool = "med" if tag == "alg" and random.random() < 0.5 else tag
        return random.choice(self._pools[pool, name_class or "any"])

    def like(self, mention: Piece, random: Random) -> str:
        """A disease of no class may be lasting or not, so it keeps its name where that decides its status."""
        tag, name_class = mention.tags[0], self.class_of(mention.words)
        if name_class is None or (tag == "dis" and not name_class and mention.outcome == "past"):
            return mention.words
        return random.choice(self._pools[tag, name_class] or [mention.words])


class Variation:
    def __init__(self, names: Names, patterns: Patterns, random: Random) -> None:
        self._names, self._patterns, self._random = names, patterns, random

    def notes(self, examples: Sequence[Example]) -> Iterator[list[Example]]:
        """All the examples in a random order, a few to a note. Each note is typed in its own way."""
        waiting = self._random.sample(examples, len(examples))
        while waiting:
            count = min(self._random.randint(1, _MOST_JOINED), len(waiting))
            ways = [way for share, way in _TYPING if self._random.random() < share]
            yield [_typed(self._ended(self._reworded(waiting.pop())), ways) for _ in range(count)]

    def _ended(self, example: Example) -> Example:
        """A list is followed by a new line, and a sentence may be followed by the next."""
        is_list = any("\n" in piece.words or ":" in piece.words for piece in example)
        stop = "" if example[-1].words[-1] in ".?" else "."
        return [*example, Piece("\n" if is_list or self._random.random() < 0.4 else f"{stop} ")]

    def _reworded(self, example: Example) -> Example:
        return [new for piece in example for new in (self._renamed(piece) if piece.tags else [piece])]

    def _renamed(self, mention: Piece) -> Iterator[Piece]:
        chance, tag = self._random.random, mention.tags[0]
        blank = _ANY_NAME.fullmatch(mention.words)
        is_list = chance() < (0.6 if blank and blank[2] else _LISTED * (not blank and KIND_TAGS[tag][1] != "test"))
        is_dosed = chance() < (0.6 if blank and blank[3] else _DOSED * (tag == "med" and mention.outcome != "negated"))
        count = self._random.choice([2, 2, 3, 3, 4, 5]) if is_list else 1
        for place in range(count):
            if place:
                yield Piece(" " + self._filled("and") + " " if place == count - 1 else ", ")
            if blank:
                yield mention._replace(words=self._names.any_of(tag, blank[1], self._random))
            else:
                is_swapped = place or chance() < _SWAPPED
                yield mention._replace(words=self._names.like(mention, self._random)) if is_swapped else mention
            if is_dosed:
                yield Piece(" " + self._filled("posology"))

    def _filled(self, slot: str) -> str:
        return self._patterns.expand(f"<{slot}>", self._random)


def _typed(example: Example, ways: Sequence[Callable[[str], str]]) -> Example:
    for way in ways:
        example = [Piece(way(piece.words), piece.tags) for piece in example]
    return example
