"""The commands that run a model."""

import logging
import shutil
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from rebotica import bundled
from rebotica.batch.stage_files import Resume
from rebotica.cli import options
from rebotica.cli.printing import print_json, print_table
from rebotica.document import CHEBI, SNOMED_CT, Concept
from rebotica.errors import ReboticaError
from rebotica.formats.writers.registry import Format, format_for
from rebotica.terminology.systems import CIE10

if TYPE_CHECKING:
    from rebotica.batch.tally import Tally

log = logging.getLogger("rebotica")
Out = Annotated[Path, Argument(metavar="OUT", help="A folder, a .csv, .xlsx, .jsonl or .parquet file, or - to print.")]
Kind = Annotated[
    Format | None, Option("--format", help="The form of the results.", show_default="brat, or OUT's suffix")
]
Vocabulary = Annotated[Path | None, Option(help="Your Athena download's folder, for the concept_ids of --format omop.")]
Prune = Annotated[bool, Option("--prune", help="Move away the brat results of notes that are no longer in IN.")]
Append = Annotated[
    bool, Option("--append", help="Keep OUT's earlier results. A note that comes again replaces its own.")
]
_SYSTEM_NAMES = {SNOMED_CT: "SNOMED CT", CHEBI: "ChEBI", CIE10: "CIE-10"}


def annotate(
    source: Annotated[Path, Argument(metavar="IN", help="A folder of notes, one file, a table of notes, or -.")],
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
    documents: Annotated[
        bool, Option("--documents", help="Read a folder's RTF, HTML, Word and PDF files too.")
    ] = False,
    id_column: options.IdColumn = None,
    text_column: options.TextColumn = None,
    keep_column: Annotated[list[str] | None, Option(help="A column to copy to each result row. Repeatable.")] = None,
    patient_column: options.PatientColumn = None,
    date_column: options.DateColumn = None,
    date_order: options.OrderOfDates = None,
    markup: options.NoteMarkup = None,
    vocabulary: Vocabulary = None,
    identifier_system: options.IdentifierSystem = None,
    encoding: options.Encoding = None,
    stages: Annotated[Path | None, Option(help="A folder for each stage's result, as brat.")] = None,
    resume_from: Annotated[Resume | None, Option(help="IN is that stage's folder, with your corrections.")] = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    overwrite: options.Overwrite = False,
    prune: Prune = False,
    append: Append = False,
) -> None:
    """Find the mentions in notes, and give them codes."""
    from rebotica.batch.exports import Destination
    from rebotica.batch.notes import Carried
    from rebotica.batch.run import Run
    from rebotica.batch.source import Source
    from rebotica.batch.task import Task
    from rebotica.options import Options

    kind = format_for(out, kind)
    carried = Carried(
        tuple(keep_column or ()), options.one_column("patient", patient_column), options.one_column("date", date_column)
    )
    notes = Source(
        source,
        options.one_column("id", id_column),
        options.one_column("text", text_column),
        carried,
        encoding,
        with_ann=resume_from is not None,
        with_documents=documents,
        markup=markup,
        date_order=date_order,
        needs_own_ids=append,
    )
    facts = facts or kind.needs_facts
    chosen = Options.of(model, terminology, semantic_tag, gazetteer, threshold, layers, facts, medicines, cues)
    task = Task(chosen, as_rows=kind != Format.BRAT, with_stages=stages is not None, resume=resume_from)
    destination = Destination(out, kind, stages, overwrite, prune, vocabulary, identifier_system, append=append)
    _conclude(Run(notes, destination, task)(workers, scheduler))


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
    recode: Annotated[bool, Option("--recode", help="Replace the codes and facts that a person set, too.")] = False,
    kind: Kind = None,
    vocabulary: Vocabulary = None,
    identifier_system: options.IdentifierSystem = None,
    encoding: options.Encoding = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    overwrite: options.Overwrite = False,
    prune: Prune = False,
    append: Append = False,
) -> None:
    """Give codes to the mentions that brat files already have."""
    from rebotica.batch.exports import Destination
    from rebotica.batch.run import Run
    from rebotica.batch.source import Source
    from rebotica.batch.task import Task
    from rebotica.options import Options

    kind = format_for(out, kind)
    notes = Source(source, encoding=encoding, with_ann=True)
    facts = facts or kind.needs_facts
    chosen = Options.of(model, terminology, semantic_tag, None, threshold, layers, facts, medicines, cues)
    task = Task(chosen, link_only=True, as_rows=kind != Format.BRAT, recode=recode)
    destination = Destination(out, kind, None, overwrite, prune, vocabulary, identifier_system, append=append)
    _conclude(Run(notes, destination, task)(workers, scheduler))


def lookup(
    term: Annotated[list[str], Argument(help="A name, in one word or several, or a CIE-10 code.")],
    model: options.Model = None,
    terminology: options.Terminology = None,
    semantic_tag: options.SemanticTag = None,
    layers: options.Layers = None,
    medicines: options.Medicines = None,
    as_json: options.Json = False,
) -> None:
    """Print the candidate codes for a name, the likeliest first. With diseases or symptoms, CIE-10's follow."""
    from rebotica.mapping.cie10.classification import looks_like_code
    from rebotica.model import Model
    from rebotica.options import Options

    loaded = Model(Options.of(model, terminology, semantic_tag, layers=layers, medicines=medicines))
    name, (first, *others) = " ".join(term).strip(), loaded.layers.chosen
    layer_of = {concept: layer.name for layer in others for concept in layer.linker.lookup(name)}
    found = [(layer_of.get(concept, first.name), concept) for concept in loaded.lookup(name)]
    if loaded.has_kind("finding") or (looks_like_code(name) and loaded.load_diagnoses().classification.name_of(name)):
        found += [(loaded.layers.of_kind("finding").name, concept) for concept in loaded.lookup_cie10(name)]
    if not found:
        log.warning("No term is like it. --terminology adds more.")
    elif as_json:
        for layer_name, concept in found:
            print_json(asdict(concept) | {"layer": layer_name})
    else:
        _print_concepts(found, has_layers=bool(others))


def _print_concepts(found: list[tuple[str, Concept]], has_layers: bool) -> None:
    """A column is added to the usual five only where it tells rows apart."""
    columns: dict[str, Sequence[object]] = {
        "code": [concept.code + " (inactive)" * concept.inactive for _, concept in found],
        "confidence": [concept.confidence for _, concept in found],
        "concept": [concept.name or concept.display for _, concept in found],
        "matched term": [concept.term for _, concept in found],
        "source": [concept.source for _, concept in found],
    }
    if any(concept.system not in (SNOMED_CT, "") for _, concept in found):
        columns["system"] = [_SYSTEM_NAMES.get(concept.system, concept.system) for _, concept in found]
    if has_layers:
        columns["layer"] = [layer_name for layer_name, _ in found]
    print_table(list(columns), zip(*columns.values(), strict=True))


def examples(folder: Annotated[Path, Argument(help="Where to put them.")]) -> None:
    """Copy a few invented cases to try the commands on."""
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise ReboticaError(f"{folder}: already holds something. Give a new folder.")
    shutil.copytree(bundled.EXAMPLES, folder, dirs_exist_ok=True)
    log.info("Next: rebotica annotate %s annotated", folder)


def _conclude(tally: "Tally") -> None:
    tally.report()
    if tally.failed or tally.is_incomplete:
        raise Exit(1)
