"""What the words and figures around a name say that it is."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Set
from functools import cached_property
from operator import attrgetter

from rebotica.document import Document
from rebotica.medicines.spelling import plain
from rebotica.medicines.stored import MedicineWords
from rebotica.text.quantities import quantities_of

_MOST_TOKENS = 10
_LONGEST_GAP = 60  # characters between two items of a list
_LONGEST_CLIPPED_CUE = 3
_WORDS_BEFORE, _WORDS_AFTER = 2, 3
_ROUTE = re.compile(r"[\s®]+(?:\d+\s+)?(?:en\s+)?([^\W\d_](?:\.?[^\W\d_])+)")
_LIST_SIGNS = frozenset(",;+/(")
_ITEM_ENDS = frozenset(",;.+")
_start = attrgetter("start")


class NameContext:
    """Each question is about the name `text[start:end]` of one document."""

    def __init__(self, document: Document, words: MedicineWords) -> None:
        self.text, self._tokens, self._sentences = document.text, document.tokens, document.sentences
        self._quantities, self._words = quantities_of(document), words

    def has_dose(self, end: int) -> bool:
        """An infusion's rate counts without its unit: 'NA a 0,2'."""
        quantity = self._quantities.after(end)
        if quantity is None:
            return False
        is_rate = not quantity.unit and 0 < (quantity.amount or 0) < 1 and self._word_after(end) in self._words.linking
        return is_rate or self._quantities.dose_follows(end)

    def has_result(self, end: int) -> bool:
        """In 'Cr 2,1 U 98', the U that looks like a unit is the next test."""
        quantity = self._quantities.after(end)
        if quantity and quantity.unit and quantity.end - quantity.unit_start == 1:
            return self._quantities.result_follows(end) or self._quantities.result_follows(quantity.end)
        return self._quantities.result_follows(end)

    def has_result_with_unit(self, end: int) -> bool:
        quantity = self._quantities.after(end)
        return bool(quantity and quantity.unit and quantity.unit.use == "level")

    def has_figure_across(self, end: int, offset: int) -> bool:
        """Whether the number that follows the name goes on past `offset`, as '15 000' does past its 15."""
        quantity = self._quantities.after(end)
        return quantity is not None and any(start < offset < stop for start, stop in quantity.spans)

    def has_route(self, end: int, is_sure_drug: bool) -> bool:
        """An everyday word such as 'oral' counts only after a name that is no word itself."""
        following = _ROUTE.match(self.text, end, end + _LONGEST_GAP)
        word = plain(following[1]).replace(".", "") if following else ""
        is_route = word in self._words.given_as or (is_sure_drug and word in self._words.everyday_forms)
        return is_route or self.text.startswith("®", end)

    def has_cue(self, start: int, past_article: bool = True) -> bool:
        skipped = self._words.linking | self._words.articles if past_article else self._words.linking
        return self._word_before(start, skipped) in self._words.cues

    def is_noun(self, start: int) -> bool:
        """True of 'el betabloqueante', and not of 'tratamiento betabloqueante'."""
        previous = self._word_before(start)
        return not previous or previous in self._words.articles or previous in self._words.before_noun

    def follows_linking_word(self, start: int) -> bool:
        """True of 'paciente en PrEP' and 'con ADO'."""
        return self._word_before(start) in self._words.linking

    def ends_proper_name(self, start: int, end: int) -> bool:
        """True of 'Fernando Hierro' and 'el Palacio de Hierro', unless a dose or a result follows."""
        place = self._place(start)
        before = place - 1 - (place > 1 and self._tokens[place - 1].form in self._words.linking)
        if before < 1 or not self._sentence_starts.isdisjoint(range(before, place + 1)):
            return False
        is_titled = self.text[start:end].istitle() and self._tokens[before].form.istitle()
        return is_titled and not self._quantities.after(end)

    def is_plain_word(self, start: int, end: int) -> bool:
        """True of the 'a' of 'subo a 75', and of an 'Ana' with no result, unlike 'Ana 1/160' or 'Ana negativos'."""
        name = self.text[start:end]
        if name.istitle() and name.lower() in self._words.given_names:
            return not (self._quantities.after(end) or self._word_after(end).startswith(tuple(self._words.outcomes)))
        return name in self._words.linking

    def stands_alone(self, end: int) -> bool:
        """Whether it ends its phrase, which 'leve' in 'inicia leve mejoría' does not."""
        following = self._word_after(end)
        return not following.isalpha() or following in self._words.after_name

    def is_dose_form(self, start: int, end: int) -> bool:
        """The inh of '1 inh/24 h' is not isoniazid, nor the MG of '20 MG' magnesium."""
        if plain(self.text[start:end]) not in self._words.given_as:
            is_counted = end - start == 2 and self.text[start:end].isupper() and self._word_before(start).isdecimal()
            amount = self._quantities.ending_at(end) if is_counted else None
            return bool(amount and amount.is_dose)
        return (self.text[start].islower() or self._word_before(start).isdecimal()) and not self._has_amount(end)

    def follows_title(self, start: int) -> bool:
        """'DNA' is not 'Dña.', and an acronym after a relative is no name: 'hermano HLA compatible'."""
        place = self._place(start)
        before = [token.form for token in self._tokens[max(place - 3, 0) : place] if token.form not in ".,:"]
        if not before or place == len(self._tokens) or plain(title := before[-1].rstrip("ª")) not in self._words.titles:
            return False
        name = self._tokens[place].form
        return title != "DNA" and not (title.islower() and name.isupper() and 1 < len(name) < 5)

    def is_among_vital_signs(self, start: int) -> bool:
        place = self._place(start)
        return any(
            plain(token.form) in self._words.vital_signs for token in self._tokens[max(place - _MOST_TOKENS, 0) : place]
        )

    def joins_results(self, end: int, next_start: int) -> bool:
        """Whether only a result and signs stand between two names."""
        between = self._between(end, next_start)
        return between is not None and all(
            not term.isalpha() or term in self._words.linking_results for term in between
        )

    def joins_drugs(self, end: int, next_start: int) -> bool:
        """Whether only a dose and a list's comma or conjunction stand between two names."""
        between = self._between(end, next_start)
        return bool(between) and all(term in _LIST_SIGNS or term in self._words.conjunctions for term in between or ())

    def words_beside(self, start: int, end: int) -> list[str]:
        """Those of the name, the three after it and the two before it, short of any other item of a list."""
        first, stop = self._place(start), self._place(end)
        own = [plain(token.form) for token in self._tokens[first:stop]]
        before = list(self._words_of_item(range(first - 1, max(first - _MOST_TOKENS, -1), -1)))
        after = list(self._words_of_item(range(stop, min(stop + _MOST_TOKENS, len(self._tokens)))))
        return [*own, *after[:_WORDS_AFTER], *before[:_WORDS_BEFORE]]

    def _words_of_item(self, places: range) -> Iterator[str]:
        for place in places:
            token, following = self._tokens[place], self._tokens[min(place + 1, len(self._tokens) - 1)]
            is_decimal_point = following.glued and following.form.isdecimal()
            if place + (places.step < 0) in self._sentence_starts or (
                token.form in _ITEM_ENDS and not is_decimal_point
            ):
                return
            if (word := plain(token.form)) in self._words.conjunctions:
                return
            if word.isalpha() and word not in self._words.linking:
                yield word

    def _between(self, end: int, next_start: int) -> list[str] | None:
        """The words and signs that are no quantity, or None if the names lie far apart."""
        if not 0 <= next_start - end <= _LONGEST_GAP:
            return None
        return [term for _, _, term, quantity in self._quantities.terms(end, next_start) if not quantity]

    def _has_amount(self, end: int) -> bool:
        quantity = self._quantities.after(end)
        return bool(quantity and quantity.unit and quantity.unit.use == "dose")

    def _word_before(self, start: int, skipped: Set[str] = frozenset()) -> str:
        """In the same sentence, though the full stop of 'tto.' ends none."""
        first, tokens = self._place(start), self._tokens
        for place in range(first - 1, max(first - _MOST_TOKENS, -1), -1):
            word = plain(tokens[place].form)
            if word == ".":
                clipped = plain(tokens[place - 1].form)
                return clipped if len(clipped) <= _LONGEST_CLIPPED_CUE and clipped in self._words.cues else ""
            if word == ";" or place + 1 in self._sentence_starts:
                return ""
            if word.isalnum() and word not in skipped:
                is_catalan = place > 1 and tokens[place - 1].form == "·"  # al·lèrgia
                return plain(tokens[place - 2].form) + word if is_catalan else word
        return ""

    def _word_after(self, end: int) -> str:
        place = self._place(end)
        return "" if place == len(self._tokens) or place in self._sentence_starts else plain(self._tokens[place].form)

    def _place(self, offset: int) -> int:
        return bisect_left(self._tokens, offset, key=_start)

    @cached_property
    def _sentence_starts(self) -> set[int]:
        return {first for first, _ in self._sentences}
