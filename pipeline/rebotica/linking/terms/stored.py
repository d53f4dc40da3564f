"""A linker's files in a model folder. A new field needs a default that changes nothing for the folders that exist."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, Field

from rebotica.linking.terms.lexicon import Sense
from rebotica.terminology.first_translations import FIRST_TRANSLATIONS
from rebotica.terminology.index import TermIndex
from rebotica.terminology.keys import Keys, spelling
from rebotica.terminology.terms import Term, Terminology

LINKER_FILE = "linker.json"
INDEXES_FILE = "indexes.npz"
KIND = "term-matcher"
MATCHER = "matcher.onnx"


class LinkerLayout(BaseModel):
    method: str
    candidates: int
    synonyms: bool
    uncoded_labels: tuple[str, ...]
    strict_lexicon: bool = False  # a learnt spelling minds the label, and where its numbers and slashes are
    guarded: bool = False  # run by GuardedLinker


class TermList(BaseModel):
    source: str
    terms: list[Term]
    products: list[str] = []
    own: bool = False

    def terminology(self) -> Terminology:
        return Terminology(self.source, self.terms, products=set(self.products), own=self.own)


class StoredLinker(BaseModel):
    """All that a linker has learnt, besides its indexes and Bpool's weights."""

    senses: list[Sense] = []
    lists: list[TermList] = []  # only in format 1, which stored no indexes
    glossary: list[list[str]] = []
    glossary_entries: dict[str, list[int]] = {}  # the groups under each key, which take time to work out
    # The spellings whose sense the abbreviations' scorer chooses, each with the codes that training gave its senses.
    sense_codes: dict[str, dict[str, str]] = {}
    # Patterns of the kinds of name that have no concept. None in a release 2 folder, which has no last resort.
    no_concept: tuple[str, ...] | None = None
    translations: tuple[tuple[str, str], ...] = FIRST_TRANSLATIONS
    rewrites: tuple[tuple[str, str], ...] = ()
    substance_shares: dict[str, float] = {}
    weights: dict[str, float] = {}
    threshold: float = 0.5
    lexicon_precision: float = 1.0  # how often a learnt spelling had its learnt code in held-out documents
    direct_weights: dict[str, float] = {}  # for the confidence of a code that needed no search
    inventory: dict[str, Any] = Field(default={}, exclude=True)  # only in format 2, which kept the senses' codes in it

    def model_post_init(self, _: Any) -> None:
        for meaning in self.inventory.get("meanings", ()):
            for spelt in map(spelling, meaning["forms"]):
                codes = self.sense_codes.setdefault(spelt, {})
                codes |= {meaning["name"]: meaning["codes"][spelt]} if spelt in meaning["codes"] else {}

    @cached_property
    def keys(self) -> Keys:
        return Keys(self.translations, self.rewrites)


def write_indexes(path: Path, indexes: Sequence[TermIndex]) -> None:
    arrays = {f"{place}-{name}": array for place, index in enumerate(indexes) for name, array in index.arrays.items()}
    # Most of a small index is its 65,537 starts of postings, which need no 64 bits.
    arrays |= {name: array.astype(np.int32) for name, array in arrays.items() if name.endswith("posting_starts")}
    np.savez_compressed(path, allow_pickle=False, **arrays)


def read_indexes(path: Path, keys: Keys) -> list[TermIndex]:
    by_place: dict[str, dict[str, np.ndarray]] = {}
    with np.load(path) as stored:
        for label, array in stored.items():
            place, name = label.split("-")
            by_place.setdefault(place, {})[name] = array
    return [TermIndex(arrays, keys) for arrays in by_place.values()]
