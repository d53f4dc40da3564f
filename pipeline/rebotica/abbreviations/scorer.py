"""The one scorer: it adds up the evidence for each sense of a short form."""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from rebotica.abbreviations import inventory as kinds
from rebotica.abbreviations.forms import shape_of
from rebotica.abbreviations.inventory import ListedSense, Needs, StoredInventory
from rebotica.abbreviations.long_forms import are_alike, fits_by_chance, has_initials_of, shared_stems
from rebotica.abbreviations.surroundings import ADJACENT, FAR, NEAR, Figure, NoteSurroundings, is_bracketed
from rebotica.document import AbbreviationSense
from rebotica.text.folding import CACHED_WORDS, fold

# Evidence, in log-odds against a sense that the inventory lacks.
_DEFINED = 5.0
_BEING_DEFINED = 12.0  # in the brackets of the definition itself
_LOOSELY_DEFINED = 1.0  # by words that may stand before its brackets by chance
_NAMED_IN_NOTE = 1.5
_UNIT = 4.0
_VALUE = 2.5
_RIVALS_FIGURE = -4.0
_ODD_FIGURE = -1.5  # writers often get a unit wrong
_ADJACENT_CUE = 3.0
_NEAR_CUE = 1.5
_FAR_CUE = 0.7
_MOST_FROM_CUES = 6.0
_MOST_FAR_CUES = 2
_OTHER_CASE = -1.5
_MAY_BE_WORD = -3.0  # a form that is also a word, in a text without lower case
_ENOUGH_EVIDENCE = 2.5

_LONGEST_WHOLE_CUE = 4
_CASED_LETTERS = 3


class PossibleSense(NamedTuple):
    """A listed sense, as one way to write its form allows it."""

    sense: ListedSense
    is_in_other_case: bool
    is_word: bool


class _Signs(NamedTuple):
    """A sense's groups, spelt out. A number without a unit fits any analyte that states no range."""

    units: frozenset[str]
    cues: frozenset[str]
    far_cues: frozenset[str]
    values: tuple[float, float] | None


def possible_senses(written: str, senses: Iterable[ListedSense]) -> list[PossibleSense]:
    """The senses that a form can have as it is written. A word counts as listed, with a capital, or all in capitals."""
    shape, possible = shape_of(written), []
    for sense in senses:
        forms, words = (
            [form for form in map(shape_of, listed) if fold(form) == fold(shape)]
            for listed in (sense.forms, sense.word_forms)
        )
        words = [word for word in words if shape in (word, word.upper(), word[0].upper() + word[1:])]
        if forms or words:
            is_as_listed = any(
                shape == form or (form.islower() and shape == form.capitalize()) for form in forms + words
            )
            possible.append(PossibleSense(sense, not is_as_listed, not forms))
    return possible


class SenseScorer:
    def __init__(self, inventory: StoredInventory) -> None:
        self._inventory = inventory
        listed = (cue for sense in inventory.senses for cue in (*sense.cues, *sense.beside))
        self._all_cues = frozenset(listed).union(*inventory.topics.values())
        self._cues_in = lru_cache(CACHED_WORDS)(self._cues_in_word)
        self._signs: dict[int, _Signs] = {}

    def weigh(
        self, note: NoteSurroundings, first: int, last: int, possible: Sequence[PossibleSense], definition: str = ""
    ) -> tuple[AbbreviationSense, ...]:
        """Each sense of the form `note.tokens[first : last + 1]` with its probability, the likeliest first."""
        written = note.text[note.tokens[first].start : note.tokens[last].end]
        senses = [option.sense for option in possible]
        evidence = self._from_context(note, first, last, senses)
        defined = _defined_sense(senses, definition)
        strength = _strength_of(definition, written, defined, is_bracketed(note.tokens, first)) if definition else 0
        weighed = []
        for option, odds in zip(possible, evidence, strict=True):
            sense, prior = option.sense, option.sense.prior + _from_case(option, note, first, last)
            if strength >= _DEFINED:
                odds, prior = odds + strength * (sense is defined), prior - sense.prior
            elif len(senses) > 1:
                prior += _NAMED_IN_NOTE * note.uses(sense.long_form)
            weighed.append(_weighed(option, written, math.exp(odds + prior), odds >= _ENOUGH_EVIDENCE))
        if definition and not defined:
            weighed.append(AbbreviationSense(definition, kinds.DEFINED, math.exp(strength), definition))
        total = 1 + sum(sense.probability for sense in weighed)
        weighed.sort(key=lambda sense: -sense.probability)
        return tuple(sense._replace(probability=round(sense.probability / total, 3)) for sense in weighed)

    def needs_context(self, possible: Sequence[PossibleSense]) -> bool:
        """False of a form that is written as listed, and has one sense for which nothing is evidence."""
        [(sense, is_in_other_case, is_word), *others] = possible
        return bool(others or is_in_other_case or is_word or sense.beside or any(self._signs_of(sense)))

    def _from_context(
        self, note: NoteSurroundings, first: int, last: int, senses: Sequence[ListedSense]
    ) -> list[float]:
        signs = list(map(self._signs_of, senses))
        evidence = [0.0] * len(senses)
        if any(each.units or each.values for each in signs) and (figure := note.figure_at(first, last)):
            fitting = [_fits(figure, each) for each in signs]
            evidence = [_from_figure(figure, each, any(fitting)) for each in signs]
        if any(each.cues for each in signs) or any(sense.beside for sense in senses):
            distances = self._cue_distances(note, first, last, NEAR)
            if _is_open(senses, signs, evidence, distances):
                distances = self._cue_distances(note, first, last, FAR)
            from_cues = (_from_cues(distances, each, sense) for each, sense in zip(signs, senses, strict=True))
            evidence = [sum(pair) for pair in zip(evidence, from_cues, strict=True)]
        return evidence

    def _cue_distances(self, note: NoteSurroundings, first: int, last: int, reach: int) -> dict[frozenset[str], int]:
        """For each word that is a cue of anything: the cues that it matches, and how near it comes."""
        distances: dict[frozenset[str], int] = {}
        cues_in = self._cues_in
        for word, distance in note.neighbours(first, last, reach):
            if (cues := cues_in(word)) and distance < distances.get(cues, FAR + 1):
                distances[cues] = distance
        distances.pop(cues_in(note.tokens[first].form), None)  # the same letters nearby may well mean something else
        return distances

    def _cues_in_word(self, word: str) -> frozenset[str]:
        folded = fold(word)
        stems = (folded[:length] for length in range(_LONGEST_WHOLE_CUE + 1, min(len(folded), 30)))
        return self._all_cues.intersection([folded, *stems])

    def _signs_of(self, sense: ListedSense) -> _Signs:
        if id(sense) not in self._signs:
            measures, topics = self._inventory.measures, self._inventory.topics
            units = frozenset(sense.measures + sense.units).union(*(measures[group] for group in sense.measures))
            cues = frozenset(sense.cues).union(*(topics[topic] for topic in sense.topics))
            far_cues = frozenset(cue for cue in sense.cues if len(cue) > _LONGEST_WHOLE_CUE)
            values = sense.values or ((0, math.inf) if "level" in sense.measures else None)
            self._signs[id(sense)] = _Signs(units, cues, far_cues, values)
        return self._signs[id(sense)]


def _weighed(option: PossibleSense, written: str, weight: float, is_backed: bool) -> AbbreviationSense:
    """A form in lower case, or one that is also a word, is no mention without some context."""
    sense = option.sense
    is_doubtful = option.is_word or (option.is_in_other_case and not written.isupper())
    needs = max(sense.needs, Needs.CONTEXT) if is_doubtful else sense.needs
    return AbbreviationSense(sense.long_form, sense.kind, weight, sense.wording, needs, is_backed)


def _defined_sense(senses: Sequence[ListedSense], definition: str) -> ListedSense | None:
    if not definition:
        return None
    closest = max(senses, key=lambda sense: shared_stems(sense.long_form, definition), default=None)
    return closest if closest and are_alike(closest.long_form, definition) else None


def _strength_of(definition: str, written: str, defined: ListedSense | None, is_in_brackets: bool) -> float:
    if defined or (has_initials_of(definition, written) and not fits_by_chance(definition, written)):
        return _BEING_DEFINED if is_in_brackets else _DEFINED
    return _LOOSELY_DEFINED


def _is_open(
    senses: Sequence[ListedSense], signs: Sequence[_Signs], evidence: Sequence[float], near: dict[frozenset[str], int]
) -> bool:
    """Whether far cues could still change which sense leads."""
    if len(senses) == 1 or not any(each.far_cues for each in signs):
        return False
    odds = sorted(
        sense.prior + from_figure + _from_cues(near, each, sense)
        for sense, each, from_figure in zip(senses, signs, evidence, strict=True)
    )
    return odds[-1] - odds[-2] < _ENOUGH_EVIDENCE


def _from_case(option: PossibleSense, note: NoteSurroundings, first: int, last: int) -> float:
    form = note.tokens[first].form
    if option.is_word and form.isupper() and len(form) > 1 and note.is_in_capitals(first, last):
        return _MAY_BE_WORD
    is_short = note.tokens[last].end - note.tokens[first].start <= _CASED_LETTERS
    return _OTHER_CASE * (option.is_in_other_case and is_short and not note.is_in_capitals(first, last))


def _fits(figure: Figure, signs: _Signs) -> bool:
    if figure.value is None:
        return not figure.units.isdisjoint(signs.units)
    return signs.values is not None and signs.values[0] <= figure.value <= signs.values[1]


def _from_figure(figure: Figure, signs: _Signs, fits_any_sense: bool) -> float:
    if _fits(figure, signs):
        return _UNIT if figure.units else _VALUE
    return _RIVALS_FIGURE if fits_any_sense and (figure.units or signs.values) else _ODD_FIGURE


def _from_cues(distances: dict[frozenset[str], int], signs: _Signs, sense: ListedSense) -> float:
    near, far = 0.0, 0
    for cues, distance in distances.items():
        if distance > NEAR:
            far += not cues.isdisjoint(signs.far_cues)
        elif not cues.isdisjoint(signs.cues):
            near += _ADJACENT_CUE if distance <= ADJACENT else _NEAR_CUE
        elif distance <= ADJACENT and not cues.isdisjoint(sense.beside):
            near += _ADJACENT_CUE
    return min(near, _MOST_FROM_CUES) + _FAR_CUE * min(far, _MOST_FAR_CUES)
