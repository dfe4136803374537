"""Call the application within a time limit, and turn whatever goes wrong into "could not tell"."""

import asyncio
import inspect
import signal
import threading
import time
from collections.abc import AsyncIterable, Awaitable, Callable, Iterator
from concurrent.futures import wait
from typing import Any, TypeVar

from phoenix2pytest.conversation.objects import plain_chunk
from phoenix2pytest.errors import CouldNotTell, P2PError
from phoenix2pytest.runtime.targets.loops import CLEANUP_SECONDS, DaemonThreads, SharedLoop

T = TypeVar("T")


class _TimedOut(BaseException):
    """Not an Exception, which the application's retry loop would swallow."""


class Invoker:
    """Owns the one event loop of a run, since async clients are bound to their first loop."""

    def __init__(self, timeout: float) -> None:
        self.timeout = timeout
        self._loop: SharedLoop | None = None  # it opens sockets, so only if it is needed
        self._opening = threading.Lock()

    def guard(self, who: str, call: Callable[[], T]) -> T:
        on_main_thread = threading.current_thread() is threading.main_thread()
        limited = _under_alarm if on_main_thread and hasattr(signal, "setitimer") else _in_thread
        try:
            return limited(call, self.timeout)
        except _TimedOut:
            if self._loop and self._loop.is_stuck():
                self._loop = None
            raise CouldNotTell(
                f"{who} timed out after {self.timeout:g} s. --p2p-timeout sets the limit."
            ) from None
        except P2PError as error:
            raise CouldNotTell(str(error)) from None
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # AssertionError, SystemExit and pytest.skip included
            detail = f": {error}" if str(error) else ""
            raise CouldNotTell(f"{who} raised {type(error).__name__}{detail}") from error

    def finish(self, value: object, loop: SharedLoop | None = None) -> object:
        """Await a result. An async stream comes back as an ordinary iterator."""
        if not (inspect.isawaitable(value) or isinstance(value, AsyncIterable)):
            return value
        work = _within(self.timeout, _finished(value))
        try:
            running = asyncio.get_running_loop()
        except RuntimeError:
            running = None
        # An async test holds up its own loop while it waits, and one thread cannot run two.
        chosen = loop if loop and loop.loop is not running else self._own_loop()
        return _in_thread(lambda: chosen.run(work), self.timeout) if running else chosen.run(work)

    def close(self) -> None:
        if self._loop:
            self._loop.close()

    def _own_loop(self) -> SharedLoop:
        with self._opening:
            self._loop = self._loop or SharedLoop()
            return self._loop


async def _finished(value: Any) -> object:
    while inspect.isawaitable(value):
        value = await value
    if hasattr(type(value), "stream_events") and hasattr(value, "final_output"):
        async for _ in value.stream_events():
            pass  # the OpenAI Agents SDK's streamed result is whole once its events are read
    elif hasattr(type(value), "async_response_gen") and not getattr(value, "response", None):
        value = value.async_response_gen()  # LlamaIndex's
    if isinstance(value, AsyncIterable) and not isinstance(value, Iterator):
        return iter([plain_chunk(chunk) async for chunk in value])
    return value


async def _within(seconds: float, work: Awaitable[T]) -> T:
    limit = asyncio.timeout(seconds)
    try:
        async with limit:
            return await work
    finally:
        if limit.expired():
            raise _TimedOut


def _under_alarm(call: Callable[[], T], seconds: float) -> T:
    """Stay on the test's thread, which sqlite connections and other thread-local state need."""
    outer_seconds, outer_interval = signal.getitimer(signal.ITIMER_REAL)
    if 0 < outer_seconds <= seconds:  # pytest-timeout's limit comes first
        return call()
    expired = False

    def interrupt(*_: object) -> None:
        nonlocal expired
        expired = True
        raise _TimedOut

    started = time.monotonic()
    outer_handler = signal.signal(signal.SIGALRM, interrupt)
    try:
        # It repeats, in case the application catches it or hangs again while cleaning up.
        signal.setitimer(signal.ITIMER_REAL, seconds, CLEANUP_SECONDS)
        return call()
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, outer_handler or signal.SIG_DFL)
        if outer_seconds:
            left = max(outer_seconds - (time.monotonic() - started), 0.001)
            signal.setitimer(signal.ITIMER_REAL, left, outer_interval)
        if expired:
            raise _TimedOut


def _in_thread(call: Callable[[], T], seconds: float) -> T:
    future = DaemonThreads().submit(call)
    if not wait([future], seconds).done:
        raise _TimedOut
    return future.result()
