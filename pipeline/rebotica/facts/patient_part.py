"""The part `patients` of a model: the words that order drugs, and what a record knows of drugs' classes."""

from dataclasses import dataclass
from functools import cached_property

from pydantic import BaseModel

from rebotica.facts.lists import ListReader
from rebotica.facts.lists.cues import ListWords
from rebotica.formats.records import read_record
from rebotica.parts import Part

KIND = "patient-rules"
WORDS_FILE, CLASSES_FILE = "words.json", "classes.json"


class DrugClasses(BaseModel):
    """Drugs are given as ATC groups."""

    exclusive: dict[str, list[str]]  # the classes of which a patient seldom takes two drugs
    usual_days: dict[str, int | None]  # how long a drug is usually taken, if that is a short time
    lifelong: list[str] = []  # the drugs that are seldom meant to end
    once_daily: list[str] = []
    signs: list[str] = []  # the beginnings of the CIE-10 codes that name no disease


@dataclass(frozen=True)
class PatientPart:
    part: Part

    def __post_init__(self) -> None:
        if self.part.kind != KIND:
            raise self.part.unknown_kind()

    @cached_property
    def words(self) -> ListWords:
        return read_record(self.part.folder / WORDS_FILE, ListWords)

    @cached_property
    def lists(self) -> ListReader:
        return ListReader(self.words)

    @cached_property
    def classes(self) -> DrugClasses:
        return read_record(self.part.folder / CLASSES_FILE, DrugClasses)
