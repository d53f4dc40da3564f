"""The network's scores for a mention, as facts with their evidence."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from rebotica.document import STATUS_OF_QUALIFIER, STATUSES
from rebotica.facts.context.features import Encoded
from rebotica.facts.context.outcomes import OUTCOMES, RELATIONS, ROLE_ANSWERS, STATUS_OF_OUTCOME
from rebotica.text.folding import FUNCTION_WORDS

_ROLES_END = len(OUTCOMES) + len(ROLE_ANSWERS)
_PRESENT = OUTCOMES.index("present")
_NEGATED = OUTCOMES.index("negated")
_ENDS = frozenset(outcome for outcome, status in STATUS_OF_OUTCOME.items() if status == "past")
SURELY_PRESENT = np.eye(_ROLES_END)[_PRESENT]
_TOKEN_COLUMNS = 1 + len(RELATIONS)  # the first is the attention
_OUTCOMES_OF_STATUS = [
    (status, [number for number, outcome in enumerate(OUTCOMES) if STATUS_OF_OUTCOME[outcome] == status])
    for status in STATUSES
]
# Of two phrases that could be the evidence, the nearer has this much more attention for each word that it is nearer.
_NEARNESS = 0.25
# A phrase that is further from its mention is no evidence for `present`, nor for a role but `allergen`.
_NEAR = 8


class Thresholds(BaseModel):
    """The part's settings: the least chance at which each fact is given. Below it, the cell is empty."""

    role: float = 0.5
    status: float = 0.5
    denial: float = 0.15  # at which `negated` beats a `past` that no word tells
    qualifier: float = 0.6  # as a share of its status's chance
    relation: float = 0.35  # of the likeliest word of a reason or an adverse effect
    relation_word: float = 0.15  # of the other words
    relation_joint: float = 0.01  # of a small word between them, as in `falta de aire`


class Verdict(NamedTuple):
    """A fact, and the tokens of the passage that it was read from, if any."""

    value: str | None
    source: range | None = None


def is_present(row: np.ndarray | Sequence[float], least: Thresholds) -> bool:
    """Whether a row of the network's output leaves no other status a chance."""
    return float(row[_PRESENT]) > max(least.status, 0.5)


class MentionScores:
    """A row of the network's output, for the mention at `positions` of a passage of which it read `length` tokens."""

    def __init__(self, row: np.ndarray, positions: range, encoded: Encoded, length: int, least: Thresholds) -> None:
        self._row, self.positions, self._encoded, self._length, self._least = row, positions, encoded, length, least
        self._chances: list[float] = row[:_ROLES_END].tolist()

    def _by_token(self, column: int) -> list[float]:
        return self._row[_ROLES_END + column :: _TOKEN_COLUMNS][: self._length].tolist()

    def role(self) -> Verdict:
        chances = self._chances[len(OUTCOMES) :]
        chance = max(chances)
        role = ROLE_ANSWERS[chances.index(chance)]
        if role is None or chance < self._least.role:
            return Verdict(None)
        return Verdict(role, self._cue(role, self._length if role == "allergen" else _NEAR))

    def status(self, shows_presence: bool) -> tuple[Verdict, str | None]:
        """The status, and its qualifier. Plain presence needs no evidence, and gets some only with `shows_presence`."""
        chances = self._chances
        if is_present(chances, self._least):
            return Verdict("present", self._cue("present", _NEAR) if shows_presence else None), None
        totals = [(sum(map(chances.__getitem__, numbers)), status, numbers) for status, numbers in _OUTCOMES_OF_STATUS]
        total, status, numbers = max(totals)
        if status == "past" and chances[_NEGATED] >= self._least.denial and not self._tells_an_end():
            return Verdict("negated", self._cue("negated", self._length)), None
        if total < self._least.status:
            return Verdict(None), None
        best = max(numbers, key=chances.__getitem__)
        outcome = OUTCOMES[best]
        is_qualified = outcome in STATUS_OF_QUALIFIER and chances[best] >= self._least.qualifier * total
        reach = _NEAR if outcome == "present" else self._length
        source = self._cue(outcome, reach) or (self._cue(status, reach) if outcome != status else None)
        return Verdict(status, source), outcome if is_qualified else None

    def _tells_an_end(self) -> bool:
        """`Sin heparina por ahora` denies the drug, and no word of it says that the drug was ever taken."""
        return any(map(self._encoded.telling, _ENDS))

    def _cue(self, fact: str, reach: int) -> range | None:
        """The phrase that tells this fact and that the network attended to most."""
        telling = self._encoded.telling(fact)
        return self._most_attended([at for at in telling if self._distance(at) <= reach]) if telling else None

    def most_attended_word(self) -> range | None:
        words = (range(place, place + 1) for place, word in enumerate(self._encoded.words) if _is_content(word))
        return self._most_attended([word for word in words if self._distance(word)])

    def _most_attended(self, phrases: Sequence[range]) -> range | None:
        phrases = [phrase for phrase in phrases if phrase.stop < self._length]
        if len(phrases) < 2:
            return phrases[0] if phrases else None
        attention = self._by_token(0)
        return max(phrases, key=lambda at: max(attention[at.start : at.stop]) - _NEARNESS * self._distance(at))

    def _distance(self, phrase: range) -> int:
        return max(self.positions[0] - phrase[-1], phrase[0] - self.positions[-1], 0)

    def related(self, relation: str) -> Iterator[range]:
        """The runs of tokens that name a reason, or an adverse effect."""
        chances, words = self._by_token(1 + RELATIONS.index(relation)), self._encoded.words
        if max(chances) < self._least.relation:
            return

        def is_linked(place: int) -> bool:
            least = self._least.relation_joint if words[place] in FUNCTION_WORDS else self._least.relation_word
            return chances[place] >= least and place not in self.positions and words[place] not in ",;:()"

        for linked, run in groupby(range(1, self._length - 1), is_linked):
            content = [place for place in run if linked and _is_content(words[place])]
            if content and max(map(chances.__getitem__, content)) >= self._least.relation:
                yield range(content[0], content[-1] + 1)


def _is_content(word: str) -> bool:
    return word.isalnum() and word not in FUNCTION_WORDS
