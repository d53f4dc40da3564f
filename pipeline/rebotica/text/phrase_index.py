"""The one way to find many phrases at once: cues, a user's lists, medicines' names and abbreviations.

In a phrase, `a|b` is either word, `stem*` any word that starts so, `[word]` may be left out, and `@name` is any word
of a named set.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import compress, count, filterfalse, product
from operator import attrgetter, itemgetter
from typing import Generic, NamedTuple, TypeVar

from rebotica.document import Document, Token
from rebotica.text.folded import Folded, words_of
from rebotica.text.folding import CACHED_WORDS, fold
from rebotica.text.tokens import tokenize

T = TypeVar("T")
Slots = tuple[frozenset[str], ...]
MOST_OPTIONAL_WORDS = 6
_MOST_VERDICTS = 4 * CACHED_WORDS
_form, _order = attrgetter("form"), itemgetter(0)
# These part the items of a list. Other signs may come and go: 'anti-TNF', 'amoxicilina/clavulánico'.
_PARTING = frozenset(",;:()[]")
# A longer name may have its dose glued to it. A shorter one is then the start of another: CD4, CD45, CD4a.
_SHORT_NAME = 4


def spellings(phrase: str, word_sets: Mapping[str, frozenset[str]]) -> Iterator[Slots]:
    """The phrase with and without each optional word. A ValueError says what is wrong with it."""
    choices: list[list[Slots]] = []
    for written in (phrase.lower() if phrase.isascii() else Folded(phrase).text).split():
        is_optional = written[0] == "[" and written[-1] == "]"
        slots = _slots(written[1:-1] if is_optional else written, word_sets)
        choices.append([slots, ()] if is_optional else [slots])
    optional = sum(len(choice) > 1 for choice in choices)
    if optional > MOST_OPTIONAL_WORDS:
        raise ValueError(f"more than {MOST_OPTIONAL_WORDS} of its words are optional")
    if optional == len(choices):
        raise ValueError("it has no word that must be there")
    return (sum(chosen, ()) for chosen in product(*choices))


def _slots(written: str, word_sets: Mapping[str, frozenset[str]]) -> Slots:
    if written.isalpha() or len(written) == 1:
        return (frozenset([written]),)
    if not any(sign in written for sign in "|*@[]"):
        return tuple(frozenset([word]) for word in words_of(written))
    words: set[str] = set()
    for word in written.split("|"):
        if word[:1] == "@" and word[1:] in word_sets:
            words |= word_sets[word[1:]]
        elif word.removesuffix("*").isalnum() or (len(word) == 1 and word != "*"):
            words.add(word)
        else:
            raise ValueError("'|' goes between words, '*' after a stem, and '[ ]' around one word")
    return (frozenset(words),)


class PhraseIndex(Generic[T]):
    """Matching takes a hash look-up or two a word, however many phrases there are.

    A phrase is held under the keys of its words, joined by `gap`. With no gap, it does not matter where its words are
    cut: `DM 2` is `DM2`. An opening is the key of a phrase's first words.
    Of two phrases of one length, the one that was added later wins. All are added before the first is looked for.
    """

    def __init__(self, gap: str = " ") -> None:
        self._gap = gap
        self._openings: set[str] = set()
        self._values: dict[str, tuple[int, T]] = {}
        self._count = 0
        self._slot_keys: dict[frozenset[str], str] = {}
        self._keys_by_word: dict[str, list[str]] = {}
        self._stem_lengths: dict[str, set[int]] = {}  # by the stems' first two letters
        self._keys = lru_cache(CACHED_WORDS)(self._keys_of)
        self._first_keys = lru_cache(CACHED_WORDS)(self._first_keys_of)

    def add(self, slots: Slots, value: T) -> None:
        """A phrase as `spellings` gives it."""
        self.add_words(map(self._key_of_slot, slots), value)

    def add_words(self, words: Iterable[str], value: T) -> None:
        key, *others = words
        for word in others:
            self._openings.add(key)
            key += self._gap + word
        self._count += 1
        self._values[key] = self._count, value

    def may_start(self, word: str) -> bool:
        return bool(self._first_keys(word))

    def alone(self, word: str) -> tuple[T | None, bool]:
        """The value of the phrase that is just this word, and whether a longer one starts with it.

        It remembers nothing, since it is for callers that remember each word themselves.
        """
        keys = self._keys_of(word)
        ending = [self._values[key] for key in keys if key in self._values]
        return max(ending, key=_order)[1] if ending else None, not self._openings.isdisjoint(keys)

    def longest(self, words: Sequence[str], start: int = 0) -> tuple[int, T] | None:
        """Where the phrase stops, and its value."""
        if not self._first_keys(words[start]):
            return None
        found = list(self.matches(map(words.__getitem__, range(start, len(words)))))
        return (start + found[-1][0], found[-1][1]) if found else None

    def matches(self, words: Iterable[str]) -> Iterator[tuple[int, T]]:
        """The length and the value of each phrase that the words begin with, the shortest first."""
        for length, keys in enumerate(self._walk(words), 1):
            if ending := [self._values[key] for key in keys if key in self._values]:
                yield length, max(ending, key=_order)[1]

    def reach(self, words: Iterable[str]) -> int:
        """How many of the words a phrase could run through, for a caller that also knows misspelt ones."""
        return sum(1 for _ in self._walk(words))

    def _walk(self, words: Iterable[str]) -> Iterator[Sequence[str]]:
        """The keys of the first word, of the first two, and so on. No word is read past the last opening."""
        beginnings = [""]
        for word in words:
            keys = [beginning + key for beginning in beginnings for key in self._keys(word)]
            yield keys
            beginnings = [key + self._gap for key in keys if key in self._openings]
            if not beginnings:
                return

    def _key_of_slot(self, slot: frozenset[str]) -> str:
        """A slot with a stem, or with several words, gets a key that no word can have."""
        if len(slot) == 1 and (len(word := min(slot)) == 1 or word[-1] != "*"):
            return word
        if slot not in self._slot_keys:
            self._slot_keys[slot] = key = f"\0{len(self._slot_keys)}"
            for word in slot:
                self._keys_by_word.setdefault(word, []).append(key)
                if len(word) > 1 and word[-1] == "*":
                    self._stem_lengths.setdefault(word[:-1][:2], set()).add(len(word) - 1)
        return self._slot_keys[slot]

    def _keys_of(self, word: str) -> tuple[str, ...]:
        if not self._keys_by_word:
            return (word,)
        keys = (word, *self._keys_by_word.get(word, ()))
        for beginning in (word[:1], word[:2]) if len(word) > 1 else (word,):
            for length in self._stem_lengths.get(beginning, ()):
                if length <= len(word) and (of_stem := self._keys_by_word.get(word[:length] + "*")):
                    keys += tuple(of_stem)
        return keys

    def _first_keys_of(self, word: str) -> tuple[str, ...]:
        return tuple(key for key in self._keys(word) if key in self._values or key in self._openings)


class Phrase(NamedTuple):
    """`text[start:end]`, whose words have this key."""

    start: int
    end: int
    key: str


def phrase_key(text: str) -> str:
    return " ".join(fold(token.form) for token in tokenize(text) if token.form[0].isalnum())


class Phrases:
    """Given names in a document, whatever their case, accents and inner signs."""

    def __init__(self, names: Iterable[str]) -> None:
        self._index: PhraseIndex[str] = PhraseIndex()
        self._signs: dict[str, frozenset[str]] = {}
        for name in names:
            key = phrase_key(name)
            self._signs[key] = self._signs.get(key, frozenset()) | _PARTING.intersection(name)
            self._index.add_words(key.split(" "), key)

    def find(self, document: Document) -> Iterator[Phrase]:
        """Every match within a sentence, overlapping ones too."""
        for first, stop in document.sentences if self._signs else ():
            tokens = document.tokens[first:stop]
            places = [place for place, token in enumerate(tokens) if token.form[0].isalnum()]
            words = [fold(tokens[place].form) for place in places]
            for number, word in enumerate(words):
                if not self._index.may_start(word) or is_inside_word(tokens, places[number]):
                    continue
                for length, key in self._index.matches(map(words.__getitem__, range(number, len(words)))):
                    if phrase := self._phrase(tokens, places[number], places[number + length - 1], key):
                        yield phrase

    def _phrase(self, tokens: Sequence[Token], first: int, last: int, key: str) -> Phrase | None:
        signs = {token.form for token in tokens[first:last]} & _PARTING
        following = tokens[last + 1 : last + 2]
        goes_on = following and len(key) <= _SHORT_NAME and is_inside_word(tokens, last + 1)
        if goes_on or not signs <= self._signs[key]:
            return None
        closes = "(" in signs and ")" not in signs and following and following[0].form == ")"
        return Phrase(tokens[first].start, tokens[last + bool(closes)].end, key)


class WordFilter:
    """Finds the tokens whose forms pass a test. It runs on every word, so it remembers, and has no Python loop."""

    def __init__(self, passes: Callable[[str], object]) -> None:
        self._passes = passes
        self._verdicts: dict[str, bool] = {}

    def places(self, tokens: Sequence[Token]) -> list[int]:
        forms, verdicts = list(map(_form, tokens)), self._verdicts
        if len(verdicts) > _MOST_VERDICTS:
            verdicts = self._verdicts = {}
        for form in list(filterfalse(verdicts.__contains__, forms)):
            if form not in verdicts:
                verdicts[form] = bool(self._passes(form))
        return list(compress(count(), map(verdicts.__getitem__, forms)))


def is_inside_word(tokens: Sequence[Token], place: int) -> bool:
    """Whether the token goes on from the one before it, as the 4 of CD4 does."""
    token = tokens[place]
    return token.glued and place > 0 and token.form[0].isalnum() and tokens[place - 1].form[0].isalnum()
