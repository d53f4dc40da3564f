"""Turning observations into lessons, on top of those that the model has."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import product

from rebotica.corrections.contexts import ALIKE, SAME, likeness, shares_cue
from rebotica.corrections.deciding import is_abbreviation, name_key
from rebotica.corrections.differences import Observation
from rebotica.corrections.stored import (
    FACT_ASPECTS,
    Aspect,
    Context,
    DecidedPlace,
    NameLesson,
    StoredConcept,
    StoredCorrections,
)
from rebotica.text.folding import clean

# Each agreement is compared with every new mention of its name, so their number is limited.
_MOST_AGREEMENTS = 40
_NOTES_THAT_OUTWEIGH = 5
_PLACES_SHOWN = 3


@dataclass
class Teaching:
    """`learnt` holds the corrections of this round, and `conflicts` a message for each name that needs a look."""

    stored: StoredCorrections
    learnt: list[Observation] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)


def teach(
    earlier: StoredCorrections, observations: Iterable[Observation], concept_of: Callable[[str, str], StoredConcept]
) -> Teaching:
    """`concept_of` takes a code and the name that it was given to."""
    by_key = {(lesson.layer, lesson.aspect, name_key(lesson.name)): lesson for lesson in earlier.lessons}
    groups: dict[tuple[str, Aspect, str], list[Observation]] = {}
    for seen in observations:
        if name_key(seen.mention.text):
            groups.setdefault((seen.mention.layer, seen.aspect, name_key(seen.mention.text)), []).append(seen)
    teaching = Teaching(StoredCorrections(rounds=earlier.rounds + 1))
    for key, group in groups.items():
        if corrections := [seen for seen in group if seen.is_correction]:
            first = corrections[0]
            name = " ".join(clean(first.mention.text).split())
            lesson = by_key.get(key) or NameLesson(layer=first.mention.layer, name=name, aspect=first.aspect)
            by_key[key] = _extended(lesson, group, teaching)
            teaching.learnt += corrections
    teaching.stored.lessons = sorted(by_key.values(), key=lambda lesson: (lesson.layer, lesson.name, lesson.aspect))
    for lesson in teaching.stored.lessons:
        for code in (example.outcome for example in lesson.examples if lesson.aspect == "code" and example.outcome):
            if code not in teaching.stored.concepts:
                teaching.stored.concepts[code] = earlier.concepts.get(code) or concept_of(code, lesson.name)
    return teaching


def _extended(lesson: NameLesson, group: Sequence[Observation], teaching: Teaching) -> NameLesson:
    corrections = [seen for seen in group if seen.is_correction]
    agreements, is_exception = _agreements(lesson, group, corrections, teaching.conflicts)
    _report_contradictions(lesson, [*corrections, *(s for s in agreements if s.is_deliberate)], teaching.conflicts)
    standing = [example for example in lesson.examples if not _is_overruled(lesson, example, corrections)]
    if any(example.is_correction for example in set(lesson.examples) - set(standing)):
        teaching.conflicts.append(
            f"{lesson.name!r}: its {lesson.aspect} in {_places(corrections)} overrules what the base model had learnt."
        )
    new = [
        DecidedPlace(
            was=_first_was(lesson, seen),
            outcome=seen.outcome,
            context=seen.context,
            round=teaching.stored.rounds,
            general=seen.general and not is_exception,
        )
        for seen in (*corrections, *agreements)
    ]
    distinct = {(example.was, example.outcome, example.context): example for example in (*standing, *new)}
    return lesson.model_copy(
        update={
            "examples": list(distinct.values()),
            "replaces": sorted({*lesson.replaces, *(key for seen in corrections for key in seen.replaces)}),
            "keeps": sorted({*lesson.keeps, *(key for seen in corrections for key in seen.keeps)}),
        }
    )


def _first_was(lesson: NameLesson, seen: Observation) -> str:
    """What the base model gives here. The person may have seen an earlier lesson's outcome in its place."""
    earlier = [example for example in lesson.examples if example.is_correction and example.outcome == seen.was]
    if not earlier or (not seen.outcome and lesson.aspect == "type"):
        return seen.was
    return max(earlier, key=lambda example: likeness(example.context, seen.context)).was


def _agreements(
    lesson: NameLesson, group: Sequence[Observation], corrections: Sequence[Observation], conflicts: list[str]
) -> tuple[list[Observation], bool]:
    """The places where the model's answer was left, which limit a correction, less those that look overlooked.

    The second value says whether it was left in so many notes that the corrections are exceptions.
    """
    kept: list[Observation] = []
    overlooked: list[Observation] = []
    for seen in (seen for seen in group if not seen.is_correction):
        rivals = [other for other in corrections if other.was == seen.outcome]
        is_overlooked = not seen.is_deliberate and any(
            _holds_anywhere(lesson, other.general) or _are_alike(lesson, other.context, seen.context)
            for other in rivals
        )
        (overlooked if is_overlooked else kept).append(seen)
    other_notes = {seen.note for seen in overlooked} - {seen.note for seen in corrections}
    is_exception = len(other_notes) > _NOTES_THAT_OUTWEIGH * len(corrections)
    if overlooked:
        fate = "It is taken for an exception" if is_exception else "The correction holds there too"
        conflicts.append(
            f"{lesson.name!r}: contradictory. Its {lesson.aspect} is corrected in {_places(corrections)}, but left as "
            f"it was in {_places(overlooked)}. {fate}."
        )
    kept += overlooked if is_exception else ()
    return sorted(kept, key=lambda seen: not seen.is_deliberate)[:_MOST_AGREEMENTS], is_exception


def _report_contradictions(lesson: NameLesson, decisions: Sequence[Observation], conflicts: list[str]) -> None:
    by_outcome: dict[str, list[Observation]] = {}
    for seen in decisions:
        by_outcome.setdefault(seen.outcome, []).append(seen)
    if len(by_outcome) < 2:
        return
    pairs = product((seen for seen in decisions if seen.is_correction), decisions)
    opposed = [(one, other) for one, other in pairs if one.outcome != other.outcome]
    if any(likeness(one.context, other.context) == SAME for one, other in opposed):
        fate = "Where the words around it are the same, the base model's answer stays"
    elif any(one.general or _are_alike(lesson, one.context, other.context) for one, other in opposed):
        fate = "Each holds in contexts like its own"
    else:
        return
    sides = "; ".join(f"{outcome or 'none'} in {_places(group)}" for outcome, group in by_outcome.items())
    conflicts.append(f"{lesson.name!r}: contradictory. Its {lesson.aspect} is {sides}. {fate}.")


def _is_overruled(lesson: NameLesson, example: DecidedPlace, corrections: Sequence[Observation]) -> bool:
    rivals = [seen for seen in corrections if seen.outcome != example.outcome]
    if example.general and lesson.aspect == "type":  # one deletion does not unlearn a name, unless it is of this place
        return any(likeness(example.context, seen.context) == SAME or (seen.general and example.was) for seen in rivals)
    return any(_holds_anywhere(lesson, s.general) or _are_alike(lesson, example.context, s.context) for s in rivals)


def _holds_anywhere(lesson: NameLesson, is_general: bool) -> bool:
    return is_general and not is_abbreviation(lesson.name)


def _are_alike(lesson: NameLesson, one: Context, other: Context) -> bool:
    if lesson.aspect in FACT_ASPECTS:
        return shares_cue(one, other, is_same_name=True)
    return likeness(one, other) >= 2 * ALIKE


def _places(group: Sequence[Observation]) -> str:
    more = f" and {len(group) - _PLACES_SHOWN} more" if len(group) > _PLACES_SHOWN else ""
    return ", ".join(seen.place for seen in group[:_PLACES_SHOWN]) + more
