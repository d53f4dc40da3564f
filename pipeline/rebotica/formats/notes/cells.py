"""The cells that say whose a note is, as databases and spreadsheets export them."""

import re
import unicodedata

from rebotica.formats.notes.words import any_of

# What exporters write for an empty cell: signs alone, a word for NULL, or a spreadsheet's error such as #N/D.
_NO_VALUE = re.compile(
    rf"[\W_]*(?:{any_of('no_value')}|n[./]?[ad]|s/[dn])?[^\w]*|\\N|#[¡¿]?(?:{any_of('spreadsheet_errors')})[!?]",
    re.IGNORECASE,
)
_LONGEST_MARK = 20
# Three zeros may be thousands. Spark gives a whole number of Oracle's ten.
_WHOLE_NUMBER = re.compile(r"(\d+)[.,](?:00?|0{4,})")
# Exporters write ="0042" or '0042 so that Excel keeps the zeros.
_KEPT_AS_TEXT = re.compile(r'="([^"]*)"|\'(\d+)')


def is_empty_mark(cell: str) -> bool:
    cell = cell.strip()
    return len(cell) <= _LONGEST_MARK and _NO_VALUE.fullmatch(cell) is not None


def patient_id(cell: str) -> str:
    """Empty if the cell names nobody."""
    if kept := _KEPT_AS_TEXT.fullmatch(cell.strip()):
        cell = kept[1] or kept[2] or ""
    return "" if is_empty_mark(cell) else plain_id(cell)


def plain_id(cell: str) -> str:
    """One spelling for each id. pandas, for one, writes 42 as 42.0 once a column has an empty cell."""
    cell = cell.strip()
    if cell.isdecimal():
        return unicodedata.normalize("NFKC", cell)
    whole = _WHOLE_NUMBER.fullmatch(cell)
    return whole[1] if whole else cell
