"""Call the application, sync or async, within a time limit. What goes wrong is "could not tell"."""

import asyncio
import contextvars
import inspect
import signal
import sys
import threading
from collections.abc import AsyncIterable, Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from typing import Any, TypeVar

import pytest

from phoenix2pytest.conversation.objects import plain_chunk
from phoenix2pytest.errors import CouldNotTell, P2PError
from phoenix2pytest.retries import monotonic

T = TypeVar("T")

_CLEANUP_SECONDS = 1.0
_HANDOVER_SECONDS = 0.01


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
            message = f"{who} timed out after {self.timeout:g} s. --p2p-timeout sets the limit."
            raise CouldNotTell(message) from None
        except (CouldNotTell, KeyboardInterrupt):
            raise
        except P2PError as error:
            raise CouldNotTell(str(error)) from None
        except BaseException as error:  # AssertionError, SystemExit and pytest.skip included
            detail = f": {error}" if str(error) else ""
            raise CouldNotTell(f"{who} raised {type(error).__name__}{detail}") from error

    def finish(self, value: object, loop: "SharedLoop | None" = None) -> object:
        """Await a result. An async stream comes back as an ordinary iterator."""
        if not (inspect.isawaitable(value) or isinstance(value, AsyncIterable)):
            return value
        # An async test holds up its own loop while it waits, and one thread cannot run two.
        held_up = asyncio._get_running_loop()
        if loop is None or loop.loop is held_up:
            with self._opening:
                loop = self._loop = self._loop or SharedLoop()
        run = partial(loop.run, value, self.timeout + _CLEANUP_SECONDS)  # `guard` reports it first
        return _in_thread(run, self.timeout) if held_up else run()

    def close(self) -> None:
        if self._loop:
            self._loop.close()


class SharedLoop:
    """An event loop with no thread of its own: whichever thread is waiting for it runs it."""

    def __init__(self, loop: asyncio.AbstractEventLoop | None = None) -> None:
        self.loop = loop or asyncio.new_event_loop()
        self._driver = threading.Lock()
        if loop is None:
            self.loop.set_default_executor(_DaemonThreads())

    def run(self, value: object, seconds: float) -> object:
        outcome: Future[object] = Future()

        async def deliver() -> None:
            try:
                async with asyncio.timeout(seconds):
                    outcome.set_result(await _finished(value))
            except BaseException as error:  # noqa: BLE001
                outcome.set_exception(error)

        task = asyncio.run_coroutine_threadsafe(deliver(), self.loop)
        try:
            while not outcome.done():
                if self._driver.acquire(timeout=_HANDOVER_SECONDS):
                    try:
                        self.loop.run_until_complete(asyncio.wrap_future(task, loop=self.loop))
                    finally:
                        self._driver.release()
        finally:
            task.cancel()
        return outcome.result()

    def is_stuck(self) -> bool:
        """Whether a call that was given up on still blocks the loop."""
        turned = threading.Event()
        self.loop.call_soon_threadsafe(turned.set)
        return self._driver.locked() and not turned.wait(_CLEANUP_SECONDS) and self._driver.locked()

    def close(self) -> None:
        if self._driver.acquire(blocking=False):  # else a call that Ctrl-C left behind runs it
            if cancelled := [task for task in asyncio.all_tasks(self.loop) if task.cancel()]:
                self.loop.run_until_complete(asyncio.wait(cancelled, timeout=_CLEANUP_SECONDS))
            self.loop.close()


class FixtureLoops:
    """A plugin that notes the loop on which pytest-asyncio or anyio made each `p2p_target`.

    The clients that an async fixture opens work on that loop only.
    """

    def __init__(self) -> None:
        self.of: dict[int, SharedLoop | None] = {}
        """By the id of the fixture's value."""
        self._by_fixture: dict[str | None, asyncio.AbstractEventLoop] = {}

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, request: pytest.FixtureRequest) -> Generator[None, Any, Any]:
        value = yield
        loop = value.get_loop() if isinstance(value, asyncio.Runner) else value
        if isinstance(loop, asyncio.AbstractEventLoop):
            self._by_fixture.pop(request.fixturename, None)  # the newest goes last
            self._by_fixture[request.fixturename] = loop
        elif request.fixturename == "p2p_target":
            names = request.fixturenames
            loops = [loop for name, loop in self._by_fixture.items() if name in names]
            # anyio keeps one loop while any of its fixtures is alive, and no fixture gives it.
            runner: Any = getattr(sys.modules.get("anyio.pytest_plugin"), "_current_runner", None)
            if "anyio_backend" in names and hasattr(runner, "get_loop"):  # trio's has none
                loops.append(runner.get_loop())
            loops = [loop for loop in loops if not loop.is_closed()]
            self.of[id(value)] = SharedLoop(loops[-1]) if loops else None
        return value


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


def _under_alarm(call: Callable[[], T], seconds: float) -> T:
    """Stay on the test's thread, which sqlite connections and other thread-local state need."""
    outer_seconds, outer_interval = signal.getitimer(signal.ITIMER_REAL)
    if 0 < outer_seconds <= seconds:  # pytest-timeout's limit comes first
        return call()

    def interrupt(*_: object) -> None:
        raise _TimedOut

    started, outer_handler = monotonic(), signal.signal(signal.SIGALRM, interrupt)
    try:
        # It repeats, in case the application catches it or hangs again while cleaning up.
        signal.setitimer(signal.ITIMER_REAL, seconds, _CLEANUP_SECONDS)
        return call()
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, outer_handler or signal.SIG_DFL)
        took = monotonic() - started
        if outer_seconds:
            signal.setitimer(signal.ITIMER_REAL, max(outer_seconds - took, 0.001), outer_interval)
        if took >= seconds:
            raise _TimedOut


def _in_thread(call: Callable[[], T], seconds: float) -> T:
    future = _DaemonThreads().submit(call)
    if not wait([future], seconds).done:
        raise _TimedOut
    return future.result()


class _DaemonThreads(ThreadPoolExecutor):
    """A job that hangs in an ordinary executor keeps Python from exiting."""

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        future: Future[T] = Future()

        def work() -> None:
            try:
                future.set_result(fn(*args, **kwargs))
            except BaseException as error:  # noqa: BLE001
                future.set_exception(error)

        future.set_running_or_notify_cancel()
        threading.Thread(target=contextvars.copy_context().run, args=[work], daemon=True).start()
        return future
