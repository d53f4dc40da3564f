"""Builds the shipped linker of substances."""

import shutil
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from rebotica import bundled
from rebotica.formats.corpus import read_corpus
from rebotica.model import Model, Options
from rebotica.recipes import load_recipe
from rebotica.terminology.readers import SemanticTags, read_source
from rebotica.text.sentences import segment
from rebotica.training.linking.substances.linker import LinkerTraining

LISTS = ("ValueSet-snomed-intl-gps.json", "drugcentral-identifiers.tsv", "f_ingredient2_3100425.xml")
_CREDITS = (
    "Corpus: PharmaCoNER (Gonzalez-Agirre et al. 2019), CC BY 4.0",
    "Terms: SNOMED CT Global Patient Set (SNOMED International), CC BY 4.0",
    "Terms: DrugCentral (Ursu et al.), CC BY 4.0",
    "Terms: NHS dm+d ingredients with International ids (NHS Business Services Authority, April 2025), "
    "Open Government Licence",
)


def rebuild(
    data: Path,
    out: Annotated[Path, typer.Argument(help="The part's folder, such as resources/model/substances-linker.")],
    with_dev: Annotated[bool, typer.Option(help="Learn from dev too, as the shipped part does.")] = False,
) -> None:
    recipe = load_recipe("default")
    lists = [read_source([data / "terminology" / name], SemanticTags()) for name in LISTS]
    train = list(map(segment, read_corpus(data / "pharmaconer/train", "train")))
    dev = list(map(segment, read_corpus(data / "pharmaconer/dev", "dev"))) if with_dev else []
    medicines = Model(Options(bundled.DEFAULT_MODEL)).medicines
    with tempfile.TemporaryDirectory() as work:
        training = LinkerTraining(recipe.linker, lists, recipe.seed, Path(work), medicines)
        training.calibrate([*train, *dev])
        training.save([*train, *dev], Path(work, "part"), _CREDITS)
        shutil.copytree(Path(work, "part"), out, dirs_exist_ok=True)


if __name__ == "__main__":
    typer.run(rebuild)
