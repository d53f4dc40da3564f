"""The inventory as a model stores it. A new field needs a default that changes nothing for the folders that exist."""

from enum import IntEnum
from functools import cached_property

from pydantic import BaseModel

KIND = "abbreviation-senses"
INVENTORY_FILE = "inventory.json"

# The kinds of sense. The first three are SNOMED CT's semantic tags, by which a layer says what it holds.
DISORDER, FINDING, PROCEDURE, MEASUREMENT = "disorder", "finding", "procedure", "measurement"
DRUG, ANALYTE, SUBSTANCE = "drug", "analyte", "substance"
WORD = "word"  # a part of a longer name: MMII, insuf., izq.
STATEMENT = "statement"  # a whole remark, which is no mention of any layer: NAMC
OTHER = "other"
DEFINED = "defined"  # the note's own long form, which the inventory lacks
SUBSTANCE_KINDS = frozenset({DRUG, ANALYTE, SUBSTANCE})


class Needs(IntEnum):
    """What a name or a short form needs before it is taken for a mention."""

    NOTHING = 0
    CONTEXT = 1  # for a drug, a dose, a cue or a drug beside it; for an analyte, a result; for a disease, a cue
    FIGURE = 2  # for a drug, a dose; for an analyte, a result with its unit, or among other results
    RECOGNIZER = 3  # it is understood once a recognizer has found it, but is never looked for


class ListedSense(BaseModel, frozen=True):
    """One thing that some short forms stand for, and the evidence that speaks for it."""

    long_form: str
    kind: str
    forms: tuple[str, ...] = ()
    word_forms: tuple[str, ...] = ()  # forms that are also a word or a unit, and so count only as they are written
    wording: str = ""  # what stands for the form inside a longer mention; without it, the form stays
    prior: float = 0.0  # log-odds against a sense that the inventory lacks
    needs: Needs = Needs.RECOGNIZER
    measures: tuple[str, ...] = ()  # groups of units
    units: tuple[str, ...] = ()  # UCUM codes
    values: tuple[float, float] | None = None  # the range of a number that follows with no unit
    topics: tuple[str, ...] = ()  # groups of cues
    cues: tuple[str, ...] = ()  # folded words; a long one also stands for the words that begin with it
    beside: tuple[str, ...] = ()  # cues that count only right beside the form


class StoredInventory(BaseModel):
    senses: list[ListedSense] = []
    measures: dict[str, tuple[str, ...]] = {}
    topics: dict[str, tuple[str, ...]] = {}

    @cached_property
    def beside(self) -> dict[str, tuple[str, ...]]:
        """By long form: the cues that count only beside its forms."""
        return {sense.long_form: sense.beside for sense in self.senses if sense.beside}
