"""What every terminology reader gives back."""

import logging
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from rebotica.linking import codes
from rebotica.text.folding import fold

FORMATS = (
    "rebotica reads: an RF2 release (folder or zip), the Global Patient Set (FHIR ValueSet JSON, or TSV), "
    "DrugCentral's identifiers.tsv, dm+d's ingredient XML, and a CSV, TSV or xlsx table of codes and terms."
)
_PROBLEMS_SHOWN = 20
_TAGGED = re.compile(r"(.*\S)\s+\(([^()]+)\)")
_ENGLISH_TAGS = {
    "sustancia": "substance",
    "producto": "product",
    "producto medicinal": "medicinal product",
    "forma de producto medicinal": "medicinal product form",
    "farmaco de uso clinico": "clinical drug",
    "trastorno": "disorder",
    "hallazgo": "finding",
    "procedimiento": "procedure",
    "organismo": "organism",
    "estructura corporal": "body structure",
    "objeto fisico": "physical object",
    "entidad observable": "observable entity",
    "calificador": "qualifier value",
}


class Term(NamedTuple):
    code: str
    text: str


class SemanticTags:
    """The semantic tags that the user wants, in Spanish or English. 'all' takes every one."""

    def __init__(self, names: Iterable[str] = ()) -> None:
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

    def add(self, cell: str, texts: Iterable[str], place: str) -> None:
        """Add a code's terms, or note why the code cannot be used."""
        code = codes.tidy(cell)
        if fault := codes.fault(code):
            self.problems.append(f"{place}: the code {code} is left out, as {fault}")
        else:
            spellings = dict.fromkeys(" ".join(text.split()) for text in texts)
            self.terms.extend(Term(code, text) for text in spellings if text)

    def admits(self, code: str, tag: str, tags: SemanticTags) -> bool:
        """Whether a concept with this tag is wanted. Products are noted either way, so that substances can win."""
        if "product" in english_tag(tag):
            self.products.add(code)
        return not tag or tag in tags


def report_problems(problems: Sequence[str]) -> None:
    log = logging.getLogger("rebotica")
    for problem in problems[:_PROBLEMS_SHOWN]:
        log.warning("%s", problem)
    if len(problems) > _PROBLEMS_SHOWN:
        log.warning("%d more rows are left out for such reasons.", len(problems) - _PROBLEMS_SHOWN)


def english_tag(tag: str) -> str:
    return _ENGLISH_TAGS.get(fold(tag), fold(tag))


def split_tag(name: str) -> tuple[str, str]:
    """A fully specified name as its term and its semantic tag."""
    tagged = _TAGGED.fullmatch(name.strip())
    return (tagged[1], tagged[2]) if tagged else (name, "")


def without_known_tag(text: str) -> str:
    """For text that may be a fully specified name, or a term that merely ends in brackets."""
    term, tag = split_tag(text)
    return term if english_tag(tag) in _ENGLISH_TAGS.values() else text
