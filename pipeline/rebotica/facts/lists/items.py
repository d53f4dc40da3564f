"""Directions about a list, over whose items they reach.

It is a `home_list`, a `complete_list`, a `discharge_list` or a `ward_list`, or mere `orders`.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby

from rebotica.document import Direction, Document
from rebotica.facts.lists.cues import CuedClause, FoundCue

_LIST_OF_SECTION = {"home_medication": "home_list", "treatment": "orders", "plan": "orders"}
_WORDS_AFTER_HEADING = 4
_SHORTEST_RUN = 3


def directions_of(clauses: Sequence[CuedClause], document: Document) -> Iterator[Direction]:
    for section in document.sections:
        if kind := _LIST_OF_SECTION.get(section.kind):
            heading = " ".join(document.text[section.start : section.heading_end].split())
            yield Direction(kind, section.start, section.end, heading)
    for number, clause in enumerate(clauses):
        for kind, cue in {cue.kind: cue for cue in clause.affirmed("list")[::-1] if _leads_in(cue, clause)}.items():
            yield clause.direction(kind, clause.tokens[cue.first].start, _end_of_items(clauses, number))
        for cue in clause.cues["list_end"][:1]:
            if (start := _start_of_items(clauses, number)) is not None:
                yield clause.direction(cue.kind, start)
    yield from _runs(clauses)


def _leads_in(cue: FoundCue, clause: CuedClause) -> bool:
    """The words are a heading, or a drug follows them at once. `Toma solo medio comprimido de Seguril` is no list."""
    words = clause.words
    following = next((drug.first for drug in clause.drugs if drug.first >= cue.stop), None)
    if following is None:
        rest = words[cue.stop : words.index("(", cue.stop) if "(" in words[cue.stop :] else None]
        return words[-1] == ":" or (not clause.drugs and len(rest) <= _WORDS_AFTER_HEADING)
    if len(clause.drugs) <= 2 and _is_for_one_purpose(cue, clause):
        return False
    return sum(map(str.isalpha, words[cue.stop : following])) <= 1 or ":" in words[cue.stop - 1 : following]


def _is_for_one_purpose(cue: FoundCue, clause: CuedClause) -> bool:
    """`Queda únicamente con aspirina como antiagregante`, `En vez del olmesartán solo tomará Sevikar`."""
    has_purpose = clause.is_in("purpose", 0) or any(clause.is_in("purpose", drug.stop) for drug in clause.drugs)
    is_swap = any(each.kind == "swapped" and each.first < cue.first for each in clause.cues["clause"])
    return cue.kind == "complete_list" and (has_purpose or is_swap)


def _end_of_items(clauses: Sequence[CuedClause], lead_in: int) -> int:
    """Several drugs in the lead-in's own sentence are the whole list. Otherwise it goes on while clauses open with one.

    It may pass over one clause that does not.
    """
    last = lead_in
    for number in range(lead_in + 1, len(clauses)) if len(clauses[lead_in].drugs) < 2 else ():
        if clauses[number].cues["list"] or number - last > 2:
            break
        if clauses[number].opens_with_drug:
            last = number
    return clauses[last].span.end


def _start_of_items(clauses: Sequence[CuedClause], closing: int) -> int | None:
    """`Y nada más` closes the list of its own sentence. `Esto es todo` closes the several prescriptions above it."""
    if any(not drug.is_everyday for drug in clauses[closing].drugs):
        return clauses[closing].span.start
    first = closing
    while first and _is_prescription(clauses[first - 1]):
        first -= 1
    return clauses[first].span.start if sum(len(each.drugs) for each in clauses[first:closing]) > 1 else None


def _runs(clauses: Sequence[CuedClause]) -> Iterator[Direction]:
    """Clauses that each open with a drug and its dose are a list, whatever stands above them."""
    for are_items, numbers in groupby(range(len(clauses)), lambda number: _is_prescription(clauses[number])):
        run = list(numbers)
        above = clauses[max(run[0] - 1, 0)]
        has_lead_in = ":" in above.words[-1:]
        if are_items and sum(len(clauses[number].drugs) for number in run) + has_lead_in >= _SHORTEST_RUN:
            yield (above if has_lead_in else clauses[run[0]]).direction("orders", end=clauses[run[-1]].span.end)


def _is_prescription(clause: CuedClause) -> bool:
    return clause.opens_with_drug and bool(clause.drugs[0].mention.dose or clause.drugs[0].mention.frequency)
