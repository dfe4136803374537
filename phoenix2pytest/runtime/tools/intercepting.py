"""What every adapter does with a call: answer it from the case, or let it run and note it."""

import inspect
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial, wraps
from typing import Any, NamedTuple

from phoenix2pytest.runtime.tools.playback import Playback, observer, playback_for
from phoenix2pytest.runtime.tools.values import plain_arguments, result_text

_INSIDE: ContextVar[tuple[str, object] | None] = ContextVar("phoenix2pytest_tool", default=None)
"""The name and the seam of the tool that is running."""
_AGENT_CLASSES = {
    *("Pregel", "AgentExecutor", "AgentBase", "AbstractAgent"),
    *("BaseWorkflowAgent", "AgentWorkflow", "BaseAgent"),
}
_HAND_OFF = re.compile(r"\bgoto=|\.transfer_to_agent\b")


class Invocation(NamedTuple):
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
        with _step(describe(*args, **kwargs), original) as (replay, note):
            return note(replay() if replay else original(*args, **kwargs))

    @wraps(original)
    async def call_async(*args: Any, **kwargs: Any) -> Any:
        with _step(describe(*args, **kwargs), original) as (replay, note):
            value = replay() if replay else original(*args, **kwargs)
            return note(await value if inspect.isawaitable(value) else value)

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


def follow(owner: type, name: str, then: Callable[[Any, Any], Any]) -> None:
    """Pass what a method returns through `then`, which also gets the method's object."""
    original = getattr(owner, name)

    def followed(self: object, *args: Any, **kwargs: Any) -> Any:
        return then(self, original(self, *args, **kwargs))

    async def followed_async(self: object, *args: Any, **kwargs: Any) -> Any:
        return then(self, await original(self, *args, **kwargs))

    is_async = inspect.iscoroutinefunction(original)
    setattr(owner, name, wraps(original)(followed_async if is_async else followed))


def watch_method(owner: type, name: str) -> None:
    """Its use shows that an agent is at work whose calls we would see, should it make none."""

    def note(_: object, returned: object) -> object:
        if playback := observer():
            playback.watched = True
        return returned

    follow(owner, name, note)


@contextmanager
def _step(call: Invocation | None, seam: object) -> Iterator[tuple[Any, Callable[[Any], Any]]]:
    """Yields what to run instead of the tool, if anything, and what to pass the result through."""
    is_new = call is not None and not _is_same_call(call, seam)
    if not (call and is_new and (playback := call.playback or playback_for(call.name))):
        yield None, lambda value: value
        return
    given = call.arguments
    step = playback.begin(call.name, given if isinstance(given, str) else plain_arguments(given))
    if not (call.steers or playback.is_live(call.name)):
        playback.answer(step, call.signature)
        if call.function and _leads_to_an_agent(call.function):
            playback.skipped_agent = call.name
        yield partial(call.replay, step.result or "", step.failed), lambda value: value
        return

    def note(value: Any) -> Any:
        step.result = result_text(call.read(value))
        return value

    token = _INSIDE.set(None if call.steers else (call.name, seam))
    try:
        yield None, note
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
        used, source = inspect.getclosurevars(function), inspect.getsource(function)
    except (TypeError, ValueError, OSError):
        return False
    values = [*used.nonlocals.values(), *used.globals.values()]
    classes = {kind.__name__ for value in values for kind in type(value).__mro__}
    return bool(classes & _AGENT_CLASSES or _HAND_OFF.search(source))
