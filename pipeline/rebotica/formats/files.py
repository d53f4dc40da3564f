"""Bytes to text, and writes that never leave half a file."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rebotica.errors import ReboticaError

log = logging.getLogger("rebotica")
PARTIAL_SUFFIX = ".rebotica-partial"
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def encoding_of(data: bytes) -> str:
    with suppress(UnicodeError):  # nearly every file, and far quicker than asking
        data.decode()
        return "utf_8"
    import charset_normalizer

    # With a sample of one byte, validity decides. Judged on its looks, short UTF-8 is at times taken for cp1252.
    match = charset_normalizer.from_bytes(
        data, steps=1, chunk_size=1, threshold=100, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    ).best()
    return match.encoding if match else "utf_8"


def decode(data: bytes, name: object, encoding: str | None = None) -> str:
    """The text of a file, with its line ends and any UTF-8 byte-order mark untouched."""
    encoding = encoding or encoding_of(data)
    try:
        text = data.decode(encoding)
    except UnicodeError as error:
        raise ReboticaError(f"{name}: binary, or not {encoding} text. Save it as UTF-8 text.") from error
    if "\0" in text:
        raise ReboticaError(f"{name}: binary, not text. Save it as UTF-8 text.")
    return text


def read_text(path: Path, encoding: str | None = None) -> str:
    try:
        return decode(path.read_bytes(), path, encoding)
    except OSError as error:
        raise ReboticaError(f"{path}: {error.strerror}. Check the path and its permissions.") from error


def read_lines(path: Path) -> list[str]:
    """The lines of a file in which offsets play no part."""
    return read_text(path).removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").split("\n")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` only once it is whole."""
    if not path.parent.is_dir():
        path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(path.name + PARTIAL_SUFFIX)
    try:
        yield partial
        partial.replace(path)
    except BaseException:
        partial.unlink(missing_ok=True)
        raise


def write_text(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_bytes(text.encode())


def _unreadable(error: OSError) -> None:
    raise ReboticaError(f"{error.filename}: {error.strerror}. Check the folder's permissions.") from error


def walk(
    folder: Path, *suffixes: str, onerror: Callable[[OSError], None] = _unreadable, quiet: bool = False
) -> Iterator[Path]:
    """The files with one of the suffixes, in any letter case, in a fixed order. Hidden ones are left out.

    A link to a folder is followed, unless that folder is read anyway.
    """
    if not folder.is_dir():
        raise ReboticaError(f"{folder}: no such folder. Check the path.")
    covered = [folder.resolve()]
    for parent, folders, names in os.walk(folder, onerror=onerror, followlinks=True):
        visible = sorted(name for name in folders if _is_visible(name))
        folders[:] = [name for name in visible if _is_new(Path(parent, name), covered, quiet)]
        for name in sorted(filter(_is_visible, names)):
            if name.lower().endswith(suffixes):
                yield Path(parent, name)
            elif not quiet and "." not in name and not Path(parent, name).exists():
                log.warning("%s: a link that leads nowhere, so nothing is read from it", Path(parent, name))


def _is_visible(name: str) -> bool:
    return not name.startswith(".") and name != "__MACOSX"


def _is_new(folder: Path, covered: list[Path], quiet: bool) -> bool:
    """`covered` holds the folder that is walked, and then the targets of the links that were followed."""
    target = folder.resolve()
    if not folder.is_symlink():
        return target not in covered
    paths_to_it = (target.relative_to(other).parts for other in covered if target.is_relative_to(other))
    if covered[0].is_relative_to(target) or any(all(map(_is_visible, parts)) for parts in paths_to_it):
        if not quiet:
            log.warning("%s: a link back to files that are read anyway, so it is not followed", folder)
        return False
    covered.append(target)
    return True


def name_in(folder: Path, path: Path) -> str:
    """The id of the document in a file: its path from the folder, without the suffix."""
    return path.relative_to(folder).with_suffix("").as_posix()
