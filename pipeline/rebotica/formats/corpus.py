"""Annotated and unlabelled corpora: brat folders, the PharmaCoNER archive and CoNLL files."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from rebotica.document import Document, Mention
from rebotica.errors import ReboticaError
from rebotica.formats.brat import standoff as brat
from rebotica.formats.conll import read_conll
from rebotica.formats.files import name_in, read_text, walk

log = logging.getLogger("rebotica")
_LARGEST_SLIP = 3


def track_folder(folder: Path, track: int, split: str = "") -> Path:
    """The folder with a track's files, where `folder` is part of the task's archive or an unpacked submission."""
    if not folder.is_dir():
        raise ReboticaError(f"{folder}: no such folder. Check the path.")
    found = sorted(path for name in ("subtrack", "subtask") for path in folder.rglob(f"{name}{track}"))
    found = [path for path in found if path.is_dir() and "__MACOSX" not in path.parts]
    if len(found) > 1:
        splits = ", ".join(str(path.parent) for path in found)
        found = [path for path in found if path.parent.name == split]
        if len(found) != 1:
            raise ReboticaError(f"{folder}: holds several splits. Name one of: {splits}")
    return found[0] if found else folder


def read_corpus(path: Path, split: str = "", most: int | None = None) -> list[Document]:
    """The documents of a CoNLL file or a brat folder. `split` picks one where the whole archive is given."""
    folder = None if path.is_file() else track_folder(path, 1, split)
    if folder and most and any(islice(walk(folder, ".ann"), most, None)):
        raise ReboticaError(f"{path}: more than the limit of {most:,} cases. Give one of its subfolders, or a part.")
    documents = list(read_brat(folder)) if folder else read_conll(path)
    if not documents:
        raise ReboticaError(f"{path}: no annotated documents. Give a folder of .txt and .ann files, or a CoNLL file.")
    return documents


def annotated_files(folder: Path) -> Iterator[tuple[str, Path, Path]]:
    """The id, text file and .ann file of each annotated document."""
    texts = {name_in(folder, path): path for path in walk(folder, ".txt")}
    for ann in walk(folder, ".ann"):
        name = name_in(folder, ann)
        if name not in texts:
            raise ReboticaError(f"{ann}: its text is missing. Put {ann.stem}.txt beside it.")
        yield name, texts.pop(name), ann
    if texts:
        log.warning("%s: %d texts have no .ann file and are left out, such as %s", folder, len(texts), min(texts))


def read_brat(folder: Path) -> Iterator[Document]:
    for name, text_file, ann_file in annotated_files(folder):
        text = read_text(text_file)
        placed = (
            place(mention, text, f"{ann_file}, {key}") for key, mention in brat.read_ann(ann_file).mentions.items()
        )
        yield Document(name, text, mentions=tuple(sorted(filter(None, placed), key=lambda mention: mention.start)))


def place(mention: Mention, text: str, name: str) -> Mention | None:
    """The mention where its text really is. One whose offsets do not fit is reported, and moved if it is near."""
    if brat.fits(mention, text):
        return mention if mention.fragments else replace(mention, text=text[mention.start : mention.end])
    for slip in sorted(range(-min(_LARGEST_SLIP, mention.start), _LARGEST_SLIP + 1), key=abs):
        if mention.text and text.startswith(mention.text, start := mention.start + slip):
            log.warning("%s: offsets %d-%d do not fit the text; moved by %d", name, mention.start, mention.end, slip)
            return replace(mention, start=start, end=start + len(mention.text), fragments=())
    log.warning("%s: offsets %d-%d do not fit the text; left out", name, mention.start, mention.end)
    return None


def read_texts(folder: Path) -> list[Document]:
    documents = [Document(name_in(folder, path), read_text(path)) for path in walk(folder, ".txt")]
    if not documents:
        raise ReboticaError(f"{folder}: no .txt files. Check the path.")
    return documents
