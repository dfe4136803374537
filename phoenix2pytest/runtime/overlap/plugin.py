"""Queue the tests that follow the running one, and hand each its samples when its turn comes."""

import threading
import time
from collections.abc import Callable, Generator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from typing import Any

import pytest

from phoenix2pytest.errors import CouldNotTell, P2PError
from phoenix2pytest.runtime import options, recording
from phoenix2pytest.runtime.asking import ASKER, AskApp, AskAppAside
from phoenix2pytest.runtime.lookup import case_of
from phoenix2pytest.runtime.overlap.plain import Body, obstacle, plain_body, share_set_up
from phoenix2pytest.runtime.overlap.samplers import Order, SampleJob, Samplers
from phoenix2pytest.runtime.samples import TALLY, Sample, Sampling
from phoenix2pytest.runtime.targets.target import Target

# Room to carry on behind a slow test. A run that stops at a failure would waste it.
_QUEUED_PER_THREAD = 5


@dataclass
class _Queued:
    order: Order
    body: Body


class Overlap:
    def __init__(
        self,
        session: pytest.Session,
        plan_of: Callable[[pytest.Item], Sampling],
        asker_for: Callable[[pytest.Item, Target], AskApp],
    ) -> None:
        self._items, config = session.items, session.config
        self._positions = {item: position for position, item in enumerate(self._items)}
        self._plan_of, self._asker_for = plan_of, asker_for
        self._is_asked_for = options.setting(config, "p2p_concurrency") is not None
        self._is_debugged = any(config.getoption(name, False) for name in ("usepdb", "trace"))
        self._samplers = Samplers(options.concurrency(config))
        self._queued: dict[pytest.Item, _Queued] = {}
        self._looked_up_to = 0
        self._calls_in_process = False
        self._time_limit: float | None = None
        # An xdist worker is not told which tests it will get.
        self._knows_order = not hasattr(config, "workerinput")
        stops_early = config.getoption("maxfail") or config.getoption("stepwise", False)
        self._depth = 1 if stops_early else _QUEUED_PER_THREAD
        self._slowed_by = ""

    def advice(self, item: pytest.Item) -> str:
        """Why a test waited by itself, where the user can do something about it."""
        asker = item.stash.get(ASKER, None)
        if not asker or not self._knows_order or self._samplers.limit == 1:
            return ""
        if why := obstacle(item):
            return f"They could not overlap, because {why}."
        if not self._may_overlap(asker.target) and plain_body(item):
            return (
                "If the function is safe to call from several threads, add"
                f" --p2p-concurrency {options.DEFAULT_CONCURRENCY}."
            )
        return ""

    @pytest.hookimpl(optionalhook=True, wrapper=True)
    def pytest_timeout_set_timer(self, settings: Any) -> Generator[None, object, object]:
        self._time_limit = settings.timeout
        return (yield)

    @pytest.hookimpl(tryfirst=True)
    def pytest_pyfunc_call(self, pyfuncitem: pytest.Function) -> bool | None:
        """Called once for each sample. None leaves it to pytest."""
        item, asker = pyfuncitem, pyfuncitem.stash.get(ASKER, None)
        if not asker or TALLY not in item.stash:
            return None
        if not (number := len(item.stash[TALLY].samples)):
            self._queue_from(item, asker)
        if not (queued := self._queued.get(item)):
            return None
        job = self._samplers.wait_for(queued.order, number)
        assert job.sample
        if any(question.reply is None for question in job.sample.questions):
            self._repeat_alone(item, queued.body, job)
        elif self._time_limit and job.stop - job.start > self._time_limit:
            raise CouldNotTell(f"Timeout (>{self._time_limit}s) from pytest-timeout.")
        else:
            asker.adopt(job.sample.questions)
        if job.sample.error:
            raise job.sample.error
        return True

    @pytest.hookimpl(wrapper=True, trylast=True)  # innermost, so that all others see these times
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        """A test took as long as its samples did, not as long as pytest waited for them."""
        report = yield
        queued = self._queued.get(item) if call.when == "call" else None
        if queued and (jobs := queued.order.jobs):
            report.start = min(job.start for job in jobs)
            report.stop = max(job.stop or call.stop for job in jobs)
            report.duration = report.stop - report.start
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_teardown(self, item: pytest.Item, nextitem: pytest.Item | None) -> None:
        self._time_limit = None
        self._withdraw(*([item] if nextitem else self._queued))
        if self._queued:
            self._samplers.resume()
        elif nextitem or self._calls_in_process:
            self._samplers.wait_until_idle()  # before fixtures go, or a test of another kind runs

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        self._withdraw(*self._queued)

    def pytest_terminal_summary(self, terminalreporter: "pytest.TerminalReporter") -> None:
        if self._slowed_by:
            terminalreporter.line(
                f"{self._slowed_by} got a reply only when it was asked again by itself, so"
                f" --p2p-concurrency was lowered to {self._samplers.limit}.",
                yellow=True,
            )

    def _may_overlap(self, target: Target) -> bool:
        is_allowed = target.is_remote or self._is_asked_for
        return is_allowed and self._samplers.limit > 1 and not self._is_debugged

    def _queue_from(self, running: pytest.Item, asker: AskApp) -> None:
        """Its fixtures are set up, and serve the tests that follow until one differs."""
        target = asker.target
        is_mid_session = bool(asker.questions)  # a fixture has begun the conversation
        if not self._may_overlap(target) or is_mid_session or running not in self._positions:
            return
        is_alone = not self._knows_order or bool(obstacle(running))
        if is_alone and self._plan_of(running).min_passes == 1:
            return
        self._calls_in_process = not target.is_remote
        if not (running in self._queued or self._queue(running, target)) or is_alone:
            return
        self._looked_up_to = max(self._looked_up_to, self._positions[running] + 1)
        while len(self._queued) < self._samplers.limit * self._depth:
            if self._looked_up_to == len(self._items):
                return
            item = self._items[self._looked_up_to]
            if not share_set_up(running, item) or obstacle(item):
                return
            if not (item.get_closest_marker("skip") or self._queue(item, target)):
                return
            self._looked_up_to += 1

    def _queue(self, item: pytest.Item, target: Target) -> bool:
        if not (body := plain_body(item)):
            return False
        try:
            case_of(item)
        except P2PError:  # the test reports that in its turn
            return False
        asker = self._asker_for(item, target)
        if asker.staging and asker.staging.shifts_clock:  # the process has only one
            return False
        take = partial(_take_sample, body, asker, recording.on_behalf_of(item))
        order = Order(self._positions[item], self._plan_of(item), take)
        self._queued[item] = _Queued(order, body)
        self._samplers.add(order)
        return True

    def _repeat_alone(self, item: pytest.Item, body: Body, job: SampleJob) -> None:
        """The other calls may be why the application failed, so the serial result counts."""
        asker = item.stash[ASKER]
        with self._samplers.held_back():
            job.start, job.stop = time.time(), 0.0
            job.sample = _run(body, asker)
            job.stop = time.time()
            if all(question.reply is not None for question in asker.questions):
                self._samplers.limit = max(self._samplers.limit // 2, 1)
                self._slowed_by = self._slowed_by or item.nodeid

    def _withdraw(self, *items: pytest.Item) -> None:
        for item in items:
            if queued := self._queued.pop(item, None):
                self._samplers.withdraw(queued.order)


def _take_sample(
    body: Body,
    asker: AskApp,
    recorded: Callable[[], AbstractContextManager[None]],
    withdrawn: threading.Event,
) -> Sample:
    with recorded():
        return _run(body, AskAppAside(asker, withdrawn))


def _run(body: Body, asker: AskApp) -> Sample:
    try:
        body(ask_app=asker)
    except BaseException as error:  # noqa: BLE001 (raised in the test's turn)
        return Sample(asker.questions, error)
    return Sample(asker.questions, None)
