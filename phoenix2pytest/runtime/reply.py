"""What the application said, as a test sees it."""

import json
from collections.abc import Iterable
from typing import Self

from pydantic import TypeAdapter, ValidationError

from phoenix2pytest.schema import ToolCall, Trace

_CALLS = TypeAdapter(list[ToolCall])
# A page break between the parts of a context, so that the question can be found again.
_PART_BREAK = "\n\f\n"


class Reply(str):
    """The reply's text, with the tool calls that it made. False when it holds neither."""

    tool_calls: list[ToolCall]
    context: str
    """All the text that the application was given, for checks of what a reply made up."""
    replayed: bool = False
    """It is the recorded bad reply, served by `--p2p-replay`."""

    def __new__(cls, text: str, tool_calls: Iterable[ToolCall] = (), context: str = "") -> Self:
        reply = super().__new__(cls, text)
        reply.tool_calls = list(tool_calls)
        reply.context = context
        return reply

    def __bool__(self) -> bool:
        return bool(self.strip() or self.tool_calls)


def calls_as_text(calls: Iterable[ToolCall]) -> str:
    """The form in which a reply that was only tool calls is stored."""
    return json.dumps([call.model_dump() for call in calls], ensure_ascii=False)


def calls_in_text(text: str) -> list[ToolCall]:
    """The inverse of `calls_as_text`; empty for any other text."""
    if not text.lstrip().startswith("[") or '"arguments"' not in text:
        return []
    try:
        return _CALLS.validate_json(text)
    except ValidationError:
        return []


def context_of(trace: Trace, question: str | None = None) -> str:
    parts = [
        trace.system_prompt or "",
        *(message.content for message in trace.history),
        *trace.documents,
        *trace.tool_results,
        question or trace.user_prompt,
    ]
    return _PART_BREAK.join(part for part in parts if part)


def question_of(reply: str) -> str:
    """The question that a reply answers, if it is known: the last part of its context."""
    return str(getattr(reply, "context", "")).rpartition(_PART_BREAK)[2]


def stored_reply(text: str, context: str, tool_calls: Iterable[ToolCall] = ()) -> Reply:
    """Turn a stored reply back into what `ask_app` would have returned."""
    only_calls = calls_in_text(text)
    return Reply("" if only_calls else text, list(tool_calls) or only_calls, context)


def recorded_replies(trace: Trace) -> list[Reply]:
    """The labelled bad reply, then any others to the same conversation."""
    context = context_of(trace)
    others = [stored_reply(text, context) for text in trace.other_outputs]
    return [stored_reply(trace.llm_output, context, trace.tool_calls), *others]
