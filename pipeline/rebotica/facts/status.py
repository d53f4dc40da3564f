"""A substance's status, by the cues of its own passage."""

import re
from collections.abc import Sequence
from itertools import takewhile

from rebotica.facts.findings import is_description
from rebotica.facts.pieces import DOSAGE, Piece
from rebotica.facts.results import result_of, threshold_cue
from rebotica.facts.role import Verdict
from rebotica.facts.rules import AFFIRMING, STATUS_MEANINGS, Cue
from rebotica.facts.scopes import cue_after, cue_before, leftward, points_back

_TO = frozenset(["por", "a", "al", "per"])
_LONG_AGO = re.compile(r"(?:hace|fa) .*(?:an[oy]|mes|se[mt])|(?!desde).*(?:19|20)\d\d$|[a-z]+$")


def status_of(pieces: Sequence[Piece], at: int, role: str | None) -> Verdict:
    """No status where the passage has no cue for the mention."""
    target = role or "other"

    def tells_status(cue: Cue) -> bool:
        is_status = cue.meaning in STATUS_MEANINGS or cue.meaning == "except"
        return is_status and cue.meaning != "other_person" and target in cue.applies_to

    if relative := _relative(pieces, at):
        return "other_person", relative
    if role == "test" and (threshold := threshold_cue(pieces, at)) and threshold.meaning == "condition":
        return "possible", threshold
    result = result_of(pieces, at) if role in ("test", "allergen") else None
    if result and role == "test":
        return "present", None
    if result and result.text.startswith("neg"):  # a skin test
        return "negated", result
    if role == "medication" and (arrow := _arrow_to_successor(pieces, at)):
        return "past", arrow
    after, before = cue_after(pieces, at, tells_status), cue_before(pieces, at, tells_status)
    verdicts = [_by_cue(pieces, place, at, target) for place in (after, before) if place is not None]
    telling = [verdict for verdict in verdicts if verdict[0] != "present"]
    if after is not None and before is not None and pieces[after].meaning == "start":
        return verdicts[0]  # se suspendió A, que se reinicia
    if telling or verdicts:
        return (telling or verdicts)[0]
    condition = _condition_before(pieces, at) if role == "medication" else None
    return ("possible", condition) if condition and _opens_item(pieces, at) else (None, None)


def _arrow_to_successor(pieces: Sequence[Piece], at: int) -> Piece | None:
    """A → B."""
    ahead = [piece for piece in pieces[at + 1 : at + 6] if piece.kind not in DOSAGE]
    return ahead[0] if [piece.kind for piece in ahead[:2]] == ["arrow", "mention"] else None


def _by_cue(pieces: Sequence[Piece], place: int, at: int, target: str) -> Verdict:
    piece = pieces[place]
    assert piece.cue
    meaning = piece.cue.meaning
    if meaning == "except":
        return _excepted(pieces, place, target), piece
    condition = _condition_before(pieces, min(place, at)) or _condition_after(pieces, max(place, at))
    if meaning == "switch":
        mood = piece.cue.mood or ("possible" if condition else None)
        if _is_replaced(pieces, place, at):
            return ("present" if mood else "past"), piece
        is_new = place < at and any(between.text in _TO for between in pieces[place + 1 : at])
        return (mood if mood and is_new else "present"), piece
    is_among_allergies = any(other.cue and other.cue.role == "allergen" for other in pieces[:place])
    if is_among_allergies and meaning in AFFIRMING and piece.text.startswith("toler"):
        return "past", piece  # it was taken without harm, which is not to say that it still is
    if meaning == "given" and _is_over(pieces, place, at):
        return "past", piece
    if condition and target == "medication":
        is_kept = meaning == "adjust" or piece.cue.direction == "both"
        if meaning == "start" or (meaning == "present" and condition.start < piece.start and not is_kept):
            return "possible", condition
        if meaning == "past":  # it is to be stopped only if something happens
            return "present", condition
    return ("present" if meaning in AFFIRMING else meaning), piece


def _is_over(pieces: Sequence[Piece], cue: int, at: int) -> bool:
    """`Recibió A` is past if the sentence says how long for, or long ago."""
    for place in range(max(cue - 3, 0), min(at + 12, len(pieces))):
        piece = pieces[place]
        if piece.text.startswith(("desde", "des de")) or (place > at and piece.kind in ("cue", "semicolon")):
            break
        if (piece.kind == "duration" and place > cue) or (piece.kind == "date" and _LONG_AGO.match(piece.text)):
            return True
    return False


def ended_by(pieces: Sequence[Piece], at: int) -> Piece | None:
    """The `hasta` of `con A hasta mayo`. In an order, or after `mantener`, the date lies ahead instead."""
    ahead = [piece for piece in pieces[at + 1 : at + 5] if piece.kind != "filler"]
    is_dated = len(ahead) > 1 and ahead[0].text in ("hasta", "fins") and ahead[1].kind == "date"
    is_kept = any(piece.cue and piece.meaning in AFFIRMING and piece.cue.direction == "both" for piece in pieces[:at])
    is_begun = any(piece.meaning == "start" for piece in pieces[:at])
    return ahead[0] if is_dated and at > 0 and pieces[at - 1].text == "con" and not is_kept and not is_begun else None


def _excepted(pieces: Sequence[Piece], place: int, target: str) -> str:
    """An exception from what is denied holds, and one from what is taken does not."""
    cues = (pieces[earlier].cue for earlier in leftward(pieces, place))
    rule = next((cue for cue in cues if cue and cue.meaning in STATUS_MEANINGS), None)
    if target != "medication" or (rule and rule.meaning in ("negated", "past")):
        return "present"
    return "past" if rule and rule.direction == "both" else "negated"  # mantener todo salvo A


def _is_replaced(pieces: Sequence[Piece], switch: int, at: int) -> bool:
    """Whether the mention is the A of `se cambia A por B`, or of `A, que se cambia a B`."""
    if switch < at and any(piece.text in _TO or piece.kind == "arrow" for piece in pieces[switch + 1 : at]):
        return False
    for place in range(max(switch, at) + 1, len(pieces) - 1):
        if pieces[place].text in _TO or pieces[place].kind == "arrow":
            successor = next((piece for piece in pieces[place + 1 :] if piece.kind != "filler"), None)
            if successor and successor.kind in ("mention", "word"):
                return successor.kind == "mention" or pieces[place].text != "a" or len(successor.text) > 6
        elif pieces[place].kind in ("cue", "semicolon") and pieces[place].meaning != "role":
            break
    return False


def _condition_before(pieces: Sequence[Piece], at: int) -> Piece | None:
    for place in leftward(pieces, at):
        piece = pieces[place]
        # `Cuando` mostly tells of the past, and `si toma` may be `sí toma`.
        means_yes = pieces[place + 1].meaning in AFFIRMING and not pieces[place + 1].text.startswith("no ")
        if piece.meaning == "condition" and piece.text != "cuando" and not means_yes:
            # In `A si precisa, iniciar B` the condition is A's.
            earlier = next((pieces[left] for left in leftward(pieces, place) if pieces[left].kind != "filler"), None)
            return None if earlier and (earlier.kind in DOSAGE or earlier.kind == "mention") else piece
        if piece.kind == "semicolon":
            break
    return None


def _condition_after(pieces: Sequence[Piece], at: int) -> Piece | None:
    for piece in pieces[at + 1 : at + 10]:
        if piece.meaning == "condition":
            return piece
        if piece.kind in ("semicolon", "comma", "cue", "open") or piece.text == "y":
            break
    return None


def _opens_item(pieces: Sequence[Piece], at: int) -> bool:
    listed = ("filler", "mention", "and", *DOSAGE)
    earlier = next((pieces[place] for place in leftward(pieces, at) if pieces[place].kind not in listed), None)
    return earlier is not None and earlier.kind in ("comma", "sign", "arrow")


def _relative(pieces: Sequence[Piece], at: int) -> Piece | None:
    """A relative stays the subject until the patient is named again, or a new statement starts."""
    for place in leftward(pieces, at):
        piece = pieces[place]
        if piece.meaning == "other_person" and not points_back(pieces, place):
            words = takewhile(lambda ahead: ahead.kind not in ("cue", "mention"), pieces[place + 1 : at])
            return piece if is_description(" ".join(word.text for word in words).split()) else None
        is_order = piece.meaning in STATUS_MEANINGS and piece.text.startswith(("se ", "le "))
        is_new_statement = is_order and place > 0 and pieces[place - 1].kind in ("comma", "and")
        if piece.kind == "semicolon" or piece.meaning == "stop" or is_new_statement:
            break
    after = cue_after(pieces, at, lambda cue: cue.meaning == "other_person")
    return None if after is None else pieces[after]
