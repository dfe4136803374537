"""Put together what the application did, from every place in which it showed."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from phoenix2pytest.episode import Episode, ToolCall
from phoenix2pytest.reply import Reply
from phoenix2pytest.runtime.tools.matching import likeness
from phoenix2pytest.runtime.tools.playback import Playback

_ROOT = "ask_app"


def complete(reply: Reply, playback: Playback) -> None:
    """Give the reply the steps and the results that its text does not show."""
    traced = _traced(playback, reply)
    calls = merged(playback.steps, reply.tool_calls)
    for overheard in (playback.requested.values(), traced.tool_calls if traced else ()):
        calls = merged(calls, [call for call in overheard if not _is_output(call, playback)])
    episode = reply.episode.rerun(reply.episode.llm_output, calls)
    # What was retrieved is a result too. The documents stay as given: a judge knows a case by them.
    found = [*traced.tool_results, *traced.documents] if traced else []
    if any(call.result is not None for call in reply.tool_calls):
        found += reply.episode.tool_results
    results = dict.fromkeys([*episode.tool_results, *found])
    episode.tool_results = [text for text in results if text not in episode.documents]
    reply.episode = episode
    reply.calls_seen = reply.calls_seen or playback.saw_every_call or traced is not None


def _is_output(call: ToolCall, playback: Playback) -> bool:
    """Frameworks ask for structured output as a call. LangChain names it after its class."""
    if any(call.name == recorded.name for recorded in playback.world.tool_calls):
        return False
    asked = [each for each in playback.requested.values() if each.name == call.name]
    if asked and not call.name[0].islower():
        return all(each.result is None for each in asked)
    return call.name.startswith(("final_result", "set_model_response"))


def merged(calls: Sequence[ToolCall], others: Sequence[ToolCall]) -> list[ToolCall]:
    """Two views of one run. A call that both show counts once, and keeps its first result."""
    result, twins = list(calls), _twins(calls, others)
    place = 0
    for index, other in enumerate(others):
        if twin := twins.get(index):
            at = next(at for at, call in enumerate(result) if call is twin)
            known = twin if twin.result is not None else other
            update = {"name": twin.name, "arguments": twin.arguments or other.arguments}
            result[at] = known.model_copy(update=update)
            place = max(place, at + 1)
        else:
            # With no call in common there is no order to go by, and a returned call is the last.
            result.insert(place if twins else len(result), other)
            place += 1
    return result


def _twins(calls: Sequence[ToolCall], others: Sequence[ToolCall]) -> dict[int, ToolCall]:
    """By the place of each of the others. Equal arguments pair first, then the name alone."""
    unpaired = list(calls)
    twins: dict[int, ToolCall] = {}
    for needed in (1, 0):
        for index, other in enumerate(others):
            fitting = (
                at
                for at, call in enumerate(unpaired)
                if call.name == other.name and likeness(call.arguments, other.arguments) >= needed
            )
            if index not in twins and (at := next(fitting, None)) is not None:
                twins[index] = unpaired.pop(at)
    return twins


def _traced(playback: Playback, reply: Reply) -> Episode | None:
    """The run as its spans tell it, if they show a model or a tool at work."""
    if not playback.spans or playback.spans_lost:
        return None
    from phoenix2pytest.conversation.exchange import Exchanges
    from phoenix2pytest.conversation.spans import Span, Unusable, span_trees
    from phoenix2pytest.conversation.trace import trace_of

    ids = {span.context.span_id for span in playback.spans}
    rows = [_row(span, ids) for span in playback.spans]
    # One root, since a loop with no span of its own makes a trace of each model call.
    root = {
        "context": {"span_id": _ROOT, "trace_id": _ROOT},
        "span_kind": "AGENT",
        "start_time": min(row["start_time"] for row in rows),
        "end_time": max(row["end_time"] for row in rows),
        "attributes": {"input.value": playback.world.user_prompt, "output.value": str(reply)},
    }
    [tree] = span_trees(map(Span.from_rest, [root, *rows]))
    try:
        exchange = Exchanges(tree).of(tree.root)
        trace = trace_of(exchange)
    except Unusable:
        return None
    return trace if trace.tool_calls or any(call.reply for call in exchange.calls) else None


def _row(span: Any, ids: set[int]) -> dict[str, Any]:
    """An SDK's span, as Phoenix would serve it."""
    parent = span.parent.span_id if span.parent else None
    return {
        "context": {"span_id": str(span.context.span_id), "trace_id": _ROOT},
        "parent_id": str(parent) if parent in ids else _ROOT,
        "name": span.name,
        "start_time": datetime.fromtimestamp(span.start_time / 1e9, UTC),
        "end_time": datetime.fromtimestamp(span.end_time / 1e9, UTC),
        "status_code": span.status.status_code.name,
        "attributes": _plain(span.attributes),
        "events": [{"name": e.name, "attributes": _plain(e.attributes)} for e in span.events],
    }


def _plain(attributes: Any) -> dict[str, Any]:
    items = (attributes or {}).items()
    return {name: list(value) if isinstance(value, tuple) else value for name, value in items}
