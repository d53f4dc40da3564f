"""A Word document as text, with its tracked changes accepted. Nothing that it links to is opened."""

import io
import zipfile
from collections.abc import Iterator
from typing import Any

import docx
from docx.oxml import parse_xml
from docx.oxml.ns import qn

from rebotica.formats.notes.documents.lines import (
    BULLET,
    CELL_END,
    EMPTY_BOX,
    RAISED,
    ROW_EDGE,
    SYMBOL_FONT,
    TICKED_BOX,
    UnreadableDocument,
    check_markup,
    check_unpacked,
    plain_lines,
)

_OLD_OR_ENCRYPTED = b"\xd0\xcf\x11\xe0"  # both are OLE files, and not zip
_TEXT, _RUN, _PARAGRAPH, _SYMBOL, _VALUE = map(qn, ("w:t", "w:r", "w:p", "w:sym", "w:val"))
# A text box is stored twice, and its second form is the fallback.
_SKIPPED = {
    *map(qn, ("w:del", "w:moveFrom", "w:pPr", "w:rPr")),
    "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback",
}
_BEFORE = {qn("w:tr"): ROW_EDGE, qn("w:txbxContent"): "\n", qn("w:tab"): "\t", qn("w:ptab"): "\t"}
_BEFORE |= {qn("w:br"): "\n", qn("w:cr"): "\n", qn("w:noBreakHyphen"): "-"}
_AFTER = {_PARAGRAPH: "\n", qn("w:tc"): CELL_END, qn("w:tr"): ROW_EDGE}
_HIDING = set(map(qn, ("w:strike", "w:dstrike", "w:vanish")))
_POSITION = qn("w:position")  # how far a run is raised, which is how LibreOffice stores some superscripts
_OFF = ("0", "false", "off")
_TICK_BOX, _DROP_DOWN, _CONTROL = map(qn, ("w:checkBox", "w:ddList", "w:sdt"))
_PROMPT = f"{qn('w:sdtPr')}/{qn('w:showingPlcHdr')}"  # marks a control that nobody has filled in
# The signs of the Wingdings font that matter in a note, by their places in it. Word turns --> into such an arrow.
_WINGDINGS = {0x6F: EMPTY_BOX, 0xA8: EMPTY_BOX, 0x78: TICKED_BOX, 0xFD: TICKED_BOX, 0xFE: TICKED_BOX}
_WINGDINGS |= {0xE0: "→", 0xE8: "→", 0xE1: "↑", 0xE2: "↓"}


def text_of(data: bytes, origin: object) -> str:
    _check(data)
    document = docx.Document(io.BytesIO(data))
    if document.element.body.find(qn("w:altChunk")) is not None:
        raise UnreadableDocument("its text is in a file that is embedded in it. Open it in Word, and save it again.")
    list_styles = {style.styleId for style in document.styles.element.xpath("w:style[w:pPr/w:numPr]")}
    parts = [*_parts(document, "header"), document.element.body, *_parts(document, "footnotes", "endnotes", "footer")]
    texts = (plain_lines("".join(_pieces(part, list_styles))) for part in parts)
    text = "\n".join(dict.fromkeys(filter(str.strip, texts)))  # each section may repeat the header
    if not text and document.element.body.xpath(".//w:drawing | .//w:pict"):
        raise UnreadableDocument("it holds only pictures, and no text. Run OCR on it first.")
    return text


def _check(data: bytes) -> None:
    if data.startswith(_OLD_OR_ENCRYPTED):
        raise UnreadableDocument("encrypted with a password, or an old .doc. Save it as .docx, without a password.")
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()  # zipfile unpacks no more of a member than the size that it states
    check_unpacked(sum(member.file_size for member in members))
    check_markup(sum(member.file_size for member in members if member.filename.endswith(".xml")))


def _parts(document: Any, *kinds: str) -> list[Any]:
    links = [link for link in document.part.rels.values() if not link.is_external]
    return [parse_xml(link.target_part.blob) for kind in kinds for link in links if link.reltype.endswith(f"/{kind}")]


def _pieces(element: Any, list_styles: set[str]) -> Iterator[str]:
    """python-docx's own `text` leaves out tracked insertions, form fields and text boxes."""
    tag = element.tag
    if tag == _TEXT:
        yield element.text or ""
    elif tag == _SYMBOL:
        yield _symbol(element)
    elif tag == _TICK_BOX:
        yield TICKED_BOX if _setting(element, "w:checked") not in _OFF else EMPTY_BOX
    elif tag == _DROP_DOWN:
        entries = [entry.get(_VALUE, "") for entry in element.findall(qn("w:listEntry"))]
        yield from entries[int(_setting(element, "w:result")) :][:1]
    elif tag == _CONTROL and element.find(_PROMPT) is not None:
        yield CELL_END * len(element.findall(f"*/{qn('w:tc')}"))
    elif tag == _RUN:
        yield _run_text(element, "".join(piece for child in element for piece in _pieces(child, list_styles)))
    elif tag not in _SKIPPED:
        inner = "".join(piece for child in element for piece in _pieces(child, list_styles))
        is_item = tag == _PARAGRAPH and inner.strip() and _is_list_item(element, list_styles)
        yield from (BULLET if is_item else _BEFORE.get(tag, ""), inner, _AFTER.get(tag, ""))


def _symbol(element: Any) -> str:
    place = int(element.get(qn("w:char")), 16) & 0xFF
    is_wingdings = element.get(qn("w:font")) == "Wingdings"
    return _WINGDINGS[place] if is_wingdings and place in _WINGDINGS else chr(SYMBOL_FONT | place)


def _setting(field: Any, name: str) -> str:
    """What a person chose in a form's field, or else its default. A setting without a value is on."""
    found = (setting for tag in (name, "w:default") for setting in field.findall(qn(tag)))
    return next((setting.get(_VALUE, "1") for setting in found), "0")


def _run_text(run: Any, text: str) -> str:
    for style in () if run.rPr is None else run.rPr:
        if style.tag in _HIDING and style.get(_VALUE) not in _OFF:
            return ""
        if style.get(_VALUE) == "superscript" or (style.tag == _POSITION and style.get(_VALUE, "")[:1] > "0"):
            text = RAISED + text
        if style.get(qn("w:ascii")) == "Symbol" and text == "m":  # or 50 µg would read as 50 mg
            text = "µ"
    return text


def _is_list_item(paragraph: Any, list_styles: set[str]) -> bool:
    """A paragraph of the list numbered 0 is in no list. A numbered heading is no item."""
    style = paragraph.style or ""
    if style.startswith(("Heading", "Ttulo")):
        return False
    own = paragraph.xpath("w:pPr/w:numPr/w:numId/@w:val")
    return own != ["0"] if own else style in list_styles
