"""A copy of some text in lower case and without accents, which knows the way back to the text's own offsets."""

import re
from bisect import bisect_left, bisect_right
from functools import lru_cache

from rebotica.text.folding import COMBINING, INVISIBLE, fold

# The middle dot of the Catalan al·lèrgia is dropped too.
_DROPPED = re.compile(f"[{COMBINING}{INVISIBLE}®™]|·(?<=[lL]·)(?=[lL][aeiouèéàíòóAEIOUÈÉÀÍÒÓ])")
_MAY_BE_DROPPED = re.compile(f"[{COMBINING}{INVISIBLE}®™·]")
_FOREIGN = re.compile(r"[^\x20-\x7e\t\n]")
_SIGNS = dict(zip("µμ–—−‑’´`×·⁄", "uu----'''x·/", strict=True))
# Letters with full stops between them (v.o., b.i.d.) are one word.
WORD = r"[a-z](?:\.[a-z])+(?![a-z])\.?|[^\W\d_½¼¾]+"
WORD_OR_SIGN = re.compile(rf"{WORD}|\d+|\S")


class Folded:
    """`is_aligned` if no character was dropped, so that the two texts share their offsets."""

    def __init__(self, original: str) -> None:
        self.original = text = original
        foreign = set(_FOREIGN.findall(original))
        may_drop = _MAY_BE_DROPPED.search("".join(foreign))
        self._dropped = [match.start() for match in _DROPPED.finditer(original)] if may_drop else []
        self._gaps = [place - count for count, place in enumerate(self._dropped)]
        self.is_aligned = not self._dropped
        if self._dropped:
            text = _DROPPED.sub("", original)
        for character in sorted(foreign):
            if (plain := _plain(character)) != character:
                text = text.replace(character, plain)
        self.text = text.lower()

    def inward(self, offset: int) -> int:
        return offset if self.is_aligned else offset - bisect_left(self._dropped, offset)

    def outward(self, offset: int) -> int:
        return offset if self.is_aligned else offset + bisect_right(self._gaps, offset)


@lru_cache(1024)
def _plain(character: str) -> str:
    """Always one character."""
    if character.isspace():
        return " "
    folded = _SIGNS.get(character) or fold(character)
    return folded if len(folded) == 1 else character


def without_stops(word: str) -> str:
    return word.replace(".", "") or word


def words_of(text: str) -> list[str]:
    """The folded words, numbers and signs, as phrases are matched against them."""
    return [without_stops(word) for word in WORD_OR_SIGN.findall(Folded(text).text)]
