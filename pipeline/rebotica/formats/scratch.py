"""A lookup table that does not grow in memory."""

import sqlite3


def scratch_database(*tables: str) -> sqlite3.Connection:
    """SQLite keeps 2 MB of a nameless database in memory, and the rest in a file that is gone with the process."""
    database = sqlite3.connect("", check_same_thread=False)
    database.execute("PRAGMA journal_mode = OFF")
    for table in tables:
        database.execute(f"CREATE TABLE {table} WITHOUT ROWID")
    return database


class FirstSeen:
    """What each key was first seen with."""

    def __init__(self) -> None:
        self._database = scratch_database("seen (key PRIMARY KEY, value)")

    def __del__(self) -> None:
        self._database.close()

    def earlier(self, key: str | int, value: str) -> str | None:
        """The value that the key already has. If it has none, it is given this one."""
        if self._database.execute("INSERT OR IGNORE INTO seen VALUES (?, ?)", (key, value)).rowcount:
            return None
        return self._database.execute("SELECT value FROM seen WHERE key = ?", (key,)).fetchone()[0]
