"""A PDF's own text. No script in it is run, and nothing that it links to is opened."""

import logging
import re
import zlib
from contextlib import closing, suppress
from functools import partial
from typing import Any

import pypdfium2
from pypdfium2 import raw

from rebotica.formats.notes.documents.lines import (
    LARGEST_UNPACKED,
    RAISED,
    UnreadableDocument,
    check_unpacked,
    plain_lines,
)

log = logging.getLogger("rebotica")
MOST_PAGES = 500
_LONGEST_STAMP = 200  # characters, such as the date and page number that a scanner or an archive prints on a scan
_STREAM = re.compile(rb"(?<!end)stream\r?\n")
_PICTURE = re.compile(rb"/Subtype\s*/Image")
# A space between two words, and the place where a power of ten would have its exponent.
_TO_MEASURE = re.compile(r"(?<=\S) (?=\S)|(?<=10)(?=\d)")
_CHUNK = 1 << 14
_LOCKED = (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
# PDFium puts one of these in the place of a hyphen that ends a line, and of the line break.
_HYPHENS = str.maketrans(dict.fromkeys("\x02\ufffe", "-"))


def text_of(data: bytes, origin: object) -> str:
    _check_unpacked_size(data)
    with closing(_opened(data)) as document:
        if len(document) > MOST_PAGES:
            raise UnreadableDocument(f"it has {len(document)} pages, past the limit of {MOST_PAGES}. Split it.")
        pages = [_read_page(page) for page in document]
    scanned = [number for number, (_, is_scan) in enumerate(pages, 1) if is_scan]
    if not any(text.strip() and not is_scan for text, is_scan in pages):
        raise UnreadableDocument("scanned or blank: its pages hold no text. Run OCR on it first.")
    if scanned:
        log.warning(
            "%s: %d pages are scanned and were not read, from page %d. Run OCR on it.", origin, len(scanned), scanned[0]
        )
    return plain_lines("\n".join(text for text, _ in pages).translate(_HYPHENS))


def _opened(data: bytes) -> Any:
    try:
        return pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in _LOCKED:
            raise UnreadableDocument("encrypted, and needs a password. Save a copy without one.") from error
        raise


def _read_page(page: Any) -> tuple[str, bool]:
    """The page's text, and whether it is a scan: a picture over most of the page, with no more text than a stamp."""
    with closing(page), closing(page.get_textpage()) as text_page:
        text = _TO_MEASURE.sub(partial(_as_laid_out, text_page), text_page.get_text_range())
        if len(text) > _LONGEST_STAMP:
            return text, False
        boxes = (picture.get_bounds() for picture in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
        covered = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
        return text, covered > page.get_width() * page.get_height() / 2


def _as_laid_out(text_page: Any, place: re.Match[str]) -> str:
    """A wide gap between two words becomes a tab, as between a table's cells. A raised digit is marked."""
    before = raw.FPDFText_GetCharIndexFromTextIndex(text_page, place.start() - 1)
    if not place[0]:
        (_, baseline, _, top), (_, bottom, _, _) = map(text_page.get_charbox, (before, before + 1))
        return RAISED if bottom > baseline + (top - baseline) / 3 else ""
    if not raw.FPDFText_IsGenerated(text_page, before + 1):  # a space that was typed is wide only in justified text
        return " "
    _, bottom, right, top = text_page.get_charbox(before, loose=True)
    return "\t" if text_page.get_charbox(before + 2, loose=True)[0] - right > top - bottom else " "


def _check_unpacked_size(data: bytes) -> None:
    """PDFium sets no limit on what it unpacks. Pictures do not count, since they are not unpacked for the text."""
    size = position = 0
    while stream := _STREAM.search(data, position):
        is_picture = _PICTURE.search(data, position, stream.start())
        end = data.find(b"endstream", stream.end())
        position = end if end > 0 else len(data)
        if not is_picture:
            size += _unpacked_size(memoryview(data)[stream.end() : position])
            check_unpacked(size)


def _unpacked_size(packed: memoryview) -> int:
    """It stops counting once it is past the limit."""
    unpacker, size = zlib.decompressobj(), 0
    with suppress(zlib.error):  # the stream is not compressed, or not with zlib
        for start in range(0, len(packed), _CHUNK):
            size += len(unpacker.decompress(packed[start : start + _CHUNK]))
            if size > LARGEST_UNPACKED or unpacker.eof:
                break
    return size
