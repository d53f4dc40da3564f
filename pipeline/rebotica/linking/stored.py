"""A linker's files in a model folder."""

from functools import cached_property

from pydantic import BaseModel

from rebotica.linking.first_translations import FIRST_TRANSLATIONS
from rebotica.linking.keys import Keys
from rebotica.linking.lexicon import Sense
from rebotica.linking.sources.terms import Term, Terminology

LINKER_FILE = "linker.json"
KIND = "term-matcher"
MATCHER = "matcher.onnx"


class LinkerLayout(BaseModel):
    """Model folders store this, so a new field needs a default that changes nothing."""

    method: str
    candidates: int
    synonyms: bool
    uncoded_labels: tuple[str, ...]


class TermList(BaseModel):
    source: str
    terms: list[Term]
    products: list[str] = []
    own: bool = False

    @classmethod
    def of(cls, terminology: Terminology) -> "TermList":
        terms, products = list(dict.fromkeys(terminology.terms)), sorted(terminology.products)
        return cls(source=terminology.source, terms=terms, products=products, own=terminology.own)

    def terminology(self) -> Terminology:
        return Terminology(self.source, self.terms, products=set(self.products), own=self.own)


class StoredLinker(BaseModel):
    """All that a linker has learnt, besides Bpool's weights."""

    senses: list[Sense] = []
    lists: list[TermList] = []
    glossary: list[list[str]] = []
    translations: tuple[tuple[str, str], ...] = FIRST_TRANSLATIONS
    substance_shares: dict[str, float] = {}
    weights: dict[str, float] = {}
    threshold: float = 0.5
    lexicon_precision: float = 1.0  # how often a learnt spelling had its learnt code in held-out documents

    @cached_property
    def keys(self) -> Keys:
        return Keys(self.translations)
