"""The outcomes by failure mode. Built from test reports alone, so it is the same under xdist."""

import os
from collections import Counter
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pytest

from phoenix2pytest.runtime import options
from phoenix2pytest.runtime.local import LAST_RUN, keep
from phoenix2pytest.runtime.reporting.result import COULD_NOT_TELL, FINE, Outcome, Result

WORKER_ERROR = "phoenix2pytest_usage_error"
_NAME = "phoenix2pytest-summary"
_WORTH_SAYING_SECONDS = 3
_IF_ALL_ARE: dict[object, str] = {
    (Outcome.CAUGHT,): ": every test fails on its recorded bad reply, as it must",
    (Outcome.SOUND,): ": each is right about every reply that its case knows; no judge was asked",
}


class Summary:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._results: dict[str, Result] = {}
        self._has_undecided = False
        if options.wants_details(config):
            from phoenix2pytest.runtime.reporting.files import ReportFiles

            config.pluginmanager.register(ReportFiles(config, self._results))

    @classmethod
    def install(cls, config: pytest.Config) -> None:
        if not (hasattr(config, "workerinput") or config.pluginmanager.has_plugin(_NAME)):
            config.pluginmanager.register(cls(config), _NAME)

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
            self._has_undecided |= result.outcome == Outcome.COULD_NOT_TELL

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
        if tests := [result.for_review for result in self._results.values() if result.for_review]:
            replies = [reply for _, replies in tests for reply in replies]
            keep(self._config.invocation_params.dir, LAST_RUN, Path(tests[0][0]), replies)
        if self._has_undecided and (path := self._config.getoption("xmlpath", None)):
            expanded = os.path.expanduser(os.path.expandvars(path))
            if (file := self._config.invocation_params.dir / expanded).is_file():
                _mark_errors(file)

    def pytest_terminal_summary(self, terminalreporter: "pytest.TerminalReporter") -> None:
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
        good = all(outcome in FINE for outcome in columns)
        line = ", ".join(f"{totals[outcome]} {outcome}" for outcome in columns)
        line += _IF_ALL_ARE.get(tuple(columns), "")
        terminalreporter.line(f"In all: {line}.", green=good, red=not good)
        for nodeid, result in sorted(self._results.items()):
            if result.remark:
                terminalreporter.line(f"{result.outcome.upper()} {nodeid}: {result.remark}.")
        for advice in dict.fromkeys(result.advice for result in results if result.advice):
            waits = [result.seconds for result in results if result.advice == advice]
            if sum(waits) - max(waits) >= _WORTH_SAYING_SECONDS:
                waited = f"{len(waits):,} tests waited {sum(waits):,.0f} s, one at a time."
                terminalreporter.line(f"{waited} {advice}")


def _result_of(report: pytest.TestReport) -> Result | None:
    return Result(*fields) if (fields := getattr(report, "p2p", None)) else None


def _mark_errors(junit: Path) -> None:
    """pytest writes <failure> for anything that a test's body raises, and has no hook for it."""
    tree = ElementTree.parse(junit)
    for suite in tree.iter("testsuite"):
        for failure in suite.findall("testcase/failure"):
            if failure.get("message", "").startswith(COULD_NOT_TELL):
                failure.tag = "error"
                suite.set("failures", str(int(suite.attrib["failures"]) - 1))
                suite.set("errors", str(int(suite.attrib["errors"]) + 1))
    tree.write(junit, encoding="utf-8", xml_declaration=True)
