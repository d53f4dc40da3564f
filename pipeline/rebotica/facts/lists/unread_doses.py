"""Words about a drug's dose that were not understood. The record then gives no dose, rather than a wrong one."""

from collections.abc import Sequence
from itertools import zip_longest

from rebotica.document import DETAILS
from rebotica.facts.lists.cues import CuedClause, PlacedDrug
from rebotica.facts.lists.kinds import REDOSINGS

_UNDERSTOOD = REDOSINGS | {"returns", "per_intake", "tapered", "given", "bygone", "missed", "extra"}


def add_unread_doses(clause: CuedClause, kinds: Sequence[set[str]]) -> None:
    """A drug that got no dose may have an `unread_dose`. One that got a dose may be only `half_read`."""
    known = [(drug, own) for drug, own in zip(clause.drugs, kinds, strict=True) if drug.is_known]
    first = 0
    for (drug, own), following in zip_longest(known, [drug for drug, _ in known[1:]]):
        after = range(drug.stop, following.first if following else len(clause.words))
        if drug.mention.status == "present" and drug.mention.dose:
            own |= {"half_read"} if _has_further_count(clause, drug, after) else set()
        elif drug.mention.status == "present" and not drug.mention.frequency:
            is_talked_of = _UNDERSTOOD.isdisjoint(own) and _has_dose_words(clause, range(first, after.stop))
            own |= {"unread_dose"} if is_talked_of or _has_figure(clause, after) else set()
        first = after.stop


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
