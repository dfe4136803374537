"""The recorded tools of one `ask_app` call, and what the application did with them."""

import threading
from collections.abc import Collection
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

from phoenix2pytest.episode import Episode, ToolCall
from phoenix2pytest.runtime.tools.matching import likeness
from phoenix2pytest.runtime.tools.values import NEUTRAL


@dataclass(eq=False)
class Playback:
    world: Episode
    live_tools: Collection[str] = ()
    """Names or patterns of the tools that really run."""
    session_id: str = ""
    steps: list[ToolCall] = field(default_factory=list)
    """The calls that were intercepted, as they began."""
    requested: dict[str, ToolCall] = field(default_factory=dict)
    """The calls that a model was seen to ask for, by id."""
    spans: list[Any] = field(default_factory=list)
    spans_lost: bool = False
    """A span ended that may belong to this call or to another."""
    unanswered: list[ToolCall] = field(default_factory=list)
    """The steps that got the neutral result."""
    skipped_agents: list[str] = field(default_factory=list)
    """Tools that lead to another agent, which did not run."""
    watched: bool = False
    """If a tool had been called, it would be among the steps."""
    obstacle: str = ""
    """Why there can be no verdict. Kept here, since frameworks swallow what a tool raises."""
    _played: set[int] = field(default_factory=set)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def is_live(self, name: str) -> bool:
        return any(fnmatchcase(name, pattern) for pattern in self.live_tools)

    def begin(self, name: str, arguments: object) -> ToolCall:
        self.steps.append(step := ToolCall.parse(name, arguments))
        self.watched = True
        return step

    def has_result(self, call: ToolCall) -> bool:
        return bool(self._most_alike(call))

    def answer(self, step: ToolCall) -> None:
        """Give the step the result of the recorded call that is most like it."""
        if not (alike := self._most_alike(step)):
            step.result = NEUTRAL
            self.unanswered.append(step)
            return
        # A call that was recorded twice, such as a retry, gets its results in turn.
        with self._lock:
            chosen = next((index for index in alike if index not in self._played), alike[-1])
            self._played.add(chosen)
        recorded = self.world.tool_calls[chosen]
        step.result, step.failed = recorded.result, recorded.failed

    def _most_alike(self, live: ToolCall) -> list[int]:
        arguments = self._explicit(live)
        scores = {
            index: likeness(arguments, self._explicit(call))
            for index, call in enumerate(self.world.tool_calls)
            if call.result is not None and call.name.casefold() == live.name.casefold()
        }
        best = max(scores.values(), default=0)
        return [index for index, score in scores.items() if score == best > 0]

    def _explicit(self, call: ToolCall) -> dict[str, Any]:
        """The arguments, less those that spell out the default of the tool's definition."""
        for tool in self.world.tools:
            definition = tool.get("function", tool)
            if definition.get("name") == call.name:
                schema = definition.get("parameters") or definition.get("input_schema") or {}
                fields = schema.get("properties") or {}
                return {
                    name: value
                    for name, value in call.arguments.items()
                    if not isinstance(fields.get(name), dict)
                    or fields[name].get("default") != value
                }
        return call.arguments
