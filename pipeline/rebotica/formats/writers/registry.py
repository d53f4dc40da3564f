"""The formats that a run can write. A new format is one more line of `Format`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from rebotica.errors import ReboticaError
from rebotica.formats.writers import fhir, omop, tables
from rebotica.formats.writers.earlier_resources import copy_resources
from rebotica.formats.writers.results import ExportSettings, NoteResult, Opener

_OTHER_TABLE_SUFFIXES = ("json", "tsv", "xls", "xlsm", "ods")


@dataclass(frozen=True)
class FormatWriter:
    """A format that holds many notes in each file."""

    write: Callable[[Iterable[NoteResult], Opener, ExportSettings], None]
    # The columns that the files of an earlier run have, or None if that does not matter to --append.
    columns_in: Callable[[dict[str, Path]], list[str] | None] = lambda paths: None
    files: tuple[str, ...] = ()  # none are named for a single table, which takes OUT's name
    unprinted: tuple[str, ...] = ()  # the files that are left out when the results go to standard output
    own_columns: tuple[str, ...] = ()  # those before the carried ones, if they are not the rows' own
    carries_columns: bool = True  # besides the patient and the date
    needs_facts: bool = False
    needs_package: tuple[str, str] | None = None  # a module, and the extra that has it
    options: tuple[str, ...] = ()  # those that serve only for this format
    dates_its_rows: bool = False


def _table(kind: tables.TableKind, needs_package: tuple[str, str] | None = None) -> FormatWriter:
    return FormatWriter(kind.write, kind.columns_in, needs_package=needs_package)


def _write_fhir(notes: Iterable[NoteResult], open_file: Opener, settings: ExportSettings) -> None:
    if settings.earlier:
        copy_resources(settings.earlier, open_file)
    model = settings.model
    is_normal = model.diagnoses.is_normal if model.diagnoses else None
    fhir.write_fhir(notes, open_file, model.stored.manifest, settings.identifier_system, is_normal)


_OMOP = FormatWriter(
    omop.write_omop,
    omop.columns_in,
    omop.FILES,
    unprinted=(omop.NOTE_IDS,),
    own_columns=omop.KEY_COLUMNS,
    needs_facts=True,
    options=("--vocabulary",),
    dates_its_rows=True,
)
_FHIR = FormatWriter(
    _write_fhir,
    files=fhir.FILES,
    carries_columns=False,
    needs_facts=True,
    options=("--identifier-system",),
)


class Format(StrEnum):
    """A value of --format, with its writer. brat has none, since each note has files of its own."""

    writer: FormatWriter | None

    BRAT = "brat"
    JSONL = "jsonl", _table(tables.JSONL)
    CSV = "csv", _table(tables.CSV)
    PARQUET = "parquet", _table(tables.PARQUET, needs_package=("pyarrow", "tables"))
    XLSX = "xlsx", _table(tables.XLSX)
    OMOP = "omop", _OMOP
    FHIR = "fhir", _FHIR

    def __new__(cls, name: str, writer: FormatWriter | None = None) -> "Format":
        member = str.__new__(cls, name)
        member._value_, member.writer = name, writer
        return member

    @property
    def is_one_table(self) -> bool:
        return self.writer is not None and not self.writer.files

    @property
    def needs_facts(self) -> bool:
        return self.writer is not None and self.writer.needs_facts

    def paths(self, out: Path) -> dict[str, Path]:
        """For one table, `out` is the file itself if it has a suffix, and else a folder for it."""
        if self.writer and self.writer.files:
            return {name: out / name for name in self.writer.files}
        return {tables.ONLY_FILE: out if out.suffix and not out.is_dir() else out / f"mentions.{self}"}


def format_for(out: Path, named: Format | None) -> Format:
    """The format that the user named, or else the one that OUT's suffix implies."""
    suffix = "" if out.is_dir() else out.suffix.lower().removeprefix(".")
    one_table = [kind for kind in Format if kind.is_one_table]
    implied = next((kind for kind in one_table if kind == suffix), None)
    if named and named.writer and named.writer.files and (implied or suffix in (*_OTHER_TABLE_SUFFIXES, "ndjson")):
        raise ReboticaError(f"{out}: --format {named} writes several files. Give a folder for them.")
    if suffix in _OTHER_TABLE_SUFFIXES or (implied and named and implied != named):
        suffixes = ", ".join(f".{kind}" for kind in one_table)
        raise ReboticaError(f"{out}: results cannot have that suffix. Use one of {suffixes}, to match --format.")
    return named or implied or Format.BRAT
