"""Notes that a system keeps as HTML or RTF, or with their line breaks written as \\n."""

import re
from enum import StrEnum

from rebotica.formats.notes import documents

_ESCAPES = {"\\r\\n": "\n", "\\n": "\n", "\\r": "\n", "\\t": "\t", "\\\\": "\\"}
_ESCAPE = re.compile("|".join(map(re.escape, _ESCAPES)))
_TAGS = "a b i u p s br hr em div span font strong sub sup ul ol li table tr td pre html body h[1-6]"


class Markup(StrEnum):
    HTML = "html"
    RTF = "rtf"
    ESCAPED = "escaped"

    def require_library(self) -> None:
        if self in _DOCUMENT_KINDS:
            documents.require_libraries(_DOCUMENT_KINDS[self])

    def plain_text(self, source: str, origin: str) -> str:
        """A note that has none of this markup stays as it is, so that a column may hold both kinds."""
        if not _SIGNS[self].search(source):
            return source
        if self == Markup.ESCAPED:
            return _ESCAPE.sub(lambda escape: _ESCAPES[escape[0]], source)
        return documents.extract(_DOCUMENT_KINDS[self], source, origin)


_DOCUMENT_KINDS = {Markup.HTML: documents.HTML, Markup.RTF: documents.RTF}
# RTF comes first, since its control words may start with \n.
_SIGNS = {
    Markup.RTF: re.compile(r"\\(?:rtf1|'[0-9a-fA-F]{2}|u-?\d{3,5}|(?:par|pard|line|tab|b0|fs\d+)\b)"),
    Markup.HTML: re.compile(
        rf"<(?:{'|'.join(_TAGS.split())})(?:\s*/?>|\s+[\w-]+=)|</[a-z][\w:]*>|&(?:#\d{{2,5}}|#x[0-9a-f]{{2,4}}|[a-z]{{2,6}}\d?);",
        re.IGNORECASE,
    ),
    Markup.ESCAPED: re.compile(r"\\n"),
}


def markup_in(text: str) -> Markup | None:
    """The markup that a note looks to be written in."""
    if "\\" not in text and "<" not in text and "&" not in text:
        return None
    return next((markup for markup, sign in _SIGNS.items() if sign.search(text)), None)
