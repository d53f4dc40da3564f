"""Abbreviations in a mention, spelt out by the document's own definitions or else by the list of hospital usage."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rebotica.document import Document
from rebotica.linking.clinical.senses import plain_words, spelling_of
from rebotica.linking.clinical.stored import Reading
from rebotica.text.folding import clean

_PIECE = re.compile(r"[^\W\d_]+|\d+")
_MOST_PIECES = 4  # D.M.2, AC x FA
_LONGEST_PIECE = 8
_CLUE_REACH = 600
_LONGEST_WHOLE_CLUE = 3
_LONGEST_NAME = 300
# What is left of the confidence in a reading that no clue speaks for. It stays under any usual threshold.
_GUESS = 0.3


class Wording(NamedTuple):
    """A mention with its abbreviations spelt out, and the chance that they were meant so."""

    text: str
    share: float = 1.0


def definitions_in(document: Document) -> dict[str, str]:
    """The first long form that the document gives each short form."""
    return {"".join(_PIECE.findall(found.short_form)): found.long_form for found in reversed(document.abbreviations)}


class ShortForms:
    def __init__(self, readings: Sequence[Reading], kinds: Sequence[str]) -> None:
        self._kinds = kinds
        self._readings: dict[str, list[Reading]] = defaultdict(list)
        for reading in readings:
            self._readings[reading.short_form.lower()].append(reading)

    def spell_out(self, text: str, start: int, end: int, defined: Mapping[str, str]) -> list[Wording]:
        """The wordings of `text[start:end]`. There are several only where nothing decides an abbreviation."""
        written = clean(text[start : min(end, start + _LONGEST_NAME)])
        pieces = list(_PIECE.finditer(written))
        wordings, done, position = [Wording("")], 0, 0
        while position < len(pieces):
            count, readings = self._longest_at(pieces, position, defined)
            if readings:
                context = text[max(0, start - _CLUE_REACH) : start + len(written) + _CLUE_REACH]
                before = written[done : pieces[position].start()]
                meanings = _meanings(readings, context)
                wordings = [
                    Wording(wording.text + before + meaning.text, wording.share * meaning.share)
                    for wording in wordings[:2]
                    for meaning in meanings
                ]
                done = pieces[position + count - 1].end()
            position += count
        return [Wording(" ".join((wording.text + written[done:]).split()), wording.share) for wording in wordings]

    def _longest_at(
        self, pieces: Sequence[re.Match[str]], position: int, defined: Mapping[str, str]
    ) -> tuple[int, list[Reading]]:
        found: tuple[int, list[Reading]] = (1, [])
        form = ""
        for count, piece in enumerate(pieces[position : position + _MOST_PIECES], 1):
            if count > 1 and not _continues(pieces[position + count - 2], piece):
                break
            form += piece[0]
            if form in defined:
                found = count, [Reading(form, True, "", defined[form], (), True)]
            elif readings := self._fitting(form, is_alone=count == len(pieces)):
                found = count, readings
        return found

    def _fitting(self, form: str, is_alone: bool) -> list[Reading]:
        """The readings that a mention of this layer can mean."""
        listed = self._readings.get(form.lower())
        if not listed:
            return []
        readings = [reading for reading in listed if not reading.is_case_bound or reading.short_form == form]
        if not self._kinds:
            return readings if len({reading.kind for reading in readings}) == 1 else []
        for kind in self._kinds if is_alone else self._kinds[:1]:
            if own := [reading for reading in readings if reading.kind == kind]:
                return own
        # Inside a longer mention, a form of another kind is spelt out unless it has several: PCR elevada.
        return readings if not is_alone and len({reading.kind for reading in readings}) == 1 else []


def _continues(previous: re.Match[str], piece: re.Match[str]) -> bool:
    if len(previous[0]) > _LONGEST_PIECE:
        return False
    gap = piece.string[previous.end() : piece.start()]
    is_crossed = "x" in (previous[0].lower(), piece[0].lower())
    return gap in ("", ".", "-") or (gap == " " and is_crossed)


def _meanings(readings: Sequence[Reading], context: str) -> list[Wording]:
    if len(readings) == 1 and readings[0].is_default:
        return [Wording(readings[0].long_form)]
    words = f" {' '.join(plain_words(context))} "
    support = [sum(_as_searched(clue) in words for clue in reading.clues) for reading in readings]
    likeliest = [reading for reading, clues in zip(readings, support, strict=True) if clues == max(support)]
    likeliest = [reading for reading in likeliest if reading.is_default] or likeliest
    is_decided = len(likeliest) == 1 and (max(support) > 0 or likeliest[0].is_default)
    return [Wording(reading.long_form, 1.0 if is_decided else _GUESS) for reading in likeliest]


def _as_searched(clue: str) -> str:
    """A clue is the start of a word, or a whole one if it is short."""
    spelt = spelling_of(clue)
    return f" {spelt} " if len(clue) <= _LONGEST_WHOLE_CLUE else f" {spelt}"
