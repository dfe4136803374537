"""Chat messages, from the shapes in which conventions, providers and frameworks record them."""

import re
from dataclasses import dataclass, field
from typing import Any

from phoenix2pytest.conversation.values import (
    as_dict,
    as_list,
    as_text,
    dig,
    first,
    is_object_repr,
    structured,
)
from phoenix2pytest.episode import ToolCall

_ROLES = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "bot", "chatbot", "tool-call"), "assistant"),
    **dict.fromkeys(("tool", "function", "ipython", "tool-response"), "tool"),
}
_WRAPPERS = ("message", "data", "kwargs")
_BODIES = ("content", "contents", "parts", "blocks", "text", "refusal", "message")
_CALL_IDS = ("call_id", "tool_use_id", "toolUseId", "toolCallId", "id")
# A part is told by its type, or by the key that holds it.
_CALL_KEYS = ("tool_call", "function_call", "functionCall", "toolUse")
_RESULT_KEYS = ("function_response", "functionResponse", "toolResult")
_CALL_PARTS = {"tool_use", "tool_call", "function_call"}
_RESULT_PARTS = {"tool_result", "tool_call_response", "function_call_output", "function_response"}
_REASONING_PARTS = {"reasoning", "thinking", "redacted_thinking", "thought"}
_IMAGE_PARTS = {"image", "image_url", "input_image"}
_MEDIA_PARTS = {"audio", "input_audio", "video", "file", "input_file", "document", "blob", "uri"}
_INLINE_REASONING = re.compile(r"\A\s*<(think|thinking|reasoning)>.*?</\1>", re.DOTALL)
_ACTION = re.compile(r"^Action: .+\n+Action Input:", re.MULTILINE)
_THOUGHTS = re.compile(r"\A(Thought:.*?^Answer:|(.*?^)?Final Answer:)\s*", re.DOTALL | re.MULTILINE)


@dataclass
class Turn:
    role: str
    """system, user, assistant or tool; empty if it was not recorded."""
    text: str = ""
    images: list[str] = field(default_factory=list)
    calls: list[tuple[str, ToolCall]] = field(default_factory=list)
    """The tool calls that it makes, each with its id."""
    call_id: str = ""
    """The call that a tool's turn answers."""
    lost: str = ""
    """A part that cannot be replayed, such as "an image"."""

    def __bool__(self) -> bool:
        return bool(self.text.strip() or self.images or self.calls or self.lost)


def without_reasoning(text: str) -> str:
    return _INLINE_REASONING.sub("", text).strip()


def final_answer(text: str) -> str:
    """What an agent that thinks and acts in plain text (ReAct) passes on to the user."""
    return _THOUGHTS.sub("", text)


def last_question(turns: list[Turn]) -> int | None:
    """The index of the user's last turn. A ReAct agent's tools also speak as the user."""
    acting = {at for at, t in enumerate(turns) if t.role == "assistant" and _ACTION.search(t.text)}
    asked = [at for at, t in enumerate(turns) if t.role == "user" and t and at - 1 not in acting]
    return asked[-1] if asked else None


def conversation_in(value: Any) -> list[Turn]:
    """The turns of a message or a list of messages. Empty if the value is something else."""
    items = as_list(structured(value))
    if len(items) == 1 and isinstance(items[0], list) and not _role_and_message(items[0])[0]:
        items = items[0]  # a batch of one
    if not all(_role_and_message(item)[0] for item in items):
        return []
    return turns_of(items)


def turns_of(messages: Any, default_role: str = "") -> list[Turn]:
    """Read what is known to be messages. A message with tool results in it gives several turns."""
    turns = []
    for item in as_list(messages):
        role, message = _role_and_message(item)
        turn = Turn(role or default_role, call_id=as_text(message.get("tool_call_id")))
        if turn.call_id:
            turn.role = "tool"
        results: list[Turn] = []
        body = first(message, *_BODIES)
        if message.get("content") and message.get("contents"):  # the same text twice, or images
            parts = [p for p in as_list(message["contents"]) if not _is_text_part(p)]
            body = [*as_list(body), *parts]
        _add_parts(turn, body, results)
        _add_calls(turn, message)
        turns += results if results and not turn else [*results, turn]
    return turns


def _role_and_message(item: Any) -> tuple[str, dict[str, Any]]:
    item = as_dict(item) if isinstance(item, str) and is_object_repr(item) else item
    if isinstance(item, list) and len(item) == 2 and isinstance(item[0], str):
        item = {"role": item[0], "content": item[1]}
    if not isinstance(item, dict):
        return "", {"content": item}
    kind = _kind(item)
    if kind in _CALL_PARTS | _REASONING_PARTS | _RESULT_PARTS:  # a part that stands alone
        return "tool" if kind in _RESULT_PARTS else "assistant", {"content": [item]}
    message = next((item[key] for key in _WRAPPERS if isinstance(item.get(key), dict)), item)
    names = (
        first(message, "role", "sender", "speaker"),
        item.get("role"),
        message.get("type"),
        kind,
    )
    roles = (_ROLES.get(str(name).lower().removeprefix("messagerole.")) for name in names)
    return next(filter(None, roles), ""), message


def _kind(part: dict[str, Any]) -> str:
    return as_text(first(part, "type", "block_type")).replace("-", "_")


def is_part(value: Any) -> bool:
    """Tell a piece of a message from an item of a reply that is a JSON list."""
    keys = ("type", "text", "image", *_CALL_KEYS, *_RESULT_KEYS)
    return isinstance(value, dict) and not value.keys().isdisjoint(keys)


def _is_text_part(part: Any) -> bool:
    return bool(dig(part, "message_content", "type") == "text")


def _add_parts(turn: Turn, body: Any, results: list[Turn]) -> None:
    texts = []
    for part in as_list(body):
        if isinstance(part, dict):
            texts.append(_add_part(turn, as_dict(part.get("message_content")) or part, results))
        else:
            texts.append(as_text(part))
    # A model's text blocks are pieces of one text; a caller's are separate passages.
    if turn.role == "assistant":
        turn.text = without_reasoning("".join(texts))
    else:
        turn.text = "\n".join(filter(None, texts))


def _add_part(turn: Turn, part: dict[str, Any], results: list[Turn]) -> str:
    """Put a part where it belongs, and return its text if it is text."""
    kind = _kind(part)
    if kind in _REASONING_PARTS or part.get("thought"):
        return ""
    if kind in _CALL_PARTS or first(part, *_CALL_KEYS):
        _add_call(turn, part)
    elif kind in _RESULT_PARTS or first(part, *_RESULT_KEYS):
        results.append(_result(as_dict(first(part, *_RESULT_KEYS)) or part))
    elif kind in _IMAGE_PARTS | _MEDIA_PARTS or first(part, "inline_data", "file_data", "image"):
        _add_media(turn, part)
    else:
        return as_text(first(part, "text", "content", "refusal"))
    return ""


def _result(part: dict[str, Any]) -> Turn:
    value = first(part, "content", "output", "response", "result")
    if isinstance(value, list) and all(dig(item, "text") for item in value):
        value = "\n".join(as_text(item["text"]) for item in value)
    call_id = first(part, *_CALL_IDS)
    return Turn("tool", as_text(value), call_id=as_text(call_id))


def _add_media(turn: Turn, part: dict[str, Any]) -> None:
    kind, source = _kind(part), part
    while inner := first(source, "image", "image_url", "source", "inline_data", "file_data"):
        source = inner if isinstance(inner, dict) else {"url": inner}
    media_type = as_text(first(source, "media_type", "mime_type"))
    url = as_text(first(source, "url", "uri", "file_uri"))
    if not url and media_type and (data := first(source, "data", "content")):
        url = f"data:{media_type};base64,{data}"
    if kind not in _IMAGE_PARTS and "image" not in f"{media_type}{part.get('modality')}":
        turn.lost = f"an attachment ({media_type or kind})"
    elif url.startswith(("data:", "http://", "https://", "gs://")):
        turn.images.append(url)
    else:
        turn.lost = "an image that was not recorded"


def _add_calls(turn: Turn, message: dict[str, Any]) -> None:
    calls = as_list(structured(first(message, "tool_calls", "function_call")))
    if name := message.get("function_call_name"):
        calls.append({"name": name, "arguments": message.get("function_call_arguments_json")})
    for call in calls:
        _add_call(turn, as_dict(call))


def _add_call(turn: Turn, part: dict[str, Any]) -> None:
    call = as_dict(first(part, *_CALL_KEYS)) or part
    function = as_dict(call.get("function")) or call
    name = as_text(first(function, "name", "tool_name", "toolName")).strip()
    if not name:
        return
    made = (
        as_text(first(call, *_CALL_IDS)),
        tool_call(name, first(function, "arguments", "args", "input")),
    )
    if made not in turn.calls:
        turn.calls.append(made)


def tool_call(name: str, arguments: Any) -> ToolCall:
    """A span may spell the arguments as a Python repr, or give a tool's one argument bare."""
    arguments = structured(arguments) or {}
    return ToolCall.parse(name, arguments if isinstance(arguments, dict) else {"input": arguments})


def as_openai(turns: list[Turn]) -> list[dict[str, Any]]:
    messages = []
    unanswered: list[str] = []  # Gemini gives calls no ids, and OpenAI's format needs them
    for index, turn in enumerate(turns):
        message: dict[str, Any] = {"role": turn.role, "content": turn.text}
        if turn.images:
            images = [{"type": "image_url", "image_url": {"url": url}} for url in turn.images]
            message["content"] = [{"type": "text", "text": turn.text}, *images]
        if turn.calls:
            message["tool_calls"] = [
                {
                    "id": call_id or f"call_{index}_{number}",
                    "type": "function",
                    "function": {"name": call.name, "arguments": as_text(call.arguments)},
                }
                for number, (call_id, call) in enumerate(turn.calls)
            ]
            unanswered = [call["id"] for call in message["tool_calls"]]
        if turn.role == "tool":
            in_order = unanswered.pop(0) if unanswered else ""
            message["tool_call_id"] = turn.call_id or in_order
        messages.append(message)
    return messages
