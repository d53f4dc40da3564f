"""Abbreviations in a mention, spelt out by the document's own definitions or else by the list of hospital usage."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

from rebotica.document import Document
from rebotica.linking.clinical.senses import spelling_of
from rebotica.linking.clinical.stored import Reading, StoredWords
from rebotica.text.folding import clean

_PIECE = re.compile(r"[^\W\d_]+|\d+")
_BRACKETED = re.compile(r" \((\w+)\)")  # a definition within the mention: tomografía (TC) de tórax
_GLUED_CODE = re.compile(r"\d\w")  # TC99m and RS3PE are not TC and RS
_MOST_PIECES = 4  # D.M.2, AC x FA
_LONGEST_PIECE = 8
_CLUE_REACHES = (30, 400)  # a nearer clue outweighs any number of farther ones
_LONGEST_WHOLE_CLUE = 3
_LONGEST_NAME = 300
# What is left of the confidence in a reading that no clue speaks for. It stays under any usual threshold.
_GUESS = 0.3
_MEASURED_KIND = "L"
_NOT_A_RESULT = r"(?:19|20)\d\d\b|\d+ ?(?:lpm|lat|x['´]|años|meses|días|min|h\b|[/-]\d)"
_RESULT = re.compile(rf"[ \t]{{0,8}}(?:[:=<>]|de )?[ \t]{{0,8}}[<>]?(?!{_NOT_A_RESULT})\d", re.IGNORECASE)


class Wording(NamedTuple):
    """A mention with its abbreviations spelt out, and the chance that they were meant so."""

    text: str
    share: float = 1.0


def definitions_in(document: Document) -> dict[str, str]:
    """The first long form that the document gives each short form."""
    return {"".join(_PIECE.findall(found.short_form)): found.long_form for found in reversed(document.abbreviations)}


def is_measured(text: str, end: int) -> bool:
    """Whether a laboratory value follows, as in 'FA 340', and not a year or a heart rate."""
    return bool(_RESULT.match(text, end))


class ShortForms:
    def __init__(self, words: StoredWords, kinds: Sequence[str]) -> None:
        self._kinds, self.sure_forms = kinds, words.sure_forms
        self._readings: dict[str, list[Reading]] = defaultdict(list)
        for reading in words.readings:
            self._readings[reading.short_form.lower()].append(reading)

    def spell_out(self, text: str, start: int, end: int, defined: Mapping[str, str]) -> list[Wording]:
        """The wordings of `text[start:end]`. There are several only where nothing decides an abbreviation."""
        written = clean(text[start : min(end, start + _LONGEST_NAME)])
        if self._names_measurement(written) and is_measured(text, end):
            return [Wording(wording.text, _GUESS) for wording in self.spell_out(written, 0, len(written), defined)]
        written = _BRACKETED.sub(lambda found: "" if found[1] in defined else found[0], written)
        pieces = list(_PIECE.finditer(written))
        wordings, done, position = [Wording("")], 0, 0
        while position < len(pieces):
            is_short = len(pieces[position][0]) <= _LONGEST_PIECE
            count, readings = self._longest_at(pieces, position, defined) if is_short else (1, [])
            if readings:
                contexts = [text[max(0, start - reach) : start + len(written) + reach] for reach in _CLUE_REACHES]
                before = written[done : pieces[position].start()]
                meanings = _meanings(readings, contexts)
                wordings = [
                    Wording(wording.text + before + meaning.text, wording.share * meaning.share)
                    for wording in wordings[:2]
                    for meaning in meanings
                ]
                done = pieces[position + count - 1].end()
            position += count
        return [Wording(" ".join((wording.text + written[done:]).split()), wording.share) for wording in wordings]

    def _names_measurement(self, form: str) -> bool:
        return any(reading.kind == _MEASURED_KIND for reading in self._readings.get(form.lower(), ()))

    def _longest_at(
        self, pieces: Sequence[re.Match[str]], position: int, defined: Mapping[str, str]
    ) -> tuple[int, list[Reading]]:
        found: tuple[int, list[Reading]] = (1, [])
        form = ""
        for count, piece in enumerate(pieces[position : position + _MOST_PIECES], 1):
            if count > 1 and not _continues(pieces[position + count - 2], piece):
                break
            form += piece[0]
            if _GLUED_CODE.match(piece.string, piece.end()) and not piece[0].isdecimal():
                continue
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
    gap = piece.string[previous.end() : piece.start()]
    return gap in ("", ".", "-") or (gap == " " and (previous[0] in "xX" or piece[0] in "xX"))


def _meanings(readings: Sequence[Reading], contexts: Sequence[str]) -> list[Wording]:
    if len(readings) == 1 and readings[0].is_default:
        return [Wording(readings[0].long_form)]
    spelt = [f" {spelling_of(context)} " for context in contexts]
    support = [[_count_clues(reading, words) for words in spelt] for reading in readings]
    likeliest = [reading for reading, clues in zip(readings, support, strict=True) if clues == max(support)]
    likeliest = [reading for reading in likeliest if reading.is_default] or likeliest
    is_decided = len(likeliest) == 1 and (any(max(support)) or likeliest[0].is_default)
    return [Wording(reading.long_form, 1.0 if is_decided else _GUESS) for reading in likeliest]


def _count_clues(reading: Reading, words: str) -> int:
    return sum(_as_searched(clue) in words for clue in reading.clues)


@cache
def _as_searched(clue: str) -> str:
    """A clue is the start of a word, or a whole one if it is short."""
    spelt = spelling_of(clue)
    return f" {spelt} " if len(clue) <= _LONGEST_WHOLE_CLUE else f" {spelt}"
