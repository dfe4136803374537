"""Read what an application returns. SDK objects are known by their shape, and never imported."""

import dataclasses
import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from pydantic import BaseModel
from pydantic_core import PydanticSerializationError, to_jsonable_python

from phoenix2pytest.episode import Episode, ToolCall
from phoenix2pytest.errors import CouldNotTell
from phoenix2pytest.reply import Reply

_TEXT_BLOCKS = ("text", "output_text", "text_delta", "refusal")
_CALL_BLOCKS = ("tool_use", "function_call")
_LAST_EVENTS = ("completed", "incomplete", "failed")
_GEMINI = "google.genai"
_SDKS = ("openai", "anthropic", _GEMINI, "langchain", "llama_index")
_MESSAGE_FIELDS = ("tool_calls", "additional_kwargs", "response_metadata", "stop_reason")


@dataclasses.dataclass
class _Call:
    name: str = ""
    arguments: Any = ""
    """A mapping, or the JSON text that a stream has delivered so far."""


class _Reader:
    """Gathers the visible text and the tool calls of a response, or of each chunk of a stream."""

    def __init__(self) -> None:
        self.text: list[str] = []
        self.calls: dict[object, _Call] = {}
        self.unfinished = False

    def take(self, value: object) -> bool:
        """False if the value has no shape that we know."""
        choice = _item(value, "choices", 0) or (value if _has(value, "finish_reason") else None)
        if isinstance(value, str):
            self.text.append(value)
        elif (message := _get(choice, "message", "delta")) is not None and _is_record(message):
            self._message(message, streamed=_get(choice, "message") is None)  # OpenAI chat
        elif _get(value, "object") in ("chat.completion.chunk", "text_completion"):
            self.text.append(_get(choice, "text") or "")
        elif _get(value, "object") == "response" or _is_output(_get(value, "output")):
            if error := _get(value, "error"):  # OpenAI Responses
                raise CouldNotTell(f"The model's response is an error: {error}")
            self._blocks(_get(value, "output"))
        elif _is_gemini(value):
            self._gemini(value)
        elif _is_message(value):  # OpenAI, Anthropic, LangChain
            self._message(value, streamed=_get(value, "type") == "AIMessageChunk")
        elif _get(last := _item(value, "messages", -1), "type") == "ai":  # a LangChain agent
            self._message(last, streamed=False)
        elif _is_envelope(value):
            self._json_or_text(_get(value, "text"))
            self._tool_calls(_get(value, "tool_calls"), streamed=False)
        elif _is_sdk_blocks(value):  # Anthropic's `content`, OpenAI's `output`
            self._blocks(value)
        elif _is_llama_llm_response(value):
            return self.take(_get(value, "message", "text"))
        elif hasattr(value, "source_nodes"):  # a LlamaIndex engine
            streaming = hasattr(value, "response_gen") and not _get(value, "response")
            self._json_or_text(str(value) if streaming else _get(value, "response"))
        elif not _is_data(value) and isinstance(text := _get(value, "output_text", "text"), str):
            self.text.append(text)
        else:
            return False
        return True

    def take_chunk(self, chunk: object) -> bool:
        kind, index = _get(chunk, "type"), _get(chunk, "index")
        if kind == "error":
            raise CouldNotTell(f"The stream ended in an error: {chunk}")
        if isinstance(kind, str) and kind.startswith("response."):
            # OpenAI's last event repeats the whole response.
            self.unfinished = kind.removeprefix("response.") not in _LAST_EVENTS
            return self.unfinished or self.take(_get(chunk, "response"))
        if _is_llama_llm_response(chunk):  # its message holds every call so far
            self.text.append(_get(chunk, "delta") or "")
            self.calls.clear()
            self._tool_calls(_llama_calls(_get(chunk, "message")), streamed=False)
        elif kind == "content_block_start":  # Anthropic
            self._blocks([_get(chunk, "content_block")], index)
        elif kind == "content_block_delta":
            self._blocks([delta := _get(chunk, "delta")])
            if index in self.calls:
                self._call(index, None, _get(delta, "partial_json"))
        elif not (chunk is None or _is_bookkeeping(chunk)):
            return self.take(chunk)
        return True

    def _message(self, message: object, *, streamed: bool) -> None:
        content = _get(message, "content") or _get(message, "refusal")
        calls = (streamed and _get(message, "tool_call_chunks")) or [
            *(_get(message, "tool_calls") or ()),
            *(_get(message, "invalid_tool_calls") or ()),
            *_llama_calls(message),
        ]
        # LangChain repeats a provider's tool blocks in `tool_calls`.
        self._blocks([content] if isinstance(content, str) else content, with_calls=not calls)
        self._tool_calls(calls, streamed=streamed)

    def _blocks(self, blocks: Any, key: object = None, *, with_calls: bool = True) -> None:
        for block in blocks or ():
            kind = _get(block, "type")
            if isinstance(block, str):
                self.text.append(block)
            elif kind in _TEXT_BLOCKS:
                self.text.append(_get(block, "text", "refusal") or "")
            elif kind == "message":
                self._blocks(_get(block, "content"))
            elif kind in _CALL_BLOCKS and with_calls:
                self._call(key, _get(block, "name"), _get(block, "input", "arguments"))

    def _gemini(self, response: object) -> None:
        feedback = _get(response, "prompt_feedback", "promptFeedback")
        if reason := _get(feedback, "block_reason", "blockReason"):
            raise CouldNotTell(f"Gemini blocked the prompt: {reason}")
        for part in _gemini_parts(response) or ():
            if call := _get(part, "function_call", "functionCall"):
                self._call(None, _get(call, "name"), _get(call, "args"))
            elif not _get(part, "thought"):
                self.text.append(_get(part, "text") or "")

    def _tool_calls(self, calls: Any, *, streamed: bool) -> None:
        for call in calls or ():
            function = _get(call, "function") or call
            key = _get(call, "index") if streamed else None
            arguments = _get(function, "arguments", "args", "input", "tool_kwargs")
            self._call(key, _get(function, "name", "tool_name"), arguments)

    def _call(self, key: object, name: str | None, arguments: object) -> None:
        """Pieces with the same key are one call. With no key, it is a whole call."""
        call = self.calls.setdefault(object() if key is None else key, _Call())
        call.name = name or call.name
        if isinstance(arguments, str) and isinstance(call.arguments, str):
            call.arguments += arguments
        elif arguments:
            call.arguments = arguments

    def _json_or_text(self, value: object) -> None:
        if value is not None:
            self.text.append(value if isinstance(value, str) else _as_json(value))


def read_reply(value: object, world: Episode, *, who: str) -> Reply:
    if value is None:
        raise CouldNotTell(f"{who} returned None instead of a reply. Is a `return` missing?")
    if not isinstance(value, Mapping) and hasattr(value, "status_code"):
        raise CouldNotTell(f"{who} returned an HTTP response. Return the reply from its body.")
    reader = _Reader()
    if isinstance(value, Iterator):
        for chunk in value:
            if not reader.take_chunk(chunk):
                raise CouldNotTell(f"{who} streamed {chunk!r:.200}, which is no part of a reply.")
        if reader.unfinished:
            raise CouldNotTell(f"The stream of {who} ended before its response was complete.")
    elif not reader.take(value.decode() if isinstance(value, bytes) else value):
        reader.text.append(_as_json(value))
    calls = [_tool_call(call, who) for call in reader.calls.values()]
    text = "".join(reader.text)
    return Reply(text, calls, world)


def is_response(value: object, *, streamed: bool) -> bool:
    """Whether `read_reply` would find a reply inside the value, and not take it as JSON."""
    return _Reader().take_chunk(value) if streamed else _Reader().take(value)


def _tool_call(call: _Call, who: str) -> ToolCall:
    if not isinstance(call.name, str) or not call.name.strip():
        raise CouldNotTell(f'{who} returned a tool call with no name. Use {{"name", "arguments"}}.')
    arguments = call.arguments or {}
    return ToolCall.parse(
        call.name, arguments if isinstance(arguments, str) else _as_json(arguments)
    )


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=_as_plain_data)


def _as_plain_data(value: object) -> object:
    # The JSON of an SDK's object is not what a user reads, so no verdict on it would be true.
    if not _is_from(_SDKS, value):
        with suppress(PydanticSerializationError):
            return dict(value) if isinstance(value, Mapping) else to_jsonable_python(value)
    raise CouldNotTell(
        f"There is no reply to read in {value!r:.300}. Return a string,"
        ' {"text", "tool_calls"}, a JSON value or an SDK\'s whole response.'
    )


def _get(value: object, *names: str) -> Any:
    """The first of these keys or attributes that is set."""
    for name in names:
        found = value.get(name) if isinstance(value, Mapping) else getattr(value, name, None)
        if found is not None:
            return found
    return None


def _has(value: object, name: str) -> bool:
    return name in value if isinstance(value, Mapping) else hasattr(value, name)


def _item(value: object, name: str, index: int) -> Any:
    items = _get(value, name)
    return items[index] if isinstance(items, list | tuple) and items else None


def _gemini_parts(response: object) -> Any:
    """Of a whole response, or of the SDK's own Candidate, Content or list of Parts."""
    if isinstance(response, list):
        return response if all(_is_from(_GEMINI, part) for part in response) else None
    if _is_from(_GEMINI, response) and not _has(response, "candidates"):
        return _get(_get(response, "content") or response, "parts")
    return _get(_get(_item(response, "candidates", 0), "content"), "parts")


def _llama_calls(message: object) -> list[object]:
    return [block for block in _get(message, "blocks") or () if _has(block, "tool_name")]


def _is_from(packages: str | tuple[str, ...], value: object) -> bool:
    return type(value).__module__.startswith(packages)


def _is_sdk_blocks(value: object) -> bool:
    """A list of plain dicts is the application's own JSON, whatever their keys."""
    kinds = (*_TEXT_BLOCKS, *_CALL_BLOCKS, "message")
    return isinstance(value, list) and any(
        _is_from(_SDKS, block) and _get(block, "type") in kinds for block in value
    )


def _is_llama_llm_response(value: object) -> bool:
    return hasattr(value, "delta") and hasattr(value, "raw")


def _is_record(value: object) -> bool:
    return not isinstance(value, str | int | float | list)


def _is_data(value: object) -> bool:
    """Possibly the application's own structured output, whose fields may have any names."""
    return isinstance(value, Mapping | BaseModel) or dataclasses.is_dataclass(value)


def _is_envelope(value: object) -> bool:
    if isinstance(value, Mapping) and value.keys() == {"text"}:
        return True
    return _has(value, "tool_calls") and (_has(value, "text") or bool(_get(value, "tool_calls")))


def _is_message(value: object) -> bool:
    if not _has(value, "content"):
        return False
    return (
        not _is_data(value)
        or _get(value, "role") == "assistant"
        or any(_has(value, name) for name in _MESSAGE_FIELDS)
    )


def _is_output(items: object) -> bool:
    kinds = [_get(item, "type") for item in items] if isinstance(items, list) else []
    return "message" in kinds or "function_call" in kinds


def _is_gemini(value: object) -> bool:
    if _gemini_parts(value) or _get(value, "prompt_feedback", "promptFeedback"):
        return True
    return bool(_item(value, "candidates", 0) and _get(value, "usage_metadata", "usageMetadata"))


def _is_bookkeeping(chunk: object) -> bool:
    """A stream event that holds nothing new: Anthropic's helper repeats its deltas as `text`."""
    kind = _get(chunk, "type")
    if not isinstance(kind, str):
        return _has(chunk, "candidates") and not _is_gemini(chunk)
    repeats = kind in ("text", "input_json", "thinking", "citation") and _has(chunk, "snapshot")
    return repeats or kind.startswith(("message_", "content_block_", "ping", "signature"))
