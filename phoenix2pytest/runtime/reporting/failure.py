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
from phoenix2pytest.errors import CouldNotTell, P2PError
from phoenix2pytest.reply import Reply
from phoenix2pytest.runtime.asking import ASKER
from phoenix2pytest.runtime.last_run import review_command
from phoenix2pytest.runtime.lookup import case_of
from phoenix2pytest.runtime.privacy import shown
from phoenix2pytest.runtime.reporting.junit import COULD_NOT_TELL
from phoenix2pytest.runtime.reporting.text import is_users, printable, users_traceback
from phoenix2pytest.runtime.samples import REGRESSIONS, TALLY, Sample, Tally

_LABEL_WIDTH = 16
_LONGEST_TEXT = 2000
_MOST_LINKS = 3
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")  # pytest colours its own comparisons
# pytest would repeat each call of a check, with the function's address and the whole reply.
_REPEATED_CALL = re.compile(r"\n \+ +(where|and) .*<function \S+ at 0x.*")


def case_if_readable(item: pytest.Item) -> Case | None:
    try:
        return case_of(item)
    except P2PError:
        return None


def describe_failure(item: pytest.Item, excinfo: pytest.ExceptionInfo[BaseException]) -> Any:
    """The report's `longrepr`."""
    tally = item.stash.get(TALLY, None)
    error = excinfo.value
    if tally and isinstance(error, REGRESSIONS):
        headline = assertion_message(error)
        if tally.plan.samples > 1:
            headline = f"{tally}: {headline}"
    elif isinstance(error, P2PError):
        headline = f"{COULD_NOT_TELL}{error}"
    else:
        headline = f"{COULD_NOT_TELL}the test raised {type(error).__name__}: {error}"

    if tally and any(sample.error is error for sample in tally.samples):
        parts = [describe_samples(item, tally)]
    else:
        parts = [_explanation(item, error)]
        if tally and tally.in_body and (asker := item.stash.get(ASKER, None)):  # a subtest
            parts[0] += _said(item, Sample(asker.questions[-1:], error))
        if tally and any(sample.doubt for sample in tally.samples):
            parts.append(describe_samples(item, tally))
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


def describe_samples(item: pytest.Item, tally: Tally) -> str:
    """Each sample that did not pass: why, and what was said."""
    several = tally.plan.samples > 1
    parts = [f"{tally}.\n"] if several else []
    for number, sample in enumerate(tally.samples, 1):
        if sample.error is not None:
            heading = f"Sample {number}\n" if several else ""
            parts.append(f"{heading}{_explanation(item, sample.error)}{_said(item, sample)}")
            parts += [""] * several
    return "\n".join(parts)


def _explanation(item: pytest.Item, error: BaseException) -> str:
    if isinstance(error, CouldNotTell) and error.__cause__:
        return _marked(item, f"{COULD_NOT_TELL}{error}\n\n{users_traceback(error.__cause__)}")
    if isinstance(error, P2PError):
        return _marked(item, f"{COULD_NOT_TELL}{error}")
    if not isinstance(error, REGRESSIONS):
        return _marked(item, f"{COULD_NOT_TELL}the test raised\n\n{users_traceback(error)}")
    lines = []
    for frame in _users_frames(error):
        first = frame.lineno or 1
        source = linecache.getlines(frame.filename)[first - 1 : frame.end_lineno or first]
        lines.append(f"{shown_path(item, frame.filename)}:{first}: in {frame.name}")
        lines.append(textwrap.indent(textwrap.dedent("".join(source)).rstrip(), "    "))
    return "\n".join([*lines, _marked(item, assertion_message(error))])


def shown_path(item: pytest.Item, filename: str) -> str:
    return filename.removeprefix(f"{item.config.invocation_params.dir}{os.sep}")


def _users_frames(error: BaseException) -> list[traceback.FrameSummary]:
    return list(filter(is_users, traceback.extract_tb(error.__traceback__)))


def assertion_message(error: BaseException) -> str:
    text = _REPEATED_CALL.sub("", _COLOUR.sub("", str(error)))
    return text if text.startswith("assert ") else f"{type(error).__name__}: {text}"


def _said(item: pytest.Item, sample: Sample) -> str:
    rows, asked = [""], None
    for question in sample.questions:
        if question.text != asked:
            rows.append(_row(item, "Question", asked := question.text))
        if question.reply is not None:
            rows.append(_row(item, "Reply", shown(item, reply_text(question.reply))))
        if question.gap and not sample.doubt:
            rows.append(_row(item, "Tools", shown(item, question.gap)))
    return "\n".join(rows)


def _recorded(item: pytest.Item, case: Case) -> str:
    rows = [_row(item, "Recorded reply", reply_text(Reply.of(case.trace)))]
    if note := case.trace.ideal_behavior:
        rows.append(_row(item, "Note", note))
    spans = [span for source in case.sources if (span := source.url or source.span_id)]
    rows += [_row(item, "Span", span) for span in spans[:_MOST_LINKS]]
    if len(spans) > _MOST_LINKS:
        rows.append(_row(item, "Span", f"and {len(spans) - _MOST_LINKS} more"))
    rows.append(_row(item, "Case", f"{case.id} ({case.trace.group})"))
    if command := review_command(item, case):
        rows.append(_row(item, "If it is right", command))
    return "\n".join(rows)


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


def _marked(item: pytest.Item, text: str) -> str:
    return "".join(f"E   {line}".rstrip() + "\n" for line in shown(item, text).split("\n"))
