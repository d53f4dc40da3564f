"""Building the shipped recognizer of substances.

A first network learns from annotations and written notes. It then goes on learning from its own reviewed labels for
unlabelled cases, and last from dev.
"""

import shutil
from dataclasses import replace
from pathlib import Path

from rebotica import bundled
from rebotica.parts import Data, read_part
from rebotica.recognizers.columns.recognizer import ColumnRecognizer
from rebotica.recognizers.lists.gazetteer import read_lists
from rebotica.training.corpora import Corpora, Inputs
from rebotica.training.job import BuildJob
from rebotica.training.recognizers import names
from rebotica.training.recognizers.columns.data import ColumnData
from rebotica.training.recognizers.columns.labels import labels_in, with_labels
from rebotica.training.recognizers.columns.training import Student
from rebotica.training.recognizers.shipped import shipped_recipe
from rebotica.training.recognizers.substances_review import SubstancesReview
from rebotica.training.recognizers.written_notes import NoteWriter

# How many notes each file of templates gives.
_TEMPLATES = {
    names.SUBSTANCES_SOURCES / "notes.txt": 2000,
    names.SUBSTANCES_SOURCES / "reports.txt": 1000,
    names.SUBSTANCES_SOURCES / "without-substances.txt": 10_000,
    names.CLINICAL_SOURCES / "templates.txt": 8000,
}


def build(job: BuildJob) -> list[Data]:
    corpora = read_corpora(job)
    student = taught_student(job, corpora, first_fit(job, corpora))
    shutil.copytree(student.with_dev() if job.with_dev else student.without_dev(), job.out, dirs_exist_ok=True)
    return [entry for entry in corpora.data if job.with_dev or entry.role != "dev"]


def read_corpora(job: BuildJob) -> Corpora:
    corpus = job.data / "pharmaconer"
    corpora = Corpora(Inputs(corpus / "train", corpus / "dev", [corpus / "background", job.data / "oncology"]))
    corpora.add_lists(names.substance_lists(job.data, job.model))
    writer = NoteWriter(names.slot_choices(job.data, job.model))
    filled = [note for path, count in _TEMPLATES.items() for note in writer.write(path, count)]
    corpora.add_auxiliary("model-written templates", with_labels(filled, sorted(labels_in(corpora.train))))
    return corpora


def first_fit(job: BuildJob, corpora: Corpora) -> Path:
    recipe = shipped_recipe("substances-teacher", job.data)
    return Student("substances-teacher", recipe, [], ColumnData(recipe.recognizer, corpora), job.work).without_dev()


def taught_student(job: BuildJob, corpora: Corpora, first: Path) -> Student:
    """The unlabelled cases become a further corpus, with the first network's labels as the review leaves them."""
    # The labels of a terminology's names are guesses, so those names may confirm a mention but never make one.
    known = read_lists(bundled.WORD_LISTS) | {f"listed-{title}": own for title, own in corpora.lists.items()}
    reviewed = {title: own for title, own in corpora.lists.items() if title.endswith(".reviewed")}
    review, teacher = SubstancesReview(corpora.train, known, reviewed), ColumnRecognizer(read_part(first))
    cases, corpora.unlabelled = corpora.unlabelled, []
    corpora.auxiliary.append([review(replace(case, mentions=teacher([case])[0])) for case in cases])
    recipe = shipped_recipe("substances", job.data)
    return Student("substances", recipe, [], ColumnData(recipe.recognizer, corpora, start=first), job.work)
