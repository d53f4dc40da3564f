"""A document as a notebook shows it."""

import html
from collections import defaultdict
from itertools import pairwise

from rebotica.document import DETAILS, Document, Mention
from rebotica.report.colours import hue_of

_STYLE = """
.rebotica-text { white-space: pre-wrap; overflow-wrap: anywhere; line-height: 2.1 }
.rebotica-text mark { color: #111; border-radius: .25em; padding: .2em .25em }
.rebotica-text mark mark { padding: 0 .2em; box-shadow: 0 0 0 1px #fff }
.rebotica-text mark[data-status] { font-style: italic; outline: 1px dashed #345 }
.rebotica-text mark[data-note]::after {
  content: attr(data-note); font-size: .72em; font-style: normal; color: #345; margin-left: .45em }
"""


def as_html(document: Document) -> str:
    return f'<style>{_STYLE}</style><div class="rebotica-text" lang="es">{_highlighted(document)}</div>'


def _highlighted(document: Document) -> str:
    """The escaped text with nested marks. A mention that crosses the end of another goes on in a second mark."""
    starting = defaultdict(list)
    for mention in sorted(document.mentions, key=lambda mention: -mention.end):
        starting[mention.start].append(mention)
    cuts = sorted({0, len(document.text), *starting, *(mention.end for mention in document.mentions)})
    parts: list[str] = []
    open_marks: list[tuple[Mention, int]] = []  # each with the place of its opening tag in `parts`
    interrupted: list[Mention] = []
    for start, end in pairwise(cuts):
        for mention in (*interrupted, *starting[start]):
            open_marks.append((mention, len(parts)))
            parts.append("")
        parts.append(html.escape(document.text[start:end]))
        interrupted = []
        while any(mention.end <= end for mention, _ in open_marks):
            mention, place = open_marks.pop()
            parts[place] = _opening_tag(mention, is_last_piece=mention.end <= end)
            parts.append("</mark>")
            if mention.end > end:
                interrupted.insert(0, mention)
    return "".join(parts)


def _opening_tag(mention: Mention, is_last_piece: bool) -> str:
    details = [f"{name}: {value}" for name in ("role", *DETAILS) if (value := getattr(mention, name))]
    title = "\n".join([mention.label, *details])
    attributes = {"style": f"background:oklch(90% .06 {hue_of(mention.label)})", "title": title}
    notes = [mention.concept.code, mention.concept.display or mention.concept.name] if mention.concept else []
    if mention.status and mention.status != "present":
        attributes["data-status"] = mention.status
        notes.insert(0, f"({mention.status.replace('_', ' ')})")
    if notes and is_last_piece:
        attributes["data-note"] = " ".join(notes).strip()
    written = " ".join(f'{name}="{html.escape(value)}"' for name, value in attributes.items())
    return f"<mark {written}>"
