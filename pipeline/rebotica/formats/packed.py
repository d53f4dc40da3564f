"""Records as compressed JSON, and fields of them that load at once and take little memory.

A string object takes 50 bytes beside its letters, and a place in a dict as much again. So several short strings are
kept in one, and are cut out of it when they are asked for.
"""

import gzip
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, TypeVar
from zlib import crc32

import numpy as np
from pydantic import BaseModel, GetPydanticSchema, ValidationError
from pydantic_core import CoreSchema, core_schema

from rebotica.errors import ReboticaError

R = TypeVar("R", bound=BaseModel)
# ASCII's separators of records and of units. One that stands in a string becomes a space.
_RECORD, _UNIT = "\x1e", "\x1f"
_STRINGS_A_CHUNK = 8


class PackedStrings:
    def __init__(self, chunks: Sequence[str] = ()) -> None:
        self.chunks = list(chunks)

    @classmethod
    def of(cls, strings: Iterable[str]) -> "PackedStrings":
        plain = list(map(_without_separators, strings))
        return cls([_RECORD.join(plain[at : at + _STRINGS_A_CHUNK]) for at in range(0, len(plain), _STRINGS_A_CHUNK)])

    def __getitem__(self, place: int) -> str:
        return self.chunks[place // _STRINGS_A_CHUNK].split(_RECORD)[place % _STRINGS_A_CHUNK]

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(chunk.split(_RECORD) for chunk in self.chunks)

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> CoreSchema:
        return _stored_as_chunks(cls)


class PackedTable(Mapping[str, str]):
    """A hash table whose buckets are strings."""

    def __init__(self, chunks: Sequence[str] = ()) -> None:
        self.chunks = list(chunks) or [_RECORD]

    @classmethod
    def of(cls, table: Mapping[str, str]) -> "PackedTable":
        chunks = [_RECORD] * (len(table) // _STRINGS_A_CHUNK + 1)
        for key, value in table.items():
            key = _without_separators(key)
            chunks[_hash(key) % len(chunks)] += f"{key}{_UNIT}{_without_separators(value)}{_RECORD}"
        return cls(chunks)

    def get(self, key: str, default: Any = None) -> Any:
        _, found, rest = self.chunks[_hash(key) % len(self.chunks)].partition(f"{_RECORD}{key}{_UNIT}")
        return rest.partition(_RECORD)[0] if found else default

    def __getitem__(self, key: str) -> str:
        if (value := self.get(key)) is None:
            raise KeyError(key)
        return value

    def entries(self) -> Iterator[list[str]]:
        """Each key with its value."""
        return (entry.split(_UNIT) for chunk in self.chunks for entry in chunk.split(_RECORD)[1:-1])

    def __iter__(self) -> Iterator[str]:
        return (key for key, _ in self.entries())

    def __len__(self) -> int:
        return sum(chunk.count(_UNIT) for chunk in self.chunks)

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> CoreSchema:
        return _stored_as_chunks(cls)


def _hash(key: str) -> int:
    return crc32(key.encode("utf-8", "replace"))


def _without_separators(text: str) -> str:
    return text.replace(_RECORD, " ").replace(_UNIT, " ")


def _stored_as_chunks(kind: type) -> CoreSchema:
    chunks = core_schema.list_schema(core_schema.str_schema())
    return core_schema.json_or_python_schema(
        core_schema.no_info_after_validator_function(kind, chunks),
        core_schema.is_instance_schema(kind),
        serialization=core_schema.plain_serializer_function_ser_schema(lambda packed: packed.chunks),
    )


def _stored_as_digits(*_: object) -> CoreSchema:
    return core_schema.json_or_python_schema(
        core_schema.no_info_after_validator_function(
            lambda digits: np.fromstring(digits, np.intp, sep=" "), core_schema.str_schema()
        ),
        core_schema.is_instance_schema(np.ndarray),
        serialization=core_schema.plain_serializer_function_ser_schema(
            lambda array: " ".join(map(str, array.tolist()))
        ),
    )


Integers = Annotated[np.ndarray, GetPydanticSchema(_stored_as_digits)]


def write_packed(path: Path, record: BaseModel) -> None:
    """The same bytes whenever it is written."""
    path.write_bytes(gzip.compress(record.model_dump_json().encode(), mtime=0))


def read_packed(path: Path, schema: type[R]) -> R:
    try:
        return schema.model_validate_json(gzip.decompress(path.read_bytes()))
    except (OSError, EOFError, ValidationError) as error:
        raise ReboticaError(f"{path}: missing or damaged. Copy the model folder again.") from error
