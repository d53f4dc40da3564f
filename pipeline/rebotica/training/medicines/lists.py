"""The model-written lists in resources/medicines."""

import tomllib
from collections.abc import Iterator

from rebotica import bundled
from rebotica.formats.files import read_lines, read_text
from rebotica.medicines import medicine as kinds
from rebotica.medicines.editing import Editor
from rebotica.medicines.stored import Entry, Wording

LISTS = bundled.SOURCES / "medicines"
_SHORTEST_PLURAL = 6


def read_wording() -> Wording:
    return Wording.model_validate(tomllib.loads(read_text(LISTS / "wording.toml")))


def read_cells(name: str) -> list[list[str]]:
    return [line.split("\t") for line in _lines(name)]


def add_drugs(editor: Editor) -> None:
    """Every ingredient is named before any other name is, so that no brand or shorthand hides one."""
    files = {"synonyms": kinds.GENERIC, "brands": kinds.BRAND, "shorthand": kinds.SHORTHAND, "regimens": kinds.REGIMEN}
    rows = [(kind, head, names) for name, kind in files.items() for head, names in _rows(f"{name}.txt")]
    codes = list(_rows("atc.txt"))
    for head in (*(head for _, head, _ in rows), *(head for head, _ in codes)):
        for ingredient in head.split("+"):
            editor.add_ingredient(ingredient)
    for kind, head, names in rows:
        meaning = head if kind == kinds.REGIMEN else editor.combine(head.split("+"))
        for name in names:
            editor.add(_entry(name, kind, meaning))
    for head, atc in codes:
        editor.amend(editor.combine(head.split("+")), atc="".join(atc))


def add_analytes(editor: Editor) -> None:
    for head, names in _rows("analytes.txt"):
        analyte, _, protein = head.partition("; ")
        editor.amend(analyte, label=kinds.PROTEIN if protein else kinds.CHEMICAL)
        for name in (analyte, *names):
            editor.add(_entry(name, kinds.ANALYTE, analyte))


def add_classes(editor: Editor) -> None:
    """The singular of a broad class is mostly an adjective, so it needs its context."""
    for head, names in _rows("classes.txt"):
        group, atc = (cell.strip() for cell in head.split(";"))
        editor.amend(group, atc=atc, label=kinds.CHEMICAL)
        entries = [_entry(name, kinds.CLASS, group) for name in names]
        for entry in entries:
            editor.add(entry)
        for entry in entries:
            singular = " ".join(map(_singular, entry.written.split()))
            is_adjective = entry.is_broad or singular.endswith("ico")
            needs = kinds.CONTEXT if is_adjective and " " not in singular else kinds.NOTHING
            editor.add(entry._replace(written=singular, needs=max(entry.needs, needs)))
        editor.add(Entry(group, kinds.CLASS, group, kinds.NETWORK))


def _singular(word: str) -> str:
    if len(word) < _SHORTEST_PLURAL or not word.islower():
        return word
    return word[:-2] if word.endswith(("ales", "ores", "ares", "oles", "anes")) else word.removesuffix("s")


def _entry(name: str, kind: str, meaning: str) -> Entry:
    return Entry(name.strip("~?"), kind, meaning, name.count("?"), is_broad=name.startswith("~"))


def _rows(name: str) -> Iterator[tuple[str, list[str]]]:
    for line in _lines(name):
        head, _, names = line.partition(":")
        yield head, [name for name in names.strip().split(", ") if name]


def _lines(name: str) -> list[str]:
    return [line for line in read_lines(LISTS / name) if line and not line.startswith("#")]
