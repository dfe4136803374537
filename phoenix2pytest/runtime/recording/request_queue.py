"""Run requests side by side, retry failed ones, and notice when the server makes no progress."""

import threading
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property, partial
from time import monotonic

import httpx

from phoenix2pytest.errors import P2PError, PhoenixError
from phoenix2pytest.phoenix.client import PhoenixClient
from phoenix2pytest.phoenix.connection import Connection
from phoenix2pytest.retries import retried

THREADS = 16
PATIENCE_SECONDS = 6.0
"""How long a server may go without completing any request before we stop waiting for it."""
PATIENCE_IF_SLOW_SECONDS = 8.5
"""The most that it grows to, so that a server which hangs costs a run under ten seconds."""
PATIENCE_IF_DOWN_SECONDS = 1.0
FIRST_PAUSE_SECONDS = 0.1
TRIES_IN_A_ROW = 4

Job = Callable[[], object]
"""It must be safe to repeat."""


class RequestQueue:
    def __init__(self, connect: Callable[[], Connection], patience: float = PATIENCE_SECONDS):
        self._connect, self._least_patience = connect, patience
        self._changed = threading.Condition()
        self._jobs: deque[Job] = deque()
        self._deferred: list[Job] = []
        self._workers = 0
        self._problems: dict[Job, str] = {}
        self._answered: set[int] = set()
        self._last_progress = self._slowest_answer = 0.0
        self._unreachable = self._stopped = False
        self._opened = ExitStack()

    @cached_property
    def client(self) -> PhoenixClient:
        """The first job makes it, so a wrong setting is reported like any other problem."""
        timeout = THREADS * PATIENCE_IF_SLOW_SECONDS  # a server may take requests one at a time
        client = PhoenixClient(self._connect(), timeout=timeout, attempts=1)
        client.on_answer = self._note_answer
        return self._opened.enter_context(client)

    @property
    def problem(self) -> str:
        """Why something has not arrived."""
        silence = "Phoenix stopped answering, or the upload was interrupted."
        return [silence, *self._problems.values()][-1]

    @property
    def was_answered(self) -> bool:
        return bool(self._answered)

    @property
    def found_nothing(self) -> bool:
        """Whether there is no sign of a Phoenix at the address."""
        return self._unreachable and not self._answered

    def add(self, job: Job) -> None:
        with self._changed:
            self._jobs.append(job)
            if not self._workers:
                self._last_progress = monotonic()
            if self._workers < THREADS:
                self._workers += 1
                # A daemon, since it may be stuck in a request when we leave.
                threading.Thread(target=self._work, daemon=True).start()

    def defer(self, job: Job) -> None:
        """For a job to call: run this one when no other is left."""
        with self._changed:
            self._deferred.append(job)

    def finish(self) -> None:
        """Stop when all is done, however long that takes, or when the server is stuck."""
        with self._changed:
            while self._workers and not self._stopped:
                if (seconds := self._last_progress + self._patience() - monotonic()) <= 0:
                    break
                self._changed.wait(seconds)
        self.stop()
        self._opened.close()

    def stop(self) -> None:
        with self._changed:
            self._stopped = True
            self._changed.notify_all()

    def _patience(self) -> float:
        if self.found_nothing:
            return PATIENCE_IF_DOWN_SECONDS if self.client.connection.configured else 0.0
        # Until its first answer, any server may be a slow one.
        slowest = self._slowest_answer or PATIENCE_IF_SLOW_SECONDS
        return max(self._least_patience, min(2 * slowest, PATIENCE_IF_SLOW_SECONDS))

    def _note_answer(self, response: httpx.Response) -> None:
        self._slowest_answer = max(self._slowest_answer, response.elapsed.total_seconds())
        # A job that keeps failing repeats the requests before the failure, which is no progress.
        if (request := hash((response.url, response.request.content))) not in self._answered:
            self._answered.add(request)
            self._last_progress = monotonic()

    def _work(self) -> None:
        while job := self._next_job():
            try:
                delay_after = partial(self._note_failure, job)
                retried(job, delay_after, FIRST_PAUSE_SECONDS, TRIES_IN_A_ROW)
                self._problems.pop(job, None)
            except Exception as error:  # noqa: BLE001 - whatever it is, the results must be kept
                if isinstance(error, PhoenixError) and error.transient:
                    self.defer(job)  # so that one which always fails cannot hold up the rest

    def _next_job(self) -> Job | None:
        with self._changed:
            if self._workers == 1 and not self._jobs:
                while self._deferred:
                    self.add(self._deferred.pop())
            if self._jobs and not self._stopped:
                return self._jobs.popleft()
            self._workers -= 1
            self._changed.notify_all()
            return None

    def _note_failure(self, job: Job, error: BaseException) -> float | None:
        """Returns the least delay before another try, or None if there is to be none."""
        with self._changed:
            if self._stopped:
                return None
            known = isinstance(error, P2PError)
            self._problems[job] = str(error) if known else f"Recording failed ({error!r})."
            if not isinstance(error, PhoenixError):
                return None
            self._unreachable = error.status in (None, 200, 404)
            self._changed.notify_all()
            # 409: another run created the same dataset at the same moment.
            return 0 if error.transient or error.status == 409 else None
