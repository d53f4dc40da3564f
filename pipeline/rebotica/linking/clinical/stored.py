"""What the folder of a clinical linker holds."""

from typing import NamedTuple

from pydantic import BaseModel

KIND = "clinical-concepts"
WORDS_FILE, CONCEPTS_FILE, RANKER_FILE = "words.json.gz", "concepts.json.gz", "ranker.json"


class ClinicalLayout(BaseModel):
    """`further_tags` are searched where the layer's own fail. `semantic_tags` serve if the manifest has none."""

    semantic_tags: tuple[str, ...] = ()
    further_tags: tuple[str, ...] = ()


class SenseTables(BaseModel):
    """From a form to its senses, which spaces separate. Each table holds the forms in another state of reduction."""

    words: dict[str, str] = {}
    stems: dict[str, str] = {}
    roots: dict[str, str] = {}
    phrases: dict[str, str] = {}
    first_parts: dict[str, str] = {}
    last_parts: dict[str, str] = {}
    kinds: dict[str, str] = {}  # by sense: body, disorder, result, …


class StoredWords(BaseModel):
    senses: SenseTables = SenseTables()


class Name(NamedTuple):
    """A name of a concept. `own` and `other` count the documents that gave it this code, by the mention's label."""

    code: str
    text: str
    key: str
    own: int = 0
    other: int = 0
    source: str = ""  # the list that has it, if one does


class StoredConcepts(BaseModel):
    names: list[Name] = []
    terms: dict[str, str] = {}  # a list's own term for a code
    displays: dict[str, str] = {}
    further_codes: list[str] = []  # listed under one of the layer's further tags
    without_concept: list[str] = []  # spellings that annotators found no code for
    mentions: list[tuple[str, str]] = []  # each coded mention of the layer as it was written, and its code
    rarity: dict[str, float] = {}  # by sense: the inverse document frequency over concepts
    need: dict[str, float] = {}  # by sense: how often a concept's other names have it too
    lead: dict[str, float] = {}  # by sense: how often a name that has it begins with it
    related: dict[str, dict[str, float]] = {}  # senses that stand in for each other in names of one concept
    # These two only save time. A model of release 2 lacks them, and they are then worked out when they are needed.
    spellings: list[str] = []  # of each name
    near_spellings: dict[str, dict[str, float]] | None = None  # by sense of a name: those spelt nearly like it


class StoredRanker(BaseModel):
    """A network of one hidden layer that gives a candidate's odds against "none of them"."""

    features: list[str]
    hidden: list[list[float]]
    hidden_bias: list[float]
    output: list[float]
    output_bias: float
    threshold: float = 0.5
    composite_precision: float = 0.0  # of a+b made from the two sides of a conjunction, where both are sure
    no_concept_precision: float = 0.0
