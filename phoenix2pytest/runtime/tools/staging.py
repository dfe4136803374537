"""Ask a target in the recorded world, and give its reply every step that it took."""

from collections.abc import Callable, Collection
from contextlib import nullcontext
from dataclasses import dataclass

from phoenix2pytest.episode import Episode
from phoenix2pytest.errors import CouldNotTell
from phoenix2pytest.reply import Reply
from phoenix2pytest.runtime.tools import adapters, clock
from phoenix2pytest.runtime.tools.active import playing
from phoenix2pytest.runtime.tools.gaps import gap_in
from phoenix2pytest.runtime.tools.playback import Playback
from phoenix2pytest.runtime.tools.steps import complete


@dataclass(frozen=True)
class Staging:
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
        playback = Playback(world, self.live_tools, session_id, visible=set(self.functions))
        time = world.time if self.shifts_clock else None
        adapters.install(playback)
        try:
            with playing(playback), clock.shifted_to(time) if time else nullcontext():
                reply = ask(world)
        except CouldNotTell as error:
            if playback.obstacle:
                raise CouldNotTell(playback.obstacle) from None
            if gap := gap_in(playback):
                raise CouldNotTell(f"{error}\n{gap}") from error.__cause__
            raise
        if playback.obstacle:
            raise CouldNotTell(playback.obstacle)
        if self.overlaps and playback.guessed:
            raise CouldNotTell("A thread was at work that does not say for which test.")
        complete(reply, playback)
        recorded = {call.name for call in world.tool_calls}
        # A test that forbids the other agent's call would pass, since that agent never ran.
        if playback.skipped_agents and recorded - {call.name for call in reply.tool_calls}:
            raise CouldNotTell(gap_in(playback))
        return reply, gap_in(playback)
