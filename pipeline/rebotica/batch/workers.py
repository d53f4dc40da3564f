"""Running a task over groups of notes on several processes, with results in the order of the notes."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from typing import Protocol, TypeVar

from rebotica.batch.notes import Failure, Note
from rebotica.batch.task import Result

G = TypeVar("G")
Outcomes = list[Result | Failure]
Work = Callable[[Sequence[Note]], Outcomes]
_MOST_ON_WINDOWS = 61
_ATTEMPTS_ALONE = 2


class WorkerDied(Exception):
    pass


class Workers(Protocol):
    @property
    def backlog(self) -> int:
        """How many groups to keep under way."""

    def submit(self, notes: Sequence[Note]) -> Callable[[], Outcomes]:
        """Start the work, and give the call that waits for it. That call raises WorkerDied if the work was lost."""

    def close(self) -> None: ...


def available_cores() -> int:
    return (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else min(os.cpu_count() or 1, _MOST_ON_WINDOWS)
    )


class ThisProcess:
    backlog = 0

    def __init__(self, work: Work) -> None:
        self.work = work

    def submit(self, notes: Sequence[Note]) -> Callable[[], Outcomes]:
        return partial(self.work, notes)

    def close(self) -> None:
        """There is nothing to stop."""


class Processes:
    def __init__(self, work: Work, count: int) -> None:
        self.work, self.count, self.backlog = work, count, 3 * count
        self._pool = self._start()

    def submit(self, notes: Sequence[Note]) -> Callable[[], Outcomes]:
        try:
            future = self._pool.submit(self.work, notes)
        except BrokenProcessPool:
            self._pool.shutdown()
            self._pool = self._start()
            future = self._pool.submit(self.work, notes)

        def wait() -> Outcomes:
            try:
                return future.result()
            except BrokenProcessPool as error:
                raise WorkerDied from error

        return wait

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    def _start(self) -> ProcessPoolExecutor:
        # Forked workers share the loaded model. Only on Linux is forking safe.
        context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
        return ProcessPoolExecutor(self.count, context, initializer=_follow_parent)


def _follow_parent() -> None:
    """Ctrl-C is for the parent to handle, and a parent that is killed must leave no workers behind."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def in_order(workers: Workers, groups: Iterable[tuple[G, Sequence[Note]]]) -> Iterator[tuple[G, Outcomes]]:
    """Only a few groups are in memory at a time."""
    pending: deque[tuple[G, Sequence[Note], Callable[[], Outcomes]]] = deque()

    def finish() -> tuple[G, Outcomes]:
        group, notes, wait = pending.popleft()
        try:
            return group, wait()
        except WorkerDied:
            return group, [alone(workers, note) for note in notes]

    for group, notes in groups:
        pending.append((group, notes, workers.submit(notes) if notes else list))
        while len(pending) > workers.backlog:
            yield finish()
    while pending:
        yield finish()


def alone(workers: Workers, note: Note) -> Result | Failure:
    """One death can be the fault of other work that was under way. A second is the note's own."""
    for _ in range(_ATTEMPTS_ALONE):
        try:
            return workers.submit([note])()[0]
        except WorkerDied:
            continue
    return Failure(f"{note.origin}: workers died on it, perhaps for lack of memory. Split it, or use fewer --workers.")
