"""What the builders of both shipped recognizers share."""

import json
from pathlib import Path

from rebotica.recipes import Recipe, load_recipe
from rebotica.text.folding import cognate
from rebotica.text.tokens import words
from rebotica.training.corpora import Corpora
from rebotica.training.recognizers.vectors import general_words

GENERAL_VECTORS = "es_core_news_md"


def shipped_recipe(name: str, data: Path) -> Recipe:
    """A recipe with the general word vectors: those in the data folder, or else the installed ones."""
    pipeline = data / GENERAL_VECTORS if (data / GENERAL_VECTORS).is_dir() else GENERAL_VECTORS
    return load_recipe(name, [f"recognizer.features.general_vectors={json.dumps(str(pipeline))}"])


def ordinary_choices(recipe: Recipe, corpora: Corpora) -> dict[str, list[str]]:
    """Ordinary words and proper names for the templates' slots, less any that is in a listed or annotated name."""
    annotated = (mention.text for document in corpora.train for mention in document.mentions)
    taken = {cognate(word) for own in (*corpora.lists.values(), annotated) for name in own for word in words(name)}
    choices: dict[str, list[str]] = {"common_word": [], "rare_word": [], "proper_name": []}
    for group in general_words(recipe.recognizer.features.general_vectors):
        free = [word for word in group if word.isalpha() and cognate(word) not in taken]
        if group[0].istitle():
            choices["proper_name"] += filter(str.istitle, free)
        elif group[0].islower() and group[0] in free:
            choices["common_word"].append(group[0])
            # A rare word that shares its vector with a listed name may well be an unlisted one.
            if len(free) == sum(map(str.isalpha, group)):
                choices["rare_word"] += filter(str.islower, free[1:])
    return choices
