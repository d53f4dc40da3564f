"""The places where a short form stands, however its full stops and hyphens are written: DM2, D.M.2, DM-2."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from rebotica.document import Token
from rebotica.text.folding import FUNCTION_WORDS, clean, fold
from rebotica.text.phrase_index import PhraseIndex, WordFilter, is_inside_word

_IGNORED = str.maketrans("", "", ".-+'’")
_FIRST_PIECE = re.compile(r"(?<=\d)(?=\D)|(?<=\D)(?=[\d /])")
_MOST_TOKENS = 12


def shape_of(written: str) -> str:
    """The letters, digits, slashes and spaces that tell one form from another, in their own case."""
    return " ".join(clean(written).translate(_IGNORED).split())


class FormIndex:
    """Finds forms by their folded shapes. `is_form` may turn away a word by its letter case."""

    def __init__(self, shapes: Iterable[str], is_form: Callable[[str], object] = bool) -> None:
        self._index: PhraseIndex[str] = PhraseIndex(gap="")
        self._first_words: set[str] = set()
        self._shapes = set(shapes)
        self._before_space = {shape.partition(" ")[0] for shape in self._shapes if " " in shape}
        for shape in self._shapes:
            self._index.add_words(shape, shape)
            if not shape.isalpha():
                self._first_words.add(_FIRST_PIECE.split(shape)[0])
        self._initials = {letter for shape in self._shapes for letter in (shape[0], shape[0].upper())}
        self._longest_shape = max(map(len, self._shapes), default=0)
        self._is_form = is_form
        self._starts = WordFilter(self._may_start_form)

    def find(self, tokens: Sequence[Token]) -> Iterator[tuple[int, int, str]]:
        """The places of the first and last token of the longest form at each word, with its shape."""
        return self._find(tokens, self._starts)

    def find_once(self, tokens: Sequence[Token]) -> Iterator[tuple[int, int, str]]:
        """For an index of one note. It keeps none of the words, which would stay in memory until a collection."""
        return self._find(tokens, WordFilter(self._may_start_form))

    def _find(self, tokens: Sequence[Token], starts: WordFilter) -> Iterator[tuple[int, int, str]]:
        done = -1
        for first in starts.places(tokens):
            if first > done and not _is_in_code(tokens, first) and (found := self._longest(tokens, first)):
                done = found[0]
                yield first, *found

    def _may_start_form(self, word: str) -> bool:
        """A capital may be the first of several with full stops, and a longer word may be followed by a hyphen."""
        if (word[0].isascii() and word[0] not in self._initials) or len(word) > self._longest_shape:
            return False
        folded = fold(word)
        if word.isupper() and self._index.may_start(folded):
            return True
        is_first_word = folded in self._first_words and folded not in FUNCTION_WORDS
        return is_first_word or (folded in self._shapes and bool(self._is_form(word)))

    def _longest(self, tokens: Sequence[Token], first: int) -> tuple[int, str] | None:
        if first + 1 == len(tokens) or not tokens[first + 1].glued:
            word = fold(tokens[first].form)
            if word not in self._before_space:
                return (first, word) if word in self._shapes else None
        places: list[int] = []
        matches = [(places[length - 1], shape) for length, shape in self._index.matches(_pieces(tokens, first, places))]
        whole = [(last, shape) for last, shape in matches if not _goes_on(tokens, last)]
        return whole[-1] if whole else None


def _pieces(tokens: Sequence[Token], first: int, places: list[int]) -> Iterator[str]:
    """The folded pieces of a shape that starts at `first`. The place of each is added to `places` as it is read."""
    for place in range(first, min(first + _MOST_TOKENS, len(tokens))):
        token = tokens[place]
        if token.form in ".-'’" and token.glued:
            if place + 1 < len(tokens) and not tokens[place + 1].glued:
                return
        else:
            places.append(place)
            yield fold(token.form) if token.glued or place == first else f" {fold(token.form)}"


def _is_in_code(tokens: Sequence[Token], place: int) -> bool:
    """True of the end of a longer word, and of the letter of a unit: 38 °C, 40 U/L."""
    token = tokens[place]
    if len(token.form) > 1 or not place:
        return is_inside_word(tokens, place)
    previous, following = tokens[place - 1].form, tokens[min(place + 1, len(tokens) - 1)].form
    return (
        is_inside_word(tokens, place)
        or previous in "°º"
        or (previous.isdecimal() and following == "/" and token.form == "U")
    )


def _goes_on(tokens: Sequence[Token], last: int) -> bool:
    """Whether it is only the start of something else, as TC is of TC99m, and `DM 2` of `DM 2,5`."""
    following = tokens[last + 1 : last + 3]
    if following and is_inside_word(tokens, last + 1):
        return True
    is_decimal = len(following) == 2 and following[0].form in ",." and following[1].glued
    return is_decimal and tokens[last].form.isdecimal() and following[1].form.isdecimal()
