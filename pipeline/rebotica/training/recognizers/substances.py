"""Building the shipped recognizer of substances.

A first network labels unlabelled cases, and goes on learning from those labels after a review. With dev, it is the
recognizer that is being replaced. Without dev, it is trained anew on the annotations and the written notes.
"""

import shutil
from dataclasses import replace
from pathlib import Path

from rebotica import bundled
from rebotica.document import Document
from rebotica.formats.corpus import read_texts
from rebotica.parts import Data, read_part
from rebotica.recipes import Recipe
from rebotica.recognizers.columns.recognizer import ColumnRecognizer
from rebotica.recognizers.lists.gazetteer import read_lists
from rebotica.text.sentences import segment
from rebotica.training.corpora import Corpora, Inputs
from rebotica.training.job import BuildJob
from rebotica.training.recognizers import names
from rebotica.training.recognizers.columns.data import ColumnData
from rebotica.training.recognizers.columns.labels import labels_in, with_labels
from rebotica.training.recognizers.columns.training import Student
from rebotica.training.recognizers.shipped import ordinary_choices, shipped_recipe
from rebotica.training.recognizers.substances_review import SubstancesReview
from rebotica.training.recognizers.written_notes import NoteWriter

# How many notes each file of templates gives.
_TEMPLATES = {
    names.SUBSTANCES_SOURCES / "notes.txt": 2000,
    names.SUBSTANCES_SOURCES / "reports.txt": 700,
    names.SUBSTANCES_SOURCES / "without-substances.txt": 100_000,
    names.CLINICAL_SOURCES / "templates.txt": 8000,
}


def build(job: BuildJob) -> list[Data]:
    recipe, corpus = shipped_recipe("substances", job.data), job.data / "pharmaconer"
    corpora = Corpora(Inputs(corpus / "train", corpus / "dev"))
    if job.with_dev:
        corpora.train, corpora.dev = corpora.train + corpora.dev, []
    corpora.add_lists(names.substance_lists(job.data, job.model))
    corpora.add_auxiliary("model-written templates", _filled_templates(job, corpora, recipe))
    background = list(map(segment, read_texts(corpus / "background")))
    oncology = list(map(segment, read_texts(job.data / "oncology")))
    first = job.model / "substances-recognizer" if job.with_dev else _first_fit(job, corpora, background + oncology)
    teacher, review = ColumnRecognizer(read_part(first)), _review(corpora)
    corpora.add_auxiliary("background", [review(_labelled(case, teacher)) for case in background])
    corpora.add_auxiliary("oncology", [review.without_doubts(_labelled(case, teacher)) for case in oncology])
    student = Student("substances", recipe, [], ColumnData(recipe.recognizer, corpora, start=first), job.work)
    shutil.copytree(student.without_dev(), job.out, dirs_exist_ok=True)
    return [entry for entry in corpora.data if job.with_dev or entry.role != "dev"]


def _filled_templates(job: BuildJob, corpora: Corpora, recipe: Recipe) -> list[Document]:
    writer = NoteWriter(names.slot_choices(job.data, job.model) | ordinary_choices(recipe, corpora))
    filled = [note for path, count in _TEMPLATES.items() for note in writer.write(path, count)]
    return with_labels(filled, sorted(labels_in(corpora.train)))


def _first_fit(job: BuildJob, corpora: Corpora, unlabelled: list[Document]) -> Path:
    recipe = shipped_recipe("substances-teacher", job.data)
    corpora.unlabelled = unlabelled
    data = ColumnData(recipe.recognizer, corpora)
    corpora.unlabelled = []
    return Student("substances-teacher", recipe, [], data, job.work).without_dev()


def _review(corpora: Corpora) -> SubstancesReview:
    """The labels of a terminology's names are guesses, so those names may confirm a mention but never make one."""
    known = read_lists(bundled.WORD_LISTS) | {f"listed-{title}": own for title, own in corpora.lists.items()}
    reviewed = {title: own for title, own in corpora.lists.items() if title.endswith(".reviewed")}
    return SubstancesReview(corpora.train, known, reviewed)


def _labelled(case: Document, teacher: ColumnRecognizer) -> Document:
    return replace(case, mentions=teacher([case])[0])
