"""A dose that moves by a figure, and not to one: `Subo la sertralina en 50 mg`, `Bajamos otros 2,5 mg`."""

from collections.abc import Iterator

from rebotica.document import Direction
from rebotica.facts.lists.cues import REACH_BEFORE, CuedClause, PlacedDrug

_KIND_OF_VERB = {"raises": "raised_by", "adds": "raised_by", "lowers": "lowered_by"}


def directions_of(clause: CuedClause) -> Iterator[Direction]:
    """A direction's words are the figure with its unit. A step that comes `cada semana` is a taper's."""
    undosed = [drug for drug in clause.drugs if drug.is_known and not drug.mention.dose]
    for unit in range(2, len(clause.words)) if undosed else ():
        is_step = clause.is_in("dose_unit", unit) and not clause.is_in("target", unit - 2)
        verb = _verb_before(clause, unit - 1) if is_step and not clause.is_in("each", unit + 1) else None
        if verb and (drug := _only_drug(undosed, verb[0], unit)):
            words = clause.text[clause.tokens[unit - 1].start : clause.tokens[unit].end]
            yield Direction(verb[1], drug.mention.start, drug.mention.end, words)


def _verb_before(clause: CuedClause, figure: int) -> tuple[int, str] | None:
    for at in range(figure - 1, max(figure - REACH_BEFORE, 0) - 1, -1):
        if kind := next((kind for verbs, kind in _KIND_OF_VERB.items() if clause.is_in(verbs, at)), None):
            return None if clause.is_denied(at) or clause.is_hedged(at) else (at, kind)
        if clause.is_in("pause", at):
            return None
    return None


def _only_drug(drugs: list[PlacedDrug], verb: int, unit: int) -> PlacedDrug | None:
    near = [drug for drug in drugs if verb < drug.first <= unit + REACH_BEFORE + 1]
    return near[0] if len(near) == 1 else None
