"""Running a task over groups of notes or patients on several processes, with results in their order."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Generic, Protocol, TypeVar

from rebotica.batch.notes import Failure


class Named(Protocol):
    @property
    def origin(self) -> str:
        """What a message calls it."""


G = TypeVar("G")
R = TypeVar("R")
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


def start_workers(
    work: Work[T, R], count: int, scheduler: str | None, is_heavy: Callable[[T], bool] = lambda item: False
) -> Workers[T, R]:
    """A heavy item is one that might use up the memory of its process."""
    if scheduler:
        from rebotica.batch.cluster import Cluster

        return Cluster(work, scheduler)
    if count > 1:
        from rebotica.batch.processes import Processes

        return Processes(work, count, is_heavy)
    return ThisProcess(work)


class ThisProcess(Generic[T, R]):
    backlog = 0

    def __init__(self, work: Work[T, R]) -> None:
        self.work = work

    def submit(self, items: Sequence[T]) -> Callable[[], Outcomes[R]]:
        return partial(self.work, items)

    def close(self) -> None:
        """There is nothing to stop."""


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
