"""Chat messages, from the shapes in which conventions, providers and frameworks hold them."""

import re
from typing import Any

from phoenix2pytest.conversation.parts import (
    Turn,
    add_parts,
    call_in,
    has_failed,
    kind_of,
    role_of_part,
)
from phoenix2pytest.conversation.texts import contains, is_object_repr
from phoenix2pytest.conversation.values import as_dict, as_list, as_text, dig, first, structured

_ROLES = {
    **dict.fromkeys(("system", "developer", "system_input"), "system"),
    **dict.fromkeys(("user", "human", "user_input"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "bot", "chatbot", "tool-call"), "assistant"),
    **dict.fromkeys(("aimessagechunk", "model_output"), "assistant"),
    **dict.fromkeys(("tool", "function", "ipython", "tool-response"), "tool"),
}
_WRAPPERS = ("message", "data", "kwargs")
_BODIES = ("content", "contents", "parts", "blocks", "text", "refusal", "message")
_ACTION = re.compile(
    r"^Action: .+\n+Action Input:|^Action( \d+)?: \w+\[|^Calling tools:\n", re.MULTILINE
)
# How frameworks introduce a tool's output when they send it as the user.
_RELAYED = re.compile(
    r"\s*(TOOL RESPONSE:|<(tool|function)_(response|results?|output)>"
    r"|exitcode: \d|Error:\n.*\nNow let's retry|For context:.*?\[\w+\] (called tool|said:|`))",
    re.DOTALL,
)


def last_question(turns: list[Turn]) -> int | None:
    """The index of the last turn that the user typed."""
    return next(reversed([at for at in _typed(turns) if turns[at]]), None)


def question_index(turns: list[Turn], question: str) -> int | None:
    """Where the question stands. Later user turns are an agent's observations or a retry."""
    asked = _typed(turns)
    as_user = (index for index, turn in enumerate(turns) if turn.role == "user")
    exact = [index for index in as_user if turns[index].text.strip() == question.strip()]
    holding = [index for index in asked if contains(turns[index].text, question)]
    # An agent that runs out of steps is put the question again, straight after a tool's output.
    while len(holding) > 1 and _follows_a_tool(turns, holding[-1], asked):
        holding.pop()
    return next(reversed(exact or holding or asked), None)


def _follows_a_tool(turns: list[Turn], at: int, typed: list[int]) -> bool:
    return turns[at - 1].role in ("tool", "user") and at - 1 not in typed


def _typed(turns: list[Turn]) -> list[int]:
    """The user's own turns. Some agents' tools also speak as the user, but never first."""
    typed: list[int] = []
    for at, turn in enumerate(turns):
        if turn.role == "user" and not (typed and _is_relayed(turn, turns[at - 1])):
            typed.append(at)
    return typed


def _is_relayed(turn: Turn, before: Turn) -> bool:
    acted = before.role == "assistant" and _ACTION.search(before.text)
    # A person may open with this word too, but then in answer to a finished sentence.
    observed = turn.text.startswith("Observation:") and not before.text.endswith((".", "?", "!"))
    return bool(turn.relayed or acted or observed or _RELAYED.match(turn.text))


def is_message(value: Any) -> bool:
    return bool(_role_and_message(value)[0])


def conversation_in(value: Any) -> list[Turn]:
    """The turns of a message or a list of messages. Empty if the value is something else."""
    items = as_list(structured(value))
    if len(items) == 1 and isinstance(items[0], list) and not is_message(items[0]):
        items = items[0]  # a batch of one
    return turns_of(items) if all(map(is_message, items)) else []


def turns_of(messages: Any, default_role: str = "") -> list[Turn]:
    """Read what is known to be messages. A message with tool results in it gives several turns."""
    turns = []
    for item in as_list(messages):
        role, message = _role_and_message(item)
        turn = Turn(role or default_role, call_id=as_text(message.get("tool_call_id")))
        if turn.call_id or turn.role == "tool":
            turn.role, turn.tool = "tool", as_text(message.get("name"))
            turn.failed = has_failed(message)
        results: list[Turn] = []
        body = None if message.get("phase") == "commentary" else first(message, *_BODIES)
        if message.get("content") and message.get("contents"):  # the same text twice, or images
            parts = as_list(message["contents"])
            body = as_list(body) + [p for p in parts if dig(p, "message_content", "type") != "text"]
        add_parts(turn, body, results)
        _add_calls(turn, message)
        turns += results if results and not turn else [*results, turn]
    return turns


def _role_and_message(item: Any) -> tuple[str, dict[str, Any]]:
    item = as_dict(item) if isinstance(item, str) and is_object_repr(item) else item
    if isinstance(item, list) and len(item) == 2 and isinstance(item[0], str):
        item = {"role": item[0], "content": item[1]}
    if not isinstance(item, dict):
        return "", {"content": item}
    if role := role_of_part(item):
        return role, {"content": [item]}
    message = next((item[key] for key in _WRAPPERS if isinstance(item.get(key), dict)), item)
    names = (
        first(message, "role", "sender", "speaker"),
        item.get("role"),
        message.get("type"),
        kind_of(item),
    )
    roles = (_ROLES.get(str(name).lower().removeprefix("messagerole.")) for name in names)
    return next(filter(None, roles), ""), message


def _add_calls(turn: Turn, message: dict[str, Any]) -> None:
    """A message may give each call in several places, such as its parts and `tool_calls`."""
    legacy = {
        "name": message.get("function_call_name"),
        "arguments": message.get("function_call_arguments_json"),
    }
    places = (
        first(message, "tool_calls", "function_call"),
        message.get("invalid_tool_calls"),
        None if turn.calls else dig(message, "additional_kwargs", "tool_calls"),
        legacy["name"] and legacy,
    )
    for place in filter(None, places):
        known = [call for _, call in turn.calls]
        for made in (call_in(as_dict(call)) for call in as_list(structured(place))):
            if made and made[1] not in known and not (made[0] and made in turn.calls):
                turn.calls.append(made)


def as_openai(turns: list[Turn]) -> list[dict[str, Any]]:
    messages = []
    unanswered: list[str] = []  # Gemini gives calls no ids, and OpenAI's format needs them
    for index, turn in enumerate(turns):
        message: dict[str, Any] = {"role": turn.role, "content": turn.text}
        if turn.images:
            images = [{"type": "image_url", "image_url": {"url": url}} for url in turn.images]
            message["content"] = [{"type": "text", "text": turn.text}, *images]
        if turn.calls:
            message["tool_calls"] = [
                {
                    "id": call_id or f"call_{index}_{number}",
                    "type": "function",
                    "function": {"name": call.name, "arguments": as_text(call.arguments)},
                }
                for number, (call_id, call) in enumerate(turn.calls)
            ]
            unanswered = [call["id"] for call in message["tool_calls"]]
        if turn.role == "tool":
            in_order = unanswered.pop(0) if unanswered else ""
            message["tool_call_id"] = turn.call_id or in_order
        messages.append(message)
    return messages
