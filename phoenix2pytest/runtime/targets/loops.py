"""Run an async application from ordinary tests."""

import asyncio
import contextvars
import sys
import threading
from collections.abc import Awaitable, Callable, Generator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

import pytest

T = TypeVar("T")

CLEANUP_SECONDS = 1.0
_HANDOVER_SECONDS = 0.01


class DaemonThreads(ThreadPoolExecutor):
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


class SharedLoop:
    """An event loop with no thread of its own: whichever thread is waiting for it runs it."""

    def __init__(self, loop: asyncio.AbstractEventLoop | None = None) -> None:
        self.loop = loop or asyncio.new_event_loop()
        self._driver = threading.Lock()
        if loop is None:
            self.loop.set_default_executor(DaemonThreads())

    def run(self, work: Awaitable[T]) -> T:
        outcome: Future[T] = Future()

        async def deliver() -> None:
            try:
                outcome.set_result(await work)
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
        turned = threading.Event()  # as it does while another call runs it
        self.loop.call_soon_threadsafe(turned.set)
        if free := self._driver.acquire(timeout=CLEANUP_SECONDS):
            self._driver.release()
        return not (free or turned.is_set())

    def close(self) -> None:
        if not self._driver.acquire(blocking=False):
            return  # a call that Ctrl-C left behind is running it
        if tasks := asyncio.all_tasks(self.loop):
            for task in tasks:
                task.cancel()
            self.loop.run_until_complete(asyncio.wait(tasks, timeout=CLEANUP_SECONDS))
        self.loop.close()


class FixtureLoops:
    """A plugin that notes the loop on which pytest-asyncio or anyio made each `p2p_target`.

    The clients that an async fixture opens work on that loop only.
    """

    def __init__(self) -> None:
        self._by_fixture: dict[str, asyncio.AbstractEventLoop] = {}
        self._by_target: dict[int, SharedLoop | None] = {}

    def of(self, target: object) -> SharedLoop | None:
        return self._by_target.get(id(target))

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(
        self, request: pytest.FixtureRequest
    ) -> Generator[None, object, object]:
        value = yield
        loop = value.get_loop() if isinstance(value, asyncio.Runner) else value
        if isinstance(loop, asyncio.AbstractEventLoop) and request.fixturename:
            self._by_fixture.pop(request.fixturename, None)  # the newest goes last
            self._by_fixture[request.fixturename] = loop
        elif request.fixturename == "p2p_target":
            in_use = [
                each
                for name, each in self._by_fixture.items()
                if name in request.fixturenames and not each.is_closed()
            ]
            if "anyio_backend" in request.fixturenames and (loop := _anyio_loop()):
                in_use.append(loop)
            self._by_target[id(value)] = SharedLoop(in_use[-1]) if in_use else None
        return value


def _anyio_loop() -> asyncio.AbstractEventLoop | None:
    """anyio keeps one loop while any of its fixtures is alive, and no fixture gives it."""
    runner: Any = getattr(sys.modules.get("anyio.pytest_plugin"), "_current_runner", None)
    return runner.get_loop() if hasattr(runner, "get_loop") else None  # trio's has none
