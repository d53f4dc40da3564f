"""Running a task over groups of notes or patients on several processes, with results in their order."""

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
from typing import Generic, Protocol, TypeVar

from rebotica.batch.notes import Failure


class Named(Protocol):
    @property
    def origin(self) -> str:
        """What a message calls it."""


G, R = TypeVar("G"), TypeVar("R")
T = TypeVar("T", bound=Named, contravariant=True)
Outcomes = list[R | Failure]
Work = Callable[[Sequence[T]], Outcomes[R]]
_MOST_ON_WINDOWS = 61
_ATTEMPTS_ALONE = 2


class WorkerDied(Exception):
    pass


class Workers(Protocol[T, R]):
    @property
    def backlog(self) -> int:
        """How many groups to keep under way."""

    def submit(self, items: Sequence[T]) -> Callable[[], Outcomes[R]]:
        """Start the work, and give the call that waits for it. That call raises WorkerDied if the work was lost."""

    def close(self) -> None: ...


def available_cores() -> int:
    return (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else min(os.cpu_count() or 1, _MOST_ON_WINDOWS)
    )


def start_workers(work: Work[T, R], count: int, scheduler: str | None) -> Workers[T, R]:
    if scheduler:
        from rebotica.batch.cluster import Cluster

        return Cluster(work, scheduler)
    return Processes(work, count) if count > 1 else ThisProcess(work)


class ThisProcess(Generic[T, R]):
    backlog = 0

    def __init__(self, work: Work[T, R]) -> None:
        self.work = work

    def submit(self, items: Sequence[T]) -> Callable[[], Outcomes[R]]:
        return partial(self.work, items)

    def close(self) -> None:
        """There is nothing to stop."""


class Processes(Generic[T, R]):
    def __init__(self, work: Work[T, R], count: int) -> None:
        self.work, self.count, self.backlog = work, count, 3 * count
        self._pool = self._start()

    def submit(self, items: Sequence[T]) -> Callable[[], Outcomes[R]]:
        try:
            future = self._pool.submit(self.work, items)
        except BrokenProcessPool:
            self._pool.shutdown()
            self._pool = self._start()
            future = self._pool.submit(self.work, items)

        def wait() -> Outcomes[R]:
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


def in_order(workers: Workers[T, R], groups: Iterable[tuple[G, Sequence[T]]]) -> Iterator[tuple[G, Outcomes[R]]]:
    """Only a few groups are in memory at a time."""
    pending: deque[tuple[G, Sequence[T], Callable[[], Outcomes[R]]]] = deque()

    def finish() -> tuple[G, Outcomes[R]]:
        group, items, wait = pending.popleft()
        try:
            return group, wait()
        except WorkerDied:
            return group, [alone(workers, item) for item in items]

    for group, items in groups:
        pending.append((group, items, workers.submit(items) if items else list))
        while len(pending) > workers.backlog:
            yield finish()
    while pending:
        yield finish()


def alone(workers: Workers[T, R], item: T) -> R | Failure:
    """One death can be the fault of other work that was under way. A second is the item's own."""
    for _ in range(_ATTEMPTS_ALONE):
        try:
            return workers.submit([item])()[0]
        except WorkerDied:
            continue
    return Failure(f"{item.origin}: workers died on it, perhaps for lack of memory. Split it, or use fewer --workers.")
