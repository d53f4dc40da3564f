"""The pieces around a drug's name that say how it is taken."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from rebotica.facts.details.pieces import DOSAGE, SEPARATORS, NotePiece, frequency_piece, piece_at
from rebotica.facts.details.steps import sort_of
from rebotica.facts.details.vocabulary import DetailVocabulary
from rebotica.text.quantities import DoseSchedule, Quantity, Unit

_MOST_WORDS_BEFORE_DETAILS = 5
_MOST_WORDS_AFTER_DETAILS = 2
_LONGEST_PRODUCT = 10
_LONGEST_POSOLOGY = 120
_REACH_OF_PRONOUN = 16
_LONGEST_PAIR = 3  # the second name of `A 5 mg y B 10 mg diarios` is this far from the first
_FIGURED = ("intakes", "regular", "divided")
_UNKNOWN = frozenset(["word", "result", "link", "condition", "goal"])
_OPENS_ITEM = frozenset(["nothing", "and", "comma", "time", "change", "filler", "then", "break"])


def names_of_one_product(pieces: Sequence[NotePiece], at: int) -> tuple[int, int]:
    """The first and last place of `Sintrom (acenocumarol)` or `sacubitrilo/valsartán`, which share their details."""
    first = last = at
    while at - first <= _LONGEST_PRODUCT:
        earlier = next(
            (place for place in range(first - 1, max(first - 4, -1), -1) if pieces[place].kind == "name"), None
        )
        if earlier is None or _next_name(pieces, earlier) != first:
            break
        first = earlier
    while last - at <= _LONGEST_PRODUCT and (later := _next_name(pieces, last)) is not None:
        last = later
    return first, last


def _next_name(pieces: Sequence[NotePiece], at: int) -> int | None:
    ahead = pieces[at + 1 : at + 5]
    kinds = [piece.kind for piece in ahead]
    if "name" not in kinds:
        return None
    if kinds[0] == "name":
        return at + 1 if ahead[0].start - pieces[at].end <= 2 else None
    is_hyphen = kinds[:2] == ["sign", "name"] and ahead[0].start == pieces[at].end
    is_alias = kinds[:2] == ["open", "name"] and kinds[2:3] in (["close"], ["slash"])
    if kinds[:2] == ["slash", "name"] or is_hyphen or is_alias:
        return at + 2
    return at + 3 if kinds == ["amount", "open", "name", "close"] else None


def _counting(piece: NotePiece, number: float | None) -> NotePiece:
    quantity = Quantity("amount", piece.start, piece.end, (number,), figures_end=piece.end)
    return replace(piece, kind="amount", quantity=quantity)


def _says_daily(piece: NotePiece) -> bool:
    """`diarios` may be said of two drugs, but the `/día` of `10 mg/día` belongs to its amount."""
    return piece.schedule is not None and piece.form == "period" and piece.schedule.days == 1 and piece.text[0] != "/"


@dataclass
class _Walk:
    """What has been met on the way from a name. `kept` has the details, and all that stands between them."""

    kept: list[NotePiece] = field(default_factory=list)
    details: int = 0
    unknown: int = 0
    depth: int = 0
    after_separator: bool = False
    skipping: bool = False  # a limit, or another drug's details in brackets


class Posologies:
    """Reads the pieces of one passage."""

    def __init__(self, pieces: Sequence[NotePiece], vocabulary: DetailVocabulary, numbers: dict[str, float]) -> None:
        self._pieces, self._words, self._starts, self._numbers = pieces, vocabulary.words, vocabulary.starts, numbers

    def own(self, at: int) -> list[NotePiece]:
        """In order: the details of the name at that place, with the words between them."""
        pieces = self._pieces
        first, last = names_of_one_product(pieces, at)
        inside = [piece for piece in pieces[at + 1 : last] if piece.kind in DOSAGE]
        own = [*(self._count_of_name(first) or self._before(first)), *inside, *self._after(last)]
        if first < at and not any(piece.kind == "amount" for piece in own):
            own = [*(piece for piece in pieces[first:at] if piece.kind in DOSAGE), *own]
        return own

    def shared(self, at: int, has_dose: bool) -> list[NotePiece]:
        """What holds for a whole list: `A y B orales`, `A 1 g + B 2 g iv`, `A y B, ambos cada 12 h`, `Cena: A, B`."""
        pieces = self._pieces
        last, joiners = self._last_of_list(names_of_one_product(pieces, at)[1])
        if not joiners:
            return self.heading()
        theirs = self._after(last)
        found = [piece for piece in theirs if piece.kind in ("route", "frequency", "duration")]
        route = next((piece.text for piece in found if piece.kind == "route"), "")
        is_for_each = any(piece.text in self._words["each_of_them"] for piece in pieces[last + 1 : last + 6])
        if is_for_each or (route.endswith("s") and len(route) > 4):
            return found
        is_alike = has_dose == any(piece.kind in ("amount", "dose_words") for piece in theirs)
        is_regimen = joiners <= self._words["in_addition"]
        is_pair = not has_dose and route.startswith(self._starts["spelt_route"]) and "," not in joiners
        is_shared = is_alike and (is_regimen or is_pair) and not route.startswith(self._starts["own_route"])
        if is_shared:
            return found
        is_dosed_pair = has_dose and is_alike and joiners <= self._words["paired"] and last - at <= _LONGEST_PAIR
        return [piece for piece in found if is_dosed_pair and _says_daily(piece)] or self.heading()

    def shared_duration(self, at: int) -> list[NotePiece]:
        """`A 1 g/8 h y B 575 mg/8 h, ambos una semana`."""
        for place, piece in enumerate(self._pieces[at + 1 : at + 24], at + 1):
            if piece.text in self._words["each_of_them"]:
                return [later for later in self._pieces[place + 1 : place + 3] if later.kind == "duration"]
            if piece.kind not in ("name", "filler", "amount", "route", "frequency", *SEPARATORS):
                break
        return []

    def heading(self) -> list[NotePiece]:
        first = next((place for place, piece in enumerate(self._pieces[:2]) if piece.kind != "sign"), 0)
        has_colon = piece_at(self._pieces, first + 1).text == ":"
        return [self._pieces[first]] if has_colon and self._pieces[first].kind == "frequency" else []

    def _last_of_list(self, at: int) -> tuple[int, set[str]]:
        joiners: set[str] = set()
        last = at
        for place, piece in enumerate(self._pieces[at + 1 : at + 24], at + 1):
            if piece.kind == "name":
                last = place
            elif piece.kind in SEPARATORS:
                joiners.add(piece.text)
            elif piece.kind not in ("amount", "dose_words") and not (piece.kind == "filler" and len(piece.text) < 4):
                break
        return last, joiners if last > at else set()

    def _before(self, at: int) -> list[NotePiece]:
        """`500 mg iv de A`, `si fiebre, A`, or details that open an item: `, 20 mg A`."""
        pieces, place = self._pieces, at - 1
        while piece_at(pieces, place).kind == "filler" and at - place <= 3:
            place -= 1
        if place < 3 and piece_at(pieces, place).text in (",", ":") and piece_at(pieces, place - 1).form == "as_needed":
            return [pieces[place - 1]]
        if piece_at(pieces, place).kind not in DOSAGE:
            return []
        joining = {piece.text for piece in pieces[place + 1 : at]}
        found, place = self._run_ending_at(place)
        if piece_at(pieces, place).kind in ("name", "close"):
            return self._not_the_earlier_names(found, place, joining)
        if joining & self._words["with"]:
            return [piece for piece in found if piece.kind in ("route", "duration")]
        has_own_dose = piece_at(pieces, at + 1).kind == "amount"
        opens_item = piece_at(pieces, place).kind in _OPENS_ITEM and not joining and not has_own_dose
        return found if opens_item or joining & self._words["of"] else []

    def _run_ending_at(self, place: int) -> tuple[list[NotePiece], int]:
        found: list[NotePiece] = []
        while (piece := piece_at(self._pieces, place)).kind in DOSAGE or (found and piece.kind == "filler"):
            is_detail = piece.kind in DOSAGE and not self._is_vague(piece) and not self._has_gone_by(place)
            if is_detail and piece.use not in ("bare", "level", "body"):
                found.insert(0, piece)
            place -= 1
        return found, place

    def _not_the_earlier_names(self, found: list[NotePiece], name: int, joining: set[str]) -> list[NotePiece]:
        """In `A con 5 mg de B` the whole run is B's, and in `A 1 g 5 mg de B` only its last amount."""
        if not found or not joining & self._words["of"]:
            return []
        if found[0].kind == "amount" and self._pieces[name + 1].kind == "filler":
            return found
        return found[-1:] if len(found) > 1 and found[-1].kind == "amount" else []

    def _after(self, at: int) -> list[NotePiece]:
        walk, resumed = _Walk(), 0
        for place in range(at + 1, min(at + _LONGEST_POSOLOGY, len(self._pieces))):
            piece = self._as_meant(place)
            if place < resumed:
                continue
            if piece.kind == "name":
                if not self._passes_name(place, walk):
                    theirs = self._before(place)
                    return [own for own in walk.kept if not any(own is other for other in theirs)]
            elif piece.kind in DOSAGE:
                self._take_detail(piece, place, walk)
            elif not self._passes_word(piece, place, walk):
                if not (resumed := self._change_by_pronoun(place)):
                    break
                walk = _Walk(walk.kept, walk.details)
        return walk.kept

    def _change_by_pronoun(self, at: int) -> int:
        """The place of the verb in `…, pero con boca seca; la bajamos a 10 mg`, if no other name comes first."""
        for place, piece in enumerate(self._pieces[at + 1 : at + _REACH_OF_PRONOUN], at + 1):
            if piece.kind in ("name", "amount"):
                break
            if piece.kind == "change" and piece_at(self._pieces, place + 1).text in self._words["to"]:
                has_pronoun = not self._words["pronoun"].isdisjoint([self._pieces[place - 1].text, *piece.text.split()])
                return place if has_pronoun and piece_at(self._pieces, place + 2).use in ("dose", "form") else 0
        return 0

    def _as_meant(self, place: int) -> NotePiece:
        """In `…, que a la semana pasará a 50 mg` the week tells when, and is no schedule."""
        piece = self._pieces[place]
        if piece.kind == "frequency" and piece.form == "period" and piece_at(self._pieces, place + 1).kind == "change":
            earlier = self._pieces[place - 1]
            if earlier.kind in SEPARATORS or earlier.text in self._words["which"]:
                return replace(piece, kind="then", quantity=None)
        return self._as_count(place) if piece.text in self._numbers else piece

    def _passes_name(self, place: int, walk: _Walk) -> bool:
        if self._is_among_other_names(place) and walk.depth >= 0:
            walk.after_separator = False
            return True
        walk.skipping = walk.depth > 0 and walk.details > 0
        return walk.skipping

    def _take_detail(self, piece: NotePiece, place: int, walk: _Walk) -> None:
        is_skipped = walk.skipping and (piece.kind == "amount" or walk.depth > 0 or piece.form == "period")
        if not is_skipped and not self._is_stray(piece, place, walk):
            walk.kept.append(piece)
            walk.details += 1
            walk.unknown, walk.after_separator = 0, False
        elif not is_skipped and piece.use == "bare" and walk.details and walk.depth <= 0 and not walk.after_separator:
            walk.kept.append(replace(piece, kind="stray"))
        is_daily_limit = piece.kind == "amount" and piece_at(self._pieces, place + 1).form == "period"
        walk.skipping = walk.skipping and (walk.depth > 0 or is_daily_limit)

    def _passes_word(self, piece: NotePiece, place: int, walk: _Walk) -> bool:
        """Whether the drug's details may go on after a piece that is none."""
        walk.kept.append(replace(piece, kind="change") if piece.kind == "result_noun" else piece)  # se aumentó de
        if piece.kind in ("open", "close"):
            walk.depth += 1 if piece.kind == "open" else -1
            walk.skipping = False
        elif piece.kind in SEPARATORS or piece.kind in ("semicolon", "break") or piece.text in self._words["contrasts"]:
            walk.after_separator = walk.depth <= 0
        elif piece.kind == "reference" or self._recalls_former_dose(piece, walk):
            walk.skipping = True
        elif piece.kind == "stop":
            walk.skipping = True
            return walk.depth > 0
        elif piece.kind in _UNKNOWN:
            return self._passes_unknown_word(piece, place, walk)
        return True

    def _recalls_former_dose(self, piece: NotePiece, walk: _Walk) -> bool:
        """`5 mg (antes 10 mg)`."""
        time = piece.quantity.time if piece.quantity else None
        is_former = time is not None and time.tense == "baseline" and walk.depth > 0
        return is_former and any(kept.kind in ("amount", "frequency") for kept in walk.kept)

    def _passes_unknown_word(self, piece: NotePiece, place: int, walk: _Walk) -> bool:
        walk.unknown += walk.depth <= 0
        occasion = piece_at(self._pieces, place + 1)
        ends_item = piece_at(self._pieces, place + 2).kind in ("nothing", "comma", "close", "semicolon")
        if piece.kind == "condition" and walk.unknown <= 1 and occasion.kind == "word" and ends_item:  # si edemas
            walk.kept.append(frequency_piece(piece.start, occasion.end, piece.text, DoseSchedule("as_needed")))
            return False
        if walk.after_separator and piece.kind not in ("link", "condition"):  # it may be a drug that was not found
            return False
        if walk.unknown <= (_MOST_WORDS_AFTER_DETAILS if walk.details else _MOST_WORDS_BEFORE_DETAILS):
            return True
        walk.kept += self._late_details(place)
        return False

    def _late_details(self, at: int) -> list[NotePiece]:
        """A schedule in figures and a route are hardly anything but a drug's, so they may stand further off."""
        for piece in self._pieces[at : at + 10]:
            if piece.form in _FIGURED and piece.text[0] != "/":
                return [piece]
            if piece.kind == "route" and piece.text.startswith(self._starts["spelt_route"]):
                return [piece]
            if piece.kind not in ("word", "filler", "link", "time", "other"):
                break
        return []

    def _is_among_other_names(self, at: int) -> bool:
        """Whether a name stands in brackets without details, so that those after them are shared: `A (B, C) 1 g`."""
        telling = ("open", "close", *DOSAGE)
        openings = (piece.kind for piece in reversed(self._pieces[max(at - 8, 0) : at]) if piece.kind in telling)
        closings = (piece.kind for piece in self._pieces[at : at + 8] if piece.kind in telling)
        return next(openings, None) == "open" and next(closings, None) == "close"

    def _as_count(self, place: int) -> NotePiece:
        """The `una` of `una por la noche` counts tablets, and so does a `medio` or an `a uno` that ends its phrase."""
        piece, following = self._pieces[place], self._following(place)
        may_end = self._numbers[piece.text] < 1 or self._pieces[place - 1].text in self._words["to"]
        is_count = following.kind == "frequency" or (may_end and following.kind in ("nothing", "comma", "and"))
        is_range = (
            self._pieces[place - 1].text in self._words["or"]
            and piece_at(self._pieces, place - 2).text in self._numbers
        )
        return _counting(piece, None if is_range else self._numbers[piece.text]) if is_count else piece

    def _count_of_name(self, at: int) -> list[NotePiece]:
        """`medio Orfidal 1 mg`. A whole number in figures may number the items of a list."""
        count = piece_at(self._pieces, at - 1)
        if piece_at(self._pieces, at + 1).use not in ("dose", "bare"):
            return []
        count = _counting(count, self._numbers[count.text]) if self._numbers.get(count.text, 1) != 1 else count
        if not count.quantity or count.use != "bare" or sort_of(count) != "count":
            return []
        return [replace(count, quantity=replace(count.quantity, unit=Unit(None, "form")))]

    def _following(self, place: int) -> NotePiece:
        """What a number goes with, past the `juntas` of `dos juntas por la noche`."""
        is_together = piece_at(self._pieces, place + 1).text in self._words["together"]
        return piece_at(self._pieces, place + 1 + is_together)

    def _is_vague(self, piece: NotePiece) -> bool:
        return piece.text in self._words["vague_schedule"]

    def _has_gone_by(self, place: int) -> bool:
        """`lleva 3 semanas con A` and `diabetes de diez años con A` say nothing of how long A is to be taken."""
        if self._pieces[place].kind != "duration":
            return False
        if any(piece.text in self._words["elapsed"] for piece in self._pieces[max(place - 2, 0) : place]):
            return True
        owner = piece_at(self._pieces, place - 2)
        is_anothers = owner.kind in ("word", "sign") and owner.text not in self._words["course"]
        has_with = any(piece.text in self._words["with"] for piece in self._pieces[place + 1 : place + 3])
        return is_anothers and has_with and self._pieces[place - 1].text in self._words["of"]

    def _is_stray(self, piece: NotePiece, place: int, walk: _Walk) -> bool:
        """A figure without a dose's unit, or a vague word, counts only right beside the name or the other details."""
        earlier, is_apart = self._pieces[place - 1], walk.after_separator or walk.unknown > 0
        if self._is_vague(piece):
            follows_word = earlier.kind in ("word", "link") or (walk.unknown > 0 and earlier.text in self._words["of"])
            return follows_word or (not walk.details and (is_apart or piece.form == "period"))
        if piece.kind == "duration":
            return self._has_gone_by(place)
        if piece.use == "body":
            return not piece.quantity or not piece.quantity.unit or piece.quantity.unit.ucum != "L/min" or is_apart
        is_unsure_figure = piece.use in ("bare", "either", "level")
        if is_unsure_figure and (
            self._follows_word_in_brackets(place, walk) or (piece.quantity and piece.quantity.comparator)
        ):
            return True
        if piece.use in ("level", "either"):
            return earlier.kind in SEPARATORS or (is_apart and (piece.use == "either" or walk.details > 0))
        return piece.use == "bare" and self._is_stray_number(piece, place, walk)

    def _follows_word_in_brackets(self, place: int, walk: _Walk) -> bool:
        """`(estudio 17)`, `(n = 12)`."""
        before = (
            piece for piece in reversed(self._pieces[max(place - 3, 0) : place]) if piece.kind not in ("sign", "slash")
        )
        return walk.depth > 0 and next(before, self._pieces[place]).kind == "word"

    def _is_stray_number(self, piece: NotePiece, place: int, walk: _Walk) -> bool:
        earlier, following = self._pieces[place - 1], self._following(place)
        is_citation = earlier.kind == "name" and earlier.end == piece.start and len(piece.text) != 3
        is_year = piece.quantity is not None and piece.quantity.is_year and piece.text != "2000"
        if is_citation or is_year or earlier.text == "x" or following.text in self._words["counted"]:
            return True
        if following.kind in ("frequency", "duration") and not walk.unknown:
            return False
        if walk.details:
            return earlier.text not in self._words["to"] and earlier.kind not in ("arrow", "then", "frequency")
        follows_maker = (
            earlier.kind == "word" and piece_at(self._pieces, place - 2).kind == "name"
        )  # Omeprazol Cinfa 20
        return not follows_maker and (walk.after_separator or walk.unknown > 0)
