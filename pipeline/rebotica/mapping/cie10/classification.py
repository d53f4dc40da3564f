"""The codes of CIE-10-ES with their names, and a search of them."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from rebotica.linking.clinical.senses import plain_words
from rebotica.mapping.cie10.coder import CATEGORY
from rebotica.mapping.cie10.stored import StoredClassification

_CODE = r"[A-Z]\d[\dAB]"
# Without its point, only the whole of a mention or of a bracket is a code, since D12 is also a vertebra.
_TYPED_CODE = re.compile(
    rf"(?<![\w.])({_CODE}\.[\dA-Z]{{1,4}})(?!\w)|^({_CODE}[\dA-Z]{{0,4}})$|[(\[]([A-BE-KM-RU-Z]\d\d\d?)[)\]]",
    re.IGNORECASE,
)
_LETTER_AND_DIGIT = re.compile(r"[A-Za-z]\d")
_START_OF_CODE = re.compile(rf"{_CODE}[\dA-Z.]*|{_CODE}-[A-Z]\w\w")
_LONGEST_LISTED = 7  # with its point. A further character tells the encounter, and placeholders may stand before it.


class Cie10Entry(NamedTuple):
    code: str
    name: str


def with_point(code: str) -> str:
    code = code.upper().replace(".", "")
    return f"{code[:CATEGORY]}.{code[CATEGORY:]}".rstrip(".")


def _without_encounter(code: str) -> str:
    return code[:_LONGEST_LISTED].rstrip("X.")


def looks_like_code(query: str) -> bool:
    return bool(_START_OF_CODE.fullmatch(query.upper()))


class Classification:
    """It is read from disk only when it is first asked, which annotating never does."""

    def __init__(
        self,
        load: Callable[[], StoredClassification],
        code: Callable[[str], Sequence[str]],
        given: Mapping[str, Sequence[str]],
        subcodes: Mapping[str, str],
    ) -> None:
        self._load, self._code, self._given, self._subcodes = load, code, given, subcodes

    def name_of(self, code: str) -> str:
        """The user's own title, or else the Spanish name. A subcode has its category's, and its English title."""
        code = code.strip().upper() if "-" in code else with_point(code.strip())
        if code in self._given:
            return self._given[code][0]
        names, titles = self._stored.names, self._stored.titles
        listed = code if code in titles else _without_encounter(code)
        if code in names or listed not in titles:
            return names.get(code, "")
        return f"{names[code[:CATEGORY]]} ({titles[listed]})"

    def ranges(self) -> list[str]:
        """The chapters and blocks, such as C00-C96."""
        return [code for code in self._stored.names if "-" in code]

    def typed_in(self, text: str) -> list[str]:
        """The codes that a text gives as codes: F84.0."""
        if not _LETTER_AND_DIGIT.search(text):
            return []
        codes = (with_point(found[found.lastindex or 0]) for found in _TYPED_CODE.finditer(text))
        return [code for code in codes if code in self._given or self._is_listed(code)]

    def _is_listed(self, code: str) -> bool:
        subcodes = self._subcodes.get(code[:CATEGORY])
        wanted = (each[CATEGORY + 1 :] for each in (code, _without_encounter(code)))
        return subcodes is not None and not {"", *subcodes.split()}.isdisjoint(wanted)

    def search(self, query: str, limit: int = 10) -> list[Cie10Entry]:
        """By a code or its start, or by words: their own code first, and then the names that have them all."""
        query = query.strip()
        codes = self._starting_with(query.upper()) if looks_like_code(query) else []
        codes = codes or list(dict.fromkeys([*self._code(query), *self._named_with(plain_words(query))]))
        return [Cie10Entry(code, self.name_of(code)) for code in codes[:limit]]

    def _starting_with(self, start: str) -> list[str]:
        start = start if "-" in start else with_point(start)
        known = {*self._stored.names, *self._stored.titles, *self._given}
        return sorted((code for code in known if code.startswith(start)), key=lambda code: (len(code), code))

    def _named_with(self, words: Sequence[str]) -> Iterator[str]:
        starts = [f" {word}" for word in words]
        return (code for spelling, code in self._spellings if starts and all(start in spelling for start in starts))

    @cached_property
    def _stored(self) -> StoredClassification:
        return self._load()

    @cached_property
    def _spellings(self) -> list[tuple[str, str]]:
        """The shortest first, since they add least to what was asked."""
        named = [(name, code) for code, name in self._stored.names.items()]
        for table in (self._stored.wordings, self._given):
            named += [(name, code) for code, names in table.items() if "+" not in code for name in names]
        spelt = [(" ".join(("", *plain_words(name))), code) for name, code in named]
        return sorted(spelt, key=lambda pair: len(pair[0]))
