"""The details that one row of a mention gets."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

from rebotica.document import DETAILS, FACTS, Evidence, Mention, changed
from rebotica.facts.details.pieces import NotePiece, Span

_CELLS = (*DETAILS, *(column.name for column in FACTS if column.source == "number"))
_NO_DETAILS: dict[str, Any] = dict.fromkeys(_CELLS)
_cells_of, _BLANK = attrgetter(*_CELLS), (None,) * len(_CELLS)


@dataclass(slots=True)
class DetailRow:
    """Where the words of each cell stand, and the other fields that were worked out from them."""

    spans: dict[str, Span] = field(default_factory=dict)
    numbers: dict[str, Any] = field(default_factory=dict)

    def add(self, name: str, piece: NotePiece | None) -> None:
        if piece:
            self.spans[name] = piece.start, piece.end


def with_details(text: str, mention: Mention, rows: Sequence[DetailRow]) -> Mention:
    """The rows replace any details that the mention came with. Those after the first become its series."""
    if not rows or not (rows[0].spans or rows[0].numbers):
        is_blank = not mention.series and _cells_of(mention) == _BLANK
        return mention if is_blank else _filled(text, mention, DetailRow())
    return _filled(text, mention, rows[0], tuple(_filled(text, mention, row) for row in rows[1:]))


def _filled(text: str, mention: Mention, row: DetailRow, series: tuple[Mention, ...] = ()) -> Mention:
    evidence = [item for item in mention.evidence if item.fact not in _NO_DETAILS]
    cells = _NO_DETAILS | row.numbers
    for name, (start, end) in row.spans.items():
        evidence.append(Evidence(name, start, end))
        cells[name] = " ".join(text[start:end].split())
    return changed(mention, evidence=tuple(evidence), series=series, **cells)
