"""The command that writes each patient's record."""

import logging
from dataclasses import replace
from datetime import date
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from rebotica.cli import options
from rebotica.errors import ReboticaError
from rebotica.formats.writers.registry import Format

if TYPE_CHECKING:
    from rebotica.batch.patients import RecordWriter

log = logging.getLogger("rebotica")


class RecordFormat(StrEnum):
    CSV = "csv"
    XLSX = "xlsx"
    FHIR = "fhir"


_FILE_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".xls", ".xlsx", ".xlsm", ".ods")


def patients(
    source: Annotated[Path, Argument(metavar="IN", help="A table of notes, a brat run, or a table of results.")],
    out: Annotated[Path, Argument(metavar="OUT", help="A folder, or an .xlsx file.")],
    patient_column: options.PatientColumn = None,
    date_column: options.DateColumn = None,
    date_order: options.OrderOfDates = None,
    markup: options.NoteMarkup = None,
    as_of: Annotated[
        str | None, Option(metavar="DATE", help="The day of the records.", show_default="each patient's last note")
    ] = None,
    kind: Annotated[
        RecordFormat | None, Option("--format", help="The form of the records.", show_default="csv, or OUT's suffix")
    ] = None,
    identifier_system: options.IdentifierSystem = None,
    id_column: options.IdColumn = None,
    text_column: options.TextColumn = None,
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
    scheduler: options.Scheduler = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Write what each patient takes, is allergic to and has. A person must check it before any use in care."""
    from rebotica.batch.exports import Destination
    from rebotica.batch.notes import Carried
    from rebotica.batch.patient_sources import check_notes, results_table_at
    from rebotica.batch.patients import RecordWriter
    from rebotica.batch.run import Run
    from rebotica.batch.source import Source
    from rebotica.batch.task import Task
    from rebotica.formats.writers.fhir import identifier_system_of
    from rebotica.options import ALL_LAYERS, Options

    form = _format_of(out, kind)
    system = identifier_system_of(identifier_system, form == Format.FHIR)
    writer = RecordWriter(form, _day(as_of), system, workers, scheduler)
    if table := results_table_at(source, encoding):
        finding = {"terminology": terminology, "gazetteer": gazetteer, "threshold": threshold, "layers": layers}
        _refuse_for_results(source, **finding, cues=cues)
        table.reduce(writer, out, Options.of(model, facts=True, medicines=medicines), overwrite)
        _conclude(writer, table.path)
        return
    carried = Carried((), options.one_column("patient", patient_column), options.one_column("date", date_column))
    if is_run := source.is_dir():
        is_reworked = any((model, terminology, medicines, cues))
        notes = Source(source, encoding=encoding, with_ann=True, as_it_stands=not is_reworked)
    else:
        named = options.one_column("id", id_column), options.one_column("text", text_column)
        notes = Source(source, *named, carried, encoding, markup=markup, date_order=date_order)
    check_notes(notes)
    chosen = Options.of(
        model, terminology, semantic_tag, gazetteer, threshold, layers or ALL_LAYERS, True, medicines, cues
    )
    destination = Destination(out, form, overwrite=overwrite, reducer=writer)
    tally = Run(notes, destination, Task(chosen, link_only=is_run, as_rows=True))(workers, scheduler)
    # That a run's corrections are kept needs no warning here.
    replace(tally, kept_by_hand=0).report()
    _conclude(writer, source if is_run and not layers else None, has_failed=bool(tally.failed or tally.is_incomplete))


def _refuse_for_results(source: Path, **given: object) -> None:
    if unused := [name for name, value in given.items() if value is not None]:
        raise ReboticaError(f"{source}: it is annotated already. Give --{unused[0]} to 'rebotica annotate'.")


def _conclude(writer: "RecordWriter", run: Path | None, has_failed: bool = False) -> None:
    """`run` is an earlier command's results, which may lack a layer."""
    for table in ("medications", "problems") if run and writer.counts["patients"] else ():
        if not writer.counts[table]:
            log.warning(
                "%s: it gives no %s. If it was made without --layers all, annotate it again with that.", run, table
            )
    writer.report()
    if has_failed or writer.is_incomplete:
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
