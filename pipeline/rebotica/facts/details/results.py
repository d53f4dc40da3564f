"""A test's first result: the figure or the word that is its own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from rebotica.facts.details.pieces import SEPARATORS, NotePiece, last_figure, piece_at
from rebotica.facts.details.result_words import ResultWords
from rebotica.facts.details.vocabulary import DetailVocabulary
from rebotica.text.quantities import Quantity

_MOST_UNKNOWN_WORDS = 5
_LONGEST_RUN = 12
_LONGEST_LIST = 16
_REACH = 60
_UNKNOWN = frozenset(["word", "link", "route", "condition"])


@dataclass
class _ResultSearch:
    """What has been met on the way from a test's name. A result in words serves if no figure follows it."""

    word: NotePiece | None = None
    unknown: int = 0
    depth: int = 0
    after_comma: bool = False
    in_reference: bool = False


class FirstResults:
    """Reads the pieces of one passage."""

    def __init__(self, pieces: Sequence[NotePiece], vocabulary: DetailVocabulary) -> None:
        self._pieces, self._words, self._same_tests = pieces, vocabulary.words, vocabulary.same_tests
        self._in_words = ResultWords(pieces, vocabulary.words)

    def of(self, at: int) -> NotePiece | None:
        first, last = self._run_of_names(at)
        if first < last:
            return self._in_run(at, first, last)
        return self._respective(at) or self._figure_before(at) or self._after(at) or self._in_words.shared(at)

    def _run_of_names(self, at: int) -> tuple[int, int]:
        """Na/K/Cl. A name in the run may have been missed."""
        first = last = at
        while at - first < _LONGEST_RUN and self._joins_name(first, -1):
            first -= 2
        while last - at < _LONGEST_RUN and self._joins_name(last, 1):
            last += 2
        return first, last

    def _joins_name(self, at: int, step: int) -> bool:
        pieces = self._pieces
        return piece_at(pieces, at + step).kind == "slash" and piece_at(pieces, at + 2 * step).kind in (
            "name",
            "word",
            "stop",
        )

    def _in_run(self, at: int, first: int, last: int) -> NotePiece | None:
        result = self._after(last)
        if not result or result.kind != "amount" or not result.quantity:
            return result or self._in_words.shared(at)
        whole, own = result.quantity, (at - first) // 2
        if len(whole.spans) == (last - first) // 2 + 1:
            start, end = whole.spans[own]
            quantity = replace(whole, start=start, figures_end=end, numbers=whole.numbers[own : own + 1], joint="")
            return replace(result, start=start, quantity=quantity)
        # One figure after two names is their ratio, unless they are two names of one test.
        names = {piece.text for piece in self._pieces[first : last + 1 : 2]}
        return result if not whole.joint and any(names <= same for same in self._same_tests) else None

    def _after(self, at: int) -> NotePiece | None:
        search = _ResultSearch()
        for place in range(at + 1, min(at + _REACH, len(self._pieces))):
            piece = self._pieces[place]
            if piece.kind == "amount":
                if not self._is_aside(place, search):
                    return self._chosen(place) if self._is_own_figure(place, at, search) else search.word
                search.in_reference = search.in_reference and search.depth > 0
            elif not self._passes(place, at, search):
                break
        return search.word

    def _is_aside(self, place: int, search: _ResultSearch) -> bool:
        """A reference range, a year, or an earlier result in brackets."""
        figure, earlier = self._pieces[place].quantity, self._pieces[place - 1].quantity
        assert figure
        is_baseline = earlier is not None and earlier.time is not None and earlier.time.tense == "baseline"
        is_dated = figure.is_year and self._pieces[place - 1].kind == "open"
        return search.in_reference or (search.depth > 0 and (is_baseline or is_dated or figure.joint == "-"))

    def _is_own_figure(self, place: int, at: int, search: _ResultSearch) -> bool:
        piece, earlier, following = self._pieces[place], self._pieces[place - 1], piece_at(self._pieces, place + 1)
        is_led = search.unknown < 2 or earlier.text in self._words["leads_to_figure"] or piece.use == "level"
        is_count = piece.use in ("form", "body") or (piece.use == "bare" and following.text in self._words["counted"])
        is_year = search.unknown > 0 and piece.quantity is not None and piece.quantity.is_year
        if not is_led or is_count or is_year or self._belongs_to_next(place, at):
            return False
        # `sodio, 138; potasio, 4`
        stands_alone = self._pieces[place - 2].kind == "name" and following.kind in ("semicolon", "nothing")
        return not search.after_comma or (not search.word and (piece.use == "level" or stands_alone))

    def _belongs_to_next(self, place: int, at: int) -> bool:
        """`… y 197 mg/dl de glucosa`."""
        pieces = self._pieces
        if piece_at(pieces, place + 1).text not in self._words["of"] or piece_at(pieces, place + 2).kind != "name":
            return False
        return any(piece.kind in SEPARATORS or piece.text in self._words["with"] for piece in pieces[at:place])

    def _passes(self, place: int, at: int, search: _ResultSearch) -> bool:
        """Whether the test's figure may still follow a piece that is none."""
        piece = self._pieces[place]
        if piece.kind in ("result", "result_noun"):
            return self._passes_result_word(place, at, search)
        if piece.kind == "name":
            return self._is_same_test(place, at, search)
        if piece.kind in ("open", "close"):
            search.depth += 1 if piece.kind == "open" else -1
            search.in_reference = False
        elif piece.kind in ("reference", "goal") or (piece.kind == "stop" and search.depth > 0):
            search.in_reference = True
        elif piece.kind == "comma":
            search.after_comma = (
                search.depth <= 0 and piece_at(self._pieces, place + 1).text not in self._words["which"]
            )
        elif piece.kind in _UNKNOWN:
            search.unknown += search.depth <= 0 or bool(search.word)
            return not search.after_comma and search.unknown <= (1 if search.word else _MOST_UNKNOWN_WORDS)
        return piece.kind != "semicolon" and not (piece.kind in ("and", "stop") and search.depth <= 0)

    def _passes_result_word(self, place: int, at: int, search: _ResultSearch) -> bool:
        piece, leads_on = self._pieces[place], self._in_words.leads_to_names(place)
        if search.word and search.depth > 0 and piece.text in self._words["normal"]:
            search.in_reference = True
        elif piece.kind == "result_noun" and (
            search.unknown or leads_on or piece.text.split()[-1] in self._words["of"]
        ):
            search.unknown += 1
        elif search.after_comma or (leads_on and self._in_words.before(at)):
            return False
        elif not search.word:
            search.word, search.unknown = piece, 0
        return True

    def _is_same_test(self, place: int, at: int, search: _ResultSearch) -> bool:
        """`antígeno prostático (PSA)` and `colesterol LDL` name one test twice, and `PCR Hb` two tests."""
        pieces = self._pieces
        is_bracketed = pieces[place - 1].kind == "open" and piece_at(pieces, place + 1).kind in ("close", "slash")
        if is_bracketed and search.depth > 0 and not search.word:
            return True
        return place == at + 1 and pieces[at].text.split()[0] in self._words["first_of_name"]

    def _chosen(self, at: int) -> NotePiece:
        """`Sube de 1,2 a 2,1` gives where it ends. A series may give its unit only once, at its end."""
        pieces, result = self._pieces, self._pieces[at]
        figure, following = result.quantity, piece_at(pieces, at + 1)
        assert figure
        if result.text in "0123" and (following.text, following.start) == ("+", result.end):
            return replace(result, kind="result", end=result.end + 1, quantity=None)  # a grade: 3+
        if result.use == "dose" and following.kind == "amount":  # in Cl 112 Mg 1,5 the unit is the next test
            return replace(result, end=figure.figures_end, quantity=replace(figure, unit=None, end=figure.figures_end))
        if figure.joint in self._words["to"] and pieces[at - 1].text in self._words["of"]:
            return last_figure(result)
        return result

    def _figure_before(self, at: int) -> NotePiece | None:
        """`197 mg/dl de glucosa`."""
        pieces = self._pieces
        figure = piece_at(pieces, at - 2)
        if figure.kind != "amount" or pieces[at - 1].text not in self._words["of"] or figure.use == "body":
            return None
        if figure.use == "bare" and len(figure.text) == 1:  # componente 4 del complemento
            return None
        return None if piece_at(pieces, at - 3).kind == "name" or figure.text.endswith("mm") else figure

    def _respective(self, at: int) -> NotePiece | None:
        """`A y B de 12 y 30 U/l`, with or without `respectivamente`."""
        names = [*reversed(list(self._listed_names(at, -1))), at, *self._listed_names(at, 1)]
        figures = self._listed_figures(names[-1]) if len(names) > 1 else []
        if len(figures) != len(names):
            return None
        own = figures[names.index(at)]
        return replace(own, quantity=with_unit_of(own.quantity, figures[-1].quantity)) if own.quantity else None

    def _listed_figures(self, last_name: int) -> list[NotePiece]:
        figures: list[NotePiece] = []
        for piece in self._pieces[last_name + 1 : last_name + _LONGEST_LIST]:
            if piece.kind == "amount":
                figures.append(piece)
            elif piece.kind in ("name", "semicolon") or (figures and piece.kind not in SEPARATORS):
                is_counted = piece.kind in ("word", "stop") and piece.text not in self._words["respectively"]
                return [] if is_counted else figures  # 12 y 9.000 leucocitos
        return figures

    def _listed_names(self, at: int, step: int) -> Iterator[int]:
        """The places of the names that are listed with this one, in one direction."""
        is_parted = False
        for place in range(at + step, at + step * _LONGEST_LIST, step):
            kind = piece_at(self._pieces, place).kind
            if kind == "name" and is_parted:
                yield place
            elif kind != "filler" and kind not in SEPARATORS:
                return
            is_parted = kind in SEPARATORS or (is_parted and kind == "filler")


def with_unit_of(figure: Quantity, other: Quantity | None) -> Quantity:
    """A figure without a unit takes the other's."""
    if figure.unit or not other or not other.unit:
        return figure
    return replace(figure, unit=other.unit, unit_start=other.unit_start, end=other.end)
