"""What a changed cell does to the other cells of its mention. Review, `link` and learnt models all follow it."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from rebotica.document import FACTS, STATUS_OF_QUALIFIER, Evidence, Mention
from rebotica.facts.details.edited import numbers_of

_SOURCE_OF = {column.name: column.source for column in FACTS}
_ROLES_OF = {column.name: column.roles for column in FACTS if column.roles}
_NUMBERS = [column.name for column in FACTS if column.source == "number"]
GIVE_NUMBERS = frozenset(["role", "dose", "frequency", "value", "unit"])
_AS_NEEDED = "as_needed"


def corrected(mention: Mention, cells: Mapping[str, Any], evidence: Iterable[Evidence] = ()) -> Mention:
    """The mention with those cells, and with `evidence` in place of the words that the old ones were read from."""
    changes = {name: value for name, value in cells.items() if value != getattr(mention, name)}
    if not changes:
        return mention
    changes |= _agreeing_status(mention, changes)
    changes |= _ruled_out(replace(mention, **changes))
    kept = (item for item in mention.evidence if item.fact not in changes)
    given = (item for item in evidence if changes.get(item.fact))
    is_corrected = mention.is_corrected or not changes.keys().isdisjoint(("role", "status", "qualifier"))
    new = replace(mention, **changes, evidence=(*kept, *given), is_corrected=is_corrected)
    if not GIVE_NUMBERS.isdisjoint(changes) or (mention.qualifier == _AS_NEEDED) != (new.qualifier == _AS_NEEDED):
        new = replace(new, **numbers_of(new) | {name: cells[name] for name in _NUMBERS if name in cells})
    if "role" in changes and mention.role and new.role:
        return replace(new, series=())
    return replace(new, series=tuple(corrected(row, _shared(mention, row, changes)) for row in new.series))


def _shared(first: Mention, row: Mention, changes: Mapping[str, Any]) -> dict[str, Any]:
    """A further row follows the first in the cells that they had in common, but for its own words and numbers."""
    common = (name for name in changes if getattr(row, name) == getattr(first, name))
    return {name: changes[name] for name in common if _SOURCE_OF[name] not in ("words", "number")}


def _agreeing_status(mention: Mention, changes: Mapping[str, Any]) -> dict[str, Any]:
    """A new qualifier brings its status, and a new status drops a qualifier of another."""
    status = changes.get("status", mention.status)
    implied = STATUS_OF_QUALIFIER.get(changes.get("qualifier", mention.qualifier) or "", status)
    if implied == status:
        return {}
    return {"qualifier": None} if "status" in changes else {"status": implied}


def _ruled_out(mention: Mention) -> dict[str, Any]:
    """The cells that the role does not have, such as a test's dose."""
    foreign = (name for name, roles in _ROLES_OF.items() if mention.role and mention.role not in roles)
    return {name: None for name in foreign if getattr(mention, name) is not None}
