"""The hooks that run our tests. They are registered only once such a test is collected."""

import traceback
from collections.abc import Generator
from contextlib import suppress
from functools import partial
from typing import Any, Self

import pytest

from phoenix2pytest.errors import CouldNotTell, P2PError
from phoenix2pytest.runtime import options
from phoenix2pytest.runtime.asking import ASKER, AskApp, staging_of
from phoenix2pytest.runtime.judging import judges_of
from phoenix2pytest.runtime.lookup import KNOWN, case_of
from phoenix2pytest.runtime.overlap.plugin import Overlap
from phoenix2pytest.runtime.privacy import redactor_of, shown
from phoenix2pytest.runtime.reporting.failure import describe_failure
from phoenix2pytest.runtime.reporting.outcome import settle
from phoenix2pytest.runtime.reporting.summary import WORKER_ERROR, Summary
from phoenix2pytest.runtime.reporting.text import printable
from phoenix2pytest.runtime.samples import TALLY, Sample, Sampling, Tally, sampling_of
from phoenix2pytest.runtime.targets.choice import Targets
from phoenix2pytest.runtime.tools.playback import stand_down
from phoenix2pytest.runtime.verifying import objection, rounds

_NAME = "phoenix2pytest-run"
_LISTING_OPTIONS = ("collectonly", "showfixtures", "show_fixtures_per_test", "setupplan")


class Run:
    def __init__(self, config: pytest.Config) -> None:
        self._config, self.targets = config, Targets(config)
        self._verifying = "p2p_verify" in options.chosen_targets(config)
        self._overlap: Overlap | None = None

    @classmethod
    def install(cls, config: pytest.Config) -> Self:
        run: Self | None = config.pluginmanager.get_plugin(_NAME)
        if run is None:
            config.pluginmanager.register(run := cls(config), _NAME)
            Summary.install(config)
        return run

    def prepare(self, session: pytest.Session) -> None:
        """Stop the run with one message, instead of failing every test for the same mistake."""
        config = self._config
        if any(config.getoption(name, False) for name in _LISTING_OPTIONS):
            return
        try:
            options.check(config)
            redactor_of(config)
            for item in filter(options.is_ours, session.items):
                sampling_of(item)
                staging_of(item)
                if options.uses_fixture(item, "_p2p_configured"):
                    _ = self.targets.configured
            if not options.is_offline(config):
                judges_of(config).require(session.items)
                self._overlap = Overlap(session)
                config.pluginmanager.register(self._overlap)
        except P2PError as error:
            if not hasattr(config, "workeroutput"):
                raise pytest.UsageError(printable(str(error))) from None
            # An xdist worker that raises is reported as a crash. Let the controller say it.
            config.workeroutput[WORKER_ERROR] = printable(str(error))
            session.items.clear()

    def asker(self, item: pytest.Item, application: object) -> AskApp:
        item.stash.setdefault(TALLY, Tally(Sampling()))  # it may ask for the fixture as it runs
        item.stash[ASKER] = AskApp(item, self.targets.for_test(item, application))
        return item.stash[ASKER]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        """pytest keeps its tests to the end, and they would keep their cases and tracebacks."""
        result = yield
        keys: list[pytest.StashKey[Any]] = [KNOWN, TALLY, ASKER]
        for key in keys:
            with suppress(KeyError):
                del item.stash[key]
        return result

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        if not options.is_ours(item):
            stand_down()
            return
        item.stash[TALLY] = Tally(sampling_of(item))
        if self._verifying and case_of(item) is None:
            pytest.skip("It has no case, so no reply is known to verify it on.")

    # Innermost, so that what other plugins set up around the call covers every sample.
    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        if not (tally := item.stash.get(TALLY, None)):
            return (yield)
        # Item.repr_failure parses the whole module for each failure, which is slow for ours.
        vars(item)["repr_failure"] = partial(describe_failure, item)
        if (case := case_of(item)) and self._verifying:
            objections = []
            for number, (example, replay) in enumerate(rounds(case)):
                if asker := item.stash.get(ASKER, None):
                    asker.target = replay
                objections.append(objection(example, (yield from _sample(item, not number)).error))
            if any(objections):
                raise AssertionError("\n".join(["The test is unsound.", *filter(None, objections)]))
            return None
        while not tally.finished:
            tally.samples.append((yield from _sample(item, not tally.samples)))
        if (verdict := tally.error()) is not None:
            if verdict.args and isinstance(verdict, AssertionError | P2PError):
                verdict.args = (shown(item, str(verdict)),)  # other plugins quote it too
            raise verdict
        return None

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        tally = item.stash.get(TALLY, None)
        if tally and tally.in_body:
            tally.failed_subtests += [call.excinfo.value] if call.excinfo and report.failed else []
        elif tally and (call.when == "call" or not report.passed):
            settle(report, item, call, self._overlap.advice(item, call) if self._overlap else "")
        return report


def _sample(item: pytest.Item, is_first: bool) -> Generator[None, None, Sample]:
    """Run the test's body once. The first run is pytest's own, which the hook wraps."""
    tally = item.stash[TALLY]
    sample, tally.in_body = tally.running, True
    try:
        if is_first:
            yield
        else:
            item.runtest()
    except (Exception, pytest.fail.Exception) as error:  # noqa: BLE001
        # pytest-timeout ends a test with `pytest.fail`, which would count as one wrong reply.
        frames = traceback.walk_tb(error.__traceback__)
        is_timeout = any(each.f_globals.get("__name__") == "pytest_timeout" for each, _ in frames)
        sample.error = CouldNotTell(str(error)) if is_timeout else error
    finally:
        tally.running, tally.in_body = Sample(), False
    return sample
