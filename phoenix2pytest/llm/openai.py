"""OpenAI's chat completions, as Azure, OpenRouter, llama.cpp, vLLM and many others speak it."""

import re
from typing import Any
from urllib.parse import parse_qs, quote, urlsplit

from phoenix2pytest.conversation.reasoning import without_reasoning
from phoenix2pytest.llm import ollama
from phoenix2pytest.llm.chat import NATIVE, Answer, Json, Prompt, assistant_turn, tokens
from phoenix2pytest.llm.faults import CallFailed, Fault, reading_a_response, refusal
from phoenix2pytest.llm.servers import variable
from phoenix2pytest.llm.transport import Transport

SERVED_MODEL = "default"
"""Stands for the id of the one model that a server has."""
OPENAI_ADDRESS = "https://api.openai.com/v1"

# Servers have many words for a whole reply, so it is the others that are listed.
_NOT_WHOLE = ("length", "model_length", "abort", "insufficient_system_resource", "content_filter")
_WANTED_BACK = ("reasoning_content", "reasoning_details", NATIVE)


class OpenAITransport(Transport):
    def _complete(self, model: str, prompt: Prompt) -> Answer:
        server = self.server
        model = self._once(self._served_model) if model == SERVED_MODEL else model
        if server.provider == "ollama" or self._once(self._is_ollama):
            body = ollama.request_body(model, prompt)
            response = self._request(server.url("/api/chat", instead_of="/v1"), body)
            return _answer(ollama.as_completion(response))
        messages = [{key: said[key] for key in said if key != NATIVE} for said in prompt.messages]
        extras = {"tools": list(prompt.tools), "response_format": prompt.response_format}
        body = {"model": model, "messages": messages, **prompt.sampling}
        body |= {key: value for key, value in extras.items() if value}
        url, headers = server.url("/chat/completions"), server.headers
        if server.provider == "openrouter":  # or it may drop the middle of a long prompt
            body["plugins"] = [{"id": "context-compression", "enabled": False}]
        elif server.provider == "azure":
            url = _azure_url(server.base_url, model)
        elif server.api_key and "api-version=" in url:  # Azure would take a bearer for a token
            headers = {"api-key": server.api_key}
        answer = _answer(response := self._request(url, body, headers))
        if response.get("system_fingerprint") == ollama.FINGERPRINT:
            ollama.check_not_cut(prompt, answer.input_tokens)
        return answer

    def _is_ollama(self) -> bool:
        """Ollama is often set up as just another OpenAI-compatible server."""
        provider, address = self.server.provider, self.server.base_url
        if provider != "openai" or address == OPENAI_ADDRESS or not address.endswith("/v1"):
            return False
        try:
            # Other servers imitate Ollama's API, but not its greeting.
            return bool(self._request(self.server.url("/", instead_of="/v1")) == ollama.GREETING)
        except CallFailed as failure:
            if failure.fault is Fault.CONNECTION:
                raise
            return False

    def _served_model(self) -> str:
        try:
            with reading_a_response():
                listing = self._request(self.server.url("/models"))
                ids = sorted(str(model["id"]) for model in listing["data"])
        except CallFailed as failure:
            if failure.fault not in (Fault.MODEL, Fault.SERVER):
                raise
            ids = []
        if len(ids) > 1:
            raise CallFailed(Fault.MODEL, f"choose one with --model: {', '.join(ids)}")
        # A server that lists no models has one, and ignores the name.
        return ids[0] if ids else SERVED_MODEL


def _azure_url(address: str, model: str) -> str:
    """The address is a resource's endpoint, or any longer one that the portal shows."""
    parts = urlsplit(address)
    root = re.sub(r"/openai(/(v1|deployments|responses)(/.*)?)?/?$", "", parts.path).rstrip("/")
    version = parse_qs(parts.query).get("api-version", [variable("OPENAI_API_VERSION")])[0]
    path, query = f"{root}/openai/v1", parts.query
    if version and version[0].isdigit() and not parts.path.startswith(path):
        path = f"{root}/openai/deployments/{quote(model, safe='')}"
        query = query or f"api-version={version}"
    return parts._replace(path=f"{path}/chat/completions", query=query).geturl()


@reading_a_response()
def _answer(response: Any) -> Answer:
    _check_no_error(response)
    _check_no_error(choice := (response["choices"] or [{}])[0])
    said, reason = choice.get("message") or {}, choice.get("finish_reason")
    content = said.get("content") or said.get("refusal") or ""
    if isinstance(content, list):
        content = "".join(part.get("text", "") for part in content)
    turn = assistant_turn(without_reasoning(content), said.get("tool_calls") or [])
    return Answer(
        turn | {key: said[key] for key in _WANTED_BACK if said.get(key)},
        reason if reason in _NOT_WHOLE else (None if said else ""),
        response.get("model"),
        tokens(response.get("usage"), "prompt_tokens"),
        tokens(response.get("usage"), "completion_tokens"),
    )


def _check_no_error(part: Json) -> None:
    """OpenRouter sends status 200 before the model starts, so a later error comes in the body."""
    if (error := part.get("error")) or part.get("finish_reason") == "error":
        code = str(error.get("code")) if isinstance(error, dict) else ""
        status = int(code) if code.isdecimal() else 500
        raise refusal(status, {}, error or "the model failed part-way through its reply")
