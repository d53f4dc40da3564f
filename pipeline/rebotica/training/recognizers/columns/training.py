"""The steps of training a column tagger. Each is skipped if an earlier run finished it."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Protocol

import numpy as np
import torch

from rebotica.errors import ReboticaError
from rebotica.parts import PART, seal_part
from rebotica.recipes import Recipe, RecognizerSettings
from rebotica.recognizers.columns.layout import KIND, ColumnLayout
from rebotica.training.recognizers.columns import networks
from rebotica.training.recognizers.columns.data import ColumnData
from rebotica.training.recognizers.columns.trainer import ColumnTrainer
from rebotica.training.recognizers.data import workplace

# Changing these settings keeps a finished fit. A change of teachers shows in their own identities.
_NEED_NO_FIT = ("teachers", "least_chance", "span_chance", "reach")


class Lessons(Protocol):
    """A teacher, as its student sees it. A lesson is a file with the chances of the tags of all the text."""

    @property
    def identity(self) -> object: ...

    def lesson(self, with_dev: bool) -> Path: ...

    def release_network(self) -> None: ...


class _Steps:
    """A network's two fits: without dev, and then with it."""

    def __init__(
        self, name: str, settings: RecognizerSettings, data: ColumnData, seed: int, work: Path, *inputs: object
    ) -> None:
        self.name, self.settings, self.data, self.seed = name, settings, data, seed
        unstored = dict.fromkeys(_NEED_NO_FIT, True) | {"schedule": {"final_epochs", "score_every"}}
        chosen = settings.model_dump(exclude_defaults=True, exclude=unstored)
        self.folder = workplace(work, type(self).__name__.lower(), chosen, seed, data.identity, *inputs)
        self._is_fitted = False

    def _place(self, with_dev: bool) -> Path:
        final_epochs = self.settings.schedule.final_epochs
        return self.folder / (f"with-dev-{final_epochs}" if with_dev and final_epochs else "without-dev")

    def _fit(self, trainer: ColumnTrainer, with_dev: bool) -> None:
        if not with_dev and self._is_fitted:
            return
        name = f"{self.name} with dev" if with_dev else self.name
        trainer.fit(name, with_dev, self.seed, self._place(with_dev).with_suffix(".pt"))
        self._is_fitted = not with_dev

    def _tagger_trainer(self, vectors: np.ndarray | None) -> ColumnTrainer:
        sizes, data = self.settings.features, self.data
        if not (sizes.characters and sizes.affixes and sizes.words and sizes.lists):
            raise ReboticaError(f"{self.name}: a column tagger needs characters, affixes, words and lists. Set each.")
        if vectors is None and sizes.vectors:
            vectors = data.word_vectors(sizes, self.folder.parent)
        torch.manual_seed(self.seed)
        return networks.tagger_trainer(
            self.settings, data.stream, data.tables, data.counts, vectors, data.general_vectors
        )


class Teacher(_Steps):
    """It learns from the annotations alone, and what is kept of it is its reading of all the text."""

    @property
    def identity(self) -> object:
        return self._place(with_dev=True).parts[-2:]

    def lesson(self, with_dev: bool) -> Path:
        path = self._place(with_dev).with_suffix(".npz")
        if not path.exists():
            self._fit(self._trainer, with_dev=False)
            if self._place(with_dev) != self._place(with_dev=False):
                self._fit(self._trainer, with_dev=True)
            networks.save_lesson(self._trainer, self.data.tables, path)
        return path

    def release_network(self) -> None:
        vars(self).pop("_trainer", None)
        self._is_fitted = False

    @cached_property
    def _trainer(self) -> ColumnTrainer:
        if not self.settings.features.encoder:
            return self._tagger_trainer(vectors=None)
        torch.manual_seed(self.seed)
        return networks.encoder_trainer(self.settings, self.data.stream, self.data.tables)


class Student(_Steps):
    """It learns from the annotations and, wherever those say nothing, from the mean of its teachers' chances."""

    def __init__(self, name: str, recipe: Recipe, teachers: Sequence[Lessons], data: ColumnData, work: Path) -> None:
        if recipe.recognizer.features.encoder:
            raise ReboticaError(f"{name}: a column tagger with an encoder can only teach. List it under 'teachers'.")
        self.teachers = teachers
        super().__init__(name, recipe.recognizer, data, recipe.seed, work, [each.identity for each in teachers])
        self.credits = recipe.credits
        self.labels = sorted(label for column in data.stream.main_columns for label in column)

    def without_dev(self) -> Path:
        return self._step(with_dev=False)

    def with_dev(self) -> Path:
        return self._step(with_dev=True)

    def _step(self, with_dev: bool) -> Path:
        folder = self._place(with_dev)
        if not (folder / PART).exists():  # the last file to be written
            for stage in sorted({False, with_dev}):
                self._fit_taught(stage)
            networks.save_tagger(self._trainer, self.data.tables, folder)
        layout = ColumnLayout(
            columns=self.data.stream.main_columns,
            skip_below=self.settings.skip_below,
            reach=self.settings.reach,
            span_chance=self.settings.span_chance,
            least_chance=self.settings.least_chance,
        )
        seal_part(folder, KIND, layout, self.credits)
        return folder

    def _fit_taught(self, with_dev: bool) -> None:
        """The stream is the teachers' too, so it holds their chances only while the student learns."""
        lessons, stream = self._lessons(with_dev), self.data.stream
        trainer, gold = self._trainer, stream.targets
        if lessons:
            stream.targets = gold.copy()
            text = stream.targets[: stream.text_length]
            total = np.zeros(text.shape, np.uint16)
            for path in lessons:
                total += np.load(path)["chances"]
            is_unknown = ~text.any(axis=2)
            text[is_unknown] = (total[is_unknown] + len(lessons) // 2) // len(lessons)
        try:
            self._fit(trainer, with_dev)
        finally:
            stream.targets = gold

    def _lessons(self, with_dev: bool) -> list[Path]:
        lessons = []
        for teacher in self.teachers:
            lessons.append(teacher.lesson(with_dev))
            teacher.release_network()
        return lessons

    @cached_property
    def _trainer(self) -> ColumnTrainer:
        """Unless it goes on from another network, its word vectors start as those of a teacher with an encoder."""
        if self.data.start:
            weights = networks.read_weights(self.data.start)
            trainer = self._tagger_trainer(weights["spelling.words.table.weight"].numpy())
            networks.start_from(trainer.network, weights)
            return trainer
        lessons = map(np.load, self._lessons(with_dev=False))
        vectors = next((lesson["vectors"].astype(np.float32) for lesson in lessons if "vectors" in lesson), None)
        return self._tagger_trainer(vectors)
