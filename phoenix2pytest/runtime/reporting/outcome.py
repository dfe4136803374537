"""Decide what a test's result means, and make its report say so."""

import linecache
import re
from itertools import count
from typing import Any

import pytest

from phoenix2pytest.errors import P2PError
from phoenix2pytest.runtime import options
from phoenix2pytest.runtime.judging import judges_of
from phoenix2pytest.runtime.last_run import for_review
from phoenix2pytest.runtime.lookup import case_if_readable
from phoenix2pytest.runtime.privacy import privacy_of
from phoenix2pytest.runtime.reporting import failure
from phoenix2pytest.runtime.reporting.result import Outcome, Result
from phoenix2pytest.runtime.reporting.text import printable
from phoenix2pytest.runtime.samples import REGRESSIONS, TALLY, Sample

_RED = (Outcome.REGRESSED, Outcome.CAUGHT, Outcome.COULD_NOT_TELL)


def settle(
    report: pytest.TestReport, item: pytest.Item, call: pytest.CallInfo[None], advice: str
) -> None:
    tally, targets = item.stash[TALLY], options.chosen_targets(item.config)
    error = call.excinfo.value if call.excinfo else None
    if error is None and tally.failed_subtests:
        error = min(tally.failed_subtests, key=lambda each: isinstance(each, REGRESSIONS))
        _set_plain_outcome(report, failed=True)
        report.longrepr = f"{len(tally.failed_subtests)} of its subtests failed"
    outcome, remark = _outcome(report, error, targets), ""
    if outcome in (*_RED, Outcome.SOUND, Outcome.UNSOUND):
        _set_plain_outcome(report, failed=error is not None)
        if call.when != "call" and call.excinfo and isinstance(error, P2PError):
            report.longrepr = failure.describe_failure(item, call.excinfo)
    if outcome is Outcome.UNSOUND and error is None:
        remark = "passes on the recorded bad reply, so it guards nothing"
    elif outcome is Outcome.FIXED:
        remark = f"passes now. Remove the @pytest.mark.xfail mark at {_place_of_mark(item)}"
        report.longrepr = f"[XPASS(strict)] {item.name} {remark}"
    elif outcome is Outcome.PASSED and tally.passes < len(tally.samples):
        remark = str(tally)
        report.sections.append(("Failing samples", printable(failure.describe_samples(item))))

    case = case_if_readable(item)
    result = Result(
        str(outcome),
        case.trace.group if case else "(no case)",
        remark,
        samples=str(tally) if tally.plan.samples > 1 else "",
        seconds=report.duration,
        advice=advice,
        details=_details(item, report, error) if options.wants_details(item.config) else {},
        for_review=for_review(item, case) if case and call.when == "call" else None,
    )
    vars(report)["p2p"] = list(result)  # plain data, which xdist can send to the controller


def _outcome(
    report: pytest.TestReport, error: BaseException | None, targets: dict[str, Any]
) -> Outcome:
    is_given_up = isinstance(error, pytest.xfail.Exception)
    if error is not None and not is_given_up:
        if report.skipped and not hasattr(report, "wasxfail"):
            return Outcome.SKIPPED
        if report.when != "call" or not isinstance(error, REGRESSIONS):
            return Outcome.COULD_NOT_TELL
    if "p2p_verify" in targets:
        return Outcome.UNSOUND if error else Outcome.SOUND
    if "p2p_replay" in targets and not is_given_up:
        return Outcome.CAUGHT if error else Outcome.UNSOUND
    if error:
        return Outcome.REGRESSED if report.failed else Outcome.KNOWN_FAILING
    # With no exception, only a strict xfail mark makes a report fail.
    return Outcome.FIXED if report.failed else Outcome.PASSED


def _set_plain_outcome(report: pytest.TestReport, *, failed: bool) -> None:
    """Undo what an xfail mark made of the report."""
    vars(report).pop("wasxfail", None)
    report.outcome = "failed" if failed else "passed"
    report.longrepr = report.longrepr if failed else None


def _place_of_mark(item: pytest.Item) -> str:
    """The line of the test's xfail decorator, or of the test if the mark is inherited."""
    for number in count((item.location[1] or 0) + 1):
        line = linecache.getline(str(item.path), number).lstrip()
        if not line or re.match(r"@.*xfail|(async )?def ", line):
            break
    return f"{failure.shown_path(item, str(item.path))}:{number}"


def _details(item: pytest.Item, report: pytest.TestReport, error: Any) -> dict[str, Any]:
    """What a report file says of the test. It leaves the process, so it gets stand-ins."""
    tally, case = item.stash[TALLY], case_if_readable(item)
    # The sample that decided it, or else one that shows it to be flaky.
    samples = tally.samples or [Sample()]
    telling = min(samples, key=lambda each: (not each.error, each.error is not error))
    error, questions = error or telling.error, telling.questions
    replies = [failure.reply_text(each.reply) for each in questions if each.reply is not None]
    texts = {
        "question": "\n".join(dict.fromkeys(each.text for each in questions)),
        "reply": "\n".join(dict.fromkeys(replies)),
        "reason": failure.message_of(error) if error else "",
    }
    redacted = privacy_of(item).data(texts)
    return {name: printable(text) or None for name, text in redacted.items()} | {
        "case": case and case.id,
        "passes": tally.passes,
        "samples": len(tally.samples),
        "attempts": getattr(item, "execution_count", 1),  # pytest-rerunfailures counts them
        "link": case and next((each.url for each in case.sources if each.url), None),
        "judge_calls": judges_of(item.config).calls[item],
        "seconds": round(report.duration, 3),
    }
