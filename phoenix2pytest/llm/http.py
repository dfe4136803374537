"""JSON over httpx, with every way of failing turned into `CallFailed`."""

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from phoenix2pytest.llm.chat import Json
from phoenix2pytest.llm.faults import CallFailed, Fault, refusal
from phoenix2pytest.llm.lazy import Lazy

if TYPE_CHECKING:
    import httpx


class JsonClient:
    def __init__(self, socket_timeout: float) -> None:
        self._socket_timeout = socket_timeout
        self._client = Lazy(self._connect)

    def request(self, url: str, headers: Mapping[str, str], body: Json | None = None) -> Any:
        """POST the body, or GET if there is none. Returns the response's JSON, else its text."""
        import httpx

        try:
            response = self._client.get().request(
                "GET" if body is None else "POST",
                url,
                headers={**headers, "content-type": "application/json"},
                # httpx's own encoding fails on a lone surrogate.
                content=None if body is None else json.dumps(body),
            )
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise CallFailed(Fault.CONNECTION, str(error) or type(error).__name__) from error
        try:
            content = response.json()
        except ValueError:
            content = response.text
        if not response.is_success:
            raise refusal(response.status_code, response.headers, content)
        return content

    def close(self) -> None:
        if self._client.made:
            self._client.made.close()

    def _connect(self) -> "httpx.Client":
        import httpx

        return httpx.Client(timeout=self._socket_timeout)
