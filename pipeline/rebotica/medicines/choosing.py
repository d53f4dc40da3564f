"""Whether the context bears a name out, and in which sense: 'calcio 500 mg' is a medicine, 'calcio 9,1' an analyte."""

from collections.abc import Sequence
from typing import NamedTuple

from rebotica.abbreviations.inventory import Needs
from rebotica.medicines.context import NameContext
from rebotica.medicines.medicine import ANALYTE, BRAND, CLASS, EXACT, Medicine

_LONGEST_ACRONYM = 5


class PossibleName(NamedTuple):
    """`text[start:end]` with all that it may stand for, the surest first."""

    start: int
    end: int
    senses: Sequence[Medicine]
    parts: tuple["PossibleName", ...] = ()  # the drugs of a combination, where each is named


def choose_senses(context: NameContext, names: Sequence[PossibleName]) -> list[Medicine | None]:
    """The sense of each name, by its own context or else by its neighbours in a list. The names are in order."""
    chosen = [_sense_alone(context, name) for name in names]
    forwards = [(place, place - 1) for place in range(1, len(names))]
    backwards = [(before, place) for place, before in reversed(forwards)]
    for place, beside in forwards + backwards:
        if not chosen[place] and (neighbour := chosen[beside]):
            chosen[place] = _sense_in_list(context, names[place], names[beside], neighbour)
    return [sense or _sure_sense(name) for name, sense in zip(names, chosen, strict=True)]


def _sense_alone(context: NameContext, name: PossibleName) -> Medicine | None:
    if len(name.senses) == 1 and (sure := _sure_sense(name)):
        return sure
    return next((sense for sense in name.senses if _is_borne_out(context, name, sense)), None)


def _sure_sense(name: PossibleName) -> Medicine | None:
    return name.senses[0] if name.senses and name.senses[0].needs == Needs.NOTHING else None


def _is_borne_out(context: NameContext, name: PossibleName, sense: Medicine) -> bool:
    if sense.kind == ANALYTE:
        return context.has_result_with_unit(name.end) if sense.needs > Needs.CONTEXT else context.has_result(name.end)
    return context.has_dose(name.end) or (_may_lack_dose(context, name, sense) and _is_given(context, name, sense))


def _is_given(context: NameContext, name: PossibleName, sense: Medicine) -> bool:
    """Whether the words around the name treat it as a drug."""
    start, end = name.start, name.end
    if sense.kind == CLASS and _is_acronym(context.text[start:end]):
        if context.follows_linking_word(start) and context.stands_alone(end):
            return True
    elif sense.kind == CLASS and context.is_noun(start):
        return True
    may_follow_article = sense.kind == BRAND or sense.match != EXACT or sense.needs == Needs.NOTHING
    return (context.has_cue(start, may_follow_article) and context.stands_alone(end)) or context.has_route(
        end, not sense.needs
    )


def _is_acronym(name: str) -> bool:
    return len(name) <= _LONGEST_ACRONYM and not name[1:].islower()


def _may_lack_dose(context: NameContext, name: PossibleName, sense: Medicine) -> bool:
    """A brand that is also a word needs a dose unless it is written with its capital."""
    is_word = sense.kind == BRAND and sense.match == EXACT and sense.ambiguous and context.text[name.start].islower()
    return sense.needs <= Needs.CONTEXT and not is_word


def _sense_in_list(
    context: NameContext, name: PossibleName, beside: PossibleName, neighbour: Medicine
) -> Medicine | None:
    end, next_start = min(name.end, beside.end), max(name.start, beside.start)
    senses = [sense for sense in name.senses if (sense.kind == ANALYTE) == (neighbour.kind == ANALYTE)]
    if neighbour.kind == ANALYTE:
        is_listed = bool(senses) and context.has_result(name.end) and context.joins_results(end, next_start)
        return senses[0] if is_listed and not context.is_among_vital_signs(name.start) else None
    senses = [sense for sense in senses if _may_lack_dose(context, name, sense)]
    return senses[0] if senses and context.stands_alone(name.end) and context.joins_drugs(end, next_start) else None
