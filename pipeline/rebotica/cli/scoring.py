"""The commands that judge a run."""

import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from rebotica.cli import options
from rebotica.cli.printing import print_json, print_summary
from rebotica.evaluation.scores import Scorer, Track

log = logging.getLogger("rebotica")


def evaluate(
    track: Annotated[Track, Argument(help="Mentions, each case's codes, or mentions with their codes.")],
    gold: Annotated[Path, Argument(help="A brat folder, a CoNLL file or, for indexing, a folder of .tsv files.")],
    runs: Annotated[list[Path], Argument(metavar="RUN...", help="Later runs are tested against the first.")],
    as_json: options.Json = False,
    scorer: Annotated[Scorer, Option(help="Which official scorer's rules to follow.")] = Scorer.CODALAB,
    skip_missing: Annotated[bool, Option("--skip-missing", help="Leave out the cases that a run lacks.")] = False,
    errors: Annotated[bool, Option("--errors", help="List the errors, and score seen and unseen spellings.")] = False,
    train: Annotated[Path | None, Option(help="The training corpus, which tells seen from unseen.")] = None,
    model: Annotated[Path | None, Option(help="In place of --train: the model that made the run.")] = None,
    gold_mentions: Annotated[Path | None, Option(help="The brat folder behind gold .tsv files.")] = None,
    layers: Annotated[
        list[str] | None, Option(metavar="NAME,…|all", help="The layers to score.", show_default="those of GOLD")
    ] = None,
) -> None:
    """Score runs as the task's official scorers do."""
    from rebotica import bundled
    from rebotica.evaluation.scope import Scope
    from rebotica.evaluation.seen import seen_by_model, seen_in_corpus
    from rebotica.evaluation.summary import Evaluation

    scope = Scope.of(bundled.DEFAULT_MODEL, *filter(None, [model]))
    chosen = frozenset(scope.named(",".join(layers).lower().replace(" ", "").split(","))) if layers else None
    seen = None
    if train:
        seen = seen_in_corpus(train, track)
    elif model or errors:
        if not model:
            log.info("'Seen' means seen by the default model. --train or --model changes that.")
        seen = seen_by_model(model or bundled.DEFAULT_MODEL, track)
    evaluation = Evaluation(track, scorer, skip_missing, errors, seen, chosen, scope)
    for summary in evaluation.summaries(gold, runs, gold_mentions):
        (print_json if as_json else print_summary)(summary)
