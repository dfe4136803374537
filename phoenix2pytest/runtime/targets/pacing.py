"""A service that says it is busy is asked again, and the whole run slows down for it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import TYPE_CHECKING, TypeVar

from phoenix2pytest.errors import CouldNotTell
from phoenix2pytest.llm.caller import ATTEMPTS, FIRST_BACKOFF_SECONDS, LONGEST_WAIT_SECONDS
from phoenix2pytest.llm.faults import Fault

if TYPE_CHECKING:
    from tenacity import RetryCallState

T = TypeVar("T")

BUSY_STATUSES = (429, 503)
_LONGEST_BACKOFF = 4.0


class Busy(CouldNotTell):
    def __init__(self, message: str, retry_after: float | None) -> None:
        super().__init__(message)
        self.retry_after = retry_after or 0.0


class Pace:
    """Shared by all calls to one service."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._under_way = 0
        self._room = float("inf")
        """How many calls at once the service is thought to take."""
        self._paused_until = 0.0
        self._answers = 0
        self._is_down = False
        """One call waited in vain, so the others do not wait until there is an answer."""

    def call(self, send: Callable[[], T]) -> T:
        """`send` raises `Busy` for another try."""
        from tenacity import Retrying, retry_if_exception_type, wait_exponential_jitter

        answers_at_refusal: list[int] = []

        def is_hopeless(state: "RetryCallState") -> bool:
            answers_at_refusal.append(self._answers)
            if (delay := _delay(state)) > LONGEST_WAIT_SECONDS:
                return True
            # A try does not count if others were served after it: this call is only in a queue.
            tries = answers_at_refusal.count(self._answers)
            is_overdue = (state.seconds_since_start or 0) + delay > LONGEST_WAIT_SECONDS
            self._is_down |= (is_overdue and tries > 1) if delay else tries >= ATTEMPTS[Fault.RATE]
            return self._is_down

        backoff = wait_exponential_jitter(FIRST_BACKOFF_SECONDS, _LONGEST_BACKOFF, jitter=0.25)
        retrying = Retrying(
            retry=retry_if_exception_type(Busy),
            wait=lambda state: max(_delay(state), backoff(state)),
            stop=is_hopeless,
            before_sleep=self._pause,
            reraise=True,
        )
        return retrying(self._turn()(send))

    def _pause(self, state: "RetryCallState") -> None:
        self._paused_until = max(self._paused_until, monotonic() + _delay(state))

    @contextmanager
    def _turn(self) -> Iterator[None]:
        with self._changed:
            while (pause := self._paused_until - monotonic()) > 0 or self._is_full:
                self._changed.wait(pause if pause > 0 else None)
            self._under_way += 1
        try:
            yield
        except Busy:
            self._room = max(min(self._room, self._under_way - 1), 1)
            raise
        else:
            self._answers += 1
            self._room += 1 / self._room
            self._is_down = False
        finally:
            with self._changed:
                self._under_way -= 1
                self._changed.notify_all()

    @property
    def _is_full(self) -> bool:
        return self._under_way + 1 > self._room


def _delay(state: "RetryCallState") -> float:
    refusal = state.outcome.exception() if state.outcome else None
    return refusal.retry_after if isinstance(refusal, Busy) else 0.0
