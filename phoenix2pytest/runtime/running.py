"""The hooks that run our tests. They are registered only once such a test is collected."""

from collections.abc import Generator
from dataclasses import replace
from functools import cached_property, partial
from typing import Self

import pytest

from phoenix2pytest.errors import P2PError
from phoenix2pytest.runtime import options
from phoenix2pytest.runtime.asking import AskApp
from phoenix2pytest.runtime.judging import Judges
from phoenix2pytest.runtime.lookup import case_of
from phoenix2pytest.runtime.privacy import redactor_for, shown
from phoenix2pytest.runtime.reporting.failure import describe_failure
from phoenix2pytest.runtime.reporting.outcome import settle
from phoenix2pytest.runtime.reporting.summary import WORKER_ERROR, Summary
from phoenix2pytest.runtime.reporting.text import printable
from phoenix2pytest.runtime.samples import TALLY, Plan, Sample, Tally
from phoenix2pytest.runtime.targets.choice import Replay, Targets
from phoenix2pytest.runtime.targets.function import FunctionTarget
from phoenix2pytest.runtime.targets.target import Target
from phoenix2pytest.runtime.tools.active import stand_down
from phoenix2pytest.runtime.tools.settings import ToolSettings

_NAME = "phoenix2pytest-run"
_ASKER = pytest.StashKey[AskApp]()
_LISTING_OPTIONS = ("collectonly", "showfixtures", "show_fixtures_per_test", "setupplan")


class Run:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._replaying = options.replaying(config)
        self._verifying = options.verifying(config)
        self._targets = Targets(config)
        self._judges = Judges(config)
        self._tools = None if options.is_offline(config) else ToolSettings(config)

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
    def _plan(self) -> Plan:
        return Plan.from_options(self._config)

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
        except P2PError as error:
            message = printable(str(error))
            if not hasattr(self._config, "workeroutput"):
                raise pytest.UsageError(message) from None
            # An xdist worker that raises is reported as a crash. Let the controller say it.
            self._config.workeroutput[WORKER_ERROR] = message
            session.items.clear()

    def asker(self, item: pytest.Item, application: object) -> AskApp:
        target = self._targets.for_test(item, application)
        staging = self._tools.for_test(item) if self._tools else None
        if staging and not isinstance(target, FunctionTarget):
            staging = replace(staging, functions=())  # they say nothing of a service's calls
        judge = partial(self._judges.rule, item)
        asker = item.stash[_ASKER] = AskApp(item, target, judge, staging)
        return asker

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
        tally = item.stash[TALLY] = Tally(Plan() if is_offline else self._plan.for_test(item))
        # Item.repr_failure parses the whole module for each failure, which is slow for ours.
        vars(item)["repr_failure"] = partial(describe_failure, item)
        case_of(item)
        if self._verifying:
            return (yield from self._verify(item))
        while not tally.finished:
            tally.samples.append((yield from _sample(item, first=not tally.samples)))
        if (verdict := tally.error()) is not None:
            if verdict.args and isinstance(verdict, AssertionError | P2PError):
                verdict.args = (shown(item, str(verdict)),)  # other plugins quote it too
            raise verdict
        return None

    def _verify(self, item: pytest.Item) -> Generator[None, None, None]:
        from phoenix2pytest.runtime.verifying import rounds

        objections = []
        for number, each in enumerate(rounds(case) if (case := case_of(item)) else ()):
            if asker := item.stash.get(_ASKER, None):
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
        if (call.when == "call" or not report.passed) and options.is_ours(item):
            settle(report, item, call, replaying=self._replaying, verifying=self._verifying)
        if TALLY in item.stash:
            del item.stash[TALLY]  # its tracebacks would keep every failed test's frames alive
        return report


def _sample(item: pytest.Item, *, first: bool) -> Generator[None, None, Sample]:
    """Run the test's body once. The first run is pytest's own, which the hook wraps."""
    error = None
    try:
        if first:
            yield
        else:
            item.runtest()
    except (Exception, pytest.fail.Exception) as raised:  # noqa: BLE001
        error = raised
    if not (asker := item.stash.get(_ASKER, None)):
        return Sample([], error)
    questions, asker.questions = asker.questions, []
    return Sample(questions, error)
