"""What a record is made from, and what it holds."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache
from itertools import chain, groupby
from operator import attrgetter, itemgetter
from typing import Any

from rebotica.document import Direction, Document
from rebotica.text.folding import CACHED_WORDS
from rebotica.text.phrase_index import phrase_key

MentionRow = Mapping[str, Any]  # a row of `annotate --facts`
RecordRow = dict[str, Any]
RecordTables = dict[str, list[RecordRow]]
_SOURCE = ("document", "date", "start", "end", "text", "sentence")
_SPAN, _START = itemgetter("start", "end"), attrgetter("start")
_BULLETS = "-•* "
_OWN_COLUMNS = {
    "medications": """name ingredients atc state why alert dose route frequency intake_amount daily_amount amount_unit
        as_needed first_date until reason adverse_effect code system display""",
    "changes": "name ingredients change before after why",
    "allergies": "allergen atc state reaction alert first_date code system display",
    "problems": "display cie10 code system state first_date",
    "results": "display loinc value unit amount amount_unit when result_date is_latest code system",
}
TABLES = {name: ("patient", *columns.split(), *_SOURCE) for name, columns in _OWN_COLUMNS.items()}


class DatedNote:
    """`moment` is an ISO date, with a time of day after it if there is one."""

    def __init__(self, id: str, moment: str, rows: Iterable[MentionRow], directions: Iterable[Direction] = ()) -> None:
        self.id, self.moment, self.day = id, moment, date.fromisoformat(moment[:10])
        self.rows = sorted(rows, key=_SPAN)
        self._by_kind: dict[str, list[Direction]] = defaultdict(list)
        self._by_span: dict[tuple[int, int], dict[str, Direction]] = defaultdict(dict)
        for direction in sorted(directions, key=_START):
            self._by_kind[direction.kind].append(direction)
            self._by_span[direction.start, direction.end][direction.kind] = direction

    @classmethod
    def of(cls, document: Document, moment: str) -> "DatedNote":
        return cls(document.id, moment, document.to_rows(), document.directions)

    def directions_of(self, *kinds: str) -> list[Direction]:
        """In the order of the text."""
        if len(kinds) == 1 or self._by_kind.keys().isdisjoint(kinds):
            return self._by_kind.get(kinds[0], [])
        return sorted(chain.from_iterable(self._by_kind.get(kind, ()) for kind in kinds), key=_START)

    def says(self, kind: str) -> bool:
        return kind in self._by_kind

    def directions_at(self, row: MentionRow) -> Mapping[str, Direction]:
        """Those that are about this very mention, by their kind."""
        return self._by_span.get((row["start"], row["end"]), {})

    def rules_out(self, row: MentionRow) -> bool:
        """Whether the mention is denied in a sentence that rules something out, and not by routine."""
        rulings = self._by_kind.get("ruled_out", []) if row["status"] == "negated" else []
        before = bisect_right(rulings, row["start"], key=_START)
        return before > 0 and row["start"] < rulings[before - 1].end

    def mentions(self, *roles: str) -> Iterator[list[MentionRow]]:
        """The rows of each mention in one of the roles, in the order of the text. A taper has a row for each step."""
        return (list(same) for _, same in groupby([row for row in self.rows if row["role"] in roles], _SPAN))

    def cite(self, row: MentionRow, later: Direction | None = None) -> RecordRow:
        """`later` is a sentence that speaks of the mention again, as `Se lo retiro` does."""
        sentence = row["sentence"]
        if later and later.words not in (sentence or ""):
            sentence = f"{sentence} {later.words}"
        place = {"document": self.id, "date": self.moment[:10], "start": row["start"], "end": row["end"]}
        return place | {"text": row["text"], "sentence": sentence and sentence.lstrip(_BULLETS)}

    def cite_words(self, direction: Direction) -> RecordRow:
        """For what no mention decided, such as a list that leaves a drug out."""
        words = {"text": direction.words, "sentence": direction.words}
        return self.cite({"start": direction.start, "end": direction.end, **words})


def owned_by(patient: str, tables: RecordTables) -> RecordTables:
    """The rows with their patient, and with their keys in the order of the table's columns."""
    empty = {name: dict.fromkeys(columns) | {"patient": patient} for name, columns in TABLES.items()}
    return {name: [empty[name] | row for row in rows] for name, rows in tables.items()}


@lru_cache(CACHED_WORDS)
def key_of(name: str) -> str:
    """The same for each spelling of a name."""
    return phrase_key(name)


def joined(cells: Iterable[str | None]) -> str | None:
    """Each different wording of some reasons or effects once, in the order in which they came."""
    parts = {part.lower(): part for cell in cells if cell for part in cell.split("; ")}
    return "; ".join(parts.values()) or None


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
