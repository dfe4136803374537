"""Asking again without what a model refuses. No list of ids could say which model takes what."""

import json
import re
from collections.abc import Callable
from dataclasses import replace

from phoenix2pytest.llm.chat import Answer, Prompt, message
from phoenix2pytest.llm.faults import CallFailed, Fault
from phoenix2pytest.llm.structured import with_bounds_in_words


def _without_sampling(prompt: Prompt) -> Prompt:
    return replace(prompt, sampling={})


def _without_bounds(prompt: Prompt) -> Prompt:
    if not (prompt.response_format and prompt.schema):
        return prompt
    named = prompt.response_format["json_schema"] | {"schema": with_bounds_in_words(prompt.schema)}
    return replace(prompt, response_format=prompt.response_format | {"json_schema": named})


def _schema_in_words(prompt: Prompt) -> Prompt:
    if not prompt.schema:
        return prompt
    demand = message("user", f"Reply with JSON of this schema: {json.dumps(prompt.schema)}")
    return replace(
        prompt, messages=[*prompt.messages, demand], response_format={"type": "json_object"}
    )


def json_in_words(prompt: Prompt) -> Prompt:
    if (prompt.response_format or {}).get("type") != "json_object":
        return prompt
    demand = message("user", "Reply with one JSON object, and no code fence or other text.")
    return replace(prompt, messages=[*prompt.messages, demand], response_format=None)


# What the server's refusal mentions, and what is then given up. The smallest loss comes first.
_CONCESSIONS: dict[str, Callable[[Prompt], Prompt]] = {
    r"temperature|top_p": _without_sampling,
    r"maxItems|minItems": _without_bounds,
    r"response_format|json_schema|output_config|output format": _schema_in_words,
    r"response_format|json_object": json_in_words,
}


class Concessions:
    """Remembers, for each model, what had to be given up before it answered."""

    def __init__(self, send: Callable[[str, Prompt], Answer]) -> None:
        self._send = send
        self._needed: dict[str, frozenset[str]] = {}

    def send(self, model: str, prompt: Prompt) -> Answer:
        made = self._needed.get(model, frozenset())
        while True:
            asked = _conceding(made, prompt)
            try:
                answer = self._send(model, asked)
            except CallFailed as failure:
                helpful = [
                    sign
                    for sign in _CONCESSIONS
                    if re.search(sign, str(failure)) and _conceding(made | {sign}, prompt) != asked
                ]
                if failure.fault is not Fault.REQUEST or not helpful:
                    raise
                made |= {helpful[0]}
            else:
                self._needed[model] = made | self._needed.get(model, frozenset())
                return answer


def _conceding(signs: frozenset[str], prompt: Prompt) -> Prompt:
    for sign, concede in _CONCESSIONS.items():
        if sign in signs:
            prompt = concede(prompt)
    return prompt
