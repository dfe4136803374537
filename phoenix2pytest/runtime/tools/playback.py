"""The recorded tools of one `ask_app` call, and which such call a tool's call belongs to."""

import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from inspect import Signature
from typing import Any, NoReturn
from weakref import WeakSet

from phoenix2pytest.episode import Episode, ToolCall
from phoenix2pytest.errors import CouldNotTell
from phoenix2pytest.runtime.tools.matching import RecordedTool
from phoenix2pytest.runtime.tools.values import NEUTRAL

_OWN: "ContextVar[Playback | None]" = ContextVar("phoenix2pytest_playback", default=None)
_running: list["Playback"] = []
_askers: WeakSet[threading.Thread] = WeakSet()
"""The threads that have called `ask_app` since a test of another kind last ran."""


@dataclass(eq=False)
class Playback:
    world: Episode
    live_tools: Collection[str] = ()
    """Names or patterns of the tools that really run."""
    session_id: str = ""
    visible: set[str] = field(default_factory=set)
    """Tools whose calls we would see, though the application may have others."""
    found: set[str] = field(default_factory=set)
    """Functions that look like its tools. Only a call shows that it uses those of this process."""
    watched: bool = False
    """An agent is at work whose every call we would see."""
    steps: list[ToolCall] = field(default_factory=list)
    """The calls that were intercepted, as they began."""
    requested: dict[str, ToolCall] = field(default_factory=dict)
    """The calls that a model was seen to ask for, by id."""
    spans: list[Any] = field(default_factory=list)
    """With None for one that may belong to this call or to another."""
    skipped_agent: str = ""
    """A tool that leads to another agent, which did not run."""
    obstacle: str = ""
    """Why there can be no verdict. Kept here, since frameworks swallow what a tool raises."""
    guessed: bool = False
    """It was taken for the owner of a thread's work only because it was running."""
    given_up: bool = False
    _tools: dict[str, RecordedTool] = field(default_factory=dict)

    def is_live(self, name: str) -> bool:
        return any(fnmatchcase(name, pattern) for pattern in self.live_tools)

    def begin(self, name: str, arguments: object) -> ToolCall:
        self.steps.append(step := ToolCall.parse(name, arguments))
        self.visible |= {name, *self.found}
        return step

    def tool(self, name: str, signature: Signature | None = None) -> RecordedTool:
        key = name.casefold()
        if key not in self._tools:  # threads that get here together must share one
            self._tools.setdefault(key, RecordedTool(self.world, name, signature))
        return self._tools[key]

    def answer(self, step: ToolCall, signature: Signature | None = None) -> None:
        """Give the step the result of the recorded call that is most like it."""
        call = self.tool(step.name, signature).play(step.arguments)
        step.result, step.failed = (call.result, call.failed) if call else (NEUTRAL, False)

    @contextmanager
    def playing(self) -> Iterator[None]:
        token = _OWN.set(self)
        _askers.add(threading.current_thread())
        _running.append(self)
        try:
            yield
        except BaseException:
            self.given_up = True  # what timed out may go on, and is no part of the next call
            raise
        finally:
            _running.remove(self)
            _OWN.reset(token)


def candidates() -> list[Playback]:
    """The calls that this code may be working for.

    A plain thread inherits no context, and a worker keeps that of the call which started it.
    """
    own, running = _OWN.get(), list(_running)
    if own and (own in running or own.given_up):
        return [own]
    for playback in running:
        playback.guessed = True
    return running


def observer() -> Playback | None:
    """The call that should hear of what happens here, if that is certain."""
    found = candidates()
    return found[0] if len(found) == 1 else None


def playback_for(tool: str) -> Playback | None:
    """None if the tool is no business of ours. In doubt it raises, and the tool does not run."""
    if len(found := candidates()) > 1:
        refuse(
            f"The tool {tool} was called on a thread that does not say which of several tests it"
            " works for, so it was not run. Start the thread's work with"
            " contextvars.copy_context().run, or ask one question at a time."
        )
    if not found and is_left_over():
        refuse(f"The tool {tool} was called after ask_app returned, so it was not run.")
    return found[0] if found else None


def refuse(problem: str) -> NoReturn:
    """End the calls that this code may be working for, even if the application catches it."""
    for playback in candidates():
        playback.obstacle = problem
    raise CouldNotTell(problem)


def is_left_over() -> bool:
    """Whether this may be work that the application left running in the background."""
    thread = threading.current_thread()
    is_tests = thread in _askers or thread is threading.main_thread()
    return bool(_askers) and (_OWN.get() is not None or not is_tests)


def stand_down() -> None:
    """A test that does not use `ask_app` may call tools on any thread."""
    _askers.clear()
