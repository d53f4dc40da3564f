"""Names that the network missed, or found only in part."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace

from rebotica.document import SUBSTANCES, Document, Mention
from rebotica.layers import in_order
from rebotica.medicines.catalogue import Catalogue
from rebotica.medicines.context import Context
from rebotica.medicines.medicine import ANALYTE, BRAND, CLASS, CONTEXT, EXACT, NOTHING, SHORTHAND, Medicine
from rebotica.medicines.scanning import Candidate, Scanner

_LONGEST_NOTE_LINE = 330
_NOTE_REACH = 1200
_LONGEST_BRIEF_NOTE = 700
_WARD_STYLE = ("1-0-", "0-0-1", "1-1-1", "0-1-0", " tto", "tto ", "tto:", "pte ", "namc", "plan:", "jc:")


class Finder:
    def __init__(self, catalogue: Catalogue, context: Context) -> None:
        self._scan = Scanner(catalogue)
        self._catalogue, self._context = catalogue, context

    def __call__(self, document: Document) -> Document:
        text = document.text
        others = [mention for mention in document.mentions if mention.layer not in ("", SUBSTANCES)]
        own = [mention for mention in document.mentions if mention.layer in ("", SUBSTANCES)]
        own = [mention for mention in own if not self._is_mistaken(text, mention.start, mention.end)]
        names = [
            Mention(start, end, sense.label, text[start:end], layer=SUBSTANCES)
            for (start, end, _), sense in self.names_in(document)
        ]
        return replace(document, mentions=in_order([*others, *self._merge(own, names)]))

    def names_in(self, document: Document) -> list[tuple[Candidate, Medicine]]:
        """The names that their context bears out, each with the sense that it bears out."""
        text = document.text
        candidates = [found for found in self._scan(document) if not self._is_mistaken(text, found.start, found.end)]
        chosen = [self._sense_alone(text, candidate) for candidate in candidates]
        forwards = [(place, place - 1) for place in range(1, len(candidates))]
        backwards = [(before, place) for place, before in reversed(forwards)]
        for place, beside in forwards + backwards:
            if not chosen[place] and (neighbour := chosen[beside]):
                chosen[place] = self._sense_in_list(text, candidates[place], candidates[beside], neighbour)
        senses = [sense or self._sure_sense(text, found) for found, sense in zip(candidates, chosen, strict=True)]
        return [(candidate, sense) for candidate, sense in zip(candidates, senses, strict=True) if sense]

    def _merge(self, mentions: Sequence[Mention], names: Sequence[Mention]) -> list[Mention]:
        """Both are in order, and neither overlaps itself."""
        starts, ends = [mention.start for mention in mentions], [mention.end for mention in mentions]
        replaced: set[int] = set()
        added = []
        for name in names:
            places = range(bisect_right(ends, name.start), bisect_left(starts, name.end))
            if self._is_better(name, [mentions[place] for place in places]):
                replaced.update(places)
                added.append(name)
        return [mention for place, mention in enumerate(mentions) if place not in replaced] + added

    def _is_better(self, name: Mention, rivals: Sequence[Mention]) -> bool:
        """The network's mentions stay, unless they run over a line's end or mean less than the whole name."""
        if [rival.text for rival in rivals] == [name.text]:
            is_doubted = rivals[0].label != name.label
            return is_doubted and [sense.kind for sense in self._catalogue.senses(name.text)] == [SHORTHAND]
        if any(rival.start < name.start or name.end < rival.end for rival in rivals):
            return all("\n" in rival.text and not self._catalogue.senses(rival.text) for rival in rivals)
        whole = self._catalogue.senses(name.text)[:1]
        pieces = [sense for rival in rivals for sense in self._catalogue.senses(rival.text)[:1]]
        if not whole or not pieces:
            return True
        if whole[0].kind == ANALYTE:
            return pieces[0].label != whole[0].label
        held = {ingredient for piece in pieces for ingredient in piece.ingredients}
        return held != set(whole[0].ingredients) or len(pieces) > 1 == len(held)

    def _is_wanted(self, text: str, candidate: Candidate, sense: Medicine) -> bool:
        """PharmaCoNER leaves out a broad name, so it counts only in a ward's note, or where it is a warning."""
        return (
            not sense.is_broad or self._context.has_warning(text, candidate.start) or _is_in_note(text, candidate.start)
        )

    def _is_mistaken(self, text: str, start: int, end: int) -> bool:
        """A person, a unit, or a piece of a Catalan word beside its raised dot."""
        is_cut = text.startswith(("·l", "·L"), end) or text.endswith(("l·", "L·"), 0, start)
        is_person = text[start].isupper() and self._context.follows_title(text, start)
        return is_cut or is_person or self._context.is_unit(text, start, end)

    def _sense_alone(self, text: str, candidate: Candidate) -> Medicine | None:
        """Context chooses among several senses: calcio 500 mg is a medicine, and calcio 9,1 an analyte."""
        if len(candidate.senses) == 1 and (sure := self._sure_sense(text, candidate)):
            return sure
        senses = [sense for sense in candidate.senses if self._is_wanted(text, candidate, sense)]
        return next((sense for sense in senses if self._is_borne_out(text, candidate, sense)), None)

    def _sure_sense(self, text: str, candidate: Candidate) -> Medicine | None:
        first = candidate.senses[0]
        return first if first.needs == NOTHING and self._is_wanted(text, candidate, first) else None

    def _is_borne_out(self, text: str, candidate: Candidate, sense: Medicine) -> bool:
        start, end, context = candidate.start, candidate.end, self._context
        if sense.kind == ANALYTE:
            return context.has_lab_unit(text, end) if sense.needs > CONTEXT else context.has_result(text, end)
        if context.has_dose(text, end):
            return True
        if not _is_plausible(text, candidate, sense):
            return False
        if sense.kind == CLASS and text[start + 1 : end].islower() and context.is_noun(text, start):
            return True
        may_follow_article = sense.kind == BRAND or sense.match != EXACT or sense.needs == NOTHING
        is_cued = context.has_cue(text, start, may_follow_article) and context.stands_alone(text, end)
        return is_cued or context.has_route(text, end)

    def _sense_in_list(
        self, text: str, candidate: Candidate, beside: Candidate, neighbour: Medicine
    ) -> Medicine | None:
        context = self._context
        end, next_start = min(candidate.end, beside.end), max(candidate.start, beside.start)
        for sense in candidate.senses:
            if not self._is_wanted(text, candidate, sense):
                continue
            if sense.kind == neighbour.kind == ANALYTE:
                is_result = context.has_result(text, candidate.end)
                if is_result and context.joins_results(text, end, next_start):
                    return None if context.is_among_vital_signs(text, candidate.start) else sense
            elif ANALYTE not in (sense.kind, neighbour.kind) and _is_plausible(text, candidate, sense):
                is_listed = context.joins_drugs(text, end, next_start)
                if is_listed and context.stands_alone(text, candidate.end):
                    return sense
        return None


def _is_plausible(text: str, candidate: Candidate, sense: Medicine) -> bool:
    """Whether less than a dose will do. A brand that is also a word must then have its capital."""
    is_word = sense.kind == BRAND and sense.match == EXACT and sense.ambiguous and text[candidate.start].islower()
    return sense.needs <= CONTEXT and not is_word


def _is_in_note(text: str, start: int) -> bool:
    """A ward's note is brief, or has short lines, or has its own shorthand. A case report has paragraphs of prose."""
    around = text[max(start - _NOTE_REACH, 0) : start + _NOTE_REACH].lower()
    has_short_lines = max(map(len, around.splitlines())) < _LONGEST_NOTE_LINE
    return has_short_lines or len(text) < _LONGEST_BRIEF_NOTE or any(mark in around for mark in _WARD_STYLE)
