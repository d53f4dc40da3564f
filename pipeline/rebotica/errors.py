"""The one error that users are meant to see."""

import importlib.util


class ReboticaError(Exception):
    """A fault in the input or set-up. The message names the file, the cause and the remedy, never a note's text."""


def require(module: str, extra: str) -> None:
    """Stop with advice if an optional package is absent."""
    if importlib.util.find_spec(module) is None:
        raise ReboticaError(f"This needs {module}, which is not installed. In the clone, run: pip install '.[{extra}]'")
