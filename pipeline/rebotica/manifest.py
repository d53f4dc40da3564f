"""A model folder's manifest: what the model is, what it has seen, and which files make it up."""

import hashlib
from pathlib import Path

from pydantic import BaseModel

from rebotica.errors import ReboticaError
from rebotica.formats.records import read_record
from rebotica.recipes import Recipe

MANIFEST = "manifest.json"
FORMAT_VERSION = 1


class Versioned(BaseModel):
    format_version: int


class Data(BaseModel):
    """`size` counts documents, or the terms of a terminology."""

    role: str
    name: str
    size: int


class Manifest(Versioned):
    recipe: Recipe
    labels: list[str]
    data: list[Data]
    fitted_on_dev: bool
    dev_scores: dict[str, dict[str, float]]  # always of the model before any fit on dev
    files: dict[str, str]


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_manifest(folder: Path) -> Manifest:
    """The manifest of a folder whose files are whole."""
    if not folder.is_dir():
        raise ReboticaError(f"{folder}: no such model folder. Give one that 'rebotica train' wrote.")
    version = read_record(folder / MANIFEST, Versioned).format_version
    if version != FORMAT_VERSION:
        raise ReboticaError(
            f"{folder / MANIFEST}: model format {version} is unknown to this release. Upgrade rebotica."
        )
    manifest = read_record(folder / MANIFEST, Manifest)
    for name, expected in manifest.files.items():
        if not (folder / name).is_file() or checksum(folder / name) != expected:
            raise ReboticaError(f"{folder / name}: missing or damaged. Copy the model folder again.")
    return manifest
