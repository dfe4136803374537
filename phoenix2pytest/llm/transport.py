"""What the protocols share: one attempt at a call, with every way of failing as `CallFailed`."""

import json
import re
import threading
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from phoenix2pytest.llm.chat import Answer, Json, Prompt
from phoenix2pytest.llm.concessions import CONCESSIONS, conceding
from phoenix2pytest.llm.faults import CallFailed, Fault, refusal
from phoenix2pytest.llm.servers import Server
from phoenix2pytest.surrogates import encodable


class Transport(ABC):
    """Thread-safe. It loads its client at the first call, so a run that makes none pays nothing."""

    def __init__(self, server: Server, socket_timeout: float) -> None:
        self.server, self._socket_timeout = server, socket_timeout
        self._conceded: dict[str, set[str]] = defaultdict(set)
        self._made: dict[object, Any] = {}
        self._making = threading.RLock()

    @property
    def place(self) -> str:
        """Words to follow the provider's name."""
        return self.server.at

    def send(self, model: str, prompt: Prompt) -> Answer:
        """Asks again without what the model refuses, and remembers that once it has answered."""
        messages = json.loads(json.dumps(prompt.messages), object_hook=_with_encodable_texts)
        prompt, made = replace(prompt, messages=messages), set(self._conceded[model])
        while True:
            asked = conceding(made, prompt)
            try:
                answer = self._complete(model, asked)
            except CallFailed as failure:
                named = (sign for sign in CONCESSIONS if re.search(sign, str(failure)))
                helpful = [sign for sign in named if conceding(made | {sign}, prompt) != asked]
                if failure.fault is not Fault.REQUEST or not helpful:
                    raise
                made.add(helpful[0])
            else:
                self._conceded[model] |= made
                return answer

    def close(self) -> None:
        if client := self._made.get(self._connect):
            client.close()

    @abstractmethod
    def _complete(self, model: str, prompt: Prompt) -> Answer: ...

    def _connect(self) -> Any:
        import httpx

        return httpx.Client(timeout=self._socket_timeout)

    def _once(self, make: Callable[[], Any]) -> Any:
        """The first thread that needs the value makes it."""
        with self._making:
            if make not in self._made:
                self._made[make] = make()
            return self._made[make]

    def _request(self, url: str, body: Json | None = None, headers: Mapping[str, str] = {}) -> Any:
        """POST the body, or GET if there is none. Returns the response's JSON, else its text."""
        import httpx

        method, sent = ("POST", json.dumps(body)) if body else ("GET", None)
        headers = {"content-type": "application/json", **(headers or self.server.headers)}
        try:
            client = self._once(self._connect)
            response = client.request(method, url, content=sent, headers=headers)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise CallFailed(Fault.CONNECTION, str(error) or type(error).__name__) from error
        try:
            content = response.json()
        except ValueError:
            content = response.text
        if not response.is_success:
            raise refusal(response.status_code, response.headers, content)
        return content


def _with_encodable_texts(node: Json) -> Json:
    return {key: encodable(one) if isinstance(one, str) else one for key, one in node.items()}
