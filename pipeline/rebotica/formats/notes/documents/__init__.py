"""The text of RTF, HTML, Word and PDF documents. Their libraries are the extra `documents`, and are imported late."""

from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from rebotica.errors import ReboticaError, require
from rebotica.formats.files import decode, encoding_of
from rebotica.formats.notes.documents.lines import UnreadableDocument

LARGEST_DOCUMENT = 100_000_000


class DocumentKind(NamedTuple):
    reader: str  # the module of this package whose `text_of` reads it
    library: str
    is_text: bool  # so `text_of` takes a string, and not bytes


HTML, RTF = DocumentKind("html", "inscriptis", True), DocumentKind("rtf", "striprtf", True)
KINDS = {
    ".rtf": RTF,
    ".html": HTML,
    ".htm": HTML,
    ".xhtml": HTML,
    ".docx": DocumentKind("word", "docx", False),
    ".pdf": DocumentKind("pdf", "pypdfium2", False),
}
UNREAD_SUFFIXES = (".doc", ".odt", ".pages")
SUFFIXES = (*KINDS, *UNREAD_SUFFIXES)


def require_libraries(*kinds: DocumentKind) -> None:
    for kind in kinds:
        require(kind.library, "documents")


def document_text(data: bytes, path: Path, encoding: str | None) -> str:
    """The text of a file, whose suffix tells its kind. But many systems name their RTF .doc, so that Word opens it."""
    is_rtf = data.startswith(b"{\\rtf")
    if not (kind := RTF if is_rtf else KINDS.get(path.suffix.lower())):
        raise ReboticaError(f"{path}: {path.suffix} documents cannot be read. Save it as .docx, .rtf or .txt.")
    if not kind.is_text:
        return extract(kind, data, path)
    # RTF may hold the bytes of a picture, or end in a NUL.
    data = data.replace(b"\0", b" ") if is_rtf else data
    return extract(kind, decode(data, path, encoding or encoding_of(data)).removeprefix("\ufeff"), path)


def extract(kind: DocumentKind, content: str | bytes, origin: object) -> str:
    require_libraries(kind)
    reader = import_module(f"{__name__}.{kind.reader}")
    try:
        return reader.text_of(content, origin)
    except UnreadableDocument as error:
        raise ReboticaError(f"{origin}: {error}") from error
    except Exception as error:  # the libraries' errors have no common base, and their words may quote the note
        raise ReboticaError(
            f"{origin}: damaged, or not the kind of document that it should be. Open it, and save it again."
        ) from error
