"""The files of a medicines part. Model folders store these, so a new field needs a default that changes nothing."""

from functools import cached_property
from typing import Annotated, NamedTuple

from pydantic import BaseModel, BeforeValidator, PlainSerializer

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

    @cached_property
    def given_as(self) -> frozenset[str]:
        """The words that show, after a name, that it is a drug's."""
        return self.routes | self.qualifiers | (self.forms - self.everyday_forms)


class StoredNames(BaseModel):
    """Plain tuples stand for `NameEntry` and `KnownSubstance`, because they load several times faster."""

    wording: MedicineWords
    entries: dict[str, list[tuple[str, str, str, int, str, bool]]] = {}  # by key
    meanings: dict[str, tuple[str, str, str, str]] = {}
    sounds: dict[str, str] = {}  # to a key, or to nothing where different medicines sound alike
    openings: Words = frozenset()
    ordinary_words: Words = frozenset()


class StoredDisplays(BaseModel):
    names: dict[str, str]  # by code


class MedicinesSettings(BaseModel):
    register_source: str
    register_date: str
    products: int
