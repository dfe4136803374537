"""The hooks that run our tests. They are registered only once such a test is collected."""

import time
import traceback
from collections.abc import Generator
from dataclasses import replace
from functools import cached_property, partial
from typing import Self

import pytest

from phoenix2pytest.errors import CouldNotTell, P2PError
from phoenix2pytest.runtime import options
from phoenix2pytest.runtime.asking import ASKER, AskApp
from phoenix2pytest.runtime.judging import Judges
from phoenix2pytest.runtime.lookup import case_of
from phoenix2pytest.runtime.overlap.plugin import Overlap
from phoenix2pytest.runtime.privacy import redactor_for, shown
from phoenix2pytest.runtime.reporting.failure import describe_failure
from phoenix2pytest.runtime.reporting.outcome import settle
from phoenix2pytest.runtime.reporting.result import attach
from phoenix2pytest.runtime.reporting.summary import WORKER_ERROR, Summary
from phoenix2pytest.runtime.reporting.text import printable
from phoenix2pytest.runtime.samples import TALLY, Sample, Sampling, Tally
from phoenix2pytest.runtime.targets.choice import Replay, Targets
from phoenix2pytest.runtime.targets.function import FunctionTarget
from phoenix2pytest.runtime.targets.target import Target
from phoenix2pytest.runtime.tools.active import stand_down
from phoenix2pytest.runtime.tools.settings import ToolSettings

_NAME = "phoenix2pytest-run"
_NOTICEABLE_SECONDS = 0.05
_LISTING_OPTIONS = ("collectonly", "showfixtures", "show_fixtures_per_test", "setupplan")


class Run:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._replaying = options.replaying(config)
        self._verifying = options.verifying(config)
        self._targets = Targets(config)
        self._judges = Judges(config)
        self._tools = None if options.is_offline(config) else ToolSettings(config)
        self._overlap: Overlap | None = None

    @classmethod
    def install(cls, config: pytest.Config) -> Self:
        run: Self | None = config.pluginmanager.get_plugin(_NAME)
        if run is None:
            config.pluginmanager.register(run := cls(config), _NAME)
            Summary.install(config)
        return run

    @cached_property
    def configured_target(self) -> Target:
        return self._targets.from_options()

    @cached_property
    def _plan(self) -> Sampling:
        return Sampling.from_options(self._config)

    def prepare(self, session: pytest.Session) -> None:
        """Stop the run with one message, instead of failing every test for the same mistake."""
        if any(self._config.getoption(name, False) for name in _LISTING_OPTIONS):
            return
        try:
            self._targets.check_options()
            redactor_for(self._config.rootpath)
            for item in filter(options.is_ours, session.items):
                self._plan.for_test(item)
                if self._tools:
                    self._tools.for_test(item)
                if options.uses_fixture(item, "_p2p_configured"):
                    _ = self.configured_target
            self._judges.require(session.items)
            if not options.is_offline(self._config):
                self._overlap = Overlap(session, self._plan.for_test, self._asker_of)
                self._config.pluginmanager.register(self._overlap)
        except P2PError as error:
            message = printable(str(error))
            if not hasattr(self._config, "workeroutput"):
                raise pytest.UsageError(message) from None
            # An xdist worker that raises is reported as a crash. Let the controller say it.
            self._config.workeroutput[WORKER_ERROR] = message
            session.items.clear()

    def asker(self, item: pytest.Item, application: object) -> AskApp:
        item.stash[ASKER] = self._asker_of(item, self._targets.for_test(item, application))
        return item.stash[ASKER]

    def _asker_of(self, item: pytest.Item, target: Target) -> AskApp:
        staging = self._tools.for_test(item) if self._tools else None
        if staging and not isinstance(target, FunctionTarget):
            staging = replace(staging, functions=())  # they say nothing of a service's calls
        return AskApp(item, target, partial(self._judges.rule, item), staging)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        if not options.is_ours(item):
            stand_down()
        if self._verifying and options.is_ours(item) and case_of(item) is None:
            pytest.skip("It has no case, so no reply is known to verify it on.")

    # Innermost, so that what other plugins set up around the call covers every sample.
    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        if not options.is_ours(item):
            return (yield)
        is_offline = self._replaying or self._verifying
        tally = item.stash[TALLY] = Tally(Sampling() if is_offline else self._plan.for_test(item))
        # Item.repr_failure parses the whole module for each failure, which is slow for ours.
        vars(item)["repr_failure"] = partial(describe_failure, item)
        case_of(item)
        if self._verifying:
            return (yield from self._verify(item))
        idle = time.monotonic() - time.process_time()
        while not tally.finished:
            tally.samples.append((yield from _sample(item, first=not tally.samples)))
        tally.waited = time.monotonic() - time.process_time() - idle
        if (verdict := tally.error()) is not None:
            if verdict.args and isinstance(verdict, AssertionError | P2PError):
                verdict.args = (shown(item, str(verdict)),)  # other plugins quote it too
            raise verdict
        return None

    def _verify(self, item: pytest.Item) -> Generator[None, None, None]:
        from phoenix2pytest.runtime.verifying import rounds

        objections = []
        for number, each in enumerate(rounds(case) if (case := case_of(item)) else ()):
            if asker := item.stash.get(ASKER, None):
                asker.target = Replay(each.replies)
            sample = yield from _sample(item, first=not number)
            objections.append(each.objection(sample.error))
        if any(objections):
            raise AssertionError("\n".join(["The test is unsound.", *filter(None, objections)]))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        tally = item.stash.get(TALLY, None)
        if tally and tally.in_body:
            tally.failed_subtests += [call.excinfo.value] if call.excinfo and report.failed else []
            return report
        if (call.when == "call" or not report.passed) and options.is_ours(item):
            result = settle(
                report, item, call, replaying=self._replaying, verifying=self._verifying
            )
            if tally and self._overlap and tally.waited > _NOTICEABLE_SECONDS:
                result = result._replace(advice=self._overlap.advice(item))
            attach(report, result)
        if tally:
            del item.stash[TALLY]  # its tracebacks would keep every failed test's frames alive
        return report


def _sample(item: pytest.Item, *, first: bool) -> Generator[None, None, Sample]:
    """Run the test's body once. The first run is pytest's own, which the hook wraps."""
    error, tally = None, item.stash[TALLY]
    tally.in_body = True
    try:
        if first:
            yield
        else:
            item.runtest()
    except (Exception, pytest.fail.Exception) as raised:  # noqa: BLE001
        error = CouldNotTell(str(raised)) if _is_timeout(raised) else raised
    finally:
        tally.in_body = False
    if not (asker := item.stash.get(ASKER, None)):
        return Sample([], error)
    questions, asker.questions = asker.questions, []
    return Sample(questions, error)


def _is_timeout(error: BaseException) -> bool:
    """pytest-timeout ends a test with `pytest.fail`, which would count as one wrong reply."""
    frames = traceback.walk_tb(error.__traceback__)
    return any(frame.f_globals.get("__name__") == "pytest_timeout" for frame, _ in frames)
