"""The stages that the part `facts` serves."""

from collections.abc import Sequence
from dataclasses import dataclass

from rebotica.document import Document
from rebotica.facts.context.reader import ContextReader
from rebotica.facts.cue_files import DETAIL_MEANINGS, CueRow
from rebotica.facts.headings import Headings
from rebotica.facts.places import place_mentions


@dataclass(frozen=True)
class Facts:
    headings: Headings
    context: ContextReader
    own_rows: Sequence[CueRow]

    def sections(self, document: Document) -> Document:
        return place_mentions(document, self.headings)

    @property
    def detail_phrases(self) -> list[tuple[str, str, float | None]]:
        """A user's own words for a route, a frequency, a result or a scope's end: phrase, meaning, doses a day."""
        rows = (row for row in self.own_rows if row.meaning in (*DETAIL_MEANINGS, "stop"))
        return [(row.phrase, row.meaning, row.per_day) for row in rows]
