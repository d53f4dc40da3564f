"""From a recipe and corpora to a model folder."""

import logging
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from rebotica.document import Document
from rebotica.errors import ReboticaError, require
from rebotica.evaluation.scores import Case, indexing_counts, ner_counts, total
from rebotica.formats.records import write_record
from rebotica.manifest import FORMAT_VERSION, MANIFEST, POS_TAGGER, Manifest
from rebotica.options import ALL_LAYERS, Options
from rebotica.parts import read_part, seal_part
from rebotica.pipeline import Pipeline
from rebotica.recipes import Recipe, load_recipe
from rebotica.recognizers.columns.layout import KIND as COLUMN_TAGGER
from rebotica.recognizers.storage import load_recognizer
from rebotica.text.pos import PosTagger
from rebotica.training import publishing
from rebotica.training.corpora import Corpora, Inputs
from rebotica.training.layers import RECOGNIZER, LayersTraining, keep_labels_of, linker_parts
from rebotica.training.recognizers.data import TrainingData, workplace
from rebotica.training.recognizers.distillation import Panel
from rebotica.training.recognizers.fitting import RecognizerTraining

log = logging.getLogger("rebotica")
Scores = dict[str, dict[str, float]]


class _RecognizerTraining(Protocol):
    """Each step gives the folder of a sealed part."""

    labels: list[str]

    def without_dev(self) -> Path: ...

    def with_dev(self) -> Path: ...


def train_model(name: str, recipe: Recipe, inputs: Inputs, out: Path, work: Path, overwrite: bool = False) -> Scores:
    """Write the model and give its dev scores, which are taken before any fit on dev."""
    shared_parts = [POS_TAGGER] if recipe.recognizer.features.pos else []
    publishing.check_is_ours(out, [RECOGNIZER, *linker_parts(recipe).values(), *shared_parts], overwrite)
    if recipe.recognizer.teachers and not inputs.unlabelled:
        raise ReboticaError(
            f"{name}: this recipe distils, so it needs --unlabelled TEXTS. The recipe 'small' does not."
        )
    training = _ModelTraining(name, recipe, inputs, work)
    dev, scores = training.corpora.dev, {}
    folder = training.assemble(with_dev=False, scores={})
    if dev:
        scores = _score(folder, dev)
        fits_dev = recipe.recognizer.schedule.final_epochs > 0
        if fits_dev:
            training.assemble(with_dev=False, scores=scores)
            log.info("The model that never saw dev is kept in %s", folder)
        folder = training.assemble(with_dev=fits_dev, scores=scores)
    publishing.publish(folder, out)
    return scores


class _ModelTraining:
    def __init__(self, name: str, recipe: Recipe, inputs: Inputs, work: Path) -> None:
        self.recipe, self.work = recipe, work
        teachers = _teachers_of(recipe)
        features = [each.recognizer.features for each in (recipe, *dict(teachers).values())]
        self.pos_tagger = next((PosTagger(each.pos_pipeline) for each in features if each.pos), None)
        self.corpora = Corpora(inputs)
        keep_labels_of(recipe.layers, self.corpora)
        self.recognizer = self._recognizer_training(name, teachers)
        self.recognizer.without_dev()
        self.layers = LayersTraining(recipe, self.corpora, work)

    def _recognizer_training(self, name: str, teachers: Sequence[tuple[str, Recipe]]) -> _RecognizerTraining:
        recipe, settings = self.recipe, self.recipe.recognizer
        if settings.kind == COLUMN_TAGGER:
            require("torch", "train")
            from rebotica.training.recognizers.columns.data import ColumnData
            from rebotica.training.recognizers.columns.training import Student, Teacher

            columns = ColumnData(settings, self.corpora)
            lessons = [Teacher(title, each.recognizer, columns, each.seed, self.work) for title, each in teachers]
            return Student(name, recipe, lessons, columns, self.work)
        data = self.corpora.training_data(self.pos_tagger, tag_unlabelled=bool(teachers))
        if teachers:
            data = _taught(data, teachers, self.work)
        return RecognizerTraining(name, settings, data, recipe.seed, self.work)

    def assemble(self, with_dev: bool, scores: Scores) -> Path:
        source = self.recognizer.with_dev() if with_dev else self.recognizer.without_dev()
        folder = workplace(self.work, "model", source.parts[-2:], self.recipe.model_dump())
        shutil.rmtree(folder)
        shutil.copytree(source, folder / RECOGNIZER)
        parts = []
        if self.pos_tagger and self.recipe.recognizer.features.pos:
            self.pos_tagger.nlp.to_disk(folder / POS_TAGGER)
            seal_part(folder / POS_TAGGER, POS_TAGGER)
            parts.append(POS_TAGGER)
        layers = self.layers.save(folder, with_dev, self.recognizer.labels)
        manifest = Manifest(
            format_version=FORMAT_VERSION,
            layers=layers,
            default_layers=[name for name, layer in self.recipe.layers.items() if layer.by_default] or list(layers),
            parts=parts,
            recipe=_without_paths(self.recipe).model_dump(mode="json"),
            data=self.corpora.data,
            fitted_on_dev=with_dev,
            dev_scores=scores,
        )
        write_record(folder / MANIFEST, manifest, indent=1)
        return folder


def _teachers_of(recipe: Recipe) -> list[tuple[str, Recipe]]:
    """A recipe that is listed again is trained again, with the next seed."""
    names, teachers = recipe.recognizer.teachers, []
    for position, name in enumerate(names):
        teacher = load_recipe(name)
        if teacher.recognizer.teachers:
            raise ReboticaError(f"{name}: a teacher cannot have teachers of its own. Change 'teachers' in the recipe.")
        if (teacher.recognizer.kind == COLUMN_TAGGER) != (recipe.recognizer.kind == COLUMN_TAGGER):
            raise ReboticaError(f"{name}: column taggers teach, and learn from, only one another. Change 'teachers'.")
        teachers.append((name, teacher.model_copy(update={"seed": teacher.seed + names[:position].count(name)})))
    return teachers


def _taught(data: TrainingData, teachers: Sequence[tuple[str, Recipe]], work: Path) -> TrainingData:
    folders = [
        RecognizerTraining(name, recipe.recognizer, data, recipe.seed, work).without_dev() for name, recipe in teachers
    ]
    panel = Panel([load_recognizer(read_part(folder)) for folder in folders])
    labels = workplace(work, "teachers-labels", [folder.parent.name for folder in folders])
    return replace(data, unlabelled=panel.label(data.unlabelled, labels))


def _score(folder: Path, dev: Sequence[Document]) -> Scores:
    pipeline = Pipeline(Options(folder, layers=(ALL_LAYERS,), runners_up=False))
    gold = {document.id: Case.of(document.mentions) for document in dev}
    found = pipeline.pipe((document.id, document.text) for document in dev)
    run = {document.id: Case.of(document.mentions) for document in found}
    scores = {"ner": total(ner_counts(gold, run)).as_dict()}
    if any(case.codes for case in gold.values()):
        scores["indexing"] = total(indexing_counts(gold, run)).as_dict()
    return scores


def _without_paths(recipe: Recipe) -> Recipe:
    def name_of(value: str) -> str:
        return Path(value).name if value and Path(value).exists() else value

    values = recipe.model_dump()
    recognizer = values["recognizer"]
    recognizer["teachers"] = list(map(name_of, recognizer["teachers"]))
    for setting in ("encoder", "elmo", "vectors", "general_vectors"):
        recognizer["features"][setting] = name_of(recognizer["features"][setting])
    recognizer["features"]["pos_pipeline"] = POS_TAGGER
    return Recipe.model_validate(values)
