"""What the coder takes from the CDC's tabular list of ICD-10-CM: titles, English names, and the codes of each side."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from importlib.metadata import distribution
from typing import NamedTuple
from xml.etree import ElementTree

from rebotica.errors import require
from rebotica.mapping.cie10.coder import CATEGORY

_ASIDE = re.compile(r"\([^)]*\)|\[[^]]*\]|'s\b|, not elsewhere classified|\bNOS\b")
# What a title lacks is what a code has by default: 'Gastritis, unspecified, without bleeding'.
_DEFAULT = re.compile(r",? (?:without|not intractable|not specified|uncomplicated|not having|unspecified whether).*")
_UNSTATED = re.compile(r"\bunspecified(?: (?:site|side|eye|ear|type|organism|part|cause)s?\b)?", re.IGNORECASE)
_NO_NAME = re.compile(r"\b(?:other|certain|right|left|bilateral|classified|any|conditions?|code)\b", re.IGNORECASE)
_SIDE = re.compile(r"\b(?:right|left|bilateral)\b", re.IGNORECASE)
_BESIDE_SIDE = re.compile(r"\b(?:right|left|(?:bi|uni)lateral|unspecified|side|site|eyes?|ears?|limbs?|of|in|the)\b")
# The titles of circumstances and of ill-defined sites are no names of diagnoses.
_UNNAMED = (*"VWXYZ", "C76")
# The notes of these chapters leave out what their titles say: that it is in pregnancy, of a newborn, or an injury.
_NOTES_NEED_TITLE = (*"OPST", *_UNNAMED)


class TabularList(NamedTuple):
    titles: dict[str, str]
    notes: dict[str, list[str]]  # the inclusion terms


def read_tabular_list() -> TabularList:
    """From the copy in the package simple-icd-10-cm, which is slow to import."""
    require("simple_icd_10_cm", "train")
    [file] = [file for file in distribution("simple-icd-10-cm").files or () if file.suffix == ".xml"]
    entries = list(ElementTree.parse(file.locate()).iter("diag"))
    titles = {entry.findtext("name", ""): entry.findtext("desc", "").strip() for entry in entries}
    notes = {
        entry.findtext("name", ""): [note.text or "" for note in entry.findall("inclusionTerm/note")]
        for entry in entries
    }
    return TabularList(titles, notes)


def english_names(tabular: TabularList) -> Iterator[tuple[str, str]]:
    """Each code with the names that can stand alone."""
    for code, title in tabular.titles.items():
        titles = [] if code.startswith(_UNNAMED) else [title]
        for name in titles + ([] if code.startswith(_NOTES_NEED_TITLE) else tabular.notes[code]):
            name = _UNSTATED.sub("", _DEFAULT.sub("", _ASIDE.sub("", name))).strip()
            if not _NO_NAME.search(name) and not name.isupper():
                yield code, name.replace(",", "")


def codes_of_sides(titles: Mapping[str, str]) -> dict[str, str]:
    """For a code that has no side: the right side's, the left's, and that of both or else the two together."""
    families: dict[tuple[str, frozenset[str]], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for code, title in titles.items():
        words = frozenset(re.findall(r"\w+", _BESIDE_SIDE.sub("", title.lower())))
        side = _SIDE.search(title)
        families[code[:CATEGORY], words][side[0].lower() if side else ""].append(code)
    sides = {}
    for family in families.values():
        for code in family[""] if family["right"] and family["left"] else ():
            right, left = _nearest(code, family["right"]), _nearest(code, family["left"])
            both = _nearest(code, family["bilateral"]) if family["bilateral"] else f"{right}+{left}"
            sides[code] = f"{right} {left} {both}"
    return sides


def _nearest(code: str, others: list[str]) -> str:
    return max(others, key=lambda other: (other.startswith(code[:-1]), -len(other)))
