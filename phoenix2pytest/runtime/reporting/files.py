"""`--p2p-report` and `--p2p-baseline`: read and write their files, and say what changed."""

import json
import os
from collections import Counter
from collections.abc import Mapping
from functools import partial
from typing import Any, Literal

import pytest
from pydantic import BaseModel

from phoenix2pytest.fields import problem_in
from phoenix2pytest.runtime import options
from phoenix2pytest.runtime.reporting.markdown import CHANGES, as_markdown, line_of_changes
from phoenix2pytest.runtime.reporting.result import Outcome, Result
from phoenix2pytest.runtime.reporting.text import on_one_line, printable

_LONGEST_REPLY = 200
_PASSING = (Outcome.PASSED, Outcome.FIXED)
_FAILING = (Outcome.REGRESSED, Outcome.KNOWN_FAILING)


class _Earlier(BaseModel):
    test: str
    outcome: str
    case: str | None = None
    reply: str | None = None


class _Baseline(BaseModel):
    """What is read of a report. Later releases read it too, so fields may only be added."""

    format_version: Literal[1]
    tests: list[_Earlier]


class ReportFiles:
    def __init__(self, config: pytest.Config, results: Mapping[str, Result]) -> None:
        """`results` fills as tests run. A mistake in the options is raised now, before they do."""
        self._results, here = results, config.invocation_params.dir
        self._lines: list[str] = []
        self._baseline: list[_Earlier] | None = None
        if name := options.setting(config, "p2p_baseline"):
            try:
                data = json.loads((path := here / os.path.expanduser(name)).read_bytes())
                self._baseline = _Baseline.model_validate(data).tests
            except FileNotFoundError:  # as in a project's first run
                self._lines.append(f"Nothing was compared: there is no baseline at {path}.")
            except (OSError, ValueError) as error:
                problem = f"is not a JSON file from --p2p-report ({printable(problem_in(error))})"
                raise pytest.UsageError(f"--p2p-baseline {path} {problem}.") from None
        names = options.setting(config, "p2p_report", [])
        self._paths = [here / os.path.expanduser(name) for name in names if name]
        for path in self._paths:
            existing = next(each for each in (path, *path.parents) if each.exists())
            if existing.is_dir() == (existing == path) or not os.access(existing, os.W_OK):
                raise pytest.UsageError(f"--p2p-report {path} is not a file that can be written.")

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        if not self._results:
            return
        tests = [
            {"test": test, "outcome": one.outcome, "failure_mode": one.mode, **one.details}
            for test, one in sorted(self._results.items())
        ]
        _compare(tests, self._baseline)
        changes = Counter(test["change"] for test in tests)
        report = {
            "format_version": 1,
            "complete": not (session.shouldfail or exitstatus == pytest.ExitCode.INTERRUPTED),
            "totals": Counter(test["outcome"] for test in tests),
            "changes": None if self._baseline is None else {one: changes[one] for one in CHANGES},
            "tests": tests,
        }
        if self._baseline is not None:
            self._lines.append(line_of_changes(report))
        for change in ("newly broken", "newly fixed", "flaky"):
            for test in (test for test in tests if test["change"] == change):
                self._lines.append(f"{change.upper()} {test['test']}")
                for label, run in (("before:", test["before"]), ("now:   ", test)):
                    reply = on_one_line(run["reply"] or "(no reply)", _LONGEST_REPLY)
                    self._lines.append(f"  {label} {reply}")
        for path in self._paths:
            is_page = path.suffix.lower() == ".md" or str(path) == os.getenv("GITHUB_STEP_SUMMARY")
            write = as_markdown if is_page else partial(json.dumps, indent=2, ensure_ascii=False)
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(write(report), encoding="utf-8")
                self._lines.append(f"Report: {path}")
            except OSError as error:
                self._lines.append(f"ERROR: The report was not written: {error}")
                session.exitstatus = session.exitstatus or pytest.ExitCode.USAGE_ERROR

    @pytest.hookimpl(trylast=True)
    def pytest_terminal_summary(self, terminalreporter: "pytest.TerminalReporter") -> None:
        for line in self._lines if self._results else ():
            terminalreporter.line(line)


def _compare(tests: list[dict[str, Any]], baseline: list[_Earlier] | None) -> None:
    by_test = {one.test: one for one in baseline or ()}
    # A test that was renamed or moved is known by its case, if it is that case's only one.
    now, then = Counter(one["case"] for one in tests), Counter(one.case for one in baseline or ())
    by_case = {one.case: one for one in baseline or () if now[one.case] == then[one.case] == 1}
    for test in tests:
        earlier = by_test.get(test["test"]) or by_case.get(test["case"] or "")
        test["change"] = None if baseline is None else _change(test, earlier and earlier.outcome)
        test["before"] = earlier and earlier.model_dump(include={"outcome", "reply"})


def _change(test: dict[str, Any], before: object) -> str | None:
    if test["outcome"] not in _PASSING + _FAILING:
        return None
    if before not in _PASSING + _FAILING:
        return "new"
    if test["outcome"] in _FAILING:
        return "still failing" if before in _FAILING else "newly broken"
    if test["passes"] < test["samples"] or test["attempts"] > 1:
        return "flaky"
    return "newly fixed" if before in _FAILING else None
