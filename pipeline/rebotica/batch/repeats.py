"""Archives repeat whole notes. A text is annotated once in a run, and its result waits on disk for its repeats."""

import hashlib

from rebotica.batch.notes import Note
from rebotica.batch.task import Result
from rebotica.formats.scratch import FirstSeen, Shelf

MOST_BYTES = 256_000_000  # of results. Once they are reached, the texts that are new from then on are not kept.


class Repeats:
    """A note that comes with an .ann file is never a repeat, since its result depends on that file too."""

    def __init__(self) -> None:
        self._texts, self._results = FirstSeen(), Shelf[Result]()

    def is_repeat(self, note: Note) -> bool:
        """Whether an earlier note that this was asked of has the same text."""
        if note.ann:
            return False
        if self._results.size > MOST_BYTES:
            return self._results.get(_key(note)) is not None
        return self._texts.earlier(_key(note), "") is not None

    def keep(self, note: Note, result: Result) -> None:
        if not note.ann and self._results.size <= MOST_BYTES:
            self._results.put(_key(note), result)

    def result_of(self, note: Note) -> Result | None:
        """None if the first note with this text failed, or its result found no room."""
        return self._results.get(_key(note))

    def close(self) -> None:
        self._results.close()


def _key(note: Note) -> bytes:
    return hashlib.sha256(note.text.encode()).digest()[:16]
