"""The command that writes each patient's record."""

from datetime import date
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from rebotica.cli import options
from rebotica.cli.annotating import Scheduler, _one
from rebotica.errors import ReboticaError
from rebotica.formats.writers.results import Format


class RecordFormat(StrEnum):
    CSV = "csv"
    XLSX = "xlsx"
    FHIR = "fhir"


_FILE_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".xls", ".xlsx", ".xlsm", ".ods")


def patients(
    source: Annotated[Path, Argument(metavar="IN", help="A table of notes, or a run with its corrections.")],
    out: Annotated[Path, Argument(metavar="OUT", help="A folder, or an .xlsx file.")],
    patient_column: Annotated[list[str] | None, Option(help="The heading of the patients' ids.")] = None,
    date_column: Annotated[list[str] | None, Option(help="The heading of the notes' dates: day first, or ISO.")] = None,
    as_of: Annotated[
        str | None, Option(metavar="DATE", help="The day of the records.", show_default="each patient's last note")
    ] = None,
    kind: Annotated[
        RecordFormat | None, Option("--format", help="The form of the records.", show_default="csv, or OUT's suffix")
    ] = None,
    identifier_system: options.IdentifierSystem = None,
    id_column: Annotated[list[str] | None, Option(help="The heading of a table's ids.")] = None,
    text_column: Annotated[list[str] | None, Option(help="The heading of a table's notes.")] = None,
    encoding: options.Encoding = None,
    model: options.Model = None,
    terminology: options.Terminology = None,
    semantic_tag: options.SemanticTag = None,
    gazetteer: options.Gazetteer = None,
    threshold: options.Threshold = None,
    layers: Annotated[list[str] | None, Option(metavar="NAME,…", help="What to find.", show_default="all")] = None,
    medicines: options.Medicines = None,
    cues: options.Cues = None,
    workers: options.Workers = None,
    scheduler: Scheduler = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Write what each patient takes, is allergic to and has. A person must check it before any use in care."""
    from rebotica.batch.notes import Carried, Source
    from rebotica.batch.patients import RecordWriter
    from rebotica.batch.run import Destination, Run
    from rebotica.batch.task import Task
    from rebotica.formats.writers.fhir import identifier_system_of
    from rebotica.model import ALL_LAYERS, Options

    form = _format_of(out, kind)
    writer = RecordWriter(form, _day(as_of), identifier_system_of(identifier_system, form == Format.FHIR))
    carried = Carried((), _one("patient", patient_column), _one("date", date_column))
    if is_run := source.is_dir():
        notes = Source(source, encoding=encoding, with_ann=True)
    else:
        notes = Source(source, _one("id", id_column), _one("text", text_column), carried, encoding)
    if is_run and not (notes.carries.patient and notes.carries.date):
        raise ReboticaError(
            f"{source}: its notes have no patient and date. Give the table of notes, or a run that "
            "'rebotica annotate' wrote from it with --patient-column and --date-column."
        )
    if not (notes.carries.patient and notes.carries.date):
        raise ReboticaError(
            f"{source}: a record needs each note's patient and date. Give --patient-column and --date-column."
        )
    chosen = Options.of(
        model, terminology, semantic_tag, gazetteer, threshold, layers or ALL_LAYERS, True, medicines, cues
    )
    destination = Destination(out, form, overwrite=overwrite, reducer=writer)
    tally = Run(notes, destination, Task(chosen, link_only=is_run, as_rows=True))(workers, scheduler)
    tally.report()
    writer.report()
    if tally.failed or tally.is_incomplete or writer.is_incomplete:
        raise Exit(1)


def _format_of(out: Path, named: RecordFormat | None) -> Format:
    suffix = "" if out.is_dir() else out.suffix.lower()
    if suffix == ".xlsx" and named in (None, RecordFormat.XLSX):
        return Format.XLSX
    if suffix in _FILE_SUFFIXES or str(out) == "-":
        raise ReboticaError(
            f"{out}: a record has several tables. Give a folder, or an .xlsx file with no other --format."
        )
    return Format(named or RecordFormat.CSV)


def _day(written: str | None) -> date | None:
    from rebotica.formats.notes.dates import read_date

    day = read_date(written) if written is not None else None
    if written is not None and not day:
        raise ReboticaError(f"--as-of {written}: not a date. Write 31/01/2025 or 2025-01-31.")
    return day
