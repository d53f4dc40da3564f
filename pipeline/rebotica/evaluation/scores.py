"""The task's scores, by the rules of its two official scorers."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from enum import StrEnum

from rebotica.document import Mention

UNSCORED_LABEL = "UNCLEAR"


class Track(StrEnum):
    NER = "ner"
    INDEXING = "indexing"


class Scorer(StrEnum):
    CODALAB = "codalab"
    STANDALONE = "standalone"


@dataclass(frozen=True)
class Counts:
    correct: int = 0
    predicted: int = 0
    gold: int = 0

    @classmethod
    def between(cls, gold: Set[object], run: Set[object]) -> "Counts":
        return cls(len(gold & run), len(run), len(gold))

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(self.correct + other.correct, self.predicted + other.predicted, self.gold + other.gold)

    @property
    def precision(self) -> float:
        return self.correct / (self.predicted or 1)

    @property
    def recall(self) -> float:
        return self.correct / (self.gold or 1)

    @property
    def f1(self) -> float:
        return 2 * self.correct / (self.predicted + self.gold or 1)

    def as_dict(self) -> dict[str, float]:
        return {"precision": self.precision, "recall": self.recall, "f1": self.f1, **vars(self)}


@dataclass(frozen=True)
class Case:
    """What a gold standard or a run says of one document."""

    mentions: Sequence[Mention] = ()
    codes: Set[str] = frozenset()

    @classmethod
    def of(cls, mentions: Sequence[Mention]) -> "Case":
        return cls(mentions, {mention.code for mention in mentions if mention.code})


Cases = Mapping[str, Case]


def scored_mentions(case: Case, scorer: Scorer) -> dict[tuple[str, int, int], Mention]:
    return {
        (mention.label, mention.start, mention.end): mention
        for mention in case.mentions
        if scorer == Scorer.STANDALONE or mention.label != UNSCORED_LABEL
    }


def gold_codes(case: Case, scorer: Scorer) -> Set[str]:
    """CodaLab drops, from gold alone, the codes that only UNCLEAR mentions have."""
    clear = {mention.code for mention in scored_mentions(case, scorer).values()}
    return case.codes - ({mention.code for mention in case.mentions if mention.label == UNSCORED_LABEL} - clear)


def ner_counts(gold: Cases, run: Cases, scorer: Scorer = Scorer.CODALAB) -> list[Counts]:
    """The counts of each gold case. One that the run lacks is scored as empty."""
    return [
        Counts.between(scored_mentions(case, scorer).keys(), scored_mentions(run.get(name, Case()), scorer).keys())
        for name, case in gold.items()
    ]


def indexing_counts(gold: Cases, run: Cases, scorer: Scorer = Scorer.CODALAB) -> list[Counts]:
    return [Counts.between(gold_codes(case, scorer), run.get(name, Case()).codes) for name, case in gold.items()]


def counts_by_label(gold: Cases, run: Cases, scorer: Scorer = Scorer.CODALAB) -> dict[str, Counts]:
    counts: dict[str, Counts] = defaultdict(Counts)
    for name, case in gold.items():
        expected, found = scored_mentions(case, scorer), scored_mentions(run.get(name, Case()), scorer)
        for key in expected.keys() | found.keys():
            counts[key[0]] += Counts(key in expected and key in found, key in found, key in expected)
    return dict(sorted(counts.items()))


def total(counts: Iterable[Counts]) -> Counts:
    return sum(counts, Counts())
