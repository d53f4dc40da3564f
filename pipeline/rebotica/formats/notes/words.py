"""The lists of words.toml, which explains each of them."""

import re
import tomllib
from importlib.resources import files

WORDS: dict[str, list[str]] = tomllib.loads(files(__package__).joinpath("words.toml").read_text(encoding="utf-8"))


def any_of(name: str) -> str:
    """A list's words as the alternatives of a regular expression."""
    return "|".join(map(re.escape, WORDS[name]))
