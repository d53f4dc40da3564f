"""The command that learns from corrected notes."""

import logging
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from rebotica.cli import options
from rebotica.cli.printing import print_table

if TYPE_CHECKING:
    from rebotica.batch.learning import Outcome
    from rebotica.corrections.differences import Observation

log = logging.getLogger("rebotica")
_SHOWN = 20


def learn(
    reviewed: Annotated[Path, Argument(help="A folder of .txt and .ann files that a person has corrected.")],
    out: Annotated[Path, Option(metavar="MODEL", help="The model folder to write.")],
    model: Annotated[
        Path | None, Option(metavar="BASE", help="The model to build on, in place of the default.")
    ] = None,
    terminology: options.Terminology = None,
    semantic_tag: options.SemanticTag = None,
    gazetteer: options.Gazetteer = None,
    threshold: options.Threshold = None,
    layers: Annotated[
        list[str] | None, Option(metavar="NAME,…|all", help="The run's layers.", show_default="as the files show")
    ] = None,
    medicines: options.Medicines = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Make a model that follows the corrections in brat files. Give the options that the corrected run had."""
    from rebotica.batch import learning
    from rebotica.options import Options

    chosen = Options.of(model, terminology, semantic_tag, gazetteer, threshold, layers, medicines=medicines)
    outcome = learning.learn(reviewed, out, chosen, overwrite)
    _print_outcome(outcome)
    log.info("Wrote %s. It holds the names that were corrected. Next: rebotica annotate IN OUT --model %s", out, out)
    if outcome.unreadable:
        log.warning("%d notes could not be read, and nothing is learnt from them.", outcome.unreadable)
        raise Exit(1)


def _print_outcome(outcome: "Outcome") -> None:
    learnt = outcome.teaching.learnt
    rows = Counter((_kind(seen), " ".join(seen.mention.text.split()), seen.was, seen.outcome) for seen in learnt)
    if rows:
        print_table(("learnt", "name", "was", "now", "times"), ((*row, count) for row, count in sorted(rows.items())))
    kinds = "".join(f", {kind}: {count}" for kind, count in sorted(Counter(map(_kind, learnt)).items()))
    print(f"Corrections: {len(learnt)}{kinds}. Notes: {outcome.notes} used, {outcome.unreviewed} without a change.")
    for conflict in outcome.teaching.conflicts:
        log.warning("%s", conflict)
    if failed := outcome.not_holding:
        places = ", ".join(f"{seen.place} ({_kind(seen)})" for seen in failed[:_SHOWN])
        log.warning("%d corrections do not hold even in their own notes: %s", len(failed), places)
    if not learnt:
        log.warning("No correction was found, so the new model gives what the base model gives.")


def _kind(seen: "Observation") -> str:
    if seen.aspect != "type" or (seen.was and seen.outcome):
        return f"changed {seen.aspect}"
    return "deleted" if seen.was else "resized" if seen.replaces else "added"
