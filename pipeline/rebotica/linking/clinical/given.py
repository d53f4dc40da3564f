"""The user's own terminologies, as one layer searches them."""

from collections.abc import Sequence
from typing import NamedTuple

from rebotica.linking.clinical.senses import spelling_of
from rebotica.linking.clinical.stored import Name
from rebotica.linking.index import Entry, TermIndex

_SHORTLIST = 20


class Found(NamedTuple):
    """`equal` have the mention's senses, and `near` some of them. `further` are the codes of a further tag."""

    equal: list[Name]
    near: list[Name]
    further: set[str]
    is_final: bool = False  # the user's own table has this very name


class GivenTerms:
    def __init__(self, own_tags: Sequence[TermIndex] = (), further_tags: Sequence[TermIndex] = ()) -> None:
        # A source without tags is whole in both.
        further = [index for index in further_tags if not any(map(index.repeats, own_tags))]
        self.indexes = [*own_tags, *further]
        self._further = further

    def search(self, spelling: str, key: str) -> Found:
        equal: list[Name] = []
        near: list[Name] = []
        further: set[str] = set()
        for index in sorted(filter(len, self.indexes), key=lambda index: not index.own):
            entries = index.with_key(key)
            entries = [entry for entry in entries if spelling_of(entry.text) == spelling] or entries
            if index.own:
                # A table does not say what kind of thing it lists, so a near name may well be a drug's.
                if len({entry.code for entry in entries}) == 1:
                    return Found(_names(entries[:1], index), [], set(), is_final=True)
                continue
            if equal and index in self._further:
                continue
            shortlist = [entry for entry in index.shortlist(key, _SHORTLIST) if entry.key]
            equal = equal or _names(entries, index)
            near += _names(shortlist, index)
            if index in self._further:
                further.update(entry.code for entry in [*entries, *shortlist])
        return Found(equal, [] if equal else near, further)

    def terms_of(self, code: str) -> list[str]:
        return [entry.text for index in self.indexes for entry in index.with_code(code)]

    def is_inactive(self, code: str) -> bool:
        return any(index.is_inactive(part) for index in self.indexes for part in code.split("+"))


def _names(entries: Sequence[Entry], index: TermIndex) -> list[Name]:
    return [Name(entry.code, entry.text, entry.key, source=index.source) for entry in entries]
