"""The [linker] table of a recipe."""

from typing import Annotated, Literal

from pydantic import Field, PositiveFloat, PositiveInt

from rebotica.recipes.settings import Settings, Share


class LinkerSettings(Settings):
    method: Literal["exact", "levenshtein", "bpool", "features", "mix"] = "exact"
    candidates: PositiveInt = 40
    synonyms: bool = True
    glossary: bool = False
    uncoded_labels: tuple[str, ...] = ()
    characters: PositiveInt = 50
    hidden: PositiveInt = 64
    dropout: Share = 0.1
    learning_rate: PositiveFloat = 1e-3
    epochs: PositiveInt = 20
    folds: Annotated[int, Field(ge=2)] = 10
