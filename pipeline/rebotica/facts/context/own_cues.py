"""A user's own cues and names. They are rules, and win over the network wherever they reach."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict

from rebotica.document import ROLES, STATUSES, Document
from rebotica.facts.context.features import Encoded
from rebotica.facts.context.words import WordClasses, phrases_in
from rebotica.facts.cue_files import CueRow
from rebotica.text.clauses import cut_clauses
from rebotica.text.folded import words_of
from rebotica.text.folding import fold
from rebotica.text.phrase_index import PhraseIndex, spellings

# How many other words may stand between a cue and its mention, and in each item of a list that lies between them.
_REACH, _LONGEST_ITEM = 3, 4


class ScopeWords(BaseModel):
    """The file scopes.toml, which explains its fields."""

    model_config = ConfigDict(extra="forbid")

    joints: str
    pairing: str
    ends: str
    ending_classes: frozenset[str]
    passed: str
    passed_classes: frozenset[str]
    after: dict[str, dict[str, str]]


class _Step(Enum):
    """What a word is to a scope that runs over it."""

    WORD = auto()
    PASSED = auto()
    JOINT = auto()
    PAIRING = auto()
    END = auto()


class PlacedCue(NamedTuple):
    """A cue at the tokens `first:stop` of a passage, and those at which a mention in its scope starts or ends."""

    meaning: str
    applies_to: frozenset[str]
    first: int
    stop: int
    starts: frozenset[int]
    ends: frozenset[int]


class OwnCues:
    def __init__(self, rows: Iterable[CueRow], scope: ScopeWords, classes: WordClasses) -> None:
        self._scope, self._classes = scope, classes
        self._cues: PhraseIndex[CueRow] = PhraseIndex()
        self._names: PhraseIndex[CueRow] = PhraseIndex()
        for row in rows:
            for slots in spellings(row.phrase, {}):
                (self._names if row.kind == "name" else self._cues).add(slots, row)
        listed = {
            _Step.PASSED: scope.passed,
            _Step.JOINT: scope.joints,
            _Step.PAIRING: scope.pairing,
            _Step.END: scope.ends,
        }
        self._step_of_word = {word: step for step, words in listed.items() for word in words.split()}
        self._step_of_class = dict.fromkeys(scope.passed_classes, _Step.PASSED) | dict.fromkeys(
            scope.ending_classes, _Step.END
        )

    def as_read(self, document: Document) -> Document:
        """The document as the network is to see it: without the false cues, and with a new clause at each `stop`."""
        tokens = document.tokens
        named = {offset for mention in document.mentions for offset in range(mention.start, mention.end)}
        hidden: set[int] = set()
        cuts = []
        for first, stop, row in self._matches([fold(token.form) for token in tokens]):
            if row.meaning == "ignore":
                hidden.update(place for place in range(first, stop) if tokens[place].start not in named)
            elif row.meaning == "stop":
                cuts.append(tokens[first].start)
        kept = tuple(token for place, token in enumerate(tokens) if place not in hidden)
        return replace(document, tokens=kept, clauses=cut_clauses(document.text, document.clauses, cuts))

    def usual_role(self, name: str) -> str | None:
        """The first words of the name decide."""
        words = words_of(name)
        found = self._names.longest(words) if words else None
        return found[1].meaning if found else None

    def _matches(self, words: Sequence[str]) -> Iterator[tuple[int, int, CueRow]]:
        """Among tokens, a full stop inside a short form is a word of its own. A phrase has none: `v.o.` is `vo`."""
        joined: list[str] = []
        firsts = []
        for place, word in enumerate(words):
            is_next_letter = len(word) == 1 and word.isalpha() and _follows_initial(words, place)
            if is_next_letter:
                del joined[-1], firsts[-1]
                joined[-1] += word
            else:
                joined.append(word)
                firsts.append(place)
        firsts.append(len(words))
        return ((firsts[first], firsts[stop], row) for first, stop, row in phrases_in(self._cues, joined))

    def placed_in(self, encoded: Encoded, own: range) -> list[PlacedCue]:
        """The cues of a clause and of its lead-in. A longer phrase of the model's own at the same place hides one."""
        known_stops = {phrase.first: phrase.stop for phrase in encoded.phrases}
        found = [
            (first, stop, row)
            for first, stop, row in self._matches(encoded.words[: own.stop])
            if row.meaning in (*STATUSES, *ROLES) and known_stops.get(first, 0) <= stop
        ]
        if not found:
            return []
        class_names = self._class_names(encoded)
        steps = [self._step(*pair) for pair in zip(encoded.words[: own.stop], class_names, strict=False)]
        for first, stop, _ in found:
            steps[first:stop] = [_Step.END] * (stop - first)
        return [self._placed(first, stop, row, steps, class_names) for first, stop, row in found]

    def _class_names(self, encoded: Encoded) -> list[str]:
        names = [""] * len(encoded.words)
        for first, stop, number in encoded.phrases:
            names[first:stop] = [self._classes.names[number]] * (stop - first)
        return names

    def _step(self, word: str, class_name: str) -> _Step:
        usual = _Step.WORD if word.isalpha() else _Step.PASSED
        return self._step_of_word.get(word) or self._step_of_class.get(class_name, usual)

    def _placed(self, first: int, stop: int, row: CueRow, steps: Sequence[_Step], classes: Sequence[str]) -> PlacedCue:
        opening = next((place for place in range(first - 1, -1, -1) if steps[place] is not _Step.PASSED), 0)
        changes = self._scope.after.get(classes[opening], {})
        first = opening if changes else first
        direction = _direction(steps, first, stop) if row.direction == "both" else row.direction
        starts = _reached(steps, range(stop, len(steps)), _FORWARD_JOINTS) if direction != "backward" else ()
        ends = _reached(steps, range(first - 1, -1, -1), _BACKWARD_JOINTS) if direction != "forward" else ()
        return PlacedCue(
            changes.get(row.meaning, row.meaning), row.applies_to, first, stop, frozenset(starts), frozenset(ends)
        )


_FORWARD_JOINTS = frozenset([_Step.JOINT, _Step.PAIRING])
_BACKWARD_JOINTS = frozenset([_Step.PAIRING])


def _follows_initial(words: Sequence[str], place: int) -> bool:
    return place > 1 and words[place - 1] == "." and len(words[place - 2]) == 1 and words[place - 2].isalpha()


def _direction(steps: Sequence[_Step], first: int, stop: int) -> str:
    """`A, en barbecho B` speaks of B, and `A en barbecho, B` of A."""
    before = next((step for step in reversed(steps[:first]) if step is not _Step.PASSED), _Step.END)
    after = next((step for step in steps[stop:] if step is not _Step.PASSED), _Step.END)
    if after is not _Step.WORD:
        return "backward"
    return "both" if before is _Step.WORD else "forward"


def _reached(steps: Sequence[_Step], places: range, joints: frozenset[_Step]) -> Iterator[int]:
    """The places on a walk away from a cue at which a mention is in its scope."""
    words, reach = 0, _REACH
    for place in places:
        step = steps[place]
        if words <= reach:
            yield place
        is_joint = step in _FORWARD_JOINTS
        if step is _Step.END or (is_joint and words and (step not in joints or words > _LONGEST_ITEM)):
            return
        if is_joint and words:
            words, reach = 0, 0
        words += step is _Step.WORD


def governing(
    cues: Sequence[PlacedCue], positions: range, meanings: Sequence[str], target: str | None
) -> PlacedCue | None:
    """The nearest cue of one of these meanings whose scope holds a mention."""
    reaching = [
        cue
        for cue in cues
        if cue.meaning in meanings
        and (target is None or target in cue.applies_to)
        and (positions[0] in cue.starts or positions[-1] in cue.ends)
    ]
    return min(reaching, key=lambda cue: abs(cue.first - positions[0]), default=None)
