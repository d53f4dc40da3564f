"""The brat standoff format: codes in AnnotatorNotes lines as in PharmaCoNER, facts as attributes and relations."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from rebotica.document import Concept, Mention
from rebotica.errors import ReboticaError
from rebotica.formats.brat import facts
from rebotica.formats.brat.remarks import code_in
from rebotica.formats.files import read_lines

SPAN = re.compile(r"(T\S+)[\t ]+(\S+) +(\d+ +\d+(?: *; *\d+ +\d+)*)(?:[\t ](.*))?")
NOTE = re.compile(r"#\S*[\t ]+AnnotatorNotes +(\S+)(?:[\t ](.*))?")
_OTHER = re.compile(r"(?:[REAMN]\d\S*|#\S*|\*)[\t ].*")
# Everything at which Python's splitlines, and so brat, ends a line; and the tab that separates its fields.
_UNBROKEN = re.compile(r"\S(?:[^\t\n\v\f\r\x1c-\x1e\x85\u2028\u2029]*\S)?")
_ALL_FACTS = frozenset([*facts.READ_FACTS, facts.SERIES])


@dataclass(frozen=True)
class Annotations:
    """An .ann file. By id: its mentions, their notes, the spans of their details, and the facts that it states."""

    mentions: dict[str, Mention]
    notes: dict[str, str]
    lines: list[str]
    details: dict[str, Mention] = field(default_factory=dict)
    stated: dict[str, dict[str, Any]] = field(default_factory=dict)

    @property
    def spans(self) -> dict[str, Mention]:
        return self.mentions | self.details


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
    return _with_facts(Annotations(spans, notes, kept), others)


def _with_facts(file: Annotations, lines: Iterable[str]) -> Annotations:
    spans = file.mentions
    stated = facts.stated_facts(filter(None, (facts.statement_in(line, spans) for line in lines)), spans)
    if not stated:  # a span that is labelled Dose is then a mention of the user's own scheme
        return file
    details = {key: span for key, span in spans.items() if span.label in facts.SPAN_LABELS.values()}
    mentions = {key: facts.with_stated(m, stated.get(key, {})) for key, m in spans.items() if key not in details}
    return replace(file, mentions=mentions, details=details, stated=stated)


def _read_span(span: re.Match[str], where: str) -> Mention:
    offsets = [int(offset) for offset in re.findall(r"\d+", span[3])]
    fragments = tuple(sorted(zip(offsets[::2], offsets[1::2], strict=True)))
    if any(start >= end for start, end in fragments):
        raise ReboticaError(f"{where}: the span does not end after it starts. Correct it.")
    several = fragments if len(fragments) > 1 else ()
    return Mention(min(offsets), max(offsets), span[2], span[4] or "", fragments=several)


def fits(mention: Mention, text: str) -> bool:
    """Whether the text at the mention's offsets is the text that it quotes."""
    found = " ".join(text[start:end] for start, end in mention.fragments or [(mention.start, mention.end)])
    return mention.end <= len(text) and (not mention.text or found.split() == mention.text.split())


class AnnWriter:
    """Lines of an .ann file, with ids that follow those of the lines that it starts from."""

    def __init__(self, text: str | None, lines: Iterable[str] = ()) -> None:
        self.text, self.lines = text, list(lines)
        self.spans: dict[tuple[str, int, int], str] = {}  # mentions that share a detail share its span
        self.mentions: dict[tuple[int, int], str] = {}  # those that a reason may be tied to
        self.quotes: dict[tuple[int, int], str] = {}  # what other files quote, which serves where there is no text
        self._last: Counter[str] = Counter()
        for line in self.lines:
            if used := re.match(r"\s*([A-Z#])(\d+)", line):
                self._last[used[1]] = max(self._last[used[1]], int(used[2]))

    def know(self, spans: dict[str, Mention]) -> None:
        """Take in spans that are written already."""
        for key, span in spans.items():
            if span.label in facts.SPAN_LABELS.values():
                self.spans.setdefault((span.label, span.start, span.end), key)
            else:
                self.mentions.setdefault((span.start, span.end), key)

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
        span = _span(self.text, mention.fragments or [(mention.start, mention.end)], mention.text)
        key = self.add("T", f"{mention.label} {span}")
        if note:
            self.note(key, note)
        return key

    def note(self, key: str, note: str) -> None:
        self.add("#", f"AnnotatorNotes {key}\t{note}")

    def add_facts(self, key: str, mention: Mention, only: Collection[str] = _ALL_FACTS) -> None:
        """The lines of the facts named in `only`."""
        told = set()
        for name, fact in facts.FACT_OF_ATTRIBUTE.items():
            if fact in only and (value := getattr(mention, fact)):
                self.add("A", f"{name} {key} {value}")
                told.add(fact)
        with_words = {evidence.fact for evidence in mention.evidence}
        for fact in facts.RELATION_OF if with_words else ():
            if fact in with_words and fact in only and self._tie(key, fact, mention):
                told.add(fact)
        for fact in facts.READ_FACTS:
            if fact in only and fact not in told and getattr(mention, fact):
                self.cell(key, fact, getattr(mention, fact))
        for row in mention.series if facts.SERIES in only else ():
            self.add("#", f"Series {key}\t{facts.series_comment(mention, row)}")

    def cell(self, key: str, fact: str, value: object) -> None:
        self.add("#", f"Fact {key}\t{fact}: {facts.cell_of(value)}".rstrip())

    def _tie(self, key: str, fact: str, mention: Mention) -> bool:
        """Relate a mention to the words of a fact. Give whether those words are its whole cell."""
        places = facts.places_of(fact, mention)
        pieces = [self.text[start:end] if self.text else self.quotes.get((start, end), "") for start, end in places]
        if not places or not all(pieces):
            return False
        for start, end in places:
            self.add("R", f"{facts.RELATION_OF[fact]} Arg1:{key} Arg2:{self._words(key, fact, start, end)}")
        return fact in facts.QUOTED_FACTS and facts.quoted(fact, pieces) == facts.cell_of(getattr(mention, fact))

    def _words(self, key: str, fact: str, start: int, end: int) -> str:
        if fact in facts.OF_ANY_MENTION and self.mentions.get((start, end), key) != key:
            return self.mentions[start, end]
        place = (facts.SPAN_LABELS[fact], start, end)
        if place not in self.spans:
            span = _span(self.text, [(start, end)], self.quotes.get((start, end), ""))
            self.spans[place] = self.add("T", f"{place[0]} {span}")
        return self.spans[place]


def format_ann(text: str | None, mentions: Iterable[Mention]) -> str:
    """The mentions with their codes, and then any facts that they have."""
    return with_mentions(Annotations({}, {}, []), text, mentions)


def format_noted(text: str | None, noted: Iterable[tuple[Mention, str]]) -> str:
    writer = AnnWriter(text)
    for mention, note in noted:
        writer.span(mention, note)
    return str(writer)


def with_mentions(annotations: Annotations, text: str | None, added: Iterable[Mention]) -> str:
    """The file's own lines, and then those of more mentions."""
    writer = AnnWriter(text, annotations.lines)
    written = {writer.span(mention, mention.code or ""): mention for mention in added}
    writer.know(annotations.mentions | written)
    for key, mention in written.items():
        writer.add_facts(key, mention)
    return str(writer)


def _span(text: str | None, fragments: Sequence[tuple[int, int]], quoted: str) -> str:
    """Offsets and text. A brat line cannot hold a line break, so a mention that has one becomes fragments."""
    if text is not None and len(fragments) == 1 and (whole := _UNBROKEN.fullmatch(text, *fragments[0])):
        return f"{whole.start()} {whole.end()}\t{whole[0]}"
    if text is not None and (pieces := list(_pieces(text, fragments))):
        fragments, quoted = tuple(piece.span() for piece in pieces), " ".join(piece[0] for piece in pieces)
    return ";".join(f"{start} {end}" for start, end in fragments) + f"\t{quoted}"


def _pieces(text: str, fragments: Iterable[tuple[int, int]]) -> Iterator[re.Match[str]]:
    for start, end in fragments:
        yield from _UNBROKEN.finditer(text, start, end)
