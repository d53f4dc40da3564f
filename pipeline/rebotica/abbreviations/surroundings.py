"""What stands around a short form: its neighbours, and the figure that follows it."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from rebotica.document import Document, Token
from rebotica.text.folding import fold
from rebotica.text.quantities import Quantity, quantities_of

# Distances are in words, so that the length of lines changes nothing.
ADJACENT, NEAR, FAR = 2, 10, 50
_MOST_TOKENS = 3 * FAR
DURATION = "duration"


class Figure(NamedTuple):
    """`units` holds the unit's UCUM code and its use. A figure without a unit has a `value` instead."""

    units: frozenset[str] = frozenset()
    value: float | None = None

    @classmethod
    def of(cls, quantity: Quantity | None) -> "Figure | None":
        if quantity is None or quantity.is_year:
            return None
        if quantity.unit:
            return cls(frozenset(filter(None, quantity.unit)))
        if quantity.is_dose or quantity.kind == DURATION:
            return cls(frozenset(["dose" if quantity.is_dose else DURATION]))
        value = next(iter(quantity.numbers or quantity.readings), None) if quantity.kind == "amount" else None
        return None if value is None else cls(value=value)


class NoteSurroundings:
    """What is worked out once for all the short forms of a document, and only if one of them needs it."""

    def __init__(self, document: Document) -> None:
        self.text, self.tokens = document.text, document.tokens
        self.quantities = quantities_of(document)
        self._sentences = document.sentences
        self._names: dict[str, bool] = {}

    def uses(self, name: str) -> bool:
        if name not in self._names:
            self._names[name] = fold(name) in self._folded
        return self._names[name]

    def figure_at(self, first: int, last: int) -> Figure | None:
        end = self.tokens[last].end
        if (figure := Figure.of(self.quantities.after(end))) is None:
            may_follow_amount = first > 1 and self.tokens[first - 1].form.islower()
            figure = Figure.of(self.quantities.before(self.tokens[first].start)) if may_follow_amount else None
        elif not figure.units and self.quantities.dose_follows(end):
            figure = Figure(frozenset(["dose"]))
        return figure

    def neighbours(self, first: int, last: int, reach: int) -> Iterator[tuple[str, int]]:
        """The words on both sides, each with its distance. One beyond a full stop is never near."""
        tokens, stops = self.tokens, self._full_stops
        is_clipped = not tokens[last].form.isupper()  # the full stop of 'Ca. Mama' is its own
        sides = range(first - 1, max(first - _MOST_TOKENS, -1), -1), range(last + 1, len(tokens))[:_MOST_TOKENS]
        for side in sides:
            distance = 0
            for place in side:
                form = tokens[place].form
                if form.isalpha():
                    distance += 1
                    if distance > reach:
                        break
                    yield form, distance
                elif place in stops and not (is_clipped and place == last + 1):
                    distance = max(distance, NEAR)

    def opens_sentence(self, place: int) -> bool:
        """Whether the token is the first word of some prose, as 'Se' is of 'Se retira'."""
        following = self.tokens[place + 1 : place + 2]
        return place in self._sentence_starts and bool(following) and following[0].form.isalpha()

    def is_in_capitals(self, first: int, last: int) -> bool:
        words = [word for word, _ in self.neighbours(first, last, NEAR)]
        return bool(words) and all(map(str.isupper, words))

    @cached_property
    def _folded(self) -> str:
        return " ".join(self.quantities.folded.text.split())

    @cached_property
    def _sentence_starts(self) -> set[int]:
        return {first for first, _ in self._sentences}

    @cached_property
    def _full_stops(self) -> set[int]:
        return {stop - 1 for _, stop in self._sentences if self.tokens[stop - 1].form == "."}


def is_bracketed(tokens: Sequence[Token], first: int) -> bool:
    return first > 0 and tokens[first - 1].form == "("
