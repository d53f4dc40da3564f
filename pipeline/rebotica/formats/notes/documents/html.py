"""HTML as text. Nothing that a page links to is opened."""

import re
from typing import Any

import lxml.html
from inscriptis import Inscriptis
from inscriptis.css_profiles import STRICT_CSS_PROFILE
from inscriptis.html_properties import Display, WhiteSpace
from inscriptis.model.config import ParserConfig
from inscriptis.model.html_element import HtmlElement
from inscriptis.model.tag import CustomHtmlTagHandlerMapping

from rebotica.formats.notes.documents.lines import (
    BULLET,
    CELL_END,
    EMPTY_BOX,
    RAISED,
    ROW_EDGE,
    TICKED_BOX,
    UnreadableDocument,
    check_markup,
    plain_lines,
)

_BLOCKS = "p h1 h2 h3 h4 h5 h6 ul ol dl dt dd section center hr table caption form fieldset legend details summary"
# What is struck out has been taken back, so it is left out with what a browser does not show.
_UNSHOWN = "del s strike template noscript iframe svg xml"
_STYLES = {
    **STRICT_CSS_PROFILE,
    **{tag: HtmlElement(display=Display.block) for tag in _BLOCKS.split()},
    **{tag: HtmlElement(display=Display.none) for tag in _UNSHOWN.split()},
    "textarea": STRICT_CSS_PROFILE["pre"],
    "body": HtmlElement(display=Display.block, whitespace=WhiteSpace.normal),
}
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden|line-through", re.IGNORECASE)
# Google Docs and some editors strike text out by a class.
_STRIKING_CLASS = re.compile(r"\.([\w-]{1,60})\s?\{[^{}]{0,1000}?line-through")
_UNTYPED_INPUTS = ("hidden", "password", "submit", "reset", "button", "image", "file")
_LINE_KEEPING_STYLE = re.compile(r"white-space\s*:\s*(?:pre|break-spaces)", re.IGNORECASE)
_LINE_TAG = re.compile(r"</?(?:br|p|div|li|tr|h\d|pre|html|body)\b", re.IGNORECASE)
_EMBEDDED_PICTURE = re.compile(r"(?<=;base64,)[\w+/=\r\n]+", re.ASCII)
_PAGE_END = re.compile(r"</(?:body|html)\s*>", re.IGNORECASE)  # the parser would drop an addendum that follows it
_DEEPEST = 800  # inscriptis calls itself for each level, and Python allows 1,000 calls


def text_of(source: str, origin: object) -> str:
    source = _PAGE_END.sub("<div></div>", _EMBEDDED_PICTURE.sub("", source))
    check_markup(len(source))
    if not _LINE_TAG.search(source):  # then its own line breaks are all that it has
        source = f"<pre>{source}</pre>"
    parser = lxml.html.HTMLParser(
        encoding="utf-8", no_network=True, huge_tree=True, remove_comments=True, remove_pis=True
    )
    page = lxml.html.document_fromstring(source.encode(), parser)
    _prepare(page)
    return plain_lines(Inscriptis(page, _CONFIG).get_text())


def _prepare(page: Any) -> None:
    """Keep of each element's attributes only what decides its text, since margins would only add blank space."""
    depths = {None: 0}
    striking = {name for sheet in page.iter("style") for name in _STRIKING_CLASS.findall(sheet.text or "")}
    for element in page.iter():
        depths[element] = depths[element.getparent()] + 1
        if depths[element] > _DEEPEST:
            raise UnreadableDocument(f"its tags are nested past the limit of {_DEEPEST}. Save it again from a browser.")
        style = element.get("style", "")
        is_hidden = _HIDING_STYLE.search(style) or "hidden" in element.attrib
        is_struck = not striking.isdisjoint(element.get("class", "").split())
        is_unchosen = element.tag == "option" and "selected" not in element.attrib
        if element.text == "m" and "Symbol" in element.get("face", style):  # or 50 µg would read as 50 mg
            element.text = "µ"
        if element.tag == "input":
            element.text = _filled_in(element)
        element.attrib.clear()
        if is_hidden or is_struck or is_unchosen:
            element.tag = "del"
        elif _LINE_KEEPING_STYLE.search(style):
            element.set("style", "white-space: pre")


def _filled_in(field: Any) -> str:
    """What a form's field shows."""
    kind = field.get("type", "").lower()
    if kind in ("checkbox", "radio"):
        return f" {TICKED_BOX if 'checked' in field.attrib else EMPTY_BOX} "
    return "" if kind in _UNTYPED_INPUTS else f" {field.get('value', '')} "


def _writing(mark: str) -> Any:
    return lambda state, *attributes: state.tags[-1].write(mark)


def _start_item(state: Any, attributes: object) -> None:
    state.tags[-1].list_bullet = BULLET


# inscriptis would set a table's cells side by side, and so mix the lines of one with those of the next.
_HANDLERS: Any = CustomHtmlTagHandlerMapping(
    {"table": None, "tr": _writing(ROW_EDGE), "td": None, "th": None, "sup": _writing(RAISED), "li": _start_item},
    {"table": None, "tr": _writing(ROW_EDGE), "td": _writing(CELL_END), "th": _writing(CELL_END)},
)
_CONFIG = ParserConfig(css=_STYLES, custom_html_tag_handler_mapping=_HANDLERS)
