"""The lists of words.toml."""

import tomllib
from pathlib import Path

_LISTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
NOT_ONLY_PRODUCTS, SALTS, MAKERS, EMPTY, ITEM_ENDS = (
    frozenset(_LISTS[name].split()) for name in ("not_only_products", "salts", "makers", "empty", "item_ends")
)
FORM_AND_ROUTE: dict[str, tuple[str, str]] = {
    word: (form, route) for form, route, spellings in _LISTS["forms"] for word in spellings.split()
}
