"""A passage as a row of pieces: mentions, cues, figures, signs and other words. The later steps walk along it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from rebotica.facts.quantities import Grammar, Measure, doses_a_day
from rebotica.facts.rules import AFFIRMING, STATUS_MEANINGS, Cue, Rules
from rebotica.text.folded import Folded, without_stops

Span = tuple[int, int]
SEPARATORS = frozenset(["comma", "and"])
DOSAGE = frozenset(["amount", "dose", "route", "frequency", "as_needed", "duration"])
_OWN_KINDS = frozenset(["filler", "link", "dose", "route", "frequency", "as_needed", "duration", "result", "reference"])
_SCHEDULES = frozenset(["intakes", "interval", "times", "period"])
_KIND_OF_WORD = {
    **dict.fromkeys(["y", "e", "i", "o", "u", "ni", "+", "mas", "vs", "versus"], "and"),
    **dict.fromkeys("([{", "open"),
    **dict.fromkeys(")]}", "close"),
    **dict.fromkeys(["->", "-->", "=>", "→", "⇒"], "arrow"),
    ",": "comma",
    ";": "semicolon",
    "/": "slash",
}
# What one cue makes of the cue that follows it: no + suspender, valorar + iniciar.
_STILL_TAKEN = {"past": "adjust", "negated": "present", "adjust": "adjust"}
_COMBINED = {
    "negated": dict.fromkeys([*AFFIRMING, "possible"], "negated") | _STILL_TAKEN,
    "possible": dict.fromkeys([*AFFIRMING, "possible"], "possible") | _STILL_TAKEN,
    "past": dict.fromkeys([*AFFIRMING, "past"], "past"),
}
_CELL_BORDERS = frozenset(";|")


@dataclass(slots=True)
class Piece:
    """Offsets are into the folded text. An amount has figures up to `figures_end`, and a unit from `unit_start`."""

    kind: str
    start: int
    end: int
    text: str
    cue: Cue | None = None
    per_day: float | None = None
    measure: Measure | None = None
    figures_end: int = 0
    unit_start: int = 0
    daily_end: int = 0  # where the /día after an amount ends

    @property
    def meaning(self) -> str | None:
        return self.cue.meaning if self.cue else None

    @property
    def use(self) -> str | None:
        """Of an amount: what its unit suits, or `bare` if it has none."""
        if self.kind != "amount":
            return None
        return self.measure.use if self.measure else "bare"


def cut_into_pieces(folded: Folded, mentions: Sequence[Span], rules: Rules, grammar: Grammar) -> list[Piece]:
    """`mentions` are in order and apart. Each becomes one piece, so the 12 of B12 is no figure."""
    scanned = list(_scan(folded.text, mentions, grammar))
    # In a phrase, # stands for a figure or a mention.
    words = [piece.text if piece.kind in ("word", "sign") or piece.text.isdigit() else "#" for piece in scanned]
    pieces: list[Piece] = []
    at = 0
    while at < len(scanned):
        piece = scanned[at]
        stop, cue = rules.of_substances.longest(words, at) or (at + 1, None)
        if cue:
            kind = cue.meaning if cue.meaning in _OWN_KINDS else "cue"
            piece = Piece(kind, piece.start, scanned[stop - 1].end, " ".join(words[at:stop]), cue, cue.per_day)
        elif piece.kind == "mention":
            piece.text = folded.text[piece.start : piece.end]
            if route := _route_in_name(piece, rules):
                pieces.append(piece)
                piece = route
        elif piece.kind in ("word", "sign"):
            piece.kind = _KIND_OF_WORD.get(piece.text, piece.kind)
        _append(pieces, piece)
        at = stop
    _reread_signs(pieces)
    if len(pieces) > 2 and pieces[-1].text == "de" and (pieces[-2].kind in DOSAGE or pieces[-2].text in _CELL_BORDERS):
        pieces[-1].kind, pieces[-1].per_day = "frequency", 1  # desayuno, in the last column of an order
    return pieces


def _route_in_name(name: Piece, rules: Rules) -> Piece | None:
    """Hierro intravenoso."""
    head, _, last = name.text.rpartition(" ")
    found = rules.of_substances.longest([last]) if head and last else None
    is_route = found and found[1].meaning == "route" and (len(last) > 2 or len(head) > 9)  # not factor IV
    return Piece("route", name.end - len(last), name.end, last) if is_route else None


def _reread_signs(pieces: Sequence[Piece]) -> None:
    """After a name, a sign is a charge (K+ 4,1) or a result (CD34+), unless it joins two names."""
    for at in range(1, len(pieces)):
        sign, name = pieces[at], pieces[at - 1]
        if sign.text in ("+", "-", "+ +", "2") and name.kind == "mention":
            following = pieces[at + 1] if at + 1 < len(pieces) else None
            is_glued = sign.start == name.end
            if sign.text == "2":
                if is_glued and following and following.text == "+":
                    sign.kind = following.kind = "filler"
            elif following is None or following.kind in ("comma", "close", "semicolon") or following.text == "y":
                sign.kind = "result"
            elif is_glued and (following.kind in ("amount", "filler", "slash") or following.text in ":="):
                sign.kind = "filler"


def _scan(text: str, mentions: Sequence[Span], grammar: Grammar) -> Iterator[Piece]:
    position = 0
    for start, end in [*mentions, (len(text), None)]:
        for match in grammar.scan.finditer(text, position, start):
            kind = match.lastgroup or "sign"
            if kind == "word":
                yield Piece(kind, match.start(), match.end(), without_stops(match[0]))
            elif kind == "amount" and _is_part_of_code(text, match):
                yield Piece("word", match.start(), match.end(), match[0])
            elif match[0] != ".":
                yield _figure(kind, match, grammar)
        if end is not None:
            yield Piece("mention", start, end, "")
            position = end


def _is_part_of_code(text: str, figure: re.Match[str]) -> bool:
    """The 2 of DM2, or the 19 of COVID-19."""
    before = text[max(figure.start() - 2, figure.pos) : figure.start()]
    return figure[0][0].isdigit() and before.removesuffix("-")[-1:].isalpha() and len(figure[0]) < 4


def _figure(kind: str, match: re.Match[str], grammar: Grammar) -> Piece:
    piece = Piece(kind, match.start(), match.end(), match[0])
    if kind in _SCHEDULES:
        piece.kind, piece.per_day = "frequency", doses_a_day(kind, match[0])
    elif kind == "duration":
        piece.start = match.start("length")
    elif kind == "amount":
        piece.figures_end = match.end("figures")
        if match["unit"]:
            piece.unit_start, piece.daily_end = match.start("unit"), max(match.end("daily"), 0)
            piece.measure = grammar.measure(match["unit"])
        if match["second"]:
            piece.figures_end = match.end()
    return piece


def _append(pieces: list[Piece], piece: Piece) -> None:
    """A cue that directly follows another may join it."""
    at = len(pieces) - 1
    while piece.kind == "cue" and at >= 0 and pieces[at].kind == "filler":
        at -= 1
    if piece.kind == "cue" and piece.cue and at >= 0:
        earlier = pieces[at]
        first = Cue("negated") if earlier.text == "ni" and piece.meaning != "role" else earlier.cue
        # Reacción tras + tomar is still an allergy, and reacción + tratada is not.
        takes_verb = earlier.text.endswith((" tras", " al", " por")) and piece.meaning in AFFIRMING
        if first and (cue := first if takes_verb and first.role == "allergen" else _combined(first, piece.cue)):
            words = " ".join(joined.text for joined in (*pieces[at:], piece))
            pieces[at:] = [Piece("cue", earlier.start, piece.end, words, cue)]
            return
    pieces.append(piece)


def _combined(first: Cue, second: Cue) -> Cue | None:
    if first.meaning not in STATUS_MEANINGS or first.direction == "backward":
        return None
    if first.role == "allergen" and second.role == "medication" and second.meaning != "role":
        return None
    role = "allergen" if first.role == "allergen" else second.role or first.role
    if second.meaning == "switch" and first.meaning in ("negated", "possible"):
        return replace(second, mood=first.meaning)
    if second.meaning == "role" and first.meaning in (*_COMBINED, *AFFIRMING):
        return replace(first, role=role, reach=second.reach, applies_to=first.applies_to | {role or "other"})
    meaning = _COMBINED.get(first.meaning, {}).get(second.meaning)
    if not meaning:
        return None
    # `A: no toma` looks back, though `toma` alone does not.
    return replace(second, meaning=meaning, role=role, direction="both", reach=min(second.reach, 2))
