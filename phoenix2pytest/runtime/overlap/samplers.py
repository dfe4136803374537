"""Threads that take the samples of queued tests: the earliest test first, and none in vain."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import Context, copy_context
from dataclasses import dataclass, field

from phoenix2pytest.runtime.samples import Sample, Sampling, Tally


@dataclass(eq=False)
class SampleJob:
    """One sample, from the moment at which a thread starts on it."""

    start: float = field(default_factory=time.time)
    stop: float = 0.0
    sample: Sample | None = None


@dataclass(eq=False)
class Order:
    """The samples of one test."""

    position: int
    plan: Sampling
    take_sample: Callable[[threading.Event], Sample]
    """Is given `withdrawn`, and never raises."""
    context: Context = field(default_factory=copy_context)
    withdrawn: threading.Event = field(default_factory=threading.Event)
    jobs: list[SampleJob] = field(default_factory=list)

    @property
    def needs_another(self) -> bool:
        """Not if the samples under way would decide it by passing."""
        done = Tally(self.plan, [job.sample for job in self.jobs if job.sample])
        hoped_for = done.passes + len(self.jobs) - len(done.samples)
        wanted = len(self.jobs) < self.plan.samples and hoped_for < self.plan.min_passes
        return wanted and not done.finished


class Samplers:
    def __init__(self, limit: int) -> None:
        self.limit = limit
        self._orders: list[Order] = []
        self._running: set[SampleJob] = set()
        self._held = False
        self._changed = threading.Condition()

    def add(self, order: Order) -> None:
        with self._changed:
            self._orders = sorted([*self._orders, order], key=lambda each: each.position)
            self._start_more()

    def withdraw(self, order: Order) -> None:
        """Its samples make no further call."""
        order.withdrawn.set()
        with self._changed:
            self._orders.remove(order)

    def wait_for(self, order: Order, number: int) -> SampleJob:
        with self._changed:
            try:
                self._changed.wait_for(lambda: any(job.sample for job in order.jobs[number:][:1]))
            except BaseException:  # a time limit for the test: what hangs must not hold up others
                self._running -= set(order.jobs)
                raise
            return order.jobs[number]

    def wait_until_idle(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._running)

    @contextmanager
    def held_back(self) -> Iterator[None]:
        """No sample runs during the block."""
        self._held = True
        try:
            self.wait_until_idle()
            yield
        finally:
            with self._changed:
                self._held = False
                self._start_more()

    def resume(self) -> None:
        with self._changed:
            self._start_more()

    def _start_more(self) -> None:
        for order in self._orders:
            if self._held or len(self._running) >= self.limit:
                return
            while len(self._running) < self.limit and order.needs_another:
                order.jobs.append(job := SampleJob())
                self._running.add(job)
                # A daemon, so that Ctrl-C does not wait for the application.
                run = order.context.copy().run
                threading.Thread(target=run, args=[self._work, order, job], daemon=True).start()

    def _work(self, order: Order, job: SampleJob) -> None:
        sample = order.take_sample(order.withdrawn)
        with self._changed:
            job.sample, job.stop = sample, time.time()
            self._running.discard(job)
            self._changed.notify_all()
            self._start_more()
