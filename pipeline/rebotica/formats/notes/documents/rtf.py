"""RTF as text. striprtf reads it, once tables are marked and what was struck out is gone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from striprtf.striprtf import rtf_to_text

from rebotica.formats.notes.documents.lines import (
    BULLET,
    CELL_END,
    RAISED,
    ROW_EDGE,
    SYMBOL_FONT,
    UnreadableDocument,
    check_markup,
    plain_lines,
)

_TOKEN = re.compile(r"\\([a-zA-Z]{1,32})(-?\d{1,10})? ?|\\'[0-9a-fA-F]{2}|\\.|[{}]|[^\\{}]+", re.DOTALL)
_CONTROL_WORD = re.compile(r"\\(?:'[0-9a-fA-F]{2}|u-?\d|(?:rtf1|par|pard|line|tab|b|i|ul|fs?\d+)\b)")
_SYMBOL_FONTS = re.compile(r"\\f(\d+)[^;]{0,200}?[ }]Symbol\b")
_SYMBOL_FIELD = re.compile(r'\{\\\*\\fldinst[^{}]{0,200}?SYMBOL (\d{1,3}) \\\\f "Symbol"[^{}]{0,200}\}')
_PICTURE_DATA = re.compile(r"(?<![0-9a-fA-F\r\n])[0-9a-fA-F\r\n]{1000,}")
_HIDING = ("deleted", "strike", "striked", "v", "pict")
# striprtf would leave out footers, footnotes and text boxes, and the headers below.
_ASIDES = ("footer", "footerf", "footerl", "footerr", "footnote", "shptxt")
# Each of these starts with an empty group, which ends any control word before it.
_REPLACED = {
    **dict.fromkeys(["cell", "nestcell"], f"{{}}{CELL_END}"),
    **dict.fromkeys(["trowd", "row"], f"{{}}{ROW_EDGE}"),
    **dict.fromkeys(["header", "headerf", "headerl", "headerr"], "{}"),
    "nesttableprops": f"{{}}}}{ROW_EDGE}{{\\*",
    **dict.fromkeys(["super", "up"], f"{{}}{RAISED}"),
    "pntext": f"{{}}{BULLET}\\pntext ",
    "rtf": "\\par ",
    "fldinst": "\\fldinst ",  # with this space, striprtf does not add a link's address to the text
}


def text_of(source: str, origin: object) -> str:
    is_whole_document = source.lstrip().startswith("{\\rtf")
    if not is_whole_document and not _CONTROL_WORD.search(source):
        return source  # some systems give any note this suffix, and a column may hold both kinds
    check_markup(len(source) - sum(map(len, _PICTURE_DATA.findall(source))))
    source = _SYMBOL_FIELD.sub(lambda field: chr(SYMBOL_FONT + int(field[1])), source)
    if not is_whole_document and "\\par" not in source:  # a database may keep just the body, with its own line breaks
        source = source.replace("\n", "\\line ")
    # One group around it all takes in any addendum that was joined on as a document of its own.
    return plain_lines(rtf_to_text(_shown(f"{{{source}}}"), errors="replace"))


@dataclass
class _Group:
    """What holds between a pair of braces. An inner group starts with a copy of it."""

    output: list[str]
    hidden_by: frozenset[str] = frozenset()
    is_in_symbol_font: bool = False

    def follow(self, word: str, number: str | None, symbol_fonts: set[str]) -> None:
        if word == "plain":
            self.hidden_by, self.is_in_symbol_font = frozenset(), False
        elif word == "f":
            self.is_in_symbol_font = number in symbol_fonts
        elif word in _HIDING:
            self.hidden_by = self.hidden_by - {word} if number == "0" else self.hidden_by | {word}

    def shown(self, token: str, word: str | None) -> str:
        if word in _REPLACED and not token.startswith("\\up0"):
            return _REPLACED[word]
        if self.hidden_by and word != "par":
            return ""
        if self.is_in_symbol_font and token.strip() == "m":  # or 50 µg would read as 50 mg
            return token.replace("m", "µ")
        if self.is_in_symbol_font and token.startswith("\\'"):
            return chr(SYMBOL_FONT + int(token[2:], 16))
        # With each font on a line of its own, striprtf reads the table of fonts in linear time.
        return f"\n{token}" if word == "f" else token


def _shown(source: str) -> str:
    """The source without its deleted, struck out and hidden text, and with what stands aside moved to its end."""
    symbol_fonts = set(_SYMBOL_FONTS.findall(source))
    body: list[str] = []
    asides: list[str] = []
    groups = [_Group(body)]
    for token, word, number in _tokens(source):
        group = groups[-1]
        if token == "{":
            groups.append(replace(group))
        elif token == "}":
            groups.pop()
            if len(groups) == 1:
                return "".join([*body, *asides, "}"])
            group = groups[-1]
        elif word in _ASIDES:
            group.output, token = asides, "\\par "
        elif word:
            group.follow(word, number, symbol_fonts)
        group.output.append(token if token in ("{", "}") else group.shown(token, word))
    raise UnreadableDocument("its RTF is cut short, so the end of the note is missing. Export it again, whole.")


def _tokens(source: str) -> Iterator[tuple[str, str | None, str | None]]:
    """Each token, with its control word and that word's number if it has them. Binary data is skipped."""
    position = 0
    while token := _TOKEN.match(source, position):
        position = token.end()
        if token[1] == "bin":
            position += max(int(token[2] or 0), 0)
        else:
            yield token[0], token[1], token[2]
