"""The options that several commands have."""

from pathlib import Path
from typing import Annotated

from typer import Option

from rebotica.errors import ReboticaError
from rebotica.formats.notes.dates import DateOrder
from rebotica.formats.notes.markup import Markup

Model = Annotated[Path | None, Option(help="A folder that 'train' or 'learn' wrote, in place of the default model.")]
Terminology = Annotated[
    list[Path] | None,
    Option(help="An RF2 release, the Global Patient Set, DrugCentral, dm+d or a table of codes and terms. Repeatable."),
]
SemanticTag = Annotated[
    list[str] | None, Option(help="The concepts to take from a terminology: substance, another tag or all. Repeatable.")
]
Gazetteer = Annotated[Path | None, Option(help="A folder of LABEL.txt files, with one expression a line.")]
Threshold = Annotated[float | None, Option(help="The least confidence, from 0 to 1, at which a code is given.")]
Layers = Annotated[
    list[str] | None,
    Option(
        metavar="NAME,…|all",
        help="What to find: substances, diseases, symptoms, procedures, measurements, or all.",
        show_default="substances",
    ),
]
Facts = Annotated[bool, Option("--facts", help="Add each mention's status, role, dose, result and ingredients.")]
Medicines = Annotated[Path | None, Option(help="A newer export of the AEMPS register of medicines (CIMA).")]
Cues = Annotated[list[Path] | None, Option(help="A file of your own cues and headings, for --facts. Repeatable.")]
Encoding = Annotated[str | None, Option(help="The encoding of the notes, if it is not UTF-8, UTF-16 or Windows-1252.")]
IdentifierSystem = Annotated[
    str | None, Option(metavar="URI", help="The system of your patients' ids, for --format fhir.")
]
Workers = Annotated[int | None, Option(min=1, help="How many processes to use.", show_default="one for each core")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace files that someone else wrote or corrected.")]
Json = Annotated[bool, Option("--json", help="Print JSON, one object a line.")]
Scheduler = Annotated[str | None, Option(help="The address of a Dask scheduler to run the work on.")]
IdColumn = Annotated[list[str] | None, Option(help="The heading of a table's ids.")]
TextColumn = Annotated[list[str] | None, Option(help="The heading of a table's notes.")]
PatientColumn = Annotated[list[str] | None, Option(help="The heading of the patients' ids.")]
DateColumn = Annotated[list[str] | None, Option(help="The heading of the notes' dates.")]
OrderOfDates = Annotated[
    DateOrder | None, Option("--date-order", help="How to read a date such as 3/4/2025.", show_default="day-first")
]
NoteMarkup = Annotated[
    Markup | None,
    Option("--markup", help="What the notes are written in. 'escaped' is text with \\n for a line break."),
]


def one_column(role: str, headings: list[str] | None) -> str | None:
    """These options are lists so that a repeated one is noticed: the parser would silently keep the last."""
    if len(set(headings or ())) > 1:
        raise ReboticaError(f"--{role}-column is given twice, and takes one column. --keep-column carries others.")
    return headings[0] if headings else None
