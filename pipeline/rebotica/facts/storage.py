"""The part `facts` of a model: the context network with its vocabulary, and the tables that are written for it."""

import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from rebotica.errors import ReboticaError
from rebotica.facts import release_2
from rebotica.facts.context.features import PassageEncoder
from rebotica.facts.context.own_cues import OwnCues
from rebotica.facts.context.reader import ContextReader
from rebotica.facts.context.scopes import ScopeWords
from rebotica.facts.context.scoring import ContextScorer
from rebotica.facts.context.verdicts import Thresholds
from rebotica.facts.context.words import ContextVocabulary, StoredClasses, WordClasses
from rebotica.facts.cue_files import DETAIL_MEANINGS, read_cue_file
from rebotica.facts.headings import Headings, StoredHeadings
from rebotica.facts.stages import Facts
from rebotica.formats.records import describe
from rebotica.parts import Part

KIND = "context-network"
NETWORK, VOCABULARY = "network.onnx", "vocabulary.npz"
HEADINGS, WORD_CLASSES, SCOPES, RELEASE_2_PHRASES = "headings.toml", "word-classes.toml", "scopes.toml", "release-2.txt"
TABLES = (HEADINGS, WORD_CLASSES, SCOPES, RELEASE_2_PHRASES)
S = TypeVar("S", bound=BaseModel)


def load_facts(part: Part, cue_files: Iterable[Path] = (), earlier: Part | None = None) -> Facts:
    """`earlier` is a part of release 2, whose user may have added phrases to it."""
    if part.kind != KIND:
        raise part.unknown_kind()
    headings = read_headings(part.folder)
    encoder = read_encoder(part.folder, headings)
    rows = release_2.added_rows(earlier, part.folder / RELEASE_2_PHRASES, headings.kinds) if earlier else []
    rows += [row for path in cue_files for row in read_cue_file(path, headings.kinds)]
    for row in rows:
        if row.kind == "heading":
            headings.add([row.phrase], row.meaning)
    cues = [row for row in rows if row.kind != "heading" and row.meaning not in DETAIL_MEANINGS]
    own = OwnCues(cues, _read_table(part.folder / SCOPES, ScopeWords), encoder.classes) if cues else None
    scorer = ContextScorer(part.folder / NETWORK, encoder.vocabulary.vectors)
    context = ContextReader(encoder, scorer, part.settings(Thresholds), headings, own)
    return Facts(headings, context, rows)


def read_headings(folder: Path) -> Headings:
    return Headings(_read_table(folder / HEADINGS, StoredHeadings))


def read_classes(folder: Path) -> WordClasses:
    return WordClasses(_read_table(folder / WORD_CLASSES, StoredClasses).root)


def read_encoder(folder: Path, headings: Headings) -> PassageEncoder:
    return PassageEncoder(ContextVocabulary.read(folder / VOCABULARY), read_classes(folder), headings.kinds)


def _read_table(path: Path, schema: type[S]) -> S:
    try:
        return schema.model_validate(tomllib.loads(path.read_text(encoding="utf-8")))
    except tomllib.TOMLDecodeError as error:
        raise ReboticaError(f"{path}: damaged ({error}). Copy the model folder again.") from error
    except ValidationError as error:
        raise ReboticaError(f"{path}: damaged ({describe(error)[:200]}). Copy the model folder again.") from error
