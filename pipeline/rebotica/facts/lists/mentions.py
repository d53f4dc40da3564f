"""Directions about a mention.

A drug may head an `item` of a list, and be `infused`. A cue in its clause says how it is ordered, as `started` or
`given`. What a clause denies may be `ruled_out`. The kinds of `OUTWEIGH_STATUS` are given where the words are plain
enough for that.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from rebotica.document import DETAILS, Direction
from rebotica.facts.lists.cues import CuedClause, FoundCue, PlacedDrug
from rebotica.text.folded import words_of

# How many words may stand between a cue and its drug.
REACH_BEFORE, _REACH_AFTER, _NEXT_TO = 6, 14, 2
_RELATIVE_REACH = 3  # `que se lo retiro`
_RULED_OUT, _ENDING = "ruled_out", "ending"
# They outweigh the model's status, but never one that a person gave.
OUTWEIGH_STATUS = frozenset(["kept", "ended", "affirmed", "missed", "taken_again"])
_FEWER_INTAKES = frozenset(["intake_dropped", "intake_alone"])
REDOSINGS = _FEWER_INTAKES | {"redosed", "halved", "doubled", "intake_added"}
# They may stand between a drug and the verb that orders it.
_ASIDES = ("ended", "for_now", "briefly", "repeated", "further")


def directions_of(clauses: Sequence[CuedClause]) -> Iterator[Direction]:
    is_in_list = False  # of all that the patient is to take
    for number, clause in enumerate(clauses):
        is_in_list = _opens_list(clause) or (is_in_list and clause.opens_with_drug)
        if any(cue.kind == _RULED_OUT for cue in clause.cues["clause"]):
            yield Direction(_RULED_OUT, *clause.span)
        found = _kinds_of_drugs(clause, clauses[number + 1 : number + 2], is_in_list)
        for drug, kinds in zip(clause.drugs, found, strict=True):
            kinds -= OUTWEIGH_STATUS if drug.mention.is_corrected else set()
            start, end = drug.mention.start, drug.mention.end
            yield from (Direction(kind, start, end) for kind in sorted(kinds))
            if drug.is_everyday:
                yield clause.direction("everyday", start, end)


def _opens_list(clause: CuedClause) -> bool:
    kinds = {cue.kind for cue in clause.cues["list"]}
    return not kinds.isdisjoint(("discharge_list", "complete_list")) and not _endings(clause)


def _kinds_of_drugs(clause: CuedClause, following: Sequence[CuedClause], is_in_list: bool) -> list[set[str]]:
    if not clause.drugs:
        return []
    shared = {cue.kind for cue in clause.cues["clause"]} - {_RULED_OUT, _ENDING, "hedge"}
    kinds = [shared | _own_kinds(clause, drug) for drug in clause.drugs]
    _add_leading_cues(clause, [cue for cue in clause.cues["before"] if cue.kind not in _ASIDES], kinds)
    _add_leading_cues(clause, [cue for cue in clause.cues["before"] if cue.kind in _ASIDES], kinds)
    _add_following_cues(clause, kinds)
    _share_injections(clause, kinds)
    _share_endings(clause, kinds)
    if is_in_list and clause.opens_with_drug and clause.drugs[0].mention.dose and clause.drugs[0].mention.frequency:
        kinds[0].add("kept")
    for number in _maybe_ended(clause, following) if any("kept" in each for each in kinds) else ():
        kinds[number].discard("kept")
    for drug, own in zip(clause.drugs, kinds, strict=True):
        own |= {"affirmed"} if _is_affirmed(clause, drug, own) else set()
    return kinds


def _is_affirmed(clause: CuedClause, drug: PlacedDrug, kinds: set[str]) -> bool:
    """Only one intake is stopped. Or a series has a next dose. Or what is `planned` is a whole prescription."""
    mention = drug.mention
    if mention.qualifier == "planned":
        is_prescribed = mention.dose and mention.frequency and not mention.when
        return bool(is_prescribed) and not clause.is_hedged(len(clause.words))
    if mention.status == "past" and mention.qualifier in ("finished", None) and "next_dose" in kinds:
        return True
    return mention.status in ("past", "negated") and not _FEWER_INTAKES.isdisjoint(kinds)


def _maybe_ended(clause: CuedClause, following: Sequence[CuedClause]) -> Iterable[int]:
    """The drugs that a word of ending may be about. In `que le suspendo`, it is only about the drug before it."""
    stops, meant = [drug.stop for drug in clause.drugs], set()
    if any(_endings(each) for each in following if not each.drugs):
        return range(len(stops))
    for cue in _endings(clause):
        if not any(clause.is_in("relative", at) for at in range(cue.first - _RELATIVE_REACH, cue.first)):
            return range(len(stops))
        meant.add(max(bisect_right(stops, cue.first) - 1, 0))
    return meant


def _endings(clause: CuedClause) -> list[FoundCue]:
    """The `no` of `No toma más que` ends nothing."""
    in_lists = {at for cue in _whole_lists(clause) for at in range(cue.first, cue.stop)}
    return [cue for cue in clause.cues["clause"] if cue.kind in (_ENDING, "swapped") and cue.first not in in_lists]


def _whole_lists(clause: CuedClause) -> list[FoundCue]:
    return [cue for cue in (*clause.affirmed("list"), *clause.cues["list_end"]) if cue.kind == "complete_list"]


def _own_kinds(clause: CuedClause, drug: PlacedDrug) -> set[str]:
    manner = words_of(f"{drug.mention.route or ''} {drug.mention.frequency or ''}")
    is_item, lists = _heads_item(clause, drug), _whole_lists(clause)
    facts = {
        "item": is_item,
        "infused": not clause.word_sets["infused"].isdisjoint(manner),
        "ended": drug.is_everyday and _follows_its_end(clause, drug),
        "kept": any(cue.stop == drug.first or (is_item and drug.mention.dose) for cue in lists),
    }
    return {kind for kind, holds in facts.items() if holds}


def _follows_its_end(clause: CuedClause, drug: PlacedDrug) -> bool:
    """Everyday words have no status, so the verb decides: `Le quito el inhalador`."""
    verb = drug.first - 1 - clause.is_in("article", drug.first - 1)
    return clause.is_in("ends", verb) and not (clause.is_denied(verb) or clause.is_hedged(verb))


def _heads_item(clause: CuedClause, drug: PlacedDrug) -> bool:
    """Whether the drug opens its clause or follows a comma or `y`, unlike that of `tos por enalapril`."""
    before = drug.first - 1 - clause.is_in("article", drug.first - 1)
    if before < 0 or not clause.words[before].isalpha():
        return before < 0 or clause.words[before] != "("
    return clause.is_in("joiner", before) and not clause.is_in("preposition", before)


def _add_leading_cues(clause: CuedClause, cues: Sequence[FoundCue], kinds: Sequence[set[str]]) -> None:
    """A cue is of the next drug, and of those that are listed after that one."""
    stops = [cue.stop for cue in cues]
    for number, drug in enumerate(clause.drugs):
        if not (nearest := bisect_right(stops, drug.first)):
            continue
        cue = cues[nearest - 1]
        if number == 0 or clause.drugs[number - 1].first < cue.first:
            kinds[number] |= _kinds_of_cue(clause, cue, drug) if drug.first - cue.stop <= REACH_BEFORE else set()
        elif cue.kind in REDOSINGS and not _are_joined(clause, clause.drugs[number - 1], drug):
            kinds[number] |= kinds[number - 1] & {"redosed"} if "item" in kinds[number] and drug.mention.dose else set()
        elif "item" in kinds[number] or _repeats_preposition(clause, cue, drug):
            kinds[number] |= kinds[number - 1] & {cue.kind, "kept"} - {"ended"}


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
            if drug.is_everyday and other.mention.qualifier in ("held", "stopped") and _are_joined(clause, *pair):
                is_listed = all(clause.words[between] != "," for between in range(pair[0].stop, pair[1].first))
                kinds[at] |= {other.mention.qualifier} if is_listed else set()


def _kinds_of_cue(clause: CuedClause, cue: FoundCue, drug: PlacedDrug) -> set[str]:
    """Only a verb that stands right before its drug, and is not denied, says that it is `kept` or `ended`."""
    between = [at for at in range(cue.stop, drug.first) if not clause.is_in("article", at)]
    is_denied = clause.is_denied(cue.first)
    if cue.kind in REDOSINGS and not _is_of_dose(clause, cue, drug):
        return set()
    is_plain = not is_denied and all(clause.is_in("joiner", at) for at in between)
    if clause.is_in("bygone_if_stressed", cue.first) and _lacks_its_accent(clause, cue.first):
        return set()
    if cue.kind in ("further", "allergen"):
        return set() if between or (cue.kind == "allergen" and not _is_unsure(clause, cue, drug)) else {cue.kind}
    if cue.kind == "ended" or _is_left_off(clause, cue):
        return {"ended"} if is_plain and not between and not clause.is_in("to_someone", cue.first - 1) else set()
    is_governed = clause.is_in("preposition", cue.first - 1)  # `Renuncia a seguir con`
    is_kept = is_plain and not is_governed and cue.kind == "continued" and clause.is_in("ongoing", cue.first)
    return {cue.kind, "kept"} if is_kept else {cue.kind}


def _is_of_dose(clause: CuedClause, cue: FoundCue, drug: PlacedDrug) -> bool:
    """In `Tensión baja con ramipril`, what is low is no dose."""
    is_apart = any(clause.is_in("circumstance", at) for at in range(cue.stop, drug.first)) and not drug.mention.dose
    return not (is_apart or clause.is_in("denial", cue.first - 1) or _is_plan(clause, cue, drug))


def _is_plan(clause: CuedClause, cue: FoundCue, drug: PlacedDrug) -> bool:
    """A new dose that is only thought of leaves the old one standing."""
    return cue.kind in REDOSINGS and not drug.mention.dose and clause.is_hedged(cue.first)


def _is_unsure(clause: CuedClause, cue: FoundCue, drug: PlacedDrug) -> bool:
    """Whether the mention lacks a status, though its verb is plain."""
    return drug.mention.status is None and not (clause.is_denied(cue.first) or clause.is_hedged(cue.first))


def _lacks_its_accent(clause: CuedClause, at: int) -> bool:
    """`Llevo` is not `llevó`, in a note that has accents."""
    return clause.tokens[at].form.isascii() and not clause.text.isascii()


def _is_left_off(clause: CuedClause, cue: FoundCue) -> bool:
    """`Dejó el Adiro` ends it. `Dejo el Adiro` and `dejó Adiro` order it."""
    is_stressed = clause.is_in("ends_if_stressed", cue.first) and not clause.tokens[cue.first].form.isascii()
    return is_stressed and clause.is_in("article", cue.stop)


def _repeats_preposition(clause: CuedClause, cue: FoundCue, drug: PlacedDrug) -> bool:
    """As the second drug of `Sin cambios en el Adiro ni en el Seguril` does."""
    before = drug.first - 1 - clause.is_in("article", drug.first - 1)
    is_listed = clause.words[before - 1] == "," or clause.is_in("joiner", before - 1)
    return is_listed and clause.words[before] in clause.words[cue.stop - 1 : cue.stop + 1]


def _add_following_cues(clause: CuedClause, kinds: Sequence[set[str]]) -> None:
    """In `Tamsulosina y alprazolam igual`, the cue is of both drugs."""
    drugs, stops = clause.drugs, [drug.stop for drug in clause.drugs]
    leading = {cue.first for cue in clause.cues["before"]}
    for cue in clause.affirmed("after"):
        number = bisect_right(stops, cue.first) - 1
        is_of_next = cue.first in leading and any(
            d.first - cue.stop <= _NEXT_TO for d in drugs[number + 1 : number + 2]
        )
        if number < 0 or is_of_next or not _reaches(clause, cue, drugs[number]) or _is_plan(clause, cue, drugs[number]):
            continue
        added = {cue.kind}
        if cue.kind == "for_now" and _names_anchor(clause, cue, drugs[number + 1 : number + 2]):
            added.add("companion")
            kinds[number + 1].add("anchor")
        kinds[number] = (kinds[number] - REDOSINGS if _is_left_alone(clause, cue, number) else kinds[number]) | added
        while number and _are_joined(clause, drugs[number - 1], drugs[number]):
            if _is_left_alone(clause, cue, number) and not REDOSINGS.isdisjoint(kinds[number - 1]):
                break
            number -= 1
            kinds[number] |= added


def _reaches(clause: CuedClause, cue: FoundCue, drug: PlacedDrug) -> bool:
    """What ends a course must close its dosage, unlike `náuseas los primeros días` and `y suspender el Adiro`."""
    if cue.kind != "briefly":
        return cue.first - drug.stop <= _REACH_AFTER
    if clause.is_in("joiner", cue.first) and cue.stop < len(clause.words) and not clause.is_in("pause", cue.stop):
        return False
    rows = (drug.mention, *drug.mention.series)
    end = max([drug.mention.end, *(each.end for row in rows for each in row.evidence if each.fact in DETAILS)])
    return clause.is_in("until", cue.first) or clause.tokens[max(cue.first - _RELATIVE_REACH - 1, 0)].start < end


def _is_left_alone(clause: CuedClause, cue: FoundCue, number: int) -> bool:
    """As the second drug of `Subo enalapril, furosemida igual` is."""
    drugs = clause.drugs
    is_listed = number > 0 and _are_joined(clause, drugs[number - 1], drugs[number])
    return is_listed and cue.kind == "continued" and cue.first == drugs[number].stop


def _names_anchor(clause: CuedClause, cue: FoundCue, following: Sequence[PlacedDrug]) -> bool:
    """In `omeprazol mientras tome el naproxeno`, the naproxen is the `anchor` of its `companion`."""
    return clause.is_in("while", cue.first) and any(drug.first - cue.stop <= _RELATIVE_REACH for drug in following)


def _are_joined(clause: CuedClause, left: PlacedDrug, right: PlacedDrug) -> bool:
    between = range(left.stop, right.first)
    return all(clause.words[at] == "," or clause.is_in("joiner", at) or clause.is_in("article", at) for at in between)
