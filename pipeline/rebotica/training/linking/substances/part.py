"""Builds the shipped linker of substances."""

from dataclasses import replace

from rebotica.abbreviations.stage import load_abbreviations
from rebotica.document import Document
from rebotica.formats.corpus import read_corpus
from rebotica.manifest import ABBREVIATIONS, MEDICINES
from rebotica.medicines.storage import load_medicines
from rebotica.parts import Data, read_part
from rebotica.recipes import load_recipe
from rebotica.terminology.readers import SemanticTags, read_source
from rebotica.training.job import BuildJob
from rebotica.training.linking.substances.linker import LinkerTraining

LISTS = ("ValueSet-snomed-intl-gps.json", "drugcentral-identifiers.tsv", "f_ingredient2_3100425.xml")
_CREDITS = (
    "Corpus: PharmaCoNER (Gonzalez-Agirre et al. 2019), CC BY 4.0",
    "Terms: SNOMED CT Global Patient Set (SNOMED International), CC BY 4.0",
    "Terms: DrugCentral (Ursu et al.), CC BY 4.0",
    "Terms: NHS dm+d ingredients with International ids (NHS Business Services Authority, April 2025), "
    "Open Government Licence",
)
# PharmaCoNER gives the stain PAS this code, which is that of the drug aminosalicylic acid.
_MISUSED_CODE = "27192005"


def build(job: BuildJob) -> list[Data]:
    """The abbreviations and the medicines are built first."""
    recipe = load_recipe("default")
    lists = [read_source([job.data / "terminology" / name], SemanticTags()) for name in LISTS]
    splits = ("train", "dev") if job.with_dev else ("train",)
    corpora = {split: read_corpus(job.data / "pharmaconer" / split, split) for split in splits}
    documents = [_without_misused_code(document) for corpus in corpora.values() for document in corpus]
    medicines = load_medicines(read_part(job.model / MEDICINES))
    abbreviations = load_abbreviations(read_part(job.model / ABBREVIATIONS))
    training = LinkerTraining(recipe.linker, lists, recipe.seed, job.work, medicines, abbreviations)
    training.calibrate(documents)
    training.save(documents, job.out, _CREDITS)
    learnt_from = [Data(role=split, name="pharmaconer", size=len(corpus)) for split, corpus in corpora.items()]
    return learnt_from + [Data(role="terminology", name=each.source, size=len(each.terms)) for each in lists]


def _without_misused_code(document: Document) -> Document:
    mentions = (replace(m, concept=None) if m.code == _MISUSED_CODE else m for m in document.mentions)
    return replace(document, mentions=tuple(mentions))
