"""SNOMED CT's substances, by their English names in the open lists."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from rebotica.terminology.codes import family, is_national
from rebotica.terminology.readers import read_source
from rebotica.terminology.terms import SemanticTags, Term

_SURE_SHARE = 0.8


class OpenLists(NamedTuple):
    substances: dict[str, str]  # an id for each English name, in lower case
    names: dict[str, str]  # an English name for each id, products' too
    drugs: set[str]  # the names in the lists of drugs


def read_open_lists(folder: Path) -> OpenLists:
    patient_set, dmd, drugcentral = (
        _international_terms(next(folder.glob(pattern)))
        for pattern in ("ValueSet*.json", "f_ingredient*.xml", "drugcentral*.tsv")
    )
    substances = {term.text.lower(): term.code for term in (*patient_set, *dmd)}
    ids: dict[str, set[str]] = defaultdict(set)
    for term in drugcentral:
        ids[term.text.lower()].add(term.code)
    sure = {term.code for term in (*patient_set, *dmd)}
    shares = _substance_shares(ids, substances, sure)
    for name, codes in ids.items():
        likely = [code for code in sorted(codes) if code in sure or shares.get(family(code), 0) >= _SURE_SHARE]
        if len(likely) == 1 or len(codes) == 1:
            substances.setdefault(name, (likely or sorted(codes))[0])
    names = {term.code: term.text for term in (*drugcentral, *reversed(dmd), *patient_set)}
    return OpenLists(substances, names, {*ids, *(term.text.lower() for term in dmd)})


def _international_terms(path: Path) -> list[Term]:
    terms = read_source([path], SemanticTags(["substance"])).terms
    return [term for term in terms if term.code.isdecimal() and not is_national(term.code)]


def _substance_shares(ids: dict[str, set[str]], substances: dict[str, str], sure: set[str]) -> dict[str, float]:
    """DrugCentral gives a drug's substance and its product without saying which is which, but ids come in blocks."""
    of_substances: Counter[str] = Counter()
    of_all: Counter[str] = Counter()
    for name, codes in ids.items():
        if len(codes) == 2 and substances.get(name) in codes:
            of_all.update(map(family, codes))
            of_substances.update(family(code) for code in codes & sure)
    return {block: (of_substances[block] + 0.5) / (count + 1) for block, count in of_all.items()}
