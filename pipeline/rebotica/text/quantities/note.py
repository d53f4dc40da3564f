"""The quantities of one text. Each is read when it is first asked for, and never again."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from rebotica.document import Document
from rebotica.text.folded import WORD, Folded
from rebotica.text.quantities.grammar import Grammar, shipped_grammar
from rebotica.text.quantities.reader import QuantityReader
from rebotica.text.quantities.values import Quantity

_TERM = re.compile(rf"(?=\S)(?:{WORD}|\d+|-{{1,3}}>|=>|\.+(?!\d)|.)")
_LEAD = r"(?:2?\+{1,2}|\))?(?:[\s:=(|*]|\.(?!\d)|\b<lead>){0,24}?(?=[\d½¼¾<>≤≥/]|[.,]\d|\b(?!<lead>)[a-z])"
_OF_NAME = r"\s<of> \Z"
_BREAK = re.compile(r"\n|(?<!\.)\.\s")
_LONGEST_QUANTITY = 120
_REACH_BEFORE = 20

Term = tuple[int, int, str, Quantity | None]


class NoteQuantities:
    """Offsets are into the text as it was given."""

    def __init__(self, text: str, grammar: Grammar) -> None:
        self.text, self.grammar = text, grammar
        self._read: dict[int, Quantity | None] = {}

    @cached_property
    def folded(self) -> Folded:
        return Folded(self.text)

    @cached_property
    def _reader(self) -> QuantityReader:
        return QuantityReader(self.folded, self.grammar)

    def after(self, offset: int) -> Quantity | None:
        """The quantity in figures that follows a name which ends at `offset`, past any `:`, `de` or the like.

        A bare number after a full stop or a line break may number the next item, and is not given.
        """
        text, start = self.folded.text, self.folded.inward(offset)
        lead = self.grammar.pattern(_LEAD).match(text, start)
        term = lead and _TERM.match(text, lead.end())
        is_word = term and term[0].isalpha() and term[0] not in self.grammar.figure_words
        quantity = self._at(term.start(), term[0], len(text)) if term and not is_word else None
        if quantity and quantity.kind == "amount" and not quantity.unit and lead and _BREAK.search(lead[0]):
            return None if text.startswith((".", ")", "-"), self.folded.inward(quantity.end)) else quantity
        return quantity

    def before(self, offset: int) -> Quantity | None:
        """The amount of a name that starts at `offset`, as in `197 mg/dl de glucosa`."""
        end = self.folded.inward(offset)
        joint = self.grammar.pattern(_OF_NAME).search(self.folded.text, max(end - _REACH_BEFORE, 0), end)
        return self.ending_at(self.folded.outward(joint.start())) if joint else None

    def ending_at(self, offset: int) -> Quantity | None:
        """The amount that only white space parts from `offset`."""
        found = self.between(self._word_start_before(offset), offset)
        is_adjacent = found and found[-1].kind == "amount" and not self.text[found[-1].end : offset].strip()
        return found[-1] if is_adjacent else None

    def around(self, offset: int, start: int = 0, end: int | None = None) -> Quantity | None:
        """The quantity between `start` and `end` that holds the character at `offset`."""
        start = max(start, self._word_start_before(offset))
        for first, last, _, quantity in self.terms(start, len(self.text) if end is None else end):
            if last > offset:
                return quantity if first <= offset else None
        return None

    def _word_start_before(self, offset: int) -> int:
        earliest = max(offset - 2 * _REACH_BEFORE, 0)
        return max(self.text.rfind(" ", earliest, max(offset - _REACH_BEFORE, 0)) + 1, earliest)

    def between(self, start: int, end: int) -> list[Quantity]:
        return [quantity for _, _, _, quantity in self.terms(start, end) if quantity]

    def dose_follows(self, offset: int) -> bool:
        """A strength without a unit counts if a schedule follows it: `20 1-0-0`."""
        quantity = self.after(offset)
        if quantity and quantity.kind == "amount" and not quantity.unit:
            quantity = self.after(quantity.end)
            return quantity is not None and quantity.kind == "frequency" and quantity.is_dose
        return quantity is not None and quantity.is_dose

    def result_follows(self, offset: int) -> bool:
        quantity = self.after(offset)
        return quantity is not None and quantity.is_result and not self.dose_follows(offset)

    def terms(self, start: int, end: int) -> Iterator[Term]:
        """Each quantity, and each word or sign outside one, with its offsets and its folded text."""
        folded = self.folded
        if folded.is_aligned:
            return self._terms(start, end)
        terms = self._terms(folded.inward(start), folded.inward(end))
        return ((folded.outward(first), folded.outward(last), text, quantity) for first, last, text, quantity in terms)

    def _terms(self, opening: int, limit: int) -> Iterator[Term]:
        """Offsets here and below are into the folded text."""
        text, inward, may_open = self.folded.text, self.folded.inward, self.grammar.may_open
        position = opening
        for term in _TERM.finditer(text, opening, limit):
            first, last = term.span()
            if first < position:
                if last > position:  # what a quantity left of a word
                    yield position, last, text[position:last], None
                continue
            word = term[0]
            quantity = self._at(first, word, limit) if may_open(word) else None
            if quantity and not (first > opening and _ends_a_code(text, first, quantity)):
                first, position = inward(quantity.start), inward(quantity.end)
                yield first, position, text[first:position], quantity
            else:
                yield first, last, word, None

    def _at(self, start: int, word: str, limit: int) -> Quantity | None:
        """A quantity that would pass `limit` is read again without its end."""
        opener = self.grammar.opener_at(self.folded.text, start, word)
        if not opener:
            return None
        if start not in self._read:
            self._read[start] = self._outward(self._reader.read(opener, start, start + _LONGEST_QUANTITY))
        quantity = self._read[start]
        if quantity and self.folded.inward(quantity.end) > limit:
            return self._outward(self._reader.read(opener, start, limit))
        return quantity

    def _outward(self, quantity: Quantity | None) -> Quantity | None:
        if quantity and not self.folded.is_aligned:
            outward = self.folded.outward
            quantity.start, quantity.end = outward(quantity.start), outward(quantity.end)
            quantity.figures_end, quantity.unit_start = outward(quantity.figures_end), outward(quantity.unit_start)
            quantity.spans = tuple((outward(start), outward(end)) for start, end in quantity.spans)
        return quantity


def _ends_a_code(text: str, start: int, quantity: Quantity) -> bool:
    """The 2 of DM2 and the 19 of COVID-19 are no quantities. `Adiro100mg` has one, which its unit shows."""
    if quantity.kind != "amount" or not text[start].isdecimal():
        return False
    is_whole_number = text[start : start + quantity.end - quantity.start].isdecimal()
    is_short = quantity.end - quantity.start < 3
    return (is_whole_number or is_short) and text[max(start - 2, 0) : start].removesuffix("-")[-1:].isalpha()


def with_quantities(document: Document, grammar: Grammar) -> Document:
    return replace(document, quantities=NoteQuantities(document.text, grammar))


def quantities_of(document: Document) -> NoteQuantities:
    """A document that has passed no pipeline is read with the shipped words."""
    return document.quantities or NoteQuantities(document.text, shipped_grammar())
