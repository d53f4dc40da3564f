"""This release's number, and where the files that ship with it are."""

from pathlib import Path

RELEASE = "0.3.0"

_PACKAGE = Path(__file__).resolve().parent
# A wheel holds these folders inside the package; a checkout holds them at its root.
_ROOT = _PACKAGE if (_PACKAGE / "configs").is_dir() else _PACKAGE.parents[1]

RECIPES = _ROOT / "configs"
DEFAULT_MODEL = _ROOT / "resources" / "model"
EXAMPLES = _ROOT / "resources" / "examples"
SOURCES = _ROOT / "resources" / "sources"
WORD_LISTS = SOURCES / "substances-recognizer" / "wordlists"
GLOSSARY = SOURCES / "substances-linker" / "glossary.tsv"
