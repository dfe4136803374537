"""One exchange with a model, in terms that every provider shares."""

import json
import mimetypes
import re
import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from phoenix2pytest.episode import ToolCall
from phoenix2pytest.errors import P2PError

Json = dict[str, Any]
Turn = tuple[bool, list[Json]]
"""Whether the model speaks, and the parts of what is said."""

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
    def wants_json(self) -> bool:
        return bool(self.response_format and self.response_format.get("type") != "text")

    @property
    def schema(self) -> Any:
        """The JSON Schema that the reply must fit, if any."""
        return (self.response_format or {}).get("json_schema", {}).get("schema")

    def in_turns(self, convert: Callable[[Json], list[Json]]) -> tuple[list[Json], list[Turn]]:
        """For protocols that want roles to alternate: the system prompt's parts, and the turns."""
        system, turns = list[Json](), list[Turn]()
        for said in self.messages:
            parts, is_models = convert(said), said["role"] == "assistant"
            if said["role"] in ("system", "developer"):
                system += parts
            elif turns and turns[-1][0] == is_models:
                turns[-1][1].extend(parts)
            elif parts:
                turns.append((is_models, [*parts]))
        return system, turns


@dataclass(frozen=True)
class Answer:
    message: Json
    """The assistant's turn. To go on, append it unchanged to the messages, and after it one
    turn of role "tool" for each of its calls, with that call's id as `tool_call_id`."""
    stopped_by: str | None
    """The provider's word for why the reply is not whole."""
    version: str | None
    input_tokens: int
    output_tokens: int

    @property
    def text(self) -> str:
        return self.message["content"] or ""

    @property
    def tool_calls(self) -> list[ToolCall]:
        """In the order of the message's calls."""
        return [tool_call(call) for call in self.message.get("tool_calls", [])]

    @property
    def flaw(self) -> str | None:
        """Worded to follow "The reply"."""
        if (reason := self.stopped_by) is None:
            return None
        if re.search("length|max_tokens|continuation", reason, re.IGNORECASE):
            return "was truncated at the output token limit"
        if re.search("safety|block|prohibited|recitation|spii|filter|refusal", reason.lower()):
            return f"was blocked ({reason})"
        return f"was broken off ({reason})" if reason else "was empty or unfinished"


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


def tokens(usage: Json | None, *kinds: str) -> int:
    return sum(int((usage or {}).get(kind) or 0) for kind in kinds)


class Picture:
    def __init__(self, url: str) -> None:
        self.url, self.media_type = url, mimetypes.guess_type(url)[0] or "image/jpeg"
        self.base64 = url.partition(",")[2] if url.startswith("data:") else None


def parts_of(said: Json) -> list[str | Picture]:
    """A turn's texts and images, without the empty texts that providers refuse."""
    content = said.get("content") or []
    given: list[Json] = [{"text": content}] if isinstance(content, str) else content
    parts = (Picture(p["image_url"]["url"]) if "image_url" in p else p["text"] for p in given)
    return [part for part in parts if part]


def text_of(said: Json) -> str:
    return "\n\n".join(part for part in parts_of(said) if isinstance(part, str))
