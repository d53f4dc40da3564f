"""The layers of a model in training: the labels and the linker of each."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

from rebotica import bundled
from rebotica.document import SUBSTANCES, Document
from rebotica.errors import ReboticaError
from rebotica.manifest import LayerEntry, open_model
from rebotica.recipes import LayerSettings, Recipe
from rebotica.terminology.terms import Terminology
from rebotica.training.corpora import Corpora
from rebotica.training.linking.clinical.linker import ClinicalLinkerSettings, ClinicalLinkerTraining
from rebotica.training.linking.substances.linker import LinkerTraining
from rebotica.training.recognizers.columns.labels import labels_in, with_labels

RECOGNIZER = "recognizer"


class _LinkerTraining(Protocol):
    def calibrate(self, documents: Sequence[Document]) -> None: ...

    def save(self, documents: Sequence[Document], folder: Path) -> None: ...


def linker_parts(recipe: Recipe) -> dict[str, str]:
    """The folder of each layer's linker. A recipe that names no layer has one."""
    return {name: f"{name}-linker" for name in recipe.layers} or {SUBSTANCES: "linker"}


def keep_labels_of(layers: Mapping[str, LayerSettings], corpora: Corpora) -> None:
    """Drop the mentions of train and dev that belong to no layer."""
    labels = [label for layer in layers.values() for label in layer.labels]
    present = labels_in(corpora.train)
    if missing := sorted(set(labels) - present):
        raise ReboticaError(
            f"--train has no mention labelled {missing[0]}. Give each layer some of: {', '.join(sorted(present))}."
        )
    corpora.train, corpora.dev = with_labels(corpora.train, labels), with_labels(corpora.dev, labels)


class LayersTraining:
    """Each layer's linker learns from the mentions of that layer alone."""

    def __init__(self, recipe: Recipe, corpora: Corpora, work: Path) -> None:
        self._corpora, self._parts = corpora, linker_parts(recipe)
        self._settings = recipe.layers
        self._labels = {name: recipe.layers[name].labels if recipe.layers else () for name in self._parts}
        self._linkers: dict[str, _LinkerTraining] = {}
        for name, labels in self._labels.items():
            layer = recipe.layers.get(name)
            lists = corpora.terminologies_with(layer.semantic_tags) if layer else corpora.terminologies
            self._linkers[name] = _linker_training(recipe, layer, lists, work)
            self._linkers[name].calibrate(with_labels(corpora.train, labels))

    def save(self, folder: Path, with_dev: bool, found_labels: Sequence[str]) -> dict[str, LayerEntry]:
        documents = [*self._corpora.train, *(self._corpora.dev if with_dev else ())]
        entries = {}
        for name, labels in self._labels.items():
            self._linkers[name].save(with_labels(documents, labels), folder / self._parts[name])
            entries[name] = LayerEntry(
                labels=sorted(labels or found_labels),
                recognizer=RECOGNIZER,
                linker=self._parts[name],
                **meaning_of(name, self._settings.get(name)),
            )
        return entries


def meaning_of(name: str, layer: LayerSettings | None) -> dict[str, Any]:
    """What a recipe leaves unsaid is as in the bundled layer of that name, if there is one.

    A recipe without layers may have any labels, so each label's own name is left to tell what it is.
    """
    if layer is None:
        return {}
    fields = {"facts", "semantic_tags", "fhir_type"}
    namesake = open_model(bundled.DEFAULT_MODEL).manifest.layers.get(name)
    usual = namesake.model_dump(include=fields) if namesake and layer.facts in (None, namesake.facts) else {}
    return usual | layer.model_dump(include=fields, exclude_defaults=True)


def _linker_training(
    recipe: Recipe, layer: LayerSettings | None, lists: Sequence[Terminology], work: Path
) -> _LinkerTraining:
    if layer is None or layer.linker == "term-matcher":
        return LinkerTraining(recipe.linker, lists, recipe.seed, work)
    settings = ClinicalLinkerSettings(semantic_tags=layer.semantic_tags, folds=recipe.linker.folds)
    return ClinicalLinkerTraining(settings, lists, recipe.seed)
