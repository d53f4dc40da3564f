"""A clinical linker's part: written, and loaded with the user's terminologies."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from weakref import WeakValueDictionary

from rebotica.abbreviations.stage import Abbreviations, shipped_abbreviations
from rebotica.errors import ReboticaError
from rebotica.formats.packed import read_packed, write_packed
from rebotica.formats.records import read_record, write_record
from rebotica.linking.clinical import stored
from rebotica.linking.clinical.features import feature_names
from rebotica.linking.clinical.given import GivenTerms
from rebotica.linking.clinical.inventory import as_stored
from rebotica.linking.clinical.linker import ClinicalLinker
from rebotica.linking.clinical.senses import Senses
from rebotica.linking.clinical.stored import (
    ClinicalLayout,
    LearntConcepts,
    StoredConcepts,
    StoredMentions,
    StoredRanker,
    StoredWords,
)
from rebotica.parts import Part, seal_part
from rebotica.terminology.cache import load_indexes
from rebotica.terminology.index import TermIndex
from rebotica.terminology.terms import SemanticTags, english_tag

# A tag of one of these families is meant for the layer that searches that family, and no other.
_TAG_FAMILIES = (
    {"substance", "product", "medicinal product", "medicinal product form", "clinical drug"},
    {"disorder", "finding", "morphologic abnormality"},
    {"procedure", "regime/therapy"},
)
_LOADED_SENSES: WeakValueDictionary[str, Senses] = WeakValueDictionary()


def load_clinical_linker(
    part: Part,
    terminologies: Sequence[Path],
    semantic_tags: Sequence[str],
    abbreviations: Abbreviations | None = None,
    layer_tags: Sequence[str] = (),
) -> tuple[ClinicalLinker, Sequence[TermIndex]]:
    """The linker, and the indexes of the user's terminologies that it searches.

    `semantic_tags` are those that the user asked for, and `layer_tags` those of the layer's entry in the manifest.
    """
    layout = part.settings(ClinicalLayout)
    layout.semantic_tags = tuple(layer_tags) or layout.semantic_tags
    senses = _senses_in(part)

    def indexes(tags: Sequence[str]) -> list[TermIndex]:
        return load_indexes(terminologies, SemanticTags(tags, takes_drug_lists=False), senses) if tags else []

    given = GivenTerms(*map(indexes, searched_tags(layout, semantic_tags)))
    abbreviations, tags = abbreviations or shipped_abbreviations(), layout.semantic_tags + layout.further_tags
    return ClinicalLinker(senses, _concepts_in(part), read_ranker(part), given, abbreviations, tags), given.indexes


def _concepts_in(part: Part) -> StoredConcepts:
    if stored.RELEASE_2_FILE in part.record.files:
        return as_stored(read_packed(part.folder / stored.RELEASE_2_FILE, LearntConcepts))
    return read_packed(part.folder / stored.NAMES_FILE, StoredConcepts)


def _senses_in(part: Part) -> Senses:
    """The layers have the same tables, so they share what has been worked out about each word."""
    checksum = part.record.files[stored.WORDS_FILE]
    if (senses := _LOADED_SENSES.get(checksum)) is None:
        senses = _LOADED_SENSES[checksum] = Senses(read_packed(part.folder / stored.WORDS_FILE, StoredWords).senses)
    return senses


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
    if not set(ranker.features) <= set(feature_names()):
        raise ReboticaError(f"{part.folder}: its ranker has features that are unknown here. Upgrade rebotica.")
    return ranker


def seen_in_training(part: Part) -> list[tuple[str, str]]:
    """The text and code of the mentions that the linker learnt from."""
    name = stored.RELEASE_2_FILE if stored.RELEASE_2_FILE in part.record.files else stored.MENTIONS_FILE
    return read_packed(part.folder / name, StoredMentions).mentions


def save_clinical_linker(
    folder: Path,
    layout: ClinicalLayout,
    words: StoredWords,
    concepts: StoredConcepts,
    mentions: StoredMentions,
    ranker: StoredRanker,
    credits: Iterable[str] = (),
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    write_packed(folder / stored.WORDS_FILE, words)
    (folder / stored.RELEASE_2_FILE).unlink(missing_ok=True)
    write_packed(folder / stored.NAMES_FILE, concepts)
    write_packed(folder / stored.MENTIONS_FILE, mentions)
    write_record(folder / stored.RANKER_FILE, ranker)
    seal_part(folder, stored.KIND, layout, credits)
