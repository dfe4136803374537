"""Which `ask_app` call a tool call belongs to. In doubt, the tool does not run."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from weakref import WeakSet

from phoenix2pytest.errors import CouldNotTell
from phoenix2pytest.runtime.tools.playback import Playback

_OWN: ContextVar[Playback | None] = ContextVar("phoenix2pytest_playback", default=None)
_running: list[Playback] = []
_given_up: WeakSet[Playback] = WeakSet()
_askers: WeakSet[threading.Thread] = WeakSet()
"""The threads that have called `ask_app` since a test of another kind last ran."""


@contextmanager
def playing(playback: Playback) -> Iterator[None]:
    token = _OWN.set(playback)
    _askers.add(threading.current_thread())
    _running.append(playback)
    try:
        yield
    except BaseException:
        _given_up.add(playback)  # what timed out may go on, and is no part of the next call
        raise
    finally:
        _running.remove(playback)
        _OWN.reset(token)


def candidates() -> list[Playback]:
    """The calls that this code may be working for.

    A plain thread inherits no context, and a worker keeps that of the call which started it.
    """
    own, running = _OWN.get(), list(_running)
    if own and (own in running or own in _given_up):
        return [own]
    for playback in running:
        playback.guessed = True
    return running


def observer() -> Playback | None:
    """The call that should hear of what happens here, if that is certain."""
    found = candidates()
    return found[0] if len(found) == 1 else None


def playback_for(tool: str) -> Playback | None:
    """None if the tool is no business of ours. Raises if it must not run, yet has no case."""
    found = candidates()
    if len(found) == 1:
        return found[0]
    if found:
        problem = (
            f"The tool {tool} was called on a thread that does not say which of several tests it"
            " works for, so it was not run. Start the thread's work with"
            " contextvars.copy_context().run, or ask one question at a time."
        )
        for playback in found:
            playback.obstacle = problem
        raise CouldNotTell(problem)
    if is_left_over():
        raise CouldNotTell(f"The tool {tool} was called after ask_app returned, so it was not run.")
    return None


def is_left_over() -> bool:
    """Whether this may be work that the application left running in the background."""
    thread = threading.current_thread()
    is_tests = thread in _askers or thread is threading.main_thread()
    return bool(_askers) and (_OWN.get() is not None or not is_tests)


def stand_down() -> None:
    """A test that does not use `ask_app` may call tools on any thread."""
    _askers.clear()
