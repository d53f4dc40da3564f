"""What kind each of a run's errors is, and how it fares on spellings that training has and has not seen."""

from collections.abc import Iterator, Set
from typing import NamedTuple

from rebotica.document import Mention
from rebotica.evaluation.scope import Scope, is_coded
from rebotica.evaluation.scores import Case, Cases, Counts, Scorer, gold_codes, mention_counts, scored_mentions

KINDS = ("missed", "spurious", "boundary", "type", "code")
_ONE_LAYER = Scope({})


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


def mention_errors(gold: Case, run: Case, scorer: Scorer, with_codes: bool, scope: Scope = _ONE_LAYER) -> list[Error]:
    """In text order. A wrong mention is paired with gold ones of its span, or of its layer that overlap."""
    expected, found = scored_mentions(gold, scorer), scored_mentions(run, scorer)
    errors = [
        Error("code", mention, found[key])
        for key, mention in expected.items()
        if with_codes and key in found and is_coded(mention) and mention.code != found[key].code
    ]
    wrong = [mention for key, mention in found.items() if key not in expected]
    paired = set()
    for mention in (mention for key, mention in expected.items() if key not in found):
        near = [
            other
            for other in filter(mention.overlaps, wrong)
            if _has_same_span(mention, other) or scope.layer_of(other.label) == scope.layer_of(mention.label)
        ]
        paired.update(near)
        errors += [Error("type" if _has_same_span(mention, other) else "boundary", mention, other) for other in near]
        if not near:
            errors.append(Error("missed", mention, None))
    errors += [Error("spurious", None, mention) for mention in wrong if mention not in paired]
    return sorted(errors, key=lambda error: error.mention.start)


def _has_same_span(one: Mention, other: Mention) -> bool:
    return (one.start, one.end) == (other.start, other.end)


def code_errors(gold: Case, run: Case, scorer: Scorer) -> Iterator[tuple[str, str]]:
    expected = gold_codes(gold, scorer)
    yield from (("missed", code) for code in sorted(expected - run.codes))
    yield from (("spurious", code) for code in sorted(run.codes - expected))


def has_codes(cases: Cases) -> bool:
    return any(case.codes for case in cases.values())


def spelling_of(text: str) -> str:
    return " ".join(text.lower().split())


def by_spelling(gold: Cases, run: Cases, scorer: Scorer, seen: Set[str], with_codes: bool = False) -> dict[str, Counts]:
    counts = {"seen": Counts(), "unseen": Counts()}
    for name, case in gold.items():
        for mention, added in mention_counts(case, run.get(name, Case()), scorer, with_codes):
            counts["seen" if spelling_of(mention.text) in seen else "unseen"] += added
    return counts


def by_code(gold: Cases, run: Cases, scorer: Scorer, seen: Set[str]) -> dict[str, Counts]:
    counts = {"seen": Counts(), "unseen": Counts()}
    for name, case in gold.items():
        expected, found = gold_codes(case, scorer), run.get(name, Case()).codes
        counts["seen"] += Counts.between(expected & seen, found & seen)
        counts["unseen"] += Counts.between(expected - seen, found - seen)
    return counts
