"""The options that several commands have."""

from pathlib import Path
from typing import Annotated

from typer import Option

Model = Annotated[Path | None, Option(help="A folder that 'train' wrote, in place of the default model.")]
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
        help="What to find: substances, diseases, symptoms, procedures, or all.",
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
