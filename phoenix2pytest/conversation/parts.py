"""A turn of a conversation, and the parts of which it is made: text, media, calls and results."""

from dataclasses import dataclass, field
from typing import Any

from phoenix2pytest.conversation.reasoning import without_reasoning
from phoenix2pytest.conversation.values import as_dict, as_list, as_text, dig, first, structured
from phoenix2pytest.episode import ToolCall

_CALL_IDS = ("call_id", "tool_use_id", "toolUseId", "toolCallId", "tool_call_id", "tool_id", "id")
_NAMES = ("name", "tool_name", "toolName")
_ARGUMENTS = ("arguments", "args", "input", "tool_kwargs")
# A part is told by its type, or by the key that holds it.
_CALL_KEYS = ("tool_call", "function_call", "functionCall", "toolUse")
_RESULT_KEYS = ("function_response", "functionResponse", "toolResult")
_CALL_PARTS = {
    *("tool_use", "tool_call", "function_call", "custom_tool_call", "tool_input_available"),
    *("mcp_call", "mcp_tool_use", "mcp_server_tool_call"),
}
_RESULT_PARTS = {
    *("tool_result", "tool_call_response", "tool_return", "tool_output_available", "retry_prompt"),
    *("function_call_output", "function_response", "function_result", "custom_tool_call_output"),
    *("mcp_tool_result", "mcp_server_tool_result"),
}
_REASONING_PARTS = {"reasoning", "thinking", "redacted_thinking", "thought", "reasoning_content"}
# The provider's own tools, such as its web search, are neither text nor the application's calls.
_BUILT_IN_PARTS = ("_call", "_call_output", "_result", "_tool_use", "_list_tools", "_tool_return")
_IMAGE_PARTS = {"image", "image_url", "input_image"}
_MEDIA_PARTS = {"audio", "input_audio", "video", "file", "input_file", "document", "blob", "uri"}
_MEDIA_KEYS = ("inline_data", "file_data", "image")
# All that the OpenAI Agents SDK leaves of a tool's exception.
_TOOL_RAISED = "An error occurred while running the tool"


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
    tool: str = ""
    """The tool whose turn it is."""
    failed: bool = False
    relayed: bool = False
    """A tool's output, which a framework sent under the user's role."""

    def __bool__(self) -> bool:
        return bool(self.text.strip() or self.images or self.calls or self.lost)


def kind_of(part: dict[str, Any]) -> str:
    return as_text(first(part, "type", "block_type", "part_kind")).replace("-", "_")


def role_of_part(part: dict[str, Any]) -> str:
    """Whose turn a part is when it stands alone. Empty for one that never does."""
    kind = kind_of(part)
    if kind in _RESULT_PARTS:
        return "tool"
    alone = kind in _CALL_PARTS or kind in _REASONING_PARTS or _is_built_in(part)
    return "assistant" if alone else ""


def _is_built_in(part: dict[str, Any]) -> bool:
    return kind_of(part).endswith(_BUILT_IN_PARTS) and bool(first(part, *_CALL_IDS))


def is_part(value: Any) -> bool:
    """Tell a piece of a message from an item of a reply that is a JSON list."""
    keys = ("type", "text", "image", *_CALL_KEYS, *_RESULT_KEYS)
    return isinstance(value, dict) and not value.keys().isdisjoint(keys)


def add_parts(turn: Turn, body: Any, results: list[Turn]) -> None:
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
    kind = kind_of(part)
    if kind in _REASONING_PARTS or part.get("thought") or part.get("phase") == "commentary":
        return ""
    if kind in _CALL_PARTS or first(part, *_CALL_KEYS):
        made = call_in(part)
        if made and not (made[0] and made in turn.calls):
            turn.calls.append(made)
    elif kind in _RESULT_PARTS or first(part, *_RESULT_KEYS):
        results.append(result_in(as_dict(first(part, *_RESULT_KEYS)) or part))
    elif kind in _IMAGE_PARTS or kind in _MEDIA_PARTS or first(part, *_MEDIA_KEYS):
        _add_media(turn, part)
    elif not _is_built_in(part):
        return as_text(first(part, "text", "content", "refusal"))
    return ""


def result_in(part: dict[str, Any]) -> Turn:
    value = first(part, "content", "output", "response", "result", "blocks", "error")
    if isinstance(value, list) and all(dig(item, "text") for item in value):
        value = "\n".join(as_text(item["text"]) for item in value)
    text = as_text(value)
    only_an_error = isinstance(value, dict) and value.keys() == {"error"} and value["error"]
    return Turn(
        "tool",
        text,
        call_id=as_text(first(part, *_CALL_IDS)),
        tool=as_text(first(part, *_NAMES)),
        failed=bool(has_failed(part) or only_an_error or text.startswith(_TOOL_RAISED)),
    )


def has_failed(result: dict[str, Any]) -> bool:
    return (
        bool(first(result, "is_error", "isError", "error"))
        or first(result, "status", "outcome") in ("error", "failed", "retried", "denied")
        or kind_of(result) == "retry_prompt"
    )


def _add_media(turn: Turn, part: dict[str, Any]) -> None:
    kind, source = kind_of(part), part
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


def call_in(part: dict[str, Any]) -> tuple[str, ToolCall] | None:
    """A call and its id, with the result if the call holds it. None if it names no tool."""
    call = as_dict(first(part, *_CALL_KEYS)) or part
    function = as_dict(first(call, "function", "custom")) or call
    name = as_text(first(function, *_NAMES)).strip()
    if not name:
        return None
    made = tool_call(name, first(function, *_ARGUMENTS))
    has_run = first(call, "output", "result") is not None or kind_of(call) == "mcp_call"
    if outcome := as_dict(call.get("tool_output")) or (has_run and call):
        result = result_in(outcome)
        made.result, made.failed = result.text, result.failed
    return as_text(first(call, *_CALL_IDS)), made


def tool_call(name: str, arguments: Any) -> ToolCall:
    """Arguments may be spelt as a Python repr, and a tool's one argument may be given bare."""
    arguments = structured(arguments) or {}
    is_broken = isinstance(arguments, str) and arguments.lstrip().startswith("{")
    is_bare = not (isinstance(arguments, dict) or is_broken)
    return ToolCall.parse(name, {"input": arguments} if is_bare else arguments)
