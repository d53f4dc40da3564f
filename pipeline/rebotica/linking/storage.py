"""A linker part, loaded with the user's terminologies."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from rebotica import layers
from rebotica.abbreviations.stage import Abbreviations
from rebotica.formats.records import read_record
from rebotica.linking.substances.linker import GuardedLinker
from rebotica.linking.terms import stored as files
from rebotica.linking.terms.lexicon import Lexicon
from rebotica.linking.terms.linker import TermLinker
from rebotica.linking.terms.matcher import Matcher
from rebotica.linking.terms.stored import LinkerLayout, StoredLinker
from rebotica.parts import Part
from rebotica.runtime import OnnxScorer
from rebotica.terminology.cache import load_indexes
from rebotica.terminology.index import TermIndex
from rebotica.terminology.readers import SemanticTags

if TYPE_CHECKING:
    from rebotica.medicines.stages import Medicines


def load_linker(
    part: Part,
    terminologies: Sequence[Path],
    semantic_tags: Sequence[str],
    medicines: "Medicines | None",
    abbreviations: Abbreviations | None = None,
    layer_tags: Sequence[str] = (),
) -> tuple[layers.Linker, Sequence[TermIndex]]:
    """The linker, and the indexes of the user's terminologies that it searches."""
    if part.kind == "clinical-concepts":
        from rebotica.linking.clinical.storage import load_clinical_linker

        return load_clinical_linker(part, terminologies, semantic_tags, abbreviations, layer_tags)
    if part.kind != files.KIND:
        raise part.unknown_kind()
    stored = read_record(part.folder / files.LINKER_FILE, StoredLinker)
    given = load_indexes(terminologies, SemanticTags(semantic_tags), stored.keys)
    matcher = Matcher(OnnxScorer(part.folder / files.MATCHER)) if "bpool" in stored.weights else None
    layout = part.settings(LinkerLayout)
    return assemble_linker(layout, stored, _held_indexes(part, stored), given, matcher, medicines, abbreviations), given


def assemble_linker(
    layout: LinkerLayout,
    stored: StoredLinker,
    held: Sequence[TermIndex],
    given: Sequence[TermIndex],
    matcher: Matcher | None,
    medicines: "Medicines | None",
    abbreviations: Abbreviations | None = None,
) -> TermLinker:
    if layout.guarded:
        return GuardedLinker(layout, stored, held, given, matcher, medicines, abbreviations)
    return TermLinker(layout, stored, held, given, matcher)


def _held_indexes(part: Part, stored: StoredLinker) -> list[TermIndex]:
    if files.INDEXES_FILE in part.record.files:
        return files.read_indexes(part.folder / files.INDEXES_FILE, stored.keys)
    terminologies = [*(terms.terminology() for terms in stored.lists), Lexicon(stored.senses).terminology()]
    return [TermIndex.build(terminology, stored.keys) for terminology in terminologies]
