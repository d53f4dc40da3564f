"""Recipes: the settings of a model, read from TOML files that can extend one another."""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    field_validator,
)

from rebotica import bundled
from rebotica.document import FhirType, Kind
from rebotica.errors import ReboticaError
from rebotica.formats.records import describe
from rebotica.recipes.linker import LinkerSettings
from rebotica.recipes.settings import Scheme, Settings, Share

LayerName = Annotated[str, Field(pattern=r"^[a-z0-9ñáéíóúü][a-z0-9ñáéíóúü_-]*$")]
Channel = Annotated[str, Field(pattern=r"^(word|contextual|char)(\+(word|contextual|char))*$")]


class Features(Settings):
    """What a network sees of each word. A number is the size of a vector, and 0 switches the feature off."""

    encoder: str = ""
    encoder_layers: NonNegativeInt = 0
    elmo: str = ""
    words: NonNegativeInt = 0
    vectors: str = ""
    vector_size: PositiveInt = 100
    general_vectors: str = ""
    general_size: PositiveInt = 48
    characters: NonNegativeInt = 0
    character_filters: PositiveInt = 30
    affixes: NonNegativeInt = 0
    shape: NonNegativeInt = 0
    pos: NonNegativeInt = 0
    pos_pipeline: str = "runs/pos-tagger"
    lists: NonNegativeInt = 0
    bundled_lists: bool = False


class TrainingSchedule(Settings):
    epochs: PositiveInt = 10
    final_epochs: NonNegativeInt = 0
    batch_tokens: PositiveInt = 800
    learning_rate: PositiveFloat = 3e-3
    encoder_learning_rate: PositiveFloat = 2e-5
    warmup: Share = 0.1
    freeze_embeddings: bool = False
    empty_share: Share = 1.0
    unlabelled_share: Share = 1.0
    auxiliary_weights: tuple[PositiveFloat, ...] = ()
    train_repeats: PositiveFloat = 1.0
    auxiliary_repeats: tuple[NonNegativeFloat, ...] = ()
    bfloat16: bool = False
    score_every: NonNegativeInt = 0


class Augmentation(Settings):
    """The share of sentences that each change is made to, afresh in each epoch."""

    swap: Share = 0.0
    capitals: Share = 0.0
    unaccented: Share = 0.0
    wrapped: Share = 0.0
    hide_lists: Share = 0.0


class RecognizerSettings(Settings):
    kind: Literal["word-tagger", "column-tagger", "rpcn", "multichannel", "gazetteer"] = "word-tagger"
    scheme: Scheme = "BIO"
    crf: bool = True
    window: Annotated[int, Field(ge=4)] = 128
    dropout: Share = 0.1
    word_dropout: Share = 0.0
    hidden: PositiveInt = 128
    recurrent_layers: NonNegativeInt = 0
    join: Literal["product", "average", "concatenate"] = "product"
    attention: bool = True
    channels: tuple[Channel, ...] = ()
    merge: Literal["addition", "connection", "unit-attention", "channel-attention"] = "unit-attention"
    heads: PositiveInt = 8
    spelling_size: PositiveInt = 128
    bottleneck: NonNegativeInt = 0
    skip_below: Share = 0.0
    reach: NonNegativeInt = 0
    least_chance: Share = 0.0
    span_chance: Share = 0.0
    auxiliary_labels: tuple[tuple[str, ...], ...] = ()
    teachers: tuple[str, ...] = ()
    quantize: bool = True
    features: Features = Features()
    schedule: TrainingSchedule = TrainingSchedule()
    augmentation: Augmentation = Augmentation()

    @field_validator("kind", mode="before")
    @classmethod
    def _by_present_name(cls, kind: object) -> object:
        return "word-tagger" if kind == "transformer-crf" else kind


class PosSettings(Settings):
    language: str = "es"
    epochs: PositiveInt = 12


class LayerSettings(Settings):
    labels: Annotated[tuple[str, ...], Field(min_length=1)]
    linker: Literal["term-matcher", "clinical-concepts"] = "term-matcher"
    semantic_tags: tuple[str, ...] = ()
    facts: Kind | None = None
    fhir_type: FhirType | None = None
    by_default: bool = True


class Recipe(Settings):
    seed: int = 1
    credits: tuple[str, ...] = ()
    recognizer: RecognizerSettings = RecognizerSettings()
    linker: LinkerSettings = LinkerSettings()
    layers: dict[LayerName, LayerSettings] = Field(default_factory=dict)
    pos_tagger: PosSettings | None = None

    @field_validator("layers")
    @classmethod
    def _can_be_asked_for(cls, layers: dict[str, LayerSettings]) -> dict[str, LayerSettings]:
        labels = [label for layer in layers.values() for label in set(layer.labels)]
        if len(labels) > len(set(labels)):
            raise ValueError("a label can be in only one layer")
        if "all" in layers:
            raise ValueError("no layer can be named all")
        if layers and not any(layer.by_default for layer in layers.values()):
            raise ValueError("one layer at least must run by default")
        return layers

    def __hash__(self) -> int:
        return hash(self.model_dump_json())


def load_recipe(name: str, overrides: Sequence[str] = ()) -> Recipe:
    """Read a bundled recipe or a file, then apply overrides such as `recognizer.schedule.epochs=2`."""
    values = _read(name, Path(), ())
    for override in overrides:
        values = _merge(values, _parse_override(override))
    try:
        return Recipe.model_validate(values)
    except ValidationError as error:
        raise ReboticaError(f"{name}: {describe(error)}. docs/recipes.md lists the settings.") from error


def _read(name: str, beside: Path, children: tuple[Path, ...]) -> dict[str, Any]:
    path = beside / name if (beside / name).is_file() else bundled.RECIPES / f"{name}.toml"
    if not path.is_file():
        known = ", ".join(sorted(file.stem for file in bundled.RECIPES.glob("*.toml")))
        raise ReboticaError(f"{name}: no such recipe. Give a .toml file or one of: {known}.")
    if path.resolve() in children:
        raise ReboticaError(f"{path}: the recipe extends itself. Change its 'extends' line.")
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise ReboticaError(f"{path}: not TOML in UTF-8 ({error}). Correct it.") from error
    recognizer = values.get("recognizer")
    if isinstance(recognizer, dict) and isinstance(teachers := recognizer.get("teachers"), list):
        recognizer["teachers"] = [str(file) if (file := path.parent / str(t)).is_file() else t for t in teachers]
    parent = values.pop("extends", None)
    return _merge(_read(str(parent), path.parent, (*children, path.resolve())), values) if parent else values


def _parse_override(override: str) -> dict[str, Any]:
    key, equals, text = override.partition("=")
    if not equals:
        raise ReboticaError(f"--set {override}: write it as KEY=VALUE, such as recognizer.schedule.epochs=2.")
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        value = text  # a shell has taken the quotes off a string
    for part in reversed(key.strip().split(".")):
        value = {part: value}
    return value


def _merge(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _merge(base[key], value) if both_tables else value
    return merged
