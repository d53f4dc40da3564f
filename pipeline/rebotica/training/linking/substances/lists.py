"""What a linker takes from its terminologies, and from the model-written lists that come with the package."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence, Set
from dataclasses import replace

from rebotica import bundled
from rebotica.linking.substances.meanings import Inventory, Meaning
from rebotica.terminology import codes
from rebotica.terminology.keys import read_groups
from rebotica.terminology.terms import Term, Terminology

_UK_NAMESPACE = "1000001"
_PRIORS = {"usual": 3.0, "common": 1.0, "": 0.0, "rare": -2.0}
_PLAINER_NAMES = [
    re.compile(r"Substance with (.+?) (?:structure and \w+ )?mechanism of action"),
    re.compile(r"(.+) (?:stain|agent|material|fiber|compound)"),
    re.compile(r"(?:L-|Human )(.+)"),
]


def read_resource(name: str) -> list[list[str]]:
    return read_groups((bundled.GLOSSARY.parent / name).read_text(encoding="utf-8"))


def read_pairs(name: str) -> tuple[tuple[str, str], ...]:
    """A row with one cell pairs it with nothing."""
    return tuple((row[0], "".join(row[1:])) for row in read_resource(name))


def read_translations() -> tuple[tuple[str, str], ...]:
    """With the plural of each word that is no abbreviation. Keys drop the English plural's ending anyway."""
    pairs = read_pairs("translations.tsv")
    plurals = [(f"{spanish}s", english) for spanish, english in pairs if len(spanish) > 4 and spanish[-1] in "aeo"]
    return (*plurals, *pairs)


def read_inventory() -> Inventory:
    inventory = Inventory()
    for row in read_resource("meanings.tsv"):
        if row[0].startswith("@"):
            inventory.sets[row[0]] = row[1]
            continue
        forms, name, prior, units, values, cues = (row + [""] * 4)[:6]
        low, _, high = values.partition("-")
        limits = (float(low), float(high)) if values else None
        meaning = Meaning(
            forms=forms.split(), name=name.lstrip("!"), prior=_PRIORS[prior], units=units, values=limits, cues=cues
        )
        meaning.is_substance = not name.startswith("!")
        inventory.meanings.append(meaning)
    return inventory


def is_british(terminology: Terminology) -> bool:
    return any(_is_uk_id(term.code) for term in terminology.terms)


def without_uk_ids(terminology: Terminology) -> Terminology:
    """dm+d's own ids mean nothing outside the UK, and only its International ones may ship in a model."""
    if terminology.own:
        return terminology
    return replace(terminology, terms=[term for term in terminology.terms if not _is_uk_id(term.code)])


def with_plainer_names(terminology: Terminology) -> Terminology:
    """With 'macrolide' for 'Substance with macrolide structure and…', unless a concept has that name already."""
    taken = {term.text.lower() for term in terminology.terms}
    plainer = [term for term in _plainer_terms(terminology.terms) if term.text.lower() not in taken]
    return replace(terminology, terms=[*terminology.terms, *plainer])


def substance_shares(learnt: Set[str], lists: Sequence[Terminology]) -> dict[str, float]:
    """By family of ids. Of a name's ids, the substance is the one that the corpus uses or a second list gives."""
    products = {code for terminology in lists for code in terminology.products}
    substances = set(learnt)
    by_name: dict[str, Counter[str]] = defaultdict(Counter)
    for terminology in lists:
        for text, code in {(term.text.lower(), term.code) for term in terminology.terms}:
            by_name[text][code] += 1
    for named in by_name.values():
        if confirmed := {code for code, sources in named.items() if code in learnt or sources > 1}:
            substances |= confirmed
            products |= named.keys() - confirmed
    as_substance, as_product = (Counter(map(codes.family, found)) for found in (substances, products - substances))
    return {
        family: round((as_substance[family] + 1) / (as_substance[family] + as_product[family] + 2), 3)
        for family in sorted(as_substance | as_product)
    }


def _is_uk_id(code: str) -> bool:
    return codes.is_national(code) and code[-10:-3] == _UK_NAMESPACE


def _plainer_terms(terms: Sequence[Term]) -> Iterator[Term]:
    for term in terms:
        for pattern in _PLAINER_NAMES:
            if plainer := pattern.fullmatch(term.text):
                yield Term(term.code, plainer[1])
