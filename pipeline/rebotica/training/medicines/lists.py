"""The model-written tables in resources/sources/medicines."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from rebotica import bundled
from rebotica.abbreviations.inventory import Needs
from rebotica.medicines import medicine as kinds
from rebotica.medicines.editing import NamesEditor
from rebotica.medicines.spelling import plain
from rebotica.medicines.stored import AtcRoute, MedicineWords, NameEntry
from rebotica.training.abbreviations.part import NeedsCell
from rebotica.training.sources import Several, SourceRow, read_table

LISTS = bundled.SOURCES / "medicines"
_DRUG_TABLES = {
    "synonyms": kinds.GENERIC,
    "brands": kinds.BRAND,
    "shorthand": kinds.SHORTHAND,
    "regimens": kinds.REGIMEN,
}
_SHORTEST_PLURAL = 6


class _NamesRow(SourceRow):
    names: Several = ()
    needs: NeedsCell = Needs.NOTHING
    is_broad: bool = False

    def entries(self, kind: str, meaning: str) -> list[NameEntry]:
        return [NameEntry(name, kind, meaning, self.needs, is_broad=self.is_broad) for name in self.names]


class _DrugRow(_NamesRow):
    ingredients: str


class _AnalyteRow(_NamesRow):
    analyte: str
    is_protein: bool = False


class _ClassRow(_NamesRow):
    group: str
    atc: Several = ()


class _AtcRow(SourceRow):
    ingredients: str
    atc: str = ""
    other_uses: Several = ()


class _WordsRow(SourceRow):
    list: str
    words: Several


class _MetalRow(SourceRow):
    metal: str
    other_names: Several = ()


class _VaccineRow(SourceRow):
    atc: str
    vaccine: str


class _RouteRow(SourceRow):
    route: str
    words: Several
    groups: Several = ()
    never: Several = ()


class _RouteCodeRow(SourceRow):
    ingredients: str
    route: str
    atc: str


def read_wording() -> MedicineWords:
    lists: dict[str, Any] = defaultdict(list)
    for row in read_table(LISTS / "wording.tsv", _WordsRow):
        lists[row.list] += row.words
    lists["metals"] = {row.metal: row.other_names for row in read_table(LISTS / "metals.tsv", _MetalRow)}
    lists["vaccines"] = {row.atc: row.vaccine for row in read_table(LISTS / "vaccines.tsv", _VaccineRow)}
    return MedicineWords.model_validate({**lists, "atc_routes": list(_atc_routes())})


def add_drugs(editor: NamesEditor) -> None:
    """Every ingredient is named before any other name is, so that no brand or shorthand hides one."""
    rows = [(kind, row) for name, kind in _DRUG_TABLES.items() for row in read_table(LISTS / f"{name}.tsv", _DrugRow)]
    codes = read_table(LISTS / "atc.tsv", _AtcRow)
    for ingredients in (*(row.ingredients for _, row in rows), *(row.ingredients for row in codes)):
        for ingredient in ingredients.split("+"):
            is_word = plain(ingredient) in editor.stored.wording.not_ingredients
            editor.add_ingredient(ingredient, Needs.CONTEXT if is_word else Needs.NOTHING)
    for kind, row in rows:
        meaning = row.ingredients if kind == kinds.REGIMEN else editor.combine(row.ingredients.split("+"))
        for entry in row.entries(kind, meaning):
            editor.add(entry)
    for code in codes:
        editor.amend(editor.combine(code.ingredients.split("+")), atc=code.atc, other_atc=" ".join(code.other_uses))


def add_analytes(editor: NamesEditor) -> None:
    for row in read_table(LISTS / "analytes.tsv", _AnalyteRow):
        editor.amend(row.analyte, label=kinds.PROTEIN if row.is_protein else kinds.CHEMICAL)
        own_name = NameEntry(row.analyte, kinds.ANALYTE, row.analyte)
        entries = row.entries(kinds.ANALYTE, row.analyte)
        for entry in entries if row.analyte in row.names else (own_name, *entries):
            editor.add(entry)


def add_classes(editor: NamesEditor) -> None:
    """The singular of a broad class is mostly an adjective, so it needs its context."""
    rows = read_table(LISTS / "classes.tsv", _ClassRow)
    entries = [entry for row in rows for entry in row.entries(kinds.CLASS, row.group)]
    for entry in entries:
        editor.add(entry)
    for entry in entries:
        singular = " ".join(map(_singular, entry.written.split()))
        is_adjective = (entry.is_broad or singular.endswith("ico")) and " " not in singular
        editor.add(entry._replace(written=singular, needs=max(entry.needs, Needs.CONTEXT * is_adjective)))
    for row in rows:
        editor.amend(row.group, atc="+".join(row.atc) or editor.meaning(row.group).atc, label=kinds.CHEMICAL)
        editor.add(NameEntry(row.group, kinds.CLASS, row.group, Needs.RECOGNIZER, is_broad=row.is_broad))


def _atc_routes() -> Iterator[AtcRoute]:
    codes = read_table(LISTS / "route_codes.tsv", _RouteCodeRow)
    for row in read_table(LISTS / "routes.tsv", _RouteRow):
        exceptions = {code.ingredients: code.atc for code in codes if code.route == row.route}
        words = frozenset(row.words)
        yield AtcRoute(name=row.route, words=words, groups=row.groups, never=row.never, exceptions=exceptions)


def _singular(word: str) -> str:
    if len(word) < _SHORTEST_PLURAL or not word.islower():
        return word
    return word[:-2] if word.endswith(("ales", "ores", "ares", "oles", "anes")) else word.removesuffix("s")
