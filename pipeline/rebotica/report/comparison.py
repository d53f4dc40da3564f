"""A run against a gold standard. The scores and errors are those that `rebotica evaluate` gives."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from rebotica.document import Concept, Mention
from rebotica.evaluation import analysis, runs
from rebotica.evaluation.scores import Track
from rebotica.evaluation.summary import Evaluation


class Error(NamedTuple):
    kind: str
    gold: Mention | None
    found: Mention | None


@dataclass(frozen=True)
class Comparison:
    gold_ids: frozenset[str]
    scores: dict[str, dict[str, float]]  # by the name of the row
    errors: dict[str, list[Error]]  # by case


def compare(gold: Path, run: Path) -> Comparison:
    (summary,) = Evaluation(Track.NER, errors=True).summaries(gold, [run])
    scores = summary["types"] | {"All mentions": _measures(summary)}
    gold_cases = runs.read_mentions(gold)
    if analysis.has_codes(gold_cases) and analysis.has_codes(runs.read_mentions(run)):
        (of_codes,) = Evaluation(Track.INDEXING).summaries(gold, [run])
        scores["Codes"] = _measures(of_codes)
    errors = defaultdict(list)
    for error in summary["errors"]:
        errors[error["case"]].append(Error(error["kind"], _mention(error["gold"]), _mention(error["found"])))
    return Comparison(frozenset(gold_cases), scores, dict(errors))


def _measures(summary: dict[str, Any]) -> dict[str, float]:
    return {name: summary[name] for name in ("precision", "recall", "f1", "correct", "predicted", "gold")}


def _mention(side: dict[str, Any] | None) -> Mention | None:
    if side is None:
        return None
    concept = Concept(side["code"]) if side["code"] else None
    return Mention(side["start"], side["end"], side["type"], side["text"], concept)
