"""Finding given names in a document, whatever their case and accents."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeVar

from rebotica.document import Document, Token
from rebotica.text.folding import fold
from rebotica.text.tokens import tokenize

# These part the items of a list. Other signs may come and go: 'anti-TNF', 'amoxicilina/clavulánico'.
_PARTING = frozenset(",;:()[]")
# A longer name may have its dose glued to it. A shorter one is then the start of another: CD4, CD45, CD4a.
_SHORT_NAME = 4
Labelled = TypeVar("Labelled", bound=tuple[int, int, str])


class Phrase(NamedTuple):
    """`text[start:end]`, whose words have this key."""

    start: int
    end: int
    key: str


def phrase_key(text: str) -> str:
    return " ".join(fold(token.form) for token in tokenize(text) if token.form[0].isalnum())


class Phrases:
    """Matching takes a hash look-up or two a word, however many names there are."""

    def __init__(self, names: Iterable[str]) -> None:
        self._signs: dict[str, frozenset[str]] = {}
        self._prefixes: set[str] = set()
        for name in names:
            key = phrase_key(name)
            self._signs[key] = self._signs.get(key, frozenset()) | _PARTING.intersection(name)
            parts = key.split(" ")
            self._prefixes.update(" ".join(parts[:length]) for length in range(1, len(parts) + 1))

    def find(self, document: Document) -> Iterator[Phrase]:
        """Every match within a sentence, overlapping ones too."""
        for first, stop in document.sentences if self._signs else ():
            tokens = document.tokens[first:stop]
            for position, token in enumerate(tokens):
                if fold(token.form) in self._prefixes and not _is_inside_word(tokens, position):
                    yield from self._from(tokens, position)

    def _from(self, tokens: tuple[Token, ...], first: int) -> Iterator[Phrase]:
        key, signs = "", set()
        for position in range(first, len(tokens)):
            token = tokens[position]
            if not token.form[0].isalnum():
                signs.add(token.form)
                continue
            key = f"{key} {fold(token.form)}".lstrip()
            if key not in self._prefixes:
                return
            if key in self._signs and signs & _PARTING <= self._signs[key]:
                following = tokens[position + 1 : position + 2]
                if following and len(key) <= _SHORT_NAME and _is_inside_word(tokens, position + 1):
                    continue
                closes = "(" in signs and ")" not in signs and following and following[0].form == ")"
                yield Phrase(tokens[first].start, following[0].end if closes else token.end, key)


def _is_inside_word(tokens: tuple[Token, ...], position: int) -> bool:
    token = tokens[position]
    return token.glued and position > 0 and token.form[0].isalnum() and tokens[position - 1].form[0].isalnum()


def keep_longest(ranges: Iterable[Labelled]) -> list[Labelled]:
    """In order, without each range that overlaps a longer one, or an equally long one that was given before it."""
    taken: set[int] = set()
    kept = []
    for each in sorted(ranges, key=lambda each: each[0] - each[1]):
        if taken.isdisjoint(covered := range(each[0], each[1])):
            taken.update(covered)
            kept.append(each)
    return sorted(kept)


class Overlaps:
    """The spans that share a character with another, found without going through them all."""

    def __init__(self, spans: Iterable[tuple[int, int]]) -> None:
        self._holders: dict[int, list[int]] = {}
        for position, (start, end) in enumerate(spans):
            for offset in range(start, end):
                self._holders.setdefault(offset, []).append(position)

    def positions(self, start: int, end: int) -> list[int]:
        return sorted({position for offset in range(start, end) for position in self._holders.get(offset, ())})
