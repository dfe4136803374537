"""`--p2p-report` and `--p2p-baseline`: read and write their files, and say what changed."""

import os
from collections.abc import Mapping
from pathlib import Path

import pytest

from phoenix2pytest.errors import UsageError
from phoenix2pytest.runtime import options
from phoenix2pytest.runtime.reporting.changes import Change, Entry, RunReport, read_baseline
from phoenix2pytest.runtime.reporting.markdown import as_markdown
from phoenix2pytest.runtime.reporting.result import Result
from phoenix2pytest.runtime.reporting.text import on_one_line, printable

_LONGEST_REPLY = 200


class ReportFiles:
    def __init__(self, config: pytest.Config, results: Mapping[str, Result]) -> None:
        """`results` fills as tests run. A mistake in the options is raised now, before they do."""
        self._results = results
        here = config.invocation_params.dir
        names = options.setting(config, "p2p_report", [])
        self._paths = [here / os.path.expanduser(name) for name in names if name]
        baseline = options.setting(config, "p2p_baseline")
        self._baseline_path = here / os.path.expanduser(baseline) if baseline else None
        try:
            self._baseline = read_baseline(self._baseline_path) if self._baseline_path else None
        except UsageError as error:
            raise pytest.UsageError(printable(str(error))) from None
        for path in self._paths:
            folder = next(parent for parent in path.parents if parent.exists())
            is_writable = os.access(path if path.exists() else folder, os.W_OK)
            if path.is_dir() or not (folder.is_dir() and is_writable):
                raise pytest.UsageError(f"--p2p-report {path} is not a file that can be written.")
        self._report: RunReport | None = None
        self._lines: list[str] = []

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        if not self._results:
            return
        entries = [
            Entry(test=test, outcome=one.outcome, failure_mode=one.mode, **one.details)
            for test, one in sorted(self._results.items())
        ]
        stopped = session.shouldfail or exitstatus == pytest.ExitCode.INTERRUPTED
        report = self._report = RunReport.of(entries, self._baseline, complete=not stopped)
        for path in self._paths:
            text = as_markdown(report) if _is_markdown(path) else report.model_dump_json(indent=2)
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(text, encoding="utf-8")
                self._lines.append(f"Report: {path}")
            except OSError as error:
                self._lines.append(f"ERROR: The report was not written: {error}")
                session.exitstatus = session.exitstatus or pytest.ExitCode.USAGE_ERROR

    @pytest.hookimpl(trylast=True)
    def pytest_terminal_summary(self, terminalreporter: "pytest.TerminalReporter") -> None:
        say = terminalreporter.line
        if self._report and self._baseline:
            say(self._report.line_of_changes(), bold=True)
            for change in (Change.NEWLY_BROKEN, Change.NEWLY_FIXED, Change.FLAKY):
                for entry in self._report.that_are(change):
                    before = entry.before.reply if entry.before else None
                    say(f"{change.upper()} {entry.test}")
                    say(f"  before: {on_one_line(before or '(no reply)', _LONGEST_REPLY)}")
                    say(f"  now:    {on_one_line(entry.reply or '(no reply)', _LONGEST_REPLY)}")
        elif self._report and self._baseline_path:
            say(
                f"Nothing was compared: there is no baseline at {self._baseline_path}.", yellow=True
            )
        for line in self._lines:
            say(line)


def _is_markdown(path: Path) -> bool:
    return path.suffix.lower() == ".md" or str(path) == os.environ.get("GITHUB_STEP_SUMMARY")
