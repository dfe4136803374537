"""Ollama's own chat request.

Through OpenAI's protocol, Ollama cuts a prompt that does not fit and answers as if nothing had
happened. Only its own request has the switches that make it refuse.
"""

from typing import Any

from phoenix2pytest.llm.chat import NATIVE, Json, Picture, Prompt, parts_of, text_of, tool_call
from phoenix2pytest.llm.faults import CallFailed, Fault, reading_a_response

GREETING = "Ollama is running"
FINGERPRINT = "fp_ollama"
_MOST_CHARACTERS_PER_TOKEN = 6  # prose has four or five, and JSON fewer


def request_body(model: str, prompt: Prompt) -> Json:
    calls = (call for said in prompt.messages for call in said.get("tool_calls") or [])
    names = {call.get("id"): call["function"]["name"] for call in calls}
    return {
        "model": model,
        "messages": [_turn(said, names) for said in prompt.messages],
        "tools": list(prompt.tools),
        "options": dict(prompt.sampling),
        "stream": False,
        "truncate": False,
        "shift": False,  # or it would forget the prompt's start to make room for a long reply
    } | ({"format": prompt.schema or "json"} if prompt.wants_json else {})


def _turn(said: Json, names: dict[str | None, str]) -> Json:
    turn = {"role": said["role"].replace("developer", "system"), "content": text_of(said)}
    images = [part.base64 for part in parts_of(said) if isinstance(part, Picture)]
    if not all(images):
        raise CallFailed(Fault.CONTENT, "Ollama takes no link to an image")
    calls = said.get("tool_calls") or []
    others = {
        "images": images,
        "thinking": said.get(NATIVE, {}).get("ollama"),
        "tool_calls": [{"id": one.get("id"), "function": tool_call(one).request} for one in calls],
        "tool_call_id": said.get("tool_call_id"),
        "tool_name": said["role"] == "tool" and names.get(said.get("tool_call_id")),
    }
    return turn | {key: value for key, value in others.items() if value}


@reading_a_response()
def as_completion(response: Any) -> Json:
    """The response in OpenAI's shape."""
    said = response["message"] | {NATIVE: {"ollama": response["message"].get("thinking")}}
    reason = response.get("done_reason") if response["done"] else "abort"
    read, written = response.get("prompt_eval_count"), response.get("eval_count")
    return {
        "choices": [{"message": said, "finish_reason": reason}],
        "model": response.get("model"),
        "usage": {"prompt_tokens": read, "completion_tokens": written},
    }


def check_not_cut(prompt: Prompt, tokens_read: int) -> None:
    """Behind a gateway that hides Ollama's own API, the count of tokens is the only sign."""
    sent = sum(len(" ".join(text_of(said).split())) for said in prompt.messages)
    if 0 < tokens_read * _MOST_CHARACTERS_PER_TOKEN < sent:
        detail = f"Ollama read only {tokens_read:,} tokens of {sent:,} characters"
        raise CallFailed(Fault.LENGTH, detail)
