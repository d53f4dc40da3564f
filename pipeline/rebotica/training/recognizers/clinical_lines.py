"""Model-written lines in the style of hospital notes, whose labels stand in the text: [E neumonía]."""

import re
from pathlib import Path

from rebotica import bundled
from rebotica.document import Document, Mention
from rebotica.errors import ReboticaError
from rebotica.formats.files import read_text
from rebotica.layers import in_order

HOSPITAL_LINES = bundled.SOURCES / "clinical-recognizer" / "hospital-lines.txt"
_LABELS = {"[E ": "ENFERMEDAD", "[S ": "SINTOMA", "[P ": "PROCEDIMIENTO"}
_BRACKET = re.compile(r"(\[[ESP] |\])")


def read_hospital_lines(path: Path = HOSPITAL_LINES) -> list[Document]:
    """A document for each block of lines. It has mentions, and no tokens yet."""
    lines = [line for line in read_text(path).splitlines() if not line.startswith("#")]
    blocks = [block.strip() for block in "\n".join(lines).split("\n\n") if block.strip()]
    return [labelled_document(f"{path.stem}-{number}", block) for number, block in enumerate(blocks, 1)]


def labelled_document(name: str, marked: str) -> Document:
    text = ""
    opened: list[tuple[int, str]] = []
    mentions = []
    for piece in _BRACKET.split(marked):
        if piece in _LABELS:
            opened.append((len(text), _LABELS[piece]))
        elif piece == "]" and opened:
            start, label = opened.pop()
            mentions.append(Mention(start, len(text), label, text[start:]))
        else:
            text += piece
    if opened or "[" in text or "]" in text:
        raise ReboticaError(f"{name}: its brackets do not pair. Write each mention as [E …], [S …] or [P …].")
    return Document(name, text, mentions=in_order(mentions))
