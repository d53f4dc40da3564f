"""The task's scores, by the rules of its two official scorers; and a score for spans and codes together."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from enum import StrEnum

from rebotica.document import Mention

UNSCORED_LABEL = "UNCLEAR"


class Track(StrEnum):
    NER = "ner"
    INDEXING = "indexing"
    LINKING = "linking"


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


def unjudged(gold: Case, run: Case) -> set[Mention]:
    """The run's mentions whose code is unknown: the gold case leaves that mention uncoded, or its whole type."""
    uncoded = {(m.label, m.start, m.end) for m in gold.mentions if not m.code}
    uncoded_types = {m.label for m in gold.mentions} - {m.label for m in gold.mentions if m.code}
    return {m for m in run.mentions if m.label in uncoded_types or (m.label, m.start, m.end) in uncoded}


def coded_only(gold: Cases, run: Cases) -> tuple[Cases, Cases]:
    """The mentions of each side that count for linking."""
    of_gold, of_run = {}, {}
    for name, case in gold.items():
        found = run.get(name, Case())
        unknown = unjudged(case, found)
        of_gold[name] = Case.of([mention for mention in case.mentions if mention.code])
        of_run[name] = Case.of([mention for mention in found.mentions if mention.code and mention not in unknown])
    return of_gold, of_run


def linking_counts(gold: Cases, run: Cases, scorer: Scorer = Scorer.CODALAB) -> list[Counts]:
    """A mention is right if its type, its span and its code all are."""
    gold, run = coded_only(gold, run)
    return [total(counts for _, counts in mention_counts(gold[name], run[name], scorer, True)) for name in gold]


def mention_counts(gold: Case, run: Case, scorer: Scorer, with_codes: bool) -> Iterator[tuple[Mention, Counts]]:
    """What each mention of either side adds to a score."""
    expected, found = scored_mentions(gold, scorer), scored_mentions(run, scorer)
    for key, mention in (found | expected).items():
        is_right = key in expected and key in found
        is_right = is_right and (not with_codes or as_set(mention.code or "") == as_set(found[key].code or ""))
        yield mention, Counts(int(is_right), int(key in found), int(key in expected))


def as_set(code: str) -> str:
    """A composite code, whatever the order of its parts."""
    return "+".join(sorted(set(code.split("+"))))


def counts_by_label(
    gold: Cases, run: Cases, scorer: Scorer = Scorer.CODALAB, with_codes: bool = False
) -> dict[str, Counts]:
    counts: dict[str, Counts] = defaultdict(Counts)
    for name, case in gold.items():
        for mention, added in mention_counts(case, run.get(name, Case()), scorer, with_codes):
            counts[mention.label] += added
    return dict(sorted(counts.items()))


def total(counts: Iterable[Counts]) -> Counts:
    return sum(counts, Counts())
