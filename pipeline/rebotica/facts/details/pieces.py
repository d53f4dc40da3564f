"""A stretch of text as a row of pieces: names, quantities, known phrases, signs and other words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from rebotica.facts.details.vocabulary import DetailVocabulary
from rebotica.text.folded import WORD_OR_SIGN, without_stops
from rebotica.text.quantities import DoseSchedule, NoteQuantities, Quantity

Span = tuple[int, int]
SEPARATORS = frozenset(["comma", "and"])
DOSAGE = frozenset(["amount", "dose_words", "route", "frequency", "duration"])
_ENDS_OF_ITEM = frozenset(["comma", "close", "semicolon"])


@dataclass(slots=True)
class NotePiece:
    """`text` is folded. The kind is `name`, a quantity's, a stored phrase's, a sign's, or `word`."""

    kind: str
    start: int
    end: int
    text: str
    quantity: Quantity | None = None

    @property
    def use(self) -> str | None:
        """Of an amount: what its unit suits, or `bare` if it has none."""
        if self.kind != "amount" or not self.quantity:
            return None
        return self.quantity.unit.use if self.quantity.unit else "bare"

    @property
    def schedule(self) -> DoseSchedule | None:
        return self.quantity.schedule if self.quantity else None

    @property
    def form(self) -> str | None:
        schedule = self.schedule
        return schedule.form if schedule else None

    @property
    def amount(self) -> float | None:
        return self.quantity.amount if self.quantity else None


NOTHING = NotePiece("nothing", 0, 0, "")


def piece_at(pieces: Sequence[NotePiece], place: int) -> NotePiece:
    return pieces[place] if 0 <= place < len(pieces) else NOTHING


def frequency_piece(start: int, end: int, text: str, schedule: DoseSchedule) -> NotePiece:
    return NotePiece("frequency", start, end, text, Quantity("frequency", start, end, schedule=schedule))


def last_figure(piece: NotePiece) -> NotePiece:
    """The `40 mg` of `20 a 40 mg`."""
    whole = piece.quantity
    assert whole
    start = whole.spans[-1][0]
    quantity = replace(whole, start=start, numbers=whole.numbers[-1:], spans=whole.spans[-1:], joint="")
    return replace(piece, start=start, quantity=quantity)


class PieceCutter:
    """Cuts stretches of one note."""

    def __init__(self, quantities: NoteQuantities, vocabulary: DetailVocabulary) -> None:
        self._quantities, self._vocabulary = quantities, vocabulary

    def cut(self, start: int, end: int, names: Sequence[Span] = ()) -> list[NotePiece]:
        """`names` are in order and apart. Each becomes one piece, so the 12 of B12 is no figure."""
        pieces: list[NotePiece] = []
        for name_start, name_end in names:
            pieces += self._between_names(start, name_start)
            pieces += self._name(name_start, name_end)
            start = name_end
        pieces += self._between_names(start, end)
        if names:
            _reread_signs(pieces)
        return pieces

    def opens_with_dosage(self, start: int, end: int) -> bool:
        """Whether a quantity or a route comes before any unknown word, which most sentences fail at once."""
        for _, _, text, quantity in self._quantities.terms(start, end):
            kind = quantity.kind if quantity else self._vocabulary.lone(without_stops(text))[0]
            if kind in DOSAGE or kind == "word":
                return kind != "word"
        return False

    def until_unknown_word(self, start: int, end: int) -> list[NotePiece]:
        """The pieces up to the first word that is no quantity, sign or known word, and that word."""
        pieces = []
        for first, last, text, quantity in self._quantities.terms(start, end):
            pieces.append(
                NotePiece(quantity.kind if quantity else self._vocabulary.lone(text)[0], first, last, text, quantity)
            )
            if pieces[-1].kind in ("word", "stop"):
                break
        return pieces

    def _folded(self, start: int, end: int) -> str:
        folded = self._quantities.folded
        return folded.text[folded.inward(start) : folded.inward(end)]

    def _name(self, start: int, end: int) -> list[NotePiece]:
        """A name may end in its route, as `hierro intravenoso` does and `factor IV` does not."""
        name = NotePiece("name", start, end, self._folded(start, end))
        *head, last = name.text.split() or [""]
        if head and (len(last) > 2 or len(name.text) > 12) and self._vocabulary.lone(last)[0] == "route":
            written = self._quantities.text[start:end].split()[-1]
            return [name, NotePiece("route", end - len(written), end, last)]
        return [name]

    def _between_names(self, start: int, end: int) -> list[NotePiece]:
        pieces: list[NotePiece] = []
        for own in self._own_phrases(start, end) if self._vocabulary.own else ():
            pieces += [*self._plain(start, own.start), own]
            start = own.end
        return pieces + self._plain(start, end)

    def _own_phrases(self, start: int, end: int) -> Iterator[NotePiece]:
        """A hospital's phrase wins over all else, so it is looked for first."""
        folded, index = self._quantities.folded, self._vocabulary.own
        terms = list(WORD_OR_SIGN.finditer(folded.text, folded.inward(start), folded.inward(end)))
        words, place = [without_stops(term[0]) for term in terms], 0
        while index and place < len(words):
            stop, own = index.longest(words, place) or (place + 1, None)
            if own:
                span = folded.outward(terms[place].start()), folded.outward(terms[stop - 1].end())
                text = " ".join(words[place:stop])
                yield frequency_piece(*span, text, own.schedule) if own.schedule else NotePiece(own.kind, *span, text)
            place = stop

    def _plain(self, start: int, end: int) -> list[NotePiece]:
        lone, pieces, openings = self._vocabulary.lone, [], []
        for first, last, text, quantity in self._quantities.terms(start, end):
            if quantity:
                pieces.append(NotePiece(quantity.kind, first, last, text, quantity))
            elif text != ".":
                word = without_stops(text) if "." in text else text
                kind, may_go_on = lone(word)
                if may_go_on:
                    openings.append(len(pieces))
                pieces.append(NotePiece(kind, first, last, word))
        return self._with_phrases(pieces, openings) if openings else pieces

    def _with_phrases(self, pieces: list[NotePiece], openings: Sequence[int]) -> list[NotePiece]:
        """Joins the words of each longer phrase, which can start only at the openings."""
        words = ["#" if piece.quantity else piece.text for piece in pieces]
        joined: list[NotePiece] = []
        done = 0
        for place in openings:
            found = self._vocabulary.phrases.longest(words, place) if done <= place < len(words) - 1 else None
            if found and found[0] > place + 1:
                stop, kind = found
                joined += pieces[done:place]
                joined.append(NotePiece(kind, pieces[place].start, pieces[stop - 1].end, " ".join(words[place:stop])))
                done = stop
        return joined + pieces[done:]


def _reread_signs(pieces: Sequence[NotePiece]) -> None:
    """After a name, a sign is a charge (K+ 4,1; Ca2+) or a result (CD34+), unless it joins two names."""
    for place, sign in enumerate(pieces):
        if sign.text not in ("+", "-", "+ +", "2") or piece_at(pieces, place - 1).kind != "name":
            continue
        following, is_glued = piece_at(pieces, place + 1), sign.start == pieces[place - 1].end
        if sign.text == "2":
            if is_glued and following.text == "+":
                sign.kind = following.kind = "filler"
        elif (
            following is NOTHING
            or following.kind in _ENDS_OF_ITEM
            or (following.kind == "and" and following.text.isalpha())
        ):
            sign.kind = "result"
        elif is_glued and (following.kind in ("amount", "filler", "slash") or following.text in (":", "=")):
            sign.kind = "filler"
