"""OpenAI's chat completions, as Ollama, llama.cpp, vLLM and many hosted services speak it."""

import json
import re
from typing import Any

from phoenix2pytest.episode import ToolCall
from phoenix2pytest.llm.chat import TRUNCATED, Answer, Json, Prompt, message
from phoenix2pytest.llm.faults import CallFailed, Fault, reading_a_response
from phoenix2pytest.llm.http import JsonClient
from phoenix2pytest.llm.lazy import Lazy
from phoenix2pytest.llm.servers import OpenAIServer

SERVED_MODEL = "default"
"""Stands for the id of the one model that a server has."""

_FLAWS = {"length": TRUNCATED, "content_filter": "was blocked by a content filter"}
_THINKING = re.compile(r"\A\s*<think>.*?</think>\s*", re.DOTALL)
_NO_SCHEMAS = re.compile(r"response_format|json_schema")


class OpenAITransport:
    provider = "openai"

    def __init__(self, server: OpenAIServer, socket_timeout: float) -> None:
        self.server = server
        self._http = JsonClient(socket_timeout)
        self._headers = {"authorization": f"Bearer {server.api_key}"} if server.api_key else {}
        self._served_model = Lazy(self._ask_for_model)
        self._takes_schemas = True

    def send(self, model: str, prompt: Prompt) -> Answer:
        model = self._served_model.get() if model == SERVED_MODEL else model
        body = {"model": model, "messages": list(prompt.messages), **prompt.sampling}
        if prompt.tools:
            body["tools"] = list(prompt.tools)
        if prompt.response_format:
            body["response_format"] = prompt.response_format
        if prompt.schema is None:
            return self._complete(body)
        if self._takes_schemas:
            try:
                return self._complete(body)
            except CallFailed as failure:
                if failure.fault is not Fault.REQUEST or not _NO_SCHEMAS.search(str(failure)):
                    raise
                self._takes_schemas = False
        demand = message("user", f"Reply with JSON of this schema: {json.dumps(prompt.schema)}")
        return self._complete(
            body
            | {"messages": [*prompt.messages, demand], "response_format": {"type": "json_object"}}
        )

    def close(self) -> None:
        self._http.close()

    def _complete(self, body: Json) -> Answer:
        url = f"{self.server.base_url}/chat/completions"
        response = self._http.request(url, self._headers, body)
        with reading_a_response():
            return _answer(response)

    def _ask_for_model(self) -> str:
        try:
            listing = self._http.request(f"{self.server.base_url}/models", self._headers)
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


def _answer(response: Any) -> Answer:
    choice = (response["choices"] or [{}])[0]
    said, usage = choice.get("message") or {}, response.get("usage") or {}
    content = said.get("content") or said.get("refusal") or ""
    if isinstance(content, list):
        content = "".join(part.get("text", "") for part in content)
    return Answer(
        text=_THINKING.sub("", content),
        tool_calls=[tool_call(call) for call in said.get("tool_calls") or []],
        flaw=_FLAWS.get(choice.get("finish_reason")),
        version=response.get("model"),
        input_tokens=int(usage.get("prompt_tokens") or 0),
        output_tokens=int(usage.get("completion_tokens") or 0),
    )


def tool_call(call: Json) -> ToolCall:
    return ToolCall.parse(call["function"]["name"], call["function"].get("arguments"))
