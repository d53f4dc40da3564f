"""Telling a code from a person's remark, since brat keeps both in AnnotatorNotes lines."""

import re

_UNIT = r"(?:[mµμunpk]?g|mcg|gr|[mdµμ]?l|cc|[mµμu]?mol|meq|m?ui?|iu|h|hs|hrs?|min|d|comp|cp)"
_REMARK = re.compile(
    rf"""
      [<>~≈≤≥]?\d+(?:[.,]\d+)?(?:[-/x]\d+(?:[.,]\d+)?)?(?:(?i:{_UNIT})|[a-zµμáéíóúºª]+)(?:/\S+)?\.?  # 500mg, 7días
    | (?i:c/|cada|x|q)\d{{1,2}}(?i:h|d)\S* | x\d                                                     # c/8h, x2
    | \d(?:[.,/]\d)?(?:-\d(?:[.,/]\d)?){{2,3}}                                                       # 1-0-1
    | \d{{1,3}}[/,]\d{{1,2}}                                                                         # 1/2, 2,5
    | \d\d?([-/.])\d\d?\1(?:\d\d|\d{{4}}) | \d{{4}}-\d\d-\d\d                                        # a date
    | .*[?¿!¡%].* | [<>~≈≤≥(]\d.*
    """,
    re.VERBOSE,
)
# Without a digit, only the marks of an identifier tell a code: FARM_AAS, FARM-AAS, local:amoxi or a URL.
_CODE = re.compile(r"<null>|[^\s\d]*\d\S*|[A-Z]+(?:[-_.][A-Z]+)+|[A-Za-z]+(?:[_:][A-Za-z]+)+|https?://\S+")
_LONGEST_CODE = 400


def code_in(note: str) -> str | None:
    """The code that a note is, or None if it is a remark. A composite is its codes joined by +."""
    if len(note) > _LONGEST_CODE:
        return None
    parts = [part.strip() for part in note.split("+")]
    joined = "+".join(parts)
    if len(parts) > 1 and all(map(_is_code, parts)):
        return joined
    return joined if joined == note.strip() and _is_code(joined) and not _is_sum_of_remarks(parts) else None


def _is_code(word: str) -> bool:
    return bool(_CODE.fullmatch(word)) and not _REMARK.fullmatch(word)


def _is_sum_of_remarks(parts: list[str]) -> bool:
    return len(parts) > 1 and (not all(parts) or any(map(_REMARK.fullmatch, parts)))
