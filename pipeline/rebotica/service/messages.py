"""What the service takes and gives, from which its OpenAPI schema is made."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, create_model, model_validator

from rebotica.document import COLUMNS, FACT_COLUMNS, NUMBER_COLUMNS

LARGEST_BODY = 1_000_000
MOST_NOTES = 1000
LONGEST_TERM = 200
Text = Annotated[str, Field(pattern=r"^[^\x00]*$")]
_TYPES: dict[str, Any] = {"int64": int, "float64": float}


class _Strict(BaseModel):
    # A misspelt option must not pass for one that was obeyed.
    model_config = ConfigDict(extra="forbid")


class SentNote(_Strict):
    id: Text | int | None = Field(None, description="The rows' `document`. Without it, the note's position, from 0.")
    text: Text


class AnnotateRequest(_Strict):
    """Give `text` for one note, or `notes` for a batch."""

    text: Text | None = None
    id: Text | int = Field("", description="The `document` of the rows of `text`.")
    notes: list[SentNote] | None = Field(None, max_length=MOST_NOTES)
    facts: bool | None = Field(None, description="Add the columns of --facts. Without it, as the service was started.")
    layers: str | list[str] | None = Field(None, description="As --layers. Without it, as the service was started.")

    @model_validator(mode="after")
    def _has_one_input(self) -> "AnnotateRequest":
        if (self.text is None) == (self.notes is None):
            raise ValueError("give either 'text' or 'notes'")
        return self

    def texts(self) -> list[tuple[str, str]]:
        """Each note's id and text."""
        if self.text is not None:
            return [(str(self.id), self.text)]
        notes = self.notes or []
        given = {str(note.id) for note in notes if note.id is not None}
        return [
            (_free_id(place, given) if note.id is None else str(note.id), note.text) for place, note in enumerate(notes)
        ]


def _free_id(position: int, given: set[str]) -> str:
    """The position or, if another note has that for its id, the position with a # before it."""
    name = str(position)
    while name in given:
        name = f"#{name}"
    return name


def _field(column: str) -> Any:
    return _TYPES.get(NUMBER_COLUMNS.get(column, ""), str) | None, ... if column in COLUMNS else None


Row: Any = create_model("Row", **{column: _field(column) for column in (*COLUMNS, *FACT_COLUMNS)})


class Mentions(BaseModel):
    mentions: list[Row]


class CandidateConcept(BaseModel):
    code: str
    system: str
    display: str
    name: str
    term: str
    source: str
    confidence: float | None
    inactive: bool


class Candidates(BaseModel):
    concepts: list[CandidateConcept]


class Health(BaseModel):
    status: str
    version: str
    layers: list[str]
