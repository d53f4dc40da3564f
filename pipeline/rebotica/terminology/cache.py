"""Users' terminologies, indexed once and then loaded from a cache."""

import hashlib
import json
import logging
import os
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from rebotica.errors import ReboticaError
from rebotica.formats.files import replacing
from rebotica.terminology.index import TermIndex
from rebotica.terminology.keys import FIRST_KEYS, Keys
from rebotica.terminology.readers import SemanticTags, group_sources, read_source, why_useless
from rebotica.terminology.systems import is_local
from rebotica.terminology.terms import Listed, Term, report_problems

log = logging.getLogger("rebotica")
# Raise it with any change to the readers or the arrays, and every cached index is built again.
_LAYOUT = 3


def load_indexes(paths: Sequence[Path], tags: SemanticTags, keys: Keys = FIRST_KEYS) -> list[TermIndex]:
    """One layer's view of each source, which may be empty. Codes of a user's own system are in `own_lists` alone."""
    return [_load(group, tags, keys) for group in group_sources(paths)]


def check_indexes(indexes: Sequence[TermIndex]) -> None:
    """Given those of all layers: refuse a source that none can use, and report each problem once."""
    useful = {_unpack(index, "origin") for index in indexes if not _unpack(index, "useless")}
    for index in indexes:
        if _unpack(index, "origin") not in useful:
            raise ReboticaError(_unpack(index, "useless"))
    for views in _by_origin(indexes):
        report_problems(list(dict.fromkeys(problem for index in views for problem in index.problems)))


def own_lists(indexes: Sequence[TermIndex]) -> list[tuple[str, list[Listed]]]:
    """The name and the rows of each list of the user's own, once."""
    own = [views[0] for views in _by_origin(indexes) if views[0].own]
    return [(index.source, [Listed(*row) for row in _unpack(index, "listed")]) for index in own]


def side_rows(indexes: Sequence[TermIndex], system: str) -> list[Listed]:
    """The rows of the user's tables whose codes are of CIE-10 or of LOINC."""
    return [row for _, rows in own_lists(indexes) for row in rows if row.system == system]


def _by_origin(indexes: Sequence[TermIndex]) -> list[list[TermIndex]]:
    views: dict[str, list[TermIndex]] = {}
    for index in indexes:
        views.setdefault(_unpack(index, "origin"), []).append(index)
    return list(views.values())


def _load(group: Sequence[Path], tags: SemanticTags, keys: Keys) -> TermIndex:
    from platformdirs import user_cache_path

    folder = Path(os.environ.get("REBOTICA_CACHE") or user_cache_path("rebotica"))
    origin = _digest([str(path.resolve()) for path in group])
    file = folder / f"{_digest(origin, tags.names, tags.takes_drug_lists, keys.identity)}.npz"
    state = _state(group)
    try:
        with file.open("rb") as stream, np.load(stream) as stored:
            if stored["state"].item() == state:
                return TermIndex(dict(stored), keys)
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
        pass  # absent or damaged, so it is built
    index = _build(group, tags, keys, origin)
    try:
        with replacing(file) as partial, partial.open("wb") as output:
            np.savez(output, allow_pickle=False, state=state, **index.arrays)
    except OSError as error:
        log.warning("%s: %s, so the index is not kept. Set REBOTICA_CACHE to another folder.", folder, error.strerror)
    return index


def _build(group: Sequence[Path], tags: SemanticTags, keys: Keys, origin: str) -> TermIndex:
    terminology = read_source(group, tags, may_be_empty=True)
    useless = "" if terminology.terms else why_useless(group[0], terminology.problems, tags)
    # A linker would give a local code to a look-alike, and call it a SNOMED CT id.
    local = {entry.code for entry in terminology.listed if is_local(entry.system)}
    searched: list[Term] = [term for term in terminology.terms if term.code not in local]
    index = TermIndex.build(replace(terminology, terms=searched), keys)
    extras = {"origin": origin, "useless": useless, "listed": terminology.listed}
    packed = {name: np.frombuffer(json.dumps(value).encode(), np.uint8) for name, value in extras.items()}
    return TermIndex({**index.arrays, **packed}, keys)


def _unpack(index: TermIndex, name: str) -> Any:
    return json.loads(index.arrays[name].tobytes())


def _state(group: Sequence[Path]) -> str:
    """What changes when a source does."""
    from rebotica.terminology.readers import rf2

    files = [file for path in group for file in rf2.files_on_disk(path)]
    stamps = [(str(file), (stat := file.stat()).st_size, stat.st_mtime_ns, stat.st_ctime_ns) for file in files]
    return _digest(_LAYOUT, stamps)


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:24]
