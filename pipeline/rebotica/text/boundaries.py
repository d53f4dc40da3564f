"""The lists of boundaries.toml, which explains each of them."""

import tomllib
from importlib.resources import files

_LISTS = tomllib.loads(files(__package__).joinpath("boundaries.toml").read_text(encoding="utf-8"))


def _listed(name: str) -> frozenset[str]:
    return frozenset(_LISTS[name].split())


INSIDE_NAMES = _listed("inside_names")
TITLES = _listed("titles")
SHORT_FORMS = _listed("short_forms")
CONTINUING = _listed("continuing")
OPENING = _listed("opening")
UNFINISHED = _listed("unfinished")
LEADING_VERBS = _listed("leading_verbs")
CLOSING = _listed("closing")
