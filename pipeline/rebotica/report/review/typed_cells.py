"""The facts that a reviewer types: whether each is allowed, and where the note has its words."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from rebotica.corrections.cells import corrected
from rebotica.document import DETAILS, Evidence, Mention
from rebotica.errors import ReboticaError
from rebotica.formats.brat import facts
from rebotica.mapping.cie10.classification import with_point
from rebotica.report.catalogue import RunCatalogue

_REACH = 150  # how many characters from a mention the typed words are looked for


def checked_cells(
    typed: Mapping[str, str | None], catalogue: RunCatalogue, refusal: Callable[[str], ReboticaError]
) -> dict[str, Any]:
    cells = {}
    for name, words in typed.items():
        if name not in facts.COLUMNS:
            raise refusal("a mention has no such fact. Reload the page")
        try:
            cells[name] = facts.value_of(facts.COLUMNS[name], words or "")
        except ValueError as error:
            allowed = f"one of {', '.join(facts.CHOICES[name])}" if name in facts.CHOICES else "a number, such as 2.5"
            raise refusal(f"its {name} must be {allowed}. Give such a value, or none") from error
    if cells.get("cie10"):
        codes = [with_point(code.strip()) for code in cells["cie10"].split("+")]
        if not all(map(catalogue.groups.classification.name_of, codes)):
            raise refusal("CIE-10 has no such code. Choose one from the search")
        cells["cie10"] = "+".join(codes)
    return cells


def with_cells(mention: Mention, cells: Mapping[str, Any], row: int, text: str) -> Mention:
    """Row 0 is the mention, and later rows are its series. One past the end adds a row, and an emptied row goes."""
    evidence = [item for name, words in cells.items() for item in _evidence(name, words, mention, text)]
    roles = [roles[0] for name, words in cells.items() if words and (roles := facts.COLUMNS[name].roles)]
    if roles and not mention.role and "role" not in cells:  # only a medication has a dose
        mention = corrected(mention, {"role": roles[0]})
    if not row:
        return corrected(mention, cells, evidence)
    rows = list(mention.series)
    blank = corrected(replace(mention, series=()), dict.fromkeys(DETAILS))
    changed = corrected(rows[row - 1] if row <= len(rows) else blank, cells, evidence)
    rows[row - 1 : row] = [changed] if any(getattr(changed, name) for name in DETAILS) else []
    return replace(mention, series=tuple(rows))


def _evidence(name: str, words: Any, mention: Mention, text: str) -> list[Evidence]:
    """The nearest place that has those very words, if there is one. Several reasons each have their own."""
    if name not in facts.QUOTED_FACTS or not words:
        return []
    found = []
    for part in words.split("; ") if name in facts.OF_ANY_MENTION else [words]:
        pattern = re.compile(r"(?<![\w.,])" + r"\s+".join(map(re.escape, part.split())) + r"(?!\w|[.,]\d)")
        near = pattern.finditer(text, max(mention.start - _REACH, 0), mention.end + _REACH)
        nearest = min(near, key=lambda match: abs(match.start() - mention.end), default=None)
        if not nearest:
            return []
        found.append(Evidence(name, *nearest.span()))
    return found
