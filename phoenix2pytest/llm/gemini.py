"""Gemini's generateContent through Google's SDK, with an API key or on Vertex."""

import base64
from functools import partial
from typing import Any

from phoenix2pytest.llm import chat
from phoenix2pytest.llm.chat import NATIVE, Answer, Json, Picture, Prompt
from phoenix2pytest.llm.faults import CallFailed, Fault, reading_a_response, refusal
from phoenix2pytest.llm.servers import variable
from phoenix2pytest.llm.transport import Transport

FAST_MODEL = "gemini-3.8-flash"
STRONG_MODEL = "gemini-4-neon"

# Gemini wants its own signature on an earlier call. This is its token for calls from elsewhere.
_FOREIGN_CALL = base64.b64encode(b"skip_thought_signature_validator").decode()


def on_vertex() -> bool:
    switch = variable("GOOGLE_GENAI_USE_ENTERPRISE", "GOOGLE_GENAI_USE_VERTEXAI") or ""
    return switch.lower() in ("true", "1")


def vertex_project() -> str | None:
    return variable("GOOGLE_CLOUD_PROJECT") if on_vertex() else None


class GeminiTransport(Transport):
    @property
    def place(self) -> str:
        return " on Vertex" if on_vertex() else ""

    def _connect(self) -> Any:
        from google.genai import Client

        project, milliseconds = vertex_project(), int(self._socket_timeout * 1000)
        return Client(
            enterprise=on_vertex(),
            api_key=None if project else self.server.api_key,
            project=project,
            location=project and (variable("GOOGLE_CLOUD_LOCATION") or "global"),
            http_options={"base_url": self.server.base_url or None, "timeout": milliseconds},
        )

    def _complete(self, model: str, prompt: Prompt) -> Answer:
        client = self._once(self._connect)

        import httpx2
        from google.auth.exceptions import GoogleAuthError
        from google.genai.errors import APIError

        system, turns = prompt.in_turns(partial(_parts, {}))
        contents = [{"role": "model" if own else "user", "parts": parts} for own, parts in turns]
        request = {"contents": contents, "config": _config(model, prompt, system, client.vertexai)}
        try:
            with reading_a_response():
                return _answer(client.models.generate_content(model=model, **request))
        except APIError as error:
            status = getattr(error.response, "status_code", error.code)
            raise refusal(status, getattr(error.response, "headers", {}), error.details) from error
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise CallFailed(Fault.CONNECTION, str(error) or type(error).__name__) from error
        except GoogleAuthError as error:
            raise CallFailed(Fault.KEY, str(error)) from error


def _config(model: str, prompt: Prompt, system: list[Json], vertex: bool) -> Json:
    """Sampling settings are left out: Google has deprecated them."""
    shape = {"responseMimeType": "application/json"} if prompt.wants_json else {}
    if prompt.schema:
        shape["responseJsonSchema"] = prompt.schema
    # Given as config, a schema has the SDK parse the reply too, and fail on a garbled one.
    options: Json = {"extra_body": {"generationConfig": shape}}
    if model.endswith("-latest") and not (vertex or variable("GOOGLE_GENAI_API_VERSION")):
        options["api_version"] = "v1beta"  # which alone knows such aliases
    tools = [_declaration(tool["function"]) for tool in prompt.tools]
    return {
        "system_instruction": {"parts": system} if system else None,
        "tools": [{"functionDeclarations": tools}] if tools else None,
        "store": None if vertex else False,  # Vertex has no such field
        "automatic_function_calling": {"disable": True},
        "http_options": options,
    }


def _parts(called: dict[object, Json], said: Json) -> list[Json]:
    """`called` gathers Gemini's form of each call: a result must repeat its name and its id."""
    if said["role"] == "tool" and (call := called.get(said.get("tool_call_id"))):
        same = {"name": call["name"], "id": call.get("id")}
        return [{"functionResponse": same | {"response": {"output": chat.text_of(said)}}}]
    calls = said.get("tool_calls") or []
    native: list[Json] | None = said.get(NATIVE, {}).get("gemini")
    parts = native or [*map(_part, chat.parts_of(said)), *map(_foreign_call, calls)]
    called.update(zip((call.get("id") for call in calls), _calls_in(parts), strict=False))
    return parts


def _calls_in(parts: list[Json]) -> list[Json]:
    return [part["functionCall"] for part in parts if "functionCall" in part]


def _foreign_call(raw: Json) -> Json:
    call = chat.tool_call(raw)
    function = {"name": call.name, "args": call.arguments, "id": raw.get("id") or None}
    return {"functionCall": function, "thoughtSignature": _FOREIGN_CALL}


def _part(part: str | Picture) -> Json:
    if isinstance(part, str):
        return {"text": part}
    if part.base64:
        return {"inlineData": {"mimeType": part.media_type, "data": part.base64}}
    return {"fileData": {"mimeType": part.media_type, "fileUri": part.url}}


def _declaration(function: Json) -> Json:
    return {
        "name": function["name"],
        "description": function.get("description") or "",
        "parametersJsonSchema": function.get("parameters") or None,
    }


def _answer(parsed: Any) -> Answer:
    response = parsed.model_dump(mode="json", by_alias=True, exclude_none=True)
    candidate = (response.get("candidates") or [{}])[0]
    parts = candidate.get("content", {}).get("parts", [])
    text = "".join(part.get("text", "") for part in parts if not part.get("thought"))
    calls = [
        {"id": call.get("id"), "function": {"name": call["name"], "arguments": call.get("args")}}
        for call in _calls_in(parts)
    ]
    # The SDK has followed every CONTINUATION that it could, so one that is left is a cut.
    reason = candidate.get("finishReason", "")
    if blocked := response.get("promptFeedback", {}).get("blockReason"):
        reason = f"prompt blocked: {blocked}"
    return Answer(
        chat.assistant_turn(text, calls) | {NATIVE: {"gemini": parts}},
        None if reason == "STOP" else reason,
        response.get("modelVersion"),
        chat.tokens(response.get("usageMetadata"), "promptTokenCount"),
        chat.tokens(response.get("usageMetadata"), "candidatesTokenCount", "thoughtsTokenCount"),
    )
