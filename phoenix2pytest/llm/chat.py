"""One exchange with a model, in terms that every provider shares."""

import json
import mimetypes
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from phoenix2pytest.episode import ToolCall
from phoenix2pytest.errors import P2PError
from phoenix2pytest.llm.servers import Server

Json = dict[str, Any]

TRUNCATED = "was truncated at the output token limit"
NATIVE = "native"
"""The key under which a turn keeps its provider's own form, signed reasoning included."""


class UnusableReply(P2PError):
    """One request was blocked, truncated or garbled. The model may well answer the next."""


class TooLong(UnusableReply):
    """The request does not fit the model. A shorter one may."""


@dataclass(frozen=True)
class Prompt:
    """A request, with its parts in the shape of OpenAI's parameters."""

    messages: Sequence[Json]
    tools: Sequence[Json] = ()
    response_format: Json | None = None
    sampling: Mapping[str, Any] = field(default_factory=dict)

    @property
    def schema(self) -> Json | None:
        """The JSON Schema that the reply must fit."""
        schema: Json | None = (self.response_format or {}).get("json_schema", {}).get("schema")
        return schema


@dataclass(frozen=True)
class Answer:
    message: Json
    """The assistant's turn. To go on, append it unchanged to the messages, and after it one
    turn of role "tool" for each of its calls, with that call's id as `tool_call_id`."""
    flaw: str | None = None
    """Why the reply is not whole, worded to follow "The reply"."""
    version: str | None = None
    input_tokens: int = 0
    output_tokens: int = 0

    @property
    def text(self) -> str:
        return self.message["content"] or ""

    @property
    def tool_calls(self) -> list[ToolCall]:
        """In the order of the message's calls."""
        return [tool_call(call) for call in self.message.get("tool_calls", [])]


class Transport(Protocol):
    """A thread-safe way to a server. It makes one attempt, and raises `CallFailed`."""

    @property
    def server(self) -> Server: ...

    def send(self, model: str, prompt: Prompt) -> Answer: ...

    def close(self) -> None: ...


def message(role: str, content: str) -> Json:
    return {"role": role, "content": content}


def assistant_turn(text: str, calls: Sequence[Json]) -> Json:
    """Some servers give a call no id, or its arguments as an object."""
    if not calls:
        return message("assistant", text)
    return {"role": "assistant", "content": text or None, "tool_calls": [*map(_whole_call, calls)]}


def _whole_call(call: Json) -> Json:
    name, arguments = call["function"]["name"], call["function"].get("arguments") or {}
    if not (name and isinstance(name, str)):
        raise ValueError("a tool call has no name")
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return call | {
        "id": call.get("id") or f"call_{uuid.uuid4().hex[:24]}",
        "type": "function",
        "function": {"name": name, "arguments": text},
    }


def tool_call(call: Json) -> ToolCall:
    return ToolCall.parse(call["function"]["name"], call["function"].get("arguments"))


def parts_of(said: Json) -> list[Json]:
    """A turn's texts and images, without the empty texts that providers refuse."""
    content = said.get("content") or []
    parts = [{"type": "text", "text": content}] if isinstance(content, str) else content
    return [part for part in parts if "image_url" in part or part["text"]]


def text_of(said: Json) -> str:
    return "\n\n".join(part["text"] for part in parts_of(said) if "image_url" not in part)


@dataclass(frozen=True)
class Picture:
    """An image part of a turn."""

    url: str

    @property
    def media_type(self) -> str:
        return mimetypes.guess_type(self.url)[0] or "image/jpeg"

    @property
    def base64(self) -> str | None:
        """None if the image is only linked to."""
        return self.url.partition(",")[2] if self.url.startswith("data:") else None
