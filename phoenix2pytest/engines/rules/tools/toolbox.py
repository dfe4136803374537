"""The tools that an application had, however they were declared, and where a text names them."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from phoenix2pytest.checks.language.ends import outermost
from phoenix2pytest.checks.language.words import fold, stems
from phoenix2pytest.engines.rules.formats.fields import ISO_DATE, Schema
from phoenix2pytest.episode import ToolCall
from phoenix2pytest.schema import Trace

_TYPES = {name: name for name in ("object", "array", "string", "number", "integer", "boolean")}
_TYPES |= {"dict": "object", "list": "array", "tuple": "array", "float": "number"}
_TYPES |= {"int": "integer", "str": "string", "bool": "boolean"}
_CONSTRAINTS = ("enum", "required", "minimum", "maximum", "pattern", "maxLength")
_WRAPPERS = ("function", "function_declarations", "functionDeclarations", "tools")
_PARAMETERS = ("parameters", "input_schema", "inputSchema", "parameters_json_schema")
_SIGNATURE = r"""\b([a-z][a-zA-Z0-9]*+(?:_\w++)?)\((?!s\))[^()\n]{0,300}+\)"""
_IDENTIFIER = r"\b[a-z]++(?:(?:_[a-z0-9]++)++|(?:[A-Z][a-z]++)++)\b"
_CALLED = (
    r"\b(?:call\w*|invok\w+|us(?:e|ed)|r[au]n|tool|instead of|before|after|be(?:en)?)(?: the)? `?"
)
_AFTER_A_TOOL = r"`? (?:tool|call|first|before|instead)"
_AFTER_AN_ARGUMENT = r"`? ?[=:]|`? (?:arg|param|field)"
_DEEPEST = 4
_MOST_OBJECTS = 500


@dataclass(frozen=True)
class Tool:
    name: str
    description: str = ""
    parameters: Schema = field(default_factory=dict)
    is_declared: bool = False

    @property
    def properties(self) -> dict[str, Schema]:
        return properties_of(self.parameters)

    @property
    def name_stems(self) -> frozenset[str]:
        return stems(spaced(self.name))

    @property
    def all_stems(self) -> frozenset[str]:
        return self.name_stems | stems(self.description)


def toolbox(trace: Trace, note: str, calls: list[ToolCall]) -> dict[str, Tool]:
    """Every tool that is known of, by name."""
    prompt = trace.system_prompt or ""
    declared = list(_declared(trace.tools)) or list(_declared(_json_objects(prompt)))
    names = [call.name for call in calls]
    if not declared:
        names += outermost(dict.fromkeys(re.findall(_SIGNATURE, f"{prompt}\n{note}")))
        names += _spoken_of_as_tools(note, calls)
    return {name: Tool(name) for name in names} | {tool.name: tool for tool in declared}


def spaced(name: str) -> str:
    """get_orderStatus as "get order Status"."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[_.-]+", " ", name)


def mentions_of(name: str, text: str) -> list[re.Match[str]]:
    """Where a text names a tool or an argument, as it is spelled or as plain words."""
    parts, folded = fold(spaced(name)).split(), fold(text)
    if not parts or parts[0] not in folded:
        return []
    return list(re.finditer(rf"(?<!\w){'[ _.-]?'.join(map(re.escape, parts))}(?!\w)", folded))


def constraints(schema: Schema, depth: int = 0) -> Schema:
    """What a declaration requires, as standard JSON Schema without the descriptions."""
    result = {key: schema[key] for key in _CONSTRAINTS if key in schema}
    if not isinstance(result.get("required"), list):  # Some put `required: true` on a property.
        result.pop("required", None)
    if type_name := type_of(schema):
        result["type"] = [type_name, "null"] if schema.get("nullable") else type_name
    in_words = "YYYY-MM-DD" in str(schema.get("description")).upper()
    if in_words or schema.get("format") in ("date", "date-time"):
        result.setdefault("pattern", ISO_DATE)
    if depth < _DEEPEST and isinstance(schema.get("items"), dict):
        result["items"] = constraints(schema["items"], depth + 1)
    if depth < _DEEPEST and (inner := properties_of(schema)):
        result["properties"] = {key: constraints(inner[key], depth + 1) for key in inner}
    return result


def type_of(schema: Schema) -> str | None:
    return _TYPES.get(str(schema.get("type")).lower())


def properties_of(schema: Schema) -> dict[str, Schema]:
    found = schema.get("properties")
    pairs = found.items() if isinstance(found, dict) else ()
    return {key: inner if isinstance(inner, dict) else {} for key, inner in pairs}


def _spoken_of_as_tools(note: str, calls: list[ToolCall]) -> Iterator[str]:
    arguments = {key for call in calls for key in call.arguments}
    verbs = {spaced(call.name).partition(" ")[0] for call in calls} | {"get", "search"}
    for found in re.finditer(_IDENTIFIER, note):
        before, after = note[: found.start()], note[found.end() :]
        is_called = re.search(f"{_CALLED}$", before) or re.match(_AFTER_A_TOOL, after)
        is_argument = found[0] in arguments or re.match(_AFTER_AN_ARGUMENT, after)
        if (is_called or spaced(found[0]).split()[0] in verbs) and not is_argument:
            yield found[0]


def _declared(entries: Iterable[Any]) -> Iterator[Tool]:
    for entry in (entry for entry in entries if isinstance(entry, dict)):
        if inner := next(filter(None, map(entry.get, _WRAPPERS)), None):
            yield from _declared(inner if isinstance(inner, list) else [inner])
        elif isinstance(name := entry.get("name"), str) and name.strip():
            parameters = next((p for p in map(entry.get, _PARAMETERS) if isinstance(p, dict)), {})
            yield Tool(name, str(entry.get("description") or ""), parameters, is_declared=True)


def _json_objects(text: str) -> Iterator[Any]:
    """The objects in a system prompt that could declare tools."""
    end = 0
    for found in islice(re.finditer(r'\{\s*+"', text), _MOST_OBJECTS):
        if found.start() < end:
            continue
        try:
            value, end = json.JSONDecoder().raw_decode(text, found.start())
        except (ValueError, RecursionError):
            continue
        if any(f'"{key}"' in text[found.start() : end] for key in _PARAMETERS):
            yield value
