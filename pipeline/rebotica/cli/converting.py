"""The commands that make new files from annotated folders."""

import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from rebotica.cli import options
from rebotica.cli.printing import print_json, print_table
from rebotica.errors import ReboticaError
from rebotica.recognizers.ensemble import Rule

log = logging.getLogger("rebotica")
_FEWEST_VOTERS = 3


def submit(
    run: Annotated[Path, Argument(help="A brat folder.")],
    submission: Annotated[Path, Argument(metavar="SUBMISSION.zip", help="The file to write.")],
    overwrite: options.Overwrite = False,
) -> None:
    """Pack a run as a submission to both tracks of PharmaCoNER."""
    from rebotica.batch import conversions

    log.info("Wrote %d cases to %s", conversions.submit(run, submission, overwrite), submission)


def ensemble(
    runs: Annotated[list[Path], Argument(metavar="RUN_A RUN_B...", help="Brat folders for the same notes.")],
    out: Annotated[Path, Argument(help="The folder to write.")],
    rule: Annotated[Rule, Option(help="Which of two overlapping mentions stays, or a majority vote.")],
    overwrite: options.Overwrite = False,
) -> None:
    """Join the mentions of several runs."""
    from rebotica.batch import conversions

    if len(runs) < _FEWEST_VOTERS if rule == Rule.VOTE else len(runs) != 2:
        raise ReboticaError(f"{len(runs)} runs come before OUT. 'vote' takes three or more, and the other rules two.")
    if conversions.write_brat(conversions.ensemble(runs, rule), out, runs, overwrite):
        raise Exit(1)


def consistency(
    corpus: Annotated[Path, Argument(help="A brat folder.")],
    out: Annotated[Path | None, Option(help="A folder for a copy with the missing mentions added.")] = None,
    as_json: options.Json = False,
    overwrite: options.Overwrite = False,
) -> None:
    """List the expressions that a corpus labels in one place and not in another."""
    from rebotica.batch import conversions
    from rebotica.evaluation.consistency import additions, find_inconsistencies
    from rebotica.formats.corpus import read_corpus

    found = find_inconsistencies(read_corpus(corpus))
    rows = []
    for expression, labels, unlabelled in found:
        places = [{"case": name, "start": mention.start, "end": mention.end} for name, mention in unlabelled]
        if as_json:
            print_json({"expression": expression, "labels": labels, "unlabelled": places})
        counted = ", ".join(f"{label} {count}" for label, count in labels.most_common())
        rows.append((expression, counted, len(places), places[0] if places else None))
    if not as_json:
        print_table(("expression", "labelled", "unlabelled", "first unlabelled at"), rows)
    if out and conversions.write_brat(conversions.reannotated(corpus, additions(found)), out, [corpus], overwrite):
        raise Exit(1)


def convert(
    source: Annotated[Path, Argument(metavar="IN", help="A CoNLL file or a brat folder.")],
    out: Annotated[Path, Argument(help="A brat folder or a CoNLL file: the one that IN is not.")],
    bioes: Annotated[bool, Option("--bioes", help="Write BIOES tags, not BIO.")] = False,
    pretokenized: Annotated[
        bool, Option("--pretokenized", help="Keep the words of texts that came from CoNLL.")
    ] = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Turn CoNLL into brat, or brat into CoNLL."""
    from rebotica.batch import conversions

    if not source.is_file():
        conversions.write_conll(source, out, bioes, pretokenized, overwrite)
    elif conversions.write_brat(conversions.as_brat(source), out, [source], overwrite):
        raise Exit(1)
