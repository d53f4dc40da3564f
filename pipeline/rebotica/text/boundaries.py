"""The lists of boundaries.toml, which explains each of them."""

import tomllib
from pathlib import Path

_LISTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def _listed(name: str) -> frozenset[str]:
    return frozenset(_LISTS[name].split())


FUNCTION_WORDS = _listed("function_words")
INSIDE_NAMES = _listed("inside_names")
TITLES = _listed("titles")
SHORT_FORMS = _listed("short_forms")
CONTINUING = _listed("continuing")
OPENING = _listed("opening")
UNFINISHED = _listed("unfinished")
LEADING_VERBS = _listed("leading_verbs")
CLOSING = _listed("closing")
