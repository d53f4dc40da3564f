"""The time that a sentence gives to a mention: `neumonía en 2015`, `Al ingreso: Cr 1,8`."""

import re
from collections.abc import Mapping, Sequence

from rebotica.document import Clause, Document, Mention
from rebotica.facts.details.pieces import NotePiece, Span
from rebotica.facts.places import has_heading
from rebotica.text.lines import BULLET
from rebotica.text.quantities import NoteQuantities, Quantity

_MOST_WORDS_TO_TIME = 3
_REACH_AFTER = 60
_REACH_OF_OPENING = 240
_MOST_ROWS_UNDER_TIME = 30
_WORD_OR_STOP = re.compile(r"[a-z]+|[,;:()]|\d+")


class Times:
    """Reads the times of one note. Only a clause that holds a telltale word or figure is scanned for them."""

    def __init__(self, document: Document, quantities: NoteQuantities, words: Mapping[str, frozenset[str]]) -> None:
        self._document, self._quantities, self._words = document, quantities, words
        self._times: dict[int, list[Quantity]] = {}
        self._above: dict[int, Span | None] = {}

    def of(self, mention: Mention, number: int) -> Span | None:
        """Of a mention that has no figures of its own, in the clause with that number."""
        times = self._in_clause(number)
        if not times:
            return None
        following = next((time for time in times if time.start >= mention.end), None)
        if following and self._is_attached(mention.end, following, number):
            return following.start, following.end
        return self.before(mention, number)

    def before(self, mention: Mention, number: int) -> Span | None:
        """A time that opens the sentence, ends in a colon, or leads straight to the mention."""
        earlier = [time for time in self._in_clause(number) if time.end <= mention.start]
        if not earlier or mention.start - earlier[-1].end > _REACH_OF_OPENING or earlier[-1].is_year:
            return None
        time = earlier[-1]
        between = self._terms(time.end, mention.start)
        if not self._words["ends_time"].isdisjoint(between) or self._counts_from(time, between):
            return None
        if ";" in between and ":" not in between:
            return None
        is_label = ":" in between[:2] or self._opening(number) is time or self._opens_phrase(time, number)
        is_joined = 0 < len(between) <= _MOST_WORDS_TO_TIME and between[0] in self._words["joins_time"]
        return (time.start, time.end) if is_label or (is_joined and "," not in between) else None

    def above(self, number: int) -> Span | None:
        """The time of the line that heads a run of results: `Analítica del 12/03:`."""
        if number not in self._above:
            self._above[number] = self._time_above(number)
        return self._above[number]

    def _time_above(self, number: int) -> Span | None:
        document = self._document
        for earlier in range(number - 1, max(number - _MOST_ROWS_UNDER_TIME, -1), -1):
            clause, following = document.clauses[earlier], document.clauses[earlier + 1]
            if has_heading(document, following) or not self._is_row_of_results(following):
                break
            if times := self._in_clause(earlier):
                is_label = ":" in self._terms(times[0].end, clause.end)[:2] or not self._terms(times[0].end, clause.end)
                return (
                    (times[0].start, times[0].end) if self._opening(earlier) and is_label and len(times) == 1 else None
                )
        return None

    def _counts_from(self, time: Quantity, between: Sequence[str]) -> bool:
        """In `dos días después de la cirugía` the time is not the surgery's."""
        is_relative = time.time is not None and not (time.time.year or time.time.month or time.time.away)
        return is_relative and 0 < len(between) < 6 and between[0] in self._words["of"] and "," not in between

    def _is_row_of_results(self, clause: Clause) -> bool:
        terms = self._terms(clause.start, min(clause.end, clause.start + 40))[:4]
        return any(term.isdecimal() for term in terms[1:]) and self._words["parts_from_time"].isdisjoint(terms)

    def _in_clause(self, number: int) -> list[Quantity]:
        if number not in self._times:
            self._times[number] = self._times_in(number)
        return self._times[number]

    def _times_in(self, number: int) -> list[Quantity]:
        folded, (start, end) = self._quantities.folded, self._document.clauses[number]
        first = folded.inward(start)
        times: list[Quantity] = []
        for telltale in self._quantities.grammar.time_telltale.finditer(" " + folded.text[first : folded.inward(end)]):
            offset = folded.outward(first + telltale.start())
            if not times or offset >= times[-1].end:
                found = self._quantities.around(offset, start, end)
                if found and (found.is_year or (found.time and found.time.tense not in ("baseline", "within"))):
                    times.append(found)
        return times

    def _opening(self, number: int) -> Quantity | None:
        start, end = self._document.clauses[number]
        bullet = BULLET.match(self._document.text, start, end)
        first = self._in_clause(number)[0]
        before = self._terms(min(bullet.end(), first.start) if bullet else start, first.start)
        return first if all(term in self._words["opens_time"] or term in "(:" for term in before) else None

    def _opens_phrase(self, time: Quantity, number: int) -> bool:
        """`…, en 2015 neumonía`, but not `neumonía, en 2015, y TEP`."""
        start = self._document.clauses[number].start
        before, after = self._terms(max(time.start - 4, start), time.start), self._terms(time.end, time.end + 4)
        return before[-1:] in ([","], [";"], [":"]) and after[:1] not in ([","], [";"], [")"])

    def _is_attached(self, end: int, time: Quantity, number: int) -> bool:
        if time.start - end > _REACH_AFTER:
            return False
        between = self._terms(end, time.start)
        rest = self._terms(time.end, min(time.end + 12, self._document.clauses[number].end))
        ends_phrase = not rest or rest[0] in ",;)"
        if time.is_year and not (ends_phrase and set(between) <= {"(", ":"} | self._words["of"]):
            return False
        if (
            ";" in between
            or rest[:1] == [":"]
            or ("," in between and not (between[0] == "," and len(between) < 3 and ends_phrase))
        ):
            return False
        words = [term for term in between if term.isalpha()]
        return len(words) <= _MOST_WORDS_TO_TIME and self._words["parts_from_time"].isdisjoint(words)

    def _terms(self, start: int, end: int) -> list[str]:
        folded = self._quantities.folded
        return _WORD_OR_STOP.findall(folded.text, folded.inward(start), folded.inward(end))


def span_of(piece: NotePiece | None) -> Span | None:
    return (piece.start, piece.end) if piece else None
