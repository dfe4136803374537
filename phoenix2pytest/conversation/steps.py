"""The tool calls of a run, each with its result."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from phoenix2pytest.conversation.messages import conversation_in
from phoenix2pytest.conversation.parts import Turn, result_in, tool_call
from phoenix2pytest.conversation.spans import Span
from phoenix2pytest.conversation.values import as_dict, as_text, fields, first, structured
from phoenix2pytest.episode import ToolCall

_MERGED = "(merged tools)"  # Google ADK's extra span round parallel calls


@dataclass(frozen=True)
class ToolRun:
    """What a tool's span recorded."""

    arguments: Any
    result: Turn
    end: datetime

    @classmethod
    def all_in(cls, spans: list[Span]) -> list["ToolRun"]:
        runs = [span for span in spans if span.kind == "TOOL" and _name(span) != _MERGED]
        # Two instrumentors may record one run, one inside the other.
        names = {span.id: _name(span) for span in runs}
        outer = [span for span in runs if names.get(span.parent_id or "") != _name(span)]
        return [cls(_arguments(span), _result(span), span.end) for span in outer]

    @property
    def call(self) -> tuple[str, ToolCall]:
        return self.result.call_id, tool_call(self.result.tool, self.arguments)

    def likeness(self, call_id: str, call: ToolCall) -> int:
        """3 for the call's id, 2 for its tool and arguments, 1 for its tool alone."""
        if call_id and call_id == self.result.call_id:
            return 3
        # A span may add default arguments, or drop the name of the only one.
        if isinstance(self.arguments, dict):
            fits = all(self.arguments.get(name) == v for name, v in call.arguments.items())
        else:
            fits = [str(value) for value in call.arguments.values()] == [str(self.arguments)]
        return 1 + fits if call.name == self.result.tool else 0


def _name(span: Span) -> str:
    return span.text("tool.name", "gen_ai.tool.name", "ai.toolCall.name").strip()


def _arguments(span: Span) -> Any:
    keys = ("gen_ai.tool.call.arguments", "ai.toolCall.args", "input.value")
    arguments = structured(first(span.attributes, *keys))
    return first(as_dict(arguments), "kwargs", "args") or arguments


def _result(span: Span) -> Turn:
    text = span.text("gen_ai.tool.call.result", "ai.toolCall.result", "output.value")
    result = next(iter(conversation_in(text)), None) or Turn("tool", text)
    wrapper = as_dict(text)
    if "raw_output" in wrapper or wrapper.keys() == {"id", "name", "response"}:
        result = result_in(wrapper)  # as LlamaIndex and Google ADK hand it to the model
    call_id = span.text("gen_ai.tool.call.id", "tool.id", "tool_call.id", "ai.toolCall.id")
    raised = [event.get("exception.message") for event in span.events_named("exception")]
    error = as_text(raised[-1] if raised else "") or span.status
    return Turn(
        "tool",
        result.text or (error if span.failed else ""),
        call_id=result.call_id or call_id,
        tool=_name(span),
        failed=result.failed or span.failed,
    )


class Steps:
    """Calls that are given their results: by id where there are ids, else by tool and order."""

    def __init__(self, made: Iterable[tuple[str, ToolCall]]) -> None:
        self._made = [(call_id, call.model_copy()) for call_id, call in made]
        self._unpaired: list[Turn] = []

    @property
    def calls(self) -> list[ToolCall]:
        return [call for _, call in self._made]

    @property
    def unpaired(self) -> list[str]:
        """The results whose call is not known."""
        return [result.text for result in self._unpaired]

    def add_results(self, results: list[Turn]) -> None:
        waiting = [(call_id, call) for call_id, call in self._made if call.result is None]
        # With neither an id nor a name, order is evidence only if every call was answered.
        in_order = len(waiting) == len(results)
        ids = {call_id for call_id, _ in waiting}
        for result in results:
            for at, (call_id, call) in enumerate(waiting):
                if result.call_id and result.call_id in ids:
                    answers = call_id == result.call_id
                else:
                    by_place = call.name == result.tool if result.tool else in_order
                    answers = by_place and not (call_id and result.call_id)
                if answers:
                    _fill(waiting.pop(at)[1], result)
                    break
            else:
                self._unpaired.append(result)

    def add_runs(self, runs: list[ToolRun], *, keep_unpaired: bool) -> None:
        """Spans show which calls failed, and the results that no model was sent."""
        waiting = list(self._made)
        # The surest matches go first, since parallel runs start in any order.
        for least in (3, 2, 1):
            left = []
            for run in runs:
                alike = (at for at, made in enumerate(waiting) if run.likeness(*made) >= least)
                if (at := next(alike, None)) is None:
                    left.append(run)
                else:
                    self._add_run(waiting.pop(at)[1], run.result)
            runs = left
        if keep_unpaired:
            self.add_results([run.result for run in runs])

    def _add_run(self, call: ToolCall, result: Turn) -> None:
        if call.result is None:
            # What the model was sent is the result, even where only the span shows whose it is.
            sent = next((t for t in self._unpaired if result.text and result.text in t.text), None)
            if sent is not None:
                self._unpaired.remove(sent)
            _fill(call, sent or result)
        call.failed |= result.failed

    def drop_handover(self, shown: Any) -> None:
        """Frameworks hand over a final or structured answer as a call of a tool of their own."""
        last = self._made[-1][1] if self._made and shown else None
        if last and any(shown == value for _, value in fields(last.arguments)):
            self._made = [made for made in self._made if made[1].name != last.name]


def _fill(call: ToolCall, result: Turn) -> None:
    call.result, call.failed = result.text if result.text.strip() else "", result.failed
