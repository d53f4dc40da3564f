"""Directions about a mention that later words speak of again, as `Se lo retiro` does.

They say that a drug is `stopped`, `held`, `taken_again`, an `allergen` or given another dose, or that an allergy is
`withdrawn`. The dose that a mention has is `outdated` if it was read before those words.
"""

from collections.abc import Iterator, Sequence

from rebotica.document import DETAILS, Direction, Mention
from rebotica.facts.lists.cues import REACH_BEFORE, CuedClause, FoundCue, PlacedDrug
from rebotica.facts.lists.kinds import OUTWEIGH_STATUS, REDOSINGS

_CLAUSES_BACK, _CLAUSES_BACK_TO_HARM = 2, 6  # how far a pronoun may stand from its drug, and from one that did harm
_ENDINGS = ("stopped", "allergen")


def directions_of(clauses: Sequence[CuedClause]) -> Iterator[Direction]:
    last_allergen = None
    for number, clause in enumerate(clauses):
        yield from _of_last_drug(clause, clauses[max(number - _CLAUSES_BACK_TO_HARM, 0) : number])
        cues = clause.affirmed("last_allergen")
        drugs = [drug.mention for drug in clause.drugs if not any(cue.first <= drug.first < cue.stop for cue in cues)]
        last_allergen = next((mention for mention in drugs[::-1] if mention.role == "allergen"), last_allergen)
        if last_allergen and all(mention.role == "allergen" for mention in drugs):
            yield from (clause.direction(cue.kind, last_allergen.start, last_allergen.end) for cue in cues)


def _of_last_drug(clause: CuedClause, earlier: Sequence[CuedClause]) -> Iterator[Direction]:
    for cue in clause.affirmed("last_drug"):
        own = [drug for drug in _known(clause) if drug.stop <= cue.first]
        meant = _likeliest(own) if own else _named_last(earlier)
        if not meant or (meant.is_corrected and cue.kind in OUTWEIGH_STATUS):
            continue
        if cue.kind not in _ENDINGS:
            yield from (clause.direction(kind, meant.start, meant.end) for kind in _decided(cue, clause, meant))
        elif (cue.kind == "allergen" or not own or _is_overlooked(clause, meant)) and _has_no_object(cue, clause):
            is_for_a_time = cue.kind == "stopped" and clause.is_in("for_a_time", cue.stop)
            yield clause.direction("held" if is_for_a_time else cue.kind, meant.start, meant.end)


def _is_overlooked(clause: CuedClause, meant: Mention) -> bool:
    """That a drug is stopped in its own sentence should be its status. With a dosage, `y suspender` ends a course."""
    is_dosed = meant.dose or meant.frequency or meant.duration
    return meant.status in ("present", None) and not (
        is_dosed or meant.is_corrected or clause.is_hedged(len(clause.words))
    )


def _named_last(earlier: Sequence[CuedClause]) -> Mention | None:
    for back, drugs in enumerate(map(_known, reversed(earlier))):
        if drugs:
            meant = _likeliest(drugs)
            return meant if back < _CLAUSES_BACK or (meant and meant.adverse_effect) else None
    return None


def _known(clause: CuedClause) -> list[PlacedDrug]:
    return [drug for drug in clause.drugs if drug.is_known]


def _decided(cue: FoundCue, clause: CuedClause, meant: Mention) -> list[str]:
    """The kinds that a cue gives, unless it is for some other day: `La reanuda cuando mejore`."""
    if cue.kind in REDOSINGS:
        has_drug = any(0 <= drug.first - cue.stop <= REACH_BEFORE for drug in clause.drugs)
        if has_drug or clause.is_hedged(cue.first):
            return []
        is_read = any(each.start > clause.tokens[cue.first].start for each in meant.evidence if each.fact in DETAILS)
        return [cue.kind, "readjusted"] + ["outdated"] * (not is_read)
    is_later = any(clause.is_in("later", at) for at in range(len(clause.words)))
    return ["resumed"] if is_later or clause.is_hedged(len(clause.words)) else [cue.kind, "resumed"]


def _likeliest(drugs: Sequence[PlacedDrug]) -> Mention | None:
    """The drug that a pronoun stands for: the one that did harm, or the only one."""
    named = [drug for drug in drugs if not drug.is_everyday] or drugs
    medications = [drug.mention for drug in named if drug.mention.role == "medication"]
    harmful = [mention for mention in medications if mention.adverse_effect] or medications
    return harmful[0] if len(harmful) == 1 else None


def _has_no_object(cue: FoundCue, clause: CuedClause) -> bool:
    """`Se retira para siempre` has none, unlike `Se retira la sonda` and `Se retira por completo el Adiro`."""
    has_pronoun = clause.is_in("to_someone", cue.first) and clause.is_in("it", cue.first + 1)
    if has_pronoun and clause.is_in("article", cue.stop):  # `se la quitó su psiquiatra`
        return True
    is_relative = clause.is_in("relative", cue.first - 1 - clause.is_in("to_someone", cue.first - 1))
    if is_relative and clause.is_in("adverb", cue.stop):  # `cinarizina, que le suspendo hoy`
        return True
    if clause.is_in("adverb", cue.stop) or clause.is_in("for_a_time", cue.stop):
        return not any(0 <= drug.first - cue.stop <= REACH_BEFORE for drug in clause.drugs)
    return cue.stop == len(clause.words) or clause.is_in("pause", cue.stop)
