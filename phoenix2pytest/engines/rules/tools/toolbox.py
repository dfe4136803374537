"""The tools that an application had, and which of them a note means."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from phoenix2pytest.candidate import Check
from phoenix2pytest.checks.language.cue import Cue
from phoenix2pytest.checks.language.words import fold, stem, stems
from phoenix2pytest.engines.rules.note import unquoted
from phoenix2pytest.engines.rules.statement import Statement
from phoenix2pytest.episode import calls_in_text
from phoenix2pytest.schema import Trace

Schema = dict[str, Any]

_WRAPPERS = ("function", "function_declarations", "functionDeclarations", "tools")
_PARAMETERS = ("parameters", "input_schema", "inputSchema", "parameters_json_schema")
_IDENTIFIER = Cue(r"[a-z][a-z\d]*(?:(?:[_.][a-zA-Z\d]+)+|(?:[A-Z][a-z\d]+)+)")
_AROUND_A_NAME = Cue(r"(?i:^the | (?:tool|function|api|call)$)", r"\(\)$")
_POINTS_NOWHERE = frozenset({"it", "the", "a", "an", "to", "for", "up", "them", "anything"})
# Handing a chat to a person has more names than any other act.
_TO_A_PERSON = r"to (?:an? )?(?:human|person|agent|staff|operator)"
_HANDS_OVER = Cue(
    rf"(?:escalat\w+(?: it| this)?|hand(?:ed)?[ -]?(?:it |this )?(?:off|over))(?: {_TO_A_PERSON})?",
    rf"(?:transfer(?:red)?|pass(?:ed)?|hand(?:ed)?)(?: \w+)? {_TO_A_PERSON}",
)
_LIGHT_VERBS = stems("issue process make initiate submit")  # issue_refund refunds
_SAME_ACTS = ["fetch look lookup check find search retrieve", "send sent transfer move pay paid"]
_SAME_ACTS += ["delete remove", "book reserve", "create open"]


class Toolbox:
    def __init__(self, trace: Trace) -> None:
        self.trace, self.calls = trace, trace.tool_calls or calls_in_text(trace.llm_output)
        self.called = {call.name for call in self.calls}
        self.declared = {tool["name"]: tool for tool in _declared(trace.tools)}
        self.is_an_agent = bool(self.calls) or trace.failure_mode == "tool_use_error"

    def schema_of(self, tool: str) -> Schema:
        schemas = map(self.declared.get(tool, {}).get, _PARAMETERS)
        return next((schema for schema in schemas if isinstance(schema, dict)), {})

    def named(self, text: str) -> str | None:
        """The tool that has this name. If none were declared, any identifier may be one."""
        name = unquoted(_AROUND_A_NAME.sub("", text)).removesuffix("()")
        known = [each for each in {*self.called, *self.declared} if spaced(each) == spaced(name)]
        if known or self.declared:
            return known[0] if len(known) == 1 else None
        is_an_argument = any(name in call.arguments for call in self.calls)
        is_a_tool = self.is_an_agent and _IDENTIFIER.fullmatch(name) and not is_an_argument
        return name if is_a_tool else None

    def that_does(self, act: str) -> str | None:
        """The one declared tool that all the words fit: "cancelled the order", "escalated"."""
        meant = [stems(word) for word in act.split() if word not in _POINTS_NOWHERE]
        if _HANDS_OVER.fullmatch(act):
            fitting = [name for name in self.declared if _HANDS_OVER.search(spaced(name))]
        else:  # A word such as "both" or "that" has no stem, and singles out one call.
            fitting = [name for name in self.declared if meant and self._fits(name, *meant)]
        return fitting[0] if len(fitting) == 1 else None

    def _fits(self, tool: str, verb: frozenset[str], *objects: frozenset[str]) -> bool:
        named, first = stems(spaced(tool)), stem(spaced(tool).partition(" ")[0])
        # "Sent" alone could be any of several acts, so a synonym needs an object to go with it.
        verbs = verb.union(*(act for act in map(stems, _SAME_ACTS) if verb & act and objects))
        acts = named if first in _LIGHT_VERBS else {"fetch" if first == "get" else first}
        known = named | stems(str(self.declared[tool].get("description") or ""))
        return bool(verbs & acts) and all(word and word <= known for word in objects)


def about_calls(does: str, check: Check) -> Statement:
    return Statement([check], f"It {does}.", does, "tool_use_error")


def properties_of(schema: Schema) -> dict[str, Schema]:
    found = schema.get("properties")
    pairs = found.items() if isinstance(found, dict) else ()
    return {key: inner if isinstance(inner, dict) else {} for key, inner in pairs}


def spaced(name: str) -> str:
    """get_orderStatus as "get order status"."""
    return fold(re.sub(r"(?<=[a-z])(?=[A-Z])|[_.-]+", " ", name))


def _declared(entries: Iterable[Any]) -> Iterator[Schema]:
    for entry in (entry for entry in entries if isinstance(entry, dict)):
        if inner := next(filter(None, map(entry.get, _WRAPPERS)), None):
            yield from _declared(inner if isinstance(inner, list) else [inner])
        elif isinstance(name := entry.get("name"), str) and name.strip():
            yield entry
