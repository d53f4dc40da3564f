"""Lookup tables that do not grow in memory."""

import pickle
import sqlite3
import zlib
from collections.abc import Iterator
from typing import Generic, TypeVar

T = TypeVar("T")
_WORTH_COMPRESSING = 1000  # bytes
_WINDOW_BITS = 12  # a small window is quicker to set up, and reaches the rows before


def scratch_database(*tables: str) -> sqlite3.Connection:
    """SQLite keeps 2 MB of a nameless database in memory, and the rest in a file that is gone with the process."""
    database = sqlite3.connect("", check_same_thread=False)
    database.execute("PRAGMA journal_mode = OFF")
    for table in tables:
        database.execute(f"CREATE TABLE {table} WITHOUT ROWID")
    return database


def compressed(data: bytes) -> bytes:
    """Quickly, for data that is soon read back with `zlib.decompress`."""
    return zlib.compress(data, level=1, wbits=_WINDOW_BITS)


class FirstSeen:
    """What each key was first seen with."""

    def __init__(self) -> None:
        self._database = scratch_database("seen (key PRIMARY KEY, value)")

    def __del__(self) -> None:
        self._database.close()

    def __contains__(self, key: object) -> bool:
        return self._database.execute("SELECT 1 FROM seen WHERE key = ?", (key,)).fetchone() is not None

    def add(self, key: str | int | bytes) -> None:
        self.earlier(key, "")

    def earlier(self, key: str | int | bytes, value: str) -> str | None:
        """The value that the key already has. If it has none, it is given this one."""
        if self._database.execute("INSERT OR IGNORE INTO seen VALUES (?, ?)", (key, value)).rowcount:
            return None
        return self._database.execute("SELECT value FROM seen WHERE key = ?", (key,)).fetchone()[0]


class Shelf(Generic[T]):
    """Values by key, in the order in which they were put. Only this process can reach the file that holds them."""

    def __init__(self) -> None:
        self._database = scratch_database()
        self._database.execute("CREATE TABLE shelf (key UNIQUE, value)")
        self.size = 0  # in bytes

    def put(self, key: str | bytes, value: T) -> None:
        packed = pickle.dumps(value)
        if len(packed) >= _WORTH_COMPRESSING:
            packed = compressed(packed)
        self._database.execute("INSERT OR REPLACE INTO shelf VALUES (?, ?)", (key, packed))
        self.size += len(packed)

    def get(self, key: str | bytes) -> T | None:
        found = self._database.execute("SELECT value FROM shelf WHERE key = ?", (key,)).fetchone()
        return self._unpacked(found[0]) if found else None

    def __iter__(self) -> Iterator[T]:
        rows = self._database.execute("SELECT value FROM shelf ORDER BY rowid")
        return (self._unpacked(packed) for (packed,) in rows)

    def close(self) -> None:
        self._database.close()

    def _unpacked(self, packed: bytes) -> T:
        return pickle.loads(packed if packed.startswith(pickle.PROTO) else zlib.decompress(packed))
