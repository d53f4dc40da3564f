"""Builds the part `patients` from the tables of resources/sources/patients."""

from rebotica import bundled
from rebotica.facts.lists.cues import CuePlace, ListWords, OrderCue
from rebotica.facts.patient_part import CLASSES_FILE, KIND, WORDS_FILE, DrugClasses
from rebotica.formats.records import write_record
from rebotica.parts import Data, seal_part
from rebotica.training.job import BuildJob
from rebotica.training.sources import Several, SourceRow, read_table

_SOURCES = bundled.SOURCES / "patients"


class _WordSetRow(SourceRow):
    name: str
    words: Several


class _OrderCueRow(SourceRow):
    kind: str
    place: CuePlace
    phrases: Several


class _GroupRow(SourceRow):
    atc: Several
    phrases: Several


class _ExclusiveClassRow(SourceRow):
    name: str
    atc: Several


class _CourseRow(SourceRow):
    atc: Several
    days: int | None = None


class _GroupsRow(SourceRow):
    atc: Several


class _SignRow(SourceRow):
    cie10: Several


def build(job: BuildJob) -> list[Data]:
    """Nothing is learnt: the tables are model-written."""
    words = ListWords(
        word_sets={row.name: list(row.words) for row in read_table(_SOURCES / "word_sets.tsv", _WordSetRow)},
        cues=[OrderCue(**row.model_dump()) for row in read_table(_SOURCES / "cues.tsv", _OrderCueRow)],
        groups={"+".join(row.atc): list(row.phrases) for row in read_table(_SOURCES / "groups.tsv", _GroupRow)},
    )
    classes = DrugClasses(
        exclusive={row.name: list(row.atc) for row in read_table(_SOURCES / "classes.tsv", _ExclusiveClassRow)},
        usual_days={group: row.days for row in read_table(_SOURCES / "courses.tsv", _CourseRow) for group in row.atc},
        lifelong=_groups_in("lifelong.tsv"),
        once_daily=_groups_in("once_daily.tsv"),
        signs=[code for row in read_table(_SOURCES / "signs.tsv", _SignRow) for code in row.cie10],
    )
    write_record(job.out / WORDS_FILE, words)
    write_record(job.out / CLASSES_FILE, classes)
    seal_part(job.out, KIND)
    return []


def _groups_in(name: str) -> list[str]:
    return [group for row in read_table(_SOURCES / name, _GroupsRow) for group in row.atc]
