"""Readers for terminologies, as users download or write them. Most runs have none, and import no reader."""

from collections.abc import Sequence
from pathlib import Path

from rebotica.errors import ReboticaError
from rebotica.terminology.terms import FORMATS, SemanticTags, Terminology


def group_sources(paths: Sequence[Path]) -> list[list[Path]]:
    """The paths that are read together: all RF2 releases as one, since an extension builds on its edition."""
    if not paths:
        return []
    from rebotica.terminology.readers import rf2

    paths = list(dict.fromkeys(paths))
    for path in paths:
        if not path.exists():
            raise ReboticaError(f"{path}: no such terminology. Check the path.")
    releases = [path for path in paths if rf2.is_release(path)]
    return ([releases] if releases else []) + [[path] for path in paths if path not in releases]


def read_source(group: Sequence[Path], tags: SemanticTags, may_be_empty: bool = False) -> Terminology:
    """A source need not have concepts for every layer, so one layer's reading of it `may_be_empty`."""
    from rebotica.terminology.readers import lists, rf2, table, value_set

    path = group[0]
    readers = {".json": value_set.read_value_set, ".xml": lists.read_dmd}
    if rf2.is_release(path):
        terminology = rf2.read_releases(group, tags)
    else:
        terminology = readers.get(path.suffix.lower(), table.read_table)(path, tags)
    if not terminology.terms and not may_be_empty:
        raise ReboticaError(why_useless(path, terminology.problems, tags))
    return terminology


def why_useless(path: Path, problems: Sequence[str], tags: SemanticTags) -> str:
    if problems:
        return f"{problems[0]}. Nothing in it can be used. {FORMATS}"
    return f"{path}: no active term with the tag {tags}. --semantic-tag and --layers choose other tags. {FORMATS}"
