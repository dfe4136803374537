"""The replies that a test gets from `ask_app`, as the output of its run, without private data."""

from contextlib import suppress

import pytest

from phoenix2pytest.reply import Reply
from phoenix2pytest.runtime.privacy import privacy_of
from phoenix2pytest.runtime.recording import live
from phoenix2pytest.runtime.recording.records import ExperimentRun
from phoenix2pytest.runtime.recording.verdicts import REPLIES


def log_reply(item: pytest.Item, reply: Reply) -> None:
    """The output is the reply, or the list of them if the test asks more than once."""
    with suppress(RuntimeError):  # the official plugin refuses calls from fixtures and threads
        # Our own recorder redacts a run later, once its evaluators have seen it.
        if not isinstance(run := live.current("log_output"), live.LiveRun):
            reply = privacy_of(item).reply(reply)
        calls = [call.request for call in reply.tool_calls]
        replies = item.stash.setdefault(REPLIES, [])
        replies.append({"text": str(reply), "tool_calls": calls} if calls else str(reply))
        run.log_output(replies[0] if len(replies) == 1 else list(replies))


def redact(item: pytest.Item, run: ExperimentRun) -> None:
    redacted = privacy_of(item).data
    run["output"] = redacted(run["output"])
    if failure := run["failure"]:
        failure["message"], failure["summary"] = redacted([failure["message"], failure["summary"]])
    for evaluation in run["evaluations"]:
        score = evaluation["result"]
        evaluation["input"], score["metadata"] = redacted((evaluation["input"], score["metadata"]))
        texts = [score["label"], score["explanation"], score["error"]]
        score["label"], score["explanation"], score["error"] = redacted(texts)
