"""What every terminology reader gives back."""

import logging
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from rebotica.terminology import codes
from rebotica.text.folding import fold

FORMATS = (
    "rebotica reads: an RF2 release (folder or zip), the Global Patient Set (FHIR ValueSet JSON, or TSV), "
    "DrugCentral's identifiers.tsv, dm+d's ingredient XML, and a CSV, TSV or xlsx table of codes and terms."
)
_PROBLEMS_SHOWN = 20
_TAGGED = re.compile(r"(.*\S)\s+\(([^()]+)\)", re.DOTALL)
_ENGLISH_TAGS = {
    "sustancia": "substance",
    "producto": "product",
    "producto medicinal": "medicinal product",
    "forma de producto medicinal": "medicinal product form",
    "forma farmaceutica de producto medicinal": "medicinal product form",
    "farmaco de uso clinico": "clinical drug",
    "medicamento clinico": "clinical drug",
    "trastorno": "disorder",
    "hallazgo": "finding",
    "procedimiento": "procedure",
    "organismo": "organism",
    "estructura corporal": "body structure",
    "objeto fisico": "physical object",
    "entidad observable": "observable entity",
    "calificador": "qualifier value",
    "anomalia morfologica": "morphologic abnormality",
    "regimen/tratamiento": "regime/therapy",
    "regimen/terapia": "regime/therapy",
    "situacion": "situation",
    "evento": "event",
    "especimen": "specimen",
    "celula": "cell",
    "estructura celular": "cell structure",
    "escala de evaluacion": "assessment scale",
    "escala de estadificacion": "staging scale",
    "estadificacion tumoral": "tumor staging",
    "elemento de registro": "record artifact",
    "forma farmaceutica": "dose form",
    "unidad de presentacion": "unit of presentation",
    "fuerza fisica": "physical force",
    "medio ambiente": "environment",
    "grupo etnico": "ethnic group",
    "grupo racial": "racial group",
    "ocupacion": "occupation",
    "persona": "person",
    "atributo": "attribute",
}
_PRODUCT_TAGS = ("product", "clinical drug")


class Term(NamedTuple):
    code: str
    text: str


class Listed(NamedTuple):
    """A row of a user's own list. Its first name is shown. `layer` is a layer's name or semantic tag, if given."""

    code: str
    system: str
    names: Sequence[str]
    place: str
    ingredient: str = ""
    atc: str = ""
    layer: str = ""


class SemanticTags:
    """The semantic tags that the user wants, in Spanish or English. 'all' takes every one.

    Lists of drugs have no tags. A layer of other concepts turns them away with `takes_drug_lists`.
    """

    def __init__(self, names: Iterable[str] = (), takes_drug_lists: bool = True) -> None:
        self.takes_drug_lists = takes_drug_lists
        self.names = sorted({english_tag(name.strip("() ")) for name in names} or {"substance"})

    def __contains__(self, tag: str) -> bool:
        return english_tag(tag) in self.names or "all" in self.names

    def __str__(self) -> str:
        return " or ".join(self.names)


@dataclass
class Terminology:
    """Terms from one source. A code's first term is its name."""

    source: str
    terms: list[Term] = field(default_factory=list)
    inactive: set[str] = field(default_factory=set)
    products: set[str] = field(default_factory=set)
    problems: list[str] = field(default_factory=list)
    own: bool = False  # a user's own table, whose word is final
    listed: list[Listed] = field(default_factory=list)  # the rows of such a table

    def add(self, cell: str, texts: Iterable[str], place: str) -> None:
        """Add a SNOMED CT id's terms, or note why the id cannot be used."""
        code = codes.tidy(cell)
        if not codes.looks_like_code(code):
            self.problems.append(f"{place}: left out, as it lacks a code")
        elif fault := codes.fault(code):
            self.problems.append(f"{place}: the code {code} is left out, as {fault}")
        else:
            self.add_terms(code, texts)

    def add_terms(self, code: str, texts: Iterable[str]) -> None:
        self.terms.extend(Term(code, text) for text in spellings(texts))

    def admits(self, code: str, tag: str, tags: SemanticTags) -> bool:
        """Whether a concept with this tag is wanted. Products are noted either way, so that substances can win."""
        if any(word in english_tag(tag) for word in _PRODUCT_TAGS):
            self.products.add(code)
        return not tag or tag in tags


def spellings(texts: Iterable[str]) -> list[str]:
    """Each on one line, and once."""
    return list(dict.fromkeys(" ".join(text.split()) for text in texts if text.strip()))


def report_problems(problems: Sequence[str]) -> None:
    log = logging.getLogger("rebotica")
    for problem in problems[:_PROBLEMS_SHOWN]:
        log.warning("%s", problem)
    if len(problems) > _PROBLEMS_SHOWN:
        log.warning("%d more rows have such faults.", len(problems) - _PROBLEMS_SHOWN)


@lru_cache(256)
def english_tag(tag: str) -> str:
    folded = " ".join(map(fold, tag.split())).replace(" / ", "/")
    return _ENGLISH_TAGS.get(folded, folded)


def split_tag(name: str) -> tuple[str, str]:
    """A fully specified name as its term and its semantic tag."""
    tagged = _TAGGED.fullmatch(name.strip())
    return (tagged[1], tagged[2]) if tagged else (name, "")


def known_tag(text: str) -> str:
    """In English, of a text that may be a fully specified name, or a term that merely ends in brackets."""
    tag = english_tag(split_tag(text)[1])
    return tag if tag in _ENGLISH_TAGS.values() else ""


def without_known_tag(text: str) -> str:
    return split_tag(text)[0] if known_tag(text) else text
