"""What the readers of documents share: marks for tables and superscripts, and the plain lines that they become."""

import re
import unicodedata

LARGEST_UNPACKED = 100_000_000
LARGEST_MARKUP = 30_000_000  # without pictures. Reading it takes some twenty times as much memory.
BULLET = "- "
EMPTY_BOX, TICKED_BOX = "☐", "☒"
# The readers put these marks in the text. They are noncharacters, so no note has them.
ROW_EDGE, CELL_END, RAISED = "\ufdd0", "\ufdd1", "\ufdd2"
# Word processors store a character of the Symbol font as this number plus its place in the font.
SYMBOL_FONT = 0xF000
# Each sign that matters in a note, by the Latin-1 character that has its place in that font.
_SYMBOLS = dict(zip("abgdDkm£³±°´®\xad¯<>=+-%", "αβγδΔκµ≤≥±°×→↑↓<>=+-%", strict=True))
_PLAIN = {SYMBOL_FONT + ord(place): symbol for place, symbol in _SYMBOLS.items()}
_PLAIN |= {ord(ligature): unicodedata.normalize("NFKC", ligature) for ligature in "ﬀﬁﬂﬃﬄ"}
_PLAIN |= {ord("\0"): "", ord("\r"): "\n"}
_POWER = re.compile(f"(?<=10){RAISED}(?=-?\\d)")
_FOOTNOTE_NUMBER = re.compile(f"(?<=\\d){RAISED}(?=\\d)")
_SYMBOL_BULLET = re.compile("^(?:[\uf000-\uf0ff•◦▪·]\\s*|o\t)")


class UnreadableDocument(Exception):
    """Its message has the cause and the remedy. The caller adds the file."""


def check_unpacked(size: int) -> None:
    if size > LARGEST_UNPACKED:
        raise UnreadableDocument(f"past the limit of {LARGEST_UNPACKED // 10**6} MB when it is unpacked. Split it.")


def check_markup(size: int) -> None:
    if size > LARGEST_MARKUP:
        raise UnreadableDocument(f"past the limit of {LARGEST_MARKUP // 10**6} MB of text and markup. Split it.")


def plain_lines(marked: str) -> str:
    """A table's row becomes a line with tabs between its cells, and a list's item a line that starts with a dash."""
    # RTF writes a rare character as two surrogates.
    text = marked.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    text = text.replace("\r\n", "\n").translate(_PLAIN)
    # Without this, a count of 10³ would read as 103.
    text = _FOOTNOTE_NUMBER.sub(" ", _POWER.sub("^", text)).replace(RAISED, "")
    rows = ("\t".join(map(str.strip, row.split(CELL_END))) for row in text.split(ROW_EDGE))
    lines = "\n".join(filter(str.strip, rows)).split("\n")
    return "".join(f"{_SYMBOL_BULLET.sub(BULLET, line.strip(' '), 1).rstrip()}\n" for line in lines).lstrip("\n")
