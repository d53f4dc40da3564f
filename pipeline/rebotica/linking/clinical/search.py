"""From a mention's words to the candidates that the ranker chooses among."""

from collections.abc import Sequence

from rebotica.linking.clinical.features import Candidate, Comparison
from rebotica.linking.clinical.given import Found
from rebotica.linking.clinical.inventory import Inventory
from rebotica.linking.clinical.senses import spelling_of
from rebotica.linking.clinical.stored import Name

_NEAREST_NAMES = 20
NOTHING_GIVEN = Found([], [], set())


def find_candidates(
    words: Sequence[str], senses: Sequence[str], inventory: Inventory, given: Found = NOTHING_GIVEN
) -> list[Candidate]:
    if not senses:
        return []
    names = inventory.nearest(senses, _NEAREST_NAMES)
    if given.equal:
        names = _beside_equal(names, given.equal, " ".join(words))
    return Comparison(words, senses, inventory).candidates([*given.equal, *names, *given.near], given.further)


def _beside_equal(names: Sequence[Name], equal: Sequence[Name], spelling: str) -> list[Name]:
    """Where the user's terminology has the name, only the annotators' code for this very spelling rivals it."""
    codes = {name.code for name in equal}
    rivals = {name.code for name in names if name.own and spelling_of(name.text) == spelling}
    return [name for name in names if name.code in codes | rivals]
