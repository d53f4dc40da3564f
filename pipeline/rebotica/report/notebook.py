"""A document as a notebook shows it."""

import html
import zlib

from rebotica.document import Document

_COLOURS = {"NORMALIZABLES": "#bfe3ff", "PROTEINAS": "#c8efc0", "NO_NORMALIZABLES": "#ffdcae", "UNCLEAR": "#e2e2e2"}
_OTHER_COLOURS = ("#ffd0d8", "#e3d4ff", "#fff0a8", "#bdf0ea")
STYLE = """
.rebotica-text { white-space: pre-wrap; overflow-wrap: anywhere; line-height: 1.9 }
.rebotica-text mark { color: #111; border-radius: .25em; padding: .1em .25em }
.rebotica-text mark[data-note]::after { content: attr(data-note); font-size: .72em; color: #345; margin-left: .45em }
"""


def as_html(document: Document) -> str:
    return f"<style>{STYLE}</style>{highlight(document)}"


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
