"""From a recipe and corpora to a model folder."""

import logging
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rebotica.document import SUBSTANCES, Document
from rebotica.errors import ReboticaError
from rebotica.evaluation.scores import Case, indexing_counts, ner_counts, total
from rebotica.formats.records import write_record
from rebotica.manifest import FORMAT_VERSION, MANIFEST, POS_TAGGER, LayerEntry, Manifest
from rebotica.model import Options
from rebotica.parts import read_part, seal_part
from rebotica.pipeline import Pipeline
from rebotica.recipes import Recipe, load_recipe
from rebotica.recognizers.storage import load_recognizer
from rebotica.text.pos import PosTagger
from rebotica.training.corpora import Corpora, Inputs
from rebotica.training.data import TrainingData, workplace
from rebotica.training.distillation import Panel
from rebotica.training.linker import LinkerTraining
from rebotica.training.recognizer import RecognizerTraining

log = logging.getLogger("rebotica")
_RECOGNIZER, _LINKER = "recognizer", "linker"
Scores = dict[str, dict[str, float]]


def train_model(name: str, recipe: Recipe, inputs: Inputs, out: Path, work: Path) -> Scores:
    """Write the model and give its dev scores, which are taken before any fit on dev."""
    _check_is_ours(out)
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
    _publish(folder, out)
    return scores


class _ModelTraining:
    def __init__(self, name: str, recipe: Recipe, inputs: Inputs, work: Path) -> None:
        settings = recipe.recognizer
        self.recipe, self.work = recipe, work
        teachers = [(teacher, load_recipe(teacher)) for teacher in settings.teachers]
        tagged = [
            each.recognizer.features for each in (recipe, *dict(teachers).values()) if each.recognizer.features.pos
        ]
        self.pos_tagger = PosTagger(tagged[0].pos_pipeline) if tagged else None
        self.corpora = Corpora(inputs)
        data = self.corpora.training_data(self.pos_tagger, tag_unlabelled=bool(teachers))
        if teachers:
            data = _taught(data, teachers, work)
        self.recognizer = RecognizerTraining(name, settings, data, recipe.seed, work)
        self.recognizer.without_dev()
        self.linker = LinkerTraining(recipe.linker, self.corpora.terminologies, recipe.seed, work)
        self.linker.calibrate(self.corpora.train)

    def assemble(self, with_dev: bool, scores: Scores) -> Path:
        source = self.recognizer.with_dev() if with_dev else self.recognizer.without_dev()
        folder = workplace(self.work, "model", source.parts[-2:], self.recipe.model_dump())
        shutil.rmtree(folder)
        shutil.copytree(source, folder / _RECOGNIZER)
        parts = []
        if self.pos_tagger and self.recipe.recognizer.features.pos:
            self.pos_tagger.nlp.to_disk(folder / POS_TAGGER)
            seal_part(folder / POS_TAGGER, POS_TAGGER)
            parts.append(POS_TAGGER)
        self.linker.save([*self.corpora.train, *(self.corpora.dev if with_dev else ())], folder / _LINKER)
        labels = sorted({*self.recognizer.lists.labels, *self.recognizer.lists.written})
        manifest = Manifest(
            format_version=FORMAT_VERSION,
            layers={SUBSTANCES: LayerEntry(labels=labels, recognizer=_RECOGNIZER, linker=_LINKER)},
            default_layers=[SUBSTANCES],
            parts=parts,
            recipe=_without_paths(self.recipe).model_dump(mode="json"),
            data=self.corpora.data,
            fitted_on_dev=with_dev,
            dev_scores=scores,
        )
        write_record(folder / MANIFEST, manifest, indent=1)
        return folder


def _taught(data: TrainingData, teachers: Sequence[tuple[str, Recipe]], work: Path) -> TrainingData:
    """A recipe that is listed again is trained again, with the next seed."""
    folders = []
    for position, (name, recipe) in enumerate(teachers):
        if recipe.recognizer.teachers:
            raise ReboticaError(f"{name}: a teacher cannot have teachers of its own. Change 'teachers' in the recipe.")
        seed = recipe.seed + teachers[:position].count((name, recipe))
        folders.append(RecognizerTraining(name, recipe.recognizer, data, seed, work).without_dev())
    panel = Panel([load_recognizer(read_part(folder)) for folder in folders])
    labels = workplace(work, "teachers-labels", [folder.parent.name for folder in folders])
    return replace(data, unlabelled=panel.label(data.unlabelled, labels))


def _score(folder: Path, dev: Sequence[Document]) -> Scores:
    pipeline = Pipeline(Options(folder, runners_up=False))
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
    for setting in ("encoder", "elmo", "vectors"):
        recognizer["features"][setting] = name_of(recognizer["features"][setting])
    recognizer["features"]["pos_pipeline"] = POS_TAGGER
    return Recipe.model_validate(values)


def _check_is_ours(out: Path) -> None:
    if out.is_file() or (out.is_dir() and any(out.iterdir()) and not (out / MANIFEST).is_file()):
        raise ReboticaError(f"{out}: holds something that is not a model. Give a new folder as --out.")


def _publish(folder: Path, out: Path) -> None:
    """The manifest first: its checksums show a half-copied folder for what it is, and the same command mends it."""
    out.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(folder / MANIFEST, out / MANIFEST)
    shutil.copytree(folder, out, dirs_exist_ok=True)
