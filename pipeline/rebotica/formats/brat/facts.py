"""How an .ann file holds a mention's facts. The table `FACTS` decides, so a new column needs nothing here.

A file holds what was read from the note: attributes for the context, and relations to the words of a detail, a reason
or an adverse effect. A cell that these cannot give, such as a dose that a person typed, is a `Fact` comment, and each
further row of a series is a `Series` comment. What follows from all that and from the code is worked out on reading.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import fields, replace
from math import isfinite
from typing import Any, NamedTuple

from rebotica.document import FACTS, ROLES, STATUS_OF_QUALIFIER, STATUSES, Evidence, FactColumn, Mention

SERIES = "series"
_EMPTY = {field.name: field.default for field in fields(Mention)}
# The columns that a file may state. The others are a concept's own name and system.
COLUMNS = {column.name: column for column in FACTS if column.name in _EMPTY}
READ_FACTS = tuple(name for name, column in COLUMNS.items() if column.source in ("context", "words", "relation"))
# A reviewed mention that lacks one of these has none. Any other fact may be newer than the review, so a person who
# empties it says so: by a `Fact` comment without a value, or by the `Series` comment NO_ROWS.
SETTLED_BY_REVIEW = ("role", "status", "dose", "route", "frequency", "duration", "value", "unit")
NO_ROWS = "{}"
CHOICES = {"role": ROLES, "status": STATUSES, "qualifier": tuple(STATUS_OF_QUALIFIER)}
_JOINERS = {"words": " ", "relation": "; "}


def _type_name(fact: str) -> str:
    return fact.title().replace("_", "")


ATTRIBUTES = {_type_name(fact): values for fact, values in CHOICES.items()}
FACT_OF_ATTRIBUTE = {_type_name(fact): fact for fact in CHOICES}
QUOTED_FACTS = tuple(name for name, column in COLUMNS.items() if column.source in _JOINERS)
RELATION_OF = {fact: f"Has{_type_name(fact)}" for fact in QUOTED_FACTS} | {"status": "HasCue"}
FACT_OF_RELATION = {relation: fact for fact, relation in RELATION_OF.items()}
# A reason is tied to the mention that has its words. Only where there is none does it get a span of its own.
OF_ANY_MENTION = {fact for fact in QUOTED_FACTS if COLUMNS[fact].source == "relation"}
SPAN_LABELS = {fact: name.removeprefix("Has") + "Text" * (fact in OF_ANY_MENTION) for fact, name in RELATION_OF.items()}

ATTRIBUTE = re.compile(r"[AM]\d\S*\s+(\S+)\s+(\S+)(?:\s+(\S+))?")
RELATION = re.compile(r"R\d\S*\s+(\S+)\s+Arg1:(\S+)\s+Arg2:(\S+)")
_CELL = re.compile(r"#\S*\s+Fact +(\S+)\s+(\w+):(.*)")
_SERIES = re.compile(r"#\S*\s+Series +(\S+)\s+(\{.*\})")


class Statement(NamedTuple):
    """What one line says of the mention `key`. It gives a `value`, or the id of the `span` that has the words."""

    key: str
    fact: str
    value: Any = None
    span: str = ""


def statement_in(line: str, spans: Mapping[str, Mention]) -> Statement | None:
    """None for a line that is not one of ours, such as the attribute `Status History` of a user's own scheme."""
    line = line.strip()
    if found := ATTRIBUTE.fullmatch(line):
        is_ours = found[3] in ATTRIBUTES.get(found[1], ())
        return Statement(found[2], FACT_OF_ATTRIBUTE[found[1]], found[3]) if is_ours else None
    if found := RELATION.fullmatch(line):
        fact, span = FACT_OF_RELATION.get(found[1]), spans.get(found[3])
        is_ours = bool(fact and span and (fact in OF_ANY_MENTION or span.label == SPAN_LABELS[fact]))
        return Statement(found[2], fact, span=found[3]) if fact and is_ours else None
    with suppress(ValueError, TypeError, KeyError, RecursionError):  # a comment that only looks like ours is a remark
        if found := _CELL.fullmatch(line):
            return Statement(found[1], found[2], value_of(COLUMNS[found[2]], found[3]))
        if found := _SERIES.fullmatch(line):
            return Statement(found[1], SERIES, None if found[2] == NO_ROWS else _series_row(json.loads(found[2])))
    return None


def value_of(column: FactColumn, cell: str) -> Any:
    """A cell's words as the field of a mention. Raises ValueError if the column cannot hold them."""
    words = " ".join(cell.split())
    if not words:
        return _EMPTY[column.name]
    if column.type == "float64":
        if not isfinite(number := float(words.replace(",", "."))):
            raise ValueError(column.name)
        return number
    if words not in CHOICES.get(column.name, (words,)):
        raise ValueError(column.name)
    return tuple(part.strip() for part in words.split("+")) if _EMPTY[column.name] == () else words


def cell_of(value: Any) -> str:
    words = "+".join(value) if isinstance(value, tuple) else "" if value is None else str(value)
    return " ".join(words.split())


def _series_row(stored: dict[str, Any]) -> dict[str, Any]:
    evidence = tuple(Evidence(str(fact), int(start), int(end)) for fact, start, end in stored.pop("evidence", ()))
    return {name: value_of(COLUMNS[name], cell_of(cell)) for name, cell in stored.items()} | {"evidence": evidence}


def series_comment(mention: Mention, row: Mention) -> str:
    """The facts in which a further row differs from its mention's own."""
    cells = {fact: getattr(row, fact) for fact in READ_FACTS if getattr(row, fact) != getattr(mention, fact)}
    evidence = [(fact, *place) for fact in cells for place in places_of(fact, row)]
    return json.dumps(cells | {"evidence": evidence})


def stated_facts(statements: Iterable[Statement], spans: Mapping[str, Mention]) -> dict[str, dict[str, Any]]:
    """For each mention, the fields that the file gives it. Of two comments on one cell, the first holds."""
    by_key = defaultdict(list)
    for statement in statements:
        by_key[statement.key].append(statement)
    return {key: _fields(own, spans) for key, own in by_key.items()}


def _fields(statements: list[Statement], spans: Mapping[str, Mention]) -> dict[str, Any]:
    tied = sorted({(spans[s.span].start, spans[s.span].end, s.fact, spans[s.span].text) for s in statements if s.span})
    found: dict[str, Any] = {"evidence": tuple(Evidence(fact, start, end) for start, end, fact, _ in tied)}
    for fact in {fact for _, _, fact, _ in tied}.intersection(QUOTED_FACTS):
        found[fact] = quoted(fact, (words for _, _, other, words in tied if other == fact))
    found |= {s.fact: s.value for s in reversed(statements) if not s.span and s.fact != SERIES}
    if rows := [statement.value for statement in statements if statement.fact == SERIES]:
        found[SERIES] = list(filter(None, rows))
    return found


def with_stated(mention: Mention, stated: Mapping[str, Any]) -> Mention:
    first = replace(mention, **{name: value for name, value in stated.items() if name != SERIES})
    if SERIES not in stated:
        return first
    return replace(first, series=tuple(_further_row(first, row) for row in stated[SERIES]))


def _further_row(first: Mention, cells: Mapping[str, Any]) -> Mention:
    shared = (item for item in first.evidence if item.fact not in cells)
    return replace(first, **{**cells, "evidence": (*shared, *cells["evidence"])})


def quoted(fact: str, pieces: Iterable[str]) -> str:
    """The cell that these words of the note give."""
    return _JOINERS[COLUMNS[fact].source].join(" ".join(piece.split()) for piece in pieces)


def places_of(fact: str, mention: Mention) -> list[tuple[int, int]]:
    """Where the words stand from which a fact was read. An empty cell has none."""
    if fact != "status" and not getattr(mention, fact):
        return []
    return sorted({(start, end) for name, start, end in mention.evidence if name == fact and start < end})


def read_cells(row: Mention) -> dict[str, Any]:
    return {fact: getattr(row, fact) for fact in READ_FACTS}


def changed_cells(old: Mention, new: Mention) -> set[str]:
    found = {fact for fact in READ_FACTS if cell_of(getattr(old, fact)) != cell_of(getattr(new, fact))}
    # A further row is stored as its differences from the first, so it is written again when either changes.
    has_other_rows = list(map(read_cells, old.series)) != list(map(read_cells, new.series))
    return found | {SERIES} if has_other_rows or (found and new.series) else found


def differences(old: Mention, new: Mention) -> set[str]:
    """The facts whose lines differ between two versions of a mention."""
    moved = {fact for fact in RELATION_OF if places_of(fact, old) != places_of(fact, new)}
    return changed_cells(old, new) | moved
