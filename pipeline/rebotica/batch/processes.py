"""Workers on this machine. The main process is one of them, since it holds the model anyway."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, field
from functools import partial
from typing import Generic

from rebotica.batch.workers import Outcomes, R, T, Work, WorkerDied


@dataclass
class _Job(Generic[T, R]):
    items: Sequence[T]
    future: Future[Outcomes[R]] = field(default_factory=Future)


class Processes(Generic[T, R]):
    """The main process works only while it would otherwise wait.

    It must outlive any death, so it takes no heavy item, and once a worker has died a new one takes its place.
    """

    def __init__(self, work: Work[T, R], count: int, is_heavy: Callable[[T], bool]) -> None:
        self._work, self._count, self._is_heavy, self.backlog = work, count, is_heavy, 4 * count
        self._waiting: deque[_Job[T, R]] = deque()
        self._sent: list[Future[Outcomes[R]]] = []
        self._others = count - 1
        self._pool = self._start()

    def submit(self, items: Sequence[T]) -> Callable[[], Outcomes[R]]:
        job: _Job[T, R] = _Job(items)
        if any(map(self._is_heavy, items)):
            self._send(job)
        else:
            self._waiting.append(job)
            self._supply()
        return partial(self._wait, job)

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    def _wait(self, job: _Job[T, R]) -> Outcomes[R]:
        self._supply()
        while self._waiting and not job.future.done():
            own = self._waiting.popleft()
            own.future.set_result(self._work(own.items))
            self._supply()
        try:
            return job.future.result()
        except BrokenProcessPool as error:
            if self._works_too:
                self._restart()
            raise WorkerDied from error

    @property
    def _works_too(self) -> bool:
        return self._others < self._count

    def _supply(self) -> None:
        """Each worker has a second group at hand, unless that would leave none for this process."""
        self._sent = [future for future in self._sent if not future.done()]
        while self._waiting:
            most = self._others * min(len(self._waiting), 2)
            if self._works_too and len(self._sent) >= most:
                return
            self._send(self._waiting.popleft())

    def _send(self, job: _Job[T, R]) -> None:
        try:
            job.future = self._pool.submit(self._work, job.items)
        except BrokenProcessPool:
            self._restart()
            job.future = self._pool.submit(self._work, job.items)
        self._sent.append(job.future)

    def _restart(self) -> None:
        self._pool.shutdown()
        self._others = self._count
        self._pool = self._start()

    def _start(self) -> ProcessPoolExecutor:
        # Forked workers share the loaded model. Only on Linux is forking safe.
        context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
        return ProcessPoolExecutor(self._others, context, initializer=_follow_parent)


def _follow_parent() -> None:
    """Ctrl-C is for the parent to handle, and a parent that is killed must leave no workers behind."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    gc.freeze()  # a collection would write to the model's objects, and so copy the pages that the parent shares
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
