"""python -m rebotica.training.medicines DATA FOLDER"""

from pathlib import Path
from typing import Annotated

import typer

from rebotica.training.medicines.building import build_medicines


def main(
    data: Annotated[Path, typer.Argument(help="A folder with terminology/ and pharmaconer/.")],
    folder: Annotated[Path, typer.Argument(help="Where to write the part.")],
) -> None:
    """Build a model's medicines part."""
    build_medicines(data, folder)


typer.run(main)
