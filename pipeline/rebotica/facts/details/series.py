"""The further results of a test, each with its own time: `1,8 al ingreso y 1,2 al alta`, `7,1 → 9,0`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rebotica.facts.details.pieces import SEPARATORS, NotePiece, piece_at
from rebotica.text.quantities import Quantity

_MOST_RESULTS = 12
_BORDERS = frozenset([*SEPARATORS, "semicolon", "arrow", "close"])
_PASSED = frozenset([*_BORDERS, "open", "filler", "sign", "link", "change", "then", "result", "result_noun", "slash"])


class TimedResult(NamedTuple):
    figure: Quantity
    time: NotePiece | None


@dataclass
class _SeriesEntry:
    figure: Quantity
    time: NotePiece | None = None
    is_linked: bool = True  # an arrow or a verb such as `bajó a` leads to it


def timed_results(
    first: TimedResult,
    pieces: Sequence[NotePiece],
    words: Mapping[str, frozenset[str]],
    fits: Callable[[Quantity], bool],
    evident: Sequence[Quantity] = (),
) -> list[TimedResult]:
    """`pieces` follow the first figure. A later one must be `evident`, or tied on by a time, an arrow or a verb."""
    entries = [_SeriesEntry(*first)]
    waiting: NotePiece | None = None  # a time that stands before its figure
    since_figure: set[str] = set()
    for place, piece in enumerate(pieces):
        if piece.kind == "time":
            if _follows_its_figure(pieces, place, entries[-1], since_figure, words):
                entries[-1].time = piece
            else:
                waiting = piece
        elif piece.kind == "amount" and piece.quantity:
            if (
                not fits(piece.quantity)
                or _counts_something(pieces, place, words, piece.quantity in evident)
                or len(entries) == _MOST_RESULTS
            ):
                break
            is_linked = "arrow" in since_figure or (
                piece_at(pieces, place - 1).text in words["to"] and "change" in since_figure
            )
            entries.append(_SeriesEntry(piece.quantity, waiting, is_linked or piece.quantity in evident))
            waiting, since_figure = None, set()
        elif piece.kind in _PASSED:
            since_figure.add(piece.kind)
        elif piece.kind != "frequency" or place:
            break
    stop = next((place for place, entry in enumerate(entries) if not entry.time and not entry.is_linked), len(entries))
    return [TimedResult(entry.figure, entry.time) for entry in entries[:stop]]


def _follows_its_figure(
    pieces: Sequence[NotePiece],
    place: int,
    last: _SeriesEntry,
    since_figure: set[str],
    words: Mapping[str, frozenset[str]],
) -> bool:
    """In `1,8 hoy 1,2` the time is the second figure's, but in `1,8 ayer 1,2 hoy` it is the first's."""
    if last.time or since_figure & _BORDERS:
        return False
    ahead = [piece.kind for piece in pieces[place + 1 : place + 4] if piece.kind not in ("filler", "sign")]
    if ahead[:1] == ["amount"] and piece_at(pieces, place + 1).text not in words["to"]:
        return ahead[1:2] == ["time"] and "open" not in since_figure
    return ahead[:1] != ["name"] and piece_at(pieces, place + 1).text != ":"


def _counts_something(
    pieces: Sequence[NotePiece], place: int, words: Mapping[str, frozenset[str]], is_evident: bool
) -> bool:
    """`9.000 leucocitos`, `197 mg/dl de glucosa`."""
    following = piece_at(pieces, place + 1)
    if following.text in words["of"]:
        return piece_at(pieces, place + 2).kind in (("name", "stop") if is_evident else ("name", "stop", "word"))
    return following.text in words["counted"]
