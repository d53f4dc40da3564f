"""The values that pass through the stages. Offsets are code points into the document's own text."""

from collections.abc import Callable
from dataclasses import dataclass, field
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from rebotica.highlighting import Highlight, highlighted_html

if TYPE_CHECKING:
    from rebotica.text.quantities import NoteQuantities

NO_CONCEPT = "<null>"
SNOMED_CT = "http://snomed.info/sct"
LOINC = "http://loinc.org"
CHEBI = "http://purl.obolibrary.org/obo/chebi.owl"
SUBSTANCES = "substances"

# What a label's mentions are, which decides the facts that they have. A mention of the kind `other` has only a status.
Kind = Literal["substance", "finding", "procedure", "measurement", "other"]
FhirType = Literal["Condition", "Procedure", "Observation", "DeviceUseStatement"]
ROLES = ("medication", "allergen", "test", "other")
STATUSES = ("present", "negated", "possible", "past", "other_person")
STATUS_OF_QUALIFIER = {
    "as_needed": "present",
    **dict.fromkeys(["suspected", "planned", "conditional", "prevented"], "possible"),
    **dict.fromkeys(["stopped", "held", "finished"], "past"),
}


class FactColumn(NamedTuple):
    """A column of `--facts`. Its cell is the field of `Mention` with that name, unless `cell` says otherwise.

    `source` is what decides the cell: the mention's `concept`, its `place` in the note, its `context`, the note's own
    `words` for a detail, a `number` worked out from those words, or a `relation` to another mention.
    """

    name: str
    source: Literal["concept", "place", "context", "words", "number", "relation"]
    roles: tuple[str, ...] = ()  # if any are named, a mention of another role leaves the cell empty
    type: Literal["string", "float64"] = "string"
    cell: Callable[["Mention"], Any] | None = None


_DRUG, _TEST = ("medication",), ("test",)
FACTS = (
    FactColumn("display", "concept", cell=lambda mention: (mention.concept and mention.concept.display) or None),
    FactColumn("system", "concept", cell=lambda mention: (mention.concept and mention.concept.system) or None),
    FactColumn("ingredients", "concept", cell=lambda mention: "+".join(mention.ingredients) or None),
    FactColumn("atc", "concept", cell=lambda mention: "+".join(mention.atc) or None),
    FactColumn("section", "place"),
    FactColumn("role", "context"),
    FactColumn("status", "context"),
    FactColumn("dose", "words", _DRUG),
    FactColumn("route", "words", _DRUG),
    FactColumn("frequency", "words", _DRUG),
    FactColumn("duration", "words", _DRUG),
    FactColumn("value", "words", _TEST),
    FactColumn("unit", "words", _TEST),
    FactColumn("amount", "number", _DRUG + _TEST, "float64"),
    FactColumn("amount_unit", "number", _DRUG + _TEST),
    FactColumn("per_day", "number", _DRUG, "float64"),
    FactColumn("sentence", "place"),
    FactColumn("qualifier", "context"),
    FactColumn("intake_amount", "number", _DRUG, "float64"),
    FactColumn("daily_amount", "number", _DRUG, "float64"),
    FactColumn("when", "words"),
    FactColumn("cie10", "concept"),
    FactColumn("broader_code", "concept"),
    FactColumn("broader_display", "concept"),
    FactColumn("loinc", "concept"),
    FactColumn("reason", "relation", _DRUG),
    FactColumn("adverse_effect", "relation", ("medication", "allergen")),
)
COLUMNS = ("document", "start", "end", "text", "type", "code", "term", "confidence")
FACT_COLUMNS = tuple(column.name for column in FACTS)
DETAILS = tuple(column.name for column in FACTS if column.source == "words")
# Every other column is text.
NUMBER_COLUMNS = {"start": "int64", "end": "int64", "confidence": "float64"}
NUMBER_COLUMNS |= {column.name: column.type for column in FACTS if column.type != "string"}
_FACT_CELLS = [(column.name, column.cell or attrgetter(column.name)) for column in FACTS]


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


class AbbreviationSense(NamedTuple):
    """What a short form may stand for. `wording` replaces the form inside a longer mention, unless it is empty."""

    long_form: str
    kind: str
    probability: float
    wording: str = ""
    needs: int = 3  # what the form needs before it is taken for a mention: see abbreviations/inventory.py
    is_backed: bool = False  # by a figure, by cues or by the note's definition


class ShortForm(NamedTuple):
    """The abbreviation `text[start:end]` and its senses, the likeliest first."""

    start: int
    end: int
    senses: tuple[AbbreviationSense, ...]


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


class Direction(NamedTuple):
    """What a note says of `text[start:end]` for a patient's record, as that it is a complete list. It is no column."""

    kind: str
    start: int
    end: int
    words: str = ""  # those that say it, where a record quotes them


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
    if code[-2:-1] == "-" and code.replace("-", "", 1).isdecimal():
        return LOINC
    return CHEBI if code.upper().startswith("CHEBI:") else ""


@dataclass(frozen=True)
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
    qualifier: str | None = field(default=None, repr=False)
    intake_amount: float | None = field(default=None, repr=False)
    daily_amount: float | None = field(default=None, repr=False)
    when: str | None = field(default=None, repr=False)
    cie10: str | None = field(default=None, repr=False)
    broader_code: str | None = field(default=None, repr=False)
    broader_display: str | None = field(default=None, repr=False)
    loinc: str | None = field(default=None, repr=False)
    reason: str | None = field(default=None, repr=False)
    adverse_effect: str | None = field(default=None, repr=False)
    # A person's correction or own cue gave its role or status, so a patient's record does not doubt them.
    is_corrected: bool = field(default=False, repr=False, compare=False)
    # The same mention with each further value of a series, or each further step of a taper. Each has a row of its own.
    series: tuple["Mention", ...] = field(default=(), repr=False)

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
    directions: tuple[Direction, ...] = field(default=(), repr=False)
    short_forms: tuple[ShortForm, ...] = field(default=(), repr=False)
    quantities: "NoteQuantities | None" = field(default=None, repr=False, compare=False)  # only between stages

    def to_rows(self) -> list[dict[str, Any]]:
        """A dictionary per mention, and per value of its series, with `COLUMNS` and any `FACT_COLUMNS` as keys."""
        rows = []
        for mention in self.mentions:
            concept = mention.concept
            link = (concept.code, concept.name, concept.confidence) if concept else (None, None, None)
            values = (self.id, mention.start, mention.end, mention.text, mention.label, *link)
            row = dict(zip(COLUMNS, values, strict=True))
            rows += [row | _fact_cells(each) for each in (mention, *mention.series)] if self.has_facts else [row]
        return rows

    def to_pandas(self) -> Any:
        """The rows as a pandas frame, with codes as text. Needs the `tables` extra."""
        import pandas

        types = {column: NUMBER_COLUMNS.get(column, "string") for column in columns_of(self.has_facts)}
        return pandas.DataFrame(self.to_rows(), columns=list(types)).astype(types)

    def _repr_html_(self) -> str:
        """Jupyter shows a document with this."""
        return highlighted_html(self.text, map(_highlight, self.mentions))


def bare_mention(start: int, end: int, label: str, text: str) -> Mention:
    """As `Mention(...)`. Its other fields are read from the class until they are set, so its copies are small."""
    mention = object.__new__(Mention)
    object.__setattr__(mention, "__dict__", {"start": start, "end": end, "label": label, "text": text})
    return mention


def changed(mention: Mention, **changes: Any) -> Mention:
    """As `dataclasses.replace`, in a tenth of the time. Every stage copies every mention that it fills."""
    copy = object.__new__(Mention)
    object.__setattr__(copy, "__dict__", vars(mention) | changes)
    return copy


def columns_of(with_facts: bool) -> tuple[str, ...]:
    return (*COLUMNS, *FACT_COLUMNS) if with_facts else COLUMNS


def _fact_cells(mention: Mention) -> dict[str, Any]:
    return {name: cell(mention) for name, cell in _FACT_CELLS}


def _highlight(mention: Mention) -> Highlight:
    details = [f"{name}: {value}" for name in ("role", *DETAILS) if (value := getattr(mention, name))]
    concept = mention.concept
    caption = f"{concept.code} {concept.display or concept.name}" if concept else ""
    status = "" if mention.status in (None, "present") else str(mention.status)
    return Highlight(mention.start, mention.end, mention.label, details, caption, status)
