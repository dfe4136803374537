"""The report of one red test."""

import linecache
import os
import re
import textwrap
import traceback
from typing import Any

import pytest

from phoenix2pytest.case import Case
from phoenix2pytest.episode import calls_as_text
from phoenix2pytest.errors import P2PError
from phoenix2pytest.reply import Reply
from phoenix2pytest.runtime.last_run import review_command
from phoenix2pytest.runtime.lookup import case_if_readable
from phoenix2pytest.runtime.privacy import shown
from phoenix2pytest.runtime.reporting.result import COULD_NOT_TELL
from phoenix2pytest.runtime.reporting.text import is_users, printable, users_traceback
from phoenix2pytest.runtime.samples import REGRESSIONS, TALLY, Sample

_LABEL_WIDTH = 16
_LONGEST_TEXT = 2000
_MOST_LINKS = 3
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")  # pytest colours its own comparisons
# pytest would repeat each call of a check, with the function's address and the whole reply.
_REPEATED_CALL = re.compile(r"\n \+ +(where|and) .*<function \S+ at 0x.*")


def describe_failure(item: pytest.Item, excinfo: pytest.ExceptionInfo[BaseException]) -> Any:
    """The report's `longrepr`."""
    tally, error = item.stash[TALLY], excinfo.value
    if not isinstance(error, REGRESSIONS):
        headline = f"{COULD_NOT_TELL}{message_of(error)}"
    else:
        headline = f"{tally}: " * (tally.plan.samples > 1) + message_of(error)

    parts = []
    if not any(sample.error is error for sample in tally.samples):
        # Such as a subtest's, which is about the last question.
        parts.append(_describe(item, Sample(tally.running.questions[-1:], error), error))
    if any(sample.error is error or sample.doubt for sample in tally.samples):
        parts.append(describe_samples(item))
    if case := case_if_readable(item):
        parts.append(_recorded(item, case))

    # Only pytest's own kind of report keeps its one-line message on the way from an xdist worker.
    text = Exception(printable("\n".join(parts)))
    carrier = pytest.ExceptionInfo.from_exc_info((Exception, text, excinfo.tb))
    longrepr = carrier.getrepr(style="value", chain=False, tbfilter=False)
    if crash := longrepr.reprcrash:
        frames = _users_frames(error)
        crash.path = frames[-1].filename if frames else str(item.path)
        crash.lineno = (frames[-1].lineno if frames else item.location[1]) or 1
        crash.message = printable(shown(item, headline)).partition("\n")[0]
    return longrepr


def describe_samples(item: pytest.Item) -> str:
    """Each sample that did not pass: why, and what was said."""
    tally = item.stash[TALLY]
    numbered = enumerate(tally.samples, 1)
    failed = {number: _describe(item, each, each.error) for number, each in numbered if each.error}
    if tally.plan.samples == 1:
        return "".join(failed.values())
    return "\n".join([f"{tally}.\n", *(f"Sample {n}\n{text}\n" for n, text in failed.items())])


def message_of(error: BaseException) -> str:
    if isinstance(error, P2PError):
        return str(error)
    text = _REPEATED_CALL.sub("", _COLOUR.sub("", str(error)))
    named = text if text.startswith("assert ") else f"{type(error).__name__}: {text}"
    return named if isinstance(error, REGRESSIONS) else f"the test raised {named}"


def shown_path(item: pytest.Item, filename: str) -> str:
    return filename.removeprefix(f"{item.config.invocation_params.dir}{os.sep}")


def _users_frames(error: BaseException) -> list[traceback.FrameSummary]:
    return [each for each in traceback.extract_tb(error.__traceback__) if is_users(each.filename)]


def _describe(item: pytest.Item, sample: Sample, error: BaseException) -> str:
    lines, message = [], message_of(error)
    if isinstance(error, REGRESSIONS):
        for frame in _users_frames(error):
            first = frame.lineno or 1
            source = linecache.getlines(frame.filename)[first - 1 : frame.end_lineno or first]
            lines.append(f"{shown_path(item, frame.filename)}:{first}: in {frame.name}")
            lines.append(textwrap.indent(textwrap.dedent("".join(source)).rstrip(), "    "))
    else:
        crash = error.__cause__ if isinstance(error, P2PError) else error
        message = COULD_NOT_TELL + message + (f"\n\n{users_traceback(crash)}" if crash else "")
    lines += [*(f"E   {line}".rstrip() for line in shown(item, message).split("\n")), ""]
    asked = None
    for question in sample.questions:
        if question.text != asked:
            lines.append(_row(item, "Question", asked := question.text))
        if question.reply is not None:
            lines.append(_row(item, "Reply", shown(item, reply_text(question.reply))))
        if question.gap and not sample.doubt:
            lines.append(_row(item, "Tools", shown(item, question.gap)))
    return "\n".join(lines)


def _recorded(item: pytest.Item, case: Case) -> str:
    spans = [span for source in case.sources if (span := source.url or source.span_id)]
    rows = {
        "Recorded reply": reply_text(Reply.of(case.trace)),
        "Note": case.trace.ideal_behavior,
        "Span": "\n".join(spans[:_MOST_LINKS]),
        "Case": f"{case.id} ({case.trace.group})",
        "If it is right": review_command(item, case),
    }
    return "\n".join(_row(item, label, text) for label, text in rows.items() if text)


def reply_text(reply: Reply) -> str:
    calls = f"tool calls: {calls_as_text(reply.tool_calls)}" if reply.tool_calls else ""
    return "\n".join(filter(None, [reply.strip(), calls])) or "(empty)"


def _row(item: pytest.Item, label: str, text: str) -> str:
    if len(text) > _LONGEST_TEXT and item.config.getoption("verbose") < 2:
        half = _LONGEST_TEXT // 2
        gap = f"[{len(text) - _LONGEST_TEXT:,} more characters; -vv shows them]"
        text = f"{text[:half]} {gap} {text[-half:]}"
    # A CI runner obeys a line that starts with "::", even an indented one, but not after a bar.
    return f"{label + ':':<{_LABEL_WIDTH}}" + text.replace("\n", f"\n{'| ':>{_LABEL_WIDTH}}")
