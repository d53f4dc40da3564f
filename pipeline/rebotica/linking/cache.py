"""Users' terminologies, indexed once and then loaded from a cache."""

import hashlib
import logging
import os
import zipfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from rebotica.formats.files import replacing
from rebotica.linking.index import TermIndex
from rebotica.linking.keys import FIRST_KEYS, Keys
from rebotica.linking.sources import SemanticTags, group_sources, read_source, rf2
from rebotica.linking.sources.terms import report_problems

log = logging.getLogger("rebotica")
# Raise it with any change to the readers, the keys or the arrays, and every cached index is built again.
_LAYOUT = 1


def load_indexes(paths: Sequence[Path], tags: SemanticTags, keys: Keys = FIRST_KEYS) -> list[TermIndex]:
    indexes = [_load(group, tags, keys) for group in group_sources(paths)]
    for index in indexes:
        report_problems(index.problems)
    return indexes


def _load(group: Sequence[Path], tags: SemanticTags, keys: Keys) -> TermIndex:
    folder = Path(os.environ.get("REBOTICA_CACHE") or user_cache_path("rebotica"))
    file = folder / f"{_digest([str(path.resolve()) for path in group], tags.names, keys.identity)}.npz"
    state = _state(group)
    try:
        with file.open("rb") as stream, np.load(stream) as stored:
            if stored["state"].item() == state:
                return TermIndex(dict(stored), keys)
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
        pass  # absent or damaged, so it is built
    index = TermIndex.build(read_source(group, tags), keys)
    try:
        with replacing(file) as partial, partial.open("wb") as output:
            np.savez(output, allow_pickle=False, state=state, **index.arrays)
    except OSError as error:
        log.warning("%s: %s, so the index is not kept. Set REBOTICA_CACHE to another folder.", folder, error.strerror)
    return index


def _state(group: Sequence[Path]) -> str:
    """What changes when a source does."""
    files = [Path(str(file)) for path in group for file in (rf2.snapshot_files(path) if path.is_dir() else [path])]
    stamps = [(str(file), (stat := file.stat()).st_size, stat.st_mtime_ns, stat.st_ctime_ns) for file in files]
    return _digest(_LAYOUT, stamps)


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:24]
