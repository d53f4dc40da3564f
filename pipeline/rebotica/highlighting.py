"""A text with its mentions highlighted, as a notebook shows it, and the colour of each label."""

import html
import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

_HUES = {
    "NORMALIZABLES": 250,
    "PROTEINAS": 145,
    "NO_NORMALIZABLES": 60,
    "UNCLEAR": 105,
    "ENFERMEDAD": 15,
    "SINTOMA": 310,
    "PROCEDIMIENTO": 195,
}
_OTHER_HUES = (38, 82, 125, 170, 222, 280, 342)

_STYLE = """
.rebotica-text { white-space: pre-wrap; overflow-wrap: anywhere; line-height: 2.1 }
.rebotica-text mark { color: #111; border-radius: .25em; padding: .2em .25em }
.rebotica-text mark mark { padding: 0 .2em; box-shadow: 0 0 0 1px #fff }
.rebotica-text mark[data-status] { font-style: italic; outline: 1px dashed #345 }
.rebotica-text mark[data-note]::after {
  content: attr(data-note); font-size: .72em; font-style: normal; color: #345; margin-left: .45em }
"""


class Highlight(NamedTuple):
    """`details` are shown under the pointer, and `status` and `caption` after the words."""

    start: int
    end: int
    label: str
    details: Sequence[str]
    caption: str
    status: str


def hue_of(label: str) -> int:
    return _HUES.get(label) or _OTHER_HUES[zlib.crc32(label.encode()) % len(_OTHER_HUES)]


def highlighted_html(text: str, mentions: Iterable[Highlight]) -> str:
    return f'<style>{_STYLE}</style><div class="rebotica-text" lang="es">{_highlighted(text, list(mentions))}</div>'


def _highlighted(text: str, mentions: Sequence[Highlight]) -> str:
    """The escaped text with nested marks. A mention that crosses the end of another goes on in a second mark."""
    starting = defaultdict(list)
    for mention in sorted(mentions, key=lambda mention: -mention.end):
        starting[mention.start].append(mention)
    cuts = sorted({0, len(text), *starting, *(mention.end for mention in mentions)})
    parts: list[str] = []
    open_marks: list[tuple[Highlight, int]] = []  # each with the place of its opening tag in `parts`
    interrupted: list[Highlight] = []
    for start, end in pairwise(cuts):
        for mention in (*interrupted, *starting[start]):
            open_marks.append((mention, len(parts)))
            parts.append("")
        parts.append(html.escape(text[start:end]))
        interrupted = []
        while any(mention.end <= end for mention, _ in open_marks):
            mention, place = open_marks.pop()
            parts[place] = _opening_tag(mention, is_last_piece=mention.end <= end)
            parts.append("</mark>")
            if mention.end > end:
                interrupted.insert(0, mention)
    return "".join(parts)


def _opening_tag(mention: Highlight, is_last_piece: bool) -> str:
    title = "\n".join([mention.label, *mention.details])
    attributes = {"style": f"background:oklch(90% .06 {hue_of(mention.label)})", "title": title}
    notes = [mention.caption] if mention.caption else []
    if mention.status:
        attributes["data-status"] = mention.status
        notes.insert(0, f"({mention.status.replace('_', ' ')})")
    if notes and is_last_piece:
        attributes["data-note"] = " ".join(notes).strip()
    written = " ".join(f'{name}="{html.escape(value)}"' for name, value in attributes.items())
    return f"<mark {written}>"
