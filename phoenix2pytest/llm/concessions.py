"""What a request can do without if a model refuses it. No list of ids says which takes what."""

import json
from collections.abc import Callable, Container
from dataclasses import replace
from typing import Any

from phoenix2pytest.llm.chat import Prompt, message

_BOUNDS = (
    *("minItems", "maxItems", "uniqueItems", "minLength", "maxLength", "multipleOf"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
)


def with_bounds_in_words(schema: Any) -> Any:
    """A schema as Claude enforces it: objects are closed, and bounds can only be described."""
    if not isinstance(schema, dict):
        return schema
    node = {word: value for word, value in schema.items() if word not in _BOUNDS}
    if bounds := [f"{word}: {schema[word]}" for word in _BOUNDS if word in schema]:
        node["description"] = f"{schema.get('description', '')} ({', '.join(bounds)})".lstrip()
    if "properties" in node:
        node.setdefault("additionalProperties", False)
    for word, value in node.items():
        if word == "items":
            node[word] = with_bounds_in_words(value)
        elif word in ("anyOf", "allOf"):
            node[word] = [*map(with_bounds_in_words, value)]
        elif word in ("properties", "$defs", "definitions"):
            node[word] = {name: with_bounds_in_words(part) for name, part in value.items()}
    return node


def _without_bounds(prompt: Prompt) -> Prompt:
    if not (prompt.response_format and prompt.schema):
        return prompt
    named = prompt.response_format["json_schema"] | {"schema": with_bounds_in_words(prompt.schema)}
    return replace(prompt, response_format=prompt.response_format | {"json_schema": named})


def _schema_in_words(prompt: Prompt) -> Prompt:
    demand = message("user", f"Reply with JSON of this schema: {json.dumps(prompt.schema)}")
    asked = replace(prompt, messages=[*prompt.messages, demand], response_format=_JSON_MODE)
    return asked if prompt.schema else prompt


def json_in_words(prompt: Prompt) -> Prompt:
    demand = message("user", "Reply with one JSON object, and no code fence or other text.")
    asked = replace(prompt, messages=[*prompt.messages, demand], response_format=None)
    return asked if (prompt.response_format or {}).get("type") == "json_object" else prompt


_JSON_MODE = {"type": "json_object"}
# What the server's refusal mentions, and what is then given up. The smallest loss comes first.
CONCESSIONS: dict[str, Callable[[Prompt], Prompt]] = {
    r"temperature|top_p": lambda prompt: replace(prompt, sampling={}),
    r"maxItems|minItems": _without_bounds,
    r"response_format|json_schema|output_config|output format": _schema_in_words,
    r"response_format|json_object": json_in_words,
}


def conceding(signs: Container[str], prompt: Prompt) -> Prompt:
    for sign, concede in CONCESSIONS.items():
        prompt = concede(prompt) if sign in signs else prompt
    return prompt
