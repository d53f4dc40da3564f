"""Words about a drug's dose that were not understood. The record then gives no dose, rather than a wrong one."""

from collections.abc import Sequence
from itertools import zip_longest

from rebotica.document import DETAILS
from rebotica.facts.lists.cues import CuedClause, PlacedDrug
from rebotica.facts.lists.kinds import REDOSINGS

_UNDERSTOOD = REDOSINGS | {"returns", "per_intake", "tapered", "given", "bygone", "missed", "extra"}


def add_unread_doses(clause: CuedClause, kinds: Sequence[set[str]]) -> None:
    """A drug may have an `unread_dose`, or one that is `half_read`, or that may be only a `further_intake`."""
    known = [(drug, own) for drug, own in zip(clause.drugs, kinds, strict=True) if drug.is_known]
    first = 0
    for (drug, own), following in zip_longest(known, [drug for drug, _ in known[1:]]):
        stop = following.first if following else len(clause.words)
        if drug.mention.status == "present":
            judge = _doubts_of_dose if drug.mention.dose else _doubts_without_dose
            own |= judge(clause, drug, own, range(first, stop))
        first = stop


def _doubts_without_dose(clause: CuedClause, drug: PlacedDrug, own: set[str], around: range) -> set[str]:
    is_unexplained = _UNDERSTOOD.isdisjoint(own)
    is_split = is_unexplained and any(clause.is_in("portion", at) and _is_news(clause, at) for at in around)
    if drug.mention.frequency:
        return {"half_read"} if is_split else set()
    is_talked_of = is_split or (is_unexplained and _has_dose_words(clause, around))
    return {"unread_dose"} if is_talked_of or _has_figure(clause, range(drug.stop, around.stop)) else set()


def _doubts_of_dose(clause: CuedClause, drug: PlacedDrug, own: set[str], around: range) -> set[str]:
    after = range(drug.stop, around.stop)
    if _has_further_count(clause, drug, after) or _is_step(clause, drug, after):
        return {"half_read"}
    return {"further_intake"} if any(clause.is_in("further_intake", at) for at in around) else set()


def _is_step(clause: CuedClause, drug: PlacedDrug, after: range) -> bool:
    """`Aldactone baja 50 mg` may be by that much, or to it."""
    starts = {each.start for each in drug.mention.evidence if each.fact == "dose"}
    verbs = (at for at in after[:-1] if clause.is_in("raises", at) or clause.is_in("lowers", at))
    return any(clause.tokens[at + 1].start in starts for at in verbs)


def _has_figure(clause: CuedClause, after: range) -> bool:
    """A figure in milligrams follows the drug, so the old dose may no longer hold."""
    for at in after[1:]:
        is_figure = clause.words[at - 1][0].isdigit() and "/" not in clause.words[at : at + 2]
        if is_figure and clause.is_in("dose_unit", at):
            return _is_news(clause, at)
    return False


def _has_dose_words(clause: CuedClause, around: range) -> bool:
    """As `Le retoco la dosis de atenolol` has. `A la misma dosis` changes nothing."""
    if any(clause.is_in("as_before", at) or clause.is_in("same", at) for at in around):
        return False
    return any(clause.is_in("dose_talk", at) and _is_news(clause, at) for at in around)


def _has_further_count(clause: CuedClause, drug: PlacedDrug, after: range) -> bool:
    """As `De los seis comprimidos de tiamazol nos quedamos con dos` has."""
    for at in after:
        is_bare = at + 1 == len(clause.words) or clause.is_in("after_count", at + 1) or clause.is_in("pause", at + 1)
        if clause.is_in("count", at) and is_bare and not drug.mention.series and _is_news(clause, at):
            return True
    return False


def _is_news(clause: CuedClause, at: int) -> bool:
    """Whether the word is no plan, and no part of what was read for any drug."""
    start = clause.tokens[at].start
    rows = (row for drug in clause.drugs for row in (drug.mention, *drug.mention.series))
    is_read = any(each.start <= start < each.end for row in rows for each in row.evidence if each.fact in DETAILS)
    return not (is_read or clause.is_hedged(at) or clause.is_denied(at))
