"""python -m rebotica.training.medicines DATA FOLDER [--names FILE]"""

from pathlib import Path
from typing import Annotated

import typer

from rebotica.formats.records import read_record
from rebotica.medicines.stored import NAMES_FILE, StoredNames
from rebotica.training.medicines.building import build_medicines, listed_names
from rebotica.training.medicines.notes import write_names


def main(
    data: Annotated[Path, typer.Argument(help="A folder with terminology/ and pharmaconer/.")],
    folder: Annotated[Path, typer.Argument(help="Where to write the part.")],
    names: Annotated[Path | None, typer.Option(help="Also write a table of its names, to train a recognizer.")] = None,
) -> None:
    """Build a model's medicines part."""
    build_medicines(data, folder)
    if names:
        write_names(names, listed_names(read_record(folder / NAMES_FILE, StoredNames)))


typer.run(main)
