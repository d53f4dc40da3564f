"""Directions about a mention.

A drug may head an `item` of a list, and be `infused`. A cue in its clause says how it is ordered, as `started` or
`given`. A later sentence may say that it is `stopped`, `held` or an `allergen`, or that an allergy is `withdrawn`. What
a clause denies may be `ruled_out`.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence

from rebotica.document import Direction, Mention
from rebotica.facts.lists.cues import CuedClause, FoundCue, PlacedDrug
from rebotica.text.folded import words_of

# How many words may stand between a cue and its drug.
_REACH_BEFORE, _REACH_AFTER, _NEXT_TO = 6, 14, 2
_CLAUSES_BACK = 2  # how far a pronoun may stand from its drug
_RULED_OUT = "ruled_out"


def directions_of(clauses: Sequence[CuedClause]) -> Iterator[Direction]:
    last_allergen = None
    for number, clause in enumerate(clauses):
        if any(cue.kind == _RULED_OUT for cue in clause.cues["clause"]):
            yield Direction(_RULED_OUT, *clause.span)
        for drug, kinds in zip(clause.drugs, _kinds_of_drugs(clause), strict=True):
            yield from (Direction(kind, drug.mention.start, drug.mention.end) for kind in sorted(kinds))
            last_allergen = drug.mention if drug.mention.role == "allergen" else last_allergen
        yield from _of_last_drug(clause, clauses[max(number - _CLAUSES_BACK, 0) : number])
        if last_allergen and not clause.drugs:
            cues = clause.affirmed("last_allergen")
            yield from (clause.direction(cue.kind, last_allergen.start, last_allergen.end) for cue in cues)


def _kinds_of_drugs(clause: CuedClause) -> list[set[str]]:
    if not clause.drugs:
        return []
    shared = {cue.kind for cue in clause.cues["clause"]} - {_RULED_OUT}
    kinds = [shared | _own_kinds(clause, drug) for drug in clause.drugs]
    _add_leading_cues(clause, kinds)
    _add_following_cues(clause, kinds)
    return kinds


def _own_kinds(clause: CuedClause, drug: PlacedDrug) -> set[str]:
    manner = words_of(f"{drug.mention.route or ''} {drug.mention.frequency or ''}")
    facts = {"item": _heads_item(clause, drug), "infused": not clause.word_sets["infused"].isdisjoint(manner)}
    return {kind for kind, holds in facts.items() if holds}


def _heads_item(clause: CuedClause, drug: PlacedDrug) -> bool:
    """Whether the drug opens its clause or follows a comma or `y`, unlike that of `tos por enalapril`."""
    before = drug.first - 1 - clause.is_in("article", drug.first - 1)
    if before < 0 or not clause.words[before].isalpha():
        return before < 0 or clause.words[before] != "("
    return clause.is_in("joiner", before) and not clause.is_in("preposition", before)


def _add_leading_cues(clause: CuedClause, kinds: Sequence[set[str]]) -> None:
    """A cue is of the next drug, and of those that are listed after that one."""
    cues = clause.cues["before"]
    stops = [cue.stop for cue in cues]
    for number, drug in enumerate(clause.drugs):
        if not (nearest := bisect_right(stops, drug.first)):
            continue
        cue = cues[nearest - 1]
        if number == 0 or clause.drugs[number - 1].first < cue.first:
            reaches = drug.first - cue.stop <= _REACH_BEFORE
        else:
            reaches = "item" in kinds[number] and cue.kind in kinds[number - 1]
        if reaches:
            kinds[number].add(cue.kind)


def _add_following_cues(clause: CuedClause, kinds: Sequence[set[str]]) -> None:
    """In `Tamsulosina y alprazolam igual`, the cue is of both drugs."""
    drugs, stops = clause.drugs, [drug.stop for drug in clause.drugs]
    leading = {cue.first for cue in clause.cues["before"]}
    for cue in clause.cues["after"]:
        number = bisect_right(stops, cue.first) - 1
        is_of_next = cue.first in leading and any(
            d.first - cue.stop <= _NEXT_TO for d in drugs[number + 1 : number + 2]
        )
        if number < 0 or is_of_next or cue.first - stops[number] > _REACH_AFTER:
            continue
        kinds[number].add(cue.kind)
        while number and _are_joined(clause, drugs[number - 1], drugs[number]):
            number -= 1
            kinds[number].add(cue.kind)


def _are_joined(clause: CuedClause, left: PlacedDrug, right: PlacedDrug) -> bool:
    between = range(left.stop, right.first)
    return all(clause.words[at] == "," or clause.is_in("joiner", at) or clause.is_in("article", at) for at in between)


def _of_last_drug(clause: CuedClause, earlier: Sequence[CuedClause]) -> Iterator[Direction]:
    """That a drug is stopped in its own sentence is its status, and no direction."""
    for cue in clause.affirmed("last_drug"):
        own = [drug for drug in clause.drugs if drug.stop <= cue.first]
        meant = _likeliest(own or next((each.drugs for each in reversed(earlier) if each.drugs), []))
        if meant and (cue.kind == "allergen" or not own) and _has_no_object(cue, clause):
            is_for_a_time = cue.kind == "stopped" and clause.is_in("for_a_time", cue.stop)
            yield clause.direction("held" if is_for_a_time else cue.kind, meant.start, meant.end)


def _likeliest(drugs: Sequence[PlacedDrug]) -> Mention | None:
    """The drug that a pronoun stands for: the one that did harm, or the only one."""
    medications = [drug.mention for drug in drugs if drug.mention.role == "medication"]
    harmful = [mention for mention in medications if mention.adverse_effect] or medications
    return harmful[0] if len(harmful) == 1 else None


def _has_no_object(cue: FoundCue, clause: CuedClause) -> bool:
    """`Se retira para siempre` has none, unlike `Se retira la sonda` and `Se retira por completo el Adiro`."""
    if clause.is_in("adverb", cue.stop) or clause.is_in("for_a_time", cue.stop):
        return not any(0 <= drug.first - cue.stop <= _REACH_BEFORE for drug in clause.drugs)
    return cue.stop == len(clause.words) or clause.is_in("pause", cue.stop)
