"""A model to put questions to."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self, TypeVar

from pydantic import BaseModel, ValidationError

from phoenix2pytest.errors import ModelError
from phoenix2pytest.llm.caller import STOPPED, Caller
from phoenix2pytest.llm.chat import Answer, Json, Prompt, UnusableReply
from phoenix2pytest.llm.providers import PROVIDERS, split_spec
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
        return f"{self.caller.transport.server.provider}/{self.id}"

    @property
    def where(self) -> str:
        """Such as "Gemini on Vertex". It holds no secret."""
        server = self.caller.transport.server
        return PROVIDERS[server.provider].describe(server)

    def ask(self, prompt: Prompt) -> Answer:
        """Raises `UnusableReply` (such as `TooLong`) if this request failed, else `ModelError`."""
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


class Models:
    """The models of one run. Those on one server share its connections and its retry policy."""

    def __init__(self, timeout: float, concurrency: int = 1) -> None:
        self.usage = Usage()
        self._timeout = timeout
        # The caller keeps the time. A socket must outlast a queue of all the other calls.
        self._socket_timeout = timeout * (concurrency + 1)
        self._callers: dict[tuple[str, str], Caller] = {}
        self._closed = False
        self._lock = threading.Lock()

    def open(self, spec: str, base_url: str | None = None) -> Model:
        """The model that `PROVIDER/MODEL` names. Makes no request, and raises `UsageError`."""
        provider, model = split_spec(spec)
        transport = PROVIDERS[provider].transport(base_url, self._socket_timeout)
        with self._lock:
            if self._closed:
                raise ModelError(STOPPED)
            server = (provider, transport.server.base_url)
            caller = self._callers.setdefault(server, Caller(transport, self._timeout))
        return Model(model, caller, self.usage)

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for caller in self._callers.values():
            caller.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def open_model(spec: str, timeout: float) -> Model:
    """One model, to be closed by its own `with`."""
    return Models(timeout).open(spec)
