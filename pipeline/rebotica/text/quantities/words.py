"""The grammar's words, as its file stores them and as patterns use them."""

import re
import tomllib
from collections.abc import Callable, Iterable, Mapping
from itertools import groupby
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from rebotica.errors import ReboticaError
from rebotica.text.quantities.values import ScheduleForm

T = TypeVar("T")
S = TypeVar("S", bound=BaseModel)
_BETWEEN_ENTRIES = re.compile(r",\s+|\s*\n\s*")


class WordFile(BaseModel):
    model_config = ConfigDict(extra="forbid")


class ScheduleWords(WordFile):
    words: str
    form: ScheduleForm = "regular"
    times: float | None = None
    period: float = 1
    unit: str = "d"


class GrammarWords(WordFile):
    """Each table gives, for a meaning, the list of ways to write it."""

    numbers: dict[str, str]
    multiples: dict[str, str]
    comparators: dict[str, str]
    periods: dict[str, str]
    months: dict[str, str]
    short_months: dict[str, str]
    weekdays: dict[str, str]
    moments: dict[str, str]
    days_away: dict[str, str]
    tenses: dict[str, str]
    words: dict[str, str]
    schedules: list[ScheduleWords]
    units: dict[str, dict[str, str]]
    molar_units: dict[str, str]


def read_words(path: Path, schema: type[S]) -> S:
    try:
        return schema.model_validate(tomllib.loads(path.read_text(encoding="utf-8")))
    except (tomllib.TOMLDecodeError, ValidationError) as error:
        cause = " ".join(str(error).split())[:200]
        raise ReboticaError(f"{path}: damaged ({cause}). Copy the model folder again.") from error


def entries(listed: str) -> list[str]:
    return [entry for entry in _BETWEEN_ENTRIES.split(listed.strip()) if entry]


def by_spelling(table: Mapping[str, str], meaning: Callable[[str], T]) -> dict[str, T]:
    return {spelling: meaning(key) for key, listed in table.items() for spelling in entries(listed)}


def one_line(written: str) -> str:
    return " ".join(written.split())


def any_of(spellings: Iterable[str]) -> str:
    """A pattern for the longest of the spellings that ends a word. Grouping by first letter makes it fail fast."""
    groups = []
    for first, alike in groupby(sorted(spellings, key=lambda word: (word[0], -len(word))), key=lambda word: word[0]):
        rests = (re.escape(word[1:]).replace(r"\ ", r"\s++") for word in alike)
        groups.append(f"{re.escape(first)}(?:{'|'.join(rests)})")
    return f"(?:(?:{'|'.join(groups)})(?!(?<=[a-z])[a-z]))"
