"""Queue the tests that follow the running one, and hand each its samples when its turn comes."""

import time
from collections.abc import Generator
from itertools import pairwise
from typing import Any

import pytest

from phoenix2pytest.errors import CouldNotTell
from phoenix2pytest.runtime import options, recording
from phoenix2pytest.runtime.asking import ASKER, AskApp, staging_of
from phoenix2pytest.runtime.overlap.plain import obstacle, plain_body, share_set_up
from phoenix2pytest.runtime.overlap.samplers import Order, Samplers, TimedSample
from phoenix2pytest.runtime.samples import TALLY, sampling_of
from phoenix2pytest.runtime.targets.target import Target

# Room to carry on behind a slow test. A run that stops at a failure would waste it.
_QUEUED_PER_THREAD = 5
_NOTICEABLE_SECONDS = 0.05


class Overlap:
    def __init__(self, session: pytest.Session) -> None:
        config, items = session.config, session.items
        # An xdist worker is not told which tests it will get.
        self._next = {} if hasattr(config, "workerinput") else dict(pairwise([*items, None]))
        self._is_asked_for = options.setting(config, "p2p_concurrency") is not None
        is_debugged = any(config.getoption(name, False) for name in ("usepdb", "trace"))
        self._samplers = Samplers(1 if is_debugged else options.concurrency(config))
        stops_early = config.getoption("maxfail") or config.getoption("stepwise", False)
        self._depth = 1 if stops_early else _QUEUED_PER_THREAD
        self._time_limit: float | None = None
        self._slowed_by = ""

    def advice(self, item: pytest.Item, call: pytest.CallInfo[None]) -> str:
        """Why a test waited by itself, where the user can do something about it."""
        asker, waited = item.stash.get(ASKER, None), call.duration > _NOTICEABLE_SECONDS
        if not (asker and waited and self._next and self._samplers.limit > 1):
            return ""
        if why := obstacle(item):
            return f"They could not overlap, because {why}."
        if self._may_overlap(asker.target) or not plain_body(item):
            return ""
        option = f"--p2p-concurrency {options.DEFAULT_CONCURRENCY}"
        return f"If the function is safe to call from several threads, add {option}."

    @pytest.hookimpl(optionalhook=True, wrapper=True)
    def pytest_timeout_set_timer(self, settings: Any) -> Generator[None, object, object]:
        self._time_limit = settings.timeout
        return (yield)

    @pytest.hookimpl(tryfirst=True)
    def pytest_pyfunc_call(self, pyfuncitem: pytest.Function) -> bool | None:
        """Called once for each sample. None leaves it to pytest."""
        if not (asker := pyfuncitem.stash.get(ASKER, None)):
            return None
        tally = pyfuncitem.stash[TALLY]
        is_fresh = not (tally.samples or tally.running.questions)  # a fixture may have asked
        if is_fresh and self._may_overlap(asker.target):
            self._queue_from(pyfuncitem, asker.target)
        if not (order := self._samplers.orders.get(pyfuncitem)):
            return None
        sample = self._samplers.wait_for(order, len(tally.samples))
        replies = [each.reply for each in sample.questions if each.reply is not None]
        if len(replies) < len(sample.questions):
            sample = self._repeat_alone(order, asker)
        elif self._time_limit and sample.stop - sample.start > self._time_limit:
            raise CouldNotTell(f"Timeout (>{self._time_limit}s) from pytest-timeout.")
        else:
            tally.running.questions = sample.questions
            for reply in replies:
                asker.publish(reply)
        if sample.error:
            raise sample.error
        return True

    @pytest.hookimpl(wrapper=True, trylast=True)  # innermost, so that all others see these times
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        """A test took as long as its samples did, not as long as pytest waited for them."""
        report = yield
        if call.when == "call" and (order := self._samplers.orders.get(item)) and order.samples:
            report.start = min(sample.start for sample in order.samples)
            report.stop = max(sample.stop or call.stop for sample in order.samples)
            report.duration = report.stop - report.start
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_teardown(self, item: pytest.Item, nextitem: pytest.Item | None) -> None:
        self._time_limit, asker = None, item.stash.get(ASKER, None)
        self._samplers.withdraw(*([item] if nextitem else self._samplers.orders))
        if not self._samplers.orders and (nextitem or (asker and not asker.target.is_remote)):
            self._samplers.wait_until_idle()  # before fixtures go, or a test of another kind runs

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        self._samplers.withdraw(*self._samplers.orders)

    def pytest_terminal_summary(self, terminalreporter: "pytest.TerminalReporter") -> None:
        if self._slowed_by:
            lowered = f"--p2p-concurrency was lowered to {self._samplers.limit}"
            why = f"{self._slowed_by} got a reply only when it was asked again by itself"
            terminalreporter.line(f"{why}, so {lowered}.", yellow=True)

    def _may_overlap(self, target: Target) -> bool:
        return (target.is_remote or self._is_asked_for) and self._samplers.limit > 1

    def _queue_from(self, running: pytest.Item, target: Target) -> None:
        """Its fixtures are set up, and serve the tests that follow until one differs."""
        orders = self._samplers.orders
        if not self._next or obstacle(running):
            if sampling_of(running).min_passes > 1:
                self._queue(running, target)
            return
        if running not in orders:
            others_wait = bool(orders)  # as when a plugin runs a test again
            if not self._queue(running, target) or others_wait:
                return
        item = self._next.get(next(reversed(orders)))
        while item and len(orders) < self._samplers.limit * self._depth:
            if not share_set_up(running, item) or obstacle(item):
                return
            if not (item.get_closest_marker("skip") or self._queue(item, target)):
                return
            item = self._next[item]

    def _queue(self, item: pytest.Item, target: Target) -> bool:
        body, staging = plain_body(item), staging_of(item)
        if not body or (staging and staging.shifts_clock):  # the process has only one clock
            return False
        order = Order(sampling_of(item), body, target, recording.on_behalf_of(item))
        self._samplers.add(item, order)
        return True

    def _repeat_alone(self, order: Order, asker: AskApp) -> TimedSample:
        """The other calls may be why the application failed, so the serial result counts."""
        tally = asker.item.stash[TALLY]
        with self._samplers.held_back():
            sample = order.samples[len(tally.samples)] = TimedSample(tally.running.questions)
            sample.take(order.body, asker)
            sample.stop = time.time()
            if all(question.reply is not None for question in sample.questions):
                self._samplers.limit = max(self._samplers.limit // 2, 1)
                self._slowed_by = self._slowed_by or asker.item.nodeid
        return sample
