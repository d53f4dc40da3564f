"""RTF as text. striprtf reads it, once tables are marked and what was struck out is gone."""

import re
from collections.abc import Iterator

from striprtf.striprtf import rtf_to_text

from rebotica.formats.notes.documents.lines import (
    BULLET,
    CELL_END,
    RAISED,
    ROW_EDGE,
    SYMBOL_FONT,
    UnreadableDocument,
    plain_lines,
)

_TOKEN = re.compile(r"\\([a-zA-Z]{1,32})(-?\d{1,10})? ?|\\'[0-9a-fA-F]{2}|\\.|[{}]|[^\\{}]+", re.DOTALL)
_CONTROL_WORD = re.compile(r"\\(?:'[0-9a-fA-F]{2}|u-?\d|(?:rtf1|par|pard|line|tab|b|i|ul|fs?\d+)\b)")
_SYMBOL_FONTS = re.compile(r"\\f(\d+)[^;]{0,200}?[ }]Symbol\b")
_SYMBOL_FIELD = re.compile(r'\{\\\*\\fldinst[^{}]{0,200}?SYMBOL (\d{1,3}) \\\\f "Symbol"[^{}]{0,200}\}')
_HIDING = ("deleted", "strike", "striked", "v", "pict")
# The space that ends a control word is no part of the text, so an empty group stands where one is taken out.
_REPLACED = {
    **dict.fromkeys(["cell", "nestcell"], f"{{}}{CELL_END}"),
    **dict.fromkeys(["trowd", "row"], f"{{}}{ROW_EDGE}"),
    "nesttableprops": f"}}{ROW_EDGE}{{\\*",
    **dict.fromkeys(["super", "up"], f"{{}}{RAISED}"),
    "pntext": f"{{}}{BULLET}\\pntext ",
    "fldinst": "\\fldinst ",  # with this space, striprtf does not add a link's address to the text
}


def text_of(source: str, origin: object) -> str:
    is_whole_document = source.lstrip().startswith("{\\rtf")
    if not is_whole_document and not _CONTROL_WORD.search(source):
        return source  # some systems give any note this suffix, and a column may hold both kinds
    source = _SYMBOL_FIELD.sub(lambda field: chr(SYMBOL_FONT + int(field[1])), source)
    if not is_whole_document:  # a database may keep just the body, with line breaks of its own
        source = "{" + (source if "\\par" in source else source.replace("\n", "\\line ")) + "}"
    return plain_lines(rtf_to_text("".join(_shown(source)), errors="replace"))


def _shown(source: str) -> Iterator[str]:
    """The source, less its deleted, struck out and hidden text."""
    symbol_fonts = set(_SYMBOL_FONTS.findall(source))
    groups: list[dict[str, bool]] = [{}]  # for each open group, the formats that are on
    position = 0
    while token := _TOKEN.match(source, position):
        position, (word, number), formats = token.end(), token.groups(), groups[-1]
        if token[0] in ("{", "}"):
            groups.append(dict(formats)) if token[0] == "{" else groups.pop()
            yield token[0]
            if len(groups) == 1:
                return
        elif word == "bin":
            position += max(int(number or 0), 0)
        else:
            _apply(word, number, formats, symbol_fonts)
            yield _shown_token(token[0], word, formats)
    raise UnreadableDocument("its RTF is cut short, so the end of the note is missing. Export it again, whole.")


def _apply(word: str | None, number: str | None, formats: dict[str, bool], symbol_fonts: set[str]) -> None:
    if word == "plain":
        formats.clear()
    elif word == "f":
        formats["symbol"] = number in symbol_fonts
    elif word in _HIDING:
        formats["strike" if word == "striked" else word] = number != "0"


def _shown_token(token: str, word: str | None, formats: dict[str, bool]) -> str:
    if word in _REPLACED and not token.startswith("\\up0"):
        return _REPLACED[word]
    if any(map(formats.get, _HIDING)) and word != "par":
        return ""
    if formats.get("symbol") and token.strip() == "m":  # or 50 µg would read as 50 mg
        return token.replace("m", "µ")
    return token
