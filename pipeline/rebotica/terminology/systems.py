"""Whose codes a table holds: SNOMED CT's, CIE-10's, LOINC's or a hospital's own."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from rebotica.document import CHEBI, LOINC, NO_CONCEPT, SNOMED_CT
from rebotica.terminology import codes
from rebotica.text.folding import fold

CIE10 = "http://hl7.org/fhir/sid/icd-10-cm"
# Their codes stand beside a SNOMED CT id, in columns of their own, and never in its place.
SIDE_SYSTEMS = (CIE10, LOINC)
_SIDE_NAMES = {
    CIE10: re.compile(
        r".*(?<![a-z])(?:cie|icd)[\s_.-]?10(?!\d|.*(?:pcs|proced)).*|(?:urn:oid:)?2\.16\.840\.1\.113883\.6\.(?:3|90)"
    ),
    LOINC: re.compile(r".*loinc.*|(?:urn:oid:)?2\.16\.840\.1\.113883\.6\.1"),
}
_CIE10_CODE = re.compile(r"[A-Za-z]\d[\dA-Za-z](\.?)[\dA-Za-z]{0,4}")
_LOINC_CODE = re.compile(r"(\d{1,6})-(\d)")
_MOSTLY = 0.9
_URI = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:\S+")
_OID = re.compile(r"[0-2](?:\.\d+){3,}")
_SNOMED = re.compile(r"(?:https?://)?snomed\.info/x?sct(?:/\S*)?|snomed[\s_-]?(?:ct)?(?:_us)?|sct", re.IGNORECASE)
_SNOMED_HEADING = re.compile(r"(?i:snomed)|(?<![A-Za-z])(?i:sct)|(?<=[a-z])S(?i:ct)")
_SNOMED_OID = "2.16.840.1.113883.6.96"
# Hardly any concept has an id of six digits, and hospitals' numbers often have six.
_SHORTEST_TELLING_ID = 7


def is_local(system: str) -> bool:
    """The linkers know SNOMED CT and ChEBI, and `<null>`, which has no system."""
    return system not in (SNOMED_CT, CHEBI, "")


def named_system(name: str) -> str:
    """A URI for a system that has only a name."""
    return "urn:rebotica:list:" + quote("-".join(map(fold, name.split())), safe="")


def stated_system(cell: str) -> str:
    if _SNOMED.fullmatch(cell) or cell.removeprefix("urn:oid:") == _SNOMED_OID:
        return SNOMED_CT
    if side := side_system_named(cell):
        return side
    if cell.lower() == "chebi":
        return CHEBI
    if _OID.fullmatch(cell):
        return f"urn:oid:{cell}"
    return cell if _URI.fullmatch(cell) else named_system(cell)


def derived_systems(path: Path, cells: Sequence[str], heading: str) -> list[str]:
    """The system of each code, where the table does not state it.

    Numbers are judged together: one faulty id among sound ones is a ruined id, and one sound id among others is chance.
    """
    tidied = [codes.tidy(cell) for cell in cells]
    if side := _side_system_of(tidied, f"{heading} {path.stem}"):
        return [side] * len(cells)
    numbers = {code for code in tidied if code.isdecimal()}
    are_ids = bool(_SNOMED_HEADING.search(heading)) or _are_mostly_ids(numbers)
    ids = numbers if are_ids else _ids_among_others(numbers)
    own = named_system(path.stem)

    def system_of(code: str) -> str:
        if code == NO_CONCEPT:
            return ""
        if code.upper().startswith("CHEBI:"):
            return CHEBI
        is_composite = "+" in code and all(map(codes.is_concept_id, code.split("+")))
        return SNOMED_CT if code in ids or is_composite or codes.is_rounded(code) else own

    return list(map(system_of, tidied))


def side_system_named(name: str) -> str:
    return next((system for system, pattern in _SIDE_NAMES.items() if pattern.fullmatch(name.lower())), "")


def _side_system_of(cells: Sequence[str], title: str) -> str:
    """LOINC's codes show by their check digit, and CIE-10's by their shape with its point, or with its name."""
    if cells and sum(map(_is_loinc_code, cells)) >= _MOSTLY * len(cells):
        return LOINC
    shaped = list(filter(None, map(_CIE10_CODE.fullmatch, cells)))
    is_marked = any(code[1] for code in shaped) or bool(re.search(r"(?<![a-z])(?:cie|icd)(?![a-z])", title.lower()))
    return CIE10 if is_marked and shaped and len(shaped) >= _MOSTLY * len(cells) else ""


def _is_loinc_code(code: str) -> bool:
    """Its last digit is Luhn's check digit."""
    parts = _LOINC_CODE.fullmatch(code)
    digits = map(int, reversed(parts[1] + parts[2])) if parts else ()
    return bool(parts) and sum(sum(divmod(digit * (1 + place % 2), 10)) for place, digit in enumerate(digits)) % 10 == 0


def _are_mostly_ids(numbers: set[str]) -> bool:
    sound = set(filter(codes.is_concept_id, numbers))
    # An id's last digit follows from the others, so numbers that differ in it alone were counted out by someone.
    stems = Counter(number[:-1] for number in numbers - sound)
    shaped = [
        number
        for number in numbers
        if len(number) >= _SHORTEST_TELLING_ID and number[-3:-1] in ("00", "10") and stems[number[:-1]] < 2
    ]
    return sound == numbers or 2 * len({*shaped, *filter(codes.is_rounded, numbers)}) >= len(numbers)


def _ids_among_others(numbers: set[str]) -> set[str]:
    """A table may mix both kinds. Then the ids are sound, and of a length that none of the other numbers has."""
    sound = set(filter(codes.is_concept_id, numbers))
    own_lengths = set(map(len, numbers - sound))
    return {number for number in sound if len(number) >= _SHORTEST_TELLING_ID and len(number) not in own_lengths}
