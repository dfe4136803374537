"""A model to put questions to."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self, TypeVar

from pydantic import BaseModel, ValidationError

from phoenix2pytest.errors import UsageError
from phoenix2pytest.llm.caller import Caller
from phoenix2pytest.llm.chat import Answer, Json, Prompt, Transport, UnusableReply
from phoenix2pytest.llm.gemini import GeminiTransport
from phoenix2pytest.llm.openai import OpenAITransport
from phoenix2pytest.llm.servers import GeminiServer, OpenAIServer
from phoenix2pytest.llm.structured import json_object_in, response_format
from phoenix2pytest.llm.usage import Usage

Shape = TypeVar("Shape", bound=BaseModel)


@dataclass(frozen=True)
class Model:
    id: str
    caller: Caller
    usage: Usage = field(default_factory=Usage)

    @property
    def spec(self) -> str:
        return f"{self.caller.transport.provider}/{self.id}"

    def ask(self, prompt: Prompt) -> Answer:
        """Raises `UnusableReply` for a reply that is not whole, and `ModelError` for none."""
        answer = self.caller.call(self.id, prompt)
        self.usage.add(str(answer.version or self.id), answer.input_tokens, answer.output_tokens)
        if answer.flaw:
            raise UnusableReply(f"The reply of {self.spec} {answer.flaw}.")
        return answer

    def ask_for(self, shape: type[Shape], messages: Sequence[Json]) -> Shape:
        text = self.ask(Prompt(messages, response_format=response_format(shape))).text
        if not text.strip():
            raise UnusableReply(f"The reply of {self.spec} was empty.")
        try:
            return shape.model_validate_json(json_object_in(text))
        except ValidationError as error:
            first = error.errors()[0]
            problem = f"{first['loc'][0]}: {first['msg']}" if first["loc"] else "not a JSON object"
            raise UnusableReply(f"The reply of {self.spec} was garbled ({problem}).") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.caller.close()


def split_spec(spec: str) -> tuple[str, str]:
    """`PROVIDER/MODEL` as its two parts. The model's id may hold slashes of its own."""
    provider, _, model = spec.strip().partition("/")
    if provider not in ("gemini", "openai") or not model:
        raise UsageError(
            f"{spec!r} does not name a model. Write gemini/MODEL, or openai/MODEL for any "
            "OpenAI-compatible server."
        )
    return provider, model


def open_model(spec: str, timeout: float) -> Model:
    """The model that `PROVIDER/MODEL` names, at the address that the environment gives."""
    provider, model = split_spec(spec)
    socket_timeout = 2 * timeout  # the caller keeps the time; this only frees an abandoned call
    transport: Transport
    if provider == "gemini":
        transport = GeminiTransport(GeminiServer.from_environment(), socket_timeout)
    else:
        transport = OpenAITransport(OpenAIServer.from_environment(), socket_timeout)
    return Model(model, Caller(transport, timeout))
