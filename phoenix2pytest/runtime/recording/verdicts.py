"""What pytest said about a test, as the `pass` score of its run."""

import re
import traceback
from collections.abc import Sequence
from typing import Any

import pytest

from phoenix2pytest.errors import CouldNotTell
from phoenix2pytest.runtime.recording.records import Json, RunError
from phoenix2pytest.runtime.recording.values import describe
from phoenix2pytest.runtime.reporting.result import Outcome

REPLIES = pytest.StashKey[list[Any]]()

Phase = tuple[pytest.TestReport, BaseException | None]


def verdict_of(item: pytest.Item, phases: Sequence[Phase]) -> tuple[Json, RunError | None] | None:
    """The score's fields and the run's error. None for a test that was skipped."""
    # The body's report is the last before teardown; those of its subtests come first.
    report, error = next((phase for phase in phases if phase[0].failed), phases[-2])
    if report.passed:
        return {"score": 1, "label": "pass"}, None
    expected = getattr(report, "wasxfail", None)
    if report.skipped and (expected is None or "[NOTRUN]" in expected):
        return None
    failure = _failure(report, error, item.stash.get(REPLIES, []))
    fields = {"score": 0, "label": "fail", "explanation": failure["message"]}
    outcome = getattr(report, "p2p", ())[:1]  # for a test of ours
    if report.skipped:
        failure["summary"] = f"Expected failure: {failure['summary']}"
        fields |= {"label": "xfail", "explanation": expected or failure["message"]}
    elif isinstance(error, CouldNotTell) or Outcome.COULD_NOT_TELL in outcome:
        # No score, so that an outage does not pull the experiment's pass rate down.
        fields |= {"score": None, "label": Outcome.COULD_NOT_TELL}
    return fields, failure


def _failure(
    report: pytest.TestReport, error: BaseException | None, replies: Sequence[object]
) -> RunError:
    if error is None:  # such as a strict xfail that passed
        return RunError(type="Failed", message=report.longreprtext, summary="test failed")
    message, summary = "".join(traceback.format_exception_only(error)).strip(), describe(error)
    if replies:
        # Phoenix shows a run's error in place of its output, so the error has to quote the reply.
        message = re.sub(r"\n +\+ +(where|and) .*", "", message)
        summary = f"{message}. Reply: {' | '.join(map(str, replies))}"
    return RunError(type=type(error).__name__, message=message, summary=summary)
