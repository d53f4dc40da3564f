"""Directions about a mention, from its own clause.

A drug may head an `item` of a list, and be `infused`. A cue says how it is ordered, as `started` or `given`. What a
clause denies may be `ruled_out`. Words that are no mention, but stand for a drug, are `everyday`.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from rebotica.document import Direction
from rebotica.facts.lists import steps
from rebotica.facts.lists.cues import CuedClause, PlacedDrug
from rebotica.facts.lists.kinds import OUTWEIGH_STATUS
from rebotica.facts.lists.outweighing import opens_list, weigh_statuses
from rebotica.facts.lists.scopes import add_cues
from rebotica.facts.lists.unread_doses import add_unread_doses
from rebotica.text.folded import words_of

_OF_ALL_DRUGS = ("swapped", "preventive")


def directions_of(clauses: Sequence[CuedClause]) -> Iterator[Direction]:
    is_in_list = False  # of all that the patient is to take
    for number, clause in enumerate(clauses):
        is_in_list = opens_list(clause) or (is_in_list and clause.opens_with_drug)
        if any(cue.kind == "ruled_out" for cue in clause.cues["clause"]):
            yield Direction("ruled_out", *clause.span)
        if not clause.drugs:
            continue
        yield from steps.directions_of(clause)
        found = _kinds_of_drugs(clause)
        weigh_statuses(clause, found, clauses[number + 1 : number + 2], is_in_list)
        for drug, kinds in zip(clause.drugs, found, strict=True):
            kinds -= OUTWEIGH_STATUS if drug.mention.is_corrected else set()
            start, end = drug.mention.start, drug.mention.end
            yield from (Direction(kind, start, end) for kind in sorted(kinds))
            if drug.is_everyday:
                yield clause.direction("everyday", start, end)


def _kinds_of_drugs(clause: CuedClause) -> list[set[str]]:
    shared = {cue.kind for cue in clause.cues["clause"]}.intersection(_OF_ALL_DRUGS)
    kinds = [shared | _own_kinds(clause, drug) for drug in clause.drugs]
    add_cues(clause, kinds)
    _share_injections(clause, kinds)
    _share_endings(clause, kinds)
    add_unread_doses(clause, kinds)
    return kinds


def _own_kinds(clause: CuedClause, drug: PlacedDrug) -> set[str]:
    manner = words_of(f"{drug.mention.route or ''} {drug.mention.frequency or ''}")
    facts = {
        "item": _heads_item(clause, drug),
        "infused": not clause.word_sets["infused"].isdisjoint(manner),
        "ended": drug.is_everyday and _follows_its_end(clause, drug),
        "intake_dropped": _names_a_moment(clause, drug) and _follows_its_end(clause, drug),
    }
    return {kind for kind, holds in facts.items() if holds}


def _heads_item(clause: CuedClause, drug: PlacedDrug) -> bool:
    """Whether the drug opens its clause or follows a comma or `y`, unlike that of `tos por enalapril`."""
    before = drug.first - 1 - clause.is_in("article", drug.first - 1)
    if before < 0 or not clause.words[before].isalpha():
        return before < 0 or clause.words[before] != "("
    return clause.is_in("joiner", before) and not clause.is_in("preposition", before)


def _follows_its_end(clause: CuedClause, drug: PlacedDrug) -> bool:
    """As in `Le quito el inhalador`, whose everyday words have no status."""
    verb = drug.first - 1 - clause.is_in("article", drug.first - 1)
    return clause.is_in("ends", verb) and not (clause.is_denied(verb) or clause.is_hedged(verb))


def _names_a_moment(clause: CuedClause, drug: PlacedDrug) -> bool:
    """As `el Tranxilium de la mañana` does."""
    moment = drug.stop + 1 + clause.is_in("article", drug.stop + 1)
    return clause.is_in("of", drug.stop) and clause.is_in("moment", moment)


def _share_injections(clause: CuedClause, kinds: Sequence[set[str]]) -> None:
    """In `Urbason 40 mg im y 5 mg de Polaramine`, both are given on the spot."""
    for number, (earlier, drug) in enumerate(pairwise(clause.drugs), 1):
        is_scheduled = any(each.mention.frequency or each.mention.duration for each in (earlier, drug))
        has_own_verb = any(earlier.stop <= cue.first < drug.first for cue in clause.cues["before"])
        if not (is_scheduled or has_own_verb) and ("item" in kinds[number] or drug.mention.dose):
            kinds[number] |= kinds[number - 1] & ({"given"} if drug.mention.route else {"given", "infused"})


def _share_endings(clause: CuedClause, kinds: Sequence[set[str]]) -> None:
    """Everyday words have the status of a mention that they are listed with: `No tomará el biológico ni el MTX`."""
    for number, pair in enumerate(pairwise(clause.drugs)):
        for at, (drug, other) in enumerate((pair, pair[::-1]), number):
            if drug.is_everyday and other.mention.qualifier in ("held", "stopped") and clause.are_joined(*pair):
                is_listed = all(clause.words[between] != "," for between in range(pair[0].stop, pair[1].first))
                kinds[at] |= {other.mention.qualifier} if is_listed else set()
