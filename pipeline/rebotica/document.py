"""The values that pass through the stages. Offsets are code points into the document's own text."""

from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, NamedTuple

NO_CONCEPT = "<null>"
SNOMED_CT = "http://snomed.info/sct"
CHEBI = "http://purl.obolibrary.org/obo/chebi.owl"
SUBSTANCES = "substances"

COLUMNS = ("document", "start", "end", "text", "type", "code", "term", "confidence")
DETAILS = ("dose", "route", "frequency", "duration", "value", "unit")
_MENTION_FACTS = ("section", "role", "status", *DETAILS, "amount", "amount_unit", "per_day", "sentence")
FACT_COLUMNS = ("display", "system", "ingredients", "atc", *_MENTION_FACTS)
# Every other column is text.
NUMBER_COLUMNS = {"start": "int64", "end": "int64", "confidence": "float64", "amount": "float64", "per_day": "float64"}
ROLES = ("medication", "allergen", "test", "other")
STATUSES = ("present", "negated", "possible", "past", "other_person")


class Token(NamedTuple):
    """A word, number or sign. `form` is its text, composed and without invisible characters."""

    start: int
    end: int
    form: str
    glued: bool = False  # no white space before it
    pos: str = ""
    lemma: str = ""


class Sentence(NamedTuple):
    """The tokens `document.tokens[first:stop]`."""

    first: int
    stop: int


class Abbreviation(NamedTuple):
    """A short form that the document defines, and where the definition stands."""

    short_form: str
    long_form: str
    start: int
    end: int


class Section(NamedTuple):
    """A heading, `text[start:heading_end]`, with all that stands under it, up to `end`."""

    kind: str
    start: int
    heading_end: int
    end: int


class Clause(NamedTuple):
    """The sentence or list line `text[start:end]`, which no cue's scope leaves."""

    start: int
    end: int


class Evidence(NamedTuple):
    """The words `text[start:end]`, from which the fact of that name was read."""

    fact: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Concept:
    """A code in a system, and the evidence for it."""

    code: str
    name: str = ""  # the concept's own term, in any language
    term: str = ""  # the term that matched
    source: str = ""  # where that term came from
    confidence: float | None = None
    inactive: bool = False  # according to a SNOMED CT release that the user gave
    system: str = ""  # a URI; if none is given, the code's form tells it
    display: str = ""  # the concept's one Spanish name

    def __post_init__(self) -> None:
        if not self.system:
            object.__setattr__(self, "system", _system_of(self.code))


def _system_of(code: str) -> str:
    if code.replace("+", "").isdecimal():
        return SNOMED_CT
    return CHEBI if code.upper().startswith("CHEBI:") else ""


@dataclass(frozen=True, slots=True)
class Mention:
    """A labelled span. `concept` is None when the linker declined; `candidates` are the other codes, best first.

    The fields from `ingredients` on are facts. They are filled on request, and stay empty where they are unsure.
    """

    start: int
    end: int
    label: str
    text: str
    concept: Concept | None = None
    candidates: tuple[Concept, ...] = ()
    fragments: tuple[tuple[int, int], ...] = ()  # only where the mention skips words
    layer: str = field(default="", compare=False)
    ingredients: tuple[str, ...] = field(default=(), repr=False)
    atc: tuple[str, ...] = field(default=(), repr=False)
    section: str | None = field(default=None, repr=False)
    role: str | None = field(default=None, repr=False)
    status: str | None = field(default=None, repr=False)
    dose: str | None = field(default=None, repr=False)
    route: str | None = field(default=None, repr=False)
    frequency: str | None = field(default=None, repr=False)
    duration: str | None = field(default=None, repr=False)
    value: str | None = field(default=None, repr=False)
    unit: str | None = field(default=None, repr=False)
    amount: float | None = field(default=None, repr=False)
    amount_unit: str | None = field(default=None, repr=False)
    per_day: float | None = field(default=None, repr=False)
    sentence: str | None = field(default=None, repr=False)
    evidence: tuple[Evidence, ...] = field(default=(), repr=False)

    @property
    def code(self) -> str | None:
        return self.concept.code if self.concept else None

    def overlaps(self, other: "Mention") -> bool:
        return self.start < other.end and other.start < self.end


@dataclass(frozen=True, slots=True)
class Document:
    """A text and what the stages have found in it."""

    id: str
    text: str = field(repr=False)
    sentences: tuple[Sentence, ...] = field(default=(), repr=False)
    tokens: tuple[Token, ...] = field(default=(), repr=False)
    mentions: tuple[Mention, ...] = ()
    abbreviations: tuple[Abbreviation, ...] = field(default=(), repr=False)
    sections: tuple[Section, ...] = field(default=(), repr=False)
    clauses: tuple[Clause, ...] = field(default=(), repr=False)
    has_facts: bool = field(default=False, repr=False)

    def to_rows(self) -> list[dict[str, Any]]:
        """One dictionary per mention, with the keys in `COLUMNS` and, if facts were asked for, `FACT_COLUMNS`."""
        rows = []
        for mention in self.mentions:
            concept = mention.concept
            link = (concept.code, concept.name, concept.confidence) if concept else (None, None, None)
            values = (self.id, mention.start, mention.end, mention.text, mention.label, *link)
            row = dict(zip(COLUMNS, values, strict=True))
            rows.append(row | _fact_cells(mention) if self.has_facts else row)
        return rows

    def to_pandas(self) -> Any:
        """The rows as a pandas frame, with codes as text. Needs the `tables` extra."""
        import pandas

        types = {column: NUMBER_COLUMNS.get(column, "string") for column in columns_of(self.has_facts)}
        return pandas.DataFrame(self.to_rows(), columns=list(types)).astype(types)

    def _repr_html_(self) -> str:
        # Jupyter looks for this method here. The values themselves depend on nothing.
        return import_module("rebotica.report.notebook").as_html(self)


def columns_of(with_facts: bool) -> tuple[str, ...]:
    return (*COLUMNS, *FACT_COLUMNS) if with_facts else COLUMNS


def _fact_cells(mention: Mention) -> dict[str, Any]:
    concept = mention.concept or Concept("")
    of_concept = (concept.display, concept.system, "+".join(mention.ingredients), "+".join(mention.atc))
    cells = [*(cell or None for cell in of_concept), *(getattr(mention, name) for name in _MENTION_FACTS)]
    return dict(zip(FACT_COLUMNS, cells, strict=True))
