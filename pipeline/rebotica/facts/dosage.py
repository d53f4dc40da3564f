"""A medication's dose, route, frequency and duration: the pieces around its name that are its own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from rebotica.facts.pieces import DOSAGE, SEPARATORS, Piece

_MOST_UNKNOWN_WORDS = 5
_LONGEST_PRODUCT = 10
_OF = frozenset(["de", "del", "d", "con"])
_UP_TO = frozenset(["a", "hasta", "por", "fins"])
_COUNTED = frozenset(["pacientes", "casos", "veces", "episodios", "grupos", "o", "cm", "°", "gy", "kg"])
_VAGUE_TIMES = frozenset(
    ["dia", "noche", "cena", "desayuno", "almuerzo", "co", "ce", "nocturna", "nocturno", "sos", "sp", "du"]
)
_ALL = frozenset(["todos", "todas", "ambos", "ambas"])
_ROUTES_OF_ONE_DRUG = ("sc", "subc", "inh", "neb", "top", "sl", "transd", "td")
_LARGEST_BARE_DOSE = 1900  # beyond it, a number without a unit is a year


@dataclass(frozen=True)
class Dosage:
    dose: Piece | None = None
    route: Piece | None = None
    frequency: Piece | None = None
    duration: Piece | None = None


def dosage_of(pieces: Sequence[Piece], at: int) -> Dosage:
    first, last = names_of_one_product(pieces, at)
    inside = [piece for piece in pieces[at + 1 : last] if piece.kind in DOSAGE]
    own = [*_before(pieces, first), *inside, *_after(pieces, last)]
    if first < at and not any(piece.kind == "amount" for piece in own):
        own += [piece for piece in pieces[first:at] if piece.kind in DOSAGE]
    dose, frequency = _dose(pieces, own), _frequency(pieces, own)
    if dose and dose.daily_end:
        # 80 mg/kg/día en 3 tomas: the amount is the day's, and the schedule divides it.
        divided = _frequency(pieces, [piece for piece in own if piece.start >= dose.daily_end])
        if divided and (divided.per_day or 0) > 1 and dose.measure:
            measure = dose.measure._replace(ucum=dose.measure.ucum and f"{dose.measure.ucum}/d")
            dose, frequency = replace(dose, end=dose.daily_end, measure=measure), divided
    route = _first(own, "route")
    shared = [] if route or frequency else _shared(pieces, last, has_dose=bool(dose or _first(own, "dose")))
    route, frequency = route or _first(shared, "route"), frequency or _first(shared, "frequency")
    if not frequency and len(pieces) > 2 and pieces[0].kind == "frequency" and pieces[1].text == ":":
        frequency = pieces[0]  # Desayuno: A, B
    return Dosage(dose or _first(own, "dose"), route, frequency, _first([*own, *shared], "duration"))


def _first(pieces: Sequence[Piece], kind: str) -> Piece | None:
    return next((piece for piece in pieces if piece.kind == kind), None)


def names_of_one_product(pieces: Sequence[Piece], at: int) -> tuple[int, int]:
    """The first and last place of `Sintrom (acenocumarol)` or `sacubitrilo/valsartán`, which share their details."""
    first = last = at
    while (earlier := _previous_mention(pieces, first)) is not None and _next_name(pieces, earlier) == first:
        first = earlier
        if at - first > _LONGEST_PRODUCT:
            break
    while last - at <= _LONGEST_PRODUCT and (later := _next_name(pieces, last)) is not None:
        last = later
    return first, last


def _previous_mention(pieces: Sequence[Piece], at: int) -> int | None:
    return next((place for place in range(at - 1, max(at - 4, -1), -1) if pieces[place].kind == "mention"), None)


def _next_name(pieces: Sequence[Piece], at: int) -> int | None:
    ahead = pieces[at + 1 : at + 5]
    kinds = [piece.kind for piece in ahead]
    if kinds[:1] == ["mention"]:
        return at + 1 if ahead[0].start - pieces[at].end <= 1 else None
    if kinds[:2] == ["slash", "mention"] or (kinds[:2] == ["sign", "mention"] and ahead[1].start == pieces[at].end + 1):
        return at + 2
    if kinds[:2] == ["open", "mention"] and kinds[2:3] in (["close"], ["slash"]):
        return at + 2
    return at + 3 if kinds == ["amount", "open", "mention", "close"] else None


def _before(pieces: Sequence[Piece], at: int) -> list[Piece]:
    """`500 mg iv de A`, or details that open an item: `, 20 mg A`."""
    place = at - 1
    while place >= 0 and pieces[place].kind == "filler" and at - place <= 3:
        place -= 1
    if place >= 1 and pieces[place].text in (",", ":") and pieces[place - 1].kind == "as_needed" and place < 3:
        return [pieces[place - 1]]  # si fiebre, A
    joining = {piece.text for piece in pieces[place + 1 : at]}
    found: list[Piece] = []
    while place >= 0 and (pieces[place].kind in DOSAGE or (found and pieces[place].kind == "filler")):
        if pieces[place].kind in DOSAGE and pieces[place].use not in ("bare", "level") and pieces[place].text != "dia":
            found.insert(0, pieces[place])
        place -= 1
    follows_a_name = place >= 0 and pieces[place].kind in ("mention", "close")
    if follows_a_name and not (
        found and found[0].kind == "amount" and pieces[place + 1].kind == "filler" and "de" in joining
    ):
        return found[-1:] if "de" in joining and len(found) > 1 and found[-1].kind == "amount" else []
    if joining & _OF:
        return found if "con" not in joining else [piece for piece in found if piece.kind in ("route", "duration")]
    opens_item = place < 0 or pieces[place].kind in ("cue", "and", "comma", "date")
    has_own_dose = at + 1 < len(pieces) and pieces[at + 1].kind == "amount"
    return found if opens_item and not joining and not has_own_dose else []


def _after(pieces: Sequence[Piece], at: int) -> list[Piece]:
    found: list[Piece] = []
    unknown = depth = 0
    after_separator = skips_figure = False
    for place in range(at + 1, len(pieces)):
        piece = pieces[place]
        if piece.kind == "mention":
            if _is_among_other_names(pieces, place, depth):
                after_separator = False
                continue
            if depth > 0 and found:
                skips_figure = True
                continue
            theirs = _before(pieces, place)
            return [own for own in found if not any(own is other for other in theirs)]
        if piece.kind in DOSAGE:
            is_figure = piece.kind == "amount"
            is_stray = _is_stray(pieces, place, is_first=not found, is_apart=after_separator or unknown > 0)
            if not is_stray and not (skips_figure and (is_figure or depth > 0)):
                found.append(piece)
                unknown, after_separator = 0, False
            skips_figure = skips_figure and depth > 0
        elif piece.kind in ("open", "close"):
            depth += 1 if piece.kind == "open" else -1
            skips_figure = False
        elif piece.kind in SEPARATORS or piece.kind == "semicolon":
            after_separator = depth <= 0
        elif piece.kind == "reference":  # máximo 4 g
            skips_figure = True
        elif piece.kind in ("word", "result", "link") or piece.meaning in ("stop", "condition", "switch", "start"):
            unknown += depth <= 0
            # After a comma, an unknown word may be a drug that was not found.
            is_another_item = after_separator and piece.kind != "link"
            if piece.text == "si" and unknown == 1 and _is_one_word(pieces, place + 1):
                occasion = pieces[place + 1]
                return [*found, replace(piece, kind="as_needed", end=occasion.end)]
            if is_another_item:
                break
            if unknown > (2 if found else _MOST_UNKNOWN_WORDS):
                return [*found, *_late_schedule(pieces, place)]
    return found


def _is_among_other_names(pieces: Sequence[Piece], at: int, depth: int) -> bool:
    """Whether a name stands in brackets that hold no details, so that those after them are shared: `A (B, C) 1 g`."""
    openings = (
        piece.kind for piece in reversed(pieces[max(at - 8, 0) : at]) if piece.kind in ("open", "close", *DOSAGE)
    )
    closings = (piece.kind for piece in pieces[at : at + 8] if piece.kind in ("open", "close", *DOSAGE))
    return depth >= 0 and next(openings, None) == "open" and next(closings, None) == "close"


def _is_one_word(pieces: Sequence[Piece], at: int) -> bool:
    kinds = [piece.kind for piece in pieces[at : at + 2]]
    return kinds[:1] == ["word"] and kinds[1:] in ([], ["comma"], ["close"], ["semicolon"])


def _late_schedule(pieces: Sequence[Piece], at: int) -> list[Piece]:
    """A schedule in figures is hardly anything but a drug's, so it may stand further off."""
    for piece in pieces[at : at + 8]:
        if piece.kind == "frequency" and not piece.cue and piece.text[0] != "/":
            return [piece]
        if piece.kind not in ("word", "filler", "link", "date"):
            break
    return []


def _is_stray(pieces: Sequence[Piece], at: int, is_first: bool, is_apart: bool) -> bool:
    """A figure without a dose's unit, or a vague word, counts only right beside the name or the other details."""
    piece, earlier = pieces[at], pieces[at - 1]
    if piece.text in _VAGUE_TIMES:
        return earlier.kind in ("word", "link") or (is_apart and is_first) or (piece.text == "dia" and is_first)
    if piece.use in ("level", "either"):
        return earlier.kind in SEPARATORS or (is_apart and (piece.use == "either" or not is_first))
    if piece.use != "bare":
        return False
    is_citation = earlier.kind == "mention" and earlier.end == piece.start and len(piece.text) != 3
    if is_citation or earlier.text == "x" or (at + 1 < len(pieces) and pieces[at + 1].text in _COUNTED):
        return True
    follows_maker = earlier.kind == "word" and pieces[at - 2].kind == "mention"  # Omeprazol Cinfa 20
    is_near = is_first and (follows_maker or (not is_apart and earlier.kind != "word"))
    return not is_near and (earlier.text not in _UP_TO or is_first)


def _dose(pieces: Sequence[Piece], own: Sequence[Piece]) -> Piece | None:
    """A weight is preferred to a count of tablets, and either to a concentration."""
    amounts = [piece for piece in own if piece.kind == "amount" and _may_be_dose(piece)]
    for earlier, later in pairwise(amounts):
        between = [piece for piece in pieces if earlier.end <= piece.start < later.start and piece.kind != "frequency"]
        joint = between[-1] if 0 < len(between) <= 3 else None
        if joint and (joint.kind == "arrow" or (joint.text in _UP_TO and _is_change(pieces, earlier))):
            return later
    ranks = {"dose": 0, "bare": 1, "form": 2, "either": 3, "level": 4}
    dose = min(amounts, key=lambda piece: ranks[piece.use or "bare"], default=None)
    if dose and " a " in dose.text and _is_change(pieces, dose):  # de 20 a 40 mg
        skipped = dose.text.index(" a ") + 3
        return replace(dose, start=dose.start + skipped, text=dose.text[skipped:])
    return dose


def _is_change(pieces: Sequence[Piece], amount: Piece) -> bool:
    earlier = [piece for piece in pieces if piece.end <= amount.start]
    changes = ("aument", "sub", "baj", "reduc", "redu", "dismin", "increment", "pas", "ajust", "titul", "cambi", "augm")
    return any(word.startswith(changes) for piece in earlier[-8:] for word in piece.text.split())


def _may_be_dose(piece: Piece) -> bool:
    if piece.text[0] in "<>≤≥" and piece.use == "bare":
        return False
    return not (piece.text.isdecimal() and _LARGEST_BARE_DOSE < int(piece.text) < 2100 and piece.text != "2000")


def _frequency(pieces: Sequence[Piece], own: Sequence[Piece]) -> Piece | None:
    """A figure is preferred to words, and a schedule to `si dolor`. `desayuno y cena` is one schedule."""
    schedules = [piece for piece in own if piece.kind == "frequency"]
    figures = [piece for piece in schedules if not piece.cue]
    if figures:
        return max(figures[:2], key=lambda piece: figures[0].text[1:].strip().isalpha() and piece.text[0] != "/")
    if not schedules:
        return _first(own, "as_needed")
    joined = schedules[0]
    for later in schedules[1:]:
        between = [piece for piece in pieces if joined.end <= piece.start < later.start]
        if not any(piece.kind in SEPARATORS for piece in between) or joined.per_day is None or later.per_day != 1:
            break
        if any(piece.kind not in (*SEPARATORS, "filler", "amount") for piece in between):
            break
        joined = replace(joined, end=later.end, per_day=joined.per_day + 1 if joined.per_day >= 1 else None)
    return joined


def _shared(pieces: Sequence[Piece], at: int, has_dose: bool) -> list[Piece]:
    """What follows a list and holds for all of it: `A y B orales`, `A 1 g + B 2 g iv`, `A y B, ambos cada 12 h`."""
    joiners: set[str] = set()
    last = at
    for place in range(at + 1, min(at + 24, len(pieces))):
        piece = pieces[place]
        if piece.kind == "mention":
            last = place
        elif piece.kind in SEPARATORS:
            joiners.add(piece.text)
        elif piece.kind not in ("amount", "dose", "filler"):
            break
    if last == at:
        return []
    theirs = _after(pieces, last)
    found = [piece for piece in theirs if piece.kind in ("route", "frequency", "duration")]
    route = _first(found, "route")
    words = {piece.text for piece in pieces[last + 1 : last + 6]}
    if words & _ALL or (route and route.text.endswith(("os", "as", "ales"))):
        return found
    is_alike = has_dose == any(piece.kind in ("amount", "dose") for piece in theirs)
    is_own_route = route is not None and route.text.startswith(_ROUTES_OF_ONE_DRUG)
    is_regimen = joiners in ({"+"}, {"mas"})
    is_pair = not has_dose and route is not None and route.text.startswith("por via") and "," not in joiners
    return found if is_alike and not is_own_route and (is_regimen or is_pair) else []
