"""Directions about a mention.

A drug may head an `item` of a list, and be `infused`. A cue in its clause says how it is ordered, as `started` or
`given`. A later sentence may say that it is `stopped`, `held` or an `allergen`, or that an allergy is `withdrawn`. What
a clause denies may be `ruled_out`. A drug is `kept` or `ended` where the words are plain enough to outweigh its status.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence

from rebotica.document import Direction, Mention
from rebotica.facts.lists.cues import CuedClause, FoundCue, PlacedDrug
from rebotica.text.folded import words_of

# How many words may stand between a cue and its drug.
_REACH_BEFORE, _REACH_AFTER, _NEXT_TO = 6, 14, 2
_CLAUSES_BACK = 2  # how far a pronoun may stand from its drug
_RELATIVE_REACH = 3  # `que se lo retiro`
_RULED_OUT, _ENDING = "ruled_out", "ending"
OUTWEIGH_STATUS = frozenset(["kept", "ended"])  # the model's, but never one that a person gave
_ASIDES = ("ended", "for_now", "repeated")  # they may stand between a drug and the verb that orders it


def directions_of(clauses: Sequence[CuedClause]) -> Iterator[Direction]:
    last_allergen = None
    for number, clause in enumerate(clauses):
        if any(cue.kind == _RULED_OUT for cue in clause.cues["clause"]):
            yield Direction(_RULED_OUT, *clause.span)
        for drug, kinds in zip(clause.drugs, _kinds_of_drugs(clause, clauses[number + 1 : number + 2]), strict=True):
            kinds -= OUTWEIGH_STATUS if drug.mention.is_corrected else set()
            yield from (Direction(kind, drug.mention.start, drug.mention.end) for kind in sorted(kinds))
            last_allergen = drug.mention if drug.mention.role == "allergen" else last_allergen
        yield from _of_last_drug(clause, clauses[max(number - _CLAUSES_BACK, 0) : number])
        if last_allergen and not clause.drugs:
            cues = clause.affirmed("last_allergen")
            yield from (clause.direction(cue.kind, last_allergen.start, last_allergen.end) for cue in cues)


def _kinds_of_drugs(clause: CuedClause, following: Sequence[CuedClause]) -> list[set[str]]:
    if not clause.drugs:
        return []
    shared = {cue.kind for cue in clause.cues["clause"]} - {_RULED_OUT, _ENDING}
    kinds = [shared | _own_kinds(clause, drug) for drug in clause.drugs]
    _add_leading_cues(clause, [cue for cue in clause.cues["before"] if cue.kind not in _ASIDES], kinds)
    _add_leading_cues(clause, [cue for cue in clause.cues["before"] if cue.kind in _ASIDES], kinds)
    _add_following_cues(clause, kinds)
    for number in _maybe_ended(clause, following) if any("kept" in each for each in kinds) else ():
        kinds[number].discard("kept")
    return kinds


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
        "kept": any(cue.stop == drug.first or (is_item and drug.mention.dose) for cue in lists),
    }
    return {kind for kind, holds in facts.items() if holds}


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
            kinds[number] |= _kinds_of_cue(clause, cue, drug) if drug.first - cue.stop <= _REACH_BEFORE else set()
        elif "item" in kinds[number] or _repeats_preposition(clause, cue, drug):
            kinds[number] |= kinds[number - 1] & {cue.kind, "kept"} - {"ended"}


def _kinds_of_cue(clause: CuedClause, cue: FoundCue, drug: PlacedDrug) -> set[str]:
    """Only a verb that stands right before its drug, and is not denied, says that it is `kept` or `ended`."""
    between = [at for at in range(cue.stop, drug.first) if not clause.is_in("article", at)]
    is_denied = any(clause.is_in("denial", at) for at in range(cue.first - _RELATIVE_REACH, cue.first))
    is_plain = not is_denied and all(clause.is_in("joiner", at) for at in between)
    if cue.kind == "ended" or _is_left_off(clause, cue):
        return {"ended"} if is_plain and not between and not clause.is_in("to_someone", cue.first - 1) else set()
    is_governed = clause.is_in("preposition", cue.first - 1)  # `Renuncia a seguir con`
    is_kept = is_plain and not is_governed and cue.kind == "continued" and clause.is_in("ongoing", cue.first)
    return {cue.kind, "kept"} if is_kept else {cue.kind}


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
    for cue in clause.cues["after"]:
        number = bisect_right(stops, cue.first) - 1
        is_of_next = cue.first in leading and any(
            d.first - cue.stop <= _NEXT_TO for d in drugs[number + 1 : number + 2]
        )
        if number < 0 or is_of_next or cue.first - stops[number] > _REACH_AFTER:
            continue
        kinds[number].add(cue.kind)
        while number and _are_joined(clause, drugs[number - 1], drugs[number]):
            number -= 1
            kinds[number].add(cue.kind)


def _are_joined(clause: CuedClause, left: PlacedDrug, right: PlacedDrug) -> bool:
    between = range(left.stop, right.first)
    return all(clause.words[at] == "," or clause.is_in("joiner", at) or clause.is_in("article", at) for at in between)


def _of_last_drug(clause: CuedClause, earlier: Sequence[CuedClause]) -> Iterator[Direction]:
    """That a drug is stopped in its own sentence is its status, and no direction."""
    for cue in clause.affirmed("last_drug"):
        own = [drug for drug in clause.drugs if drug.stop <= cue.first]
        meant = _likeliest(own or next((each.drugs for each in reversed(earlier) if each.drugs), []))
        if meant and (cue.kind == "allergen" or not own) and _has_no_object(cue, clause):
            is_for_a_time = cue.kind == "stopped" and clause.is_in("for_a_time", cue.stop)
            yield clause.direction("held" if is_for_a_time else cue.kind, meant.start, meant.end)


def _likeliest(drugs: Sequence[PlacedDrug]) -> Mention | None:
    """The drug that a pronoun stands for: the one that did harm, or the only one."""
    medications = [drug.mention for drug in drugs if drug.mention.role == "medication"]
    harmful = [mention for mention in medications if mention.adverse_effect] or medications
    return harmful[0] if len(harmful) == 1 else None


def _has_no_object(cue: FoundCue, clause: CuedClause) -> bool:
    """`Se retira para siempre` has none, unlike `Se retira la sonda` and `Se retira por completo el Adiro`."""
    if clause.is_in("adverb", cue.stop) or clause.is_in("for_a_time", cue.stop):
        return not any(0 <= drug.first - cue.stop <= _REACH_BEFORE for drug in clause.drugs)
    return cue.stop == len(clause.words) or clause.is_in("pause", cue.stop)
