"""What a record is made from, and what it holds."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from itertools import groupby
from operator import attrgetter
from typing import Any

from rebotica.document import Direction, Document

MentionRow = Mapping[str, Any]  # a row of `annotate --facts`
RecordRow = dict[str, Any]
RecordTables = dict[str, list[RecordRow]]
_SOURCE = ("document", "date", "start", "end", "text", "sentence")
_OWN_COLUMNS = {
    "medications": """name ingredients atc state why alert dose route frequency intake_amount daily_amount amount_unit
        as_needed first_date until reason adverse_effect code system display""",
    "changes": "name ingredients change before after why",
    "allergies": "allergen atc state reaction alert first_date code system display",
    "problems": "display cie10 code system state first_date",
    "results": "display loinc value unit amount amount_unit when result_date is_latest code system",
}
TABLES = {name: ("patient", *columns.split(), *_SOURCE) for name, columns in _OWN_COLUMNS.items()}


@dataclass(frozen=True)
class DatedNote:
    """`moment` is an ISO date, with a time of day after it if there is one."""

    id: str
    moment: str
    rows: Sequence[MentionRow] = field(repr=False)
    directions: Sequence[Direction] = field(default=(), repr=False)

    @classmethod
    def of(cls, document: Document, moment: str) -> "DatedNote":
        return cls(document.id, moment, document.to_rows(), document.directions)

    @cached_property
    def day(self) -> date:
        return date.fromisoformat(self.moment[:10])

    def directions_of(self, *kinds: str) -> list[Direction]:
        return sorted((each for kind in kinds for each in self._by_kind.get(kind, ())), key=lambda each: each.start)

    def says(self, kind: str) -> bool:
        return kind in self._by_kind

    def directions_at(self, row: MentionRow) -> Mapping[str, Direction]:
        """Those that are about this very mention, by their kind."""
        return self._by_span.get((row["start"], row["end"]), {})

    def rules_out(self, row: MentionRow) -> bool:
        """Whether the mention is denied in a sentence that rules something out, and not by routine."""
        rulings = self._by_kind.get("ruled_out", [])
        before = bisect_right(rulings, row["start"], key=attrgetter("start"))
        return row["status"] == "negated" and before > 0 and row["start"] < rulings[before - 1].end

    def mentions(self, *roles: str) -> Iterator[list[MentionRow]]:
        """The rows of each mention in one of the roles, in the order of the text. A taper has a row for each step."""
        rows = sorted((row for row in self.rows if row["role"] in roles), key=_span)
        return (list(same) for _, same in groupby(rows, _span))

    def cite(self, row: MentionRow, later: Direction | None = None) -> RecordRow:
        """`later` is a sentence that speaks of the mention again, as `Se lo retiro` does."""
        cited = {"document": self.id, "date": self.moment[:10]} | {name: row[name] for name in _SOURCE[2:]}
        is_apart = later and later.words not in (row["sentence"] or "")
        return cited | {"sentence": f"{row['sentence']} {later.words}"} if later and is_apart else cited

    def cite_words(self, direction: Direction) -> RecordRow:
        """For what no mention decided, such as a list that leaves a drug out."""
        words = {"text": direction.words, "sentence": direction.words}
        return self.cite({"start": direction.start, "end": direction.end, **words})

    @cached_property
    def _by_kind(self) -> dict[str, list[Direction]]:
        grouped = defaultdict(list)
        for direction in self.directions:
            grouped[direction.kind].append(direction)
        return grouped

    @cached_property
    def _by_span(self) -> dict[tuple[int, int], dict[str, Direction]]:
        grouped: dict[tuple[int, int], dict[str, Direction]] = defaultdict(dict)
        for direction in self.directions:
            grouped[direction.start, direction.end][direction.kind] = direction
        return grouped


def owned_by(patient: str, tables: RecordTables) -> RecordTables:
    """The rows with their patient, and with their keys in the order of the table's columns."""
    empty = {name: dict.fromkeys(columns) | {"patient": patient} for name, columns in TABLES.items()}
    return {name: [empty[name] | row for row in rows] for name, rows in tables.items()}


def joined(cells: Iterable[str | None]) -> str | None:
    """Each different wording of some reasons or effects once, in the order in which they came."""
    parts = {part.lower(): part for cell in cells if cell for part in cell.split("; ")}
    return "; ".join(parts.values()) or None


def _span(row: MentionRow) -> tuple[int, int]:
    return row["start"], row["end"]


@dataclass(frozen=True)
class PatientRecord:
    """What a patient takes, is allergic to and has, on `date`. Each table is a list of dictionaries, one for each row.

    The tables and their keys are the files and columns of `rebotica patients`.
    """

    patient: str = field(repr=False)
    date: str
    medications: list[RecordRow] = field(repr=False)
    changes: list[RecordRow] = field(repr=False)
    allergies: list[RecordRow] = field(repr=False)
    problems: list[RecordRow] = field(repr=False)
    results: list[RecordRow] = field(repr=False)

    def tables(self) -> RecordTables:
        return {name: getattr(self, name) for name in TABLES}
