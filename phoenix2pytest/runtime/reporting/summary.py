"""The outcomes by failure mode. Built from test reports alone, so it is the same under xdist."""

import os
from collections import Counter
from enum import StrEnum
from typing import TYPE_CHECKING, Any, NamedTuple

import pytest

from phoenix2pytest.runtime.local import LastRun
from phoenix2pytest.runtime.reporting.junit import mark_errors

if TYPE_CHECKING:
    from _pytest.terminal import TerminalReporter

WORKER_ERROR = "phoenix2pytest_usage_error"
_NAME = "phoenix2pytest-summary"


class Outcome(StrEnum):
    PASSED = "passed"
    REGRESSED = "regressed"
    CAUGHT = "caught"
    """Under --p2p-replay: it failed, as it must."""
    SOUND = "sound"
    """Under --p2p-verify: it was right about every known reply."""
    UNSOUND = "unsound"
    """It passed on a bad reply, or under --p2p-verify failed on a right one."""
    COULD_NOT_TELL = "could not tell"
    KNOWN_FAILING = "known failing"
    FIXED = "fixed"
    """Marked as known to fail, yet it passed."""
    SKIPPED = "skipped"


_GOOD = (Outcome.PASSED, Outcome.CAUGHT, Outcome.SOUND)
_NEUTRAL = (Outcome.KNOWN_FAILING, Outcome.SKIPPED)


class Result(NamedTuple):
    outcome: str
    mode: str
    remark: str
    """A line for the summary, if the reader has something to do or to know."""
    samples: str


def attach(report: pytest.TestReport, result: Result) -> None:
    """As plain strings, which xdist can send to the controller."""
    vars(report)["p2p"] = [str(field) for field in result]


def _result_of(report: object) -> Result | None:
    fields = getattr(report, "p2p", None)
    return Result(*fields) if fields else None


class Summary:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._results: dict[str, Result] = {}
        self._needs_junit_errors = False

    @classmethod
    def install(cls, config: pytest.Config) -> None:
        if not (hasattr(config, "workerinput") or config.pluginmanager.has_plugin(_NAME)):
            config.pluginmanager.register(cls(config), _NAME)
            config.pluginmanager.register(LastRun(config.invocation_params.dir))

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        if message := getattr(node, "workeroutput", {}).get(WORKER_ERROR):
            raise pytest.UsageError(message)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if result := _result_of(report):
            earlier = self._results.get(report.nodeid)
            regressed = earlier is not None and earlier.outcome == Outcome.REGRESSED
            if not (regressed and report.when == "teardown"):
                self._results[report.nodeid] = result
            self._needs_junit_errors |= result.outcome == Outcome.COULD_NOT_TELL

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, Any] | None:
        result = _result_of(report)
        if result is None or report.outcome not in ("passed", "failed"):
            return None
        if result.outcome == Outcome.COULD_NOT_TELL:
            return "error", "E", "ERROR"
        if result.outcome == Outcome.UNSOUND and report.passed:
            return "passed", "U", ("PASSED (unsound)", {"red": True})
        if result.outcome == Outcome.PASSED and result.samples and not hasattr(report, "wasxfail"):
            return "passed", ".", f"PASSED ({result.samples})"
        return None

    @pytest.hookimpl(trylast=True)  # once pytest has written the file
    def pytest_sessionfinish(self) -> None:
        if self._needs_junit_errors and (path := self._config.getoption("xmlpath", None)):
            expanded = os.path.expanduser(os.path.expandvars(path))
            if (file := self._config.invocation_params.dir / expanded).is_file():
                mark_errors(file)

    def pytest_terminal_summary(self, terminalreporter: "TerminalReporter") -> None:
        if not self._results:
            return
        results = self._results.values()
        totals = Counter(result.outcome for result in results)
        cells = Counter((result.mode, result.outcome) for result in results)
        modes = sorted({result.mode for result in results})
        columns = [outcome for outcome in Outcome if totals[outcome]]
        width = max(map(len, ["failure mode", *modes]))

        terminalreporter.section("phoenix2pytest")
        terminalreporter.line("  ".join([f"{'failure mode':<{width}}", *columns]), bold=True)
        for mode in modes:
            row = [f"{cells[mode, outcome] or '-':>{len(outcome)}}" for outcome in columns]
            terminalreporter.line("  ".join([f"{mode:<{width}}", *row]))
        good = all(outcome in _GOOD + _NEUTRAL for outcome in columns)
        line = ", ".join(f"{totals[outcome]} {outcome}" for outcome in columns)
        if columns == [Outcome.CAUGHT]:
            line += ": every test fails on its recorded bad reply, as it must"
        if columns == [Outcome.SOUND]:
            line += (
                ": each fails on its bad replies and passes on any right ones; no judge was asked"
            )
        terminalreporter.line(f"In all: {line}.", green=good, red=not good)
        for nodeid, result in sorted(self._results.items()):
            if result.remark:
                terminalreporter.line(f"{result.outcome.upper()} {nodeid}: {result.remark}.")
