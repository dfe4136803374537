"""OpenAI's chat completions, as Azure, OpenRouter, llama.cpp, vLLM and many others speak it."""

from typing import Any

from phoenix2pytest.conversation.reasoning import without_reasoning
from phoenix2pytest.llm import ollama
from phoenix2pytest.llm.chat import NATIVE, TRUNCATED, Answer, Json, Prompt, assistant_turn
from phoenix2pytest.llm.concessions import Concessions
from phoenix2pytest.llm.faults import CallFailed, Fault, reading_a_response, refusal
from phoenix2pytest.llm.http import JsonClient
from phoenix2pytest.llm.lazy import Lazy
from phoenix2pytest.llm.servers import HttpServer

SERVED_MODEL = "default"
"""Stands for the id of the one model that a server has."""
OPENAI_ADDRESS = "https://api.openai.com/v1"

_FLAWS = {
    **dict.fromkeys(("length", "model_length"), TRUNCATED),
    **dict.fromkeys(("abort", "insufficient_system_resource"), "was broken off"),
    "content_filter": "was blocked by a content filter",
}
_WANTED_BACK = ("reasoning_content", "reasoning_details", NATIVE)


class OpenAITransport:
    def __init__(self, server: HttpServer, socket_timeout: float) -> None:
        self.server = server
        self._http = JsonClient(socket_timeout)
        self._served_model = Lazy(self._ask_for_model)
        self._is_ollama = Lazy(self._look_for_ollama)
        self._concessions = Concessions(self._complete)

    def send(self, model: str, prompt: Prompt) -> Answer:
        model = self._served_model.get() if model == SERVED_MODEL else model
        return self._concessions.send(model, prompt)

    def close(self) -> None:
        self._http.close()

    def _complete(self, model: str, prompt: Prompt) -> Answer:
        server = self.server
        if self._is_ollama.get():
            url = server.url("/api/chat", instead_of="/v1")
            response = self._http.request(url, server.headers, ollama.request_body(model, prompt))
            with reading_a_response():
                return _answer(ollama.as_completion(response))
        body = {**server.options, **_request_body(model, prompt)}
        response = self._http.request(server.chat_url(model), server.headers, body)
        with reading_a_response():
            answer = _answer(response)
        if response.get("system_fingerprint") == ollama.FINGERPRINT:
            ollama.check_not_cut(prompt, answer.input_tokens)
        return answer

    def _look_for_ollama(self) -> bool:
        """Ollama is often set up as just another OpenAI-compatible server."""
        server = self.server
        if server.provider != "openai":
            return server.provider == "ollama"
        if server.base_url == OPENAI_ADDRESS or not server.base_url.endswith("/v1"):
            return False
        try:
            # Other servers imitate Ollama's API, but not its greeting.
            greeting = self._http.request(server.url("/", instead_of="/v1"), server.headers)
        except CallFailed as failure:
            if failure.fault is Fault.CONNECTION:
                raise
            return False
        return bool(greeting == ollama.GREETING)

    def _ask_for_model(self) -> str:
        try:
            listing = self._http.request(self.server.url("/models"), self.server.headers)
            with reading_a_response():
                ids = sorted(str(model["id"]) for model in listing["data"])
        except CallFailed as failure:
            if failure.fault not in (Fault.MODEL, Fault.SERVER):
                raise
            ids = []
        if len(ids) > 1:
            raise CallFailed(Fault.MODEL, f"choose one with --model: {', '.join(ids)}")
        # A server that lists no models has one, and ignores the name.
        return ids[0] if ids else SERVED_MODEL


def _request_body(model: str, prompt: Prompt) -> Json:
    messages = [{key: said[key] for key in said if key != NATIVE} for said in prompt.messages]
    body = {"model": model, "messages": messages, **prompt.sampling}
    if prompt.tools:
        body["tools"] = list(prompt.tools)
    if prompt.response_format:
        body["response_format"] = prompt.response_format
    return body


def _answer(response: Any) -> Answer:
    _check_no_error(response)
    choice = (response["choices"] or [{}])[0]
    _check_no_error(choice)
    said, usage = choice.get("message") or {}, response.get("usage") or {}
    content = said.get("content") or said.get("refusal") or ""
    if isinstance(content, list):
        content = "".join(part.get("text", "") for part in content)
    return Answer(
        message=assistant_turn(without_reasoning(content), said.get("tool_calls") or [])
        | {key: said[key] for key in _WANTED_BACK if said.get(key)},
        flaw=_FLAWS.get(choice.get("finish_reason", ""), None if said else "was empty"),
        version=response.get("model"),
        input_tokens=int(usage.get("prompt_tokens") or 0),
        output_tokens=int(usage.get("completion_tokens") or 0),
    )


def _check_no_error(part: Json) -> None:
    """OpenRouter sends status 200 before the model starts, so a later error comes in the body."""
    if (error := part.get("error")) or part.get("finish_reason") == "error":
        code = str(error.get("code")) if isinstance(error, dict) else ""
        status = int(code) if code.isdecimal() else 500
        raise refusal(status, {}, error or "the model failed part-way through its reply")
