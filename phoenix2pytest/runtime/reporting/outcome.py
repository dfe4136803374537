"""Decide what a test's result means, and make its report say so."""

import linecache
from itertools import count

import pytest

from phoenix2pytest.errors import P2PError
from phoenix2pytest.runtime import options
from phoenix2pytest.runtime.last_run import for_review
from phoenix2pytest.runtime.reporting.details import details_of
from phoenix2pytest.runtime.reporting.failure import (
    case_if_readable,
    describe_failure,
    describe_samples,
    shown_path,
)
from phoenix2pytest.runtime.reporting.result import Outcome, Result
from phoenix2pytest.runtime.reporting.text import printable
from phoenix2pytest.runtime.samples import REGRESSIONS, TALLY


def settle(
    report: pytest.TestReport,
    item: pytest.Item,
    call: pytest.CallInfo[None],
    *,
    replaying: bool,
    verifying: bool,
) -> Result:
    tally = item.stash.get(TALLY, None)
    error = call.excinfo.value if call.excinfo else None
    if error is None and tally and tally.failed_subtests:
        error = min(tally.failed_subtests, key=lambda each: isinstance(each, REGRESSIONS))
        _set_plain_outcome(report, "failed")
        report.longrepr = f"{len(tally.failed_subtests)} of its subtests failed"
    outcome, remark = _outcome(report, error, replaying), ""
    if verifying and outcome not in (Outcome.SKIPPED, Outcome.COULD_NOT_TELL):
        outcome = Outcome.UNSOUND if error else Outcome.SOUND
        _set_plain_outcome(report, "failed" if error else "passed")
        report.longrepr = report.longrepr if error else None
    elif outcome in (Outcome.REGRESSED, Outcome.CAUGHT, Outcome.COULD_NOT_TELL):
        _set_plain_outcome(report, "failed")
        if call.when != "call" and call.excinfo and call.excinfo.errisinstance(P2PError):
            report.longrepr = describe_failure(item, call.excinfo)
    elif outcome is Outcome.UNSOUND:
        _set_plain_outcome(report, "passed")
        report.longrepr = None
        remark = "passes on the recorded bad reply, so it guards nothing"
    elif outcome is Outcome.FIXED:
        remark = f"passes now. Remove the @pytest.mark.xfail mark at {_place_of_mark(item)}"
        report.longrepr = f"[XPASS(strict)] {item.name} {remark}"
    elif outcome is Outcome.PASSED and tally and tally.passes < len(tally.samples):
        remark = str(tally)
        report.sections.append(("Failing samples", printable(describe_samples(item, tally))))

    case = case_if_readable(item)
    mode = case.trace.group if case else "(no case)"
    return Result(
        outcome,
        mode,
        remark,
        samples=str(tally) if tally and tally.plan.samples > 1 else "",
        waited=tally.waited if tally else 0.0,
        details=details_of(item, report, error) if options.wants_details(item.config) else None,
        for_review=for_review(item, case) if case and call.when == "call" else None,
    )


def _outcome(report: pytest.TestReport, error: BaseException | None, replaying: bool) -> Outcome:
    if error is None:
        if replaying:
            return Outcome.UNSOUND
        # With no exception, only a strict xfail mark makes a report fail.
        return Outcome.FIXED if report.failed else Outcome.PASSED
    if isinstance(error, pytest.xfail.Exception):
        return Outcome.KNOWN_FAILING
    if report.skipped and not hasattr(report, "wasxfail"):
        return Outcome.SKIPPED
    if report.when != "call" or not isinstance(error, REGRESSIONS):
        return Outcome.COULD_NOT_TELL
    if replaying:
        return Outcome.CAUGHT
    return Outcome.REGRESSED if report.failed else Outcome.KNOWN_FAILING


def _set_plain_outcome(report: pytest.TestReport, outcome: str) -> None:
    """Undo what an xfail mark made of the report."""
    vars(report).pop("wasxfail", None)
    report.outcome = outcome  # type: ignore[assignment]


def _place_of_mark(item: pytest.Item) -> str:
    """The line of the test's xfail decorator, or of the test if the mark is inherited."""
    path, first = str(item.path), (item.location[1] or 0) + 1
    for number in count(first):
        line = linecache.getline(path, number).lstrip()
        if line.startswith("@") and "xfail" in line:
            return f"{shown_path(item, path)}:{number}"
        if not line or line.startswith(("def ", "async def ")):
            break
    return f"{shown_path(item, path)}:{first}"
