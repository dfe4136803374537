"""Gemini's generateContent: its request and response, and a transport that needs no SDK."""

import base64
import mimetypes
from typing import Any

from phoenix2pytest.episode import ToolCall
from phoenix2pytest.llm.chat import TRUNCATED, Answer, Json, Prompt
from phoenix2pytest.llm.faults import CallFailed, Fault, reading_a_response
from phoenix2pytest.llm.http import JsonClient
from phoenix2pytest.llm.lazy import Lazy
from phoenix2pytest.llm.openai import tool_call
from phoenix2pytest.llm.servers import GeminiServer

FAST_MODEL = "gemini-3.8-flash"
STRONG_MODEL = "gemini-4-neon"

# Gemini wants its own signature on an earlier call. This is its token for calls from elsewhere.
_FOREIGN_CALL = base64.b64encode(b"skip_thought_signature_validator").decode()
_CLOUD_SCOPE = "https://www.googleapis.com/auth/cloud-platform"


class GeminiTransport:
    provider = "gemini"

    def __init__(self, server: GeminiServer, socket_timeout: float) -> None:
        self.server = server
        self._http = JsonClient(socket_timeout)
        self._headers = Lazy(self._sign_in)

    def send(self, model: str, prompt: Prompt) -> Answer:
        server = self.server
        path = f"{'publishers/google/' * server.vertex}models/{model.removeprefix('models/')}"
        if server.project:
            path = f"projects/{server.project}/locations/{server.location}/{path}"
        url = f"{server.base_url}/{server.version_for(model)}/{path}:generateContent"
        response = self._http.request(url, self._headers.get(), request_body(prompt, server))
        with reading_a_response():
            return read_answer(response)

    def close(self) -> None:
        self._http.close()

    def _sign_in(self) -> dict[str, str]:
        if self.server.api_key:
            return {"x-goog-api-key": self.server.api_key}
        import google.auth  # slow, and only a Vertex project needs it
        from google.auth.exceptions import GoogleAuthError
        from google.auth.transport.requests import Request

        headers: dict[str, str] = {}
        try:
            credentials: Any = google.auth.default(scopes=[_CLOUD_SCOPE])[0]
            if not credentials.valid:
                credentials.refresh(Request())
        except GoogleAuthError as error:
            raise CallFailed(Fault.KEY, str(error)) from error
        credentials.apply(headers)
        return headers


def request_body(prompt: Prompt, server: GeminiServer) -> Json:
    """Sampling settings are left out: Google has deprecated them."""
    body: Json = {"contents": []}
    called: dict[str, str] = {}
    for said in prompt.messages:
        parts = _parts(said, called)
        role = "model" if said["role"] == "assistant" else "user"
        if not parts:
            continue
        if said["role"] in ("system", "developer"):
            body.setdefault("systemInstruction", {"parts": []})["parts"] += parts
        elif body["contents"] and body["contents"][-1]["role"] == role:
            body["contents"][-1]["parts"] += parts
        else:
            body["contents"].append({"role": role, "parts": parts})
    if prompt.tools:
        body["tools"] = [{"functionDeclarations": [_declaration(tool) for tool in prompt.tools]}]
    if prompt.response_format and prompt.response_format.get("type") != "text":
        body["generationConfig"] = {"responseMimeType": "application/json"}
        if prompt.schema:
            body["generationConfig"]["responseJsonSchema"] = prompt.schema
    if not server.vertex:  # which has no such field
        body["store"] = False
    return body


def _parts(said: Json, called: dict[str, str]) -> list[Json]:
    """`called` gathers the names of the tools by call id, as Gemini pairs results by name."""
    content = said.get("content") or []
    if said["role"] == "tool" and (name := called.get(said.get("tool_call_id", ""))):
        return [{"functionResponse": {"name": name, "response": {"output": content}}}]
    parts: list[Json] = [{"text": content}] if isinstance(content, str) else [*map(_part, content)]
    for raw in said.get("tool_calls") or []:
        call = tool_call(raw)
        called[raw.get("id", "")] = call.name
        function = {"name": call.name, "args": call.arguments}
        parts.append({"functionCall": function, "thoughtSignature": _FOREIGN_CALL})
    return parts


def _part(part: Json) -> Json:
    if "image_url" not in part:
        return {"text": part["text"]}
    url: str = part["image_url"]["url"]
    kind = mimetypes.guess_type(url)[0] or "image/jpeg"
    if url.startswith("data:"):
        return {"inlineData": {"mimeType": kind, "data": url.partition(",")[2]}}
    return {"fileData": {"mimeType": kind, "fileUri": url}}


def _declaration(tool: Json) -> Json:
    function = tool["function"]
    declaration = {"name": function["name"], "description": function.get("description") or ""}
    if function.get("parameters"):
        declaration["parametersJsonSchema"] = function["parameters"]
    return declaration


def read_answer(response: Any) -> Answer:
    candidate = (response.get("candidates") or [{}])[0]
    parts = (candidate.get("content") or {}).get("parts") or []
    calls = [part["functionCall"] for part in parts if "functionCall" in part]
    usage = response.get("usageMetadata") or {}
    blocked = (response.get("promptFeedback") or {}).get("blockReason")
    return Answer(
        text="".join(part.get("text") or "" for part in parts if not part.get("thought")),
        tool_calls=[
            ToolCall(name=call["name"], arguments=call.get("args") or {}) for call in calls
        ],
        flaw=f"was withheld because the prompt was blocked ({blocked})"
        if blocked
        else _flaw(candidate.get("finishReason")),
        version=response.get("modelVersion"),
        input_tokens=int(usage.get("promptTokenCount") or 0),
        output_tokens=int(usage.get("candidatesTokenCount") or 0)
        + int(usage.get("thoughtsTokenCount") or 0),
    )


def _flaw(finish_reason: str | None) -> str | None:
    match finish_reason:
        case "STOP":
            return None
        case "MAX_TOKENS":
            return TRUNCATED
        case None:
            return "was empty or unfinished"
        case "OTHER" | "MALFORMED_FUNCTION_CALL" | "UNEXPECTED_TOOL_CALL":
            return f"was broken off ({finish_reason})"
        case _:
            return f"was blocked ({finish_reason})"
