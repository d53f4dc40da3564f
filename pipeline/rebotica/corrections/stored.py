"""The corrections part of a model folder."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

KIND = "corrections-1"
CORRECTIONS_FILE = "corrections.json"
# What a person may correct. The outcome of "type" is a label, or nothing where the words are no mention.
Aspect = Literal["type", "code", "status", "role", "qualifier"]
FACT_ASPECTS: tuple[Aspect, ...] = ("role", "status", "qualifier")  # in the order in which they are corrected
Measure = Literal["", "dose", "level"]  # what follows a name: "500 mg" is a dose, and "9,1 mg/dl" a level


class Context(BaseModel):
    """What stands around a mention in its sentence. Words are digests of their stems, the nearest first."""

    model_config = ConfigDict(frozen=True)

    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    previous: str = ""  # the very next token on each side, even if it is a function word
    next: str = ""
    whole: str = ""  # of all the nearby tokens together
    measure: Measure = ""


class DecidedPlace(BaseModel):
    """The model gave `was`, and a person `outcome`. They are equal where the person agreed.

    `round` counts the times that the model has learnt. A correction that is `general` holds in any context.
    """

    model_config = ConfigDict(frozen=True)

    was: str
    outcome: str
    context: Context
    round: int = 1
    general: bool = False

    @property
    def is_correction(self) -> bool:
        return self.was != self.outcome


class NameLesson(BaseModel):
    """All that is known of one aspect of one name. `replaces` and `keeps` are keys of mentions that it overlapped."""

    layer: str
    name: str
    aspect: Aspect
    examples: list[DecidedPlace] = []
    replaces: list[str] = []
    keeps: list[str] = []


class StoredConcept(BaseModel):
    name: str
    system: str
    display: str = ""


class StoredCorrections(BaseModel):
    rounds: int = 0
    lessons: list[NameLesson] = []
    concepts: dict[str, StoredConcept] = {}  # by code
