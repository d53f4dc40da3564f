"""A model folder's manifest: its layers, the parts that make them up, and the migration of earlier formats."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel, RootModel, ValidationError, model_validator

from rebotica.document import SUBSTANCES, FhirType, Kind
from rebotica.errors import ReboticaError
from rebotica.formats.records import read_record
from rebotica.parts import Data, Part, PartRecord, check_files, read_part
from rebotica.text.folding import fold

MANIFEST = "manifest.json"
FORMAT_VERSION = 3
# The parts that serve no one layer. Each has a folder of this name.
POS_TAGGER, QUANTITIES, ABBREVIATIONS, MEDICINES = "pos-tagger", "quantities", "abbreviations", "medicines"
FACTS, MEASUREMENTS, CIE10, PATIENTS, CORRECTIONS = "facts", "measurements", "cie10", "patients", "corrections"
# Format 2 told what a layer was by its name.
_KIND_OF_FORMAT_2_LAYER: dict[str, Kind] = {
    SUBSTANCES: "substance",
    "diseases": "finding",
    "symptoms": "finding",
    "procedures": "procedure",
}
# What corpora and word lists usually call their labels. It serves where no layer says what a label is.
_USUAL_LABELS: dict[Kind, str] = {
    "substance": "NORMALIZABLES NO_NORMALIZABLES PROTEINAS UNCLEAR FARMACO MEDICAMENTO DRUG MEDICATION CHEMICAL",
    "finding": "ENFERMEDAD SINTOMA DISEASE SYMPTOM",
    "procedure": "PROCEDIMIENTO PROCEDURE",
    "measurement": "MEDICION",
}
_KIND_OF_USUAL_LABEL = {label: kind for kind, labels in _USUAL_LABELS.items() for label in labels.split()}
_USUAL_FHIR_TYPES: dict[Kind, FhirType] = {"finding": "Condition", "procedure": "Procedure"}


class LayerEntry(BaseModel):
    """`recognizer` and `linker` name parts, which layers may share.

    `facts` is the kind of the layer's mentions; without it, each label's own name tells. `semantic_tags` are those of
    its concepts. `fhir_type` is the resource for a mention that has no role.
    """

    labels: list[str]
    recognizer: str
    linker: str
    facts: Kind | None = None
    semantic_tags: list[str] = []
    fhir_type: FhirType | None = None


class _Versioned(BaseModel):
    format_version: int


class _Provenance(_Versioned):
    """How a model was made. It is there for people to read, and decides no result."""

    recipe: dict[str, Any] = {}
    data: list[Data] = []
    fitted_on_dev: bool = False
    dev_scores: dict[str, dict[str, float]] = {}  # always of the model before any fit on dev


class Manifest(_Provenance):
    layers: dict[str, LayerEntry]
    default_layers: list[str]
    parts: list[str] = []

    @model_validator(mode="after")
    def _has_its_default_layers(self) -> "Manifest":
        if not self.default_layers or not self.layers.keys() >= set(self.default_layers):
            raise ValueError("default_layers must name some of the layers")
        return self

    def kind_of(self, label: str) -> Kind:
        entry = self._entry_of(label)
        return (entry and entry.facts) or _KIND_OF_USUAL_LABEL.get(fold(label).upper(), "other")

    def fhir_type_of(self, label: str) -> FhirType:
        entry = self._entry_of(label)
        return (entry and entry.fhir_type) or _USUAL_FHIR_TYPES.get(self.kind_of(label), "Observation")

    def _entry_of(self, label: str) -> LayerEntry | None:
        return next((entry for entry in self.layers.values() if label in entry.labels), None)


class _Format1(_Provenance):
    """One layer, whose files lie beside the manifest and whose settings are in the recipe."""

    labels: list[str]
    files: dict[str, str]


@dataclass(frozen=True)
class ModelFolder:
    """A stored model of any format, as the present format has it. A part is read only when it is asked for."""

    folder: Path
    manifest: Manifest
    migrated: dict[str, Part] = field(default_factory=dict)
    format_1_identity: str = ""  # what release 1's ledgers knew the model by

    def part(self, name: str) -> Part:
        return self.migrated.get(name) or read_part(self.folder / name)


def open_model(folder: Path) -> ModelFolder:
    if not folder.is_dir():
        raise ReboticaError(f"{folder}: no such model folder. Give one that 'rebotica train' wrote.")
    version = read_record(folder / MANIFEST, _Versioned).format_version
    if version == FORMAT_VERSION:
        return ModelFolder(folder, read_record(folder / MANIFEST, Manifest))
    if version == 2:
        return ModelFolder(folder, _from_format_2(read_record(folder / MANIFEST, Manifest)))
    if version != 1:
        raise ReboticaError(
            f"{folder / MANIFEST}: model format {version} is unknown to this release. Upgrade rebotica."
        )
    try:
        return _from_format_1(folder)
    except (KeyError, TypeError, ValidationError) as error:
        raise ReboticaError(f"{folder / MANIFEST}: its recipe is damaged. Copy the model folder again.") from error


def _from_format_2(manifest: Manifest) -> Manifest:
    """A recipe without layers put any labels under `substances`, so there each label's own name is left to tell."""
    for name, entry in manifest.layers.items():
        if entry.linker != "linker":
            entry.facts = entry.facts or _KIND_OF_FORMAT_2_LAYER.get(name)
    return manifest


def _from_format_1(folder: Path) -> ModelFolder:
    old = read_record(folder / MANIFEST, _Format1)
    check_files(folder, old.files)
    recognizer, linker = old.recipe["recognizer"], old.recipe["linker"]
    switches = ("characters", "shape", "affixes", "pos", "elmo", "encoder")
    layout = {name: bool(recognizer["features"][name]) for name in switches}
    layout |= {name: recognizer[name] for name in ("scheme", "window")}
    kind = "word-tagger" if recognizer["kind"] == "transformer-crf" else recognizer["kind"]
    linker_layout = {name: linker[name] for name in ("method", "candidates", "synonyms", "uncoded_labels")}
    parts = {
        "recognizer": Part(folder, PartRecord(kind=kind, settings=layout, files=old.files)),
        "linker": Part(folder, PartRecord(kind="term-matcher", settings=linker_layout, files=old.files)),
        POS_TAGGER: Part(folder / POS_TAGGER, PartRecord(kind=POS_TAGGER, files={})),
    }
    manifest = Manifest(
        **old.model_dump(include=set(_Provenance.model_fields)),
        layers={SUBSTANCES: LayerEntry(labels=old.labels, recognizer="recognizer", linker="linker")},
        default_layers=[SUBSTANCES],
        parts=[POS_TAGGER] if layout["pos"] else [],
    )
    as_written = read_record(folder / MANIFEST, RootModel[dict[str, Any]]).model_dump_json()
    return ModelFolder(folder, manifest, parts, as_written)
