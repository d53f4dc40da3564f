"""The cells that say whose a note is, as databases and spreadsheets export them."""

import re
import unicodedata

# What exporters write for an empty cell: signs alone, a word for NULL, or a spreadsheet's error such as #N/D.
_NO_VALUE = re.compile(
    r"[\W_]*(?:null|nulo|nil|none|nan|nat|n[./]?[ad]|s/[dn]|undefined|unknown|desconocido|sin datos)?[^\w]*"
    r"|\\N|#[¡¿]?(?:value|valor|ref|name|nombre|num|div/0)[!?]",
    re.IGNORECASE,
)
_LONGEST_MARK = 20
_WHOLE_NUMBER = re.compile(r"(\d+)[.,]00?")


def is_empty_mark(cell: str) -> bool:
    cell = cell.strip()
    return len(cell) <= _LONGEST_MARK and _NO_VALUE.fullmatch(cell) is not None


def patient_id(cell: str) -> str:
    """Empty if the cell names nobody."""
    return "" if is_empty_mark(cell) else plain_id(cell)


def plain_id(cell: str) -> str:
    """One spelling for each id. pandas, for one, writes 42 as 42.0 once a column has an empty cell."""
    cell = cell.strip()
    if cell.isdecimal():
        return unicodedata.normalize("NFKC", cell)
    whole = _WHOLE_NUMBER.fullmatch(cell)
    return whole[1] if whole else cell
