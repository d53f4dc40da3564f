"""Which cue governs a substance: the walks to the left and to the right along a passage's pieces."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from rebotica.facts.pieces import DOSAGE, SEPARATORS, Piece
from rebotica.facts.rules import AFFIRMING, Cue

Wanted = Callable[[Cue], bool]
_UNKNOWN = frozenset(["word", "link", "result", "reference"])
_LONGEST_ITEM = 4
_FARTHEST = 120
_ALONGSIDE = (["con", "el"], ["con", "la"], ["con", "su"])  # no tomar A con el B
_ARTICLES = frozenset(["el", "la", "los", "las", "els", "les", "su", "de", "del"])


def leftward(pieces: Sequence[Piece], at: int) -> Iterator[int]:
    """The places before `at`, nearest first, without what stands in brackets that are closed again."""
    depth = 0
    for place in range(at - 1, max(at - _FARTHEST, 0) - 1, -1):
        kind = pieces[place].kind
        if kind == "close":
            depth += 1
        elif kind == "open" and depth:
            depth -= 1
        elif not depth:
            yield place


def cue_before(pieces: Sequence[Piece], at: int, wanted: Wanted) -> int | None:
    """The place of the nearest wanted cue whose scope, a mention or a list of them, holds the piece at `at`."""
    unknown = 0  # words since the last mention or separator
    in_own_item = True
    item_is_empty = crossed_comma = passed_dosage = passed_link = False
    for place in leftward(pieces, at):
        piece = pieces[place]
        if piece.kind == "semicolon" or piece.meaning == "stop":
            return None
        if piece.cue and piece.kind == "cue" and wanted(piece.cue):
            if passed_link and piece.meaning != "switch" and piece.meaning not in AFFIRMING:
                return None  # se suspende por interacción con A
            if piece.meaning == "negated" and not piece.cue.role and _is_circumstance(pieces, place, at):
                return None
            if unknown > piece.cue.reach or item_is_empty or points_back(pieces, place):
                return None
            # In `suspender A, B 1 g/8 h`, B is a prescription of its own.
            is_own_order = not in_own_item and not passed_dosage and _has_dosage(pieces, at, crossed_comma)
            is_affirmed = piece.meaning in (*AFFIRMING, "role") and piece.cue.role != "allergen"
            return None if is_own_order and not is_affirmed else place
        if piece.kind == "mention" and in_own_item and [joint.text for joint in pieces[place + 1 : at]] in _ALONGSIDE:
            return None
        if piece.kind in SEPARATORS or piece.kind == "mention":
            if unknown > (0 if in_own_item else _LONGEST_ITEM):
                return None
            unknown, item_is_empty = 0, piece.kind != "mention"
            in_own_item = in_own_item and piece.kind == "mention"
            crossed_comma |= piece.kind == "comma"
        elif piece.kind in _UNKNOWN or piece.meaning in ("ignore", "condition"):
            is_object = unknown > 0 and pieces[at - 1].text in ("el", "la", "los", "las")  # se retira por tos el A
            passed_link |= piece.kind == "link" and in_own_item and not is_object
            unknown, item_is_empty = unknown + 1, False
        elif piece.kind in DOSAGE:
            passed_dosage |= not in_own_item
        elif piece.kind == "open":
            unknown = 0
    return None


def _is_circumstance(pieces: Sequence[Piece], cue: int, at: int) -> bool:
    """`No tiene mialgias con A` denies the symptom."""
    between = pairwise(pieces[cue + 1 : at])
    return any(earlier.kind == "word" and later.text in ("con", "amb") for earlier, later in between)


def _has_dosage(pieces: Sequence[Piece], at: int, dose_is_enough: bool) -> bool:
    kinds = set()
    for piece in pieces[at + 1 : at + 6]:
        if piece.kind not in DOSAGE and piece.kind != "filler":
            break
        kinds.add(piece.kind)
    return bool(kinds & {"frequency", "as_needed"}) or (dose_is_enough and "amount" in kinds)


def points_back(pieces: Sequence[Piece], at: int) -> bool:
    """Whether a cue speaks of what stands before it: `A, suspendido por tos`, but not `A, suspendido B`."""
    cue = pieces[at].cue
    if not cue or cue.direction != "both":
        return bool(cue and cue.direction == "backward")
    earlier = [piece for piece in pieces[max(at - _FARTHEST, 0) : at] if piece.kind != "filler" or piece.text == "que"]
    if not any(piece.kind == "mention" for piece in earlier):
        return False
    ahead = [piece for piece in pieces[at + 1 : at + 8] if piece.kind not in ("filler", "date", "sign", "duration")]
    if earlier[-1].kind == "link" or pieces[at - 1].text == "para" or earlier[-1].meaning == "condition":
        return False  # a cause: A por alergia
    if earlier[-1].text == "que":
        return not ahead or ahead[0].kind != "mention" or pieces[at + 1].text not in _ARTICLES
    if not ahead:
        return True
    if ahead[0].kind in ("word", "route"):
        is_attached = earlier[-1].kind not in SEPARATORS and earlier[-1].kind != "word"
        return cue.reach > 0 and (is_attached or pieces[at + 1].text in ("en", "a", "al"))
    return ahead[0].kind != "mention" and (cue.reach > 0 or ahead[0].kind in ("comma", "close", "semicolon", "open"))


def cue_after(pieces: Sequence[Piece], at: int, wanted: Wanted) -> int | None:
    """The place of a wanted cue that follows the mention and speaks of it. One in the plural speaks of a whole list."""
    unknown = depth = 0
    needs_plural = after_separator = False
    for place in range(at + 1, min(at + _FARTHEST, len(pieces))):
        piece = pieces[place]
        if piece.cue and piece.kind == "cue" and wanted(piece.cue):
            is_near = unknown <= piece.cue.reach and not (after_separator and unknown)
            if is_near and points_back(pieces, place):
                return place if is_plural(piece) or not needs_plural else None
            if piece.meaning not in (*AFFIRMING, "role") or after_separator:
                return None
        elif piece.kind == "semicolon" or piece.meaning == "stop":
            if unknown > _LONGEST_ITEM:
                return None
            unknown, after_separator = 0, True
        elif piece.kind in ("open", "close"):
            depth += 1 if piece.kind == "open" else -1
        elif piece.kind == "mention" and depth <= 0:
            if unknown > (pieces[place - 1].kind == "link" and after_separator):
                return None
            needs_plural |= after_separator and pieces[place - 1].text != "+"
            unknown, after_separator = 0, False
        elif piece.kind in SEPARATORS and depth <= 0:
            if unknown > _LONGEST_ITEM or (after_separator and unknown):
                return None
            unknown, after_separator = 0, True
        elif piece.kind in _UNKNOWN and depth <= 0:
            unknown += 1
    return None


def is_plural(piece: Piece) -> bool:
    words = [word for word in piece.text.split() if len(word) > 3 or word in ("los", "las", "han", "son")]
    return any(word.endswith(("os", "as", "es", "ts", "us", "an", "en", "ron", "son")) for word in words[:2])
