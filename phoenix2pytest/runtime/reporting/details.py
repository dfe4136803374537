"""What a report file says of one test. It leaves the process, so it gets stand-ins."""

from typing import Any

import pytest

from phoenix2pytest.runtime.judging import JUDGE_CALLS
from phoenix2pytest.runtime.privacy import privacy_of
from phoenix2pytest.runtime.reporting.failure import assertion_message, case_if_readable, reply_text
from phoenix2pytest.runtime.reporting.text import printable
from phoenix2pytest.runtime.samples import REGRESSIONS, TALLY


def details_of(
    item: pytest.Item, report: pytest.TestReport, error: BaseException | None
) -> dict[str, Any]:
    tally, case = item.stash.get(TALLY, None), case_if_readable(item)
    samples = tally.samples if tally else []
    # The sample that decided it, or else one that shows it to be flaky.
    telling = [each for each in samples if error and each.error is error]
    telling += [each for each in samples if each.error] + samples
    questions = telling[0].questions if telling else []
    error = error or (telling[0].error if telling else None)
    replies = [reply_text(each.reply) for each in questions if each.reply is not None]
    texts = {
        "question": "\n".join(dict.fromkeys(each.text for each in questions)),
        "reply": "\n".join(dict.fromkeys(replies)),
        "reason": assertion_message(error) if isinstance(error, REGRESSIONS) else str(error or ""),
    }
    redacted = privacy_of(item).data(texts)
    return {name: printable(text) or None for name, text in redacted.items()} | {
        "case": case.id if case else None,
        "passes": tally.passes if tally else 0,
        "samples": len(samples),
        "attempts": getattr(item, "execution_count", 1),  # pytest-rerunfailures counts them
        "link": next((each.url for each in case.sources if each.url), None) if case else None,
        "judge_calls": item.stash.get(JUDGE_CALLS, 0),
        "seconds": round(report.duration, 3),
    }
