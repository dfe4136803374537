"""Keep a run's replies for `phoenix2pytest review`. They are redacted."""

import shlex
from pathlib import Path

import pytest

from phoenix2pytest.case import Case, is_download
from phoenix2pytest.episode import calls_as_text
from phoenix2pytest.example import Example
from phoenix2pytest.reply import Reply
from phoenix2pytest.runtime import options
from phoenix2pytest.runtime.lookup import suite_of
from phoenix2pytest.runtime.privacy import privacy_of, redactor_of
from phoenix2pytest.runtime.samples import TALLY

_LONGEST_ON_A_COMMAND_LINE = 300


def for_review(item: pytest.Item, case: Case) -> tuple[str, list[object]] | None:
    """The test's suite and its replies."""
    replies = [reply.model_dump(mode="json") for reply in _replies(item, case)]
    rows: list[object] = [{"case_id": case.id, "reply": reply} for reply in replies]
    return (str(_suite(item)), rows) if rows else None


def review_command(item: pytest.Item, case: Case) -> str | None:
    """What to type if a reply that failed was right. With no --right, it shows it and asks."""
    failed = [reply for reply in _replies(item, case) if not reply.right]
    if not failed or failed[0].is_same_reply(case.trace.examples[0]):
        return None
    words = ["phoenix2pytest", "review", "--case", case.id]
    here = item.config.invocation_params.dir
    if (suite := _suite(item)) != here / "generated_tests":
        words += ["--out", str(suite.relative_to(here) if suite.is_relative_to(here) else suite)]
    text = failed[0].text
    fits = text.isprintable() and 1 < len(text) <= _LONGEST_ON_A_COMMAND_LINE
    if len(failed) == 1 and fits and not failed[0].tool_calls:
        words += ["--right", text]
    return shlex.join(words)


def _replies(item: pytest.Item, case: Case) -> list[Example]:
    """Each distinct reply to the case's own question. `right` is the test's verdict on it."""
    distinct: dict[tuple[bool, str, str], Reply] = {}
    for sample in () if options.is_offline(item.config) else item.stash[TALLY].samples:
        replies, passed = [question.reply for question in sample.questions], sample.error is None
        # Where a test asked several times, nothing says which reply it failed on.
        if passed or not (sample.broke or sample.doubt or len(replies) > 1):
            own = (one for one in replies if one and one.episode.has_world_of(case.trace))
            distinct |= {(passed, str(one), calls_as_text(one.tool_calls)): one for one in own}
    return [
        Example.from_person(_redacted(item, one), right=key[0]) for key, one in distinct.items()
    ]


def _redacted(item: pytest.Item, reply: Reply) -> Reply:
    """Most replies hold nothing private, which can be told without reading their whole case."""
    is_plain = not (reply.tool_calls or redactor_of(item.config).redaction_of(str(reply)).counts)
    return reply if is_plain else privacy_of(item).reply(reply)


def _suite(item: pytest.Item) -> Path:
    folder = suite_of(item)
    return folder.parent if is_download(folder.name) else folder
