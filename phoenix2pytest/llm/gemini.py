"""Gemini's generateContent: its request and its response."""

import base64
from typing import Any

from phoenix2pytest.llm.chat import (
    NATIVE,
    TRUNCATED,
    Answer,
    Json,
    Picture,
    Prompt,
    assistant_turn,
    parts_of,
    text_of,
    tool_call,
)
from phoenix2pytest.llm.servers import GeminiServer

FAST_MODEL = "gemini-3.8-flash"
STRONG_MODEL = "gemini-4-neon"

# Gemini wants its own signature on an earlier call. This is its token for calls from elsewhere.
_FOREIGN_CALL = base64.b64encode(b"skip_thought_signature_validator").decode()
_BLOCKED = {
    *("SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "ESCALATION"),
    *("IMAGE_SAFETY", "IMAGE_PROHIBITED_CONTENT", "IMAGE_RECITATION", "PUP_LIMITED_DISABLED"),
}


def request_body(prompt: Prompt, server: GeminiServer) -> Json:
    """Sampling settings are left out: Google has deprecated them."""
    body: Json = {"contents": []}
    called: dict[str, Json] = {}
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
            body["contents"].append({"role": role, "parts": [*parts]})
    if prompt.tools:
        body["tools"] = [{"functionDeclarations": [_declaration(tool) for tool in prompt.tools]}]
    if prompt.response_format and prompt.response_format.get("type") != "text":
        body["generationConfig"] = {"responseMimeType": "application/json"}
        if prompt.schema:
            body["generationConfig"]["responseJsonSchema"] = prompt.schema
    if not server.vertex:  # which has no such field
        body["store"] = False
    return body


def _parts(said: Json, called: dict[str, Json]) -> list[Json]:
    """`called` gathers Gemini's form of each call: a result must repeat its name and its id."""
    if said["role"] == "tool" and (call := called.get(said.get("tool_call_id") or "")):
        same = {word: call[word] for word in ("name", "id") if word in call}
        return [{"functionResponse": same | {"response": {"output": text_of(said)}}}]
    calls = said.get("tool_calls") or []
    parts: list[Json] = said.get(NATIVE, {}).get("gemini") or [
        *map(_part, parts_of(said)),
        *map(_foreign_call, calls),
    ]
    called.update(zip((call.get("id") or "" for call in calls), _calls_in(parts), strict=False))
    return parts


def _calls_in(parts: list[Json]) -> list[Json]:
    return [part["functionCall"] for part in parts if "functionCall" in part]


def _foreign_call(raw: Json) -> Json:
    call = tool_call(raw)
    function = {"name": call.name, "args": call.arguments}
    if raw.get("id"):
        function["id"] = raw["id"]
    return {"functionCall": function, "thoughtSignature": _FOREIGN_CALL}


def _part(part: Json) -> Json:
    if "image_url" not in part:
        return {"text": part["text"]}
    image = Picture(part["image_url"]["url"])
    if image.base64:
        return {"inlineData": {"mimeType": image.media_type, "data": image.base64}}
    return {"fileData": {"mimeType": image.media_type, "fileUri": image.url}}


def _declaration(tool: Json) -> Json:
    function = tool["function"]
    declaration = {"name": function["name"], "description": function.get("description") or ""}
    if function.get("parameters"):
        declaration["parametersJsonSchema"] = function["parameters"]
    return declaration


def read_answer(response: Any) -> Answer:
    candidate = (response.get("candidates") or [{}])[0]
    parts = (candidate.get("content") or {}).get("parts") or []
    text = "".join(part.get("text") or "" for part in parts if not part.get("thought"))
    calls = [
        {"id": call.get("id"), "function": {"name": call["name"], "arguments": call.get("args")}}
        for call in _calls_in(parts)
    ]
    usage = response.get("usageMetadata") or {}
    blocked = (response.get("promptFeedback") or {}).get("blockReason")
    return Answer(
        message=assistant_turn(text, calls) | {NATIVE: {"gemini": parts}},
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
        case "MAX_TOKENS" | "CONTINUATION":  # the SDK has followed every one that it could
            return TRUNCATED
        case None:
            return "was empty or unfinished"
        case _:
            return (
                f"was {'blocked' if finish_reason in _BLOCKED else 'broken off'} ({finish_reason})"
            )
