"""Held-out mentions put to a linker, and the confidences and the threshold that they teach."""

import logging
import math
from collections import Counter
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple

from rebotica.document import Document, Mention
from rebotica.linking.substances.clues import NoteClues
from rebotica.linking.substances.direct import Route
from rebotica.linking.substances.linker import GuardedLinker
from rebotica.linking.terms.candidates import TermCandidate
from rebotica.linking.terms.linker import TermLinker
from rebotica.linking.terms.queries import Query
from rebotica.linking.terms.ranking import BIAS, Features, probability
from rebotica.terminology.keys import same_name
from rebotica.terminology.terms import Term
from rebotica.training.linking.substances.pairs import with_typo
from rebotica.training.recognizers.word_lists import as_spanish

log = logging.getLogger("rebotica")
_MADE_UP_WEIGHT = 0.3
# At an F1 near 0.9, a wrong code takes from it about this share of what a right one adds.
_WRONG_CODE_COST = 0.82
_RANKER_REGULARISATION = 3.0
_DIRECT_REGULARISATION = 1.0
_LIKELY = 0.5
# With fewer, the few that were wrong would set the confidence of all.
_FEWEST_DIRECT = 200
_FEWEST_ALL_RIGHT = 20


class TermTrial(NamedTuple):
    """A held-out mention's candidates. One that was made up from a list trains the ranker, but not the threshold."""

    rows: list[Features]
    right: list[bool]
    is_real: bool


@dataclass
class TermTrials:
    searched: list[TermTrial] = field(default_factory=list)
    direct: list[TermTrial] = field(default_factory=list)
    lexicon_was_right: Counter[bool] = field(default_factory=Counter)

    def add_document(self, linker: TermLinker, document: Document) -> None:
        """A mention with no code teaches nothing: nobody may have tried to code it. `<null>` says that none fits."""
        names, clues = linker.queries_of(document), NoteClues(document)
        coded = {(m.text, m.label, m.code): m for m in document.mentions if m.code}
        for (text, label, code), mention in coded.items():
            if known := linker.lexicon.look_up(text, label=label):
                self.lexicon_was_right[known[0][0].code == code] += 1
            if label in linker.settings.uncoded_labels or not linker.stored.senses:
                continue
            if not known:
                self.searched.append(_trial(linker, linker.retriever(names.queries(text)), label, {code}, True))
            if isinstance(linker, GuardedLinker):
                self.direct += _direct_trials(linker, mention, clues)

    def add_made_up(self, linker: TermLinker, terms: Sequence[Term], count: int, random: Random) -> None:
        """Listed terms respelt. Half are then taken off the lists, which teaches the ranker to decline a near miss."""
        for term in random.sample(terms, min(count, len(terms))):
            written, key = as_spanish(term.text), linker.keys.of(term.text)
            query = Query.of(with_typo(written, random) if random.random() < 0.4 else written, linker.keys)
            candidates = linker.retriever([query]) if query.key else []
            right = {term.code} | {found.term.code for found in candidates if same_name(key, found.term.key)}
            if random.random() < 0.5:
                candidates = [found for found in candidates if found.term.code not in right]
            self.searched.append(_trial(linker, candidates, "", right, is_real=False))

    def calibration(self) -> dict[str, object]:
        """Fields of a StoredLinker."""
        weights = _fit(self.searched, _RANKER_REGULARISATION)
        if not weights:
            log.warning("Too few coded mentions and terms to learn approximate matching: only equal names will link.")
        return {
            "weights": weights,
            "threshold": _threshold(self.searched, weights),
            "lexicon_precision": (self.lexicon_was_right[True] + 1) / (self.lexicon_was_right.total() + 1),
            "direct_weights": _fit(self.direct, _DIRECT_REGULARISATION) if len(self.direct) >= _FEWEST_DIRECT else {},
        }


def _direct_trials(linker: GuardedLinker, mention: Mention, clues: NoteClues) -> Iterator[TermTrial]:
    for answer in linker.answers(mention, clues)[:1]:
        if answer.route != Route.SEARCH and answer.share >= _LIKELY:
            is_right = answer.code == mention.code
            is_right |= answer.route == Route.BRAND and _is_base_of(linker, answer.code, mention.code or "")
            yield TermTrial([linker.evidence(answer, mention.text)], [is_right], is_real=True)


def _is_base_of(linker: TermLinker, code: str, salt: str) -> bool:
    """A brand gets its base's code on purpose, and a corpus may give it the salt's."""
    bases, salts = ([set(linker.keys.of(name).split()) for name in linker.names_of(each)] for each in (code, salt))
    return any(base < named for base in bases for named in salts)


def _trial(
    linker: TermLinker, candidates: Sequence[TermCandidate], label: str, right: Set[str], is_real: bool
) -> TermTrial:
    described = [pair for pair in linker.ranker.describe(candidates, label) if not linker.ranker.is_ruled_out(pair[0])]
    return TermTrial([row for _, row in described], [found.term.code in right for found, _ in described], is_real)


def _fit(trials: Sequence[TermTrial], regularisation: float) -> dict[str, float]:
    """A logistic regression's weights, or none if the trials tell too little."""
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.linear_model import LogisticRegression

    right = [is_right for trial in trials for is_right in trial.right]
    if all(right) and len(right) >= _FEWEST_ALL_RIGHT:
        return {BIAS: round(math.log(len(right) + 1), 4)}
    if len(set(right)) < 2:
        return {}
    columns = DictVectorizer()
    rows = columns.fit_transform([row for trial in trials for row in trial.rows]).toarray()
    weights = [1.0 if trial.is_real else _MADE_UP_WEIGHT for trial in trials for _ in trial.rows]
    fitted = LogisticRegression(C=regularisation, max_iter=1000).fit(rows, right, weights)
    values = [*fitted.coef_[0], fitted.intercept_[0]]
    named = zip([*columns.feature_names_, BIAS], values, strict=True)
    return {name: round(float(value), 4) for name, value in named}


def _threshold(trials: Sequence[TermTrial], weights: dict[str, float]) -> float:
    """The one that earns most on real mentions."""
    answers = []
    for trial in trials:
        if trial.is_real and trial.rows and weights:
            confidences = [probability(weights, row) for row in trial.rows]
            answers.append((max(confidences), trial.right[confidences.index(max(confidences))]))

    def earnings(threshold: float) -> float:
        return sum(1 if is_right else -_WRONG_CODE_COST for sure, is_right in answers if sure >= threshold)

    thresholds = sorted((step / 20 for step in range(1, 19)), key=lambda threshold: abs(threshold - 0.5))
    return max(thresholds, key=earnings)
