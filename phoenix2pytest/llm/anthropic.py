"""Anthropic's Messages API. Its OpenAI layer is meant for trials, and loses signed thinking."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import count
from typing import Any

from phoenix2pytest.llm import chat
from phoenix2pytest.llm.chat import NATIVE, Answer, Json, Picture, Prompt
from phoenix2pytest.llm.concessions import json_in_words, with_bounds_in_words
from phoenix2pytest.llm.faults import CallFailed, Fault, reading_a_response
from phoenix2pytest.llm.transport import Transport

MAX_TOKENS = 16_000  # it must be given, and thinking counts towards it
_READ = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


class AnthropicTransport(Transport):
    def _complete(self, model: str, prompt: Prompt) -> Answer:
        url = self.server.url("/v1/messages", instead_of="/v1")
        headers = {"anthropic-version": "2023-06-01", **self.server.headers}
        return _answer(self._request(url, _request_body(model, json_in_words(prompt)), headers))


def _request_body(model: str, prompt: Prompt) -> Json:
    """Sampling settings are left out: current models refuse them."""
    system, turns = prompt.in_turns(partial(_blocks, defaultdict(list), count()))
    schema = {"type": "json_schema", "schema": with_bounds_in_words(prompt.schema)}
    body = {
        "model": model,
        "max_tokens": MAX_TOKENS,
        "system": system,
        "messages": [{"role": "assistant" if own else "user", "content": b} for own, b in turns],
        "tools": [_tool(tool["function"]) for tool in prompt.tools],
        "output_config": prompt.schema and {"format": schema},
    }
    return {key: value for key, value in body.items() if value}


def _blocks(unanswered: dict[object, list[str]], numbers: Iterator[int], said: Json) -> list[Json]:
    """`unanswered` gathers, by its given id, the id under which each open call is sent."""
    blocks = [_block(part) for part in chat.parts_of(said) if str(part).strip()]
    if said["role"] == "tool" and (sent := unanswered[said.get("tool_call_id")]):
        return [{"type": "tool_result", "tool_use_id": sent.pop(0), "content": blocks}]
    native: list[Json] | None = said.get(NATIVE, {}).get("anthropic")
    for raw in said.get("tool_calls") or []:
        # Another provider's ids may be missing, repeat, or hold characters that are refused here.
        call, id_ = chat.tool_call(raw), raw["id"] if native else f"call_{next(numbers)}"
        unanswered[raw.get("id")].append(id_)
        blocks.append({"type": "tool_use", "id": id_, "name": call.name, "input": call.arguments})
    return native or blocks


def _block(part: str | Picture) -> Json:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    inline = {"type": "base64", "media_type": part.media_type, "data": part.base64}
    return {"type": "image", "source": inline if part.base64 else {"type": "url", "url": part.url}}


def _tool(function: Json) -> Json:
    return {
        "name": function["name"],
        "description": function.get("description") or "",
        "input_schema": {"type": "object", **(function.get("parameters") or {})},
    }


@reading_a_response()
def _answer(response: Any) -> Answer:
    blocks, reason = response["content"], response["stop_reason"]
    if reason == "model_context_window_exceeded":
        raise CallFailed(Fault.LENGTH, "it left no room for the reply")
    text = "".join(block["text"] for block in blocks if block["type"] == "text")
    calls = [
        {"id": block["id"], "function": {"name": block["name"], "arguments": block["input"]}}
        for block in blocks
        if block["type"] == "tool_use"
    ]
    return Answer(
        chat.assistant_turn(text, calls) | {NATIVE: {"anthropic": blocks}},
        None if reason in ("end_turn", "tool_use", "stop_sequence") else reason or "",
        response.get("model"),
        chat.tokens(response.get("usage"), *_READ),
        chat.tokens(response.get("usage"), "output_tokens"),
    )
