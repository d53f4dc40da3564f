"""Workers on a Dask cluster."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Generic

from rebotica.batch.workers import Outcomes, R, T, Work, WorkerDied
from rebotica.errors import ReboticaError, require

SECONDS_WITHOUT_WORKERS = 60
_SECONDS_BETWEEN_CHECKS = 2


class Cluster(Generic[T, R]):
    """Dask itself moves the work of a lost worker. Its own configuration gives the TLS certificates."""

    def __init__(self, work: Work[T, R], address: str) -> None:
        require("distributed", "cluster")
        from distributed import Client

        self.work, self.address = work, address
        try:
            self._client = Client(address, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise ReboticaError(
                f"{address}: no Dask scheduler answers there ({error}). Check the address and the TLS settings."
            ) from error
        self._checked = 0.0
        self._threads = 0

    @property
    def backlog(self) -> int:
        return 3 * max(self._count_threads(), 2)

    def submit(self, items: Sequence[T]) -> Callable[[], Outcomes[R]]:
        self._check_connection()
        # Bound in one object, which Dask neither looks into nor names a task after.
        return partial(self._wait, self._client.submit(_run, _Sealed(self.work, items), pure=False))

    def close(self) -> None:
        self._client.close()

    def _wait(self, future: Any) -> Outcomes[R]:
        from concurrent.futures import CancelledError

        from distributed import KilledWorker

        staffed = time.monotonic()
        while True:
            try:
                return future.result(_SECONDS_BETWEEN_CHECKS)
            except KilledWorker as error:
                raise WorkerDied from error
            except CancelledError as error:
                raise self._lost() from error
            except TimeoutError as error:
                if self._count_threads():
                    staffed = time.monotonic()
                elif time.monotonic() - staffed > SECONDS_WITHOUT_WORKERS:
                    raise ReboticaError(
                        f"{self.address}: the cluster has no workers. Start some, and run again."
                    ) from error

    def _count_threads(self) -> int:
        if time.monotonic() - self._checked > _SECONDS_BETWEEN_CHECKS:
            self._check_connection()
            try:
                self._checked, self._threads = time.monotonic(), sum(self._client.nthreads().values())
            except OSError as error:
                raise self._lost() from error
        return self._threads

    def _check_connection(self) -> None:
        if self._client.status != "running":
            raise self._lost()

    def _lost(self) -> ReboticaError:
        return ReboticaError(f"{self.address}: the scheduler was lost. Run the same command again to go on.")


class _Sealed(Generic[T, R]):
    def __init__(self, work: Work[T, R], items: Sequence[T]) -> None:
        self.work, self.items = work, items


def _run(sealed: _Sealed[T, R]) -> Outcomes[R]:
    return sealed.work(sealed.items)
