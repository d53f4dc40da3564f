"""Finds the longest of many phrases at a word.

In a phrase, `a|b` is either word, `stem*` any word that starts so, `[word]` may be left out, and `@name` is any word
of a named set.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import product
from typing import Any, Generic, TypeVar

from rebotica.text.folded import Folded, words_of
from rebotica.text.folding import CACHED_WORDS

T = TypeVar("T")
Slots = tuple[frozenset[str], ...]
MOST_OPTIONAL_WORDS = 6
_NONE: tuple[list[Any], frozenset[str]] = ([], frozenset())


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
    """Of two phrases of one length, the one that was added later wins."""

    def __init__(self) -> None:
        self._by_first: dict[str, list[tuple[int, Slots, T]]] = defaultdict(list)
        self._stems: set[str] = set()
        self._count = 0
        self._keys = lru_cache(CACHED_WORDS)(self._keys_of)
        self._starting = lru_cache(CACHED_WORDS)(self._starting_with)

    def add(self, slots: Slots, value: T) -> None:
        """All phrases are added before the first is looked for."""
        self._count += 1
        self._stems.update(word for slot in slots for word in slot if word[-1] == "*")
        for word in slots[0]:
            self._by_first[word].append((self._count, slots[1:], value))

    def longest(self, words: Sequence[str], start: int = 0) -> tuple[int, T] | None:
        """Where the phrase stops, and its value."""
        candidates, second_words = self._starting(words[start])
        if not candidates:
            return None
        if start + 1 == len(words) or second_words.isdisjoint(self._keys(words[start + 1])):
            rest, value = candidates[-1]
            return None if rest else (start + 1, value)
        following = [self._keys(word) for word in words[start + 1 : start + 1 + len(candidates[0][0])]]
        for rest, value in candidates:
            if len(rest) <= len(following) and not any(map(frozenset.isdisjoint, rest, following)):
                return start + 1 + len(rest), value
        return None

    def _keys_of(self, word: str) -> tuple[str, ...]:
        stems = (word[:length] + "*" for length in range(1, min(len(word), 30) + 1))
        return (word, *filter(self._stems.__contains__, stems))

    def _starting_with(self, word: str) -> tuple[list[tuple[Slots, T]], frozenset[str]]:
        """The rest of each phrase that may start at the word, best first, and all their second words."""
        found = [entry for key in self._keys(word) for entry in self._by_first.get(key, ())]
        if not found:
            return _NONE
        found.sort(key=lambda entry: (len(entry[1]), entry[0]), reverse=True)
        longer = [(rest, value) for _, rest, value in found if rest]
        single = [(rest, value) for _, rest, value in found if not rest]
        return longer + single[:1], frozenset().union(*(rest[0] for rest, _ in longer))
