"""The rows of users' own lists by the drug that they name, and the choice among one drug's rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from rebotica.document import Concept
from rebotica.linking.formulary.presentations import Presentation, split_name
from rebotica.linking.formulary.words import NOT_ONLY_PRODUCTS
from rebotica.terminology.keys import near_miss, term_key
from rebotica.terminology.systems import is_local
from rebotica.terminology.terms import Listed
from rebotica.text.folding import fold
from rebotica.text.phrase_index import phrase_key

# These rank the kinds of evidence. They are not measured, as no corpus is coded with a hospital's list.
WHOLE_NAME, PART_OF_PRESENTATION, ONLY_PRODUCT, UNDECIDED = 0.99, 0.9, 0.75, 0.3
_SHORTEST_MISSPELT = 8
_SYMBOL_LENGTH = 3


@dataclass(frozen=True)
class FormularyName:
    """One name of a row. `drug` is what a note must say, and `rest` what it may add."""

    entry: Listed
    source: str
    text: str
    drug: str
    rest: str
    is_ingredient: bool = False

    @cached_property
    def presentation(self) -> Presentation:
        return Presentation.of(self.rest)

    def concept(self, confidence: float) -> Concept:
        entry = self.entry
        display = entry.names[0] if is_local(entry.system) else ""
        return Concept(entry.code, entry.names[0], self.text, self.source, confidence, False, entry.system, display)

    def is_written_as(self, text: str) -> bool:
        """In a symbol, case counts: 'AL' is not 'al'."""
        return len(self.drug) > _SYMBOL_LENGTH or text == self.drug or text.isupper()

    def is_backed_by(self, said: Presentation) -> bool:
        """An everyday word stands for a product only with its strength or form."""
        is_doubtful = bool(self.rest) and fold(self.drug) in NOT_ONLY_PRODUCTS
        return not is_doubtful or (said.shared_with(self.presentation) > 0 and not said.rules_out(self.presentation))


class Choice(NamedTuple):
    """`rivals` are the rows that the note leaves open, where it does not settle on one."""

    concept: Concept | None = None
    rivals: tuple[Concept, ...] = ()


class ListedNames:
    def __init__(self, lists: Sequence[tuple[str, Sequence[Listed]]]) -> None:
        self.by_drug: dict[str, list[FormularyName]] = {}
        self.entries: dict[tuple[str, str], Listed] = {}
        for source, entries in lists:
            for entry in entries:
                self.entries.setdefault((entry.system, entry.code), entry)
                for name in _names_of(entry, source):
                    self.by_drug.setdefault(phrase_key(name.drug), []).append(name)
        self.by_drug.pop("", None)

    def of(self, drug: str) -> list[FormularyName]:
        """The names with this drug. Failing those, the local ones with its plural or its English spelling."""
        names = self.by_drug.get(phrase_key(drug)) or self._by_cognate.get(term_key(drug), [])
        return [name for name in names if name.is_written_as(drug)]

    def misspelt_as(self, drug: str) -> list[FormularyName]:
        key = term_key(drug)
        if len(key) < _SHORTEST_MISSPELT:
            return []
        close = process.extract(key, self._cognate_keys, scorer=OSA.distance, score_cutoff=1, limit=2)
        is_clear = len(close) == 1 and close[0][0][0] == key[0] and not near_miss(key, close[0][0])
        return self._by_cognate[close[0][0]] if is_clear else []

    def like(self, drug: str, most: int) -> list[FormularyName]:
        """The names that resemble the drug's, for a person to choose from."""
        close = process.extract(term_key(drug), self._cognate_keys, score_cutoff=80, limit=most)
        return [name for key, _, _ in close for name in self._by_cognate[key]][:most]

    @cached_property
    def _by_cognate(self) -> dict[str, list[FormularyName]]:
        found: dict[str, list[FormularyName]] = {}
        for names in self.by_drug.values():
            if local := [name for name in names if is_local(name.entry.system)]:
                found.setdefault(term_key(local[0].drug), []).extend(local)
        return found

    @cached_property
    def _cognate_keys(self) -> list[str]:
        return list(self._by_cognate)


def _names_of(entry: Listed, source: str) -> Iterator[FormularyName]:
    for text in entry.names:
        drug, rest = split_name(text)
        yield FormularyName(entry, source, text, drug, rest)
    if entry.ingredient and entry.ingredient not in entry.names and is_local(entry.system):
        _, rest = split_name(entry.names[0])
        yield FormularyName(entry, source, entry.ingredient, split_name(entry.ingredient)[0], rest, is_ingredient=True)


def choose(names: Sequence[FormularyName], said: Presentation) -> Choice:
    """The row that a note means, by the strength and form that it gives. Never one of several by chance."""
    best, most = _closest(names, said)
    if not best:
        return Choice()
    spelt_out = [name for name in best if name.presentation.size == most]
    by_code = {(name.entry.system, name.entry.code): name for name in reversed(spelt_out or best)}
    if len(by_code) > 1:
        return Choice(rivals=tuple(name.concept(UNDECIDED) for name in reversed(by_code.values())))
    (name,) = by_code.values()
    if spelt_out or most:
        return Choice(name.concept(WHOLE_NAME if spelt_out else PART_OF_PRESENTATION))
    # Where the list has SNOMED CT's products, the substance is the better code for the drug's name alone.
    return Choice(name.concept(ONLY_PRODUCT)) if is_local(name.entry.system) else Choice()


def _closest(names: Sequence[FormularyName], said: Presentation) -> tuple[list[FormularyName], int]:
    """The names that share most with what the note says, and how much. A product's own name outranks its ingredient."""
    possible = [name for name in names if not said.rules_out(name.presentation) and name.is_backed_by(said)]
    possible = [name for name in possible if not name.is_ingredient] or possible
    most = max((said.shared_with(name.presentation) for name in possible), default=0)
    return [name for name in possible if said.shared_with(name.presentation) == most], most
