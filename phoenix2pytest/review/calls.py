"""Replies and tool calls as people type them: `cancel_order(order_id=123)`, or JSON."""

import ast
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from phoenix2pytest.episode import Episode, ToolCall, calls_as_text, calls_in_text
from phoenix2pytest.errors import UsageError
from phoenix2pytest.example import Example
from phoenix2pytest.syntax import parse

_CALL = re.compile(r"`?([\w.:/-]+)\s*(?:\((.*)\))?`?", re.DOTALL)
# A quoted text is matched only so that nothing inside it is.
_BARE_VALUE = re.compile(r"""(?:"(?:\\.|[^"])*"|'(?:\\.|[^'])*')|=\s*([\w@.:/+-]+)(?=\s*(?:,|$))""")


def call_in(text: str) -> ToolCall:
    """A tool's name, with or without arguments."""
    with suppress(SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        if found := _CALL.fullmatch(text.strip()):
            # A check may hold only plain JSON data.
            arguments = json.dumps(_arguments((found[2] or "").strip()), allow_nan=False)
            return ToolCall(name=found[1], arguments=json.loads(arguments))
    raise UsageError(
        f"Cannot read {text.strip()[:80]!r} as a tool call. Name each argument, and put text in "
        'quotes, as in cancel_order(order_id=123, reason="late").'
    )


def typed_reply(world: Episode, text: str, right: bool, more_tools: Sequence[str] = ()) -> Example:
    """Its first lines may be calls of the conversation's tools. The rest is what it says."""
    calls, tools = calls_in_text(text), [*world.tool_parameters, *more_tools]
    lines = [] if calls else text.strip().split("\n")
    while lines:
        name, bracket, _ = lines[0].strip("` ").partition("(")
        more = [call_in(lines[0])] if bracket and name in tools else calls_in_text(lines[0])
        if not more:
            break
        calls, lines = [*calls, *more], lines[1:]
    said = "\n".join(lines).strip()
    return Example(right=right, origin="person", text=said, tool_calls=calls or None)


def as_typed(reply: Example) -> str:
    """Its calls on a line of their own, and then its text."""
    calls = calls_as_text(reply.tool_calls) if reply.tool_calls else ""
    return "\n".join(filter(None, [calls, reply.text]))


def _arguments(text: str) -> Any:
    if text.startswith("{"):
        return json.loads(text)
    match parse(f"call({_BARE_VALUE.sub(_as_literal, text)})").body:
        case [ast.Expr(ast.Call(ast.Name(), [], keywords))] if all(one.arg for one in keywords):
            return {keyword.arg: ast.literal_eval(keyword.value) for keyword in keywords}
    raise ValueError(text)


def _as_literal(found: re.Match[str]) -> str:
    """People leave the quotes off an id or a date, as in `card=0093` and `day=2026-03-28`."""
    if found[1] in (None, "True", "False", "None"):
        return found[0]
    try:
        return f"={json.loads(found[1])!r}"
    except ValueError:
        return f"={found[1]!r}"
