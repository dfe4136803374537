"""Ask a target in the recorded world, and say what that world could not give it."""

import json
import threading
from collections.abc import Callable, Collection
from contextlib import ExitStack
from typing import NamedTuple

from phoenix2pytest.episode import Episode
from phoenix2pytest.errors import CouldNotTell
from phoenix2pytest.reply import Reply
from phoenix2pytest.runtime.tools import adapters
from phoenix2pytest.runtime.tools.playback import Playback
from phoenix2pytest.runtime.tools.steps import complete
from phoenix2pytest.runtime.tools.values import NEUTRAL

_ONE_CLOCK = threading.Lock()  # the process has only one, so calls that shift it take turns


class Staging(NamedTuple):
    """How one test's calls are set up."""

    live_tools: Collection[str] = ()
    functions: Collection[str] = ()
    """The names of the plain functions that are intercepted."""
    shifts_clock: bool = False
    overlaps: bool = False
    """Other tests run meanwhile."""

    def ask(
        self, ask: Callable[[Episode], Reply], world: Episode, session_id: str
    ) -> tuple[Reply, str]:
        """The reply, and what the recorded world lacked for it, if anything."""
        playback = Playback(world, self.live_tools, session_id, set(self.functions))
        try:
            with playback.playing(), ExitStack() as shifted:
                adapters.install()
                if self.shifts_clock and world.time:
                    import time_machine

                    shifted.enter_context(_ONE_CLOCK)
                    # As a number, or the process's time zone would change too.
                    shifted.enter_context(time_machine.travel(world.time.timestamp(), tick=True))
                reply = ask(world)
        except CouldNotTell as error:
            if not playback.obstacle:
                raise CouldNotTell(f"{error}\n{_gap_in(playback)}".strip()) from error.__cause__
        if playback.obstacle:
            raise CouldNotTell(playback.obstacle)
        if self.overlaps and playback.guessed:
            raise CouldNotTell("A thread was at work that does not say for which test.")
        complete(reply, playback)
        made = {call.name for call in reply.tool_calls}
        # A test that forbids the other agent's call would pass, since that agent never ran.
        if playback.skipped_agent and any(call.name not in made for call in world.tool_calls):
            raise CouldNotTell(_gap_in(playback))
        return reply, _gap_in(playback)


def _gap_in(playback: Playback) -> str:
    if agent := playback.skipped_agent:
        return (
            f"The tool {agent} leads to another agent, which did not run. Let it run with"
            f" --p2p-live-tools {agent}; that agent's tools are still answered from the case."
        )
    if not (unanswered := [step for step in playback.steps if step.result == NEUTRAL]):
        return ""
    names = ", ".join(dict.fromkeys(step.name for step in unanswered))
    entry = json.dumps(unanswered[0].request | {"result": "..."}, ensure_ascii=False)
    return (
        f"No result is recorded for the call of {names}, so it got a neutral one. Add {entry} to"
        ' "tool_calls" in the case file or in ask_app(), or let the tool run with'
        f" --p2p-live-tools {unanswered[0].name}."
    )
