"""The values that pass through the stages. Offsets are code points into the document's own text."""

import html
import zlib
from dataclasses import dataclass, field
from typing import Any, NamedTuple

NO_CONCEPT = "<null>"
COLUMNS = ("document", "start", "end", "text", "type", "code", "term", "confidence")
_COLOURS = {"NORMALIZABLES": "#bfe3ff", "PROTEINAS": "#c8efc0", "NO_NORMALIZABLES": "#ffdcae", "UNCLEAR": "#e2e2e2"}
_OTHER_COLOURS = ("#ffd0d8", "#e3d4ff", "#fff0a8", "#bdf0ea")
STYLE = """
.rebotica-text { white-space: pre-wrap; overflow-wrap: anywhere; line-height: 1.9 }
.rebotica-text mark { color: #111; border-radius: .25em; padding: .1em .25em }
.rebotica-text mark[data-note]::after { content: attr(data-note); font-size: .72em; color: #345; margin-left: .45em }
"""


class Token(NamedTuple):
    """A word, number or sign. `form` is its text, composed and without invisible characters."""

    start: int
    end: int
    form: str
    glued: bool = False  # no white space before it
    pos: str = ""
    lemma: str = ""


class Sentence(NamedTuple):
    """The tokens `document.tokens[first:stop]`."""

    first: int
    stop: int


class Abbreviation(NamedTuple):
    """A short form that the document defines, and where the definition stands."""

    short_form: str
    long_form: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Concept:
    """A code, and the evidence for it."""

    code: str
    name: str = ""  # the concept's own term
    term: str = ""  # the term that matched
    source: str = ""  # where that term came from
    confidence: float | None = None
    inactive: bool = False  # according to a SNOMED CT release that the user gave


@dataclass(frozen=True, slots=True)
class Mention:
    """A labelled span. `concept` is None when the linker declined; `candidates` are the other codes, best first."""

    start: int
    end: int
    label: str
    text: str
    concept: Concept | None = None
    candidates: tuple[Concept, ...] = ()
    fragments: tuple[tuple[int, int], ...] = ()  # only where the mention skips words

    @property
    def code(self) -> str | None:
        return self.concept.code if self.concept else None

    def overlaps(self, other: "Mention") -> bool:
        return self.start < other.end and other.start < self.end


@dataclass(frozen=True, slots=True)
class Document:
    """A text and what the stages have found in it."""

    id: str
    text: str = field(repr=False)
    sentences: tuple[Sentence, ...] = field(default=(), repr=False)
    tokens: tuple[Token, ...] = field(default=(), repr=False)
    mentions: tuple[Mention, ...] = ()
    abbreviations: tuple[Abbreviation, ...] = field(default=(), repr=False)

    def to_rows(self) -> list[dict[str, Any]]:
        """One dictionary per mention, with the keys in `COLUMNS`."""
        rows = []
        for mention in self.mentions:
            concept = mention.concept
            link = (concept.code, concept.name, concept.confidence) if concept else (None, None, None)
            values = (self.id, mention.start, mention.end, mention.text, mention.label, *link)
            rows.append(dict(zip(COLUMNS, values, strict=True)))
        return rows

    def to_pandas(self) -> Any:
        """The rows as a pandas frame, with codes as text. Needs the `tables` extra."""
        import pandas

        types = dict.fromkeys(COLUMNS, "string") | {"start": "int64", "end": "int64", "confidence": "float64"}
        return pandas.DataFrame(self.to_rows(), columns=list(COLUMNS)).astype(types)

    def _repr_html_(self) -> str:
        return f"<style>{STYLE}</style>{highlight(self)}"


def label_colour(label: str) -> str:
    return _COLOURS.get(label) or _OTHER_COLOURS[zlib.crc32(label.encode()) % len(_OTHER_COLOURS)]


def highlight(document: Document) -> str:
    """The escaped text as HTML, with each mention marked. Of overlapping mentions, the later one is clipped."""
    parts, position = [], 0
    for mention in sorted(document.mentions, key=lambda mention: (mention.start, -mention.end)):
        start, end = max(mention.start, position), max(mention.end, position)
        attributes = {"style": f"background:{label_colour(mention.label)}", "title": mention.label}
        if mention.concept:
            attributes["data-note"] = f"{mention.concept.code} {mention.concept.name}".strip()
        opening = " ".join(f'{name}="{html.escape(value)}"' for name, value in attributes.items())
        parts.append(html.escape(document.text[position:start]))
        parts.append(f"<mark {opening}>{html.escape(document.text[start:end])}</mark>")
        position = end
    parts.append(html.escape(document.text[position:]))
    return f'<div class="rebotica-text" lang="es">{"".join(parts)}</div>'
