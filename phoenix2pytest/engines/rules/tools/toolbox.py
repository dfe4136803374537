"""The tools that an application had, and which of them a note means."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from phoenix2pytest.checks.language.cue import Cue
from phoenix2pytest.checks.language.words import fold, stem, stems
from phoenix2pytest.engines.rules.note import unquoted
from phoenix2pytest.episode import ToolCall
from phoenix2pytest.reply import Reply
from phoenix2pytest.schema import Trace

Schema = dict[str, Any]

_WRAPPERS = ("function", "function_declarations", "functionDeclarations", "tools")
_PARAMETERS = ("parameters", "input_schema", "inputSchema", "parameters_json_schema")
_IDENTIFIER = Cue(r"[a-z][a-z\d]*(?:(?:[_.][a-zA-Z\d]+)+|(?:[A-Z][a-z\d]+)+)")
_AROUND_A_NAME = Cue(r"(?i:^the | (?:tool|function|api|call)$)", r"\(\)$")
_POINTS_NOWHERE = frozenset({"it", "the", "a", "an", "to", "for", "up", "them", "anything"})
# Handing a chat to a person has more names than any other.
_HANDS_OVER = Cue(
    r"escalat(?:e|ed|ion)(?: (?:it|this))?(?: to (?:an? )?(?:human|person|agent|staff))?",
    r"hand(?:ed)?[ -]?(?:it |this )?(?:off|over)(?: to (?:an? )?(?:human|person|agent|staff))?",
    r"(?:transfer(?:red)?|pass(?:ed)?|hand(?:ed)?)(?: \w+)? to (?:an? )?"
    r"(?:human|person|agent|staff)",
)
_IS_A_HANDOVER = Cue(
    r"escalat|hand ?(?:off|over)|(?:to|live) (?:human|staff|agent|person|operator)"
)
_LIGHT_VERBS = stems("issue process make initiate submit")  # issue_refund refunds
_SAME_ACT = [
    stems("fetch look lookup check find search retrieve") | {"get"},
    stems("send sent transfer move pay paid"),
    stems("delete remove"),
    stems("book reserve"),
    stems("create open"),
]


class Tool(NamedTuple):
    name: str
    description: str = ""
    parameters: Schema | None = None

    @property
    def properties(self) -> dict[str, Schema]:
        return properties_of(self.parameters or {})


def properties_of(schema: Schema) -> dict[str, Schema]:
    found = schema.get("properties")
    pairs = found.items() if isinstance(found, dict) else ()
    return {key: inner if isinstance(inner, dict) else {} for key, inner in pairs}


def calls_made(trace: Trace) -> list[ToolCall]:
    return Reply.of(trace).tool_calls


def toolbox(trace: Trace) -> dict[str, Tool]:
    """The tools that were declared or called, by name."""
    called = {call.name: Tool(call.name) for call in calls_made(trace)}
    return called | {tool.name: tool for tool in _declared(trace.tools)}


def spaced(name: str) -> str:
    """get_orderStatus as "get order status"."""
    return fold(re.sub(r"(?<=[a-z])(?=[A-Z])|[_.-]+", " ", name))


def tool_named(text: str, trace: Trace) -> str | None:
    """The tool that has this name. If none were declared, any identifier may be one."""
    name = unquoted(_AROUND_A_NAME.sub("", text)).removesuffix("()")
    known = [each for each in toolbox(trace) if spaced(each) == spaced(name)]
    if known or trace.tools:
        return known[0] if len(known) == 1 else None
    is_an_agent = trace.failure_mode == "tool_use_error" or calls_made(trace)
    is_an_argument = any(name in call.arguments for call in calls_made(trace))
    return name if is_an_agent and _IDENTIFIER.fullmatch(name) and not is_an_argument else None


def tool_that_does(act: str, trace: Trace) -> str | None:
    """The one declared tool that all the words fit: "cancelled the order", "escalated"."""
    tools, said = list(_declared(trace.tools)), fold(act).split()
    if _HANDS_OVER.fullmatch(fold(act)):
        fitting = [tool for tool in tools if _IS_A_HANDOVER.search(spaced(tool.name))]
    else:
        meant = [stems(word) for word in said if word not in _POINTS_NOWHERE]
        # A word such as "both" or "that" has no stem, and singles out one call among others.
        fitting = [tool for tool in tools if meant and all(meant) and _fits(meant, tool)]
    return fitting[0].name if len(fitting) == 1 else None


def _fits(meant: list[frozenset[str]], tool: Tool) -> bool:
    verb, *objects = meant
    named = stems(spaced(tool.name))
    # "Sent" alone could be any of several acts, so a synonym needs an object to go with it.
    verbs = verb.union(*(act for act in _SAME_ACT if verb & act and objects))
    first = stem(spaced(tool.name).partition(" ")[0])
    acts = named if first in _LIGHT_VERBS else {first}
    known = named | stems(tool.description)
    return bool(verbs & acts) and all(word <= known for word in objects)


def _declared(entries: Iterable[Any]) -> Iterator[Tool]:
    for entry in (entry for entry in entries if isinstance(entry, dict)):
        if inner := next(filter(None, map(entry.get, _WRAPPERS)), None):
            yield from _declared(inner if isinstance(inner, list) else [inner])
        elif isinstance(name := entry.get("name"), str) and name.strip():
            parameters = next((p for p in map(entry.get, _PARAMETERS) if isinstance(p, dict)), {})
            yield Tool(name, str(entry.get("description") or ""), parameters)
