"""Whether a failed test may have failed for want of a tool's result."""

import ast
import json
import linecache
import traceback
from collections.abc import Mapping

from phoenix2pytest.checks import tools as call_checks
from phoenix2pytest.episode import ToolCall
from phoenix2pytest.runtime.reporting.text import is_users
from phoenix2pytest.runtime.tools.playback import Playback


def gap_in(playback: Playback) -> str:
    """What the recorded world could not give the application, and the remedy. Empty if nothing."""
    if agents := playback.skipped_agents:
        return (
            f"The tool {agents[0]} leads to another agent, which did not run. Let it run with"
            f" --p2p-live-tools {agents[0]}; that agent's tools are still answered from the case."
        )
    if not playback.unanswered:
        return ""
    first = playback.unanswered[0]
    names = ", ".join(dict.fromkeys(step.name for step in playback.unanswered))
    entry = json.dumps(first.request | {"result": "..."}, ensure_ascii=False)
    return (
        f"No result is recorded for the call of {names}, so it got a neutral one. Add {entry} to"
        ' "tool_calls" in the case file or in ask_app(), or let the tool run with'
        f" --p2p-live-tools {first.name}."
    )


def is_about_calls(error: BaseException) -> bool:
    """Whether the assertion that failed reads a reply's calls, and nothing else of it."""
    frames = zip(
        traceback.extract_tb(error.__traceback__),
        traceback.walk_tb(error.__traceback__),
        strict=True,
    )
    users = [(place, frame) for place, (frame, _) in frames if is_users(place)]
    if not users:
        return False
    place, frame = users[-1]
    module = ast.parse("".join(linecache.getlines(place.filename)))
    for statement in ast.walk(module):
        if isinstance(statement, ast.Assert) and (
            statement.lineno <= (place.lineno or 0) <= (statement.end_lineno or 0)
        ):
            return _reads(statement.test, frame.f_locals) == {"calls"}
    return False


def _reads(node: ast.AST, variables: Mapping[str, object]) -> set[str]:
    if isinstance(node, ast.Attribute) and node.attr == "tool_calls":
        return {"calls"}
    if isinstance(node, ast.Call):
        check = getattr(node.func, "attr", None) or getattr(node.func, "id", "")
        if getattr(vars(call_checks).get(check), "__module__", None) == call_checks.__name__:
            return {"calls"}
    if isinstance(node, ast.Name) and node.id in variables:
        value = variables[node.id]
        items = value if isinstance(value, list) and value else [value]
        return {"calls" if all(isinstance(item, ToolCall) for item in items) else "other"}
    return set().union(*(_reads(child, variables) for child in ast.iter_child_nodes(node)))
