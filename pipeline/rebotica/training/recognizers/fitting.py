"""Training a recognizer of any kind: first without dev, then the last fit with it."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from rebotica.errors import require
from rebotica.formats.records import write_record
from rebotica.parts import PART, seal_part
from rebotica.recipes import RecognizerSettings
from rebotica.recognizers import storage
from rebotica.recognizers.words.features import FeatureLayout
from rebotica.training.recognizers.data import TrainingData, workplace
from rebotica.training.recognizers.words.vocabulary import Lists, gazetteer_vocabulary

if TYPE_CHECKING:
    from rebotica.training.recognizers.words.tagging import TaggerTrainer


class RecognizerTraining:
    """Each step gives the folder with the recognizer's files, and is skipped if an earlier run finished it."""

    def __init__(self, name: str, settings: RecognizerSettings, data: TrainingData, seed: int, work: Path) -> None:
        self.name, self.settings, self.data, self.seed, self.work = name, settings, data, seed, work
        self.lists = Lists(settings, data)
        self.labels = sorted({*self.lists.labels, *self.lists.written})
        chosen = settings.model_dump(exclude_defaults=True, exclude={"schedule": {"final_epochs", "score_every"}})
        self.folder = workplace(work, "recognizer", chosen, seed, *vars(data).values(), self.lists.written)

    def without_dev(self) -> Path:
        return self._step(self.folder / "without-dev", with_dev=False)

    def with_dev(self) -> Path:
        return self._step(self.folder / f"with-dev-{self.settings.schedule.final_epochs}", with_dev=True)

    def _step(self, folder: Path, with_dev: bool) -> Path:
        if (folder / PART).exists():  # the last file to be written
            return folder
        if self.settings.kind == "gazetteer":
            examples = [*self.data.train, *(self.data.dev if with_dev else ())]
            write_record(folder / storage.VOCABULARY, gazetteer_vocabulary(self.settings, self.lists, examples))
        else:
            self._trainer.fit(self.name, self.folder / "without-dev.pt")
            if with_dev:
                self._trainer.fit_with_dev(f"{self.name} with dev", folder.with_suffix(".pt"))
            self._trainer.save(folder)
        seal_part(folder, self.settings.kind, FeatureLayout.of(self.settings.model_dump()))
        return folder

    @cached_property
    def _trainer(self) -> "TaggerTrainer":
        require("torchcrf", "train")
        from rebotica.training.recognizers.words.tagging import TaggerTrainer

        return TaggerTrainer(self.settings, self.data, self.lists, self.seed, self.work)
