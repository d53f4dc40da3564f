"""Which drugs of a clause a cue is about: one that stands before them, or one that follows them."""

from bisect import bisect_right
from collections.abc import Sequence

from rebotica.document import DETAILS
from rebotica.facts.lists.cues import REACH_BEFORE, SHORT_REACH, CuedClause, FoundCue, PlacedDrug
from rebotica.facts.lists.kinds import REDOSINGS

_REACH_AFTER, _NEXT_TO = 14, 2  # in words
# They may stand between a drug and the verb that orders it.
_ASIDES = ("ended", "for_now", "briefly", "repeated", "further", "unsure")
_ADJACENT = ("further", "allergen", "lasting", "in_use")  # only an article may stand between these and their drug


def add_cues(clause: CuedClause, kinds: list[set[str]]) -> None:
    """`kinds` has a set for each drug of the clause."""
    _add_leading_cues(clause, [cue for cue in clause.cues["before"] if cue.kind not in _ASIDES], kinds)
    _add_leading_cues(clause, [cue for cue in clause.cues["before"] if cue.kind in _ASIDES], kinds)
    _add_following_cues(clause, kinds)


def _add_leading_cues(clause: CuedClause, cues: Sequence[FoundCue], kinds: list[set[str]]) -> None:
    """A cue is of the next drug, and of those that are listed after that one."""
    stops = [cue.stop for cue in cues]
    for number, drug in enumerate(clause.drugs):
        if not (nearest := bisect_right(stops, drug.first)):
            continue
        cue = cues[nearest - 1]
        if number == 0 or clause.drugs[number - 1].first < cue.first:
            kinds[number] |= _kinds_of_cue(clause, cue, drug) if drug.first - cue.stop <= REACH_BEFORE else set()
        elif cue.kind in REDOSINGS and not clause.are_joined(clause.drugs[number - 1], drug):
            kinds[number] |= kinds[number - 1] & {"redosed"} if "item" in kinds[number] and drug.mention.dose else set()
        elif "item" in kinds[number] or _repeats_preposition(clause, cue, drug):
            kinds[number] |= kinds[number - 1] & {cue.kind, "kept"} - {"ended"}


def _kinds_of_cue(clause: CuedClause, cue: FoundCue, drug: PlacedDrug) -> set[str]:
    """Only a verb that stands right before its drug, and is not denied, says that it is `kept` or `ended`."""
    between = [at for at in range(cue.stop, drug.first) if not clause.is_in("article", at)]
    if (between and cue.kind in _ADJACENT) or not _fits(clause, cue, drug):
        return set()
    is_plain = not clause.is_denied(cue.first) and all(clause.is_in("joiner", at) for at in between)
    if cue.kind == "ended" or _is_left_off(clause, cue):
        return {"ended"} if is_plain and not between and not clause.is_in("to_someone", cue.first - 1) else set()
    if cue.kind == "started" and clause.is_in("adds", cue.first):
        return {cue.kind, "added"}
    if cue.kind == "redosed" and clause.is_in("raises", cue.first):
        return {cue.kind, "raised"}
    is_governed = clause.is_in("preposition", cue.first - 1)  # `Renuncia a seguir con`
    is_kept = is_plain and not is_governed and cue.kind == "continued" and clause.is_in("ongoing", cue.first)
    return {cue.kind, "kept"} if is_kept else {cue.kind}


def _fits(clause: CuedClause, cue: FoundCue, drug: PlacedDrug) -> bool:
    """Whether the words mean here what their kind says."""
    if cue.kind in REDOSINGS:
        return _is_of_dose(clause, cue, drug)
    if cue.kind == "allergen":
        return _is_unsure(clause, cue, drug)
    if cue.kind == "in_use":
        return not clause.is_denied(cue.first)
    return not (clause.is_in("bygone_if_stressed", cue.first) and _lacks_its_accent(clause, cue.first))


def _is_of_dose(clause: CuedClause, cue: FoundCue, drug: PlacedDrug) -> bool:
    """In `Tensión baja con ramipril`, what is low is no dose."""
    is_apart = any(clause.is_in("circumstance", at) for at in range(cue.stop, drug.first)) and not drug.mention.dose
    return not (is_apart or clause.is_denied(cue.first) or _is_plan(clause, cue, drug))


def _is_plan(clause: CuedClause, cue: FoundCue, drug: PlacedDrug) -> bool:
    """A new dose that is only thought of leaves the old one standing."""
    return cue.kind in REDOSINGS and not drug.mention.dose and clause.is_hedged(cue.first)


def _is_unsure(clause: CuedClause, cue: FoundCue, drug: PlacedDrug) -> bool:
    """Whether the mention lacks a status, though its verb is plain."""
    return drug.mention.status is None and not (clause.is_denied(cue.first) or clause.is_hedged(cue.first))


def _lacks_its_accent(clause: CuedClause, at: int) -> bool:
    """`Llevo` is not `llevó`, in a note that has accents."""
    return clause.tokens[at].form.isascii() and not clause.text.isascii()


def _is_left_off(clause: CuedClause, cue: FoundCue) -> bool:
    """`Dejó el Adiro` ends it. `Dejo el Adiro` and `dejó Adiro` order it."""
    is_stressed = clause.is_in("ends_if_stressed", cue.first) and not clause.tokens[cue.first].form.isascii()
    return is_stressed and clause.is_in("article", cue.stop)


def _repeats_preposition(clause: CuedClause, cue: FoundCue, drug: PlacedDrug) -> bool:
    """As the second drug of `Sin cambios en el Adiro ni en el Seguril` does."""
    before = drug.first - 1 - clause.is_in("article", drug.first - 1)
    is_listed = clause.words[before - 1] == "," or clause.is_in("joiner", before - 1)
    return is_listed and clause.words[before] in clause.words[cue.stop - 1 : cue.stop + 1]


def _add_following_cues(clause: CuedClause, kinds: list[set[str]]) -> None:
    """In `Tamsulosina y alprazolam igual`, the cue is of both drugs."""
    drugs, stops = clause.drugs, [drug.stop for drug in clause.drugs]
    leading = {cue.first for cue in clause.cues["before"]}
    for cue in clause.affirmed("after"):
        number = bisect_right(stops, cue.first) - 1
        is_of_next = (
            cue.first in leading
            and not clause.is_in("pause", cue.stop)
            and any(d.first - cue.stop <= _NEXT_TO for d in drugs[number + 1 : number + 2])
        )
        if number < 0 or is_of_next or not _reaches(clause, cue, drugs[number]) or _is_plan(clause, cue, drugs[number]):
            continue
        added = {cue.kind, "raised"} if cue.kind == "redosed" and clause.is_in("raises", cue.first) else {cue.kind}
        if _names_anchor(clause, cue, drugs[number + 1 : number + 2]):
            added.add("companion")
            kinds[number + 1].add("anchor")
        if _is_left_alone(clause, cue, number):
            kinds[number].difference_update(REDOSINGS)
        kinds[number].update(added)
        while number and clause.are_joined(drugs[number - 1], drugs[number]):
            if _is_left_alone(clause, cue, number) and not REDOSINGS.isdisjoint(kinds[number - 1]):
                break
            number -= 1
            kinds[number].update(added)


def _reaches(clause: CuedClause, cue: FoundCue, drug: PlacedDrug) -> bool:
    """What ends a course must close its dosage, unlike `náuseas los primeros días` and `y suspender el Adiro`."""
    if cue.kind == "in_use":
        return cue.first == drug.stop
    if cue.kind != "briefly":
        return cue.first - drug.stop <= _REACH_AFTER
    if clause.is_in("joiner", cue.first) and cue.stop < len(clause.words) and not clause.is_in("pause", cue.stop):
        return False
    rows = (drug.mention, *drug.mention.series)
    end = max([drug.mention.end, *(each.end for row in rows for each in row.evidence if each.fact in DETAILS)])
    return clause.is_in("until", cue.first) or clause.tokens[max(cue.first - SHORT_REACH - 1, 0)].start < end


def _is_left_alone(clause: CuedClause, cue: FoundCue, number: int) -> bool:
    """As the second drug of `Subo enalapril, furosemida igual` is."""
    drugs = clause.drugs
    is_listed = number > 0 and clause.are_joined(drugs[number - 1], drugs[number])
    return is_listed and cue.kind == "continued" and cue.first == drugs[number].stop


def _names_anchor(clause: CuedClause, cue: FoundCue, following: Sequence[PlacedDrug]) -> bool:
    """In `omeprazol mientras tome el naproxeno`, the naproxen is the `anchor` of its `companion`."""
    is_tie = clause.is_in("while", cue.first) or (cue.kind == "briefly" and clause.is_in("until", cue.first))
    return is_tie and any(drug.first - cue.stop <= SHORT_REACH for drug in following)
