"""What every adapter does with a call: answer it from the case, or let it run and note it."""

import inspect
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import wraps
from typing import Any

from phoenix2pytest.episode import ToolCall
from phoenix2pytest.runtime.tools.active import observer, playback_for
from phoenix2pytest.runtime.tools.playback import Playback
from phoenix2pytest.runtime.tools.values import plain_arguments, result_text

_INSIDE: ContextVar[tuple[str, object] | None] = ContextVar("phoenix2pytest_tool", default=None)
"""The name and the seam of the tool that is running."""
_AGENT_CLASSES = {
    *("Pregel", "AgentExecutor", "AgentBase", "AbstractAgent"),
    *("BaseWorkflowAgent", "AgentWorkflow", "BaseAgent"),
}
_HAND_OFF = re.compile(r"\bgoto=|\.transfer_to_agent\b")


@dataclass
class Invocation:
    """A call that is about to reach a tool."""

    name: str
    arguments: dict[str, Any] | str
    replay: Callable[[str, bool], Any]
    """Turns a result, and whether it is an error, into what the caller expects."""
    function: Callable[..., object] | None = None
    """The application's own code for the tool, if it is known."""
    steers: bool = False
    """The framework's own way to another agent. It runs, and that agent's tools do not."""
    read: Callable[[Any], object] = lambda returned: returned
    """Takes the result out of what the real tool returned."""
    signature: inspect.Signature | None = None
    """Of a plain function."""
    playback: Playback | None = None
    """Given where it is known without the context."""


Describe = Callable[..., Invocation | None]
"""Takes the arguments of the function that it stands before. None lets the call pass unseen."""


def intercepted(original: Callable[..., Any], describe: Describe, *, is_async: bool) -> Any:
    @wraps(original)
    def call(*args: Any, **kwargs: Any) -> Any:
        with _step(describe(*args, **kwargs), original) as (run, finish):
            return finish(run() if run else original(*args, **kwargs))

    @wraps(original)
    async def call_async(*args: Any, **kwargs: Any) -> Any:
        with _step(describe(*args, **kwargs), original) as (run, finish):
            value = run() if run else original(*args, **kwargs)
            return finish(await value if inspect.isawaitable(value) else value)

    return call_async if is_async else call


def intercept_method(base: type, name: str, describe: Describe, *, is_async: bool) -> None:
    """In the class and in each subclass that overrides it, also those that are defined later."""

    def patch(kind: type) -> None:
        if name in vars(kind):
            setattr(kind, name, intercepted(vars(kind)[name], describe, is_async=is_async))

    family = [base]
    for kind in family:
        family += set(kind.__subclasses__()) - set(family)
        patch(kind)
    own_hook = vars(base).get("__init_subclass__")

    def on_subclass(kind: Any, /, **options: Any) -> None:
        inherited = super(base, kind).__init_subclass__  # type: ignore[arg-type]
        (own_hook.__get__(None, kind) if own_hook else inherited)(**options)
        patch(kind)

    base.__init_subclass__ = classmethod(on_subclass)  # type: ignore[assignment,method-assign]


def watch_method(owner: type, name: str) -> None:
    """Its use shows that an agent is at work whose calls we would see, should it make none."""
    original = getattr(owner, name)

    @wraps(original)
    async def watched(*args: Any, **kwargs: Any) -> Any:
        if playback := observer():
            playback.watched = True
        return await original(*args, **kwargs)

    setattr(owner, name, watched)


@contextmanager
def _step(
    call: Invocation | None, seam: object
) -> Iterator[tuple[Callable[[], Any] | None, Callable[[Any], Any]]]:
    """Yields what to run instead of the tool, if anything, and what to pass the result through."""
    playback = None
    if call and not _is_same_call(call, seam):
        playback = call.playback or playback_for(call.name)
    if call is None or playback is None:
        yield None, lambda value: value
        return
    given = call.arguments
    step = playback.begin(call.name, given if isinstance(given, str) else plain_arguments(given))
    if not (call.steers or playback.is_live(call.name)):
        playback.answer(step, call.signature)
        if call.function and _leads_to_an_agent(call.function):
            playback.skipped_agents.append(call.name)
        yield lambda: call.replay(step.result or "", step.failed), lambda value: value
        return

    def note(value: Any) -> Any:
        step.result = result_text(call.read(value))
        return value

    with _running(step, None if call.steers else (call.name, seam)):
        yield None, note


@contextmanager
def _running(step: ToolCall, tool: tuple[str, object] | None) -> Iterator[None]:
    token = _INSIDE.set(tool)
    try:
        yield
    except Exception as error:
        step.result, step.failed = f"{type(error).__name__}: {error}", True
        raise
    finally:
        _INSIDE.reset(token)


def _is_same_call(call: Invocation, seam: object) -> bool:
    """Whether a live tool has reached its next layer, such as the MCP client under LangChain."""
    if (outer := _INSIDE.get()) is None or outer[1] is seam:
        return False
    # A framework may put the server's name before the tool's.
    return outer[0] == call.name or (call.function is None and outer[0].endswith(f"_{call.name}"))


def _leads_to_an_agent(function: Callable[..., object]) -> bool:
    try:
        function = inspect.unwrap(function)
        used = inspect.getclosurevars(function)
        source = inspect.getsource(function)
    except (TypeError, ValueError, OSError):
        return False
    values = [*used.nonlocals.values(), *used.globals.values()]
    classes = {kind.__name__ for value in values for kind in type(value).__mro__}
    return bool(classes & _AGENT_CLASSES or _HAND_OFF.search(source))
