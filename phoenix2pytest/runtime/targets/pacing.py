"""A service that says it is busy is asked again, and the whole run slows down for it."""

import threading
from collections.abc import Callable
from time import sleep

from phoenix2pytest.errors import CouldNotTell
from phoenix2pytest.reply import Reply
from phoenix2pytest.retries import monotonic

_FIRST_WAIT_SECONDS = 0.5
_PATIENCE_SECONDS = 10
_PATIENCE_IF_ASKED_SECONDS = 90  # long enough for a quota per minute to come back


class Busy(CouldNotTell):
    retry_after: float | None = None


class Pace:
    """Shared by all calls to one service."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._under_way, self._paused_until = 0, 0.0
        self._room = float("inf")
        """How many calls at once the service is thought to take."""
        self._busy_since: float | None = None
        """Any answer resets it: a call that is refused while others are served is in a queue."""

    def call(self, send: Callable[[], Reply]) -> Reply:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._under_way + 1 <= self._room)
                self._under_way += 1
            try:
                sleep(max(self._paused_until - monotonic(), 0))
                reply = send()
                self._room, self._busy_since = self._room + 1 / self._room, None
                return reply
            except Busy as busy:
                delay = self._delay_after(busy)
            finally:
                with self._changed:
                    self._under_way -= 1
                    self._changed.notify_all()
            sleep(delay)

    def _delay_after(self, busy: Busy) -> float:
        """What the service asks for, or else twice the last. Raises once that is too long."""
        self._room = max(min(self._room, self._under_way - 1), 1)
        now, asked = monotonic(), busy.retry_after or 0
        self._busy_since = since = self._busy_since or now
        delay = max(asked, _FIRST_WAIT_SECONDS) if asked > 0 else now - since + _FIRST_WAIT_SECONDS
        if now - since + delay > (_PATIENCE_IF_ASKED_SECONDS if asked > 0 else _PATIENCE_SECONDS):
            raise busy
        self._paused_until = max(self._paused_until, now + asked)
        return delay
