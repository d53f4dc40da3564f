"""Directions about a whole note.

It is a `discharge`, `ward` or `emergency` note. It says `rest_unchanged`, `usual_goes_on` or `nothing_taken`. It names
a `group` of drugs in everyday words.
"""

from collections.abc import Iterator, Sequence

from rebotica.document import Direction
from rebotica.facts.lists.cues import CuedClause, CueFinder

_STATEMENTS = ("rest_unchanged", "usual_goes_on", "nothing_taken")
_TITLE_CLAUSES, _TITLE_WORDS, _OPENING_WORDS = 3, 12, 3


def directions_of(clauses: Sequence[CuedClause], finder: CueFinder) -> Iterator[Direction]:
    said = [(cue.kind, clause) for clause in clauses for cue in clause.affirmed("note")]
    titled = {cue.kind for cue in finder.find(_title(clauses), frozenset(["title"]))["title"]}
    yield from (clauses[0].direction(kind) for kind in _settings(titled, {kind for kind, _ in said}))
    yield from (clause.direction(kind) for kind, clause in said if kind in _STATEMENTS)
    for clause in clauses:
        for cue in clause.cues["group"]:
            yield Direction("group", clause.tokens[cue.first].start, clause.tokens[cue.stop - 1].end, cue.kind)


def _title(clauses: Sequence[CuedClause]) -> Sequence[str]:
    """The note's first clauses, as long as they are short and name no drug. Or else its opening words."""
    words: list[str] = []
    for clause in clauses[:_TITLE_CLAUSES]:
        if len(words) + len(clause.words) > _TITLE_WORDS or clause.drugs:
            return words or clause.words[:_OPENING_WORDS]
        words += clause.words
    return words


def _settings(titled: set[str], told: set[str]) -> list[str]:
    """A clinic's note may tell of an admission or a discharge, so a title outweighs what the body tells."""
    is_of_clinic = "outpatient" in titled
    kinds = titled & {"discharge"} if is_of_clinic else titled & {"discharge", "ward"} or told
    stay = [kind for kind in ("discharge", "ward") if kind in kinds][:1]
    return stay + ["emergency"] * ("emergency" in titled)
