"""Whether a cue of negation or doubt reaches a mention, by a logistic regression over the words around them."""

import math
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel

from rebotica.facts.findings import Marker, Wording, in_scope_by_rule
from rebotica.formats.records import read_record

LEARNT_MEANINGS = ("negated", "possible")
_STEPS = (0, 1, 2, 3, 5, 8, 12, 20)
_JOINING = frozenset(["ni", "o", "y", "e", "u", ",", ";", ":", "(", ")", "no", "sin", "con", "que"])


class ScopeWeights(BaseModel):
    """`cues` are those that the training samples held. Any other cue's scope is decided by rule."""

    licence: str
    source: str
    cues: list[str]
    weights: dict[str, float]


class LearntScopes:
    def __init__(self, path: Path) -> None:
        self._path = path

    @cached_property
    def _stored(self) -> tuple[frozenset[str], dict[str, float]]:
        """Read late, since substances alone do not need it."""
        stored = read_record(self._path, ScopeWeights)
        return frozenset(stored.cues), stored.weights

    def __call__(self, wording: Wording, marker: Marker, first: int, stop: int) -> bool:
        cues, weights = self._stored
        if not is_learnt(marker) or cue_words(wording, marker) not in cues:
            return in_scope_by_rule(wording, marker, first, stop)
        # An exact sum, which the order of a set cannot tip.
        return math.fsum(weights.get(feature, 0) for feature in features(wording, marker, first, stop)) > 0


def is_learnt(marker: Marker) -> bool:
    """NUBes does not label what only a procedure can be: pending, refused. A hospital's own cue is obeyed as it is."""
    cue = marker.cue
    return cue.meaning in LEARNT_MEANINGS and "finding" in cue.applies_to and not cue.is_own


def cue_words(wording: Wording, marker: Marker) -> str:
    return " ".join(word[:6] for word in wording.words[marker.first : marker.stop])


def features(wording: Wording, marker: Marker, first: int, stop: int) -> set[str]:
    side = ">" if marker.stop <= first else "<"
    general = list(_general_features(wording, marker, first, stop))
    cue = cue_words(wording, marker)
    by_meaning = (f"{marker.cue.meaning[0]}{side}{feature}" for feature in general)
    by_cue = (f"{cue}{side}{feature}" for feature in general[:8])
    return {*(f"{side}{feature}" for feature in general), *by_meaning, *by_cue}


def _general_features(wording: Wording, marker: Marker, first: int, stop: int) -> Iterator[str]:
    """The first eight are also joined with the cue's own words."""

    def word(at: int) -> str:
        return _shape(wording.words[at]) if 0 <= at < len(wording.words) else "$"

    between = [_shape(one) for one in wording.between(marker, first, stop)]
    joints = [one for one in between if one in _JOINING]
    ahead = [one for one in wording.words[stop : stop + 15] if one in _JOINING]
    last_item = between[max((at + 1 for at, one in enumerate(between) if one in _JOINING), default=0) :]
    by_rule = in_scope_by_rule(wording, marker, first, stop)
    yield "bias"
    yield f"rule={by_rule}"
    yield f"far={_step(len(between))}"
    yield f"joints={' '.join(joints[-2:])}"
    yield f"before cue={word(marker.first - 1)}"
    yield f"after cue={word(marker.stop)}"
    yield f"before={word(first - 1)}"
    yield f"commas={min(joints.count(','), 2)}"
    yield f"rule, far={by_rule} {_step(len(between))}"
    yield f"two after cue={word(marker.stop)} {word(marker.stop + 1)}"
    yield f"two before={word(first - 2)} {word(first - 1)}"
    yield f"first={word(first)}"
    yield f"after={word(stop)}"
    yield f"item={joints[-1:]} {_step(len(last_item))}"
    yield f"item opens={joints[-1:]} {last_item[:1]}"
    yield f"list={joints[-1:]} {[one for one in ahead if one != ','][:1]}"
    yield f"comma, cue={',' in joints} {word(marker.stop)}"
    yield f"brackets={between.count('(') - between.count(')')}"
    yield from (f"between={one}" for one in between)
    yield from (f"in item={one}" for one in last_item)
    earlier = [other for other in wording.markers if 0 <= marker.first - other.stop < 10]
    for other in earlier:
        yield f"earlier cue={other.cue.meaning} {_step(marker.first - other.stop)}"
        yield f"earlier cue={other.cue.meaning} {',' in wording.words[other.stop : marker.first]}"
    low, high = (marker.stop, first) if marker.stop <= first else (stop, marker.first)
    for other in wording.markers:
        if low <= other.first < high:
            yield f"cue between={other.cue.meaning} {other.first - marker.stop < 2}"


def _shape(word: str) -> str:
    return "0" if word[0].isdigit() else word[:7]


def _step(length: int) -> int:
    return max(step for step in _STEPS if step <= length)
