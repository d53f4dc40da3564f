"""The brat standoff format: codes in AnnotatorNotes lines as in PharmaCoNER, facts as attributes and relations."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from rebotica.document import DETAILS, ROLES, STATUSES, Concept, Evidence, Mention
from rebotica.errors import ReboticaError
from rebotica.formats.brat.remarks import code_in
from rebotica.formats.files import read_lines

# An attribute is named as its fact is, with a capital. A span is tied to its mention by "Has" and its label.
ATTRIBUTES = {"Role": ROLES, "Status": STATUSES}
SPAN_LABELS = {detail: detail.capitalize() for detail in DETAILS} | {"status": "Cue"}
FACT_OF_RELATION = {f"Has{label}": fact for fact, label in SPAN_LABELS.items()}

SPAN = re.compile(r"(T\S+)[\t ]+(\S+) +(\d+ +\d+(?: *; *\d+ +\d+)*)(?:[\t ](.*))?")
NOTE = re.compile(r"#\S*[\t ]+AnnotatorNotes +(\S+)(?:[\t ](.*))?")
ATTRIBUTE = re.compile(r"[AM]\d\S*\s+(\S+)\s+(\S+)(?:\s+(\S+))?")
RELATION = re.compile(r"R\d\S*\s+(\S+)\s+Arg1:(\S+)\s+Arg2:(\S+)")
_OTHER = re.compile(r"(?:[REAMN]\d\S*|#\S*|\*)[\t ].*")
# Everything at which Python's splitlines, and so brat, ends a line; and the tab that separates its fields.
_UNBROKEN = re.compile(r"\S(?:[^\t\n\v\f\r\x1c-\x1e\x85\u2028\u2029]*\S)?")


@dataclass(frozen=True)
class Annotations:
    """An .ann file: its mentions, their notes and the spans of their details by id, and all its lines."""

    mentions: dict[str, Mention]
    notes: dict[str, str]
    lines: list[str]
    details: dict[str, Mention] = field(default_factory=dict)


def read_ann(path: Path, is_known_code: Callable[[str], object] | None = None) -> Annotations:
    return parse_ann(read_lines(path), path, is_known_code)


def parse_ann(lines: Iterable[str], name: object, is_known_code: Callable[[str], object] | None = None) -> Annotations:
    """`is_known_code` vouches for a code that looks like a word, which would otherwise be taken for a remark."""
    spans: dict[str, Mention] = {}
    codes: dict[str, str] = {}
    notes: dict[str, str] = {}
    kept, others = [], []
    for number, line in enumerate(lines, 1):
        if not (bare := line.strip()):
            continue
        kept.append(line)
        if span := SPAN.fullmatch(bare):
            if span[1] in spans:
                raise ReboticaError(f"{name}, line {number}: the id {span[1]} is used twice. Renumber one.")
            spans[span[1]] = _read_span(span, f"{name}, line {number}")
        elif note := NOTE.fullmatch(bare):
            notes[note[1]] = words = (note[2] or "").strip()
            if code := words if words and is_known_code and is_known_code(words) else code_in(words):
                codes[note[1]] = code
        elif _OTHER.fullmatch(bare):
            others.append(bare)
        else:
            raise ReboticaError(
                f"{name}, line {number}: not a brat annotation. A mention is written T1<TAB>LABEL START END<TAB>text."
            )
    for key in codes.keys() & spans.keys():
        spans[key] = replace(spans[key], concept=Concept(codes[key]))
    facts = _read_facts(others, spans)
    # In a file without our facts, a span that is labelled Dose is a mention of the user's own scheme.
    details = {key: span for key, span in spans.items() if facts and span.label in SPAN_LABELS.values()}
    mentions = {key: replace(m, **facts[key]) if key in facts else m for key, m in spans.items() if key not in details}
    return Annotations(mentions, notes, kept, details)


def _read_span(span: re.Match[str], where: str) -> Mention:
    offsets = [int(offset) for offset in re.findall(r"\d+", span[3])]
    fragments = tuple(sorted(zip(offsets[::2], offsets[1::2], strict=True)))
    if any(start >= end for start, end in fragments):
        raise ReboticaError(f"{where}: the span does not end after it starts. Correct it.")
    several = fragments if len(fragments) > 1 else ()
    return Mention(min(offsets), max(offsets), span[2], span[4] or "", fragments=several)


def _read_facts(lines: Iterable[str], spans: dict[str, Mention]) -> dict[str, dict[str, Any]]:
    """The fields that our attributes and relations give to each mention."""
    facts: dict[str, dict[str, Any]] = {}
    tied: list[tuple[str, str, Mention]] = []
    for line in lines:
        if (attribute := ATTRIBUTE.fullmatch(line)) and attribute[3] in ATTRIBUTES.get(attribute[1], ()):
            facts.setdefault(attribute[2], {})[attribute[1].lower()] = attribute[3]
        elif (relation := RELATION.fullmatch(line)) and relation[3] in spans:
            span, fact = spans[relation[3]], FACT_OF_RELATION.get(relation[1])
            if fact and span.label == SPAN_LABELS[fact]:
                tied.append((relation[2], fact, span))
    for key, fact, span in sorted(dict.fromkeys(tied), key=lambda tie: tie[2].start):
        fields = facts.setdefault(key, {})
        fields["evidence"] = (*fields.get("evidence", ()), Evidence(fact, span.start, span.end))
        if fact in DETAILS:
            fields[fact] = f"{fields[fact]} {span.text}" if fact in fields else span.text
    return facts


def fits(mention: Mention, text: str) -> bool:
    """Whether the text at the mention's offsets is the text that it quotes."""
    found = " ".join(text[start:end] for start, end in mention.fragments or [(mention.start, mention.end)])
    return mention.end <= len(text) and (not mention.text or found.split() == mention.text.split())


class Writer:
    """Lines of an .ann file, with ids that follow those of the lines that it starts from."""

    def __init__(self, text: str | None, lines: Iterable[str] = ()) -> None:
        self.text, self.lines = text, list(lines)
        self.spans: dict[tuple[str, int, int], str] = {}  # mentions that share a detail share its span
        self._last: Counter[str] = Counter()
        for line in self.lines:
            if used := re.match(r"\s*([A-Z#])(\d+)", line):
                self._last[used[1]] = max(self._last[used[1]], int(used[2]))

    def __str__(self) -> str:
        return "".join(f"{line}\n" for line in self.lines)

    def new_id(self, kind: str) -> str:
        self._last[kind] += 1
        return f"{kind}{self._last[kind]}"

    def add(self, kind: str, content: str) -> str:
        key = self.new_id(kind)
        self.lines.append(f"{key}\t{content}")
        return key

    def span(self, mention: Mention, note: str = "") -> str:
        key = self.add("T", f"{mention.label} {_span(self.text, mention)}")
        if note:
            self.note(key, note)
        return key

    def note(self, key: str, note: str) -> None:
        self.add("#", f"AnnotatorNotes {key}\t{note}")

    def attribute(self, key: str, name: str, mention: Mention) -> None:
        if value := getattr(mention, name.lower()):
            self.add("A", f"{name} {key} {value}")

    def detail(self, key: str, fact: str, mention: Mention) -> None:
        label = SPAN_LABELS[fact]
        for start, end in places_of(fact, mention):
            if (label, start, end) not in self.spans:
                words = " ".join(getattr(mention, fact).split()) if fact in DETAILS else ""
                self.spans[label, start, end] = self.span(Mention(start, end, label, words))
            self.add("R", f"Has{label} Arg1:{key} Arg2:{self.spans[label, start, end]}")

    def facts(self, key: str, mention: Mention) -> None:
        for name in ATTRIBUTES:
            self.attribute(key, name, mention)
        for fact in SPAN_LABELS if mention.evidence else ():
            self.detail(key, fact, mention)


def places_of(fact: str, mention: Mention) -> list[tuple[int, int]]:
    """Where the words stand from which a fact was read. An empty detail has none."""
    if fact in DETAILS and not getattr(mention, fact):
        return []
    return sorted({(start, end) for name, start, end in mention.evidence if name == fact and start < end})


def format_ann(text: str | None, mentions: Iterable[Mention]) -> str:
    """The mentions with their codes, and then any facts that they have."""
    return with_mentions(Annotations({}, {}, []), text, mentions)


def format_noted(text: str | None, noted: Iterable[tuple[Mention, str]]) -> str:
    writer = Writer(text)
    for mention, note in noted:
        writer.span(mention, note)
    return str(writer)


def with_mentions(annotations: Annotations, text: str | None, added: Iterable[Mention]) -> str:
    """The file's own lines, and then those of more mentions."""
    writer = Writer(text, annotations.lines)
    written = [(writer.span(mention, mention.code or ""), mention) for mention in added]
    for key, mention in written:
        writer.facts(key, mention)
    return str(writer)


def _span(text: str | None, mention: Mention) -> str:
    """Offsets and text. A brat line cannot hold a line break, so a mention that has one becomes fragments."""
    fragments, quoted = mention.fragments or ((mention.start, mention.end),), mention.text
    if text is not None and (pieces := list(_pieces(text, fragments))):
        fragments, quoted = tuple(piece.span() for piece in pieces), " ".join(piece[0] for piece in pieces)
    return ";".join(f"{start} {end}" for start, end in fragments) + f"\t{quoted}"


def _pieces(text: str, fragments: Iterable[tuple[int, int]]) -> Iterator[re.Match[str]]:
    for start, end in fragments:
        yield from _UNBROKEN.finditer(text, start, end)
