"""The specimen in which each test of a note was measured."""

import re
from bisect import bisect_left, bisect_right
from functools import cached_property
from typing import NamedTuple

from rebotica.document import Document
from rebotica.measurements.measures import Measures
from rebotica.measurements.scales import ARTERIAL, BLOOD
from rebotica.text.quantities import quantities_of

URINE = "urine"
_REACH_OF_HEADING = 900
_REACH_OF_LABEL = 200
_OWN_SPECIMEN = r"[\s(]*+(?:(?:<in>|<of>) (?:<article> )?)?"
_LATE_SPECIMEN = r" <in> (?:<article> )?"
_COLON = re.compile(r"[^\d.,;:]{0,30}:")
_DIGIT = re.compile(r"\d")


class SpecimenWord(NamedTuple):
    start: int
    end: int
    specimen: str


class Specimens:
    def __init__(self, document: Document, measures: Measures) -> None:
        self._document, self._measures = document, measures
        self._quantities = quantities_of(document)

    def of(self, start: int, end: int) -> tuple[str, ...]:
        """The specimens that a test at `text[start:end]` may be of. Where the note names none, it is blood."""
        following = bisect_left(self._starts, start)
        for word in self._words[following : following + 1]:
            if word.start < end or self._is_attached(end, word):
                return (word.specimen,)
        for word in reversed(self._words[max(following - 6, 0) : following]):
            if start - word.end <= _REACH_OF_HEADING and self._is_label(word):
                return self._under(word, start)
        return (BLOOD,)

    @cached_property
    def _words(self) -> list[SpecimenWord]:
        folded, specimens = self._quantities.folded, self._measures.specimens
        return [
            SpecimenWord(folded.outward(word.start()), folded.outward(word.end()), specimens[" ".join(word[0].split())])
            for word in self._measures.specimen_pattern.finditer(folded.text)
        ]

    @cached_property
    def _starts(self) -> list[int]:
        return [word.start for word in self._words]

    @cached_property
    def _sentence_starts(self) -> list[int]:
        return [self._document.tokens[sentence.first].start for sentence in self._document.sentences]

    def _is_attached(self, end: int, word: SpecimenWord) -> bool:
        """`sodio en orina`, or `glucosa de 40 en LCR`."""
        if word.start - end > 40:
            return False
        figure = self._quantities.after(end)
        if figure and figure.end <= word.start:
            return self._joins(_LATE_SPECIMEN, figure.end, word.start) and not _COLON.match(
                self._document.text, word.end
            )
        return self._joins(_OWN_SPECIMEN, end, word.start)

    def _joins(self, pattern: str, start: int, end: int) -> bool:
        folded = self._quantities.folded
        joint = self._quantities.grammar.pattern(pattern)
        return joint.fullmatch(folded.text, folded.inward(start), folded.inward(end)) is not None

    def _is_label(self, word: SpecimenWord) -> bool:
        """A word with a result of its own, as in `sodio en orina 40`, says nothing of the tests after it."""
        opens_sentence = word.start - self._sentence_around(word.start)[0] < 3
        has_colon = self._document.text.startswith(":", word.end)
        return (opens_sentence and has_colon) or not self._quantities.result_follows(word.end)

    def _under(self, label: SpecimenWord, offset: int) -> tuple[str, ...]:
        """Urine is often named in passing among results in blood, so only a label or a heading makes it sure."""
        text, (start, end) = self._document.text, self._sentence_around(label.start)
        is_heading = not _DIGIT.search(text, label.end + 8, end) and not text[start:end].rstrip().endswith(".")
        is_labelled = _COLON.match(text, label.end) is not None
        if (is_heading and end - start < 60) or (offset < end and is_labelled):
            return (label.specimen,)
        if offset >= end and (label.specimen == ARTERIAL or not is_labelled or offset - end > _REACH_OF_LABEL):
            return (BLOOD,)
        return (URINE, BLOOD) if label.specimen == URINE else (label.specimen,)

    def _sentence_around(self, offset: int) -> tuple[int, int]:
        starts = self._sentence_starts
        following = bisect_right(starts, offset)
        return starts[following - 1] if following else 0, (
            starts[following : following + 1] or [len(self._document.text)]
        )[0]
