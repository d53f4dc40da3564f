"""The names under which a mention is looked up: its own, those that its document gives it, and known synonyms."""

from collections.abc import Sequence
from enum import StrEnum
from functools import cache, cached_property
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from rebotica.document import Document
from rebotica.linking.terms.brackets import bracketed_pairs
from rebotica.linking.terms.look_alikes import is_look_alike
from rebotica.terminology.keys import Keys, same_name, spelling, unordered
from rebotica.text.tokens import words

# No substance has a longer name, and comparing longer ones would take quadratic time.
LONGEST_NAME = 200
_SHORTEST_CLUE = 5
_SHORTEST_MISSPELT = 10
_MOST_SLIPS = 2


class Origin(StrEnum):
    MENTION = "mention"
    DEFINITION = "definition"  # antígeno prostático específico (PSA)
    APPOSITION = "apposition"  # Sintrom (acenocumarol)
    CORE = "core"  # anticuerpos ANA
    GLOSSARY = "glossary"


class Query(NamedTuple):
    text: str
    key: str
    origin: Origin

    @classmethod
    def of(cls, text: str, keys: Keys, origin: Origin = Origin.MENTION) -> "Query":
        text = " ".join(text[:LONGEST_NAME].split())
        return cls(text, keys.of(text), origin)

    def has_more_parts_than(self, key: str) -> bool:
        """Whether its slashes would cut a word of that key in two."""
        return "/" in self.text and len(self.key.split()) > len(key.split())

    def is_written_as(self, other: "Query") -> bool:
        return same_name(self.key, other.key) and not self.has_more_parts_than(other.key)


class Glossary:
    """Groups of names for one substance. A name in two groups is ambiguous.

    A strict one minds where a name's numbers and slashes are, and does not take 'CD3/4' for 'CD34'.
    """

    def __init__(
        self,
        groups: Sequence[Sequence[str]],
        keys: Keys,
        entries: dict[str, list[int]] | None = None,
        is_strict: bool = False,
    ) -> None:
        self.keys, self._groups, self._is_strict = keys, groups, is_strict
        self._names = cache(self._names_afresh)
        self.entries = entries or self._find_entries()

    def groups(self, query: Query) -> list[list[Query]]:
        numbers: list[int] = next(filter(None, map(self.entries.get, _entries(query))), [])
        groups = map(self._names, numbers)
        return [group for group in groups if not self._is_strict or any(map(query.is_written_as, group))]

    def misspelt_in(self, query: Query) -> list[list[Query]]:
        """The groups with a name that differs from this one by no more than a writer's slip."""
        letters = query.key.replace(" ", "")
        near = process.extract(letters, self._entry_keys, scorer=OSA.distance, score_cutoff=_MOST_SLIPS, limit=None)
        groups = map(self._names, sorted({number for key, _, _ in near for number in self.entries[key]}))
        return [group for group in groups if any(self._is_misspelt(query, name) for name in group)]

    def __bool__(self) -> bool:
        return bool(self._groups)

    @cached_property
    def _entry_keys(self) -> list[str]:
        return [key for key in self.entries if " " not in key and len(key) >= _SHORTEST_MISSPELT]

    def _is_misspelt(self, query: Query, name: Query) -> bool:
        return not (query.has_more_parts_than(name.key) or is_look_alike(query.key, name.key, self.keys))

    def _names_afresh(self, number: int) -> list[Query]:
        return [Query.of(name, self.keys, Origin.GLOSSARY) for name in self._groups[number]]

    def _find_entries(self) -> dict[str, list[int]]:
        entries: dict[str, list[int]] = {}
        for number in range(len(self._groups)):
            for key in dict.fromkeys(key for name in self._names(number) for key in _entries(name)):
                entries.setdefault(key, []).append(number)
        return entries


def _entries(name: Query) -> tuple[str, str]:
    """Neither word order nor spacing counts."""
    return unordered(name.key), name.key.replace(" ", "")


class DocumentQueries:
    """The queries for the mentions of one document. What it says of a name anywhere holds throughout it."""

    def __init__(self, document: Document, glossary: Glossary) -> None:
        self._text = document.text
        self._glossary = glossary
        self._keys = keys = glossary.keys
        self._aliases: dict[str, Query] = {}
        for short_form, long_form, _, _ in document.abbreviations:
            self._aliases.setdefault(spelling(short_form), Query.of(long_form, keys, Origin.DEFINITION))
        for first, second in bracketed_pairs(document):
            self._aliases.setdefault(spelling(first.text), Query.of(second.text, keys, Origin.APPOSITION))
            self._aliases.setdefault(spelling(second.text), Query.of(first.text, keys, Origin.APPOSITION))

    def definition(self, text: str) -> Query | None:
        alias = self._aliases.get(spelling(text))
        return alias if alias and alias.origin == Origin.DEFINITION else None

    def queries(self, text: str) -> tuple[Query, ...]:
        own = [Query.of(text, self._keys), *filter(None, [self._aliases.get(spelling(text))])]
        if self._glossary and (bare := self._keys.core(own[0].key)) != own[0].key:
            own.append(own[0]._replace(key=bare, origin=Origin.CORE))
        groups = [group for query in own for group in self._likeliest(query)]
        synonyms = [name for group in groups for name in group if all(name.key != query.key for query in own)]
        return tuple(query for query in dict.fromkeys([*own, *synonyms]) if query.key)

    def _likeliest(self, query: Query) -> list[list[Query]]:
        """Of an ambiguous name's groups, those whose words the document uses most."""
        groups = self._glossary.groups(query)
        if len(groups) < 2:
            return groups
        clues = [
            {word for name in group for word in name.key.split() if len(word) >= _SHORTEST_CLUE} for group in groups
        ]
        support = [len(clue & self._word_keys) for clue in clues]
        return [group for group, found in zip(groups, support, strict=True) if found == max(support)]

    @cached_property
    def _word_keys(self) -> set[str]:
        return set(map(self._keys.of, set(words(self._text))))
