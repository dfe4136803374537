"""Call the application within a time limit, and turn whatever goes wrong into "could not tell"."""

import asyncio
import contextvars
import inspect
import signal
import threading
import time
from collections.abc import AsyncIterable, Awaitable, Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, TypeVar

from phoenix2pytest.errors import CouldNotTell, P2PError

T = TypeVar("T")

_CLEANUP_SECONDS = 1.0


class _TimedOut(BaseException):
    """Not an Exception, which the application's retry loop would swallow."""


class _DaemonThreads(ThreadPoolExecutor):
    """A job that hangs in an ordinary executor keeps Python from exiting."""

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        future: Future[T] = Future()

        def work() -> None:
            try:
                future.set_result(fn(*args, **kwargs))
            except BaseException as error:
                future.set_exception(error)

        future.set_running_or_notify_cancel()
        threading.Thread(target=contextvars.copy_context().run, args=[work], daemon=True).start()
        return future


class Caller:
    """Owns the one event loop of a run, since async clients are bound to their first loop."""

    def __init__(self, timeout: float) -> None:
        self.timeout = timeout
        self._loop: asyncio.AbstractEventLoop | None = None
        self._loop_lock = threading.Lock()

    def guard(self, who: str, call: Callable[[], T]) -> T:
        on_main_thread = threading.current_thread() is threading.main_thread()
        limited = _under_alarm if on_main_thread and hasattr(signal, "setitimer") else _in_thread
        try:
            return limited(call, self.timeout)
        except _TimedOut:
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

    def finish(self, value: object, loop: asyncio.AbstractEventLoop | None = None) -> object:
        """Await a result. An async stream comes back as an ordinary iterator."""
        if not (inspect.isawaitable(value) or isinstance(value, AsyncIterable)):
            return value
        if loop is None or loop.is_running() or loop.is_closed():
            loop = self._own_loop()
        work = _within(self.timeout, _finished(value))
        try:
            asyncio.get_running_loop()
        except RuntimeError:
            pass
        else:  # an async test, and loops cannot be nested in one thread
            return _in_thread(lambda: self._run(loop, work), self.timeout + _CLEANUP_SECONDS)
        return self._run(loop, work)

    def close(self) -> None:
        if self._loop is None or self._loop.is_running():
            return
        if tasks := asyncio.all_tasks(self._loop):
            for task in tasks:
                task.cancel()
            self._loop.run_until_complete(asyncio.wait(tasks, timeout=_CLEANUP_SECONDS))
        self._loop.close()

    def _own_loop(self) -> asyncio.AbstractEventLoop:
        if self._loop is None:
            self._loop = asyncio.new_event_loop()
            self._loop.set_default_executor(_DaemonThreads())
        return self._loop

    def _run(self, loop: asyncio.AbstractEventLoop, work: Awaitable[T]) -> T:
        with self._loop_lock:
            task = asyncio.ensure_future(work, loop=loop)
            try:
                return loop.run_until_complete(task)
            finally:
                task.cancel()


async def _finished(value: object) -> object:
    while inspect.isawaitable(value):
        value = await value
    if isinstance(value, AsyncIterable) and not isinstance(value, Iterator):
        return iter([chunk async for chunk in value])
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
        signal.setitimer(signal.ITIMER_REAL, seconds, _CLEANUP_SECONDS)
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
    future = _DaemonThreads().submit(call)
    if not wait([future], seconds).done:
        raise _TimedOut
    return future.result()
