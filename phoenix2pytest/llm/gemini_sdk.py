"""Gemini through Google's SDK, with an API key or on Vertex."""

from typing import TYPE_CHECKING, Any

from phoenix2pytest.llm.chat import Answer, Prompt
from phoenix2pytest.llm.faults import CallFailed, Fault, reading_a_response, refusal
from phoenix2pytest.llm.gemini import read_answer, request_body
from phoenix2pytest.llm.lazy import Lazy
from phoenix2pytest.llm.servers import GeminiServer

if TYPE_CHECKING:
    from google.genai import Client


class GeminiTransport:
    """The SDK takes most of a second to import, so nothing loads it before the first call."""

    def __init__(self, server: GeminiServer, socket_timeout: float) -> None:
        self.server = server
        self._socket_timeout = socket_timeout
        self._client = Lazy(self._connect)

    def send(self, model: str, prompt: Prompt) -> Answer:
        client = self._client.get()

        import httpx2
        from google.auth.exceptions import GoogleAuthError
        from google.genai.errors import APIError

        body = request_body(prompt, self.server)
        contents = body.pop("contents")
        # Given as config, a schema has the SDK parse the reply too, and fail on a garbled one.
        unparsed = {"generationConfig": body.pop("generationConfig", {})}
        config: Any = {
            **body,
            "automatic_function_calling": {"disable": True},
            "http_options": {"api_version": self.server.version_for(model), "extra_body": unparsed},
        }
        try:
            with reading_a_response():
                response = client.models.generate_content(
                    model=model, contents=contents, config=config
                )
                return read_answer(
                    response.model_dump(mode="json", by_alias=True, exclude_none=True)
                )
        except APIError as error:
            headers = getattr(error.response, "headers", {})
            status = getattr(error.response, "status_code", error.code)
            raise refusal(status, headers, error.details) from error
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise CallFailed(Fault.CONNECTION, str(error) or type(error).__name__) from error
        except GoogleAuthError as error:
            raise CallFailed(Fault.KEY, str(error)) from error

    def close(self) -> None:
        if self._client.made:
            self._client.made.close()

    def _connect(self) -> "Client":
        from google.genai import Client

        server = self.server
        return Client(
            enterprise=server.vertex,
            api_key=server.api_key,
            project=server.project,
            location=server.location if server.project else None,
            http_options={"base_url": server.base_url, "timeout": int(self._socket_timeout * 1000)},
        )
