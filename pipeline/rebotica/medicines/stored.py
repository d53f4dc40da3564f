"""The files of a medicines part. Model folders store these, so a new field needs a default that changes nothing."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any, NamedTuple, TypeVar

from pydantic import BaseModel, BeforeValidator, PlainSerializer, PlainValidator

from rebotica.formats.packed import PackedTable

V = TypeVar("V")
KIND = "medicine-names"
NAMES_FILE = "names.json"
DISPLAYS_FILE = "displays.json"

Words = Annotated[
    frozenset[str],
    BeforeValidator(lambda words: words.split() if isinstance(words, str) else words),
    PlainSerializer(lambda words: " ".join(sorted(words))),
]


class NameEntry(NamedTuple):
    """One sense of a name."""

    written: str
    kind: str
    meaning: str  # ingredients joined by +, or a class's or analyte's name; nothing if a brand's products disagree
    needs: int = 0
    atc: str = ""  # a brand's own
    is_broad: bool = False


class KnownSubstance(NamedTuple):
    """What is known of an ingredient, a combination, a class or an analyte."""

    code: str = ""
    label: str = ""
    atc: str = ""  # joined by +
    other_atc: str = ""  # of its other uses, the commonest first


class _PackedValues(Mapping[str, V]):
    """A packed table whose values are read when they are asked for. A run asks for a few hundred of the 30,000."""

    def __init__(self, table: PackedTable, read: Callable[[str], V]) -> None:
        self._table, self._read = table, read

    def get(self, key: str, default: Any = None) -> Any:
        value = self._table.get(key)
        return default if value is None else self._read(value)

    def __contains__(self, key: Any) -> bool:
        return self._table.get(key) is not None

    def __getitem__(self, key: str) -> V:
        return self._read(self._table[key])

    def __iter__(self) -> Iterator[str]:
        return iter(self._table)

    def __len__(self) -> int:
        return len(self._table)


def _packed(read: Callable[[str], V], write: Callable[[Any], str]) -> tuple[PlainValidator, PlainSerializer]:
    """How a table is stored. Release 2 stored a JSON object, with a list for each tuple."""

    def validated(stored: Any) -> Mapping[str, V]:
        table = pack(stored) if isinstance(stored, dict) else PackedTable(stored)
        return _PackedValues(table, read)

    def pack(table: Mapping[str, Any]) -> PackedTable:
        return PackedTable.of({key: write(value) for key, value in table.items()})

    return PlainValidator(validated), PlainSerializer(lambda table: pack(table).chunks)


def _read_entries(packed: str) -> list[NameEntry]:
    rows = (line.split("\t") for line in packed.split("\n"))
    return [NameEntry(name, kind, of, int(needs), atc, broad == "1") for name, kind, of, needs, atc, broad in rows]


def _write_entries(entries: Sequence[NameEntry]) -> str:
    return "\n".join(
        f"{name}\t{kind}\t{of}\t{needs:d}\t{atc}\t{broad:d}" for name, kind, of, needs, atc, broad in entries
    )


class AtcRoute(BaseModel):
    """A route, the words that tell it, and how it chooses among a drug's ATC codes."""

    name: str
    words: Words
    groups: tuple[str, ...] = ()  # the codes of this route begin with one of these, the likeliest first
    never: tuple[str, ...] = ()  # a code that begins so is not of this route
    exceptions: dict[str, str] = {}  # by ingredient


class MedicineWords(BaseModel):
    """The words around a name. resources/sources/medicines/wording.tsv says what each list is for."""

    hydrates: Words
    anions: Words
    bases: Words
    metals: dict[str, Words]
    forms: Words
    qualifiers: Words
    brand_endings: Words
    variants: Words
    makers: Words
    familiar_brands: Words
    not_brands: Words
    common_brands: Words
    not_ingredients: Words
    ordinary_words: Words
    cues: Words
    routes: Words
    titles: Words
    given_names: Words = frozenset()
    outcomes: Words = frozenset()
    prefixes: Words
    stems: Words
    antibody_stems: Words
    vaccines: dict[str, str]
    coded_combinations: Words = frozenset()
    # Release 2 did not store the rest, so its folders borrow them from the default model.
    atc_routes: list[AtcRoute] = []
    linking: Words = frozenset()
    linking_results: Words = frozenset()
    conjunctions: Words = frozenset()
    articles: Words = frozenset()
    before_noun: Words = frozenset()
    after_name: Words = frozenset()
    vital_signs: Words = frozenset()
    prose_endings: Words = frozenset()
    everyday_forms: Words = frozenset()
    kinds_of_product: Words = frozenset()
    between_drugs: Words = frozenset()

    @cached_property
    def given_as(self) -> frozenset[str]:
        """The words that show, after a name, that it is a drug's."""
        return self.routes | self.qualifiers | (self.forms - self.everyday_forms)


class StoredNames(BaseModel):
    """`entries` are by key. A sound leads to a key, or to nothing where different medicines sound alike."""

    wording: MedicineWords
    entries: Annotated[Mapping[str, list[NameEntry]], *_packed(_read_entries, _write_entries)] = {}
    meanings: Annotated[
        Mapping[str, KnownSubstance], *_packed(lambda cells: KnownSubstance(*cells.split("\t")), "\t".join)
    ] = {}
    sounds: Annotated[Mapping[str, str], *_packed(str, str)] = {}
    openings: Words = frozenset()
    ordinary_words: Words = frozenset()
    # The ordinary words that are a name or start one, so that the others need no look-up. Release 2 did not store them.
    opening_words: Words = frozenset()


class StoredDisplays(BaseModel, defer_build=True):
    names: dict[str, str]  # by code


class MedicinesSettings(BaseModel, defer_build=True):
    register_source: str
    register_date: str
    products: int
