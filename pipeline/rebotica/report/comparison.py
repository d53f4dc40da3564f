"""A run against a gold standard. The scores and errors are those that `rebotica evaluate` gives."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from rebotica import bundled
from rebotica.document import Concept, Mention
from rebotica.evaluation import analysis, runs
from rebotica.evaluation.alignment import aligned
from rebotica.evaluation.scope import Scope
from rebotica.evaluation.scores import Case, Track
from rebotica.evaluation.summary import Evaluation

log = logging.getLogger("rebotica")
_Spans = Mapping[tuple[int, int], tuple[int, int]]


class GoldError(NamedTuple):
    """Both mentions have their offsets in the run's copy of the text."""

    kind: str
    gold: Mention | None
    found: Mention | None


@dataclass(frozen=True)
class GoldComparison:
    gold_ids: frozenset[str]
    scores: dict[str, dict[str, float]]  # by the name of the row
    errors: dict[str, list[GoldError]]  # by case
    left_out: list[str]  # the run's types whose layers gold lacks
    warnings: list[str]


def compare(gold: Path, run: Path, model: Path | None) -> GoldComparison:
    scope = Scope.of(bundled.DEFAULT_MODEL, *([model] if model else []))
    with _warnings(shown=False):
        gold_cases, run_cases = runs.read_mentions(gold), runs.read_mentions(run)
        # Where line ends differ, `evaluate` counts offsets in gold's text. The page shows the run's.
        run_as_scored = aligned(gold_cases, run_cases, gold, run)
        gold_as_shown = aligned(run_cases, gold_cases, run, gold)
    with _warnings(shown=True) as warnings:
        (summary,) = Evaluation(Track.NER, errors=True, scope=scope).summaries(gold, [run])
        scores = summary["types"] | {"All mentions": _measures(summary)}
        if analysis.has_codes(gold_cases) and analysis.has_codes(run_cases):
            (of_codes,) = Evaluation(Track.INDEXING, scope=scope).summaries(gold, [run])
            scores["Codes"] = _measures(of_codes)
    listed = defaultdict(list)
    for error in summary["errors"]:
        listed[error["case"]].append(error)
    errors = {}
    for name, of_case in listed.items():
        gold_spans = _spans(gold_cases[name], gold_as_shown[name])
        run_spans = _spans(run_as_scored.get(name, Case()), run_cases.get(name, Case()))
        errors[name] = [
            GoldError(error["kind"], _mention(error["gold"], gold_spans), _mention(error["found"], run_spans))
            for error in of_case
        ]
    return GoldComparison(frozenset(gold_cases), scores, errors, list(summary.get("left_out", ())), warnings)


@contextmanager
def _warnings(shown: bool) -> Iterator[list[str]]:
    """Collects what is logged. The files are read several times, so a message is shown at most once."""
    messages: list[str] = []

    def collect(record: logging.LogRecord) -> bool:
        is_new = record.getMessage() not in messages
        if is_new:
            messages.append(record.getMessage())
        return shown and is_new

    log.addFilter(collect)
    try:
        yield messages
    finally:
        log.removeFilter(collect)


def _measures(summary: dict[str, Any]) -> dict[str, float]:
    return {name: summary[name] for name in ("precision", "recall", "f1", "correct", "predicted", "gold")}


def _spans(scored: Case, shown: Case) -> _Spans:
    pairs = zip(scored.mentions, shown.mentions, strict=True)
    return {(before.start, before.end): (after.start, after.end) for before, after in pairs}


def _mention(side: dict[str, Any] | None, spans: _Spans) -> Mention | None:
    if side is None:
        return None
    start, end = spans[side["start"], side["end"]]
    return Mention(start, end, side["type"], side["text"], Concept(side["code"]) if side["code"] else None)
