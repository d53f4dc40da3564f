"""What kind each of a run's errors is, and how it fares on spellings that training has and has not seen."""

from collections.abc import Iterator, Set
from typing import NamedTuple

from rebotica.document import Mention
from rebotica.evaluation.scores import Case, Cases, Counts, Scorer, gold_codes, scored_mentions

KINDS = ("missed", "spurious", "boundary", "type", "code")


class Error(NamedTuple):
    kind: str
    gold: Mention | None
    found: Mention | None

    @property
    def mention(self) -> Mention:
        return next(filter(None, (self.gold, self.found)))

    def as_dict(self) -> dict[str, object]:
        sides = {"gold": self.gold, "found": self.found}
        return {"kind": self.kind} | {
            side: {"type": m.label, "start": m.start, "end": m.end, "text": m.text, "code": m.code} if m else None
            for side, m in sides.items()
        }


def mention_errors(gold: Case, run: Case, scorer: Scorer, with_codes: bool) -> list[Error]:
    """In the order of the text. A wrong mention is paired with the gold one that it overlaps, if there is one."""
    expected, found = scored_mentions(gold, scorer), scored_mentions(run, scorer)
    errors = [
        Error("code", mention, found[key])
        for key, mention in expected.items()
        if with_codes and key in found and mention.code != found[key].code
    ]
    wrong = [mention for key, mention in found.items() if key not in expected]
    paired = set()
    for mention in (mention for key, mention in expected.items() if key not in found):
        near = list(filter(mention.overlaps, wrong))
        paired.update(near)
        for other in near:
            errors.append(
                Error(
                    "type" if (other.start, other.end) == (mention.start, mention.end) else "boundary", mention, other
                )
            )
        if not near:
            errors.append(Error("missed", mention, None))
    errors += [Error("spurious", None, mention) for mention in wrong if mention not in paired]
    return sorted(errors, key=lambda error: error.mention.start)


def code_errors(gold: Case, run: Case, scorer: Scorer) -> Iterator[tuple[str, str]]:
    expected = gold_codes(gold, scorer)
    yield from (("missed", code) for code in sorted(expected - run.codes))
    yield from (("spurious", code) for code in sorted(run.codes - expected))


def has_codes(cases: Cases) -> bool:
    return any(case.codes for case in cases.values())


def spelling_of(text: str) -> str:
    return " ".join(text.lower().split())


def by_spelling(gold: Cases, run: Cases, scorer: Scorer, seen: Set[str]) -> dict[str, Counts]:
    counts = {"seen": Counts(), "unseen": Counts()}
    for name, case in gold.items():
        expected, found = scored_mentions(case, scorer), scored_mentions(run.get(name, Case()), scorer)
        for key, mention in (found | expected).items():
            group = "seen" if spelling_of(mention.text) in seen else "unseen"
            counts[group] += Counts(key in expected and key in found, key in found, key in expected)
    return counts


def by_code(gold: Cases, run: Cases, scorer: Scorer, seen: Set[str]) -> dict[str, Counts]:
    counts = {"seen": Counts(), "unseen": Counts()}
    for name, case in gold.items():
        expected, found = gold_codes(case, scorer), run.get(name, Case()).codes
        counts["seen"] += Counts.between(expected & seen, found & seen)
        counts["unseen"] += Counts.between(expected - seen, found - seen)
    return counts
