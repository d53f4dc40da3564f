"""What the folder of the part `cie10` holds."""

from typing import Literal

from pydantic import BaseModel

from rebotica.document import Kind
from rebotica.formats.packed import PackedTable
from rebotica.linking.clinical.stored import SenseTables

KIND = "cie10"
CODER_FILE, CLASSIFICATION_FILE = "coder.json.gz", "classification.json.gz"
DISEASE, SYMPTOM = "disorder", "finding"  # their semantic tags


class GeneralName(BaseModel):
    """See the columns of resources/sources/cie10/general-names.tsv."""

    lost_with: Literal["", "site", "word"] = ""
    includes_all: bool = False
    refers_to: str = ""
    complicates: str = ""


class Refinement(BaseModel):
    """See the columns of resources/sources/cie10/refinements.tsv."""

    codes: tuple[str, ...]
    cues: tuple[str, ...]
    words: str = ""


class FindableNames(BaseModel):
    """The names that are a diagnosis wherever they stand. Every word is given by its `finding_key`."""

    tags: PackedTable = PackedTable()  # by name: the semantic tag
    general: list[str] = []  # the names that need a known site, or nothing, after them
    clipped: dict[str, str] = {}  # the full word of each clipped one
    skipped: list[str] = []  # the words that a name may have or lack
    not_after: list[str] = []


class StoredCoder(BaseModel):
    """All that annotating needs. `names` and `broader_names` are the tables of `IncludingNames`."""

    senses: SenseTables
    implied: dict[str, list[str]]
    spellings: PackedTable  # by the spelling of a Spanish wording: its code
    long_words: str  # those of the spellings that a misspelt word may stand for
    names: PackedTable
    subcodes: PackedTable  # by category: what follows the point in each of its codes
    general: dict[str, GeneralName]  # by the key of the name
    sides: PackedTable  # by code: those of the right side, the left and both, with spaces between them
    of_concepts: PackedTable  # by SNOMED CT code
    broader_names: dict[Kind, PackedTable]
    displays: PackedTable  # of the broader concepts
    companions: dict[str, str] = {}  # by a sense that is a finding of its own wherever it stands: its code
    refinements: list[Refinement] = []
    cause_links: list[str]  # the words between a disease and the drug that caused it
    caused_by_drug: str  # the words that stand for those and the drug
    findable: FindableNames = FindableNames()


class StoredClassification(BaseModel):
    """What searching needs."""

    titles: dict[str, str]  # the English title of every code
    names: dict[str, str]  # the Spanish name of each chapter, block and category
    wordings: dict[str, list[str]]
