"""A model to put questions to."""

import threading
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from phoenix2pytest.errors import ModelError
from phoenix2pytest.llm.caller import STOPPED, Caller
from phoenix2pytest.llm.chat import Answer, Json, Prompt, UnusableReply
from phoenix2pytest.llm.providers import PROVIDERS, split_spec
from phoenix2pytest.llm.structured import response_format
from phoenix2pytest.llm.usage import Usage

Shape = TypeVar("Shape", bound=BaseModel)


@dataclass(frozen=True)
class Model(AbstractContextManager["Model"]):
    id: str
    spec: str
    where: str
    """Such as "Gemini on Vertex". It holds no secret."""
    caller: Caller
    usage: Usage

    def ask(self, prompt: Prompt) -> Answer:
        """Raises `UnusableReply` (such as `TooLong`) if this request failed, else `ModelError`."""
        answer = self.caller.call(self.id, prompt)
        self.usage.add(str(answer.version or self.id), answer.input_tokens, answer.output_tokens)
        if answer.flaw:
            raise UnusableReply(f"The reply of {self.spec} {answer.flaw}.")
        return answer

    def ask_for(self, shape: type[Shape], messages: Sequence[Json]) -> Shape:
        text = self.ask(Prompt(messages, response_format=response_format(shape))).text
        try:
            # A server that does not enforce the schema may add a code fence or a greeting.
            return shape.model_validate_json(text[max(text.find("{"), 0) : text.rfind("}") + 1])
        except ValidationError as error:
            first = error.errors()[0]
        problem = f"{first['loc'][0]}: {first['msg']}" if first["loc"] else "not a JSON object"
        flaw = f"garbled ({problem})" if text.strip() else "empty"
        raise UnusableReply(f"The reply of {self.spec} was {flaw}.")

    def __exit__(self, *_: object) -> None:
        self.caller.close()


class Models(AbstractContextManager["Models"]):
    """The models of one run. Those on one server share its connections and its retry policy."""

    def __init__(self, timeout: float, concurrency: int = 1) -> None:
        self.usage, self._timeout = Usage(), timeout
        # The caller keeps the time. A socket must outlast a queue of all the other calls.
        self._socket_timeout = timeout * (concurrency + 1)
        self._callers: dict[tuple[str, str], Caller] = {}
        self._closed = False
        self._lock = threading.Lock()

    def open(self, spec: str, base_url: str | None = None) -> Model:
        """The model that `PROVIDER/MODEL` names. Makes no request, and raises `UsageError`."""
        name, model = split_spec(spec)
        provider = PROVIDERS[name]
        transport = provider.transport(server := provider.server(base_url), self._socket_timeout)
        caller = Caller(transport, self._timeout)
        with self._lock:
            if self._closed:
                raise ModelError(STOPPED)
            caller = self._callers.setdefault((name, server.base_url), caller)
        return Model(model, f"{name}/{model}", provider.title + transport.place, caller, self.usage)

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for caller in self._callers.values():
            caller.close()

    def __exit__(self, *_: object) -> None:
        self.close()
