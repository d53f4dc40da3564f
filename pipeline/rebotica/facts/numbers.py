"""Numbers as notes write them, in folded text."""

import re

_WORDS = {
    **dict.fromkeys(["un", "una", "uno"], 1.0),
    **dict.fromkeys(["medio", "media", "mig", "mitja", "½"], 0.5),
    **{"¼": 0.25, "¾": 0.75, "un cuarto de": 0.25, "dos": 2, "dues": 2, "tres": 3, "cuatro": 4, "quatre": 4},
    **{"cinco": 5, "cinc": 5, "seis": 6, "sis": 6, "siete": 7, "set": 7, "ocho": 8, "vuit": 8, "nueve": 9, "diez": 10},
    **{"deu": 10, "once": 11, "doce": 12, "catorce": 14, "quince": 15, "veinte": 20, "veintiun": 21},
    **{"veinticuatro": 24, "treinta": 30, "cuarenta": 40, "cincuenta": 50, "cien": 100},
}
SPELLED = "(?:{})(?![a-z])".format("|".join(sorted(filter(str.isascii, _WORDS), key=len, reverse=True)))
DIGITS = r"(?:\d{1,3}(?: 000){1,2}(?!\d)|\d{1,9}(?:[.,']\d{1,6}){0,3})"
FRACTION = r"(?:\d ?(?:y )?)?[½¼¾]|(?:1/[234]|3/4)(?![\d.,]\d|\d)"
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*(?:(?!\1)[.,']\d+)?")
_PLAIN = re.compile(r"\d+(?:[.,']\d+)?")
_DECIMAL_SIGN = re.compile(r"(?<![\d.,/])\d+([.,])\d{1,2}(?![\d/]|[.,]\d)")


def number_of(written: str, context: str = "") -> float | None:
    """None for a range, a bound or a pair, and where the numbers in `context` leave `1.250` in doubt."""
    written = " ".join(written.split()).replace(" 000", "000")
    if written in _WORDS:
        return float(_WORDS[written])
    if re.fullmatch(FRACTION, written):
        if "/" in written:
            return int(written[0]) / int(written[2])
        return _WORDS[written[-1]] + (int(written[0]) if len(written) > 1 else 0)
    if grouped := _GROUPED.fullmatch(written):
        return _grouped_number(written, grouped[1], context)
    return _decimal(written) if _PLAIN.fullmatch(written) else None


def _decimal(written: str) -> float:
    return float(written.replace(",", ".").replace("'", "."))


def _grouped_number(written: str, sign: str, context: str) -> float | None:
    """Spain groups thousands with a point, and Mexico with a comma."""
    thousands = _decimal(written.replace(sign, ""))
    if len(re.findall(r"\D", written)) > 1 or written.endswith("00"):
        return thousands
    decimal_signs = set(_DECIMAL_SIGN.findall(context))
    if sign == ".":
        return None if decimal_signs == {"."} else thousands
    if len(decimal_signs) != 1:
        return None
    return _decimal(written) if sign in decimal_signs else thousands
