"""The tools that an application had, however they were declared, and where a text names them."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from phoenix2pytest.checks.language.words import fold, stems
from phoenix2pytest.schema import ToolCall, Trace

Schema = dict[str, Any]

_JSON_TYPES = {"object", "array", "string", "number", "integer", "boolean", "null"}
_OTHER_TYPE_NAMES = {"dict": "object", "list": "array", "tuple": "array", "float": "number"}
_OTHER_TYPE_NAMES |= {"int": "integer", "str": "string", "bool": "boolean"}
_CONSTRAINTS = ("enum", "required", "minimum", "maximum", "pattern", "maxLength")
_FORMATS = {"date": r"^\d{4}-\d{2}-\d{2}$", "date-time": r"^\d{4}-\d{2}-\d{2}T\d{2}:\d{2}"}
_SIGNATURE = re.compile(r"\b([a-z][a-zA-Z0-9]*+(?:_\w+)?)\((?!s\))[\w\s,:=?\"'|]{0,300}\)")


@dataclass(frozen=True)
class Tool:
    name: str
    description: str = ""
    parameters: Schema = field(default_factory=dict)

    @property
    def properties(self) -> dict[str, Schema]:
        return _properties(self.parameters)

    @property
    def name_stems(self) -> frozenset[str]:
        return stems(spaced(self.name))

    @property
    def all_stems(self) -> frozenset[str]:
        return self.name_stems | stems(self.description)


def toolbox(trace: Trace, calls: list[ToolCall]) -> tuple[dict[str, Tool], set[str]]:
    """Every tool that is known of, by name, and the names of those that were declared."""
    prompt = trace.system_prompt or ""
    declared = list(_declared(trace.tools)) or list(_declared(list(_json_objects(prompt))))
    tools = {tool.name: tool for tool in declared}
    names = [call.name for call in calls]
    if not declared:
        arguments = {key for call in calls for key in call.arguments}
        note = trace.ideal_behavior or ""
        names += _SIGNATURE.findall(f"{prompt}\n{note}")
        # Without declarations, an identifier that the note wants called is all there is to go by.
        wanted = r"\b(?:call\w*|us(?:e|ed|ing)|invok\w+|r[au]n|of|not|been|be|before|after)(?: the)? `?([a-z]+(?:_[a-z0-9]+)+)\b(?!`? ?[=:])"
        names += [
            name
            for name in re.findall(wanted, note)
            if name not in arguments and (not calls or _is_like_a_tool(name, note, prompt))
        ]
    return {name: Tool(name) for name in names} | tools, set(tools)


def spaced(name: str) -> str:
    """get_orderStatus as "get order Status"."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[_.-]+", " ", name)


def mentions_of(name: str, text: str) -> list[re.Match[str]]:
    """Where a text names a tool or an argument, as it is spelled or as plain words."""
    pattern = "[ _.-]?".join(map(re.escape, fold(spaced(name)).split())) or re.escape(name)
    return list(re.finditer(rf"(?<![\w'])(?:{pattern})(?![\w'])", fold(text)))


def constraints(schema: Schema, depth: int = 0) -> Schema:
    """What a declaration requires, as standard JSON Schema without the descriptions."""
    result = {key: schema[key] for key in _CONSTRAINTS if key in schema}
    if type_name := type_of(schema):
        result["type"] = [type_name, "null"] if schema.get("nullable") else type_name
    if pattern := _FORMATS.get(str(schema.get("format"))):
        result.setdefault("pattern", pattern)
    if type_name == "string" and "YYYY-MM-DD" in str(schema.get("description")).upper():
        result.setdefault("pattern", r"^\d{4}-\d{2}-\d{2}")
    if depth < 4 and isinstance(schema.get("items"), dict):
        result["items"] = constraints(schema["items"], depth + 1)
    if depth < 4 and (properties := _properties(schema)):
        result["properties"] = {
            key: constraints(inner, depth + 1) for key, inner in properties.items()
        }
    return result


def type_of(schema: Schema) -> str | None:
    name = str(schema.get("type")).lower()
    return name if name in _JSON_TYPES else _OTHER_TYPE_NAMES.get(name)


def _properties(schema: Schema) -> dict[str, Schema]:
    found = schema.get("properties")
    return (
        {k: v if isinstance(v, dict) else {} for k, v in found.items()}
        if isinstance(found, dict)
        else {}
    )


def _is_like_a_tool(name: str, note: str, prompt: str) -> bool:
    return name in prompt or bool(
        re.search(
            rf"\b(?:call\w*|invok\w+|us(?:e|ed)|tool)\b.{{0,30}}{name}|{name}`? (?:tool|first|before|instead)",
            note,
        )
    )


def _declared(entries: list[Any]) -> Iterator[Tool]:
    for entry in entries:
        if not isinstance(entry, dict):
            continue
        inner = (
            entry.get("function_declarations")
            or entry.get("functionDeclarations")
            or entry.get("function")
            or entry.get("tools")
        )
        if inner:
            yield from _declared(inner if isinstance(inner, list) else [inner])
        elif isinstance(entry.get("name"), str) and "arguments" not in entry:
            holders = ("parameters", "input_schema", "inputSchema", "parameters_json_schema")
            parameters = next(
                (entry[key] for key in holders if isinstance(entry.get(key), dict)), {}
            )
            yield Tool(entry["name"], str(entry.get("description") or ""), parameters)


def _json_objects(text: str) -> Iterator[Any]:
    """The objects in a system prompt that describe something."""
    position, decoder = 0, json.JSONDecoder()
    for _, found in zip(range(2000), re.finditer(r'\{\s*"', text), strict=False):
        if found.start() < position:
            continue
        try:
            value, position = decoder.raw_decode(text, found.start())
        except (ValueError, RecursionError):
            continue
        if re.search(r'"(?:parameters|input_schema|description)"', text[found.start() : position]):
            yield value
