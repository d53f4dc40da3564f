"""A part of a model: a folder with one recognizer, linker or set of rules, and the record that describes it."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from rebotica.errors import ReboticaError
from rebotica.formats.records import describe, read_record, write_record

PART = "part.json"
S = TypeVar("S", bound=BaseModel)


class Data(BaseModel):
    """Something that was learnt from. `size` counts documents, or the terms of a terminology."""

    role: str
    name: str
    size: int


class PartRecord(BaseModel):
    """`kind` chooses the code that runs the part, and `settings` follows that code's own schema."""

    kind: str
    settings: dict[str, Any] = {}
    credits: list[str] = []
    files: dict[str, str]


@dataclass(frozen=True)
class Part:
    folder: Path
    record: PartRecord

    @property
    def kind(self) -> str:
        return self.record.kind

    def settings(self, schema: type[S]) -> S:
        try:
            return schema.model_validate(self.record.settings)
        except ValidationError as error:
            raise ReboticaError(f"{self.folder}: damaged ({describe(error)[:200]}). Copy the model again.") from error

    def unknown_kind(self) -> ReboticaError:
        return ReboticaError(f"{self.folder}: a part of the kind {self.kind!r} is unknown here. Upgrade rebotica.")


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def check_files(folder: Path, checksums: dict[str, str]) -> None:
    for name, expected in checksums.items():
        if not (folder / name).is_file() or checksum(folder / name) != expected:
            raise ReboticaError(f"{folder / name}: missing or damaged. Copy the model folder again.")


def read_part(folder: Path) -> Part:
    """A part whose files are whole."""
    record = read_record(folder / PART, PartRecord)
    check_files(folder, record.files)
    return Part(folder, record)


def seal_part(folder: Path, kind: str, settings: BaseModel | None = None, credits: Iterable[str] = ()) -> None:
    """Describe a folder whose other files are all written."""
    stored = settings.model_dump(mode="json") if settings else {}
    record = PartRecord(kind=kind, settings=stored, credits=list(credits), files=_checksums(folder))
    write_record(folder / PART, record, indent=1)


def reseal_part(folder: Path) -> None:
    """Take a part's files as they now are. Its kind, settings and credits stay."""
    record = read_record(folder / PART, PartRecord)
    write_record(folder / PART, record.model_copy(update={"files": _checksums(folder)}), indent=1)


def _checksums(folder: Path) -> dict[str, str]:
    paths = sorted(path for path in folder.rglob("*") if path.is_file() and path != folder / PART)
    return {path.relative_to(folder).as_posix(): checksum(path) for path in paths}
