"""A linker part, loaded with the user's terminologies."""

from collections.abc import Sequence
from pathlib import Path

from rebotica import layers
from rebotica.linking import stored
from rebotica.linking.cache import load_indexes
from rebotica.linking.index import TermIndex
from rebotica.linking.linker import Linker
from rebotica.linking.sources import SemanticTags
from rebotica.parts import Part


def load_linker(
    part: Part, terminologies: Sequence[Path], semantic_tags: Sequence[str], medicines: object
) -> tuple[layers.Linker, Sequence[TermIndex]]:
    """The linker, and the indexes of the user's terminologies that it searches."""
    if part.kind == "clinical-concepts":
        from rebotica.linking.clinical.storage import load_clinical_linker

        return load_clinical_linker(part, terminologies, semantic_tags)
    if part.kind != stored.KIND:
        raise part.unknown_kind()
    given = load_indexes(terminologies, SemanticTags(semantic_tags))
    return Linker.load(part, given, medicines), given
