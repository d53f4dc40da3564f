"""What the folder of a clinical linker holds."""

from typing import NamedTuple

from pydantic import BaseModel

from rebotica.formats.packed import Integers, PackedStrings, PackedTable

KIND = "clinical-concepts"
WORDS_FILE, NAMES_FILE, MENTIONS_FILE, RANKER_FILE = "words.json.gz", "names.json.gz", "mentions.json.gz", "ranker.json"
RELEASE_2_FILE = "concepts.json.gz"  # `LearntConcepts` and `StoredMentions` in one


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


class LearntConcepts(BaseModel):
    names: list[Name] = []
    terms: dict[str, str] = {}  # a list's own term for a code
    displays: dict[str, str] = {}
    further_codes: list[str] = []  # listed under one of the layer's further tags
    without_concept: list[str] = []  # spellings that annotators found no code for
    rarity: dict[str, float] = {}  # by sense: the inverse document frequency over concepts
    need: dict[str, float] = {}  # by sense: how often a concept's other names have it too
    lead: dict[str, float] = {}  # by sense: how often a name that has it begins with it
    related: dict[str, dict[str, float]] = {}  # senses that stand in for each other in names of one concept


class StoredMentions(BaseModel):
    mentions: list[tuple[str, str]] = []  # each coded mention of the layer as it was written, and its code


class NameColumns(BaseModel):
    """Names as numbers. Concepts, senses and sources are numbered in the order in which they first occur."""

    concept: Integers
    own: Integers
    other: Integers
    source: Integers
    lengths: Integers
    keys: Integers  # the senses of all the names, end to end
    senses: list[str]
    sources: list[str]
    is_composite: Integers  # by concept


class StoredConcepts(BaseModel):
    """`LearntConcepts` in the form that is searched."""

    columns: NameColumns
    texts: PackedStrings
    spellings: list[str]
    codes: PackedStrings
    is_further: Integers  # by concept
    terms: PackedTable
    displays: PackedTable
    without_concept: list[str]
    weights: list[float]  # this and `leads` are by the senses of `columns`
    leads: list[float]
    other_weights: dict[str, float]
    related: dict[str, dict[str, float]]
    # These two only save time. Where they are lacking, they are worked out as they are needed.
    near_spellings: PackedTable | None = None  # by sense of a name: as JSON, those spelt nearly like it
    sure_answers: PackedTable = PackedTable()  # by spelling of a name: the place of the answer, and its confidence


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
