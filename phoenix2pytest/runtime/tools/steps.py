"""Put together what the application did, from every place in which it showed."""

from collections import defaultdict, deque
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from phoenix2pytest.episode import Episode, ToolCall
from phoenix2pytest.reply import Reply
from phoenix2pytest.runtime.tools.matching import wording
from phoenix2pytest.runtime.tools.playback import Playback

_ROOT = "ask_app"
_OUTPUT_TOOLS = ("final_result", "set_model_response")


def complete(reply: Reply, playback: Playback) -> None:
    """Give the reply the steps and the results that its text does not show."""
    traced = _traced(playback, reply)
    recorded = {call.name for call in playback.world.tool_calls}
    saw_every_call = playback.watched or (playback.visible and recorded <= playback.visible)
    reply.calls_seen = bool(reply.calls_seen or saw_every_call or traced)
    if not (playback.steps or playback.requested or traced):
        return
    calls = merged(playback.steps, reply.tool_calls)
    requested = playback.requested.values()
    # Frameworks ask for structured output as a call. LangChain names it after its class.
    classes = {call.name for call in requested if not call.name[0].islower()}
    classes -= {call.name for call in requested if call.result is not None}
    for overheard in (requested, traced.tool_calls if traced else ()):
        names = {call.name for call in overheard}
        output = (classes | {name for name in names if name.startswith(_OUTPUT_TOOLS)}) - recorded
        calls = merged(calls, [call for call in overheard if call.name not in output])
    episode = reply.episode.rerun(reply.episode.llm_output, calls)
    # What was retrieved is a result too. The documents stay as given: a judge knows a case by them.
    found = [*traced.tool_results, *traced.documents] if traced else []
    if any(call.result is not None for call in reply.tool_calls):
        found += reply.episode.tool_results
    results = dict.fromkeys([*episode.tool_results, *found])
    episode.tool_results = [text for text in results if text not in episode.documents]
    reply.episode = episode


def merged(calls: Sequence[ToolCall], others: Sequence[ToolCall]) -> list[ToolCall]:
    """Two views of one run. A call that both show counts once, and keeps its first result."""
    twins: dict[int, int] = {}  # from the place of one of the others to that of a call
    for key in (lambda call: (call.name, wording(call.arguments)), lambda call: call.name):
        unpaired = defaultdict[object, deque[int]](deque)
        for at in sorted({*range(len(calls))} - {*twins.values()}):
            unpaired[key(calls[at])].append(at)
        for index, other in enumerate(others):
            if index not in twins and (fitting := unpaired[key(other)]):
                twins[index] = fitting.popleft()
    placed = list(enumerate(calls))
    # With no call in common there is no order to go by, and a returned call is the last.
    after = -1 if twins else len(calls)
    for index, other in enumerate(others):
        if (place := twins.get(index)) is None:
            placed.append((after, other))
        else:
            twin, after = calls[place], max(after, place)
            update = {"name": twin.name, "arguments": twin.arguments or other.arguments}
            known = other if twin.result is None else twin
            placed[place] = place, known.model_copy(update=update)
    return [call for _, call in sorted(placed, key=lambda pair: pair[0])]


def _traced(playback: Playback, reply: Reply) -> Episode | None:
    """The run as its spans tell it, if they show a model or a tool at work."""
    if not playback.spans or None in playback.spans:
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
