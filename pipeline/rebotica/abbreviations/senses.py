"""How later stages read the senses that were chosen."""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from operator import attrgetter
from typing import NamedTuple

from rebotica.abbreviations.inventory import DEFINED
from rebotica.document import AbbreviationSense, Document, Mention, ShortForm
from rebotica.text.folding import clean

SURE = 0.7
_LIKELY = 0.6
_POSSIBLE = 0.4
_LEAD = 1.5
# Where the scorer is unsure, the kind of mention that a form opens, or stands in, multiplies its odds by these.
_OPENING, _INSIDE = 12.0, 1.4
# What is left of the confidence in a wording that nothing decides. It stays under any usual threshold.
_GUESS = 0.3
_MOST_WORDINGS = 4
_LONGEST_NAME = 300
_TRAILING = ".+-®"
_start = attrgetter("start")


class Wording(NamedTuple):
    """A mention with its short forms spelt out, and the chance that they were meant so."""

    text: str
    share: float = 1.0


def short_form_at(document: Document, start: int, end: int) -> ShortForm | None:
    """The short form that `text[start:end]` is, but for a sign at its end: Ca., Na+."""
    forms = document.short_forms
    place = bisect_left(forms, start, key=_start)
    if place == len(forms) or forms[place].start != start or forms[place].end > end:
        return None
    return None if document.text[forms[place].end : end].strip(_TRAILING) else forms[place]


def chosen_sense(form: ShortForm) -> AbbreviationSense | None:
    """The likeliest sense, if it is well ahead of the next."""
    best, *others = form.senses
    is_ahead = not others or best.probability >= _LEAD * others[0].probability
    return best if best.probability >= _POSSIBLE and is_ahead else None


def spell_out(document: Document, mention: Mention, kinds: Collection[str] = ()) -> list[Wording]:
    """A mention's wordings. There are several only where nothing decides between senses of the mention's `kinds`."""
    text, forms = document.text, document.short_forms
    place = bisect_left(forms, mention.start, key=_start)
    if not mention.fragments and (place == len(forms) or forms[place].start >= mention.end):  # as most mentions are
        return [Wording(" ".join(clean(text[mention.start : min(mention.end, mention.start + _LONGEST_NAME)]).split()))]
    wordings = [Wording("")]
    for start, end in mention.fragments or [(mention.start, mention.end)]:
        done, end = start, min(end, start + _LONGEST_NAME)
        for form in forms[bisect_left(forms, start, key=_start) : bisect_left(forms, end, key=_start)]:
            if form.end > end:
                continue
            if _repeats_its_definition(text, form, start, end):
                wordings, done = _extended(wordings, text[done : form.start - 1]), form.end + 1
            elif options := _options(form.senses, kinds, _OPENING if form.start == mention.start else _INSIDE):
                wordings, done = _extended(wordings, text[done : form.start], options), form.end
        wordings = _extended(wordings, text[done:end] + " ")
    return [Wording(" ".join(clean(wording.text).split()), wording.share) for wording in wordings]


def _repeats_its_definition(text: str, form: ShortForm, start: int, end: int) -> bool:
    """True of the TC of 'tomografía computarizada (TC) de tórax'."""
    is_in_brackets = start < form.start and text[form.start - 1] == "(" and text[form.end : end].startswith(")")
    return is_in_brackets and (form.senses[0].is_backed or form.senses[0].kind == DEFINED)


def _options(senses: Sequence[AbbreviationSense], kinds: Collection[str], factor: float) -> list[Wording]:
    """Nothing where the form is best left as it is written."""
    best = senses[0]
    if best.probability < SURE:
        weights = [sense.probability * (factor if sense.kind in kinds else 1) for sense in senses]
        total = sum(weights) + 1 - sum(sense.probability for sense in senses)
        if max(weights) < _LIKELY * total:
            own = [sense for sense in senses if sense.kind in kinds and sense.wording]
            return [Wording(sense.wording, _GUESS) for sense in own if factor == _OPENING]
        best = senses[weights.index(max(weights))]
    return [Wording(best.wording)] if best.wording else []


def _extended(wordings: Sequence[Wording], words: str, options: Sequence[Wording] = (Wording(""),)) -> list[Wording]:
    longer = [Wording(old.text + words + new.text, old.share * new.share) for old in wordings for new in options]
    return longer[:_MOST_WORDINGS]
