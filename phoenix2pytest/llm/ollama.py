"""Ollama's own chat request.

Through OpenAI's protocol, Ollama cuts a prompt that does not fit and answers as if nothing had
happened. Only its own request has the switches that make it refuse.
"""

from typing import Any

from phoenix2pytest.llm.chat import NATIVE, Json, Picture, Prompt, parts_of, text_of, tool_call
from phoenix2pytest.llm.faults import CallFailed, Fault

GREETING = "Ollama is running"
FINGERPRINT = "fp_ollama"
_MOST_CHARACTERS_PER_TOKEN = 6  # prose has four or five, and JSON fewer


def request_body(model: str, prompt: Prompt) -> Json:
    names = {
        call.get("id"): call["function"]["name"]
        for said in prompt.messages
        for call in said.get("tool_calls") or []
    }
    body: Json = {
        "model": model,
        "messages": [_turn(said, names) for said in prompt.messages],
        "tools": list(prompt.tools),
        "options": dict(prompt.sampling),
        "stream": False,
        "truncate": False,
        "shift": False,  # or it would forget the prompt's start to make room for a long reply
    }
    if prompt.response_format and prompt.response_format.get("type") != "text":
        body["format"] = prompt.schema or "json"
    return body


def _turn(said: Json, names: dict[str | None, str]) -> Json:
    turn = {"role": said["role"].replace("developer", "system"), "content": text_of(said)}
    images = [Picture(part["image_url"]["url"]) for part in parts_of(said) if "image_url" in part]
    if not all(image.base64 for image in images):
        raise CallFailed(Fault.CONTENT, "Ollama takes no link to an image")
    others = {
        "images": [image.base64 for image in images],
        "thinking": said.get(NATIVE, {}).get("ollama"),
        "tool_calls": [
            {"id": call.get("id"), "function": tool_call(call).request}
            for call in said.get("tool_calls") or []
        ],
        "tool_call_id": said.get("tool_call_id"),
        "tool_name": said["role"] == "tool" and names.get(said.get("tool_call_id")),
    }
    return turn | {key: value for key, value in others.items() if value}


def as_completion(response: Any) -> Json:
    """The response in OpenAI's shape."""
    said = response["message"]
    choice = {
        "message": said | {NATIVE: {"ollama": said.get("thinking")}},
        "finish_reason": response.get("done_reason") if response["done"] else "abort",
    }
    usage = {
        "prompt_tokens": response.get("prompt_eval_count"),
        "completion_tokens": response.get("eval_count"),
    }
    return {"choices": [choice], "model": response.get("model"), "usage": usage}


def check_not_cut(prompt: Prompt, tokens_read: int) -> None:
    """Behind a gateway that hides Ollama's own API, the count of tokens is the only sign."""
    sent = sum(len(" ".join(text_of(said).split())) for said in prompt.messages)
    if 0 < tokens_read * _MOST_CHARACTERS_PER_TOKEN < sent:
        raise CallFailed(
            Fault.LENGTH, f"Ollama read only {tokens_read:,} tokens of {sent:,} characters"
        )
