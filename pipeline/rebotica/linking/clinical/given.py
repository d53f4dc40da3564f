"""The user's own terminologies, as one layer searches them."""

from collections.abc import Sequence
from typing import NamedTuple

from rebotica.linking.clinical.queries import SenseQuery
from rebotica.linking.clinical.senses import spelling_of
from rebotica.linking.clinical.stored import Name
from rebotica.terminology.index import Entry, TermIndex

_SHORTLIST = 20
_LEAST_LIKENESS = 0.35


class Found(NamedTuple):
    """`equal` have the mention's senses, and `near` some of them. `further` are the codes of a further tag."""

    equal: list[Name]
    near: list[Name]
    further: set[str]


class GivenTerms:
    def __init__(self, own_tags: Sequence[TermIndex] = (), further_tags: Sequence[TermIndex] = ()) -> None:
        # A source without semantic tags gives the same index for both, and is searched once.
        further = [index for index in further_tags if not any(map(index.repeats, own_tags))]
        self.indexes = [*own_tags, *further]
        self._further = further
        # A user's own table says neither what kind of thing it lists nor in which system: the formulary stage reads it.
        self._searched = [index for index in self.indexes if len(index) and not index.own]
        self.is_searched = bool(self._searched)

    def search_each(self, queries: Sequence[SenseQuery]) -> list[Found]:
        """Nothing at all, where the user gave no terminology to search."""
        return [self._search(query.spelling, " ".join(query.senses)) for query in queries] if self._searched else []

    def _search(self, spelling: str, key: str) -> Found:
        """The first terminology that has the name decides, and the layer's own tags come first."""
        near: list[Name] = []
        further: set[str] = set()
        for index in self._searched:
            if entries := index.with_key(key):
                same = [entry for entry in entries if spelling_of(entry.text) == spelling]
                return Found(_names(same or entries, index), [], set())
            shortlist = index.shortlist(key, _SHORTLIST, _LEAST_LIKENESS)
            near += _names(shortlist, index)
            if index in self._further:
                further.update(entry.code for entry in shortlist)
        return Found([], near, further)

    def terms_of(self, code: str) -> list[str]:
        return [entry.text for index in self.indexes for entry in index.with_code(code)]

    def is_inactive(self, code: str) -> bool:
        return bool(self.indexes) and any(index.is_inactive(part) for index in self.indexes for part in code.split("+"))


def _names(entries: Sequence[Entry], index: TermIndex) -> list[Name]:
    return [Name(entry.code, entry.text, entry.key, source=index.source) for entry in entries]
