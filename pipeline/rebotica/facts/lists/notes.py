"""Directions about a whole note.

It is a `discharge`, `ward`, `emergency` or `outpatient` note. It makes one of the `_STATEMENTS` about all the
patient's drugs. It names a `group` of drugs in everyday words, or a `service` in words that pass for a disease.
"""

from collections.abc import Iterator, Sequence

from rebotica.document import Direction
from rebotica.facts.lists.cues import CuedClause, CueFinder, FoundCue

_STATEMENTS = ("rest_unchanged", "usual_goes_on", "usual_resumed", "nothing_taken", "rest_stopped")
_DECISIONS = ("usual_resumed", "rest_stopped")
_TITLE_CLAUSES, _TITLE_WORDS, _OPENING_WORDS = 3, 12, 3


def directions_of(clauses: Sequence[CuedClause], finder: CueFinder) -> Iterator[Direction]:
    cues = [(cue, clause) for clause in clauses for cue in clause.affirmed("note")]
    said = [(cue.kind, clause) for cue, clause in cues if cue.kind not in _DECISIONS or _is_decided(cue, clause)]
    titled = {cue.kind for cue in finder.find(_title(clauses), frozenset(["title"]))["title"]}
    yield from (clauses[0].direction(kind) for kind in _settings(titled, {kind for kind, _ in said}))
    yield from (clause.direction(kind) for kind, clause in said if kind in _STATEMENTS)
    yield from (_service(cue, clause) for cue, clause in cues if cue.kind == "service")
    for clause in clauses:
        for cue in clause.cues["group"]:
            yield Direction("group", clause.tokens[cue.first].start, clause.tokens[cue.stop - 1].end, cue.kind)


def _is_decided(cue: FoundCue, clause: CuedClause) -> bool:
    return not (clause.is_hedged(cue.first) or clause.is_denied(cue.first))


def _service(cue: FoundCue, clause: CuedClause) -> Direction:
    """A disease that starts here is in a name, as in `Unidad de Ictus` and `Enfermedades Infecciosas`."""
    is_open = clause.is_in("preposition", cue.stop - 1) and cue.stop < len(clause.words)
    return Direction("service", clause.tokens[cue.first].start, clause.tokens[cue.stop - 1 + is_open].end)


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
    return stay + sorted(titled & {"emergency", "outpatient"})
