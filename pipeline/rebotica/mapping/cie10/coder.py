"""Gives a diagnosis or a symptom the CIE-10 codes that its words support."""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from rebotica.linking.clinical.senses import plain_words, root, stem
from rebotica.mapping.cie10.stored import StoredCoder
from rebotica.mapping.including import IncludingNames, Inclusion
from rebotica.mapping.reading import (
    BODY,
    CONJUNCTION,
    CONTRARY,
    DENIAL,
    LINK,
    MODIFIER,
    NORMAL,
    REASSURING,
    SIDES,
    SensePhrase,
    SenseReader,
)
from rebotica.text.folding import RECENT_WORDS

CATEGORY = 3  # the length of a category's code
SHORTEST_MISSPELT = 7
# The codes of tumours without a site, each with the categories of those that it may stand for.
_TUMOURS_WITHOUT_SITE = {
    "C80.1": "C00-C75",
    "D49.9": "C00-D49",
    "C79.9": "C77-C79",
    "C68.9": "C64-C68",
    "D36.9": "D10-D36",
}
_OF_ANY_SITE = ("R", "B9")  # signs and germs. The codes of a scar and an erythema are the skin's.
_OF_NORMAL_FINDINGS = frozenset((NORMAL, REASSURING))
_HISTOLOGIES = frozenset(("carcinoma", "sarcoma", "melanoma"))
# A general name loses its code beside a leftover sense of these kinds: 'absceso del uraco' is not the skin's abscess.
# The keys are the values of its `lost_with`. An unknown word has the empty kind.
_KINDS_THAT_VOID = {"site": (BODY,), "word": (BODY, "")}


class Reference(NamedTuple):
    """What a bare name, such as 'la diabetes', may refer to in its note.

    That is a fuller diagnosis which has these `senses`, and whose code is in these `categories`, such as E09-E13.
    """

    senses: frozenset[str]
    categories: str
    keeps_subcode: bool = False
    unlike: frozenset[str] = frozenset()  # the senses that the fuller one must lack: a carcinoma is no sarcoma
    is_redundant: bool = False  # its own code adds nothing to a note that has several fuller ones


class Coding(NamedTuple):
    phrases: Sequence[SensePhrase]
    codes: tuple[str, ...] = ()
    is_normal: bool = False
    reference: Reference | None = None


class Coder:
    def __init__(self, stored: StoredCoder, reader: SenseReader) -> None:
        self._stored, self._reader = stored, reader
        self._names = IncludingNames(stored.names, reader)
        self._corrected = lru_cache(RECENT_WORDS)(self._corrected_afresh)

    def __call__(self, text: str) -> Coding:
        """Words that have no code as they stand are tried again, with their slips of spelling put right."""
        words = plain_words(text)
        coding = self._coding(words, self._reader.phrases(text, words))
        if coding.codes or coding.is_normal:
            return coding
        meant = [self._corrected(word) if len(word) >= SHORTEST_MISSPELT else word for word in words]
        return coding if meant == words else self._coding(meant, self._reader.phrases(" ".join(meant)))

    def of_head(self, phrases: Sequence[SensePhrase]) -> str:
        """The code of the first phrase by itself: that of neumonía, for 'neumonía por Klebsiella'."""
        found = self._best(phrases[:1], is_first=True)
        return found.name.code if found else ""

    def _coding(self, words: Sequence[str], phrases: Sequence[SensePhrase]) -> Coding:
        senses = phrases[0].senses if len(phrases) == 1 else [sense for phrase in phrases for sense in phrase.senses]
        if listed := self._stored.spellings.get(" ".join(words)):
            return self._with_reference(phrases, listed.split("+"), frozenset(senses))
        if inclusions := list(self._inclusions(phrases)):
            codes, first = [code for found in inclusions for code in self._with_side(found)], inclusions[0]
            codes += self._companions(inclusions)
            has_site = self._reader.has_kind(first.unexplained, BODY)
            return self._with_reference(phrases, codes, frozenset() if has_site else first.name.senses)
        is_normal = DENIAL in senses[:1] or not _OF_NORMAL_FINDINGS.isdisjoint(map(self._reader.kinds.get, senses))
        return Coding(phrases, () if is_normal else self._signs_and_germs(senses), is_normal)

    def _signs_and_germs(self, senses: Sequence[str]) -> tuple[str, ...]:
        """Of a mention that no name includes, such as 'cultivo de secreción con Escherichia coli'."""
        if DENIAL in senses or self._reader.has_kind(senses, CONTRARY):
            return ()
        codes = filter(None, map(self._stored.companions.get, senses))
        return tuple(dict.fromkeys([code for code in codes if code.startswith(_OF_ANY_SITE)]))

    def _companions(self, inclusions: Sequence[Inclusion]) -> list[str]:
        """The codes of the findings that no name explains, such as the pain of 'masa dolorosa'."""
        if not any(found.unexplained for found in inclusions):
            return []
        explained = {sense for found in inclusions for sense in found.name.senses}
        left = (sense for found in inclusions for sense in found.unexplained if sense not in explained)
        return [self._stored.companions[sense] for sense in left if sense in self._stored.companions]

    def _with_reference(self, phrases: Sequence[SensePhrase], codes: Sequence[str], name: frozenset[str]) -> Coding:
        reference = self._reference(codes[0], name) if name else None
        return Coding(phrases, tuple(dict.fromkeys(codes)), reference=reference)

    def _reference(self, code: str, name: frozenset[str]) -> Reference | None:
        if code in _TUMOURS_WITHOUT_SITE:
            own = _HISTOLOGIES & self._reader.with_implied(name)
            return Reference(
                frozenset(), _TUMOURS_WITHOUT_SITE[code], unlike=own and _HISTOLOGIES - own, is_redundant=True
            )
        general = self._stored.general.get(" ".join(sorted(name)))
        if not general or not general.refers_to:
            return None
        senses = frozenset(general.complicates.split()) or name
        return Reference(senses, general.refers_to, keeps_subcode=bool(general.complicates))

    def _inclusions(self, phrases: Sequence[SensePhrase]) -> Iterator[Inclusion]:
        """The head's name, and then one for each further phrase that is a diagnosis by itself."""
        phrases, position = list(phrases), 0
        while position < len(phrases):
            rest = phrases[position:]
            found = None if self._is_said_normal(rest) else self._best(rest, is_first=not position)
            if not found and (not position or rest[0].senses[0] == DENIAL):
                return
            position += found.length if found else 1
            if found:
                yield found
                if position < len(phrases):
                    phrases[position] = self._with_shared_head(phrases[position - 1], phrases[position])

    def _best(self, phrases: Sequence[SensePhrase], is_first: bool) -> Inclusion | None:
        """A bare 'absceso' has the code of the skin's, which an abscess of an unlisted site must not get."""
        if not (inclusions := self._names.inclusions(phrases)):
            return None
        found = inclusions[0]
        general = self._stored.general.get(found.name.key)
        if not general or not general.lost_with:
            return found
        kinds = {self._reader.kinds.get(sense, "") for sense in found.unexplained if sense.isalpha()}
        return found if is_first and kinds.isdisjoint(_KINDS_THAT_VOID[general.lost_with]) else None

    def _is_said_normal(self, phrases: Sequence[SensePhrase]) -> bool:
        """True of each of the three in 'VIH, VHB y VHC negativos'."""
        for position, phrase in enumerate(phrases):
            if position and phrase.joint == LINK:
                break
            if self._reader.has_kind(phrase.senses, NORMAL):
                found = self._names.inclusions(phrases[position:])
                return not found or self._reader.has_kind(found[0].unexplained, NORMAL)
        return False

    def _with_shared_head(self, previous: SensePhrase, phrase: SensePhrase) -> SensePhrase:
        """Reads 'metástasis hepáticas y pulmonares' as if it ended in 'y metástasis pulmonares'."""
        kinds = self._reader.kinds
        if phrase.joint != CONJUNCTION or {kinds.get(sense) for sense in phrase.senses} - {MODIFIER} != {BODY}:
            return phrase
        shared = [sense for sense in previous.senses if kinds.get(sense) not in (BODY, MODIFIER)]
        return SensePhrase(phrase.joint, (*shared, *phrase.senses), (tuple(shared),))

    def _with_side(self, found: Inclusion) -> list[str]:
        code = found.name.code
        stated = [side for side in SIDES if side in found.unexplained]
        if len(stated) == 1 and (of_sides := self._stored.sides.get(code)):
            code = of_sides.split()[SIDES.index(stated[0])]
        return code.split("+")

    def _corrected_afresh(self, word: str) -> str:
        """The one word of the listed wordings that is a single slip from this one, or else this one."""
        if self._reader.senses.by_word([word])[0] != root(stem(word)):
            return word  # it has a listed sense or ending, so it is no slip
        words = self._vocabulary.get((word[0], len(word)), ())
        near = process.extract(word, words, scorer=OSA.distance, score_cutoff=1, limit=2)
        return near[0][0] if near and (len(near) == 1 or not near[0][1]) else word

    @cached_property
    def _vocabulary(self) -> dict[tuple[str, int], list[str]]:
        """By the initial and the length of a word: those that it could be a slip for."""
        alike: dict[tuple[str, int], list[str]] = {}
        for word in self._stored.long_words.split():
            for length in (len(word) - 1, len(word), len(word) + 1):
                alike.setdefault((word[0], length), []).append(word)
        return alike
