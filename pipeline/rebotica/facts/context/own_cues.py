"""A user's own cues and names. They are rules, and win over the network wherever they reach."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from rebotica.document import ROLES, STATUSES, Document
from rebotica.facts.context.features import Encoded
from rebotica.facts.context.scopes import ScopeStep, ScopeSteps, ScopeWords, scope_of_cue, word_before
from rebotica.facts.context.words import WordClasses, phrases_in
from rebotica.facts.cue_files import CueRow
from rebotica.text.clauses import cut_clauses
from rebotica.text.folded import words_of
from rebotica.text.folding import fold
from rebotica.text.phrase_index import PhraseIndex, spellings


class PlacedCue(NamedTuple):
    """A cue at some tokens of a passage, and those at which a mention in its scope starts or ends."""

    meaning: str
    applies_to: frozenset[str]
    words: range
    starts: frozenset[int]
    ends: frozenset[int]


class OwnCues:
    def __init__(self, rows: Iterable[CueRow], scope: ScopeWords, classes: WordClasses) -> None:
        self._steps, self._changes, self._classes = ScopeSteps(scope), scope.after, classes
        self._cues: PhraseIndex[CueRow] = PhraseIndex()
        self._names: PhraseIndex[CueRow] = PhraseIndex()
        for row in rows:
            for slots in spellings(row.phrase, {}):
                (self._names if row.kind == "name" else self._cues).add(slots, row)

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
        firsts: list[int] = []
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
        found = [
            (first, stop, row)
            for first, stop, row in self._matches(encoded.words[: own.stop])
            if row.meaning in (*STATUSES, *ROLES) and encoded.stops.get(first, 0) <= stop
        ]
        if not found:
            return []
        class_names = [self._classes.names[number] for number in encoded.classes]
        steps = [self._steps.of(*pair) for pair in zip(encoded.words[: own.stop], class_names, strict=False)]
        for first, stop, _ in found:
            steps[first:stop] = [ScopeStep.END] * (stop - first)
        return [self._placed(first, stop, row, steps, class_names) for first, stop, row in found]

    def _placed(
        self, first: int, stop: int, row: CueRow, steps: Sequence[ScopeStep], classes: Sequence[str]
    ) -> PlacedCue:
        """A `no` or a `valorar` before the cue joins it, and changes its meaning."""
        before = word_before(steps, first)
        changes = self._changes.get(classes[before], {})
        words = range(before if changes else first, stop)
        meaning = changes.get(row.meaning, row.meaning)
        return PlacedCue(meaning, row.applies_to, words, *scope_of_cue(steps, words, row.direction))


def _follows_initial(words: Sequence[str], place: int) -> bool:
    return place > 1 and words[place - 1] == "." and len(words[place - 2]) == 1 and words[place - 2].isalpha()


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
    return min(reaching, key=lambda cue: abs(cue.words.start - positions[0]), default=None)
