"""What a provider's response or an agent's result says and does."""

from typing import Any

from phoenix2pytest.conversation.messages import conversation_in, is_message, turns_of
from phoenix2pytest.conversation.parts import Turn, tool_call
from phoenix2pytest.conversation.values import as_dict, as_list, as_text, dig, first


def reply_in(response: Any) -> list[Turn]:
    """The reply in a provider's response object. Empty if the value is something else."""
    body = as_dict(response)
    # With `n` above 1 the choices are alternatives, and applications use the first.
    for choice in as_list(first(body, "choices", "candidates", "generations"))[:1]:
        choice = as_dict(as_list(choice)[0] if choice else None)
        message = first(choice, "message", "content") or choice.get("text")
        return turns_of(message, "assistant")
    items = first(body, "output", "steps")
    if isinstance(items, list) and any(dig(item, "type") for item in items):
        said = {"role": "assistant"}
        items = [said | item if dig(item, "type") == "message" else item for item in items]
        items = list(filter(is_message, items))  # providers keep adding kinds of item
    turns = conversation_in(items)
    while turns and turns[0].role == "user" and "steps" in body:  # Gemini repeats the input
        del turns[0]
    turns = turns or conversation_in(response)
    roles = {turn.role for turn in turns}
    return turns if roles - {"tool"} == {"assistant"} else []


def as_one(turns: list[Turn]) -> Turn:
    """The messages of one response as one turn."""
    text = "\n\n".join(turn.text for turn in turns if turn.text and turn.role != "tool")
    return Turn("assistant", text, calls=[call for turn in turns for call in turn.calls])


def steps_beside(body: dict[str, Any]) -> list[Turn] | None:
    """The calls that an envelope lists beside its reply. None if it has no place for them."""
    if "tool_calls" in body:
        return turns_of({"role": "assistant", "tool_calls": body["tool_calls"]})
    if "intermediate_steps" not in body:
        return None
    steps = []
    for step in as_list(body["intermediate_steps"]):
        match step:
            case [{"tool": str(name)} as action, result] if name.strip():
                call = tool_call(name, action.get("tool_input"))
                call.result = as_text(result)
                steps.append(Turn("assistant", calls=[("", call)]))
            case _:
                return None
    return steps
