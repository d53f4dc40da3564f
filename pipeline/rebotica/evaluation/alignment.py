"""A gold standard and a run may count offsets in copies of a text whose line ends differ."""

import logging
import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from rebotica.document import Mention
from rebotica.errors import ReboticaError
from rebotica.evaluation.scores import Case, Cases
from rebotica.formats.brat import standoff as brat
from rebotica.formats.corpus import track_folder
from rebotica.formats.files import name_in, read_text, walk

log = logging.getLogger("rebotica")
_BYTE_ORDER_MARK = "\ufeff"
# The characters that a copy may have and another lack.
_OPTIONAL = re.compile("\r(?=\n)|^\ufeff")


def aligned(gold: Cases, run: Cases, gold_path: Path, run_path: Path) -> Cases:
    """The run with its offsets counted as the gold standard's are. What differs is reported."""
    gold_files, run_files = _text_files(gold_path), _text_files(run_path)
    moved, other_ends, other_words = {}, [], []
    for name in sorted(gold.keys() & run.keys()):
        texts = [text for files in (gold_files, run_files) if name in files and (text := _read(files[name]))]
        if not texts:
            continue
        if _plain(texts[0]).rstrip() != _plain(texts[-1]).rstrip():
            other_words.append(name)
            continue
        of_gold, of_run = _copy_that_fits(gold[name].mentions, texts[0]), _copy_that_fits(run[name].mentions, texts[-1])
        if of_gold != of_run or texts[0].rstrip() != texts[-1].rstrip():
            other_ends.append(name)
            move = _offset_converter(of_run, of_gold)
            mentions = [replace(m, start=move(m.start), end=move(m.end - 1) + 1) for m in run[name].mentions]
            moved[name] = Case(mentions, run[name].codes)
    if other_ends:
        log.warning(
            "%s: %d cases, such as %s, have other line ends (CRLF, LF) or another byte-order mark than in the gold "
            "standard. Their offsets are converted here, which the official scorers would not do.",
            *(run_path, len(other_ends), other_ends[0]),
        )
    if other_words:
        log.warning(
            "%s: %d cases, such as %s, have another text than in the gold standard, so their offsets may not agree. "
            "Annotate the gold standard's own .txt files.",
            *(run_path, len(other_words), other_words[0]),
        )
    return {**run, **moved}


def _text_files(path: Path) -> dict[str, Path]:
    if path.is_file():
        return {}
    folder = track_folder(path, 1)
    return {name_in(folder, file): file for file in walk(folder, ".txt", quiet=True)}


def _read(path: Path) -> str:
    try:
        return read_text(path)
    except ReboticaError:
        return ""  # scores need no text


def _plain(text: str) -> str:
    return _OPTIONAL.sub("", text).replace("\r", "\n")


def _copy_that_fits(mentions: Sequence[Mention], text: str) -> str:
    """The copy that the offsets fit best. A tool may have converted the .txt file, and not the .ann file."""
    if all(brat.fits(mention, text) for mention in mentions):
        return text
    bodies = (text.removeprefix(_BYTE_ORDER_MARK), _plain(text), _plain(text).replace("\n", "\r\n"))
    copies = [text, *(mark + body for mark in ("", _BYTE_ORDER_MARK) for body in bodies)]
    fitting = [sum(brat.fits(mention, copy) for mention in mentions) for copy in copies]
    # Another copy must fit every mention, since PharmaCoNER itself has a few offsets that are wrong.
    return copies[fitting.index(len(mentions))] if len(mentions) in fitting else text


def _offset_converter(source: str, target: str) -> Callable[[int], int]:
    """From the offset of a character in one copy to its offset in the other."""
    dropped = [found.start() for found in _OPTIONAL.finditer(source)]
    inserted = [found.start() - earlier for earlier, found in enumerate(_OPTIONAL.finditer(target))]

    def move(offset: int) -> int:
        plain = offset - bisect_left(dropped, offset)
        return plain + bisect_left(inserted, plain + 1)

    return move
