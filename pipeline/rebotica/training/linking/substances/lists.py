"""What a linker takes from its terminologies, and from the model-written lists that come with the package."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence, Set
from dataclasses import replace

from rebotica import bundled
from rebotica.terminology import codes
from rebotica.terminology.terms import Term, Terminology
from rebotica.training.sources import Several, SourceRow, read_list, read_table

_UK_NAMESPACE = "1000001"
_PLAINER_NAMES = [
    re.compile(r"Substance with (.+?) (?:structure and \w+ )?mechanism of action"),
    re.compile(r"(.+) (?:stain|agent|material|compound)"),
    re.compile(r"(?:L-|Human )(.+)"),
]


class _GlossaryRow(SourceRow):
    name: str
    synonyms: Several = ()


class _RewriteRow(SourceRow):
    pattern: str
    replacement: str = ""


class _TranslationRow(SourceRow):
    spanish: str
    english: str = ""


def read_glossary() -> list[list[str]]:
    return [[row.name, *row.synonyms] for row in read_table(bundled.GLOSSARY, _GlossaryRow)]


def read_no_concept() -> tuple[str, ...]:
    return tuple(read_list(bundled.GLOSSARY.with_name("no-concept.txt")))


def read_rewrites() -> tuple[tuple[str, str], ...]:
    rows = read_table(bundled.GLOSSARY.with_name("rewrites.tsv"), _RewriteRow)
    return tuple((row.pattern, row.replacement) for row in rows)


def read_translations() -> tuple[tuple[str, str], ...]:
    """With the plural of each word that is no abbreviation. Keys drop the English plural's ending anyway."""
    rows = read_table(bundled.GLOSSARY.with_name("translations.tsv"), _TranslationRow)
    pairs = [(row.spanish, row.english) for row in rows]
    plurals = [(f"{spanish}s", english) for spanish, english in pairs if len(spanish) > 4 and spanish[-1] in "aeo"]
    return (*plurals, *pairs)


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
