"""Every command replaces only its own output, or an earlier release's, unless it is told --overwrite."""

import json
import zipfile
from collections.abc import Callable, Iterable
from pathlib import Path

from rebotica.errors import ReboticaError

_PAGE_HEAD_BYTES = 4096
_PAGE_MARKS = (b"<title>rebotica: ", b"default-src 'none'")
_UNDATED = zipfile.ZipInfo().date_time


def refusal(path: Path) -> ReboticaError:
    return ReboticaError(f"{path}: written or corrected by someone else, so it is kept. --overwrite replaces it.")


def guard_file(path: Path, is_ours: Callable[[Path], bool], overwrite: bool) -> None:
    """Stop unless a file may be written at `path`. Call this before the work begins."""
    if path.is_dir():
        raise ReboticaError(f"{path}: a folder, but this result is one file. Give a file's name.")
    holds_something = path.exists() and path.stat().st_size > 0
    if holds_something and not overwrite and not is_ours(path):
        raise refusal(path)


def guard_model_folder(folder: Path, names: Iterable[str], overwrite: bool) -> None:
    """Stop unless a model may be written in `folder`. `names` are the files and folders that it would replace."""
    if folder.is_file():
        raise ReboticaError(f"{folder}: a file, but a model is a folder. Give another name.")
    manifest = folder / "manifest.json"
    guard_file(manifest, is_our_manifest, overwrite)
    if overwrite or is_our_manifest(manifest):
        return
    for path in (folder / name for name in names):
        is_sealed_part = (path / "part.json").is_file()  # a stopped run leaves parts, and no manifest
        if path.is_file() or (path.is_dir() and any(path.iterdir()) and not is_sealed_part):
            raise refusal(path)


def is_our_manifest(path: Path) -> bool:
    try:
        record = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        return False
    kinds = ({"format_version", "recipe", "labels", "files"}, {"format_version", "layers", "default_layers"})
    return isinstance(record, dict) and any(record.keys() >= keys for keys in kinds)


def is_our_page(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(_PAGE_HEAD_BYTES)
    return all(mark in head for mark in _PAGE_MARKS)


def is_our_submission(path: Path) -> bool:
    """A submission that a person zipped has dates on its files, and ours has none."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
    except zipfile.BadZipFile:
        return False
    return all(m.date_time == _UNDATED and m.filename.startswith(("subtask1/", "subtask2/")) for m in members)
