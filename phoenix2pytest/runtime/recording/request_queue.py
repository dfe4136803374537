"""Run requests side by side, retry failed ones, and notice when the server makes no progress."""

import itertools
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from queue import PriorityQueue
from typing import Any, Self

from phoenix2pytest.errors import PhoenixError
from phoenix2pytest.phoenix.client import Params, PhoenixClient
from phoenix2pytest.phoenix.connection import Connection

THREADS = 16
PATIENCE_SECONDS = 6.0
"""How long a server may go without completing any request before we stop waiting for it."""
PATIENCE_IF_SLOW_SECONDS = 8.5
"""The most that it grows to, so that a server which hangs costs a run under ten seconds."""
PATIENCE_IF_DOWN_SECONDS = 1.0
REQUEST_TIMEOUT_SECONDS = THREADS * PATIENCE_IF_SLOW_SECONDS
"""A slow server may take our requests one at a time."""
FIRST_PAUSE_SECONDS = 0.1
LONGEST_PAUSE_SECONDS = 1.0


@dataclass
class Job:
    work: Callable[[], None]
    """Must be safe to repeat."""
    on_error: Callable[[Exception], None]
    priority: int = 0
    """Lower goes first."""
    failures: int = 0


class WatchedClient(PhoenixClient):
    """Notes when a request last succeeded. Repeating one that already did is no progress."""

    def __init__(self, connection: Connection) -> None:
        super().__init__(connection, timeout=REQUEST_TIMEOUT_SECONDS, attempts=1)
        self.last_progress = 0.0
        self.slowest_answer: float | None = None
        self._done: set[int] = set()

    def get(self, path: str, params: Params = None) -> Any:
        return self._watched(super().get, path, params)

    def post(self, path: str, json: Any = None, params: Params = None) -> Any:
        return self._watched(super().post, path, json, params)

    def _watched(self, send: Callable[..., Any], *request: object) -> Any:
        start = time.monotonic()
        try:
            reply = send(*request)
        finally:
            self.slowest_answer = max(self.slowest_answer or 0, time.monotonic() - start)
        if (key := hash(repr(request))) not in self._done:
            self._done.add(key)
            self.last_progress = time.monotonic()
        return reply


class RequestQueue:
    def __init__(self, connection: Connection, patience: float = PATIENCE_SECONDS) -> None:
        self.client = WatchedClient(connection)
        self._least_patience = patience
        self._jobs: PriorityQueue[tuple[int, int, Job | None]] = PriorityQueue()
        self._order = itertools.count()
        self._changed = threading.Condition()
        self._open_jobs = 0
        self._busy_since = 0.0
        self._unreachable = False
        self._closed = False
        # Daemons, since one may be stuck in a request when we leave.
        for _ in range(THREADS):
            threading.Thread(target=self._work, daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        for _thread in range(THREADS):
            self._jobs.put((-1, next(self._order), None))
        self.client.close()

    @property
    def found_nothing(self) -> bool:
        """Whether there is no sign of a Phoenix at the address."""
        return self._unreachable and not self.client.last_progress

    def add(self, job: Job) -> None:
        with self._changed:
            if not self._open_jobs:
                self._busy_since = time.monotonic()
            self._open_jobs += 1
        self._jobs.put((job.priority, next(self._order), job))

    def wait(self) -> None:
        """Return when all is done, however long that takes, or when the server is stuck."""
        with self._changed:
            while self._open_jobs and not self._closed:
                idle = time.monotonic() - max(self._busy_since, self.client.last_progress)
                if idle >= self._patience():
                    return
                self._changed.wait(self._patience() - idle)

    def stop(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def _patience(self) -> float:
        if self.found_nothing:
            return PATIENCE_IF_DOWN_SECONDS if self.client.connection.configured else 0.0
        # Until its first answer, any server may be a slow one.
        slowest = self.client.slowest_answer or PATIENCE_IF_SLOW_SECONDS
        return max(self._least_patience, min(2 * slowest, PATIENCE_IF_SLOW_SECONDS))

    def _work(self) -> None:
        while (job := self._jobs.get()[2]) and not self._closed:
            try:
                job.work()
            except Exception as error:  # noqa: BLE001 - whatever it is, the results must be kept
                job.on_error(error)
                if isinstance(error, PhoenixError) and self._retry(job, error):
                    continue
            with self._changed:
                self._open_jobs -= 1
                self._changed.notify_all()

    def _retry(self, job: Job, error: PhoenixError) -> bool:
        with self._changed:
            self._unreachable = error.status in (None, 200, 404)
            self._changed.notify_all()
        # 409: another run created the same dataset at the same moment.
        if not (error.transient or (error.status == 409 and not job.failures)):
            return False
        time.sleep(min(FIRST_PAUSE_SECONDS * 2 ** min(job.failures, 10), LONGEST_PAUSE_SECONDS))
        job.failures += 1
        # To the back, so that one which always fails cannot hold up the rest.
        self._jobs.put((job.priority + job.failures, next(self._order), job))
        return True
