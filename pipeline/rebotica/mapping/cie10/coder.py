"""Gives a diagnosis or a symptom the CIE-10 codes that its words support."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from rapidfuzz import process
from rapidfuzz.distance import OSA

from rebotica.linking.clinical.senses import plain_words, root, stem
from rebotica.mapping.cie10.stored import StoredCoder
from rebotica.mapping.including import IncludingNames, Inclusion
from rebotica.mapping.reading import BODY, CONJUNCTION, DENIAL, LINK, MODIFIER, NORMAL, REASSURING, Phrase, Reader

CATEGORY = 3  # the length of a category's code
_SIDES = ("right", "left", "bilateral")
_SHORTEST_MISSPELT = 7
_LOSING_KINDS = {"site": (BODY,), "word": (BODY, "")}


class Coder:
    def __init__(self, stored: StoredCoder, reader: Reader) -> None:
        self._stored, self._reader = stored, reader
        self._names = IncludingNames(stored.names, reader)

    def codes(self, words: Sequence[str], phrases: Sequence[Phrase]) -> list[str]:
        if listed := self._stored.spellings.get(" ".join(words)):
            return listed.split("+")
        codes = [code for found in self._inclusions(phrases) for code in self._with_side(found)]
        return list(dict.fromkeys(codes))

    def reference(self, phrases: Sequence[Phrase]) -> tuple[frozenset[str], str]:
        """The senses by which these words refer or are referred to, and the categories that they may refer to."""
        stated = [sense for phrase in phrases[:1] for sense in phrase.senses]
        found = self._best(phrases, is_first=True)
        general = found and self._stored.general.get(found.name.key)
        if found and general and general.refers_to and not self._reader.has_kind(found.unexplained, BODY):
            return found.name.senses, general.refers_to
        return frozenset(stated).union(*(self._reader.implied.get(sense, ()) for sense in stated)), ""

    def is_normal(self, phrases: Sequence[Phrase]) -> bool:
        """Whether the words state only that something is normal or absent. They must have no code."""
        senses = [sense for phrase in phrases for sense in phrase.senses]
        has_kind = self._reader.has_kind
        return DENIAL in senses[:1] or has_kind(senses, NORMAL) or has_kind(senses, REASSURING)

    def respelt(self, text: str) -> str:
        """With each unknown word that is one slip from a single known one put right."""
        return " ".join(self._meant(word) if len(word) >= _SHORTEST_MISSPELT else word for word in plain_words(text))

    def _inclusions(self, phrases: Sequence[Phrase]) -> Iterator[Inclusion]:
        """The head's name, and then one for each further phrase that is a diagnosis by itself."""
        phrases, position, is_first = list(phrases), 0, True
        while position < len(phrases):
            found = None if self._is_said_normal(phrases[position:]) else self._best(phrases[position:], is_first)
            if found:
                yield found
            elif is_first or phrases[position].senses[0] == DENIAL:
                return
            position += found.length if found else 1
            if found and position < len(phrases):
                phrases[position] = self._with_shared_head(phrases[position - 1], phrases[position])
            is_first = False

    def _best(self, phrases: Sequence[Phrase], is_first: bool) -> Inclusion | None:
        """A bare 'absceso' has a code, which is not that of the abscess of an unlisted site."""
        found = next(iter(self._names.inclusions(phrases)), None)
        general = found and self._stored.general.get(found.name.key)
        if not found or not general or not general.lost_with:
            return found
        kinds = {self._reader.kinds.get(sense, "") for sense in found.unexplained if sense.isalpha()}
        return found if is_first and kinds.isdisjoint(_LOSING_KINDS[general.lost_with]) else None

    def _is_said_normal(self, phrases: Sequence[Phrase]) -> bool:
        """True of each of the three in 'VIH, VHB y VHC negativos'."""
        for position, phrase in enumerate(phrases):
            if position and phrase.joint == LINK:
                break
            if self._reader.has_kind(phrase.senses, NORMAL):
                found = self._names.inclusions(phrases[position:])
                return not found or self._reader.has_kind(found[0].unexplained, NORMAL)
        return False

    def _with_shared_head(self, previous: Phrase, phrase: Phrase) -> Phrase:
        """Reads 'metástasis hepáticas y pulmonares' as if it said 'metástasis pulmonares'."""
        kinds = self._reader.kinds
        if phrase.joint != CONJUNCTION or not {kinds.get(sense) for sense in phrase.senses} <= {BODY, MODIFIER}:
            return phrase
        if not self._reader.has_kind(phrase.senses, BODY):
            return phrase
        shared = [sense for sense in previous.senses if kinds.get(sense) not in (BODY, MODIFIER)]
        return Phrase(phrase.joint, (*shared, *phrase.senses), (frozenset(shared),))

    def _with_side(self, found: Inclusion) -> list[str]:
        code = found.name.code
        stated = [side for side in _SIDES if side in found.unexplained]
        if len(stated) != 1 or code not in self._stored.sides:
            return code.split("+")
        return self._stored.sides[code].split()[_SIDES.index(stated[0])].split("+")

    def _meant(self, word: str) -> str:
        if self._reader.senses.by_word([word])[0].split()[-1:] != [root(stem(word))]:
            return word  # it has a listed sense or ending, so it is no slip
        known = self._vocabulary.get(word[0], ())
        near = process.extract(word, known, scorer=OSA.distance, score_cutoff=1, limit=2)
        return near[0][0] if near and (len(near) == 1 or not near[0][1]) else word

    @cached_property
    def _vocabulary(self) -> dict[str, list[str]]:
        by_initial: dict[str, list[str]] = {}
        for word in sorted(set(" ".join(self._stored.spellings).split())):
            if len(word) >= _SHORTEST_MISSPELT - 1:
                by_initial.setdefault(word[0], []).append(word)
        return by_initial
