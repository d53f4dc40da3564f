"""What makes a code sound, and how spreadsheets ruin one."""

import re
import unicodedata

_CODE_LIKE = re.compile(r"<null>|(?:[A-Za-z]+:)?[A-Za-z]{0,3}[-_]?\d[\w.,+\-]*|\d{1,3}(?:\s\d{3})+")
_SCIENTIFIC = re.compile(r"\d+(?:[.,]\d+)?[eE]\+?\d+")
_FORMATTED = re.compile(r"(\d{1,3}(?:[.,\s]\d{3}){2,}|\d{6,})(?:[.,]0{1,2})?|(\d{3}[.,\s]\d{3})")
_PERMUTATION = (1, 5, 7, 6, 2, 8, 3, 0, 9, 4)


def unwrapped(cell: str) -> str:
    """Without the ="…" or the apostrophe that keeps a code text in a spreadsheet."""
    return unicodedata.normalize("NFKC", cell).strip().removeprefix("=").strip("'\"")


def tidy(cell: str) -> str:
    """The code in a cell, without what a spreadsheet adds harmlessly: ="…", an apostrophe, digit groups, '.0'."""
    code = unwrapped(cell)
    number = _FORMATTED.fullmatch(code)
    return re.sub(r"\D", "", number[1] or number[2]) if number else code


def looks_like_code(cell: str) -> bool:
    return bool(_CODE_LIKE.fullmatch(tidy(cell)))


def is_rounded(code: str) -> bool:
    """Whether a spreadsheet has taken it for a number, and kept only its first digits."""
    lost_its_end = code.isdecimal() and len(code) > 16 and code.endswith("000") and not code.startswith("9000000000")
    return lost_its_end or bool(_SCIENTIFIC.fullmatch(code))


def is_concept_id(code: str) -> bool:
    return code.isdecimal() and not fault(code)


def fault(code: str) -> str | None:
    """Why a code must not be used. Only a code of digits alone is held to the rules of SNOMED CT."""
    if is_rounded(code):
        return "a spreadsheet has rounded it"
    if not code.isdecimal():
        return None
    if not 6 <= len(code) <= 18:
        return "a SNOMED CT id has 6 to 18 digits"
    if check_digit(code[:-1]) != code[-1]:
        return "its check digit is wrong"
    return None if code[-3:-1] in ("00", "10") else "it is not the id of a concept"


def is_national(code: str) -> bool:
    return code.isdecimal() and code[-3:-2] == "1"


def family(code: str) -> str:
    """Ids were issued in blocks, mostly to substances or mostly to products, so an id's start hints at its kind."""
    return f"{len(code)}:{code[:3] if len(code) == 9 else ''}" if code.isdecimal() else ""


def check_digit(digits: str) -> str:
    """Verhoeff's check digit: the inverse of a product in the dihedral group of order 10."""
    product = 0
    for position, digit in enumerate(reversed(digits), 1):
        element = int(digit)
        for _ in range(position % 8):
            element = _PERMUTATION[element]
        rotation = (product + element) % 5 if product < 5 else (product - element) % 5
        product = rotation + 5 * ((product < 5) != (element < 5))
    return str(product if product >= 5 else -product % 5)
