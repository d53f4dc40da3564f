"""The value of a number as notes write it, in folded text."""

import re
from collections import Counter
from collections.abc import Callable, Mapping

_FRACTION_SIGNS = {"½": 0.5, "¼": 0.25, "¾": 0.75}
_PLAIN = re.compile(r"\d*(?:[.,']\d+)?")
_THREE_PLACES = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*(?:(?!\1)[.,']\d+)?")
_SPACED = re.compile(r"\d+(?:\s+\d{3})+|\d+[.,]\s+\d+")
_TERM = re.compile(r"\d/\d|\d+|[½¼¾]|[a-z]+")
# One or two places after the sign, or a zero before it, can only be a decimal. A date or a version has more signs.
_DECIMAL_SIGN = re.compile(r"[.,](?<=\d.)(?:(?<![\d.,]0.)\d\d?(?![\d/]|[.,]\d|\s?h\b)|(?<=\b0.)\d)")
_EIGHTHS = ("125", "375", "625", "875")


def decimal_sign_of(text: str) -> str:
    """The sign that the text's plain decimals have, or nothing if it has none or mixes them evenly."""
    counts = Counter(match[0][0] for match in _DECIMAL_SIGN.finditer(text))
    return next((sign for sign, other in (".,", ",.") if counts[sign] > 2 * counts[other]), "")


def value_of(written: str, spelled: Mapping[str, float]) -> float | None:
    """Of digits, a fraction or words: `2,5`, `15 000`, `1 y 1/2`, `treinta y cinco`. `1.250` is taken for 1250."""
    if written.isdecimal():
        return float(written)
    if written in spelled:
        return spelled[written]
    if _SPACED.fullmatch(written):
        return _decimal("".join(written.split()))
    if grouped := _GROUPED.fullmatch(written):
        return _decimal(written.replace(grouped[1], ""))
    if _PLAIN.fullmatch(written):
        return _decimal(written)
    if "." in written or "," in written or "'" in written:
        return None
    return sum(_term(term, spelled) for term in _TERM.findall(written))


def has_two_readings(written: str) -> bool:
    return len(written) > 4 and _THREE_PLACES.fullmatch(written) is not None


def two_readings(
    written: str, decimal_sign: Callable[[], str], is_dose: bool
) -> tuple[float | None, tuple[float, ...]]:
    """The value of `1.250` or `1,250` if it is sure enough, and both readings, the likelier first.

    Spain groups thousands with a point and Mexico with a comma, but many who write `Cr 1.2` also write `12.500`.
    """
    sign, decimal = written[-4], _decimal(written)
    thousands = float(written.replace(sign, ""))
    if written.endswith("000"):
        return thousands, (thousands,)
    if is_dose and written.endswith(_EIGHTHS):  # carvedilol 3,125 mg
        return decimal, (decimal, thousands)
    if written.endswith("00") or (is_dose and sign == "."):
        return thousands, (thousands, decimal)
    if decimal_sign() == sign:
        return decimal if sign == "," and not is_dose else None, (decimal, thousands)
    return thousands if sign == "." or decimal_sign() else None, (thousands, decimal)


def _decimal(written: str) -> float:
    return float(written.replace(",", ".").replace("'", "."))


def _term(term: str, spelled: Mapping[str, float]) -> float:
    if "/" in term:
        return int(term[0]) / int(term[2])
    return float(term) if term.isdecimal() else _FRACTION_SIGNS.get(term) or spelled.get(term, 0)
