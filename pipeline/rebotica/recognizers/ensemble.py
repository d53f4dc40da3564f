"""Joining the mentions of several runs: the four rules of Ion, Păiș and Mitrofan, and a majority vote."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum

from rebotica.document import Mention


class Rule(StrEnum):
    PRIO1 = "prio1"
    PRIO2 = "prio2"
    SMALLER = "smaller"
    LARGER = "larger"
    VOTE = "vote"


def combine(runs: Sequence[Sequence[Mention]], rule: Rule) -> tuple[Mention, ...]:
    """The rule decides between overlapping mentions. Where it cannot, the earlier run wins."""
    agreeing: dict[tuple[str, int, int], dict[int, Mention]] = defaultdict(dict)
    for position, run in enumerate(runs[::-1] if rule == Rule.PRIO2 else runs):
        for mention in run:
            agreeing[mention.label, mention.start, mention.end].setdefault(position, mention)
    groups = list(agreeing.values())
    if rule == Rule.VOTE:
        groups = sorted((group for group in groups if 2 * len(group) > len(runs)), key=len, reverse=True)
    elif rule in (Rule.SMALLER, Rule.LARGER):
        groups.sort(key=lambda group: group[min(group)].end - group[min(group)].start, reverse=rule == Rule.LARGER)
    # Mentions that one run nests are no disagreement, so a place records the runs that all its mentions came from.
    owners: dict[int, set[int]] = {}
    kept = []
    for group in groups:
        mention = _with_commonest_code(list(group.values()))
        places = range(mention.start, mention.end)
        if all(place not in owners or not owners[place].isdisjoint(group) for place in places):
            owners.update((place, owners.get(place, set(group)) & set(group)) for place in places)
            kept.append(mention)
    return tuple(sorted(kept, key=lambda mention: (mention.start, mention.end, mention.label)))


def _with_commonest_code(same: Sequence[Mention]) -> Mention:
    votes = Counter(mention.code for mention in same if mention.code)
    return replace(same[0], concept=max(same, key=lambda mention: votes[mention.code or ""]).concept)
