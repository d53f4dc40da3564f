"""The brat standoff format, with codes in AnnotatorNotes lines as in the PharmaCoNER corpus."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rebotica.document import Concept, Mention
from rebotica.errors import ReboticaError
from rebotica.formats.files import read_lines

_SPAN = re.compile(r"(T\S+)[\t ]+(\S+) +(\d+ +\d+(?: *; *\d+ +\d+)*)(?:[\t ](.*))?")
_NOTE = re.compile(r"#\S*[\t ]+AnnotatorNotes +(\S+)(?:[\t ](.*))?")
_OTHER = re.compile(r"(?:[REAMN]\d\S*|#\S*|\*)[\t ].*")
_CODE = re.compile(r"<null>|\S*\d\S*")
# Everything at which Python's splitlines, and so brat, ends a line; and the tab that separates its fields.
_UNBROKEN = re.compile(r"\S(?:[^\t\n\v\f\r\x1c-\x1e\x85\u2028\u2029]*\S)?")


@dataclass(frozen=True)
class Annotations:
    """An .ann file: its mentions and their notes by id, and all its lines."""

    mentions: dict[str, Mention]
    notes: dict[str, str]
    lines: list[str]


def read_ann(path: Path) -> Annotations:
    return parse_ann(read_lines(path), path)


def parse_ann(lines: Iterable[str], name: object) -> Annotations:
    mentions: dict[str, Mention] = {}
    codes: dict[str, str] = {}
    notes: dict[str, str] = {}
    kept = []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        kept.append(line)
        if span := _SPAN.fullmatch(line.strip()):
            if span[1] in mentions:
                raise ReboticaError(f"{name}, line {number}: the id {span[1]} is used twice. Renumber one.")
            offsets = [int(offset) for offset in re.findall(r"\d+", span[3])]
            fragments = tuple(sorted(zip(offsets[::2], offsets[1::2], strict=True)))
            if any(start >= end for start, end in fragments):
                raise ReboticaError(f"{name}, line {number}: the span does not end after it starts. Correct it.")
            several = fragments if len(fragments) > 1 else ()
            mentions[span[1]] = Mention(min(offsets), max(offsets), span[2], span[4] or "", fragments=several)
        elif note := _NOTE.fullmatch(line.strip()):
            notes[note[1]] = (note[2] or "").strip()
            if _is_code(note[2]):  # anything else is a person's remark
                codes[note[1]] = note[2].strip()
        elif not _OTHER.fullmatch(line.strip()):
            raise ReboticaError(
                f"{name}, line {number}: not a brat annotation. A mention is written T1<TAB>LABEL START END<TAB>text."
            )
    for key in codes.keys() & mentions.keys():
        mentions[key] = replace(mentions[key], concept=Concept(codes[key]))
    return Annotations(mentions, notes, kept)


def fits(mention: Mention, text: str) -> bool:
    """Whether the text at the mention's offsets is the text that it quotes."""
    found = " ".join(text[start:end] for start, end in mention.fragments or [(mention.start, mention.end)])
    return mention.end <= len(text) and (not mention.text or found.split() == mention.text.split())


def format_ann(text: str | None, mentions: Iterable[Mention]) -> str:
    return format_noted(text, ((mention, mention.code or "") for mention in mentions))


def format_noted(text: str | None, noted: Iterable[tuple[Mention, str]], first_id: int = 1) -> str:
    lines = []
    notes = first_id - 1
    for number, (mention, note) in enumerate(noted, first_id):
        lines.append(f"T{number}\t{mention.label} {_span(text, mention)}\n")
        if note:
            notes += 1
            lines.append(f"#{notes}\tAnnotatorNotes T{number}\t{note}\n")
    return "".join(lines)


def with_codes(annotations: Annotations, linked: Sequence[Mention]) -> str:
    """The file's own lines, with its codes replaced by those of `linked`, which follows the order of its mentions."""
    lines = [
        line
        for line in annotations.lines
        if not ((note := _NOTE.fullmatch(line.strip())) and note[1] in annotations.mentions and _is_code(note[2]))
    ]
    number = max((int(used[1]) for line in lines if (used := re.match(r"#(\d+)", line))), default=0)
    for key, mention in zip(annotations.mentions, linked, strict=True):
        if mention.code:
            number += 1
            lines.append(f"#{number}\tAnnotatorNotes {key}\t{mention.code}")
    return "".join(f"{line}\n" for line in lines)


def with_mentions(annotations: Annotations, text: str, added: Iterable[Mention]) -> str:
    """The file's own lines, and then those of more mentions."""
    last = max((int(used[1]) for line in annotations.lines if (used := re.match(r"\s*[T#](\d+)", line))), default=0)
    noted = ((mention, mention.code or "") for mention in added)
    return "".join(f"{line}\n" for line in annotations.lines) + format_noted(text, noted, last + 1)


def labels_in(annotations: str) -> set[str]:
    return {span[2] for line in annotations.split("\n") if (span := _SPAN.fullmatch(line.strip()))}


def format_configuration(labels: Iterable[str]) -> str:
    """The annotation.conf that brat needs to show a folder."""
    entities = "".join(f"{label}\n" for label in sorted(labels))
    return f"[entities]\n{entities}\n[relations]\n\n[events]\n\n[attributes]\n"


def _span(text: str | None, mention: Mention) -> str:
    """Offsets and text. A brat line cannot hold a line break, so a mention that has one becomes fragments."""
    fragments, quoted = mention.fragments or ((mention.start, mention.end),), mention.text
    if text is not None:
        pieces = [piece for start, end in fragments for piece in _UNBROKEN.finditer(text, start, end)]
        if pieces:
            fragments, quoted = tuple(piece.span() for piece in pieces), " ".join(piece[0] for piece in pieces)
    return ";".join(f"{start} {end}" for start, end in fragments) + f"\t{quoted}"


def _is_code(note: str | None) -> bool:
    return bool(_CODE.fullmatch((note or "").strip()))
