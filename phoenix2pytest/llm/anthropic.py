"""Anthropic's Messages API. Its OpenAI layer is meant for trials, and loses signed thinking."""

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
    tool_call,
)
from phoenix2pytest.llm.concessions import Concessions, json_in_words
from phoenix2pytest.llm.faults import CallFailed, Fault, reading_a_response
from phoenix2pytest.llm.http import JsonClient
from phoenix2pytest.llm.servers import HttpServer
from phoenix2pytest.llm.structured import with_bounds_in_words

MAX_TOKENS = 16_000  # it must be given, and thinking counts towards it
_VERSION = {"anthropic-version": "2023-06-01"}
_FLAWS = {
    **dict.fromkeys(("end_turn", "tool_use", "stop_sequence")),
    "max_tokens": TRUNCATED,
    "refusal": "was blocked (refusal)",
}


class AnthropicTransport:
    def __init__(self, server: HttpServer, socket_timeout: float) -> None:
        self.server = server
        self._http = JsonClient(socket_timeout)
        self._concessions = Concessions(self._complete)

    def send(self, model: str, prompt: Prompt) -> Answer:
        return self._concessions.send(model, prompt)

    def close(self) -> None:
        self._http.close()

    def _complete(self, model: str, prompt: Prompt) -> Answer:
        response = self._http.request(
            self.server.url("/v1/messages", instead_of="/v1"),
            {**_VERSION, **self.server.headers},
            _request_body(model, json_in_words(prompt)),
        )
        with reading_a_response():
            return _answer(response)


def _request_body(model: str, prompt: Prompt) -> Json:
    """Sampling settings are left out: current models refuse them."""
    body: Json = {"model": model, "max_tokens": MAX_TOKENS, "messages": []}
    turns, unanswered = body["messages"], list[tuple[str | None, str]]()
    for position, said in enumerate(prompt.messages):
        blocks = _blocks(said, position, unanswered)
        role = "assistant" if said["role"] == "assistant" else "user"
        if not blocks:
            continue
        if said["role"] in ("system", "developer"):
            body.setdefault("system", []).extend(blocks)
        elif turns and turns[-1]["role"] == role:
            turns[-1]["content"] += blocks
        else:
            turns.append({"role": role, "content": [*blocks]})
    if prompt.tools:
        body["tools"] = [_tool(tool["function"]) for tool in prompt.tools]
    if prompt.schema:
        schema = with_bounds_in_words(prompt.schema)
        body["output_config"] = {"format": {"type": "json_schema", "schema": schema}}
    return body


def _blocks(said: Json, position: int, unanswered: list[tuple[str | None, str]]) -> list[Json]:
    """`unanswered` gathers, for each call without a result, its id and the one it is sent by."""
    blocks = [_block(part) for part in parts_of(said) if part.get("text", "image").strip()]
    if said["role"] == "tool":
        for ids in unanswered:
            if ids[0] == said.get("tool_call_id"):
                unanswered.remove(ids)
                return [{"type": "tool_result", "tool_use_id": ids[1], "content": blocks}]
    native: list[Json] | None = said.get(NATIVE, {}).get("anthropic")
    for index, raw in enumerate(said.get("tool_calls") or []):
        # Another provider's ids may be missing, repeat, or hold characters that are refused here.
        sent_id = raw["id"] if native else f"call_{position}_{index}"
        unanswered.append((raw.get("id"), sent_id))
        call = tool_call(raw)
        blocks.append(
            {"type": "tool_use", "id": sent_id, "name": call.name, "input": call.arguments}
        )
    return native or blocks


def _block(part: Json) -> Json:
    if "image_url" not in part:
        return {"type": "text", "text": part["text"]}
    image = Picture(part["image_url"]["url"])
    source = {"type": "url", "url": image.url}
    if image.base64:
        source = {"type": "base64", "media_type": image.media_type, "data": image.base64}
    return {"type": "image", "source": source}


def _tool(function: Json) -> Json:
    return {
        "name": function["name"],
        "description": function.get("description") or "",
        "input_schema": {"type": "object", **(function.get("parameters") or {})},
    }


def _answer(response: Any) -> Answer:
    blocks, reason, usage = response["content"], response["stop_reason"], response.get("usage", {})
    if reason == "model_context_window_exceeded":
        raise CallFailed(Fault.LENGTH, "it left no room for the reply")
    text = "".join(block["text"] for block in blocks if block["type"] == "text")
    calls = [
        {"id": block["id"], "function": {"name": block["name"], "arguments": block["input"]}}
        for block in blocks
        if block["type"] == "tool_use"
    ]
    read = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
    return Answer(
        message=assistant_turn(text, calls) | {NATIVE: {"anthropic": blocks}},
        flaw=_FLAWS.get(reason, f"was broken off ({reason})"),
        version=response.get("model"),
        input_tokens=sum(int(usage.get(kind) or 0) for kind in read),
        output_tokens=int(usage.get("output_tokens") or 0),
    )
