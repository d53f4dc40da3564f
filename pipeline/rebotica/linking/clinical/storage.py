"""A clinical linker's part: written, and loaded with the user's terminologies."""

import gzip
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from rebotica.abbreviations.stage import Abbreviations, shipped_abbreviations
from rebotica.errors import ReboticaError
from rebotica.formats.records import read_record, write_record
from rebotica.linking.clinical import stored
from rebotica.linking.clinical.features import FEATURES
from rebotica.linking.clinical.given import GivenTerms
from rebotica.linking.clinical.linker import ClinicalLinker
from rebotica.linking.clinical.senses import Senses
from rebotica.linking.clinical.stored import ClinicalLayout, StoredConcepts, StoredRanker, StoredWords
from rebotica.parts import Part, seal_part
from rebotica.terminology.cache import load_indexes
from rebotica.terminology.index import TermIndex
from rebotica.terminology.terms import SemanticTags, english_tag

R = TypeVar("R", bound=BaseModel)
# A tag of one of these families is meant for the layer that searches that family, and no other.
_TAG_FAMILIES = (
    {"substance", "product", "medicinal product", "medicinal product form", "clinical drug"},
    {"disorder", "finding", "morphologic abnormality"},
    {"procedure", "regime/therapy"},
)


def load_clinical_linker(
    part: Part, terminologies: Sequence[Path], semantic_tags: Sequence[str], abbreviations: Abbreviations | None = None
) -> tuple[ClinicalLinker, Sequence[TermIndex]]:
    """The linker, and the indexes of the user's terminologies that it searches."""
    layout = part.settings(ClinicalLayout)
    words = _read_packed(part.folder / stored.WORDS_FILE, StoredWords)
    senses = Senses(words.senses)

    def indexes(tags: Sequence[str]) -> list[TermIndex]:
        return load_indexes(terminologies, SemanticTags(tags, takes_drug_lists=False), senses) if tags else []

    given = GivenTerms(*map(indexes, searched_tags(layout, semantic_tags)))
    concepts = _read_packed(part.folder / stored.CONCEPTS_FILE, StoredConcepts)
    abbreviations, tags = abbreviations or shipped_abbreviations(), layout.semantic_tags + layout.further_tags
    return ClinicalLinker(senses, concepts, read_ranker(part), given, abbreviations, tags), given.indexes


def searched_tags(layout: ClinicalLayout, asked: Sequence[str]) -> tuple[Sequence[str], Sequence[str]]:
    """The layer's own tags and its further ones. Of --semantic-tag, each layer takes what can be its own."""
    if not layout.semantic_tags:
        return asked or ("all",), ()
    own = {english_tag(tag) for tag in (*layout.semantic_tags, *layout.further_tags)}
    of_others = {tag for family in _TAG_FAMILIES if not family & own for tag in family}
    fitting = [tag for tag in SemanticTags(asked).names if tag not in of_others] if asked else []
    return (fitting, ()) if fitting else (layout.semantic_tags, layout.further_tags)


def read_ranker(part: Part) -> StoredRanker:
    ranker = read_record(part.folder / stored.RANKER_FILE, StoredRanker)
    if tuple(ranker.features) != FEATURES:
        raise ReboticaError(f"{part.folder}: its ranker has features that are unknown here. Upgrade rebotica.")
    return ranker


def seen_in_training(part: Part) -> list[tuple[str, str]]:
    """The text and code of the mentions that the linker learnt from."""
    return _read_packed(part.folder / stored.CONCEPTS_FILE, StoredConcepts).mentions


def save_clinical_linker(
    folder: Path,
    layout: ClinicalLayout,
    words: StoredWords,
    concepts: StoredConcepts,
    ranker: StoredRanker,
    credits: Iterable[str] = (),
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, record in ((stored.WORDS_FILE, words), (stored.CONCEPTS_FILE, concepts)):
        (folder / name).write_bytes(gzip.compress(record.model_dump_json().encode(), mtime=0))
    write_record(folder / stored.RANKER_FILE, ranker)
    seal_part(folder, stored.KIND, layout, credits)


def _read_packed(path: Path, schema: type[R]) -> R:
    try:
        return schema.model_validate_json(gzip.decompress(path.read_bytes()))
    except (OSError, EOFError, ValidationError) as error:
        raise ReboticaError(f"{path}: missing or damaged. Copy the model folder again.") from error
