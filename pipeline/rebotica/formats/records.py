"""The JSON files of a model folder."""

from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from rebotica.errors import ReboticaError
from rebotica.formats.files import write_text

R = TypeVar("R", bound=BaseModel)


def describe(error: ValidationError) -> str:
    return "; ".join(f"{'.'.join(map(str, item['loc'])) or 'file'}: {item['msg']}" for item in error.errors())


def read_record(path: Path, kind: type[R]) -> R:
    try:
        return kind.model_validate_json(path.read_bytes())
    except OSError as error:
        raise ReboticaError(f"{path}: {error.strerror}. Give a folder that 'rebotica train' wrote.") from error
    except ValidationError as error:
        raise ReboticaError(f"{path}: damaged ({describe(error)[:200]}). Copy the model folder again.") from error


def write_record(path: Path, record: BaseModel, indent: int | None = None) -> None:
    write_text(path, record.model_dump_json(indent=indent) + "\n")
