"""Threads that take the samples of queued tests: the earliest test first, and none in vain."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import Context, copy_context
from dataclasses import dataclass, field

import pytest

from phoenix2pytest.runtime.asking import AskApp
from phoenix2pytest.runtime.samples import Sample, Sampling, Tally
from phoenix2pytest.runtime.targets.target import Target


@dataclass(eq=False)
class TimedSample(Sample):
    start: float = field(default_factory=time.time)
    stop: float = 0.0
    """0 while it runs."""

    def take(self, body: Callable[..., object], asker: AskApp) -> None:
        try:
            body(ask_app=asker)
        except BaseException as error:  # noqa: BLE001 (raised in the test's turn)
            self.error = error


@dataclass(eq=False)
class Order:
    """The samples of one test."""

    plan: Sampling
    body: Callable[..., object]
    target: Target
    recorded: Callable[[], AbstractContextManager[None]]
    context: Context = field(default_factory=copy_context)
    withdrawn: threading.Event = field(default_factory=threading.Event)
    samples: list[TimedSample] = field(default_factory=list)

    @property
    def needs_another(self) -> bool:
        """Not if the samples under way would decide it by passing."""
        hoped_for = sum(not (each.stop and each.error) for each in self.samples)
        if len(self.samples) == self.plan.samples or hoped_for >= self.plan.min_passes:
            return False
        return not Tally(self.plan, [each for each in self.samples if each.stop]).finished


class Samplers:
    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.orders: dict[pytest.Item, Order] = {}
        self._running: set[TimedSample] = set()
        self._held, self._changed = False, threading.Condition()

    def add(self, item: pytest.Item, order: Order) -> None:
        with self._changed:
            self.orders[item] = order
            self._start_more()

    def withdraw(self, *items: pytest.Item) -> None:
        """Their samples make no further call."""
        with self._changed:
            for item in self.orders.keys() & items:
                self.orders.pop(item).withdrawn.set()
            self._start_more()

    def wait_for(self, order: Order, number: int) -> TimedSample:
        with self._changed:
            try:
                self._wait(lambda: any(one.stop for one in order.samples[number:][:1]))
            except BaseException:  # a time limit for the test: what hangs must not hold up others
                self._running -= set(order.samples)
                raise
            return order.samples[number]

    def wait_until_idle(self) -> None:
        with self._changed:
            self._wait(lambda: not self._running)

    def _wait(self, is_over: Callable[[], bool]) -> None:
        """In slices: a Ctrl-C that lands on another thread does not end a wait."""
        while not self._changed.wait_for(is_over, 0.2):
            pass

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

    def _start_more(self) -> None:
        for item, order in self.orders.items():
            while not self._held and len(self._running) < self.limit and order.needs_another:
                order.samples.append(sample := TimedSample())
                self._running.add(sample)
                # A daemon, so that Ctrl-C does not wait for the application.
                work = self._work, item, order, sample
                threading.Thread(target=order.context.copy().run, args=work, daemon=True).start()

    def _work(self, item: pytest.Item, order: Order, sample: TimedSample) -> None:
        with order.recorded():
            sample.take(order.body, AskApp(item, order.target, sample, order.withdrawn))
        with self._changed:
            sample.stop = time.time()
            self._running.discard(sample)
            self._changed.notify_all()
            self._start_more()
