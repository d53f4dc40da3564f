"""The rules as they are stored, and as they are looked up."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict

from rebotica.document import STATUSES
from rebotica.text.folded import words_of
from rebotica.text.phrase_index import PhraseIndex, spellings

Role = Literal["medication", "allergen", "test", "other"]
Status = Literal["present", "negated", "possible", "past", "other_person"]
# What a cue may govern: a substance in one of its roles, a disease or symptom, or a procedure.
Target = Literal[Role, "finding", "procedure"]
Direction = Literal["forward", "backward", "both"]
# The stored rules explain each meaning where they use it.
Action = Literal["start", "given", "adjust", "switch"]
Structure = Literal["condition", "except", "stop", "ignore", "role", "filler", "link"]
Detail = Literal["dose", "route", "frequency", "as_needed", "duration", "result", "reference"]
Meaning = Literal[Status, Action, Structure, Detail]
STATUS_MEANINGS = frozenset([*STATUSES, "start", "given", "adjust", "switch"])
AFFIRMING = frozenset(["present", "start", "given", "adjust"])
CLINICAL_TARGETS = frozenset(["finding", "procedure"])
TARGETS: tuple[str, ...] = get_args(Target)
_BETWEEN_PHRASES = re.compile(r",\s+|\s*\n\s*")


class _Stored(BaseModel):
    model_config = ConfigDict(extra="forbid")


class CueGroup(_Stored):
    """`reach` is how many unknown words may stand between the cue and what it governs."""

    meaning: Meaning
    phrases: str
    direction: Direction = "forward"
    applies_to: list[Target] = list(get_args(Target))
    role: Role | None = None
    reach: int = 3
    per_day: float | None = None


class SectionKind(_Stored):
    """A brief section holds only for its own line or list; with `inline`, only if that starts beside the heading."""

    headings: str
    role: Role | None = None
    status: Status | None = None
    brief: bool | Literal["inline"] = False


class Unit(_Stored):
    kind: Literal["quantity", "volume", "form", "body", "time", "measure"]
    spellings: dict[str, str]  # UCUM code: the ways to write it


class StoredRules(_Stored):
    """Each file of the part fills some of these."""

    word_sets: dict[str, str] = {}
    cues: list[CueGroup] = []
    sections: dict[str, SectionKind] = {}
    names: dict[Role, str] = {}
    units: list[Unit] = []


@dataclass(frozen=True, slots=True)
class Cue:
    meaning: str
    direction: str = "forward"
    applies_to: frozenset[str] = frozenset(TARGETS)
    role: str | None = None
    reach: int = 3
    per_day: float | None = None
    mood: str | None = None  # of a switch: whether it is denied or only considered
    is_own: bool = False  # from a hospital's file


def listed(phrases: str) -> list[str]:
    return [phrase for phrase in _BETWEEN_PHRASES.split(phrases.strip()) if phrase.strip(", ")]


class Rules:
    def __init__(self, word_sets: Mapping[str, str], sections: Mapping[str, SectionKind]) -> None:
        self.word_sets = {name: frozenset(words.split()) for name, words in word_sets.items()}
        self.sections = sections
        self.brief_sections = frozenset(kind for kind, section in sections.items() if section.brief is True)
        self.inline_sections = frozenset(kind for kind, section in sections.items() if section.brief == "inline")
        self.of_substances: PhraseIndex[Cue] = PhraseIndex()
        self.of_findings: PhraseIndex[Cue] = PhraseIndex()
        self._headings: PhraseIndex[str] = PhraseIndex()
        self._names: PhraseIndex[str] = PhraseIndex()
        for kind, section in sections.items():
            self.add_headings(listed(section.headings), kind)

    def add_cues(self, phrases: Iterable[str], cue: Cue) -> None:
        for slots in (slots for phrase in phrases for slots in spellings(phrase, self.word_sets)):
            if cue.applies_to - CLINICAL_TARGETS:
                self.of_substances.add(slots, cue)
            if cue.applies_to & CLINICAL_TARGETS:
                self.of_findings.add(slots, cue)

    def add_headings(self, phrases: Iterable[str], kind: str) -> None:
        for slots in (slots for phrase in phrases for slots in spellings(phrase, self.word_sets)):
            self._headings.add(slots, kind)

    def add_names(self, phrases: Iterable[str], role: str) -> None:
        for slots in (slots for phrase in phrases for slots in spellings(phrase, self.word_sets)):
            self._names.add(slots, role)

    def read_heading(self, label: str) -> tuple[str, bool] | None:
        """The kind of section that a label opens, and whether it says nothing else."""
        words = [word for word in words_of(label) if word.isalpha()]
        found = self._headings.longest(words) if words else None
        if not found:
            return None
        stop, kind = found
        if stop < len(words) and len(words[0]) < 3:
            return None
        return kind, self.word_sets["heading_filler"].issuperset(words[stop:])

    def usual_role(self, name: str) -> str | None:
        """The role that a substance has when its sentence does not tell. The first words of its name decide."""
        words = words_of(name)
        found = self._names.longest(words) if words else None
        return found[1] if found else None
