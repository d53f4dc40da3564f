"""Readers for terminologies, as users download or write them."""

from collections.abc import Sequence
from pathlib import Path

from rebotica.errors import ReboticaError
from rebotica.linking.sources import lists, rf2, table
from rebotica.linking.sources.terms import FORMATS, SemanticTags, Terminology


def group_sources(paths: Sequence[Path]) -> list[list[Path]]:
    """The paths that are read together: all RF2 releases as one, since an extension builds on its edition."""
    paths = list(dict.fromkeys(paths))
    for path in paths:
        if not path.exists():
            raise ReboticaError(f"{path}: no such terminology. Check the path.")
    releases = [path for path in paths if rf2.is_release(path)]
    return ([releases] if releases else []) + [[path] for path in paths if path not in releases]


def read_source(group: Sequence[Path], tags: SemanticTags) -> Terminology:
    path = group[0]
    readers = {".json": lists.read_value_set, ".xml": lists.read_dmd}
    if rf2.is_release(path):
        terminology = rf2.read_releases(group, tags)
    else:
        terminology = readers.get(path.suffix.lower(), table.read_table)(path, tags)
    if not terminology.terms:
        cause = terminology.problems[0] if terminology.problems else f"{path}: no active term with the tag {tags}"
        raise ReboticaError(f"{cause}. Nothing in it can be used. --semantic-tag chooses other tags. {FORMATS}")
    return terminology
