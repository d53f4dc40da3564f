"""What the builders of both shipped recognizers share."""

import json
from pathlib import Path

from rebotica.recipes import Recipe, load_recipe

GENERAL_VECTORS = "es_core_news_md"


def shipped_recipe(name: str, data: Path) -> Recipe:
    """A recipe with the general word vectors: those in the data folder, or else the installed ones."""
    pipeline = data / GENERAL_VECTORS if (data / GENERAL_VECTORS).is_dir() else GENERAL_VECTORS
    return load_recipe(name, [f"recognizer.features.general_vectors={json.dumps(str(pipeline))}"])
