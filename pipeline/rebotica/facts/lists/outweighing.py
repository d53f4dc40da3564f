"""Where a clause is plain enough that a drug is `kept` or `affirmed`, though its status says that it is not taken."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence

from rebotica.facts.lists.cues import SHORT_REACH, CuedClause, FoundCue, PlacedDrug
from rebotica.facts.lists.kinds import FEWER_INTAKES, REDOSINGS

_NEW_DOSES = REDOSINGS - {"unread_dose"}


def weigh_statuses(
    clause: CuedClause, kinds: Sequence[set[str]], following: Sequence[CuedClause], is_in_list: bool
) -> None:
    """`is_in_list`: the clause stands under a heading for all that the patient is to take."""
    list_starts = {cue.stop for cue in _whole_lists(clause)}
    for drug, own in zip(clause.drugs, kinds, strict=True):
        is_listed = drug.first in list_starts or (list_starts and "item" in own and drug.mention.dose)
        own |= {"kept"} if is_listed or not _NEW_DOSES.isdisjoint(own) else set()
        own |= {"affirmed"} if _is_affirmed(clause, drug, own) else set()
    if is_in_list and clause.opens_with_drug and clause.drugs[0].mention.dose and clause.drugs[0].mention.frequency:
        kinds[0].add("kept")
    for number in _maybe_ended(clause, following) if any("kept" in each for each in kinds) else ():
        kinds[number].discard("kept")


def opens_list(clause: CuedClause) -> bool:
    kinds = {cue.kind for cue in clause.cues["list"]}
    return not kinds.isdisjoint(("discharge_list", "complete_list")) and not _endings(clause)


def _is_affirmed(clause: CuedClause, drug: PlacedDrug, kinds: set[str]) -> bool:
    """What is `planned` is a whole prescription. Or it still works, has a next dose, or loses only one intake."""
    mention = drug.mention
    if mention.qualifier == "planned":
        is_prescribed = mention.dose and mention.frequency and not mention.when
        return bool(is_prescribed) and not clause.is_hedged(len(clause.words))
    if mention.status == "past" and "in_use" in kinds:
        return not any(clause.is_in("ends", at) for at in range(len(clause.words)))
    if mention.status == "past" and mention.qualifier in ("finished", None) and "next_dose" in kinds:
        return True
    return mention.status in ("past", "negated") and not FEWER_INTAKES.isdisjoint(kinds)


def _maybe_ended(clause: CuedClause, following: Sequence[CuedClause]) -> Iterable[int]:
    """The drugs that a word of ending may be about. In `que le suspendo`, it is only about the drug before it."""
    stops, meant = [drug.stop for drug in clause.drugs], set()
    if any(_endings(each) for each in following if not each.drugs):
        return range(len(stops))
    for cue in _endings(clause):
        if not any(clause.is_in("relative", at) for at in range(cue.first - SHORT_REACH, cue.first)):
            return range(len(stops))
        meant.add(max(bisect_right(stops, cue.first) - 1, 0))
    return meant


def _endings(clause: CuedClause) -> list[FoundCue]:
    """The `no` of `No toma más que` ends nothing, and nor does the verb of `pasa a un comprimido`."""
    last_drug = clause.drugs[-1].first if clause.drugs else 0
    doses = [cue for cue in clause.cues["after"] if cue.kind == "redosed" and cue.first > last_drug]
    doses = [cue for cue in doses if clause.is_in("few", cue.stop) or clause.is_in("intake", cue.stop + 1)]
    in_lists = {at for cue in (*_whole_lists(clause), *doses) for at in range(cue.first, cue.stop)}
    return [cue for cue in clause.cues["clause"] if cue.kind in ("ending", "swapped") and cue.first not in in_lists]


def _whole_lists(clause: CuedClause) -> list[FoundCue]:
    return [cue for cue in (*clause.affirmed("list"), *clause.cues["list_end"]) if cue.kind == "complete_list"]
