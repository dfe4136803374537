"""Put a streamed reply together as the response that it would have been whole."""

import re
from itertools import pairwise
from typing import Any

from phoenix2pytest.conversation.frames import is_server_sent, json_lines, server_sent
from phoenix2pytest.conversation.messages import conversation_in, is_message
from phoenix2pytest.conversation.parts import role_of_part
from phoenix2pytest.conversation.values import as_dict, as_list, as_text, dig, first

_ENDINGS = ("finish_reason", "finishReason", "stop_reason", "status")
_OF_A_CHOICE = ("delta", "content", "finish_reason", "finishReason", "content_filter_results")
_LAST_EVENT = re.compile(r"message_stop|(response|interaction)\.(completed?|incomplete|failed)")
_FRAMING = ("message_start", "message_delta", "message_stop", "content_block_", "step.")
# Two tokens may begin alike, as "1" and "12" do. Longer pieces that do are the text so far.
_SHORTEST_SNAPSHOT = 4


class Stream:
    """Takes the chunks of a provider or an agent framework, as plain data."""

    def __init__(self) -> None:
        self.unfinished = False
        """It has begun in a protocol that marks its end, and has not ended."""
        self._whole: Any = None
        self._messages: list[Any] = []
        self._parts: list[Any] = []
        self._calls: dict[object, dict[str, Any]] = {}
        self._step: object = None

    @property
    def response(self) -> Any:
        """A response or a state. None if no chunk held any part of a reply."""
        if self._whole is not None:
            return self._whole
        self._end_message()
        return {"messages": self._messages} if self._messages else None

    def add_text(self, text: str) -> None:
        self._parts.append(text)

    def add_messages(self, messages: list[Any]) -> None:
        self._end_message()
        self._messages += messages

    def add_calls(self, pieces: Any) -> None:
        """Pieces with one index are one call, unless a new id says otherwise."""
        for piece in map(as_dict, as_list(pieces)):
            function, index = as_dict(piece.get("function")) or piece, piece.get("index")
            key = index if isinstance(index, int) else object()
            call = self._calls.setdefault(key, {})
            opens_a_call = piece.get("id") and function.get("name")
            if opens_a_call and call.get("id") not in (None, piece["id"]):
                self._calls[object()] = self._calls.pop(key)
                call = self._calls[key] = {}
            more, before = first(function, "arguments", "args", "input"), call.get("arguments")
            both_text = isinstance(more, str) and isinstance(before, str)
            call["arguments"] = f"{before}{more}" if both_text else more or before
            call["name"] = function.get("name") or call.get("name")
            call["id"] = call.get("id") or piece.get("id") or None

    def take(self, chunk: Any) -> bool:
        """False if the chunk is in no protocol that we know."""
        match chunk:
            case [dict(message), {"langgraph_step": step}]:
                if step != self._step:
                    self._end_message()
                self._step = step
                return self.take(message)
            case {"type": "chunk", "chunk": dict(inner), "snapshot": _}:  # OpenAI's helper
                return self.take(inner)
            case dict():
                return self._of_a_provider(chunk) or self._of_a_framework(chunk)
        return False

    def _of_a_provider(self, chunk: dict[str, Any]) -> bool:
        kind = as_text(first(chunk, "type", "event_type"))
        if kind.startswith((*_FRAMING, "response.", "interaction.")):
            self._event(kind, chunk)
        elif "choices" in chunk or "candidates" in chunk:
            choices = list(map(as_dict, as_list(first(chunk, "choices", "candidates"))))
            if any(choice.keys().isdisjoint(_OF_A_CHOICE) for choice in choices):
                return False  # the application's own, as in a quiz
            for choice in choices:
                if not choice.get("index"):  # the others are alternatives
                    self._choice(choice, has_end="usageMetadata" in chunk)
        else:  # the SDKs' helpers repeat the deltas in events of their own
            return bool(kind) and ("snapshot" in chunk or kind == "signature")
        return True

    def _choice(self, choice: dict[str, Any], *, has_end: bool) -> None:
        delta = as_dict(first(choice, "delta", "message", "content"))
        parts = as_list(first(delta, "content", "parts", "refusal") or choice.get("text"))
        self._parts += parts
        self.add_calls(delta.get("tool_calls"))
        if legacy := as_dict(delta.get("function_call")):
            self.add_calls(legacy | {"index": 0})
        if first(choice, *_ENDINGS):
            self.unfinished = False
        elif (parts or delta.get("tool_calls")) and (has_end or "finish_reason" in choice):
            self.unfinished = True

    def _event(self, kind: str, event: dict[str, Any]) -> None:
        self.unfinished = not _LAST_EVENT.fullmatch(kind)
        index, delta = event.get("index"), as_dict(event.get("delta"))
        if kind == "message_start":  # a loop may stream one message after another
            self._end_message()
        elif kind == "response.created":
            self._whole = None
        elif kind == "response.output_text.delta":
            self.add_text(as_text(event.get("delta")))
        elif kind == "response.output_item.done" and dig(event, "item", "type") != "message":
            self._parts.append(event.get("item"))
        elif not self.unfinished and dig(event, "response", "output"):
            self._parts.clear()  # OpenAI's last event repeats them
            self._whole = event["response"]
        elif kind in ("content_block_start", "step.start"):
            block = as_dict(first(event, "content_block", "step"))
            if block.get("type") in ("tool_use", "function_call", "mcp_tool_use"):
                self.add_calls(block | {"index": index})
            else:
                self._parts += as_list(block.get("content")) if "step" in event else [block]
        elif delta.get("type") in ("text_delta", "text"):
            self.add_text(as_text(delta.get("text")))
        elif isinstance(index, int) and index in self._calls:
            self.add_calls({"index": index, "arguments": first(delta, "partial_json", "arguments")})

    def _of_a_framework(self, chunk: dict[str, Any]) -> bool:
        match chunk:
            case {"type": "AIMessageChunk"}:
                self._langchain(chunk)
            case {"event": str(event), "parent_ids": parents}:  # LangChain's astream_events
                if not parents:
                    self.unfinished = not event.endswith("_end")
                    self._whole = dig(chunk, "data", "output")
            case {"type": "run_item_stream_event", "item": item}:  # OpenAI Agents SDK
                self.add_messages([dig(item, "raw_item")])
            case {"type": "raw_response_event" | "agent_updated_stream_event"}:
                pass
            case {"event_kind": _}:  # Pydantic AI
                self._whole = chunk.get("result") if "part" not in chunk else None
                self.unfinished = self._whole is None
            case {"current_agent_name": _, "response": dict(message)}:  # a LlamaIndex agent
                self.add_messages([message])
                self.unfinished = False
            case {"current_agent_name": _}:
                self.unfinished = True
            case {"tool_id": call_id, "tool_output": dict(output)}:
                self.add_messages([output | {"type": "tool_result", "id": call_id}])
            case {"delta": _, "raw": _}:  # a LlamaIndex model repeats all that it has said
                self._whole = first(chunk, "message", "text")
            case {"author": _} if chunk.keys() & {"invocation_id", "invocationId"}:  # Google ADK
                if content := chunk.get("content"):
                    self.unfinished = bool(chunk.get("partial"))
                    self.add_messages([] if self.unfinished else [content])
            case {"done": bool(done), "message": {"role": _} as message}:  # Ollama
                self._choice({"delta": message, "finish_reason": done or None}, has_end=True)
            case _:
                return self._whole_messages(chunk)
        return True

    def _langchain(self, chunk: dict[str, Any]) -> None:
        about = as_dict(chunk.get("response_metadata"))
        calls = first(chunk, "tool_call_chunks", "tool_calls")
        # It repeats a provider's tool blocks as calls.
        parts = [p for p in as_list(chunk.get("content")) if not role_of_part(as_dict(p))]
        self._choice(
            {"delta": {"content": list(filter(None, parts)), "tool_calls": calls}}
            | {"status": first(about, *_ENDINGS)},
            has_end=about.get("model_provider") in ("openai", "anthropic"),
        )

    def _whole_messages(self, chunk: dict[str, Any]) -> bool:
        """A message, a graph's state, or what each of its nodes added to that."""
        if is_message(chunk) and (
            role_of_part(chunk) or chunk.keys() & {"tool_calls", "tool_call_id"}
        ):
            self.add_messages([chunk])
            return True
        if any(turn.role == "user" for turn in conversation_in(chunk.get("messages"))):
            self._whole = chunk
            return True
        added = [dig(update, "messages") for update in (chunk, *chunk.values())]
        messages = [message for each in added if conversation_in(each) for message in as_list(each)]
        # A node may return the whole list again.
        if new := [m for m in messages if not (dig(m, "id") and m in self._messages)]:
            self.add_messages(new)
        return bool(messages)

    def _end_message(self) -> None:
        if self._parts or self._calls:
            parts = without_repeats(self._parts)
            calls = list(self._calls.values())
            self._messages.append({"role": "assistant", "content": parts, "tool_calls": calls})
            self._parts, self._calls = [], {}


def without_repeats(parts: list[Any]) -> list[Any]:
    """Only the last piece if each is all the text so far, as Pydantic AI's `stream_text` gives."""
    are_snapshots = (
        all(isinstance(part, str) for part in parts)
        and all(later.startswith(earlier) for earlier, later in pairwise(parts))
        and len(set(parts)) > 1
        and len(parts[-2]) >= _SHORTEST_SNAPSHOT
    )
    return parts[-1:] if are_snapshots else parts


def assembled(value: Any) -> Stream | None:
    """The stream, if the value is a list of the chunks of one, or the text that carried them."""
    if isinstance(value, str) and (is_server_sent(value) or value.startswith('{"')):
        events = server_sent(value) if is_server_sent(value) else json_lines(value)
        value = [event.data for event in events if event.data != "[DONE]"]
    if not isinstance(value, list) or conversation_in(value):
        return None
    stream = Stream()
    known = (stream.take(chunk) or dig(chunk, "type") == "ping" for chunk in value)
    return stream if all(known) and stream.response else None
