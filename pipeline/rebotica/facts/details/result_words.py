"""A result in words that a list of tests shares: `positivo para A y B`, `A, B y C fueron normales`."""

from collections.abc import Mapping, Sequence

from rebotica.facts.details.pieces import SEPARATORS, NotePiece, piece_at

_LONGEST_LIST = 80
_RESULTS = ("result", "result_noun")


def is_plural(result: NotePiece) -> bool:
    return result.text.endswith("s") and len(result.text) > 3


class ResultWords:
    def __init__(self, pieces: Sequence[NotePiece], words: Mapping[str, frozenset[str]]) -> None:
        self._pieces, self._words = pieces, words

    def shared(self, at: int) -> NotePiece | None:
        before = self.before(at)
        return before if before and before.kind == "result" else self._after_list(at) or before

    def leads_to_names(self, at: int) -> bool:
        ahead = self._pieces[at + 1 : at + 6]
        if not ahead or ahead[0].text not in self._words["leads_to_names"]:
            return False
        return next((piece.kind for piece in ahead if piece.kind not in ("filler", "sign")), "") == "name"

    def before(self, at: int) -> NotePiece | None:
        unknown = depth = 0
        for place in range(at - 1, max(at - _LONGEST_LIST, -1), -1):
            piece = self._pieces[place]
            depth = max(depth + (piece.kind == "close") - (piece.kind == "open"), 0)
            if depth:
                continue
            if piece.kind in _RESULTS:
                return piece if self._heads_list(place, unknown) else None
            unknown = _unknown_words(piece, unknown)
            if (
                unknown > 3
                or piece.kind in ("semicolon", "change")
                or piece.use in ("level", "dose")
                or self._stops(piece)
            ):
                break
        return None

    def _stops(self, piece: NotePiece) -> bool:
        return piece.kind == "stop" and piece.text in self._words["contrasts"]

    def _heads_list(self, at: int, unknown: int) -> bool:
        """Whether a result speaks of the names after it, the first of them `unknown` words away."""
        result, earlier, following = self._pieces[at], piece_at(self._pieces, at - 1), self._pieces[at + 1]
        if result.text in self._words["vague_result"] or following.kind in SEPARATORS:
            return False
        if result.kind == "result_noun":
            return unknown <= (3 if result.text in self._words["staining"] else 1)
        if is_plural(result) and (
            earlier.text in self._words["were"] or following.text in self._words["plural_article"]
        ):
            return True
        leads = self._words["leads_to_names"]
        return earlier.kind != "name" and any(piece.text in leads for piece in self._pieces[at + 1 : at + 3])

    def _after_list(self, at: int) -> NotePiece | None:
        unknown = depth = 0
        for place in range(at + 1, min(at + _LONGEST_LIST, len(self._pieces))):
            piece = self._pieces[place]
            depth += (piece.kind == "open") - (piece.kind == "close")
            if depth > 0:
                continue
            if piece.kind in _RESULTS:
                return piece if self._covers_list(place, is_outside_brackets=depth < 0) else None
            unknown = _unknown_words(piece, unknown) - (piece.kind == "link")
            is_figure = piece.kind == "amount" and self._pieces[place - 1].text != "-"
            if unknown > 4 or is_figure or piece.kind == "semicolon" or self._stops(piece):
                break
        return None

    def _covers_list(self, at: int, is_outside_brackets: bool) -> bool:
        result = self._pieces[at]
        is_for_all = is_plural(result) or " " in result.text or self._pieces[at - 1].text in self._words["were"]
        return (is_for_all or is_outside_brackets) and result.kind == "result" and not self.leads_to_names(at)


def _unknown_words(piece: NotePiece, so_far: int) -> int:
    """Each item of a list may have a few."""
    if piece.kind in SEPARATORS or piece.kind == "name":
        return 0
    return so_far + (piece.kind in ("word", "link"))
