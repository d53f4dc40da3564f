"""How far a user's cue reaches. It goes by the words alone, so that no mention's scope depends on another layer."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto

from pydantic import BaseModel, ConfigDict

# How many other words may stand between a cue and its mention, and in each item of a list that lies between them.
_REACH, _LONGEST_ITEM = 3, 4


class ScopeWords(BaseModel):
    """The file scopes.toml, which explains its fields."""

    model_config = ConfigDict(extra="forbid")

    joints: str
    pairing: str
    complements: str
    ends: str
    ending_classes: frozenset[str]
    passed: str
    passed_classes: frozenset[str]
    after: dict[str, dict[str, str]]


class ScopeStep(Enum):
    """What a word is to a scope that runs over it."""

    WORD = auto()
    COMPLEMENT = auto()
    PASSED = auto()
    JOINT = auto()
    PAIRING = auto()
    END = auto()


_COUNTED = (ScopeStep.WORD, ScopeStep.COMPLEMENT)
_JOINTS = (ScopeStep.JOINT, ScopeStep.PAIRING)


class ScopeSteps:
    def __init__(self, words: ScopeWords) -> None:
        listed = {
            ScopeStep.PASSED: words.passed,
            ScopeStep.COMPLEMENT: words.complements,
            ScopeStep.JOINT: words.joints,
            ScopeStep.PAIRING: words.pairing,
            ScopeStep.END: words.ends,
        }
        self._of_word = {word: step for step, members in listed.items() for word in members.split()}
        self._of_class = dict.fromkeys(words.passed_classes, ScopeStep.PASSED)
        self._of_class |= dict.fromkeys(words.ending_classes, ScopeStep.END)

    def of(self, word: str, class_name: str) -> ScopeStep:
        usual = ScopeStep.WORD if word.isalpha() else ScopeStep.PASSED
        return self._of_word.get(word) or self._of_class.get(class_name, usual)


def word_before(steps: Sequence[ScopeStep], place: int) -> int:
    """The nearest earlier place that a scope does not simply pass, or else the passage's edge."""
    return next((earlier for earlier in range(place - 1, 0, -1) if steps[earlier] is not ScopeStep.PASSED), 0)


def scope_of_cue(steps: Sequence[ScopeStep], cue: range, direction: str) -> tuple[frozenset[int], frozenset[int]]:
    """The places after a cue at which a mention in its scope may start, and those before it at which one may end."""
    direction = _likely_direction(steps, cue) if direction == "both" else direction
    starts = _reached(steps, range(cue.stop, len(steps)), _JOINTS) if direction != "backward" else ()
    ends = _reached(steps, range(cue.start - 1, -1, -1), [ScopeStep.PAIRING]) if direction != "forward" else ()
    return frozenset(starts), frozenset(ends)


def _likely_direction(steps: Sequence[ScopeStep], cue: range) -> str:
    """`A, en barbecho B` speaks of B. `A en barbecho, B` and `A en barbecho desde mayo y B` speak of A."""
    after = next((step for step in steps[cue.stop :] if step is not ScopeStep.PASSED), ScopeStep.END)
    is_attached = steps[word_before(steps, cue.start)] is ScopeStep.WORD
    if after is ScopeStep.WORD:
        return "both" if is_attached else "forward"
    return "both" if after is ScopeStep.COMPLEMENT and not is_attached else "backward"


def _reached(steps: Sequence[ScopeStep], places: range, crossed: Sequence[ScopeStep]) -> Iterator[int]:
    """A walk away from a cue. After a joint, only the very next word can be a mention of the list."""
    words, reach = 0, _REACH
    for place in places:
        step = steps[place]
        if words <= reach:
            yield place
        ends_item = words > 0 and step in _JOINTS
        if step is ScopeStep.END or (ends_item and (step not in crossed or words > _LONGEST_ITEM)):
            return
        words, reach = (0, 0) if ends_item else (words + (step in _COUNTED), reach)
