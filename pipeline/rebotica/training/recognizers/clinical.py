"""Building the shipped recognizer of diseases, symptoms and procedures.

A first network learns from annotations and written notes. It then goes on learning from its own reviewed reading of
unlabelled cases. The fit with dev adds a second teacher: the recognizer that is being replaced.
"""

import shutil
from pathlib import Path

from rebotica.document import Document
from rebotica.formats.corpus import read_corpus, read_texts
from rebotica.parts import Data, read_part
from rebotica.recipes import Recipe
from rebotica.recognizers.columns.recognizer import ColumnRecognizer
from rebotica.training.corpora import Corpora, Inputs
from rebotica.training.job import BuildJob
from rebotica.training.recognizers import names
from rebotica.training.recognizers.clinical_review import ClinicalReview, fact_examples
from rebotica.training.recognizers.columns.data import ColumnData
from rebotica.training.recognizers.columns.labels import with_labels
from rebotica.training.recognizers.columns.stored_teachers import StoredTeachers
from rebotica.training.recognizers.columns.training import Student
from rebotica.training.recognizers.shipped import ordinary_choices, shipped_recipe
from rebotica.training.recognizers.written_notes import NoteWriter, read_notes

_LABELS = (names.DISEASE, names.SYMPTOM, names.PROCEDURE)
_FILLED_TEMPLATES, _ORDINARY_LINES = 36_000, 8000
# The oncology cases are much alike, so one in so many is read by the teachers. All of them serve the word vectors.
_ONCOLOGY_STEP = 3


def build(job: BuildJob) -> list[Data]:
    return teach(job, first_fit(job))


def first_fit(job: BuildJob) -> Path:
    """A recognizer that owes nothing to dev."""
    corpora, recipe = _corpora(job, oncology_step=1), shipped_recipe("clinical-teacher", job.data)
    return Student("clinical-teacher", recipe, [], ColumnData(recipe.recognizer, corpora), job.work).without_dev()


def teach(job: BuildJob, first: Path) -> list[Data]:
    corpora, recipe = _corpora(job, _ONCOLOGY_STEP), shipped_recipe("clinical", job.data)
    teachers = [read_part(first)]
    if job.with_dev:
        teachers += [read_part(job.model / "clinical-recognizer")] * 2  # it is the better one, so it has two votes
        corpora.train, corpora.dev = corpora.train + corpora.dev, []
    corpora.add_auxiliary("model-written examples of facts", fact_examples(ColumnRecognizer(teachers[0])))
    corpora.add_auxiliary("model-written ordinary lines", ordinary_lines(job, recipe, corpora))
    data = ColumnData(recipe.recognizer, corpora, start=first)
    lessons = StoredTeachers(teachers, data, ClinicalReview(corpora.train), job.work)
    shutil.copytree(Student("clinical", recipe, [lessons], data, job.work).without_dev(), job.out, dirs_exist_ok=True)
    return [entry for entry in corpora.data if job.with_dev or entry.role != "dev"]


def ordinary_lines(job: BuildJob, recipe: Recipe, corpora: Corpora) -> list[Document]:
    """Names of people and places, which would otherwise be taken for eponyms."""
    writer = NoteWriter(names.slot_choices(job.data, job.model) | ordinary_choices(recipe, corpora))
    lines = writer.write(names.SUBSTANCES_SOURCES / "without-substances.txt", _ORDINARY_LINES)
    # A corpus teaches only the labels that it has, so one line brings in a symptom.
    return [*lines, writer.note("symptom", "{complains} {sym}")]


def _corpora(job: BuildJob, oncology_step: int) -> Corpora:
    """No text of PharmaCoNER's train and dev is read: some are in the clinical corpora's test splits."""
    data, sources = job.data, names.CLINICAL_SOURCES
    corpora = Corpora(Inputs(data / "clinical/train", data / "clinical/dev", [data / "pharmaconer/background"]))
    corpora.add_unlabelled("oncology", list(read_texts(data / "oncology"))[::oncology_step])
    corpora.add_lists(names.clinical_lists(data))
    # The licence of the cardiology corpus's symptoms and procedures is unknown.
    corpora.add_auxiliary("cardio-train", with_labels(read_corpus(data / "cardio-train"), [names.DISEASE]))
    corpora.add_auxiliary("model-written notes", read_notes(sources / "notes.txt"))
    writer = NoteWriter(names.slot_choices(data, job.model, corpora.train))
    filled = writer.write(sources / "templates.txt", _FILLED_TEMPLATES)
    corpora.add_auxiliary("model-written templates", with_labels(filled, _LABELS))
    return corpora
