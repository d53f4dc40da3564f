"""Builds the three shipped clinical linkers."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from rebotica.formats.corpus import read_corpus
from rebotica.terminology.readers import read_source
from rebotica.terminology.terms import SemanticTags, Terminology
from rebotica.training.linking.clinical.concepts import learn_displays
from rebotica.training.linking.clinical.linker import ClinicalLinkerSettings, ClinicalLinkerTraining

LAYERS = {
    "diseases": ClinicalLinkerSettings(
        labels=("ENFERMEDAD",),
        pooled_labels=("SINTOMA",),
        semantic_tags=("disorder",),
        further_tags=("finding", "morphologic abnormality"),
    ),
    "symptoms": ClinicalLinkerSettings(
        labels=("SINTOMA",),
        pooled_labels=("ENFERMEDAD",),
        semantic_tags=("finding",),
        further_tags=("disorder",),
    ),
    "procedures": ClinicalLinkerSettings(labels=("PROCEDIMIENTO",), semantic_tags=("procedure", "regime/therapy")),
}
GLOBAL_PATIENT_SET = Path("terminology") / "ValueSet-snomed-intl-gps.json"
_CREDITS = (
    "DisTEMIST, SympTEMIST and MedProcNER (Barcelona Supercomputing Center, 2022 and 2023), CC BY 4.0",
    "SNOMED CT Global Patient Set, September 2020 (SNOMED International), CC BY 4.0, with model-written Spanish names",
)
_SEED = 1


def build(
    data: Annotated[Path, typer.Argument(help="The folder with clinical/ and terminology/.")],
    model: Annotated[Path, typer.Argument(help="The model folder in which to write the three parts.")],
    with_dev: Annotated[bool, typer.Option(help="Learn from dev too, as the shipped parts do.")] = False,
) -> None:
    splits = ("train", "dev") if with_dev else ("train",)
    documents = [document for split in splits for document in read_corpus(data / "clinical" / split)]
    trainings = {name: training_of(settings, data) for name, settings in LAYERS.items()}
    examples = [example for training in trainings.values() for example in training.examples(documents)[0]]
    displays = learn_displays(examples, trainings["diseases"].senses)
    for name, training in trainings.items():
        training.calibrate(documents)
        training.save(documents, model / f"{name}-linker", _CREDITS, displays)


def training_of(settings: ClinicalLinkerSettings, data: Path) -> ClinicalLinkerTraining:
    own, further = (_listed(data, tags) for tags in (settings.semantic_tags, settings.further_tags))
    settings = settings.model_copy(update={"needs_spanish_name": True})
    return ClinicalLinkerTraining(settings, own, _SEED, further_lists=further)


def _listed(data: Path, tags: Sequence[str]) -> list[Terminology]:
    return [read_source([data / GLOBAL_PATIENT_SET], SemanticTags(tags))] if tags else []


if __name__ == "__main__":
    typer.run(build)
