"""Putting a trained model in the folder that the user named."""

import json
import shutil
from collections.abc import Iterable
from pathlib import Path

from rebotica.errors import ReboticaError
from rebotica.formats.ownership import guard_model_folder, is_our_manifest, refusal
from rebotica.manifest import MANIFEST, POS_TAGGER

_POS_TAGGER_MARKS = (b"[components.morphologizer]", b"[components.trainable_lemmatizer]", b"embed_size = 3000")


def check_is_ours(out: Path, names: Iterable[str], overwrite: bool) -> None:
    """Refuse a folder that is no model, or in which a user's own file is named like one of the new parts, `names`."""
    guard_model_folder(out, (), overwrite)
    is_in_use = out.is_dir() and any(out.iterdir())
    if is_in_use and not overwrite and not is_our_manifest(out / MANIFEST):
        raise ReboticaError(f"{out}: holds something that is not a model. Give a new folder as --out, or --overwrite.")
    for path in (out / name for name in sorted(set(names) - _names_of_model(out))):
        if path.exists() and not overwrite:
            raise refusal(path)


def check_is_a_pos_tagger(out: Path, overwrite: bool) -> None:
    if out.is_file():
        raise ReboticaError(f"{out}: a file, but a model is a folder. Give another name.")
    is_in_use = out.is_dir() and any(out.iterdir())
    if is_in_use and not overwrite and not _is_our_pos_tagger(out):
        raise ReboticaError(f"{out}: holds something that is not our tagger. Give a new --out, or --overwrite.")


def publish(folder: Path, out: Path) -> None:
    """Replace a model's files and keep any others. The manifest goes first, so a stopped copy can be redone."""
    for path in (out / name for name in _names_of_model(out) | {path.name for path in folder.iterdir()}):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        elif path.name != MANIFEST:
            path.unlink(missing_ok=True)
    out.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(folder / MANIFEST, out / MANIFEST)
    shutil.copytree(folder, out, dirs_exist_ok=True)


def _names_of_model(folder: Path) -> set[str]:
    """The files and folders in it that its manifest, of either format, claims."""
    if not is_our_manifest(folder / MANIFEST):
        return set()
    manifest = json.loads((folder / MANIFEST).read_bytes())
    try:
        layers = manifest.get("layers", {}).values()
        claimed = [*manifest.get("files", ()), *manifest.get("parts", ())]
        claimed += [layer[role] for layer in layers for role in ("recognizer", "linker")]
        if manifest["format_version"] == 1 and manifest["recipe"]["recognizer"]["features"]["pos"]:
            claimed.append(POS_TAGGER)
        names = {name.split("/")[0] for name in claimed}
    except (AttributeError, KeyError, TypeError):
        return set()
    return names & {path.name for path in folder.iterdir()}


def _is_our_pos_tagger(folder: Path) -> bool:
    try:
        settings = (folder / "config.cfg").read_bytes().splitlines()
    except OSError:
        return False
    return all(mark in settings for mark in _POS_TAGGER_MARKS)
