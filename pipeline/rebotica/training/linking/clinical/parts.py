"""Builds each of the three shipped clinical linkers."""

from collections.abc import Sequence
from pathlib import Path

from rebotica.abbreviations.stage import load_abbreviations
from rebotica.formats.corpus import read_corpus
from rebotica.manifest import ABBREVIATIONS, open_model
from rebotica.parts import Data
from rebotica.terminology.readers import read_source
from rebotica.terminology.terms import SemanticTags, Terminology
from rebotica.training.job import BuildJob
from rebotica.training.linking.clinical.concepts import examples_in, learn_displays
from rebotica.training.linking.clinical.linker import ClinicalLinkerSettings, ClinicalLinkerTraining

GLOBAL_PATIENT_SET = Path("terminology") / "ValueSet-snomed-intl-gps.json"
_CREDITS = (
    "DisTEMIST, SympTEMIST and MedProcNER (Barcelona Supercomputing Center, 2022 and 2023), CC BY 4.0",
    "SNOMED CT Global Patient Set, September 2020 (SNOMED International), CC BY 4.0, with model-written Spanish names",
)
# It names what a pathologist sees, so it may be a diagnosis's concept, but never outranks the corpus's disorder.
_MORPHOLOGY = "morphologic abnormality"
# By a layer's first semantic tag: those that it searches where its own fail.
_FURTHER_TAGS = {"disorder": ("finding", _MORPHOLOGY), "finding": ("disorder",)}
_SEED = 1


def build(job: BuildJob, prefers_usual_concepts: bool = True) -> list[Data]:
    """The linker of the layer whose manifest entry names `job.out`. Layers of one kind pool their coded mentions."""
    model = open_model(job.model)
    layers = model.manifest.layers.values()
    [layer] = [layer for layer in layers if layer.linker == job.out.name]
    alike = [other for other in layers if other.facts == layer.facts and other is not layer]
    settings = ClinicalLinkerSettings(
        labels=tuple(layer.labels),
        pooled_labels=tuple(label for other in alike for label in other.labels),
        semantic_tags=tuple(layer.semantic_tags),
        further_tags=_FURTHER_TAGS.get(layer.semantic_tags[0], ()),
        needs_spanish_name=True,
    )
    own, further = (_listed(job.data, tags) for tags in (settings.semantic_tags, settings.further_tags))
    usual_tags = [tag for tag in (*settings.semantic_tags, *settings.further_tags) if tag != _MORPHOLOGY]
    usual = _listed(job.data, usual_tags) if prefers_usual_concepts else []
    training = ClinicalLinkerTraining(
        settings,
        own,
        _SEED,
        further_lists=further,
        abbreviations=load_abbreviations(model.part(ABBREVIATIONS)),
        usual_codes={term.code for terms in usual for term in terms.terms},
    )
    splits = ("train", "dev") if job.with_dev else ("train",)
    corpora = {split: read_corpus(job.data / "clinical" / split) for split in splits}
    documents = [document for corpus in corpora.values() for document in corpus]
    training.calibrate(documents)
    # Learnt from the mentions of every label, so that a code has one display in all the layers.
    displays = learn_displays(examples_in(documents, (), training.abbreviations, ()), training.senses)
    training.save(documents, job.out, _CREDITS, displays)
    return [
        *(Data(role=split, name=f"clinical/{split}", size=len(corpus)) for split, corpus in corpora.items()),
        Data(role="terminology", name="SNOMED CT Global Patient Set", size=len(training.terms)),
    ]


def _listed(data: Path, tags: Sequence[str]) -> list[Terminology]:
    return [read_source([data / GLOBAL_PATIENT_SET], SemanticTags(tags))] if tags else []
