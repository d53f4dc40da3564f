"""The files of a medicines part. Model folders store these, so a new field needs a default that changes nothing."""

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


class Entry(NamedTuple):
    """One sense of a name."""

    written: str
    kind: str
    meaning: str  # ingredients joined by +, or a class's or analyte's name; nothing if a brand's products disagree
    needs: int = 0
    atc: str = ""  # a brand's own
    is_broad: bool = False


class Meaning(NamedTuple):
    """What is known of an ingredient, a combination, a class or an analyte."""

    code: str = ""
    label: str = ""
    atc: str = ""  # joined by +
    other_atc: str = ""  # of its other uses, the commonest first


class Wording(BaseModel):
    """The words around a name. resources/medicines/wording.toml says what each list is for."""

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
    warnings: Words
    routes: Words
    titles: Words
    prefixes: Words
    stems: Words
    antibody_stems: Words
    uses: dict[str, Words]
    vaccines: dict[str, str]


class StoredNames(BaseModel):
    """Plain tuples stand for `Entry` and `Meaning`, because they load several times faster."""

    wording: Wording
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
