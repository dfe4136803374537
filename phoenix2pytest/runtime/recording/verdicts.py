"""What pytest said about a test, as the `pass` score of its run."""

import re
import traceback
from collections.abc import Sequence
from dataclasses import dataclass

import pytest

from phoenix2pytest.errors import CouldNotTell
from phoenix2pytest.runtime.recording.records import VERDICT, RunError, Score
from phoenix2pytest.runtime.recording.values import describe
from phoenix2pytest.runtime.reporting.result import Outcome


@dataclass(frozen=True)
class Phase:
    report: pytest.TestReport
    error: BaseException | None


def verdict_of(
    phases: Sequence[Phase], replies: Sequence[object]
) -> tuple[Score, RunError | None] | None:
    """None for a test that was skipped."""
    # The body's report is the last before teardown; those of its subtests come first.
    decisive = next((phase for phase in phases if phase.report.failed), None)
    decisive = decisive or [phase for phase in phases if phase.report.when != "teardown"][-1]
    report = decisive.report
    if report.passed:
        return Score(name=VERDICT, score=1.0, label="pass"), None
    expected = getattr(report, "wasxfail", None)
    if report.skipped and (expected is None or "[NOTRUN]" in expected):
        return None
    failure = _failure(decisive, replies)
    if report.skipped:
        failure.summary = f"Expected failure: {failure.summary}"
        why = expected or failure.message
        return Score(name=VERDICT, score=0.0, label="xfail", explanation=why), failure
    if isinstance(decisive.error, CouldNotTell) or _is_undecided(report):
        # No score, so that an outage does not pull the experiment's pass rate down.
        return Score(
            name=VERDICT, label=Outcome.COULD_NOT_TELL, explanation=failure.message
        ), failure
    return Score(name=VERDICT, score=0.0, label="fail", explanation=failure.message), failure


def _is_undecided(report: pytest.TestReport) -> bool:
    return Outcome.COULD_NOT_TELL in getattr(report, "p2p", ())[:1]


def _failure(phase: Phase, replies: Sequence[object]) -> RunError:
    if (error := phase.error) is None:  # such as a strict xfail that passed
        return RunError(type="Failed", message=phase.report.longreprtext, summary="test failed")
    message = "".join(traceback.format_exception_only(error)).strip()
    summary = describe(error)
    if replies:
        # Phoenix shows a run's error in place of its output, so the error has to quote the reply.
        message = re.sub(r"\n +\+ +(where|and) .*", "", message)
        summary = f"{message}. Reply: {' | '.join(map(str, replies))}"
    return RunError(type=type(error).__name__, message=message, summary=summary)
