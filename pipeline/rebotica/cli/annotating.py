"""The commands that run a model."""

import logging
import shutil
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from rebotica import bundled, load
from rebotica.batch.stage_files import Resume
from rebotica.cli import options
from rebotica.cli.printing import print_json, print_table
from rebotica.errors import ReboticaError
from rebotica.formats.results import Format, format_for

if TYPE_CHECKING:
    from rebotica.batch.run import Tally

log = logging.getLogger("rebotica")
Out = Annotated[Path, Argument(metavar="OUT", help="A folder, a .csv, .jsonl or .parquet file, or - to print.")]
Kind = Annotated[
    Format | None, Option("--format", help="The form of the results.", show_default="brat, or OUT's suffix")
]
Scheduler = Annotated[str | None, Option(help="The address of a Dask scheduler to run the work on.")]


def annotate(
    source: Annotated[Path, Argument(metavar="IN", help="A folder of .txt files, one file, a table of notes, or -.")],
    out: Out,
    model: options.Model = None,
    terminology: options.Terminology = None,
    semantic_tag: options.SemanticTag = None,
    gazetteer: options.Gazetteer = None,
    threshold: options.Threshold = None,
    layers: options.Layers = None,
    facts: options.Facts = False,
    medicines: options.Medicines = None,
    cues: options.Cues = None,
    kind: Kind = None,
    id_column: Annotated[str | None, Option(help="The heading of a table's ids.")] = None,
    text_column: Annotated[str | None, Option(help="The heading of a table's notes.")] = None,
    encoding: options.Encoding = None,
    stages: Annotated[Path | None, Option(help="A folder for each stage's result, as brat.")] = None,
    resume_from: Annotated[Resume | None, Option(help="IN is that stage's folder, with your corrections.")] = None,
    workers: options.Workers = None,
    scheduler: Scheduler = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Find the mentions in notes, and give them codes."""
    from rebotica.batch.notes import Source
    from rebotica.batch.run import Destination, Run
    from rebotica.batch.task import Task
    from rebotica.formats.note_tables import Columns
    from rebotica.model import Options

    kind = format_for(out, kind)
    notes = Source(source, Columns(id_column, text_column), encoding, with_ann=resume_from is not None)
    chosen = Options.of(model, terminology, semantic_tag, gazetteer, threshold, layers, facts, medicines, cues)
    task = Task(chosen, as_rows=kind != Format.BRAT, with_stages=stages is not None, resume=resume_from)
    _conclude(Run(notes, Destination(out, kind, stages, overwrite), task)(workers, scheduler))


def link(
    source: Annotated[Path, Argument(metavar="IN", help="A folder of .txt and .ann files.")],
    out: Out,
    model: options.Model = None,
    terminology: options.Terminology = None,
    semantic_tag: options.SemanticTag = None,
    threshold: options.Threshold = None,
    layers: options.Layers = None,
    facts: options.Facts = False,
    medicines: options.Medicines = None,
    cues: options.Cues = None,
    kind: Kind = None,
    encoding: options.Encoding = None,
    workers: options.Workers = None,
    scheduler: Scheduler = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Give codes to the mentions that brat files already have."""
    from rebotica.batch.notes import Source
    from rebotica.batch.run import Destination, Run
    from rebotica.batch.task import Task
    from rebotica.model import Options

    kind = format_for(out, kind)
    notes = Source(source, encoding=encoding, with_ann=True)
    chosen = Options.of(model, terminology, semantic_tag, None, threshold, layers, facts, medicines, cues)
    task = Task(chosen, True, as_rows=kind != Format.BRAT)
    _conclude(Run(notes, Destination(out, kind, None, overwrite), task)(workers, scheduler))


def lookup(
    term: Annotated[list[str], Argument(help="A name, in one word or several.")],
    model: options.Model = None,
    terminology: options.Terminology = None,
    semantic_tag: options.SemanticTag = None,
    layers: options.Layers = None,
    medicines: options.Medicines = None,
    as_json: options.Json = False,
) -> None:
    """Print the candidate codes for a name, the likeliest first."""
    pipeline = load(
        model, terminology=terminology or (), semantic_tags=semantic_tag or (), layers=layers, medicines=medicines
    )
    concepts = pipeline.lookup(" ".join(term))
    if not concepts:
        log.warning("No term is like it. --terminology adds more.")
    elif as_json:
        for concept in concepts:
            print_json(asdict(concept))
    else:
        rows = ((c.code + " (inactive)" * c.inactive, c.confidence, c.name, c.term, c.source) for c in concepts)
        print_table(("code", "confidence", "concept", "matched term", "source"), rows)


def examples(folder: Annotated[Path, Argument(help="Where to put them.")]) -> None:
    """Copy a few invented cases to try the commands on."""
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise ReboticaError(f"{folder}: already holds something. Give a new folder.")
    shutil.copytree(bundled.EXAMPLES, folder, dirs_exist_ok=True)
    log.info("Next: rebotica annotate %s annotated", folder)


def _conclude(tally: "Tally") -> None:
    if tally.inactive_codes:
        log.warning("These learnt codes are inactive in your release: %s", ", ".join(sorted(tally.inactive_codes)))
    if tally.corrected:
        log.warning("%d .ann files were corrected by hand, and are kept. --overwrite replaces them.", tally.corrected)
    log.info("Notes: %d written, %d done before, %d failed", tally.written, tally.skipped, tally.failed)
    if tally.failed:
        raise Exit(1)
