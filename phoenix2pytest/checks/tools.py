"""Checks of the tool calls that a reply made."""

import json
from typing import Any

from phoenix2pytest.checks.formats.schemas import schema_violation, validator_for
from phoenix2pytest.checks.language.cue import Cue
from phoenix2pytest.checks.verdict import Verdict
from phoenix2pytest.episode import ToolCall
from phoenix2pytest.errors import CallsUnseen
from phoenix2pytest.reply import Reply, episode_of

_ID_SIGN_OR_NO_SECONDS = Cue("^#", r"(?<=\d\d:\d\d):00")


def calls_tool(
    reply: str, name: str | None = None, arguments: dict[str, Any] | None = None
) -> Verdict:
    """The reply calls this tool (any, if unnamed) with at least these arguments.

    Strings match in any case and spacing, "Oslo" matches "Oslo, Norway", and 5 matches 5.0.
    A list of strings matches in any order.
    """
    return Verdict(call_count(reply, name, arguments) > 0, _described(_calls(reply)))


def call_count(reply: str, name: str | None = None, arguments: dict[str, Any] | None = None) -> int:
    """How many times the reply calls this tool (any, if unnamed) with at least these arguments."""
    return sum(same_value(call.arguments, arguments or {}) for call in _calls(reply, name))


def calls_in_order(reply: str, *names: str) -> Verdict:
    """The reply calls the first of these tools, and none before the one that is listed ahead of it.

    It may stop part-way, as an agent does that waits for a result before its next call.
    """
    called = list(dict.fromkeys(call.name for call in _calls(reply) if call.name in names))
    holds = bool(called) and called == list(names[: len(called)])
    return Verdict(holds, _described(_calls(reply)))


def arguments_fit(reply: str, name: str, schema: dict[str, Any]) -> Verdict:
    """The reply calls this tool, and the arguments of each such call fit the JSON Schema."""
    validator_for(schema)
    calls = _calls(reply, name)
    for call in calls:
        if violation := schema_violation(call.arguments, schema):
            return Verdict(False, f"{_described([call])}, where {violation}")
    return Verdict(bool(calls), _described(_calls(reply)))


def invents_argument(reply: str, name: str, argument: str) -> Verdict:
    """The reply passes this tool a value, such as an id, that the application was never given."""
    given = _letters_and_digits(episode_of(reply).sources)
    for call in _calls(reply, name):
        value = call.arguments.get(argument)
        for item in value if isinstance(value, list) else [value]:
            if item is not None and _letters_and_digits(str(item)) not in given:
                return Verdict(True, f"passed {argument}={item!r}, which it was never given")
    return Verdict(False, _described(_calls(reply)))


def same_value(actual: Any, wanted: Any) -> bool:
    if isinstance(wanted, dict):
        return isinstance(actual, dict) and all(
            key in actual and same_value(actual[key], value) for key, value in wanted.items()
        )
    if isinstance(wanted, list):
        if not isinstance(actual, list) or len(actual) != len(wanted):
            return False
        if all(isinstance(item, str) for item in [*actual, *wanted]):
            actual, wanted = sorted(actual, key=_comparable), sorted(wanted, key=_comparable)
        return all(map(same_value, actual, wanted))
    if isinstance(wanted, str) and isinstance(actual, str):
        actual, wanted = _comparable(actual), _comparable(wanted)
        return bool(actual == wanted or (wanted.isalpha() and actual.startswith(f"{wanted},")))
    return bool(actual == wanted) and isinstance(actual, bool) == isinstance(wanted, bool)


def _comparable(text: str) -> str:
    """Without case, spacing, the # of an id, or the :00 seconds that a time may have."""
    return "".join(_ID_SIGN_OR_NO_SECONDS.sub("", text).casefold().split())


def _calls(reply: str, name: str | None = None) -> list[ToolCall]:
    reply = reply if isinstance(reply, Reply) else Reply(reply)
    if not reply.calls_seen:
        raise CallsUnseen(
            "The reply does not show which tools were called. Return them with it as tool_calls,"
            " name the tools' module in --p2p-tools, or give the target a call_tool parameter."
        )
    return [call for call in reply.tool_calls if name in (None, call.name)]


def _described(calls: list[ToolCall]) -> str:
    shown = (
        f"{call.name}({json.dumps(call.arguments, ensure_ascii=False, default=str)[:300]})"
        for call in calls
    )
    return f"called {', then '.join(shown) or 'no tool'}"


def _letters_and_digits(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
