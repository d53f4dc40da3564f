"""Mentions as ranges of tokens."""

from collections.abc import Iterable
from typing import NamedTuple

from rebotica.document import Document, Mention, bare_mention


class Span(NamedTuple):
    """The tokens `[first:stop]` with a label."""

    first: int
    stop: int
    label: str

    def shifted(self, by: int) -> "Span":
        return Span(self.first + by, self.stop + by, self.label)


def to_mentions(document: Document, spans: Iterable[Span]) -> tuple[Mention, ...]:
    offsets = [(document.tokens[span.first].start, document.tokens[span.stop - 1].end, span.label) for span in spans]
    return tuple(bare_mention(start, end, label, document.text[start:end]) for start, end, label in sorted(offsets))
