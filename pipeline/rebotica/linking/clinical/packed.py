"""A record as compressed JSON, which is the same bytes whenever it is written."""

import gzip
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from rebotica.errors import ReboticaError

R = TypeVar("R", bound=BaseModel)


def write_packed(path: Path, record: BaseModel) -> None:
    path.write_bytes(gzip.compress(record.model_dump_json().encode(), mtime=0))


def read_packed(path: Path, schema: type[R]) -> R:
    try:
        return schema.model_validate_json(gzip.decompress(path.read_bytes()))
    except (OSError, EOFError, ValidationError) as error:
        raise ReboticaError(f"{path}: missing or damaged. Copy the model folder again.") from error
