"""One exchange with a model, in terms that every provider shares."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from phoenix2pytest.episode import ToolCall
from phoenix2pytest.errors import P2PError
from phoenix2pytest.llm.servers import GeminiServer, OpenAIServer

Json = dict[str, Any]

TRUNCATED = "was truncated at the output token limit"


class UnusableReply(P2PError):
    """One request was blocked, truncated or garbled. The model may well answer the next."""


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
    text: str
    tool_calls: Sequence[ToolCall] = ()
    flaw: str | None = None
    """Why the reply is not whole, worded to follow "The reply"."""
    version: str | None = None
    input_tokens: int = 0
    output_tokens: int = 0


class Transport(Protocol):
    """A thread-safe way to a server. It makes one attempt, and raises `CallFailed`."""

    @property
    def provider(self) -> str: ...

    @property
    def server(self) -> GeminiServer | OpenAIServer: ...

    def send(self, model: str, prompt: Prompt) -> Answer: ...

    def close(self) -> None: ...


def message(role: str, content: str) -> Json:
    return {"role": role, "content": content}
