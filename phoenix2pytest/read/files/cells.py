"""Cells that hold more than text: messages, envelopes, JSON strings and whole conversations."""

import re
import unicodedata
from contextlib import suppress
from itertools import chain
from typing import Any

from phoenix2pytest.conversation.exchange import Exchanges
from phoenix2pytest.conversation.messages import conversation_in
from phoenix2pytest.conversation.spans import Span, SpanTree, Unusable
from phoenix2pytest.conversation.trace import trace_of
from phoenix2pytest.conversation.values import (
    as_dict,
    as_list,
    as_text,
    first,
    structured,
    unquoted,
)
from phoenix2pytest.read.conversations import turn_meant

_TEXT_LISTS = ("documents", "tool_results", "images", "other_outputs", "good_outputs")
_STRUCTURES = (
    *("history", "tools", "tool_calls"),
    *("response_format", "invocation_parameters", "model_messages"),
)
_GROUPED_DIGITS = re.compile(r"\d{1,3}([,.'’ ]\d{3})+")
_MISSING = ("", "-", "n/a", "na", "nan", "null", "none", "tbd", "tbc", "todo", "?", "??", "???")
_SPEAKER = re.compile(
    r"(?:^|(?<= \| ))(system|user|human|customer|assistant|ai|bot|agent|tool)\w*(?:\[\w*\])?: *",
    re.IGNORECASE | re.MULTILINE,
)
_ROLES = {"customer": "user", "agent": "assistant", "gpt": "assistant"}
_ENVELOPES = ("output", "answer", "response", "reply", "result", "content", "text", "completion")


def is_missing(value: Any) -> bool:
    return as_text(value).strip().lower().strip("#") in _MISSING


def typed(field: str, value: Any) -> Any:
    """Undo what a spreadsheet or a dataframe does to a value's type."""
    if field in _TEXT_LISTS:
        listed = structured(value)
        return [as_text(item) for item in listed] if isinstance(listed, list) else [as_text(value)]
    if field in _STRUCTURES:
        return structured(value)
    if field != "tokens_total":
        return as_text(value)
    count = unicodedata.normalize("NFKC", as_text(value)).strip()
    if is_missing(count):
        return 0
    try:
        return float(re.sub(r"\D", "", count) if _GROUPED_DIGITS.fullmatch(count) else count)
    except ValueError:
        return value


def reply_text(cell: Any) -> str:
    """A reply without its message or envelope. Any other JSON is the reply itself."""
    value = structured(unquoted(cell))
    if turns := conversation_in(_messages(value)):
        return turns[-1].text
    if isinstance(value, dict) and len(value) == 1 and (inner := first(value, *_ENVELOPES)):
        return as_text(inner)
    return value if isinstance(value, str) else as_text(cell)


def exchange_fields(question: Any, reply: Any) -> dict[str, Any]:
    """The fields of a Trace that a question's cell and a reply's hold."""
    asked, answered = structured(unquoted(question)), structured(unquoted(reply))
    sent, said = _messages(asked), _messages(answered)
    if any(turn.role == "user" for turn in conversation_in(said)):  # the state of a graph
        return _read("LLM", {"messages": said[:-1]}, said[-1])
    last = said[-1] if said else {"role": "assistant", "content": reply_text(reply)}
    if sent:
        repeats_reply = conversation_in(sent[-1:]) == conversation_in([last])
        before = [*(sent[:-1] if repeats_reply else sent), *said[:-1]]
        return _read("LLM", as_dict(asked) | {"messages": before}, last)
    fields = {"user_prompt": asked if isinstance(asked, str) else as_text(question)}
    if isinstance(asked, dict):
        with suppress(Unusable):  # with no question in it, the object is what the application takes
            fields = _read("CHAIN", asked, "-")
    if said:
        messages = [{"role": "user", "content": fields["user_prompt"]}, *said[:-1]]
        return fields | _read("LLM", {"messages": messages}, last)
    return fields | {"llm_output": reply_text(reply)}


def conversation_fields(cell: Any, note: str) -> dict[str, Any]:
    """The turn of a whole conversation that the note is about, else the last."""
    value = structured(unquoted(cell))
    messages = _transcript(value) if isinstance(value, str) else _messages(value)
    turns = [conversation_in([message]) for message in messages]
    roles = [listed[-1].role if listed else "" for listed in turns]
    ends = [
        at + 1
        for at, role in enumerate(roles)
        if role == "assistant" and "user" in roles[:at] and roles[at + 1 : at + 2] in ([], ["user"])
    ]
    if not ends:
        raise Unusable("its conversation has no user's message with a reply")
    spans = zip([0, *ends], ends, strict=False)
    said = [list(chain.from_iterable(turns[start:end])) for start, end in spans]
    *before, last = messages[: ends[turn_meant(note, said)]]
    return _read("LLM", {"messages": before}, last)


def _messages(value: Any) -> list[Any]:
    """The messages in a list, a request or a response. Empty if the value is something else."""
    if isinstance(value, dict):
        value = first(value, "messages") or as_list(value.get("choices"))[:1] or value
    items = [
        _message(item["from"], item["value"])  # ShareGPT's names
        if isinstance(item, dict) and item.keys() >= {"from", "value"}
        else item
        for item in as_list(value)
    ]
    return items if not isinstance(value, str) and conversation_in(items) else []


def _transcript(text: str) -> list[Any]:
    _, *parts = _SPEAKER.split(text)
    pairs = zip(parts[::2], parts[1::2], strict=True)
    return [_message(role, said.strip().removesuffix(" |")) for role, said in pairs]


def _message(speaker: Any, content: Any) -> dict[str, Any]:
    role = as_text(speaker).lower()
    return {"role": _ROLES.get(role, role), "content": content}


def _read(kind: str, given: Any, returned: Any) -> dict[str, Any]:
    """Read as a span is, so that a row and a trace of one conversation come out alike."""
    attributes = {"input.value": as_text(given), "output.value": as_text(returned)}
    span = Span("-", "-", attributes, kind)
    return trace_of(Exchanges(SpanTree([span])).of(span)).model_dump(exclude_defaults=True)
