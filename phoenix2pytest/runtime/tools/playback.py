"""The recorded tools of one `ask_app` call, and what the application did with them."""

import threading
from collections.abc import Collection
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from inspect import Signature
from typing import Any

from phoenix2pytest.conversation.values import as_dict, dig, first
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
    guessed: bool = False
    """It was taken for the owner of a thread's work only because it was running."""
    unanswered: list[ToolCall] = field(default_factory=list)
    """The steps that got the neutral result."""
    skipped_agents: list[str] = field(default_factory=list)
    """Tools that lead to another agent, which did not run."""
    watched: bool = False
    """An agent is at work whose every call we would see."""
    visible: set[str] = field(default_factory=set)
    """Tools whose calls we would see, though the application may have others."""
    obstacle: str = ""
    """Why there can be no verdict. Kept here, since frameworks swallow what a tool raises."""
    _played: set[int] = field(default_factory=set)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def saw_every_call(self) -> bool:
        recorded = {call.name for call in self.world.tool_calls}
        return self.watched or (bool(self.visible) and recorded <= self.visible)

    def is_live(self, name: str) -> bool:
        return any(fnmatchcase(name, pattern) for pattern in self.live_tools)

    def begin(self, name: str, arguments: object) -> ToolCall:
        self.steps.append(step := ToolCall.parse(name, arguments))
        self.visible.add(name)
        return step

    def has_result(self, call: ToolCall) -> bool:
        return bool(self._most_alike(call, None))

    def answer(self, step: ToolCall, signature: Signature | None = None) -> None:
        """Give the step the result of the recorded call that is most like it.

        `signature` is that of a plain function, which the application calls for the model.
        """
        if not (alike := self._most_alike(step, signature)):
            step.result = NEUTRAL
            self.unanswered.append(step)
            return
        # A call that was recorded twice, such as a retry, gets its results in turn.
        with self._lock:
            chosen = next((index for index in alike if index not in self._played), alike[-1])
            self._played.add(chosen)
        recorded = self.world.tool_calls[chosen]
        step.result, step.failed = recorded.result, recorded.failed

    def _most_alike(self, live: ToolCall, signature: Signature | None) -> list[int]:
        defined = self._parameters(live.name)
        defaults = {name: dig(schema, "default") for name, schema in defined.items()}
        arguments = live.arguments
        if signature:
            defaults = {name: each.default for name, each in signature.parameters.items()}
            # The application may add arguments of its own, such as the user's id.
            arguments = {
                name: arguments[name] for name in arguments if name in (defined or arguments)
            }

        def explicit(given: dict[str, Any]) -> dict[str, Any]:
            return {name: value for name, value in given.items() if value != defaults.get(name)}

        scores = {
            index: likeness(explicit(arguments), explicit(call.arguments))
            for index, call in enumerate(self.world.tool_calls)
            if call.result is not None and call.name.casefold() == live.name.casefold()
        }
        best = max(scores.values(), default=0)
        return [index for index, score in scores.items() if score == best > 0]

    def _parameters(self, tool: str) -> dict[str, Any]:
        """As the recorded definition gives them, if there is one."""
        for each in self.world.tools:
            if dig(definition := each.get("function", each), "name") == tool:
                schema = first(definition, "parameters", "input_schema")
                return as_dict(dig(schema, "properties"))
        return {}
